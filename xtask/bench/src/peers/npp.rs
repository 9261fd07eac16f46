//! NPP's super-sampling resize, a call for each level.

use std::ffi::c_void;

use anyhow::{Result, ensure};
use oxel_cuda::cust::device::{Device, DeviceAttribute};
use oxel_cuda::cust::prelude::DeviceBuffer;

use super::{BASE_BYTES, CHAIN_BYTES, SIDE, check_level_1, load, plain_mean};
use crate::card::{Card, duplicate};

const NPPI_INTER_SUPER: i32 = 8;

/// `NppiSize` and `NppiRect`.
#[repr(C)]
struct Numbers<const N: usize>([i32; N]);

/// `NppStreamContext`.
#[derive(Clone, Copy)]
#[repr(C)]
struct StreamContext {
    stream: *mut c_void,
    device: i32,
    multiprocessors: i32,
    threads_per_multiprocessor: i32,
    threads_per_block: i32,
    shared_bytes_per_block: usize,
    capability: [u32; 2],
    stream_flags: u32,
    reserved: i32,
}

/// The source's and then the target's address, pitch, size and region, the filter and the context.
type Resize = unsafe extern "C" fn(
    u64,
    i32,
    Numbers<2>,
    Numbers<4>,
    u64,
    i32,
    Numbers<2>,
    Numbers<4>,
    i32,
    StreamContext,
) -> i32;

pub fn time(card: &Card, pixels: &[u8]) -> Result<f64> {
    let toolkit = std::env::var("CUDA_PATH").unwrap_or("/usr/local/cuda".into());
    load(&format!("{toolkit}/lib64/libnppc.so"), "NPP")?;
    // SAFETY: That is its signature in `nppi_geometry_transforms.h`.
    let resize = unsafe {
        load(&format!("{toolkit}/lib64/libnppig.so"), "NPP")?
            .get::<Resize>("nppiResize_8u_C4R_Ctx")?
    };
    let device = Device::get_device(card.info.index)?;
    let context = StreamContext {
        stream: card.stream.as_inner().cast(),
        device: card.info.index as i32,
        multiprocessors: card.info.multiprocessors as i32,
        threads_per_multiprocessor: device
            .get_attribute(DeviceAttribute::MaxThreadsPerMultiprocessor)?,
        threads_per_block: device.get_attribute(DeviceAttribute::MaxThreadsPerBlock)?,
        shared_bytes_per_block: device.get_attribute(DeviceAttribute::MaxSharedMemoryPerBlock)?
            as usize,
        capability: card.info.capability.into(),
        stream_flags: 0,
        reserved: 0,
    };

    let make_chain = |chain: &DeviceBuffer<u8>| {
        let (mut from, mut side) = (chain.as_device_ptr().as_raw(), SIDE as i32);
        while side > 1 {
            let (to, half) = (from + 4 * (side * side) as u64, side / 2);
            let (size, region) = (|side| Numbers([side; 2]), |side| Numbers([0, 0, side, side]));
            // SAFETY: Both levels lie in the chain.
            let status = unsafe {
                resize(
                    from,
                    4 * side,
                    size(side),
                    region(side),
                    to,
                    4 * half,
                    size(half),
                    region(half),
                    NPPI_INTER_SUPER,
                    context,
                )
            };
            ensure!(status == 0, "NPP's status is {status}");
            (from, side) = (to, half);
        }
        Ok(())
    };
    let base = DeviceBuffer::from_slice(pixels)?;
    let chain = duplicate(&base, CHAIN_BYTES)?;
    make_chain(&chain)?;
    check_level_1(pixels, &chain.as_host_vec()?[BASE_BYTES..], 1.0, plain_mean)?;
    card.time(CHAIN_BYTES, || duplicate(&base, CHAIN_BYTES), make_chain)
}
