//! The operations that make one file from another, and the settings that each takes.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::channel_input::ChannelInput;
use super::paths::is_image_name;
use super::role::Target;
use super::setting::{Key, Setting};
use crate::base::spelling::{Vocabulary, invalid_value};
use crate::base::{Error, Result, require};
use crate::io::container::Container;
use crate::io::gltf::is_model_name;
use crate::ops::compress::require_rdo_strength;
use crate::ops::kuwahara::KuwaharaOptions;
use crate::ops::material::heights::NormalMapOptions;
use crate::ops::material::pack::require_constant;
use crate::texture::options::MipOptions;
use crate::types::{Filter, PixelOptions};

/// What a task does to its input. Each is the `oxel` command of the same name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Operation {
    /// Makes a mip chain, in a texture or a folder of levels.
    Mip,
    /// Makes a folder of levels, with the defaults of [`MipOptions::pyramid`].
    Pyramid,
    /// Resizes an image. Requires a size, width, height or scale setting.
    Resize,
    /// Applies a Gaussian blur. Requires a sigma setting.
    Blur,
    /// Convolves with a separable kernel. Requires a kernel setting.
    Convolve,
    /// Applies the Kuwahara filter.
    Kuwahara,
    /// Packs channels from the files in its settings, into an image or a texture. See
    /// [`Task::pack`](super::Task::pack). In a batch, a rule of [`Self::Mip`] packs files.
    Pack,
    /// Makes a normal map from a height map, as an image or a texture.
    Normal,
    /// Stores a texture in another container or format, and keeps its levels.
    Convert,
    /// Bakes the textures of a glTF model to KTX2.
    Gltf,
}

impl Operation {
    pub(crate) const ALL: [Self; 10] = [
        Self::Mip,
        Self::Pyramid,
        Self::Resize,
        Self::Blur,
        Self::Convolve,
        Self::Kuwahara,
        Self::Pack,
        Self::Normal,
        Self::Convert,
        Self::Gltf,
    ];

