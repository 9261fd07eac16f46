//! Opening an input that may be stdin or another pipe.

use std::fs::File;
use std::io;
use std::path::Path;

/// The path that stands for stdin. Windows has none, so there it is a name that no file can have.
#[cfg(any(windows, feature = "batch"))]
pub const STDIN: &str = if cfg!(windows) { "<stdin>" } else { "/dev/stdin" };

/// Opens `path` for reading. It may be `STDIN`.
pub fn input(path: &Path) -> io::Result<File> {
    #[cfg(windows)]
    if path == STDIN {
        use std::os::windows::io::AsHandle;
        return io::stdin().as_handle().try_clone_to_owned().map(File::from);
    }
    File::open(path)
}

/// Returns whether `file` is a regular file, and so can seek.
pub fn is_regular(file: &File) -> io::Result<bool> {
    // On Windows, `is_file` is true of pipes too.
    #[cfg(windows)]
    if !winapi_util::file::typ(file)?.is_disk() {
        return Ok(false);
    }
    Ok(file.metadata()?.is_file())
}
