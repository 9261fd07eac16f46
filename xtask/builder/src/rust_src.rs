//! Finds or fetches the standard library's source, from which `core` is built for the GPU.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::{Error, at};

const LIBRARY: &str = "lib/rustlib/src/rust/library";

/// Returns the source's folder, unless it is in the toolchain, where cargo looks by itself.
pub fn provide(target_dir: &Path) -> Result<Option<PathBuf>, Error> {
    let sysroot = PathBuf::from(rustc("--print=sysroot")?);
    let fetched = target_dir.join("rust-src");
    let has_source = |root: &Path| root.join(LIBRARY).join("core").is_dir();
    if !has_source(&sysroot) && !has_source(&fetched) {
        attempt(Command::new("rustup").args(["component", "add", "rust-src"]));
    }
    if has_source(&sysroot) {
        return Ok(None);
    }
    if !has_source(&fetched) {
        let version = rustc("--version")?;
        let package = format!("rust-src={}", version.split(' ').nth(1).unwrap_or_default());
        let create = ["create", "--yes", "--no-deps", "--channel", "conda-forge", &package];
        attempt(Command::new("micromamba").args(create).arg("--prefix").arg(&fetched));
    }
    has_source(&fetched).then(|| Some(fetched.join(LIBRARY))).ok_or(Error::NoRustSrc)
}

/// The program may be missing or offline. Whether the source is there afterwards tells.
fn attempt(command: &mut Command) {
    let _ = command.stdin(Stdio::null()).stdout(Stdio::null()).status();
}

fn rustc(question: &str) -> Result<String, Error> {
    let rustc = env::var_os("RUSTC").unwrap_or_else(|| "rustc".into());
    let output = Command::new(&rustc).arg(question).output().map_err(at(&rustc))?;
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
