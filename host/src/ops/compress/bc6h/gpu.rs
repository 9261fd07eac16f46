//! BC6H compression on a GPU, real or emulated.

use oxel_gpu::compress::bc6h::{Bc6hJob, compress_bc6h};
use oxel_shared::compress::bc6h::Settings;
use oxel_std::launch::Plain;

use super::instructions;
use crate::base::Result;
use crate::ops::compress::kernel::launches;
use crate::ops::stage::GpuChainStage;
use crate::ops::watchdog::launch_blocks;
use crate::runtime::{Gpu, GpuChain, GpuImage};

const PTX: &str = include_str!("../../../../ptx/compress_bc6h.ptx");

pub struct Compressor {
    kernel: Plain<compress_bc6h, Gpu>,
    settings: Settings,
    launch_blocks: u32,
}

impl Compressor {
    pub fn new(gpu: &Gpu, settings: Settings) -> Result<Self> {
        let launch_blocks = launch_blocks(&gpu.speed(), instructions(&settings));
        Ok(Self { kernel: Plain::new(gpu, PTX)?, settings, launch_blocks })
    }
}

impl GpuChainStage for Compressor {
    unsafe fn run(&self, texels: &GpuChain, _: Option<&GpuImage>, chain: &GpuChain) -> Result<()> {
        for (first, count) in launches(chain.info.blocks(), self.launch_blocks.into()) {
            let job = Bc6hJob {
                texels: texels.memory.global(),
                blocks: chain.memory.global(),
                first,
                count: count.into(),
                pyramid: chain.info.pyramid,
                settings: self.settings,
            };
            // SAFETY: The caller guarantees separate chains of this layout, and the range ends at
            // their last block or before it.
            unsafe { self.kernel.launch_over(count, (job,)) }?;
        }
        Ok(())
    }
}
