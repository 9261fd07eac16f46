//! Builds and checks the PTX modules: the committed ones, and the probe kernels that the tests use.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, Sender};
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use oxel_builder::{CudaBuilder, PtxBuilder};
use serde_json::Value;

use crate::{cargo, root, target_dir};

/// The architectures that every committed module is assembled for: Turing, Ampere, Ada, Hopper and
/// Blackwell.
const ARCHITECTURES: [&str; 6] = ["sm_75", "sm_80", "sm_86", "sm_89", "sm_90", "sm_120"];
/// The probe kernels are built twice, because `oxel-std` uses different code from `sm_80` on.
pub const PROBE_ARCHITECTURES: [&str; 2] = ["sm_75", "sm_80"];
/// The starts of the names of the modules that are built without unrolling. They have many small
/// loops, and unrolling would make the driver take a third longer to compile them.
const ROLLED: [&str; 4] = ["astc", "compress_bc7", "rdo", "uastc"];

/// A PTX module that is committed to the repository.
struct Module {
    name: String,
    builder: PtxBuilder,
    committed: PathBuf,
    architectures: &'static [&'static str],
}

fn builder(folder: &str) -> PtxBuilder {
    PtxBuilder::new(root().join(folder)).target_dir(target_dir().join("ptx"))
}

/// Returns one module for each cargo feature of `oxel-gpu`, and two for the example kernels.
fn modules() -> Result<Vec<Module>> {
    let metadata = cargo(&["metadata", "--no-deps", "--format-version=1"]).output()?;
    ensure!(metadata.status.success(), "{}", String::from_utf8_lossy(&metadata.stderr));
    let metadata: Value = serde_json::from_slice(&metadata.stdout)?;
    let packages = metadata["packages"].as_array().into_iter().flatten();
    let kernels = packages.filter(|package| package["name"] == "oxel-gpu");
    let features = kernels.filter_map(|package| package["features"].as_object()).flatten();
    let operations = features.filter(|(name, _)| *name != "default").map(|(name, _)| Module {
        name: name.clone(),
        builder: builder("gpu")
            .feature(name)
            .unroll(!ROLLED.iter().any(|start| name.starts_with(start))),
        committed: root().join(format!("host/ptx/{name}.ptx")),
        architectures: &ARCHITECTURES,
    });
    let examples = [("examples", &ARCHITECTURES[..]), ("examples_sm_80", &ARCHITECTURES[1..])];
    let examples = examples.map(|(name, architectures)| Module {
        name: name.into(),
        builder: builder("gpu/examples").arch(architectures[0]),
        committed: root().join(format!("gpu/examples/{name}.ptx")),
        architectures,
    });
    Ok(operations.chain(examples).collect())
}

/// Rebuilds the named modules and updates their committed files. An empty list means all modules.
pub fn build(names: &[String]) -> Result<()> {
    let modules = modules()?;
    let known: Vec<_> = modules.iter().map(|module| &*module.name).collect();
    for name in names {
        ensure!(
            known.contains(&&**name),
            "there is no module `{name}`: use one of {}",
            known.join(", ")
        );
    }
    for Module { name, builder, committed, .. } in modules {
        if names.is_empty() || names.contains(&name) {
            builder.copy_to(committed).build()?;
        }
    }
    Ok(())
}

/// Returns a builder for the probe kernels, which test `oxel-std`. Their PTX is large, so it is not
/// committed.
pub fn probes(architecture: &str) -> PtxBuilder {
    builder("tests/kernels").arch(architecture)
}

/// Returns a builder for the probe kernels that are written as they would be for rust-cuda.
pub fn rust_cuda_probes() -> CudaBuilder {
    CudaBuilder::new(root().join("tests/rust_cuda")).target_dir(target_dir().join("ptx"))
}

/// Checks that each committed module is up to date and has no stack frame or spill, and that the
/// probe kernels assemble.
///
/// This thread builds the modules one at a time, since they share a target folder. Meanwhile, one
/// worker per core runs `ptxas` on the modules that are already built.
pub fn check() -> Result<()> {
    let (queue, runs) = mpsc::channel();
    let runs = Mutex::new(runs);
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| run_queued(&runs));
        }
        build_and_check(queue)
    })
}

