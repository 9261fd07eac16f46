//! Compiles CUDA C kernels for the GPU under test, and launches them.

use std::ffi::c_void;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context as _, Result};
use oxel_cuda::cust::function::Function;
use oxel_cuda::cust::module::Module;
use oxel_cuda::cust::sys;
use oxel_report::Missing;

use crate::gpu::{GpuBench, succeeded};

pub fn compile_text(bench: &GpuBench, source: &str) -> Result<Module> {
    let file = tempfile::Builder::new().suffix(".cu").tempfile()?;
    fs::write(&file, source)?;
    compile(bench, file.path())
}

pub fn compile(bench: &GpuBench, source: &Path) -> Result<Module> {
    let cubin = tempfile::NamedTempFile::new()?;
    build(bench, &["-cubin"], source, cubin.path())?;
    Ok(Module::from_file(cubin.path())?)
}

/// Runs nvcc. A source that does not compile is [`Missing`], so the benchmark goes on without it.
pub fn build(bench: &GpuBench, flags: &[&str], source: &Path, output: &Path) -> Result<()> {
    let (major, minor) = bench.info.capability;
    let mut nvcc = Command::new("nvcc");
    nvcc.args(["-O3", "-w", &format!("-arch=sm_{major}{minor}"), "-o"])
        .arg(output)
        .arg(source)
        .args(flags);
    // The compiler prints its own messages.
    let is_built = nvcc.status().context(Missing("nvcc"))?.success();
    is_built.then_some(()).context(Missing("build, as nvcc cannot compile its source"))
}

/// Returns the part of a peer's source that begins with `start` and stops before `end`.
pub fn excerpt<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    text.get(text.find(start)?..text.find(end)?)
}

/// Queues a cooperative launch of `kernel` on the benchmark's stream.
///
/// # Safety
/// `arguments` must point to one value of the right type for each of the kernel's parameters, and
/// any buffer among them must be large enough for the kernel's accesses.
pub unsafe fn launch_cooperative(
    bench: &GpuBench,
    kernel: &Function,
    blocks: u32,
    threads: u32,
    arguments: &mut [*mut c_void],
) -> Result<()> {
    let kernel = kernel.to_raw();
    let stream = bench.stream.as_inner();
    let args = arguments.as_mut_ptr();
    // SAFETY: The kernel and the stream are borrowed, so their handles are live. The caller
    // guarantees that `arguments` matches the kernel's parameters and that its buffers are large
    // enough.
    succeeded(unsafe {
        sys::cuLaunchCooperativeKernel(kernel, blocks, 1, 1, threads, 1, 1, 0, stream, args)
    })
}
