//! Compression on a GPU, real or emulated.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use oxel_gpu::compress::{self as kernels, CompressJob, THREADS};
use oxel_shared::compress::group::GROUP_SIZE;
use oxel_shared::compress::{BcFormat, Settings};
use oxel_std::launch::{self, Kernel, NoGrid, Plain};

use super::passes;
use crate::base::Result;
use crate::base::threads::alongside;
use crate::ops::stage::GpuChainStage;
use crate::runtime::{Gpu, GpuChain, GpuImage};

const PTX: &str = include_str!("../../../../ptx/compress.ptx");
const TRANSLUCENT_PTX: &str = include_str!("../../../../ptx/compress_translucent.ptx");
/// The work per resident thread in one launch, in passes over a block. It takes some tens of
/// milliseconds.
const LAUNCH_PASSES: u64 = 4000;

/// For BC3 and for BC7, whether this process has started to load both kernels. Only the first load
/// is worth a second thread, because the driver may have to compile them.
static HAS_LOADED_BOTH: [AtomicBool; 2] = [const { AtomicBool::new(false) }; 2];

pub struct Compressor {
    settings: Settings,
    /// The kernels to run, which together encode every block.
    encoders: Vec<EncoderKernel>,
}

/// A loaded kernel.
struct EncoderKernel {
    resident_threads: u32,
    /// Launches the kernel. The job must meet the kernel's safety conditions.
    launch: Box<dyn Fn(CompressJob) -> launch::Result<()> + Send + Sync>,
}

impl EncoderKernel {
    /// Loads `K`, which uses `threads` threads for each block of texels.
    fn new<K: Kernel<Grid = NoGrid, Args = (CompressJob,)>>(
        gpu: &Gpu,
        ptx: &'static str,
        threads: u32,
    ) -> Result<Self> {
        let kernel = Plain::<K, _>::new(gpu, ptx)?;
        Ok(Self {
            resident_threads: kernel.resident_blocks() * THREADS,
            // SAFETY: Only `Compressor::run` calls it, with a job that lies within both chains.
            launch: Box::new(move |job| unsafe {
                kernel.launch_over(job.count as u32 * threads, (job,))
            }),
        })
    }
}

impl Compressor {
    pub fn new(gpu: &Gpu, settings: Settings) -> Result<Self> {
        let is_bc7 = settings.format == BcFormat::Bc7;
        let opaque = || match is_bc7 {
            true => EncoderKernel::new::<kernels::compress_bc7>(gpu, PTX, GROUP_SIZE),
            false => EncoderKernel::new::<kernels::compress_simple>(gpu, PTX, 1),
        };
        let ptx = TRANSLUCENT_PTX;
        let translucent = || match is_bc7 {
            true => EncoderKernel::new::<kernels::compress_bc7_translucent>(gpu, ptx, GROUP_SIZE),
            false => EncoderKernel::new::<kernels::compress_bc3_translucent>(gpu, ptx, 1),
        };
        let encoders = if !settings.weights_by_alpha() {
            vec![opaque()?]
        } else if HAS_LOADED_BOTH[usize::from(is_bc7)].swap(true, Relaxed) {
            vec![opaque()?, translucent()?]
        } else {
            let (opaque, translucent) = alongside(opaque, translucent)?;
            vec![opaque?, translucent?]
        };
        Ok(Self { settings, encoders })
    }
}

impl GpuChainStage for Compressor {
    unsafe fn run(&self, texels: &GpuChain, _: Option<&GpuImage>, chain: &GpuChain) -> Result<()> {
        let all = chain.info.blocks();
        for EncoderKernel { resident_threads, launch } in &self.encoders {
            let slice =
                u64::from(*resident_threads) * LAUNCH_PASSES / u64::from(passes(&self.settings));
            for first in (0..all).step_by(slice as usize) {
                launch(CompressJob {
                    texels: texels.memory.global(),
                    blocks: chain.memory.global(),
                    first,
                    count: slice.min(all - first),
                    texel_bytes: texels.info.format.bytes_per_pixel() as u32,
                    pyramid: chain.info.pyramid,
                    settings: self.settings,
                })?;
            }
        }
        Ok(())
    }
}
