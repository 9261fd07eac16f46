//! Output that appears only when it is complete.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use tempfile::{Builder, TempPath};

/// A file that is yet to be put in its place. Dropping it removes it.
///
/// Where the file system allows, it has no name until then, so that not even a process that is
/// killed leaves a part of one behind. Elsewhere its name starts with `.oxel-`. It is locked while
/// it lives, so one with such a name that is not locked is rubbish.
pub struct Pending {
    pub file: File,
    name: Option<TempPath>,
    place: PathBuf,
}

impl Pending {
    /// If `path` is a link, such as `/dev/stdout`, the file that it names is the one replaced. A
    /// folder that is missing is made.
    pub fn create(path: &Path) -> io::Result<Self> {
        let place = if path.is_file() { path.canonicalize() } else { std::path::absolute(path) }?;
        let folder = place.parent().unwrap_or(&place);
        create_folder(folder)?;
        let (file, name) = match nameless::create(folder) {
            Ok(file) => (file, None),
            Err(_) => named(folder, |path| File::create_new(path))
                .map(|(file, name)| (file, Some(name)))?,
        };
        // Some file systems have no locks.
        let _ = file.try_lock();
        Ok(Self { file, name, place })
    }

    /// Renames it into place.
    pub fn commit(self) -> io::Result<()> {
        let Self { file, name, place } = self;
        let name = match name {
            Some(name) => name,
            None if nameless::link(&file, &place).is_ok() => return Ok(()),
            // A link cannot replace a file.
            None => named(place.parent().unwrap_or(&place), |name| nameless::link(&file, name))?.1,
        };
        name.persist(&place).map_err(|failure| failure.error)
    }
}

/// Creates a folder and its parents. `create_dir_all` alone fails on a new folder whose path ends in
/// `/.`, as scripts write it.
pub fn create_folder(folder: &Path) -> io::Result<()> {
    std::fs::create_dir_all(folder.components().as_path())
}

/// Made by `make`, it has the permissions of any new file, and errors that name no other path.
fn named<T>(folder: &Path, make: impl FnMut(&Path) -> io::Result<T>) -> io::Result<(T, TempPath)> {
    Ok(Builder::new().prefix(".oxel-").make_in(folder, make)?.into_parts())
}

#[cfg(target_os = "linux")]
mod nameless {
    use std::ffi::CString;
    use std::os::fd::AsRawFd;
    use std::os::unix::ffi::OsStrExt;
    use std::os::unix::fs::OpenOptionsExt;

    use super::{File, Path, io};

    fn handle(file: &File) -> String {
        format!("/proc/self/fd/{}", file.as_raw_fd())
    }

    pub fn create(folder: &Path) -> io::Result<File> {
        let file = File::options().write(true).custom_flags(libc::O_TMPFILE).open(folder)?;
        std::fs::metadata(handle(&file)).map(|_| file)
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        let (from, to) = (CString::new(handle(file))?, CString::new(name.as_os_str().as_bytes())?);
        // SAFETY: Both are C strings that outlive the call.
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
mod nameless {
    use super::{File, Path, io};

    pub fn create(_folder: &Path) -> io::Result<File> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn link(_file: &File, _name: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
