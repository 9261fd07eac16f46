//! The committed PTX modules.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use oxel_builder::PtxBuilder;

use crate::{root, target_dir};

/// Each is a feature of `oxel-gpu`, and a file in `host/ptx`.
const MODULES: [&str; 1] = ["mip"];
/// Turing, Ampere, Ada, Hopper and Blackwell.
const ARCHITECTURES: [&str; 6] = ["sm_75", "sm_80", "sm_86", "sm_89", "sm_90", "sm_120"];

fn builder(module: &str) -> PtxBuilder {
    PtxBuilder::new(root().join("gpu")).feature(module).target_dir(target_dir().join("ptx"))
}

fn committed(module: &str) -> PathBuf {
    root().join(format!("host/ptx/{module}.ptx"))
}

pub fn build() -> Result<()> {
    for module in MODULES {
        builder(module).copy_to(committed(module)).build()?;
    }
    Ok(())
}

pub fn check() -> Result<()> {
    for module in MODULES {
        let fresh = builder(module).build()?;
        ensure!(
            fs::read(&fresh)? == fs::read(committed(module))?,
            "{module}.ptx is stale: run `cargo xtask build`"
        );
        for architecture in ARCHITECTURES {
            let mut ptxas = Command::new("ptxas");
            ptxas
                .args(["-v", "-arch", architecture, "-o"])
                .arg(fresh.with_extension("cubin"))
                .arg(&fresh);
            let output = ptxas
                .output()
                .context("cannot start ptxas, which is in conda-forge's cuda-nvcc-tools")?;
            let report = String::from_utf8_lossy(&output.stderr);
            ensure!(
                output.status.success() && all_in_registers(&report),
                "{module}.ptx for {architecture}:\n{report}"
            );
        }
        println!(
            "{module}.ptx is fresh, and has no stack frame or spill on {}",
            ARCHITECTURES.join(", ")
        );
    }
    Ok(())
}

/// Whether a report of `ptxas -v` lists functions, and none of them uses local memory.
fn all_in_registers(report: &str) -> bool {
    const CLEAN: &str = "0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads";
    let mut frames = report.lines().filter(|line| line.contains("stack frame")).peekable();
    frames.peek().is_some() && frames.all(|line| line.trim() == CLEAN)
}
