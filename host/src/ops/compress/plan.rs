//! Compressing a chain that stays on a GPU.

use std::fmt;

use super::{CompressOptions, Recipe};
use crate::base::error::needing_gpu_memory;
use crate::base::{Result, require};
use crate::ops::stage::{GpuChainStage, GpuPipeline};
use crate::runtime::{Gpu, GpuChain, LaunchLock, are_disjoint};
use crate::types::{Chain, ChainInfo};

/// Compresses chains of one size and format, on the stream it was planned for.
///
/// The plan owns its scratch memory, so a run allocates nothing, copies nothing to or from the
/// host, and waits for nothing. Runs can be captured in a CUDA graph.
pub struct CompressPlan {
    gpu: Gpu,
    source: ChainInfo,
    target: ChainInfo,
    pipeline: GpuPipeline,
    launch_lock: LaunchLock,
}

impl Gpu {
    /// Creates a plan on this stream for compressing chains like `chain`, whose format must be one
    /// that an [`Image`](crate::Image) can have.
    ///
    /// ```
    /// # #[cfg(feature = "emulator")] {
    /// use oxel::{Chain, CompressOptions, Format, Image, ImageInfo};
    ///
    /// # let gpu = oxel::gpu::Gpu::emulator(0);
    /// let mask = Chain::from(&Image::new(ImageInfo::new(4, 4, Format::R8)?, vec![90; 16])?);
    /// let source = gpu.upload_chain(&mask)?;
    /// let plan = gpu.plan_compress(source.info(), &CompressOptions::new(Format::Bc4))?;
    /// let blocks = plan.alloc_chain()?;
    /// plan.run(&source, &blocks)?;
    /// assert_eq!(*blocks.download()?.image(0, 0)?.packed(), [90; 16]);
    /// # }
    /// # Ok::<(), oxel::Error>(())
    /// ```
    pub fn plan_compress(
        &self,
        chain: ChainInfo,
        options: &CompressOptions,
    ) -> Result<CompressPlan> {
        options.check()?;
        CompressPlan::new(self, &Recipe::new(chain, options)?)
    }
}

impl CompressPlan {
    fn new(gpu: &Gpu, Recipe { source, target, pipeline }: &Recipe) -> Result<Self> {
        Ok(Self {
            gpu: gpu.clone(),
            source: *source,
            target: *target,
            pipeline: needing_gpu_memory(pipeline.gpu_bytes(), || pipeline.load(gpu))?,
            launch_lock: LaunchLock::default(),
        })
    }

    /// Returns the format and layout of the chains that the plan makes.
    pub fn chain_info(&self) -> ChainInfo {
        self.target
    }

    /// Allocates a chain for the plan to write.
    pub fn alloc_chain(&self) -> Result<GpuChain> {
        GpuChain::alloc(&self.gpu, self.target)
    }

    /// Wraps the caller's GPU memory as a chain for the plan to write. `address` must be a multiple
    /// of 16.
    ///
    /// # Safety
    /// [`ChainInfo::bytes`] bytes from `address` must stay allocated on this GPU for as long as the
    /// result or any work queued on it lives.
    pub unsafe fn wrap_chain(&self, address: u64) -> Result<GpuChain> {
        // SAFETY: The caller guarantees an allocation of the target's size.
        unsafe { GpuChain::wrap(&self.gpu, self.target, address) }
    }

    /// Queues the compression of `source` into `target`, which must not overlap it.
    pub fn run(&self, source: &GpuChain, target: &GpuChain) -> Result<()> {
        let layout = |info: ChainInfo| (info.pyramid, info.format);
        require!(
            layout(source.info) == layout(self.source),
            "the source chain has another size or format than the plan was made for"
        );
        target.require_layout(self.target)?;
        require!(
            source.memory.is_on(&self.gpu) && target.memory.is_on(&self.gpu),
            "the chains and the plan are not all on one GPU"
        );
        require!(
            are_disjoint(&[source.addresses(), target.addresses()]),
            "the source chain overlaps the target chain"
        );
        let _lock = self.launch_lock.take();
        // SAFETY: The checks above cover the layouts, the GPU and the overlap. An encoder is never
        // in place, and the lock keeps other threads out.
        unsafe { self.pipeline.run(source, None, target) }
    }
}

impl fmt::Debug for CompressPlan {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "CompressPlan({:?} to {:?} on {})", self.source, self.target, self.gpu)
    }
}

/// Uploads `chain`, compresses it, and downloads the result.
pub fn make_on_gpu(gpu: &Gpu, chain: &Chain, recipe: &Recipe) -> Result<Chain> {
    needing_gpu_memory(recipe.pipeline.gpu_bytes() + recipe.transfer_bytes() as u64, || {
        let plan = CompressPlan::new(gpu, recipe)?;
        let source = gpu.upload_chain(chain)?;
        let target = plan.alloc_chain()?;
        gpu.in_turn(|| plan.run(&source, &target))?;
        target.download()
    })
}
