//! A bake on a GPU, real or emulated.

use std::fmt;
use std::sync::Arc;

use oxel_shared::mip::schedule::BaseLevel;

use super::bake::Bake;
use crate::base::error::needing_gpu_memory;
use crate::base::{Result, require};
use crate::ops::mip::gpu::Levels;
use crate::ops::stage::{GpuChainStage, GpuImageStage, GpuPipeline};
use crate::runtime::{Gpu, GpuChain, GpuImage, LaunchLock};
use crate::texture::options::MipOptions;
use crate::types::{Chain, ChainInfo, Image, ImageInfo};

/// Makes mip chains of one size and format, on the stream it was planned for.
///
/// The levels of all layers are one launch with the box filter, `Min` or `Max`, and with another
/// filter one for each level of each layer. Options such as a swizzle, coverage or compression add
/// launches of their own.
///
/// It owns its scratch memory and its grid barrier, so a run allocates nothing, copies nothing to
/// or from the host, and waits for nothing. Runs can be captured in a CUDA graph.
pub struct MipPlan {
    gpu: Gpu,
    bake: Arc<Bake>,
    /// Each stage before the levels, with the image that it writes.
    before: Vec<(Box<dyn GpuImageStage>, GpuImage)>,
    levels: Levels,
    /// The filtered levels, unless they go straight into the caller's chain.
    filtered: Option<GpuChain>,
    after: GpuPipeline,
    launch_lock: LaunchLock,
}

impl Gpu {
    /// Prepares to make mip chains of images like `image` on this stream.
    ///
    /// ```
    /// # #[cfg(feature = "emulator")] {
    /// use oxel::{Format, Image, ImageInfo, MipOptions};
    ///
    /// # let gpu = oxel::gpu::Gpu::emulator(0);
    /// let row = gpu.upload(&Image::new(ImageInfo::new(2, 1, Format::R8)?, vec![0, 200])?)?;
    /// let plan = gpu.plan_mip(row.info(), &MipOptions::new())?;
    /// let chain = plan.alloc_chain()?;
    /// plan.run(&row, &chain)?;
    /// assert_eq!(chain.download()?.levels().last().unwrap().bytes, [100]);
    /// # }
    /// # Ok::<(), oxel::Error>(())
    /// ```
    pub fn plan_mip(&self, image: ImageInfo, options: &MipOptions) -> Result<MipPlan> {
        let bake = Arc::new(Bake::new(image, options)?);
        needing_gpu_memory(MipPlan::bytes(&bake)?, || MipPlan::new(self, bake))
    }
}

impl MipPlan {
    /// Returns the GPU memory that a plan for `bake` allocates.
    fn bytes(bake: &Bake) -> Result<u64> {
        let before = bake.before.iter().map(|stage| stage.gpu_bytes() + stage.target().bytes());
        let filtered = if bake.after.is_in_place() { 0 } else { bake.levels.chain.bytes() as u64 };
        Ok(before.sum::<u64>() + Levels::bytes(&bake.levels)? + filtered + bake.after.gpu_bytes())
    }

    fn new(gpu: &Gpu, bake: Arc<Bake>) -> Result<Self> {
        let before = bake.before.iter();
        let before =
            before.map(|stage| Ok((stage.load(gpu)?, GpuImage::alloc(gpu, stage.target())?)));
        let filtered = (!bake.after.is_in_place()).then_some(bake.levels.chain);
        Ok(Self {
            before: before.collect::<Result<_>>()?,
            levels: Levels::new(gpu, bake.levels)?,
            filtered: filtered.map(|info| GpuChain::alloc(gpu, info)).transpose()?,
            after: bake.after.load(gpu)?,
            launch_lock: LaunchLock::default(),
            gpu: gpu.clone(),
            bake,
        })
    }

    /// The format and layout of the chains that it makes.
    pub fn chain_info(&self) -> ChainInfo {
        self.bake.chain
    }

    /// Allocates a chain for it to write.
    pub fn alloc_chain(&self) -> Result<GpuChain> {
        GpuChain::alloc(&self.gpu, self.chain_info())
    }

