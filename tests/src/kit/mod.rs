//! Checks that every primitive of `oxel-std` gives the same, correct result on the emulator and on
//! a GPU.

mod atomic;
mod divergent;
mod examples;
mod float;
mod launch;
mod memory;
mod thread;
mod warp;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs};

use bytemuck::Pod;
use oxel::gpu::Gpu;
use oxel_builder::PtxBuilder;
use oxel_std::Global;
use oxel_std::launch::{Buffer, Result};

/// Returns the PTX of `oxel-probes`. It is read from the folder named by `OXEL_PROBES` if that is
/// set, and compiled otherwise.
fn probes_ptx(architecture: &str) -> String {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let file = match env::var_os("OXEL_PROBES") {
        Some(folder) => PathBuf::from(folder).join(format!("{architecture}.ptx")),
        None => PtxBuilder::new(workspace.join("tests/kernels"))
            .target_dir(workspace.join("target/ptx"))
            .arch(architecture)
            .build()
            .unwrap(),
    };
    fs::read_to_string(file).unwrap()
}

fn is_emulator(gpu: &Gpu) -> bool {
    gpu.to_string() == "emulator"
}

/// Returns the probes' PTX, or an empty string for the emulator, which needs none.
fn ptx(gpu: &Gpu) -> &'static str {
    static PTX: LazyLock<String> = LazyLock::new(|| probes_ptx("sm_75"));
    if is_emulator(gpu) { "" } else { &PTX }
}

/// Allocates `count` elements, passes them to `launch`, and returns what it wrote.
fn output<T: Pod>(gpu: &Gpu, count: u32, launch: impl FnOnce(Global<T>) -> Result<()>) -> Vec<T> {
    let out = Buffer::new(gpu, count as usize).unwrap();
    launch(out.global()).unwrap();
    out.to_vec().unwrap()
}

/// Launches a probe kernel with an output buffer as its first argument, and returns the output.
macro_rules! probe {
    ($gpu:expr, $kernel:ident, $blocks:expr, $threads:expr $(, $argument:expr)*) => {{
        use oxel_std::launch::Extent;
        let kernel = $kernel::load($gpu, super::ptx($gpu)).unwrap().with_threads($threads).unwrap();
        let count = ($blocks.into_3d() * $threads.into_3d()).element_product();
        // SAFETY: The output has an element for each thread.
        super::output($gpu, count, |out| unsafe { kernel.launch($blocks, (out, $($argument),*)) })
    }};
}
use probe;

fn random_words(count: u32, below: u32) -> Vec<u32> {
    let mut random = fastrand::Rng::with_seed(count.into());
    (0..count).map(|_| random.u32(..below)).collect()
}
