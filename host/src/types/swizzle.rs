//! Channel swizzles, and their text form.

use std::fmt::{self, Write};
use std::str::FromStr;

use oxel_shared::bake::arrange::SwizzleSource;

use crate::base::{Error, Result};

/// The source of each output channel: red, green, blue and alpha. It applies to stored values.
///
/// The text form is four characters from `r`, `g`, `b`, `a`, `0` and `1`, optionally separated by
/// commas. A `-` before a character inverts it, giving 1 minus the value.
///
/// ```
/// use oxel::Swizzle;
///
/// assert_eq!("r-gb1".parse::<Swizzle>()?, "r,-g,b,-0".parse()?);
/// # Ok::<(), oxel::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Swizzle(pub(crate) [SwizzleSource; 4]);

const LETTERS: [(char, SwizzleSource); 6] = {
    let [red, green, blue, alpha] = SwizzleSource::RGBA;
    let [zero, one] = [SwizzleSource::ZERO, SwizzleSource::ONE];
    [('r', red), ('g', green), ('b', blue), ('a', alpha), ('0', zero), ('1', one)]
};

impl Swizzle {
    /// `ra01`, which reads two channels that are stored as luminance and alpha.
    pub(crate) const GREEN_IN_ALPHA: Self = {
        let [red, .., alpha] = SwizzleSource::RGBA;
        Self([red, alpha, SwizzleSource::ZERO, SwizzleSource::ONE])
    };

    /// `rgb1`, which ignores alpha.
    #[cfg(feature = "batch")]
    pub(crate) const OPAQUE: Self = {
        let [red, green, blue, _] = SwizzleSource::RGBA;
        Self([red, green, blue, SwizzleSource::ONE])
    };

    pub(crate) fn keeps_alpha(self) -> bool {
        self.0[3] == SwizzleSource::RGBA[3]
    }
}

impl Default for Swizzle {
    fn default() -> Self {
        Self(SwizzleSource::RGBA)
    }
}

/// Writes the text form that [`FromStr`] parses.
impl fmt::Display for Swizzle {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for source in self.0 {
            let letter = |source| LETTERS.iter().find(|row| row.1 == source).map(|row| row.0);
            match (letter(source), letter(source.inverted())) {
                (Some(letter), _) => f.write_char(letter)?,
                (None, inverse) => write!(f, "-{}", inverse.ok_or(fmt::Error)?)?,
            }
        }
        Ok(())
    }
}

impl FromStr for Swizzle {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let letters = text.replace([',', ' '], "").to_ascii_lowercase();
        let lookup = |part: &str| {
            let letter: char = part.strip_prefix('-').unwrap_or(part).parse().ok()?;
            LETTERS.iter().find(|row| row.0 == letter).map(|row| row.1)
        };
        let sources = letters.split_inclusive(|letter| letter != '-').map(|part| {
            lookup(part)
                .map(|source| if part.starts_with('-') { source.inverted() } else { source })
        });
        let sources = sources.collect::<Option<Vec<_>>>().and_then(|all| all.try_into().ok());
        sources.map(Self).ok_or_else(|| {
            Error::Invalid(format!(
                "invalid swizzle {text:?}: use four of r, g, b, a, 0 and 1, where - inverts the \
                 next one, as in r-gb1"
            ))
        })
    }
}
