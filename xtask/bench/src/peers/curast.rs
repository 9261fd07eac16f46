//! CuRast's cooperative mip kernel, compiled from the user's copy and launched as CuRast does.

use std::ffi::c_void;
use std::path::Path;
use std::process::Command;

use anyhow::{Context as _, Result, ensure};
use oxel_cuda::cust::prelude::*;
use oxel_cuda::cust::sys;

use super::{BASE_BYTES, CHAIN_BYTES, Missing, SIDE, check_level_1, plain_mean};
use crate::card::{Card, duplicate, succeeded};

const THREADS: u32 = 128;

pub fn time(card: &Card, pixels: &[u8], source: Option<&Path>) -> Result<f64> {
    let source = source.context(Missing("--curast"))?;
    let cubin = tempfile::NamedTempFile::new()?;
    let (major, minor) = card.info.capability;
    let mut nvcc = Command::new("nvcc");
    nvcc.args(["-O3", "-w", "-cubin", &format!("-arch=sm_{major}{minor}"), "-o"])
        .arg(cubin.path())
        .arg(source);
    ensure!(nvcc.status().context(Missing("nvcc"))?.success(), "nvcc failed");
    let module = Module::from_file(cubin.path())?;
    let kernel = module.get_function("kernel_computeMipMap")?;
    let blocks =
        kernel.max_active_blocks_per_multiprocessor(THREADS.into(), 0)? * card.info.multiprocessors;

    let launch = |chain: &DeviceBuffer<u8>| {
        let (mut address, mut side) = (chain.as_device_ptr().as_raw(), SIDE);
        let side = (&raw mut side).cast::<c_void>();
        let mut arguments = [(&raw mut address).cast(), side, side];
        let (kernel, stream) = (kernel.to_raw(), card.stream.as_inner());
        // SAFETY: The kernel takes a packed chain, its width and its height.
        succeeded(unsafe {
            sys::cuLaunchCooperativeKernel(
                kernel,
                blocks,
                1,
                1,
                THREADS,
                1,
                1,
                0,
                stream,
                arguments.as_mut_ptr(),
            )
        })
    };
    let base = DeviceBuffer::from_slice(pixels)?;
    let chain = duplicate(&base, CHAIN_BYTES)?;
    launch(&chain)?;
    check_level_1(pixels, &chain.as_host_vec()?[BASE_BYTES..], 1.0, plain_mean)?;
    card.time(CHAIN_BYTES, || duplicate(&base, CHAIN_BYTES), launch)
}
