//! Compression on a GPU, real or emulated.

use std::sync::atomic::AtomicBool;

use oxel_gpu::compress::{self as kernels, CompressJob, THREADS};
use oxel_shared::compress::group::GROUP_SIZE;
use oxel_shared::compress::{BcFormat, Settings};
use oxel_std::launch::{Kernel, NoGrid, Plain};

use super::passes;
use crate::base::Result;
use crate::ops::compress::kernel::{EncoderKernel, launches, load_all};
use crate::ops::stage::GpuChainStage;
use crate::runtime::{Gpu, GpuChain, GpuImage};

const PTX: &str = include_str!("../../../../ptx/compress.ptx");
const TRANSLUCENT_PTX: &str = include_str!("../../../../ptx/compress_translucent.ptx");
/// The work per resident thread in one launch, in passes over a block. It takes some tens of
/// milliseconds.
const LAUNCH_PASSES: u64 = 4000;

/// For BC3 and for BC7, whether this process has started to load both kernels.
static HAS_LOADED_BOTH: [AtomicBool; 2] = [const { AtomicBool::new(false) }; 2];

pub struct Compressor {
    settings: Settings,
    /// The kernels to run, which together encode every block.
    encoders: Vec<EncoderKernel<CompressJob>>,
}

impl Compressor {
    pub fn new(gpu: &Gpu, settings: Settings) -> Result<Self> {
        let is_bc7 = settings.format == BcFormat::Bc7;
        let load = |is_translucent| match (is_bc7, is_translucent) {
            (true, false) => load::<kernels::compress_bc7>(gpu, PTX, GROUP_SIZE),
            (false, false) => load::<kernels::compress_simple>(gpu, PTX, 1),
            (true, true) => {
                load::<kernels::compress_bc7_translucent>(gpu, TRANSLUCENT_PTX, GROUP_SIZE)
            }
            (false, true) => load::<kernels::compress_bc3_translucent>(gpu, TRANSLUCENT_PTX, 1),
        };
        let choices = [false, true].into_iter().take(1 + usize::from(settings.weights_by_alpha()));
        let encoders = load_all(&HAS_LOADED_BOTH[usize::from(is_bc7)], choices, load)?;
        Ok(Self { settings, encoders })
    }
}

/// Loads `K`, which uses `threads` threads for each block of texels.
fn load<K: Kernel<Grid = NoGrid, Args = (CompressJob,)>>(
    gpu: &Gpu,
    ptx: &'static str,
    threads: u32,
) -> Result<EncoderKernel<CompressJob>> {
    Ok(EncoderKernel::new(Plain::<K, _>::new(gpu, ptx)?, threads))
}

impl GpuChainStage for Compressor {
    unsafe fn run(&self, texels: &GpuChain, _: Option<&GpuImage>, chain: &GpuChain) -> Result<()> {
        for encoder in &self.encoders {
            let resident_threads = u64::from(encoder.resident_blocks * THREADS);
            let slice = resident_threads * LAUNCH_PASSES / u64::from(passes(&self.settings));
            for (first, count) in launches(chain.info.blocks(), slice) {
                let job = CompressJob {
                    texels: texels.memory.global(),
                    blocks: chain.memory.global(),
                    first,
                    count: count.into(),
                    texel_bytes: texels.info.format.bytes_per_pixel() as u32,
                    pyramid: chain.info.pyramid,
                    settings: self.settings,
                };
                // SAFETY: The caller guarantees separate chains of this layout, and the range ends
                // at their last block or before it.
                unsafe { encoder.launch(count, job) }?;
            }
        }
        Ok(())
    }
}
