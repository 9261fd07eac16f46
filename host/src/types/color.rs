//! Transfer functions and alpha modes.

use std::fmt;

use oxel_shared::transfer::Transfer;

use crate::types::format::Format;

/// What colour values stand for. Alpha is always linear.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Color {
    /// Light through the sRGB curve. It is decoded, filtered, and encoded again.
    Srgb,
    /// Light or data, filtered as it is.
    Linear,
    /// Light is the value to this power, which is from 0.2 to 5.
    Gamma(f32),
}

impl Color {
    pub(crate) fn simplified(self) -> Self {
        if self == Self::Gamma(1.0) { Self::Linear } else { self }
    }

    pub(crate) fn transfer(self) -> Transfer {
        match self {
            Self::Srgb => Transfer::SRGB,
            Self::Linear => Transfer::LINEAR,
            Self::Gamma(gamma) => Transfer::gamma(gamma),
        }
    }
}

/// What the fourth channel means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Alpha {
    /// Straight in and out. Colour is weighted by alpha, or is the plain mean where all is clear.
    Weighted,
    /// Straight in, and premultiplied out, level 0 included.
    Premultiply,
    /// Premultiplied in and out.
    Premultiplied,
    /// A fourth channel of data.
    Independent,
}

impl Alpha {
    /// What alpha means once an operation has run with it.
    pub(crate) fn applied(self) -> Self {
        if self == Self::Premultiply { Self::Premultiplied } else { self }
    }

    /// What it means in `format`, which may have none.
    pub(crate) fn within(self, format: Format) -> Self {
        if format.has_alpha() { self } else { Self::Independent }
    }
}

impl fmt::Display for Color {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Srgb => f.pad("srgb"),
            Self::Linear => f.pad("linear"),
            Self::Gamma(gamma) => f.pad(&format!("gamma={gamma}")),
        }
    }
}

impl fmt::Display for Alpha {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::Weighted => "weighted",
            Self::Premultiply => "premultiply",
            Self::Premultiplied => "premultiplied",
            Self::Independent => "independent",
        })
    }
}
