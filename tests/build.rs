//! Finds the test data. Without it, the tests that need it are ignored, and so show as skipped.

use std::env;
use std::path::PathBuf;

fn main() {
    let beside =
        || PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").unwrap()).join("../../shared/data");
    let folder = env::var_os("OXEL_TEST_DATA").map_or_else(beside, PathBuf::from);
    println!("cargo::rerun-if-env-changed=OXEL_TEST_DATA");
    println!("cargo::rerun-if-changed={}", folder.display());
    println!("cargo::rustc-env=OXEL_TEST_DATA_DEFAULT={}", folder.display());
    println!("cargo::rustc-check-cfg=cfg(has_data)");
    if folder.is_dir() {
        println!("cargo::rustc-cfg=has_data");
    }
}
