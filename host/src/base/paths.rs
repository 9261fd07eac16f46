//! Absolute forms of paths.

use std::io;
use std::path::{Path, PathBuf};

/// Makes `path` absolute and removes each `..`, without resolving links. It need not exist.
#[cfg(feature = "batch")]
pub fn absolute(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in std::path::absolute(path).unwrap_or(path.into()).components() {
        if part == std::path::Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    plain
}

/// Returns the absolute path of an existing file or folder, with links resolved.
///
/// On Windows the file system may be unable to say, as Wine 8 is for a long path. Links are then
/// resolved only as far down the path as it can.
pub fn canonical(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().or_else(|error| {
        if cfg!(windows)
            && path.exists()
            && let Ok(path) = std::path::absolute(path)
            && let Some((folder, name)) = path.parent().zip(path.file_name())
        {
            return Ok(canonical(folder)?.join(name));
        }
        Err(error)
    })
}