    /// Takes the caller's device memory for it to write. `address` is a multiple of 16.
    ///
    /// # Safety
    /// [`ChainInfo::bytes`] bytes from `address` must be allocated on this card, for as long as the
    /// result or any work queued on it lives.
    pub unsafe fn wrap_chain(&self, address: u64) -> Result<GpuChain> {
        // SAFETY: The caller guarantees an allocation of the chain's size.
        unsafe { GpuChain::wrap(&self.gpu, self.chain_info(), address) }
    }

    /// Queues the making of every level of `chain` from `source`.
    ///
    /// `source` may be `chain`'s own [level 0](GpuChain::base) if no option converts that level. It
    /// is then only read, but for the colour that bleeding gives its transparent texels.
    pub fn run(&self, source: &GpuImage, chain: &GpuChain) -> Result<()> {
        let in_place =
            source.address() == chain.address() && source.pitch() == source.info().row_bytes();
        let base = match self.bake.levels.conversion.is_identity() {
            true if in_place && self.before.is_empty() && self.filtered.is_none() => {
                BaseLevel::Keep
            }
            true => BaseLevel::Copy,
            false => BaseLevel::Convert,
        };
        self.launch(source, chain, base)
    }

    /// Queues the making of every level but level 0, which is left as it is. It saves
    /// copying that level, which is most of the work, for a caller who keeps `source` as level 0.
    ///
    /// Options that do more than filter and convert, such as a swizzle or bleeding, are refused.
    pub fn run_lower_levels(&self, source: &GpuImage, chain: &GpuChain) -> Result<()> {
        require!(
            self.bake.is_plain(),
            "these options work on level 0 too, so it cannot be left out"
        );
        self.launch(source, chain, BaseLevel::Keep)
    }

    fn launch<'a>(
        &'a self,
        mut source: &'a GpuImage,
        chain: &GpuChain,
        base: BaseLevel,
    ) -> Result<()> {
        let info = self.chain_info();
        self.bake.source.require_shape(&source.info())?;
        require!(chain.info == info, "the chain was made for another plan");
        require!(
            source.memory.is_on(&self.gpu) && chain.memory.is_on(&self.gpu),
            "the image, the chain and the plan are not all on one GPU"
        );
        let kept = if base == BaseLevel::Keep { info.level(1).offset } else { 0 };
        require!(
            source.addresses().end <= chain.address() + kept as u64
                || source.address() >= chain.address() + info.bytes() as u64,
            "the image overlaps levels that would be written"
        );

        let _lock = self.launch_lock.take();
        for (stage, image) in &self.before {
            // SAFETY: The first source was checked above. Every other image is a separate allocation
            // of this plan, made for the stage that writes it.
            unsafe { stage.run(source, image) }?;
            source = image;
        }
        let filtered = self.filtered.as_ref().unwrap_or(chain);
        let uncopied =
            (base == BaseLevel::Copy && self.after.can_read_base_from(source)).then_some(source);
        // SAFETY: `chain` was checked against the plan and against the source above. `filtered` is
        // `chain` itself exactly if the pipeline is in place, and otherwise this plan's own.
        unsafe {
            self.levels.run(
                source,
                filtered,
                if uncopied.is_some() { BaseLevel::Keep } else { base },
            )?;
            self.after.run(filtered, uncopied, chain)
        }
    }
}

impl fmt::Debug for MipPlan {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "MipPlan({:?} to {:?} on {})", self.bake.source, self.bake.chain, self.gpu)
    }
}

/// Uploads `image`, bakes it, and downloads the chain. A level 0 that does not change is uploaded
/// straight into the chain, and is not downloaded.
pub fn make(gpu: &Gpu, image: &Image, bake: Arc<Bake>) -> Result<Chain> {
    let keeps_base = bake.keeps_base();
    let source_bytes = if keeps_base { 0 } else { bake.source.bytes() };
    needing_gpu_memory(MipPlan::bytes(&bake)? + source_bytes + bake.chain.bytes() as u64, || {
        let plan = MipPlan::new(gpu, bake)?;
        let chain = plan.alloc_chain()?;
        if keeps_base {
            let base = chain.base();
            let pixels = image.share();
            base.memory.write(&pixels)?;
            plan.run(&base, &chain)?;
            chain.download_below(pixels)
        } else {
            let source = gpu.upload(image)?;
            plan.run(&source, &chain)?;
            chain.download()
        }
    })
}