    pub(crate) fn named(name: &str) -> Result<Self> {
        Self::ALL.into_iter().find(|operation| operation.name() == name).ok_or_else(|| {
            let advice = Vocabulary::Commands.advice(name, &Self::ALL.map(Self::name));
            Error::Invalid(invalid_value("command", name, advice))
        })
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Mip => "mip",
            Self::Pyramid => "pyramid",
            Self::Resize => "resize",
            Self::Blur => "blur",
            Self::Convolve => "convolve",
            Self::Kuwahara => "kuwahara",
            Self::Pack => "pack",
            Self::Normal => "normal",
            Self::Convert => "convert",
            Self::Gltf => "gltf",
        }
    }

    /// Returns the settings that this operation accepts, in the order that `--help` lists them.
    pub(crate) fn keys(self) -> Vec<Key> {
        use Key::*;
        let own: &[Key] = match self {
            Self::Mip => &[
                Filter,
                Levels,
                Round,
                MaxSize,
                TintLevels,
                Coverage,
                Bleed,
                Normal,
                FlipGreen,
                RoughnessFrom,
                RoughnessChannel,
                Format,
                Swizzle,
                OutputSwizzle,
                FlipY,
                Zstd,
                DdsHeader,
                Quality,
                Rdo,
                Fit,
                Clamp,
                Target,
                Role,
                Omit,
            ],
            Self::Pack => return [vec![R, G, B, A, Size], Self::Mip.keys()].concat(),
            Self::Normal => {
                return vec![
                    Strength,
                    FlipGreen,
                    Wrap,
                    Filter,
                    Levels,
                    MaxSize,
                    Format,
                    OutputSwizzle,
                    FlipY,
                    Zstd,
                    DdsHeader,
                    Quality,
                    Rdo,
                    Fit,
                    Target,
                    Omit,
                ];
            }
            Self::Convert => {
                return vec![
                    Format, Zstd, DdsHeader, DropTags, Quality, Rdo, Clamp, Coverage, Normal,
                    Color, Data,
                ];
            }
            Self::Gltf => {
                return vec![
                    KeepOriginals,
                    AllowFolder,
                    Target,
                    Omit,
                    Filter,
                    MaxSize,
                    Format,
                    Zstd,
                    Quality,
                    Rdo,
                ];
            }
            Self::Pyramid => &[Filter, Levels, Round],
            Self::Resize => &[Size, Width, Height, Scale, Filter],
            Self::Blur => &[Sigma],
            Self::Convolve => &[Kernel, KernelY, Decimate],
            Self::Kuwahara => &[
                Radius,
                Levels,
                Sharpness,
                Eccentricity,
                Sectors,
                Smoothing,
                Noise,
                Detail,
                DetailGrowth,
                DetailThreshold,
            ],
        };
        [own, &[Color, OutputColor, Alpha, Data, Wrap]].concat()
    }

    /// Returns the operation whose settings a rule for this one may have.
    pub(crate) fn for_rules(self) -> Self {
        if self == Self::Mip { Self::Pack } else { self }
    }

    /// Returns the value of each setting that has a fixed default.
    pub fn defaults(self) -> Vec<Setting> {
        let levels = |options: MipOptions| {
            let MipOptions { filter, round, levels, .. } = options;
            let fixed = [
                filter.map(Setting::Filter),
                Some(Setting::Round(round)),
                levels.map(Setting::Levels),
            ];
            Vec::from_iter(fixed.into_iter().flatten())
        };
        let quality = Setting::Quality(MipOptions::new().quality);
        let mut defaults = match self {
            Self::Mip | Self::Pack => [levels(MipOptions::new()), vec![quality]].concat(),
            Self::Normal => vec![Setting::Strength(NormalMapOptions::new().strength), quality],
            Self::Convert => return vec![quality],
            Self::Gltf => return vec![Setting::Target(Target::Web), quality],
            Self::Pyramid => levels(MipOptions::pyramid()),
            Self::Resize => vec![Setting::Filter(RESIZE_FILTER)],
            Self::Blur | Self::Convolve => Vec::new(),
            Self::Kuwahara => {
                let options = KuwaharaOptions::new();
                vec![
                    Setting::Radius(options.radius),
                    Setting::Levels(options.levels),
                    Setting::Sharpness(options.sharpness),
                    Setting::Eccentricity(options.eccentricity),
                    Setting::Sectors(options.sectors),
                    Setting::Smoothing(options.smoothing),
                    Setting::Noise(options.noise),
                    Setting::Detail(options.detail),
                    Setting::DetailGrowth(options.detail_growth),
                    Setting::DetailThreshold(options.detail_threshold),
                ]
            }
        };
        defaults.push(Setting::Wrap(PixelOptions::default().wrap));
        defaults
    }

    /// Rejects a setting that this operation does not accept, a value that is invalid regardless of
    /// the other settings, and any two mutually exclusive settings.
    pub(crate) fn check_each(self, settings: &[Setting]) -> Result<()> {
        let keys = self.keys();
        for setting in settings {
            let key = setting.key();
            require!(keys.contains(&key), "{} has no setting `{}`", self.name(), key.name());
            for other in settings.iter().map(Setting::key) {
                let names = [key, other].map(Key::name);
                require!(!key.excludes(other), "`{}` cannot be used with `{}`", names[0], names[1]);
            }
            if let Setting::Zstd(level) = setting {
                require!(*level <= 22, "`zstd` must be a level from 1 to 22, or 0, not {level}");
            }
            if let Setting::Rdo(strength) = setting {
                require_rdo_strength(*strength)?;
            }
            if let Setting::R(input) | Setting::G(input) | Setting::B(input) | Setting::A(input) =
                setting
                && let ChannelInput::Constant(value) = input
            {
                require_constant(*value)?;
            }
            if let Setting::Omit(names) = setting {
                let known = Key::CHOSEN.map(Key::name);
                for name in names {
                    let message = || match Vocabulary::Settings.question(name, &known, "") {
                        Some(question) => invalid_value("omit", name, question),
                        None => format!("`omit` takes {}, not `{name}`", known.join(", ")),
                    };
                    require!(known.contains(&&**name), "{}", message());
                }
            }
            let is_zero = [Setting::Levels(0), Setting::MaxSize(0)].contains(setting);
            require!(
                !is_zero || self == Self::Kuwahara,
                "`{}` must be at least 1, not 0",
                key.name()
            );
        }
        Ok(())
    }

    /// Returns the output that `path` stands for. For a pyramid, any name but a texture's is a
    /// folder, even without a final `/`.
    pub(crate) fn output(self, path: PathBuf) -> PathBuf {
        if self == Self::Pyramid && Container::of(&path).is_err() { path.join("") } else { path }
    }

    /// Returns the default extension of a batch's output for `input`. `None` means a folder.
    pub(crate) fn extension(self, input: &Path) -> Option<&OsStr> {
        match self {
            Self::Mip | Self::Pack => Some("ktx2".as_ref()),
            Self::Normal => Some("png".as_ref()),
            Self::Pyramid => None,
            Self::Resize
            | Self::Blur
            | Self::Convolve
            | Self::Kuwahara
            | Self::Convert
            | Self::Gltf => input.extension(),
        }
    }

    /// Returns what a batch looks for in a folder: a name for such files, and a test for one.
    /// `keeps_extension` says whether an output gets its input's extension.
    pub(crate) fn inputs(self, keeps_extension: bool) -> (&'static str, fn(&Path) -> bool) {
        match self {
            Self::Gltf => ("models", is_model_name),
            Self::Convert => ("textures", |path| Container::of(path).is_ok()),
            // An image operation cannot write `.astc`.
            _ if keeps_extension && self != Self::Mip => {
                ("images", |path| is_image_name(path, false))
            }
            _ => ("images", |path| is_image_name(path, true)),
        }
    }
}

/// The default filter of [`Operation::Resize`].
pub const RESIZE_FILTER: Filter = Filter::Auto;
