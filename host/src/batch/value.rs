//! Parses and prints the values of settings. Rules files and the command line share this syntax.

use std::num::NonZeroU16;
use std::path::PathBuf;

use super::channel_input::ChannelInput;
use super::role::{Role, Target};
use crate::base::Error;
use crate::base::spelling::{Vocabulary, choose};
use crate::io::container::DdsHeader;
use crate::ops::compress::Quality;
use crate::texture::options::{Fit, Normal, Round};
use crate::types::{Alpha, Channel, Color, Filter, Format, Prefilter, Swizzle, Wrap};

pub trait Value: Sized {
    /// Parses `text`. The error says what was expected.
    fn parse(text: &str) -> Result<Self, String>;
    /// Returns text that parses to the same value.
    fn text(&self) -> String;
    /// Returns the text of every value, if the type is an enumeration.
    fn choices() -> Vec<String> {
        Vec::new()
    }
}

macro_rules! enumerations {
    ($($type:ident { $($variant:ident $name:literal),* $(,)? })*) => {$(
        impl Value for $type {
            fn parse(text: &str) -> std::result::Result<Self, String> {
                choose(text, &[$(($name, Self::$variant)),*])
            }

            fn text(&self) -> String {
                match self {
                    $(Self::$variant => $name.into(),)*
                }
            }

            fn choices() -> Vec<String> {
                vec![$($name.into()),*]
            }
        }
    )*};
}
#[cfg(feature = "cli")]
pub(super) use enumerations;

enumerations! {
    Alpha {
        Weighted "weighted", Premultiply "premultiply", Premultiplied "premultiplied",
        Independent "independent",
    }
    DdsHeader { Dx10 "dx10", Legacy "legacy" }
    Filter {
        Auto "auto", Nearest "nearest", Box "box", Triangle "triangle", Mitchell "mitchell",
        CatmullRom "catmull-rom", Lanczos3 "lanczos3", Kaiser "kaiser", Min "min", Max "max",
    }
    Fit { Resize "resize", Pad "pad", Keep "keep" }
    Normal { Xyz "xyz", Xy "xy" }
    Quality { Fast "fast", Normal "normal", Best "best" }
    Role {
        Color "color", Cutout "cutout", Normal "normal", Mask "mask", Height "height", Hdr "hdr",
    }
    Target { Desktop "desktop", Mobile "mobile", Web "web" }
    Round { Down "down", Up "up" }
    Wrap { Clamp "clamp", Repeat "repeat", Mirror "mirror", Mirror101 "mirror101" }
}

macro_rules! numbers {
    ($($type:ident $expected:literal),*) => {$(
        impl Value for $type {
            fn parse(text: &str) -> Result<Self, String> {
                text.parse().map_err(|_| $expected.into())
            }

            fn text(&self) -> String {
                self.to_string()
            }
        }
    )*};
}

numbers!(
    u8 "expected a whole number from 0 to 255",
    u32 "expected a whole number, such as 4",
    u64 "expected a whole number, such as 1000",
    usize "expected a whole number, such as 1000",
    NonZeroU16 "expected a whole number from 1 to 65535",
    f32 "expected a number, such as 0.5",
    f64 "expected a number, such as 0.5"
);

/// For enumerations that list their values in `ALL`, and are named by `Display`.
macro_rules! listed {
    ($($type:ident),*) => {$(
        impl Value for $type {
            fn parse(text: &str) -> Result<Self, String> {
                let names = Self::choices();
                let choices = names.iter().map(String::as_str).zip(Self::ALL.iter().copied());
                choose(text, &Vec::from_iter(choices))
            }

            fn text(&self) -> String {
                self.to_string()
            }

            fn choices() -> Vec<String> {
                Self::ALL.iter().map(Self::text).collect()
            }
        }
    )*};
}

listed!(Format, Prefilter);

macro_rules! from_str {
    ($($type:ident),*) => {$(
        impl Value for $type {
            fn parse(text: &str) -> Result<Self, String> {
                text.parse().map_err(|error: Error| error.to_string())
            }

            fn text(&self) -> String {
                self.to_string()
            }
        }
    )*};
}

from_str!(Channel, Swizzle);

impl Value for PathBuf {
    fn parse(text: &str) -> Result<Self, String> {
        if text.is_empty() { Err("expected a path".into()) } else { Ok(text.into()) }
    }

    fn text(&self) -> String {
        self.display().to_string()
    }
}

impl Value for ChannelInput {
    fn parse(text: &str) -> Result<Self, String> {
        let expected = "expected a number, FILE or FILE:CHANNEL";
        if text.is_empty() { Err(expected.into()) } else { Ok(Self::parse(text)) }
    }

    fn text(&self) -> String {
        self.to_string()
    }
}

/// The names of settings.
impl Value for Vec<String> {
    fn parse(text: &str) -> Result<Self, String> {
        Ok(text.split(',').map(|name| name.trim().to_ascii_lowercase()).collect())
    }

    fn text(&self) -> String {
        self.join(",")
    }
}

impl Value for Color {
    fn parse(text: &str) -> Result<Self, String> {
        const EXPECTED: &str = "expected srgb, linear or gamma=G, such as gamma=2.2";
        let text = text.to_ascii_lowercase();
        match (&*text, text.strip_prefix("gamma=").map(str::parse)) {
            ("srgb", _) => Ok(Self::Srgb),
            ("linear", _) => Ok(Self::Linear),
            (_, Some(Ok(gamma))) => Ok(Self::Gamma(gamma).simplified()),
            (_, Some(Err(_))) => Err(EXPECTED.into()),
            (_, None) => {
                let question = Vocabulary::Values.question(&text, &["srgb", "linear"], "");
                Err(question.unwrap_or(EXPECTED.into()))
            }
        }
    }

    fn text(&self) -> String {
        self.to_string()
    }
}

/// The wrap modes along x and y.
impl Value for [Wrap; 2] {
    fn parse(text: &str) -> Result<Self, String> {
        let (x, y) = text.split_once(',').unwrap_or((text, text));
        if y.contains(',') {
            return Err("expected one wrap mode, or two with a comma".into());
        }
        Ok([Wrap::parse(x.trim())?, Wrap::parse(y.trim())?])
    }

    fn text(&self) -> String {
        let [x, y] = self.map(|wrap| wrap.text());
        if x == y { x } else { format!("{x},{y}") }
    }
}

/// A width and a height.
impl Value for [u32; 2] {
    fn parse(text: &str) -> Result<Self, String> {
        let sides = |(x, y): (&str, &str)| Some([x.parse().ok()?, y.parse().ok()?]);
        let size = text.split_once(['x', 'X', '×']).and_then(sides);
        size.ok_or("expected WxH, such as 1920x1080".into())
    }

    fn text(&self) -> String {
        format!("{}x{}", self[0], self[1])
    }
}

/// A convolution kernel's weights.
impl Value for Vec<f64> {
    fn parse(text: &str) -> Result<Self, String> {
        let weight =
            |text: &str| text.trim().parse().map_err(|_| format!("`{text}` is not a number"));
        text.trim().split_terminator(',').map(weight).collect()
    }

    fn text(&self) -> String {
        Vec::from_iter(self.iter().map(f64::text)).join(",")
    }
}
