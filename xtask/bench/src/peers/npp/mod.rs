//! NVIDIA's Performance Primitives, through their C interface.

pub mod mip;
pub mod resample;

use std::ffi::c_void;

use anyhow::{Result, ensure};
use libloading::Symbol;
use oxel_cuda::cust::device::{Device, DeviceAttribute};

use super::load;
use crate::card::Card;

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

/// # Safety
/// `F` is the function's signature in NPP's headers.
unsafe fn function<F>(library: &str, name: &str) -> Result<Symbol<'static, F>> {
    let toolkit = std::env::var("CUDA_PATH").unwrap_or("/usr/local/cuda".into());
    load(&format!("{toolkit}/lib64/libnppc.so"), "NPP")?;
    // SAFETY: The contract is the same.
    Ok(unsafe { load(&format!("{toolkit}/lib64/lib{library}.so"), "NPP")?.get(name)? })
}

fn context(card: &Card) -> Result<StreamContext> {
    let device = Device::get_device(card.info.index)?;
    Ok(StreamContext {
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
    })
}

/// Packed pixels in device memory.
#[derive(Clone, Copy)]
struct Picture {
    address: u64,
    size: [i32; 2],
    texel_bytes: i32,
}

impl Picture {
    fn pitch(self) -> i32 {
        self.size[0] * self.texel_bytes
    }
}

/// What resizes one whole picture to another, in `kind`, which is `8u` or `32f`, by a filter's
/// number.
fn resizer(
    card: &Card,
    kind: &str,
    filter: i32,
) -> Result<impl Fn(Picture, Picture) -> Result<()>> {
    // SAFETY: That is its signature in `nppi_geometry_transforms.h`.
    let resize = unsafe { function::<Resize>("nppig", &format!("nppiResize_{kind}_C4R_Ctx"))? };
    let (context, whole) = (context(card)?, |[x, y]: [i32; 2]| Numbers([0, 0, x, y]));
    Ok(move |from: Picture, to: Picture| {
        // SAFETY: A picture describes its memory.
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
    ensure!(status == 0, "NPP's status is {status}");
    Ok(())
}
