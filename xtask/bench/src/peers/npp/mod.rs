//! Calls NVIDIA Performance Primitives (NPP) through its C interface.

pub mod mip;
pub mod resample;

use std::ffi::c_void;

use anyhow::{Result, ensure};
use libloading::Symbol;
use oxel_cuda::cust::device::{Device, DeviceAttribute};

use super::load;
use crate::gpu::GpuBench;

/// `NppiSize` or `NppiPoint` when `N` is 2, and `NppiRect` when it is 4.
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

/// The signature of `nppiResize_*`. The arguments are the source's address, pitch, size and region,
/// the same four for the target, the filter, and the context.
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

/// Looks up the function `name` in one of NPP's libraries.
///
/// # Safety
/// `F` must be the function's signature in NPP's headers.
unsafe fn function<F>(library: &str, name: &str) -> Result<Symbol<'static, F>> {
    let toolkit = std::env::var("CUDA_PATH").unwrap_or("/usr/local/cuda".into());
    load(&format!("{toolkit}/lib64/libnppc.so"), "NPP")?;
    // SAFETY: The caller guarantees that `F` is the symbol's type, and `load` never unloads the
    // library, so the symbol stays valid.
    Ok(unsafe { load(&format!("{toolkit}/lib64/lib{library}.so"), "NPP")?.get(name)? })
}

fn context(bench: &GpuBench) -> Result<StreamContext> {
    let device = Device::get_device(bench.info.index)?;
    Ok(StreamContext {
        stream: bench.stream.as_inner().cast(),
        device: bench.info.index as i32,
        multiprocessors: bench.info.multiprocessors as i32,
        threads_per_multiprocessor: device
            .get_attribute(DeviceAttribute::MaxThreadsPerMultiprocessor)?,
        threads_per_block: device.get_attribute(DeviceAttribute::MaxThreadsPerBlock)?,
        shared_bytes_per_block: device.get_attribute(DeviceAttribute::MaxSharedMemoryPerBlock)?
            as usize,
        capability: bench.info.capability.into(),
        stream_flags: 0,
        reserved: 0,
    })
}

/// An image in device memory, with no padding between rows.
#[derive(Clone, Copy)]
struct NppImage {
    address: u64,
    size: [i32; 2],
    texel_bytes: i32,
}

impl NppImage {
    fn pitch(self) -> i32 {
        self.size[0] * self.texel_bytes
    }
}

/// Returns a function that resizes one whole image into another. `data_type` is `8u` or `32f`, and
/// `filter` is one of NPP's `NPPI_INTER_*` constants.
fn resizer(
    bench: &GpuBench,
    data_type: &str,
    filter: i32,
) -> Result<impl Fn(NppImage, NppImage) -> Result<()>> {
    // SAFETY: `Resize` is this function's signature in `nppi_geometry_transforms.h`.
    let resize =
        unsafe { function::<Resize>("nppig", &format!("nppiResize_{data_type}_C4R_Ctx"))? };
    let context = context(bench)?;
    let whole = |[x, y]: [i32; 2]| Numbers([0, 0, x, y]);
    Ok(move |from: NppImage, to: NppImage| {
        // SAFETY: Every `NppImage` is built from a live device buffer that holds its size and
        // pitch.
        succeeded(unsafe {
            resize(
                from.address,
                from.pitch(),
                Numbers(from.size),
                whole(from.size),
                to.address,
                to.pitch(),
                Numbers(to.size),
                whole(to.size),
                filter,
                context,
            )
        })
    })
}

fn succeeded(status: i32) -> Result<()> {
    ensure!(status == 0, "NPP failed with status {status}");
    Ok(())
}
