//! Compression on a GPU, real or emulated.

use std::sync::atomic::AtomicBool;

use oxel_gpu::compress::{self as kernels, CompressJob, THREADS, bc7};
use oxel_shared::compress::group::GROUP_SIZE;
use oxel_shared::compress::{BcFormat, Settings};
use oxel_std::launch::{Kernel, NoGrid, Plain};

use super::passes;
use crate::base::Result;
use crate::ops::compress::kernel::{EncoderKernel, launches, load_all};
use crate::ops::stage::GpuChainStage;
use crate::runtime::{Gpu, GpuChain, GpuImage};

const PTX: &str = include_str!("../../../../ptx/compress.ptx");
const BC7_PTX: &str = include_str!("../../../../ptx/compress_bc7.ptx");
/// The work per resident thread in one launch, in passes over a block. It takes some tens of
/// milliseconds.
const LAUNCH_PASSES: u64 = 4000;

/// The kernels of the BC formats.
#[derive(Clone, Copy)]
enum Kind {
    Simple,
    Bc3Translucent,
    Bc7FixedAlpha,
    Bc7DataAlpha,
    Bc7WeightedAlpha,
}

/// Whether this process has started to load each list of kernels, indexed by its last [`Kind`].
static HAS_LOADED: [AtomicBool; 5] = [const { AtomicBool::new(false) }; 5];

pub struct Compressor {
    settings: Settings,
    /// The kernels to run, which together encode every block.
    encoders: Vec<EncoderKernel<CompressJob>>,
}

impl Compressor {
    pub fn new(gpu: &Gpu, settings: Settings) -> Result<Self> {
        let kinds: &[Kind] = match (settings.format, settings.weights_by_alpha()) {
            (BcFormat::Bc7, true) => &[Kind::Bc7FixedAlpha, Kind::Bc7WeightedAlpha],
            (BcFormat::Bc7, false) => &[Kind::Bc7FixedAlpha, Kind::Bc7DataAlpha],
            (_, true) => &[Kind::Simple, Kind::Bc3Translucent],
            (_, false) => &[Kind::Simple],
        };
        let load = |kind: &Kind| match kind {
            Kind::Simple => load::<kernels::compress_simple>(gpu, PTX, 1),
            Kind::Bc3Translucent => load::<kernels::compress_bc3_translucent>(gpu, PTX, 1),
            Kind::Bc7FixedAlpha => load::<bc7::bc7_fixed_alpha>(gpu, BC7_PTX, GROUP_SIZE),
            Kind::Bc7DataAlpha => load::<bc7::bc7_data_alpha>(gpu, BC7_PTX, GROUP_SIZE),
            Kind::Bc7WeightedAlpha => load::<bc7::bc7_weighted_alpha>(gpu, BC7_PTX, GROUP_SIZE),
        };
        let has_loaded = &HAS_LOADED[kinds[kinds.len() - 1] as usize];
        let encoders = load_all(has_loaded, kinds.iter(), load)?;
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
