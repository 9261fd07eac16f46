//! Paths that need not exist.

use std::path::{Component, Path, PathBuf};

/// Makes `path` absolute and removes each `..`, without resolving links.
pub fn absolute(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in std::path::absolute(path).unwrap_or(path.into()).components() {
        if part == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    plain
}
