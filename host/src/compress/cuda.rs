//! Compression on a GPU, real or emulated.

use oxel_gpu::compress::{self as kernels, Job, THREADS};
use oxel_shared::compress::team::MEMBERS;
use oxel_shared::compress::{Kind, Settings};
use oxel_std::launch::Plain;

use super::{blocks, passes};
use crate::Result;
use crate::gpu::{Gpu, GpuChain};

const PTX: &str = include_str!("../../ptx/compress.ptx");
/// The passes over a block that each resident thread gets in a launch: some tens of milliseconds.
const SLICE: u64 = 4000;

pub struct Compressor {
    settings: Settings,
    kernel: Kernel,
}

enum Kernel {
    Simple(Plain<kernels::compress_simple, Gpu>),
    Bc7(Plain<kernels::compress_bc7, Gpu>),
}

impl Compressor {
    pub fn new(gpu: &Gpu, settings: Settings) -> Result<Self> {
        let kernel = match settings.kind {
            Kind::Bc7 => Kernel::Bc7(Plain::new(gpu, PTX)?),
            _ => Kernel::Simple(Plain::new(gpu, PTX)?),
        };
        Ok(Self { settings, kernel })
    }

    /// # Safety
    /// `chain` has the settings' format, and `texels` is the same but not compressed. They do not
    /// overlap.
    pub unsafe fn run(&self, texels: &GpuChain, chain: &GpuChain) -> Result<()> {
        let resident = match &self.kernel {
            Kernel::Simple(kernel) => kernel.resident_blocks(),
            Kernel::Bc7(kernel) => kernel.resident_blocks(),
        };
        let slice = u64::from(resident * THREADS) * SLICE / u64::from(passes(&self.settings));
        let all = blocks(&chain.info);
        for first in (0..all).step_by(slice as usize) {
            let job = Job {
                texels: texels.memory.global(),
                blocks: chain.memory.global(),
                first,
                count: slice.min(all - first),
                texel_bytes: texels.info.format.bytes_per_pixel() as u32,
                pyramid: chain.info.pyramid,
                settings: self.settings,
            };
            let count = job.count as u32;
            // SAFETY: The contract is the same.
            unsafe {
                match &self.kernel {
                    Kernel::Simple(kernel) => kernel.launch_over(count, (job,)),
                    Kernel::Bc7(kernel) => kernel.launch_over(count * MEMBERS, (job,)),
                }
            }?;
        }
        Ok(())
    }
}
