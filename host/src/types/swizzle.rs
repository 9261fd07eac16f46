//! Which of an image's channels goes where.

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

impl Default for Swizzle {
    fn default() -> Self {
        Self(SwizzleSource::RGBA)
    }
}

impl FromStr for Swizzle {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let letters = text.replace([',', ' '], "").to_ascii_lowercase();
        let pick = |part: &str| match part.strip_prefix('-').unwrap_or(part) {
            "0" => Some(SwizzleSource::ZERO),
            "1" => Some(SwizzleSource::ONE),
            letter => ["r", "g", "b", "a"]
                .iter()
                .position(|known| *known == letter)
                .map(|at| SwizzleSource::RGBA[at]),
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
