//! One channel of an image, and its text form.

use std::fmt;
use std::str::FromStr;

use oxel_shared::texel::Texel;

use crate::base::{Error, Result};

const LETTERS: [&str; 4] = ["r", "g", "b", "a"];

/// One channel of an image, which may be inverted to 1 minus its value. The text form is `r`, `g`,
/// `b` or `a`, after a `-` if it is inverted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Channel {
    pub(crate) index: usize,
    pub(crate) is_inverted: bool,
}

impl Channel {
    /// The first channel.
    pub const RED: Self = Self { index: 0, is_inverted: false };
    /// The second channel.
    pub const GREEN: Self = Self { index: 1, is_inverted: false };
    /// The third channel.
    pub const BLUE: Self = Self { index: 2, is_inverted: false };
    /// The fourth channel.
    pub const ALPHA: Self = Self { index: 3, is_inverted: false };

    /// Returns the channel whose values are 1 minus this one's.
    #[must_use]
    pub const fn inverted(self) -> Self {
        Self { is_inverted: !self.is_inverted, ..self }
    }

    pub(crate) fn is_alpha(self) -> bool {
        self.index == Self::ALPHA.index
    }

    pub(crate) fn of(self, texel: Texel) -> f32 {
        let value = bytemuck::must_cast::<_, [f32; 4]>(texel)[self.index];
        if self.is_inverted { 1.0 - value } else { value }
    }
}

impl fmt::Display for Channel {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}", if self.is_inverted { "-" } else { "" }, LETTERS[self.index])
    }
}

impl FromStr for Channel {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let letter = text.strip_prefix('-').unwrap_or(text);
        let index = LETTERS.iter().position(|known| known.eq_ignore_ascii_case(letter));
        index.map(|index| Self { index, is_inverted: letter != text }).ok_or_else(|| {
            Error::Invalid(format!(
                "invalid channel {text:?}: use r, g, b or a, with - to invert it"
            ))
        })
    }
}
