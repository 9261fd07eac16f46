//! Builds small kernel crates with each of the builder's options. They compile `core`, so they are
//! ignored by default.

use std::fs;
use std::path::PathBuf;

use oxel_builder::{CudaBuilder, DebugInfo, Error, NvvmArch, PtxBuilder};
use tempfile::TempDir;

use super::workspace;

/// Writes a crate that has this kernel source and a feature `double`.
fn kernels(source: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let manifest = format!(
        "package = {{ name = 'kernels', edition = '2024' }}\nlib.path = 'lib.rs'\nfeatures.double = []\n\
         dependencies.oxel-std.path = {:?}\n[workspace]",
        workspace().join("gpu/std")
    );
    fs::write(folder.path().join("Cargo.toml"), manifest).unwrap();
    fs::copy(workspace().join("Cargo.lock"), folder.path().join("Cargo.lock")).unwrap();
    fs::write(folder.path().join("lib.rs"), format!("use oxel_std::prelude::*;\n{source}"))
        .unwrap();
    folder
}

fn builder(kernels: &TempDir) -> PtxBuilder {
    PtxBuilder::new(kernels.path()).target_dir(workspace().join("target/ptx"))
}

fn text(built: Result<PathBuf, Error>) -> String {
    fs::read_to_string(built.unwrap()).unwrap()
}

const DIVIDE: &str = r#"
    #[cfg(feature = "double")] type Real = f64;
    #[cfg(not(feature = "double"))] type Real = f32;
    #[kernel] pub fn divide(by: Real, mut x: Element<Real>) { *x = (*x * by + 1.0).sqrt() / by }
"#;

#[test]
#[ignore = "compiles kernels"]
fn features_and_the_version_reach_the_ptx() {
    let kernels = kernels(DIVIDE);
    let plain = text(builder(&kernels).build());
    assert!(
        plain.contains("// divide: fn(f32: 4 B, Element<f32>: 4 B)\n.version 7.0\n"),
        "{plain}"
    );
    let changed = text(builder(&kernels).features(["default", "double"]).ptx_version(8, 0).build());
    assert!(changed.contains("Element<f64>: 8 B)\n.version 8.0\n"), "{changed}");
}

#[test]
#[ignore = "compiles kernels"]
fn a_kernel_over_a_limit_does_not_build() {
    let error = |source| builder(&kernels(source)).build().unwrap_err().to_string();
    let shared = error(
        "#[oxel_std::address_space(shared)] static mut A: [u8; 30_000] = [0; _];
        #[kernel] unsafe fn big(i: usize) { A[i] = shared_array![u8; 20_000].offset(i).load() }",
    );
    assert!(shared.starts_with("`big` declares 50000 bytes of shared memory"), "{shared}");
    let arguments = error("#[kernel] unsafe fn wide(_: [u32; 2048]) {}");
    assert!(arguments.starts_with("the arguments of `wide` have 8192 bytes"), "{arguments}");
}

#[test]
#[ignore = "compiles kernels"]
fn cuda_builder_applies_its_settings() {
    let kernels = kernels(DIVIDE);
    let builder =
        CudaBuilder::new(kernels.path()).arch(NvvmArch::Compute86).debug(DebugInfo::LineTables);
    let builder = builder.build_args(&["--offline"]).target_dir(workspace().join("target/ptx"));
    let exact = text(builder.clone().build());
    let fast = text(builder.clone().fast_math().build());
    assert!(
        exact.contains(".target sm_86\n") && exact.contains("lib.rs\"") && exact.contains("\t.loc")
    );
    for instruction in ["fma.rn", "sqrt.approx", "div.approx"] {
        assert!(
            fast.contains(instruction) && !exact.contains(instruction),
            "{instruction}: {fast}"
        );
    }
    assert!(builder.optix(true).build().unwrap_err().to_string().contains("OptiX"));
}
