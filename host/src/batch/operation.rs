//! The operations that make one file from another, and the settings that each takes.

use std::ffi::OsStr;
use std::path::Path;

use super::setting::{Key, Setting};
use crate::base::{Result, require};
use crate::ops::compress::require_rdo_strength;
use crate::ops::kuwahara::KuwaharaOptions;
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
}

impl Operation {
    pub(crate) const ALL: [Self; 6] =
        [Self::Mip, Self::Pyramid, Self::Resize, Self::Blur, Self::Convolve, Self::Kuwahara];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Mip => "mip",
            Self::Pyramid => "pyramid",
            Self::Resize => "resize",
            Self::Blur => "blur",
            Self::Convolve => "convolve",
            Self::Kuwahara => "kuwahara",
        }
    }

    /// Returns the settings that this operation accepts, in the order that `--help` lists them.
    pub(crate) fn keys(self) -> Vec<Key> {
        use Key::*;
        let own: &[Key] = match self {
            Self::Mip => &[
                Filter, Levels, Round, MaxSize, TintLevels, Coverage, Bleed, Normal, FlipGreen,
                Format, Swizzle, FlipY, Zstd, DdsHeader, Quality, Rdo, Fit, Clamp,
            ],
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
        let mut defaults = match self {
            Self::Mip => {
                let quality = Setting::Quality(MipOptions::new().quality);
                [levels(MipOptions::new()), vec![quality]].concat()
            }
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
            let is_zero = [Setting::Levels(0), Setting::MaxSize(0)].contains(setting);
            require!(
                !is_zero || self == Self::Kuwahara,
                "`{}` must be at least 1, not 0",
                key.name()
            );
        }
        Ok(())
    }

    /// Returns the default extension of a batch's output for `input`. `None` means a folder.
    pub(crate) fn extension(self, input: &Path) -> Option<&OsStr> {
        match self {
            Self::Mip => Some("ktx2".as_ref()),
            Self::Pyramid => None,
            Self::Resize | Self::Blur | Self::Convolve | Self::Kuwahara => input.extension(),
        }
    }
}

/// The default filter of [`Operation::Resize`].
pub const RESIZE_FILTER: Filter = Filter::Auto;
