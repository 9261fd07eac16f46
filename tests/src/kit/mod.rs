//! Checks that every primitive of `oxel-std` gives the same, correct result on the emulator and on
//! a GPU.

mod atomic;
mod builder;
mod divergent;
mod examples;
mod fast;
mod float;
mod half;
mod host;
mod launch;
mod matrix;
mod memory;
mod races;
mod rust_cuda;
mod safe;
mod thread;
mod warp;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs};

use bytemuck::Pod;
use oxel::gpu::{Card, Gpu};
use oxel_builder::PtxBuilder;
use oxel_std::Global;
use oxel_std::launch::{Buffer, Result};

fn workspace() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// Returns the PTX module `name` from the folder named by `OXEL_PROBES` if that is set, and from
/// `build` otherwise.
fn bundled_or(name: &str, build: impl FnOnce() -> PathBuf) -> String {
    let bundled =
        env::var_os("OXEL_PROBES").map(|folder| Path::new(&folder).join(format!("{name}.ptx")));
    fs::read_to_string(bundled.unwrap_or_else(build)).unwrap()
}

/// Returns the PTX of `oxel-probes`.
fn probes_ptx(architecture: &str) -> String {
    bundled_or(architecture, || {
        let builder = PtxBuilder::new(workspace().join("tests/kernels")).arch(architecture);
        builder.target_dir(workspace().join("target/ptx")).build().unwrap()
    })
}

fn is_emulator(gpu: &Gpu) -> bool {
    gpu.to_string() == "emulator"
}

/// Returns the probes' PTX, or an empty string for the emulator, which needs none.
fn ptx(gpu: &Gpu) -> &'static str {
    static PTX: LazyLock<String> = LazyLock::new(|| probes_ptx("sm_75"));
    if is_emulator(gpu) { "" } else { &PTX }
}

fn has_sm_80(gpu: &Gpu) -> bool {
    !is_emulator(gpu) && Card::fastest().unwrap().capability >= (8, 0)
}

/// Returns the probes' PTX for each architecture that `gpu` can run.
fn every_ptx(gpu: &Gpu) -> impl Iterator<Item = &'static str> {
    static SM_80: LazyLock<String> = LazyLock::new(|| probes_ptx("sm_80"));
    [ptx(gpu)].into_iter().chain(has_sm_80(gpu).then(|| &**SM_80))
}

fn error_of<T>(result: Result<T>) -> String {
    result.err().expect("expected an error").to_string()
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