/// A queued run of `ptxas` on one file for one architecture.
struct PtxasRun {
    ptx: PathBuf,
    architecture: &'static str,
    /// Where to send the result of [`assemble`].
    reply: Sender<Result<String>>,
}

/// Takes runs from the queue until it is closed, or until the check has failed and no longer waits
/// for replies.
fn run_queued(runs: &Mutex<Receiver<PtxasRun>>) {
    // As a closure, this releases the lock before the loop's body runs.
    let next = || runs.lock().ok()?.recv().ok();
    while let Some(PtxasRun { ptx, architecture, reply }) = next() {
        if reply.send(assemble(&ptx, architecture)).is_err() {
            return;
        }
    }
}

/// Builds each module and queues its `ptxas` runs. The reports are then read in the order they were
/// queued, so the output does not depend on which run finishes first.
fn build_and_check(queue: Sender<PtxasRun>) -> Result<()> {
    let enqueue = |ptx: &Path, architecture| {
        let (reply, report) = mpsc::channel();
        let run = PtxasRun { ptx: ptx.into(), architecture, reply };
        queue.send(run).expect("the queue's receiver outlives this function");
        (architecture, report)
    };
    // Start with the largest, so that the workers stay busy while the rest are built.
    let mut modules = modules()?;
    modules.sort_by_key(|module| Reverse(module.committed.metadata().map_or(0, |file| file.len())));

    let mut module_reports = Vec::new();
    for Module { name, builder, committed, architectures } in modules {
        let fresh = builder.build()?;
        ensure!(
            fs::read(&fresh)? == fs::read(committed)?,
            "{name}.ptx is stale: run `cargo xtask build`"
        );
        let reports = Vec::from_iter(architectures.iter().map(|each| enqueue(&fresh, *each)));
        module_reports.push((name, architectures, reports));
    }
    let mut probe_reports = Vec::new();
    for architecture in PROBE_ARCHITECTURES {
        probe_reports.push(enqueue(&probes(architecture).build()?, architecture));
    }
    let (_, rust_cuda_report) = enqueue(&rust_cuda_probes().build()?, ARCHITECTURES[0]);

    for (name, architectures, reports) in module_reports {
        for (architecture, report) in reports {
            let report = report.recv()??;
            ensure!(
                all_in_registers(&report),
                "{name}.ptx has a stack frame or a spill on {architecture}, or has no functions. \
                 ptxas reports:\n{report}"
            );
        }
        println!(
            "{name}.ptx is up to date, and has no stack frame or spill on {}",
            architectures.join(", ")
        );
    }
    for (architecture, report) in probe_reports {
        report.recv()??;
        println!("Every primitive of oxel-std assembles for {architecture}");
    }
    rust_cuda_report.recv()??;
    println!("The kernels in rust-cuda's style assemble");
    Ok(())
}

/// Assembles `ptx` for `architecture`, and returns the report that `ptxas -v` prints.
fn assemble(ptx: &Path, architecture: &str) -> Result<String> {
    // Runs for different architectures overlap, so each needs its own output file.
    let cubin = ptx.with_extension(format!("{architecture}.cubin"));
    let mut ptxas = Command::new("ptxas");
    ptxas.args(["-v", "-arch", architecture, "-o"]).arg(cubin).arg(ptx);
    let output = ptxas
        .output()
        .context("cannot start ptxas: install conda-forge's cuda-nvcc-tools and add it to PATH")?;
    let report = String::from_utf8_lossy(&output.stderr).into_owned();
    ensure!(
        output.status.success(),
        "ptxas cannot assemble {} for {architecture}:\n{report}",
        ptx.display()
    );
    Ok(report)
}

/// Returns whether a `ptxas -v` report lists at least one function, and none uses local memory.
fn all_in_registers(report: &str) -> bool {
    const CLEAN: &str = "0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads";
    let mut frames = report.lines().filter(|line| line.contains("stack frame")).peekable();
    frames.peek().is_some() && frames.all(|line| line.trim() == CLEAN)
}
