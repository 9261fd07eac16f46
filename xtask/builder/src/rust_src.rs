//! Finds or fetches the standard library's source, from which `core` is built for the GPU.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::{Error, io_error_at};

const LIBRARY: &str = "lib/rustlib/src/rust/library";

/// Returns the folder that holds the source, fetching it if necessary. Returns `None` if the source
/// is part of the toolchain, where cargo finds it by itself.
pub fn find_or_fetch(target_dir: &Path) -> Result<Option<PathBuf>, Error> {
    let sysroot = PathBuf::from(query_rustc("--print=sysroot")?);
    let fetched = target_dir.join("rust-src");
    let has_source = |root: &Path| root.join(LIBRARY).join("core").is_dir();
    if !has_source(&sysroot) && !has_source(&fetched) {
        run_ignoring_errors(Command::new("rustup").args(["component", "add", "rust-src"]));
    }
    if has_source(&sysroot) {
        return Ok(None);
    }
    if !has_source(&fetched) {
        let version = query_rustc("--version")?;
        let package = format!("rust-src={}", version.split(' ').nth(1).unwrap_or_default());
        let create = ["create", "--yes", "--no-deps", "--channel", "conda-forge", &package];
        run_ignoring_errors(Command::new("micromamba").args(create).arg("--prefix").arg(&fetched));
    }
    has_source(&fetched).then(|| Some(fetched.join(LIBRARY))).ok_or(Error::NoRustSrc)
}

/// Runs `command` and ignores any failure: the program may be missing, or the machine offline. The
/// caller checks afterwards whether the source exists.
fn run_ignoring_errors(command: &mut Command) {
    let _ = command.stdin(Stdio::null()).stdout(Stdio::null()).status();
}

fn query_rustc(flag: &str) -> Result<String, Error> {
    let rustc = env::var_os("RUSTC").unwrap_or_else(|| "rustc".into());
    let output = Command::new(&rustc).arg(flag).output().map_err(io_error_at(&rustc))?;
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
