//! Times CuRast's cooperative mip kernel, compiled from the user's copy of its source and launched
//! the way CuRast launches it.

use std::ffi::c_void;
use std::path::Path;

use anyhow::{Context as _, Result};
use oxel_cuda::cust::prelude::*;
use oxel_report::Missing;

use super::{BASE_BYTES, CHAIN_BYTES, SIDE, check_level_1, nvcc, plain_mean};
use crate::gpu::{GpuBench, duplicate};

const THREADS: u32 = 128;

pub fn time(bench: &GpuBench, pixels: &[u8], source: Option<&Path>) -> Result<f64> {
    let source = source.context(Missing("--curast"))?;
    let module = nvcc::compile(bench, source)?;
    let kernel = module.get_function("kernel_computeMipMap")?;
    let blocks = kernel.max_active_blocks_per_multiprocessor(THREADS.into(), 0)?
        * bench.info.multiprocessors;

    let launch = |chain: &DeviceBuffer<u8>| {
        let mut address = chain.as_device_ptr().as_raw();
        let mut side = SIDE;
        let side = (&raw mut side).cast::<c_void>();
        let mut arguments = [(&raw mut address).cast(), side, side];
        // SAFETY: The kernel takes a packed mip chain's address, width and height, and `chain` has
        // room for every level of a `SIDE` × `SIDE` image.
        unsafe { nvcc::launch_cooperative(bench, &kernel, blocks, THREADS, &mut arguments) }
    };
    let base = DeviceBuffer::from_slice(pixels)?;
    let chain = duplicate(&base, CHAIN_BYTES)?;
    launch(&chain)?;
    check_level_1(pixels, &chain.as_host_vec()?[BASE_BYTES..], 1.0, plain_mean)?;
    bench.time(CHAIN_BYTES, || duplicate(&base, CHAIN_BYTES), launch)
}
