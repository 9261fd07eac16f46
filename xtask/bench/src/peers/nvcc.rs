//! Kernels in CUDA C, compiled for the card at hand.

use std::ffi::c_void;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context as _, Result, ensure};
use oxel_cuda::cust::function::Function;
use oxel_cuda::cust::module::Module;
use oxel_cuda::cust::sys;
use oxel_report::Missing;

use crate::card::{Card, succeeded};

pub fn compile_text(card: &Card, source: &str) -> Result<Module> {
    let file = tempfile::Builder::new().suffix(".cu").tempfile()?;
    fs::write(&file, source)?;
    compile(card, file.path())
}

pub fn compile(card: &Card, source: &Path) -> Result<Module> {
    let cubin = tempfile::NamedTempFile::new()?;
    build(card, &["-cubin"], source, cubin.path())?;
    Ok(Module::from_file(cubin.path())?)
}

pub fn build(card: &Card, flags: &[&str], source: &Path, output: &Path) -> Result<()> {
    let (major, minor) = card.info.capability;
    let mut nvcc = Command::new("nvcc");
    nvcc.args(["-O3", "-w", &format!("-arch=sm_{major}{minor}"), "-o"])
        .arg(output)
        .arg(source)
        .args(flags);
    ensure!(nvcc.status().context(Missing("nvcc"))?.success(), "nvcc failed");
    Ok(())
}

/// # Safety
/// `arguments` must point to values of the kernel's types, which keep its contract.
pub unsafe fn launch_cooperative(
    card: &Card,
    kernel: &Function,
    blocks: u32,
    threads: u32,
    arguments: &mut [*mut c_void],
) -> Result<()> {
    let (kernel, stream, args) = (kernel.to_raw(), card.stream.as_inner(), arguments.as_mut_ptr());
    // SAFETY: The contract is the same.
    succeeded(unsafe {
        sys::cuLaunchCooperativeKernel(kernel, blocks, 1, 1, threads, 1, 1, 0, stream, args)
    })
}
