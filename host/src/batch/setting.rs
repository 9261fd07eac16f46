//! The settings of a task. Each corresponds to a command-line flag and to a key in a rules file.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use super::channel_input::ChannelInput;
use super::role::{Role, Target};
use super::value::Value;
use crate::base::spelling::{Vocabulary, invalid_value};
use crate::base::{Error, Result};
use crate::io::container::{DEFAULT_ZSTD, DdsHeader};
use crate::ops::compress::{DEFAULT_RDO, Quality};
use crate::texture::options::{Fit, Normal, Round};
use crate::types::{Alpha, Channel, Color, Filter, Format, Swizzle, Wrap};

/// Returns the value of the last `Setting::$variant` in `$settings`.
macro_rules! find {
    ($settings:expr, $variant:ident) => {
        $settings.iter().rev().find_map(|setting| match setting {
            Setting::$variant(value) => Some(value.clone()),
            _ => None,
        })
    };
}
pub(crate) use find;

macro_rules! settings {
    (
        values { $($(#[$doc:meta])* $variant:ident($type:ty) $name:literal,)* }
        switches { $($(#[$switch_doc:meta])* $switch:ident $switch_name:literal,)* }
    ) => {
        /// One option of a [task](super::Task). Each is a long flag of the `oxel` command and a key
        /// in a rules file. Its text form, for `Display` and `FromStr`, is `name` or `name=value`.
        ///
        /// ```
        /// use oxel::batch::Setting;
        ///
        /// assert_eq!("max-size=512".parse::<Setting>()?, Setting::MaxSize(512));
        /// # Ok::<(), oxel::Error>(())
        /// ```
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub enum Setting {
            $($(#[$doc])* $variant($type),)*
            $($(#[$switch_doc])* $switch,)*
        }

        /// A setting without its value.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Key {
            $($variant,)*
            $($switch,)*
        }

        impl Setting {
            pub(crate) fn key(&self) -> Key {
                match self {
                    $(Self::$variant(_) => Key::$variant,)*
                    $(Self::$switch => Key::$switch,)*
                }
            }

            /// Returns the value as text. A switch has none.
            pub(crate) fn value(&self) -> Option<String> {
                match self {
                    $(Self::$variant(value) => Some(value.text()),)*
                    $(Self::$switch)|* => None,
                }
            }
        }

        impl Key {
            pub const ALL: &[Self] = &[$(Self::$variant,)* $(Self::$switch,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                    $(Self::$switch => $switch_name,)*
                }
            }

            /// Returns the setting, if this key takes no value.
            pub fn switch(self) -> Option<Setting> {
                match self {
                    $(Self::$variant)|* => None,
                    $(Self::$switch => Some(Setting::$switch),)*
                }
            }

            /// Parses a value for this key. The error says what was expected.
            pub fn parse(self, text: &str) -> std::result::Result<Setting, String> {
                match self {
                    $(Self::$variant => <$type as Value>::parse(text).map(Setting::$variant),)*
                    $(Self::$switch)|* => Err("it takes no value".into()),
                }
            }

            /// Returns the text of every value, if they form an enumeration.
            #[cfg(feature = "cli")]
            pub fn choices(self) -> Vec<String> {
                match self {
                    $(Self::$variant => <$type as Value>::choices(),)*
                    $(Self::$switch)|* => Vec::new(),
                }
            }
        }
    };
}

settings! {
    values {
        /// The filter of a mip chain, a pyramid or a resize.
        Filter(Filter) "filter",
        /// The maximum number of levels in a mip chain, a pyramid or the Kuwahara filter.
        Levels(u32) "levels",
        /// See [`MipOptions::round`](crate::MipOptions::round).
        Round(Round) "round",
        /// See [`MipOptions::max_size`](crate::MipOptions::max_size).
        MaxSize(u32) "max-size",
        /// See [`MipOptions::coverage`](crate::MipOptions::coverage).
        Coverage(f32) "coverage",
        /// See [`MipOptions::normal`](crate::MipOptions::normal).
        Normal(Normal) "normal",
        /// The texture's format.
        Format(Format) "format",
        /// See [`MipOptions::swizzle`](crate::MipOptions::swizzle).
        Swizzle(Swizzle) "swizzle",
        /// See [`SaveOptions::zstd`](crate::SaveOptions::zstd).
        Zstd(u8) "zstd",
        /// See [`SaveOptions::dds_header`](crate::SaveOptions::dds_header).
        DdsHeader(DdsHeader) "dds-header",
        /// See [`MipOptions::quality`](crate::MipOptions::quality).
        Quality(Quality) "quality",
        /// See [`MipOptions::rdo`](crate::MipOptions::rdo). In a KTX2 file it also turns Zstandard
        /// on, unless that is set to 0 or the format is ETC1S.
        Rdo(f32) "rdo",
        /// See [`MipOptions::fit`](crate::MipOptions::fit).
        Fit(Fit) "fit",
        /// The input's transfer function.
        Color(Color) "color",
        /// The output's transfer function.
        OutputColor(Color) "output-color",
        /// The input's alpha mode.
        Alpha(Alpha) "alpha",
        /// The wrap modes along x and y.
        Wrap([Wrap; 2]) "wrap",
        /// The width and height to resize to.
        Size([u32; 2]) "size",
        /// The width to resize to. Without a height, the aspect ratio is kept.
        Width(u32) "width",
        /// The height to resize to. Without a width, the aspect ratio is kept.
        Height(u32) "height",
        /// The factor to resize both sides by.
        Scale(f64) "scale",
        /// A blur's standard deviation, in pixels.
        Sigma(f64) "sigma",
        /// A convolution's weights along x, and by default along y too.
        Kernel(Vec<f64>) "kernel",
        /// A convolution's weights along y.
        KernelY(Vec<f64>) "kernel-y",
        /// See [`KuwaharaOptions::radius`](crate::KuwaharaOptions::radius).
        Radius(f64) "radius",
        /// See [`KuwaharaOptions::sharpness`](crate::KuwaharaOptions::sharpness).
        Sharpness(f64) "sharpness",
        /// See [`KuwaharaOptions::eccentricity`](crate::KuwaharaOptions::eccentricity).
        Eccentricity(f64) "eccentricity",
        /// See [`KuwaharaOptions::sectors`](crate::KuwaharaOptions::sectors).
        Sectors(u32) "sectors",
        /// See [`KuwaharaOptions::smoothing`](crate::KuwaharaOptions::smoothing).
        Smoothing(f64) "smoothing",
        /// See [`KuwaharaOptions::noise`](crate::KuwaharaOptions::noise).
        Noise(f64) "noise",
        /// See [`KuwaharaOptions::detail`](crate::KuwaharaOptions::detail).
        Detail(f64) "detail",
        /// See [`KuwaharaOptions::detail_growth`](crate::KuwaharaOptions::detail_growth).
        DetailGrowth(f64) "detail-growth",
        /// See [`KuwaharaOptions::detail_threshold`](crate::KuwaharaOptions::detail_threshold).
        DetailThreshold(f64) "detail-threshold",
        /// The platform whose format, fit and supercompression each texture gets, by its role. Any
        /// other setting overrides the target's.
        Target(Target) "target",
        /// The texture's role, in place of the one that a target finds from its name and pixels.
        Role(Role) "role",
        /// The names of the settings that a target or a model must not choose, such as `coverage`.
        Omit(Vec<String>) "omit",
        /// See [`MipOptions::output_swizzle`](crate::MipOptions::output_swizzle).
        OutputSwizzle(Swizzle) "output-swizzle",
        /// The file for [`MipOptions::roughness_from`](crate::MipOptions::roughness_from).
        RoughnessFrom(PathBuf) "roughness-from",
        /// See [`MipOptions::roughness_channel`](crate::MipOptions::roughness_channel).
        RoughnessChannel(Channel) "roughness-channel",
        /// What to pack in red. The default is 0.
        R(ChannelInput) "r",
        /// What to pack in green. The default is 0.
        G(ChannelInput) "g",
        /// What to pack in blue. The default is 0.
        B(ChannelInput) "b",
        /// What to pack in alpha. The default is 1.
        A(ChannelInput) "a",
        /// See [`NormalMapOptions::strength`](crate::NormalMapOptions::strength).
        Strength(f32) "strength",
        /// A folder outside a model's own, from which its buffers and images may be read.
        AllowFolder(PathBuf) "allow-folder",
    }
    switches {
        /// See [`MipOptions::tint_levels`](crate::MipOptions::tint_levels).
        TintLevels "tint-levels",
        /// See [`MipOptions::bleed`](crate::MipOptions::bleed).
        Bleed "bleed",
        /// See [`MipOptions::flip_green`](crate::MipOptions::flip_green).
        FlipGreen "flip-green",
        /// See [`MipOptions::flip_y`](crate::MipOptions::flip_y).
        FlipY "flip-y",
        /// See [`MipOptions::clamp`](crate::MipOptions::clamp).
        Clamp "clamp",
        /// The input's channels are data: linear, with independent alpha.
        Data "data",
        /// A convolution keeps every second texel along each axis.
        Decimate "decimate",
        /// A model keeps its old images, as a fallback for readers without KTX2.
        KeepOriginals "keep-originals",
        /// A conversion may leave out the tags that the new container cannot hold.
        DropTags "drop-tags",
    }
}

impl Setting {
    /// Returns the image file that the setting makes a task read.
    pub(super) fn file(&self) -> Option<&Path> {
        match self {
            Self::R(input) | Self::G(input) | Self::B(input) | Self::A(input) => input.file(),
            Self::RoughnessFrom(path) => Some(path),
            _ => None,
        }
    }

    /// Returns the setting with `file` in place of its own, if it has one.
    pub(super) fn with_file(&self, file: PathBuf) -> Self {
        let mut setting = self.clone();
        if let Self::R(ChannelInput::File(path, _))
        | Self::G(ChannelInput::File(path, _))
        | Self::B(ChannelInput::File(path, _))
        | Self::A(ChannelInput::File(path, _))
        | Self::RoughnessFrom(path) = &mut setting
        {
            *path = file;
        }
        setting
    }
}

impl Key {
    /// The settings that a target or a model may choose.
    pub const CHOSEN: [Self; 11] = {
        use Key::*;
        [Format, Fit, Zstd, Rdo, Coverage, Bleed, Normal, Data, Clamp, Swizzle, Wrap]
    };

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|key| key.name() == name)
    }

    /// Returns whether the key gives the source of a packed channel.
    pub fn is_channel(self) -> bool {
        [Self::R, Self::G, Self::B, Self::A].contains(&self)
    }

    /// Returns whether the key's value may name an image file.
    pub fn has_file(self) -> bool {
        self.is_channel() || self == Self::RoughnessFrom
    }

    pub fn is_cut_out(self) -> bool {
        [Self::Bleed, Self::Coverage].contains(&self)
    }

    /// Returns whether the key applies to a whole model, and not to each of its textures.
    pub fn is_for_model(self) -> bool {
        [Self::KeepOriginals, Self::AllowFolder].contains(&self)
    }

    /// Returns the setting that the key alone stands for, if its value is optional or it has none.
    pub fn alone(self) -> Option<Setting> {
        let optional =
            [Setting::Normal(Normal::Xyz), Setting::Zstd(DEFAULT_ZSTD), Setting::Rdo(DEFAULT_RDO)];
        self.switch().or(optional.into_iter().find(|setting| setting.key() == self))
    }

    /// Returns whether the two keys set the same thing, and so cannot be given together.
    pub fn excludes(self, other: Self) -> bool {
        use Key::*;
        const PAIRS: [[Key; 2]; 8] = [
            [Data, Color],
            [Data, Alpha],
            [Normal, Color],
            [Size, Width],
            [Size, Height],
            [Size, Scale],
            [Scale, Width],
            [Scale, Height],
        ];
        PAIRS.contains(&[self, other]) || PAIRS.contains(&[other, self])
    }

    /// Parses a value for this key, with a complete message on failure.
    pub fn with_value(self, text: &str) -> Result<Setting> {
        self.parse(text)
            .map_err(|expected| Error::Invalid(invalid_value(self.name(), text, expected)))
    }

    /// Returns the setting that the key alone stands for, or an error if it needs a value.
    pub fn without_value(self) -> Result<Setting> {
        self.alone().ok_or_else(|| Error::Invalid(format!("`{}` needs a value", self.name())))
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let name = self.key().name();
        match self.value() {
            Some(value) => write!(f, "{name}={value}"),
            None => f.write_str(name),
        }
    }
}

impl FromStr for Setting {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, value) =
            text.split_once('=').map_or((text, None), |(name, value)| (name, Some(value)));
        let key = Key::named(name).ok_or_else(|| {
            let names = Vec::from_iter(Key::ALL.iter().map(|key| key.name()));
            let advice = Vocabulary::Settings.advice(name, &names);
            Error::Invalid(format!("there is no setting `{name}`: {advice}"))
        })?;
        value.map_or_else(|| key.without_value(), |value| key.with_value(value))
    }
}

/// Returns the last setting for each key, in a fixed order.
pub fn normalized(settings: &[Setting]) -> Vec<Setting> {
    let last = |key: &Key| settings.iter().rfind(|setting| setting.key() == *key).cloned();
    Key::ALL.iter().filter_map(last).collect()
}
