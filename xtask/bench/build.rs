//! Lists the PTX modules whose loading is timed, so that a new one cannot be missed.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// A module is listed if its name contains one of these.
const ENCODERS: [&str; 4] = ["astc", "eac", "etc", "rdo"];

fn main() -> io::Result<()> {
    let variable = |name| PathBuf::from(env::var_os(name).expect("Cargo sets the variable"));
    let folder = variable("CARGO_MANIFEST_DIR").join("../../host/ptx");
    println!("cargo::rerun-if-changed={}", folder.display());
    let row = |path: &Path| {
        let name = path.file_stem()?.to_str()?;
        let is_listed = ENCODERS.iter().any(|encoder| name.contains(encoder));
        is_listed.then(|| format!("({name:?}, include_str!({path:?})),"))
    };
    let mut rows = Vec::new();
    for entry in fs::read_dir(folder)? {
        rows.extend(row(&entry?.path()));
    }
    rows.sort();
    fs::write(variable("OUT_DIR").join("modules.rs"), format!("[{}]", rows.concat()))
}
