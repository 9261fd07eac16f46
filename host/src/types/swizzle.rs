//! Which of an image's channels goes where.

use std::fmt::{self, Write};
use std::str::FromStr;

use oxel_shared::bake::arrange::SwizzleSource;

use crate::base::{Error, Result};

/// What red, green, blue and alpha each get, as stored values.
///
/// It is written as four of `r`, `g`, `b`, `a`, `0` and `1`. A `-` before one takes 1 less it, and
/// commas may part them.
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

impl Default for Swizzle {
    fn default() -> Self {
        Self(SwizzleSource::RGBA)
    }
}

/// It displays in the form that it parses from.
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
        let pick = |part: &str| {
            let letter = part.strip_prefix('-').unwrap_or(part).parse().ok()?;
            LETTERS.iter().find(|row| row.0 == letter).map(|row| row.1)
        };
        let picks = letters.split_inclusive(|letter| letter != '-').map(|part| {
            pick(part).map(|pick| if part.starts_with('-') { pick.inverted() } else { pick })
        });
        let picks = picks.collect::<Option<Vec<_>>>().and_then(|picks| picks.try_into().ok());
        picks.map(Self).ok_or_else(|| {
            Error::Invalid(
                "a swizzle is four of r, g, b, a, 0 and 1, where - inverts the next: r-gb1".into(),
            )
        })
    }
}
