//! Output that appears only when it is complete.

#[cfg(windows)]
mod windows;

use std::fs::File;
#[cfg(not(windows))]
use std::fs::rename;
use std::io;
use std::path::{Path, PathBuf};

use tempfile::{Builder, TempPath};

#[cfg(windows)]
use self::windows::rename;
use super::paths::canonical;

/// A temporary file that [`Self::commit`] moves to its destination. Dropping it removes the file.
///
/// Where the file system allows, the file is unnamed until the commit, so even a killed process
/// leaves no partial file behind. Elsewhere its name starts with `.oxel-`. The file is locked while
/// in use, so an unlocked file with such a name is a leftover that can be deleted.
pub struct PendingFile {
    pub file: File,
    name: Option<TempPath>,
    destination: PathBuf,
}

impl PendingFile {
    /// Creates a temporary file for `path`, and any missing parent folders. If `path` is a symbolic
    /// link, such as `/dev/stdout`, the commit replaces the link's target.
    pub fn create(path: &Path) -> io::Result<Self> {
        let destination = if path.is_file() { canonical(path) } else { std::path::absolute(path) }?;
        let folder = destination.parent().unwrap_or(&destination);
        create_folder(folder)?;
        let (file, name) = match unnamed::create(folder) {
            Ok(file) => (file, None),
            Err(_) => with_temp_name(folder, |path| File::create_new(path))
                .map(|(file, name)| (file, Some(name)))?,
        };
        // Some file systems have no locks.
        let _ = file.try_lock();
        Ok(Self { file, name, destination })
    }

    /// Moves the file to its destination.
    pub fn commit(self) -> io::Result<()> {
        let Self { file, name, destination } = self;
        let mut name = match name {
            Some(name) => name,
            None if unnamed::link(&file, &destination).is_ok() => return Ok(()),
            // Linking cannot replace an existing file, so link to a temporary name and rename that.
            None => {
                with_temp_name(destination.parent().unwrap_or(&destination), |name| {
                    unnamed::link(&file, name)
                })?
                .1
            }
        };
        // On Windows, `TempPath::persist` does not prepare paths of over 260 characters.
        rename(&name, &destination)?;
        name.disable_cleanup(true);
        Ok(())
    }
}

/// Creates a folder and its parents. `create_dir_all` alone fails on a new folder whose path ends
/// in `/.`, which scripts often produce.
pub fn create_folder(folder: &Path) -> io::Result<()> {
    std::fs::create_dir_all(folder.components().as_path())
}

/// Calls `make` to create a file with a temporary name in `folder`. Using `make` gives the file the
/// usual permissions of a new file, and keeps the temporary path out of error messages.
fn with_temp_name<T>(
    folder: &Path,
    make: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<(T, TempPath)> {
    Ok(Builder::new().prefix(".oxel-").make_in(folder, make)?.into_parts())
}

#[cfg(target_os = "linux")]
mod unnamed {
    use std::ffi::CString;
    use std::os::fd::AsRawFd;
    use std::os::unix::ffi::OsStrExt;
    use std::os::unix::fs::OpenOptionsExt;

    use super::{File, Path, io};

    fn proc_path(file: &File) -> String {
        format!("/proc/self/fd/{}", file.as_raw_fd())
    }

    pub fn create(folder: &Path) -> io::Result<File> {
        let file = File::options().write(true).custom_flags(libc::O_TMPFILE).open(folder)?;
        std::fs::metadata(proc_path(&file)).map(|_| file)
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        let (from, to) =
            (CString::new(proc_path(file))?, CString::new(name.as_os_str().as_bytes())?);
        // SAFETY: `from` and `to` are NUL-terminated strings that outlive the call.
        match unsafe {
            libc::linkat(
                libc::AT_FDCWD,
                from.as_ptr(),
                libc::AT_FDCWD,
                to.as_ptr(),
                libc::AT_SYMLINK_FOLLOW,
            )
        } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod unnamed {
    use super::{File, Path, io};

    pub fn create(_folder: &Path) -> io::Result<File> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn link(_file: &File, _name: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
