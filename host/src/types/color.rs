//! Transfer functions and alpha modes.

use std::fmt;

use oxel_shared::transfer::Transfer;

use crate::base::format::Format;

/// The transfer function of the colour channels. Alpha is always linear.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Color {
    /// sRGB-encoded colour. It is decoded to linear values, filtered, and encoded again.
    Srgb,
    /// Linear colour or non-colour data, which is filtered without conversion.
    Linear,
    /// The linear value is the stored value raised to this power, which is from 0.2 to 5.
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

/// The alpha mode, which says how the fourth channel is interpreted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Alpha {
    /// Straight alpha in the input and the output. Colour is weighted by alpha, or averaged without
    /// weights where every texel is fully transparent.
    Weighted,
    /// Straight alpha in the input, and premultiplied alpha in the output, including level 0.
    Premultiply,
    /// Premultiplied alpha in the input and the output.
    Premultiplied,
    /// The fourth channel is data, and does not affect the other three.
    Independent,
}

impl Alpha {
    /// Returns the alpha mode of the output of an operation that uses this mode.
    pub(crate) fn applied(self) -> Self {
        if self == Self::Premultiply { Self::Premultiplied } else { self }
    }

    /// Returns this mode, or `Independent` if `format` has no alpha channel.
    pub(crate) fn for_format(self, format: Format) -> Self {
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
