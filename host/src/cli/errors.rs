//! Classifies errors as usage errors, and suggests the flag that would fix an error.

use anyhow::anyhow;

use crate::base::Error;

/// Flags that parse but are invalid. They exit with status 2, like flags that do not parse.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Usage(pub String);

impl From<Error> for Usage {
    fn from(error: Error) -> Self {
        Self(error.to_string())
    }
}

/// Converts an error that arose before any image was read. At that stage, an invalid argument must
/// come from the flags, so it becomes a usage error.
pub fn from_planning(error: Error) -> anyhow::Error {
    if matches!(error.root_cause(), Error::Invalid(_)) {
        Usage::from(error).into()
    } else {
        with_advice(error)
    }
}

/// Returns a hint to append to `error`, if there is a flag that would fix it.
pub fn advice(error: &Error) -> Option<&'static str> {
    match error.root_cause() {
        Error::TooLarge { .. } => Some(" (--max-pixels raises it)"),
        Error::TooManyVertices { .. } => Some(" (--max-vertices raises it)"),
        Error::PartialBlocks { .. } => Some(" (pass --fit resize, pad or keep)"),
        Error::OutOfRange(_) => Some(" (pass --clamp, or --format bc6h or rgba16f)"),
        _ => None,
    }
}

/// Appends any [`advice`] to `error`.
pub fn with_advice(error: Error) -> anyhow::Error {
    match advice(&error) {
        Some(advice) => anyhow!("{error}{advice}"),
        None => error.into(),
    }
}
