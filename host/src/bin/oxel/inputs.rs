//! Naming inputs, and keeping a command from destroying them.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use crate::errors::Usage;
use crate::folders::level_of;
use crate::sink::is_dash;

/// Returns the path to open for `input`, in which `-` stands for stdin.
pub fn or_stdin(input: &Path) -> PathBuf {
    if cfg!(unix) && is_dash(input) { "/dev/stdin".into() } else { input.into() }
}

/// Refuses an `output` that is one of `inputs` under any name, or a folder of levels that holds
/// one.
pub fn spare(inputs: &[impl AsRef<Path>], output: &Path) -> Result<(), Usage> {
    let Ok(place) = output.canonicalize() else { return Ok(()) };
    let is_level = |input: &Path| {
        input.parent() == Some(&place)
            && input.file_name().and_then(|name| level_of(name.to_str()?)).is_some()
    };
    let is_at_risk = |input: &&Path| {
        input.canonicalize().is_ok_and(|real| real.is_file() && (real == place || is_level(&real)))
    };
    let endangered = inputs.iter().map(AsRef::as_ref).find(is_at_risk);
    endangered.map_or(Ok(()), |input| Err(overwritten(input.display())))
}

pub fn overwritten(input: impl Display) -> Usage {
    Usage(format!("{input}: it is an input, and would be overwritten"))
}
