//! The programs that a GPU machine needs, as binaries.

use std::fs;
use std::path::Path;
use std::process::Stdio;

use anyhow::{Result, ensure};
use serde_json::Value;
use walkdir::WalkDir;

use crate::{cargo, ptx, root};

pub fn make() -> Result<()> {
    let bundle = root().join("bundle");
    fs::create_dir_all(&bundle)?;
    let programs = [("oxel", "oxel"), ("oxel-bench", "oxel-bench"), ("suite", "oxel-tests")];
    build(&["build", "--bins", "--test=suite"], &programs, &bundle)?;
    build(&["test", "--no-run", "--lib"], &[("oxel", "oxel-unit-tests")], &bundle)?;
    for architecture in ptx::PROBE_ARCHITECTURES {
        ptx::probes(architecture).copy_to(bundle.join(format!("{architecture}.ptx"))).build()?;
    }
    ptx::rust_cuda_probes().copy_to(bundle.join("rust_cuda.ptx")).build()?;
    let released = root().join("tests/released");
    for entry in WalkDir::new(&released) {
        let entry = entry?;
        let copy = bundle.join("released").join(entry.path().strip_prefix(&released)?);
        if entry.file_type().is_dir() {
            fs::create_dir_all(copy)?;
        } else {
            fs::copy(entry.path(), copy)?;
        }
    }
    fs::copy(root().join("xtask/gpu-tests.sh"), bundle.join("gpu-tests.sh"))?;
    println!("On the GPU machine, run bundle/gpu-tests.sh and bundle/oxel-bench.");
    Ok(())
}

/// Runs the cargo `command`. Each of `programs` is the name of a target that it builds, and of that
/// target's copy in `bundle`.
fn build(command: &[&str], programs: &[(&str, &str)], bundle: &Path) -> Result<()> {
    let mut build = cargo(command);
    build.args(["--release", "--message-format=json-render-diagnostics"]);
    build.args(["--package=oxel", "--package=oxel-bench", "--package=oxel-tests"]);
    let output = build.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "the build failed");

    for message in serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>() {
        let message = message?;
        let program = programs.iter().find(|(target, _)| message["target"]["name"] == *target);
        if let (Some((_, name)), Some(executable)) = (program, message["executable"].as_str()) {
            fs::copy(executable, bundle.join(name))?;
        }
    }
    Ok(())
}
