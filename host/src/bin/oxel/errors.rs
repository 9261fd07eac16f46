//! Which errors are the user's flags, and which flag mends one.

use anyhow::anyhow;
use oxel::Error;

/// Flags that parse, and yet cannot be right. They exit with 2, as those that do not parse.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Usage(pub String);

impl From<Error> for Usage {
    fn from(error: Error) -> Self {
        Self(error.to_string())
    }
}

/// The library's own reason for `error`, if it has one.
fn reason(error: &anyhow::Error) -> Option<&Error> {
    error
        .downcast_ref()
        .map(|error| if let Error::File { cause, .. } = error { cause } else { error })
}

pub fn is_too_large(error: &anyhow::Error) -> bool {
    matches!(reason(error), Some(Error::TooLarge { .. }))
}

/// Says which flag lifts the limit or settles the doubt that `error` is about, if any.
pub fn name_the_flag(error: impl Into<anyhow::Error>) -> anyhow::Error {
    let error = error.into();
    match reason(&error) {
        Some(Error::TooLarge { .. }) => anyhow!("{error:#} (--max-pixels raises it)"),
        Some(Error::TooManyVertices { .. }) => anyhow!("{error:#} (--max-vertices raises it)"),
        Some(Error::PartialBlocks { .. }) => anyhow!("{error:#} (pass --fit resize, pad or keep)"),
        Some(Error::OutOfRange(_)) => anyhow!("{error:#} (pass --clamp, or --format rgba16f)"),
        _ => error,
    }
}
