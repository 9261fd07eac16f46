//! `-` as the name of stdin or stdout.

use std::path::{Path, PathBuf};

use crate::base::open::STDIN;

pub fn is_dash(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Returns `path`, or `None` for `-`.
pub fn unless_dash(path: &Path) -> Option<&Path> {
    (!is_dash(path)).then_some(path)
}

/// Returns the path to open for `input`, in which `-` stands for stdin.
pub fn or_stdin(input: &Path) -> PathBuf {
    if is_dash(input) { STDIN.into() } else { input.into() }
}
