//! The PTX modules: those that are committed, and the tests' own.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use oxel_builder::PtxBuilder;
use serde_json::Value;

use crate::{cargo, root, target_dir};

/// Turing, Ampere, Ada, Hopper and Blackwell.
const ARCHITECTURES: [&str; 6] = ["sm_75", "sm_80", "sm_86", "sm_89", "sm_90", "sm_120"];
/// `oxel-std` has other code from the second on.
pub const PROBE_ARCHITECTURES: [&str; 2] = ["sm_75", "sm_80"];

struct Module {
    name: String,
    builder: PtxBuilder,
    committed: PathBuf,
}

fn builder(folder: &str) -> PtxBuilder {
    PtxBuilder::new(root().join(folder)).target_dir(target_dir().join("ptx"))
}

/// One for each feature of `oxel-gpu`, and the examples.
fn modules() -> Result<Vec<Module>> {
    let metadata = cargo(&["metadata", "--no-deps", "--format-version=1"]).output()?;
    ensure!(metadata.status.success(), "{}", String::from_utf8_lossy(&metadata.stderr));
    let metadata: Value = serde_json::from_slice(&metadata.stdout)?;
    let packages = metadata["packages"].as_array().into_iter().flatten();
    let kernels = packages.filter(|package| package["name"] == "oxel-gpu");
    let features = kernels.filter_map(|package| package["features"].as_object()).flatten();
    let operations = features.filter(|(name, _)| *name != "default").map(|(name, _)| Module {
        name: name.clone(),
        builder: builder("gpu").feature(name),
        committed: root().join(format!("host/ptx/{name}.ptx")),
    });
    let committed = root().join("gpu/examples/examples.ptx");
    let examples = Module { name: "examples".into(), builder: builder("gpu/examples"), committed };
    Ok(operations.chain([examples]).collect())
}

/// Renews the modules with those names, or all if there are none.
pub fn build(names: &[String]) -> Result<()> {
    let modules = modules()?;
    let known: Vec<_> = modules.iter().map(|module| &*module.name).collect();
    for name in names {
        ensure!(known.contains(&&**name), "`{name}` is none of {}", known.join(", "));
    }
    for Module { name, builder, committed } in modules {
        if names.is_empty() || names.contains(&name) {
            builder.copy_to(committed).build()?;
        }
    }
    Ok(())
}

/// The kernels that test `oxel-std`. They are large, and so not committed.
pub fn probes(architecture: &str) -> PtxBuilder {
    builder("tests/kernels").arch(architecture)
}

pub fn check() -> Result<()> {
    for Module { name, builder, committed } in modules()? {
        let fresh = builder.build()?;
        ensure!(
            fs::read(&fresh)? == fs::read(committed)?,
            "{name}.ptx is stale: run `cargo xtask build`"
        );
        for architecture in ARCHITECTURES {
            let report = assemble(&fresh, architecture)?;
            ensure!(all_in_registers(&report), "{name}.ptx for {architecture}:\n{report}");
        }
        println!(
            "{name}.ptx is fresh, and has no stack frame or spill on {}",
            ARCHITECTURES.join(", ")
        );
    }
    for architecture in PROBE_ARCHITECTURES {
        assemble(&probes(architecture).build()?, architecture)?;
        println!("Every primitive of oxel-std assembles for {architecture}");
    }
    Ok(())
}

/// The report of `ptxas -v`.
fn assemble(ptx: &Path, architecture: &str) -> Result<String> {
    let mut ptxas = Command::new("ptxas");
    ptxas.args(["-v", "-arch", architecture, "-o"]).arg(ptx.with_extension("cubin")).arg(ptx);
    let output =
        ptxas.output().context("cannot start ptxas, which is in conda-forge's cuda-nvcc-tools")?;
    let report = String::from_utf8_lossy(&output.stderr).into_owned();
    ensure!(output.status.success(), "{} for {architecture}:\n{report}", ptx.display());
    Ok(report)
}

/// Whether a report of `ptxas -v` lists functions, and none of them uses local memory.
fn all_in_registers(report: &str) -> bool {
    const CLEAN: &str = "0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads";
    let mut frames = report.lines().filter(|line| line.contains("stack frame")).peekable();
    frames.peek().is_some() && frames.all(|line| line.trim() == CLEAN)
}
