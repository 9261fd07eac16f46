//! ETC2 and EAC compression on a GPU, real or emulated.

use oxel_gpu::compress::etc::{EtcJob, compress_eac, compress_etc};
use oxel_shared::compress::etc::Settings;
use oxel_std::launch::Plain;

use super::{channel_instructions, color_instructions};
use crate::base::Result;
use crate::ops::compress::kernel::launches;
use crate::ops::stage::GpuChainStage;
use crate::ops::watchdog::launch_blocks;
use crate::runtime::{Gpu, GpuChain, GpuImage};

const COLOR_PTX: &str = include_str!("../../../../ptx/compress_etc.ptx");
const CHANNEL_PTX: &str = include_str!("../../../../ptx/compress_eac.ptx");

/// Holds only the kernels that its format needs.
pub struct Compressor {
    color: Option<Plain<compress_etc, Gpu>>,
    channel: Option<Plain<compress_eac, Gpu>>,
    settings: Settings,
    launch_blocks: u32,
}

impl Compressor {
    pub fn new(gpu: &Gpu, settings: Settings) -> Result<Self> {
        let format = settings.format;
        let instructions = color_instructions(&settings).max(channel_instructions(&settings));
        Ok(Self {
            color: format.has_color().then(|| Plain::new(gpu, COLOR_PTX)).transpose()?,
            channel: (format.channels() > 0).then(|| Plain::new(gpu, CHANNEL_PTX)).transpose()?,
            settings,
            launch_blocks: launch_blocks(&gpu.speed(), instructions),
        })
    }
}

impl GpuChainStage for Compressor {
    unsafe fn run(&self, texels: &GpuChain, _: Option<&GpuImage>, chain: &GpuChain) -> Result<()> {
        let channels = self.settings.format.channels();
        for (first, count) in launches(chain.info.blocks(), self.launch_blocks.into()) {
            let job = EtcJob {
                texels: texels.memory.global(),
                blocks: chain.memory.global(),
                first,
                count: count.into(),
                part: channels,
                storage: texels.info.format.storage(),
                pyramid: chain.info.pyramid,
                settings: self.settings,
            };
            if let Some(kernel) = &self.color {
                // SAFETY: The caller guarantees separate chains of this layout, and the range ends
                // at their last block or before it. The format has colour after its channels.
                unsafe { kernel.launch_over(count, (job,)) }?;
            }
            if let Some(kernel) = &self.channel {
                for part in 0..channels {
                    // SAFETY: The chains and the range are as above, and a block has this channel.
                    unsafe { kernel.launch_over(count, (EtcJob { part, ..job },)) }?;
                }
            }
        }
        Ok(())
    }
}
