//! Replacing a file on Windows, where a program that has the file open can prevent that.

use std::fs::{self, Metadata};
use std::path::Path;
use std::time::Duration;
use std::{io, thread};

use super::with_temp_name;

const ERROR_ACCESS_DENIED: i32 = 5;
const ERROR_SHARING_VIOLATION: i32 = 32;
/// The waits between attempts, in milliseconds. Virus scanners, indexers and viewers that are
/// loading a file hold it only briefly.
const WAITS: [u64; 8] = [10, 20, 40, 80, 150, 300, 600, 800];

/// Renames `new` to `destination`. If that fails, any file at `destination` stays as it was.
pub fn rename(new: &Path, destination: &Path) -> io::Result<()> {
    let refuse = |reason| Err(io::Error::new(io::ErrorKind::PermissionDenied, reason));
    let old = fs::metadata(destination).ok().filter(Metadata::is_file);
    if old.as_ref().is_some_and(|old| old.permissions().readonly()) {
        return refuse("it is read-only: check it out, or clear that attribute".into());
    }
    let mut waits = WAITS.into_iter();
    loop {
        let Err(error) = fs::rename(new, destination) else { return Ok(()) };
        let may_be_open =
            matches!(error.raw_os_error(), Some(ERROR_ACCESS_DENIED | ERROR_SHARING_VIOLATION));
        if !may_be_open || destination.is_dir() {
            return Err(error);
        }
        if old.is_some() && rename_after_moving_aside(new, destination).is_ok() {
            return Ok(());
        }
        match waits.next() {
            Some(wait) => thread::sleep(Duration::from_millis(wait)),
            None => return refuse(format!("close any program that has it open: {error}")),
        }
    }
}

/// Replaces a file whose readers allow it to be deleted. Not every file system can rename over such
/// a file, but it can be renamed itself, and then deleted when the last reader closes it.
fn rename_after_moving_aside(new: &Path, destination: &Path) -> io::Result<()> {
    let folder = destination.parent().unwrap_or(destination);
    let ((), mut old) = with_temp_name(folder, |name| fs::rename(destination, name))?;
    fs::rename(new, destination).inspect_err(|_| {
        old.disable_cleanup(true);
        let _ = fs::rename(&old, destination);
    })
}
