//! Runs a [`Bake`] on a real or emulated GPU.

use std::fmt;
use std::sync::Arc;

use oxel_shared::mip::schedule::BaseLevel;

use super::bake::Bake;
use crate::base::error::needing_gpu_memory;
use crate::base::{Result, require};
use crate::ops::mip::gpu::GpuMipLevels;
use crate::ops::stage::{GpuChainStage, GpuImageStage, GpuPipeline};
use crate::runtime::{Gpu, GpuChain, GpuImage, LaunchLock};
use crate::texture::options::MipOptions;
use crate::types::{Chain, ChainInfo, Image, ImageInfo};

/// Makes mip chains of one size and format, on the stream it was planned for.
///
/// With the box, `Min` or `Max` filter, one launch makes every level of every layer. Other filters
/// take one launch for each level of each layer, or two for each level of a cube. Options such as a
/// swizzle, coverage or compression add more launches.
///
/// The plan owns its scratch memory and its grid barrier, so a run never allocates, copies to or
/// from the host, or blocks. Runs can be captured in a CUDA graph.
pub struct MipPlan {
    gpu: Gpu,
    bake: Arc<Bake>,
    /// The stages that run before the levels are filtered, each with its output image.
    before: Vec<(Box<dyn GpuImageStage>, GpuImage)>,
    levels: GpuMipLevels,
    /// Scratch memory for the filtered levels. `None` if they are written directly to the caller's
    /// chain.
    filtered: Option<GpuChain>,
    after: GpuPipeline,
    launch_lock: LaunchLock,
}

impl Gpu {
    /// Creates a plan that makes mip chains, on this stream, from images that `image` describes.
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
        let images = bake.before.iter().rev().skip(prepares_base(bake).into());
        let images = images.map(|stage| stage.target().bytes());
        let before = bake.before.iter().map(|stage| stage.gpu_bytes()).chain(images);
        let filtered = if bake.after.is_in_place() { 0 } else { bake.levels.chain.bytes() as u64 };
        Ok(before.sum::<u64>()
            + GpuMipLevels::bytes(&bake.levels)?
            + filtered
            + bake.after.gpu_bytes())
    }

    fn new(gpu: &Gpu, bake: Arc<Bake>) -> Result<Self> {
        let filtered = (!bake.after.is_in_place()).then_some(bake.levels.chain);
        let filtered = filtered.map(|info| GpuChain::alloc(gpu, info)).transpose()?;
        let base = filtered.as_ref().filter(|_| prepares_base(&bake)).map(GpuChain::base);
        let before = bake.before.iter().enumerate().map(|(index, stage)| {
            let image = match &base {
                Some(base) if index + 1 == bake.before.len() => base.clone(),
                _ => GpuImage::alloc(gpu, stage.target())?,
            };
            Ok((stage.load(gpu)?, image))
        });
        let levels = GpuMipLevels::new(gpu, bake.levels)?;
        let mut after = bake.after.load(gpu)?;
        if let Some(sums) = levels.square_sums() {
            // SAFETY: The plan owns both, and `launch` runs `after` only on the chain that `levels`
            // has just made.
            unsafe { after.use_square_sums(sums) };
        }
        Ok(Self {
            before: before.collect::<Result<_>>()?,
            levels,
            filtered,
            after,
            launch_lock: LaunchLock::default(),
            gpu: gpu.clone(),
            bake,
        })
    }

    /// Returns the format and layout of the chains that this plan makes.
    pub fn chain_info(&self) -> ChainInfo {
        self.bake.chain
    }

    /// Allocates an output chain for this plan.
    pub fn alloc_chain(&self) -> Result<GpuChain> {
        GpuChain::alloc(&self.gpu, self.chain_info())
    }

    /// Wraps the caller's device memory as an output chain. `address` must be a multiple of 16.
    ///
    /// # Safety
    /// The [`ChainInfo::bytes`] bytes at `address` must stay allocated on this GPU until the result
    /// is dropped and all work queued on it has finished.
    pub unsafe fn wrap_chain(&self, address: u64) -> Result<GpuChain> {
        // SAFETY: The caller guarantees an allocation of the chain's size.
        unsafe { GpuChain::wrap(&self.gpu, self.chain_info(), address) }
    }

    /// Queues the launches that make every level of `chain` from `source`.
    ///
    /// `source` may be `chain`'s own [level 0](GpuChain::base) if no option converts that level.
    /// Level 0 is then left unchanged, except that bleeding recolours its transparent texels.
    pub fn run(&self, source: &GpuImage, chain: &GpuChain) -> Result<()> {
        let in_place =
            source.address() == chain.address() && source.pitch() == source.info().row_bytes();
        let base = match self.bake.levels.conversion.is_identity() {
            true if in_place && self.before.is_empty() && self.filtered.is_none() => {
                BaseLevel::Keep
            }
            true if prepares_base(&self.bake) => BaseLevel::Keep,
            true => BaseLevel::Copy,
            false => BaseLevel::Convert,
        };
        self.launch(source, chain, base)
    }

    /// Queues the launches that make every level except level 0, which is left unchanged. Copying
    /// level 0 is most of the work, so use this if you keep `source` as level 0.
    ///
    /// Returns an error if the options do more than filter and convert, as a swizzle or bleeding
    /// does.
    pub fn run_lower_levels(&self, source: &GpuImage, chain: &GpuChain) -> Result<()> {
        require!(
            self.bake.is_plain(),
            "these options also change level 0, so it cannot be left out: use `run` instead"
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
        chain.require_layout(info)?;
        require!(
            source.memory.is_on(&self.gpu) && chain.memory.is_on(&self.gpu),
            "the image, the chain and the plan are not all on one GPU"
        );
        let keeps_callers_base = base == BaseLevel::Keep && self.filtered.is_none();
        let kept_bytes = if keeps_callers_base { info.level(1).offset } else { 0 };
        require!(
            source.addresses().end <= chain.address() + kept_bytes as u64
                || source.address() >= chain.address() + info.bytes() as u64,
            "the image overlaps levels that would be written"
        );

        let _lock = self.launch_lock.take();
        for (stage, image) in &self.before {
            // SAFETY: The caller's source was checked above. Every other image is separate memory
            // of this plan, with the size and format of the stage that writes it.
            unsafe { stage.run(source, image) }?;
            source = image;
        }
        let filtered = self.filtered.as_ref().unwrap_or(chain);
        let uncopied_base =
            (base == BaseLevel::Copy && self.after.can_read_base_from(source)).then_some(source);
        // SAFETY: The checks above show that `chain` matches the plan and that the source overlaps
        // no level that is written. `filtered` is `chain` if the pipeline runs in place, and this
        // plan's own scratch chain otherwise.
        unsafe {
            self.levels.run(
                source,
                filtered,
                if uncopied_base.is_some() { BaseLevel::Keep } else { base },
            )?;
            self.after.run(filtered, uncopied_base, chain)
        }
    }
}

/// Returns whether the last stage before the levels writes straight into level 0 of the plan's own
/// chain, which saves an image and a copy.
fn prepares_base(bake: &Bake) -> bool {
    let shape = |image: ImageInfo| (image.width, image.height, image.format);
    let base = shape(bake.levels.chain.image(0));
    !bake.after.is_in_place()
        && bake.levels.conversion.is_identity()
        && bake.before.last().is_some_and(|stage| shape(stage.target()) == base)
}

impl fmt::Debug for MipPlan {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "MipPlan({:?} to {:?} on {})", self.bake.source, self.bake.chain, self.gpu)
    }
}

/// Loads the kernels of every stage at once, because on a first run the driver has to compile them.
/// Errors are ignored, since making a plan reports them.
#[cfg(feature = "batch")]
pub fn load_kernels(gpu: &Gpu, bake: &Bake) {
    std::thread::scope(|scope| {
        for stage in &bake.before {
            let _ = crate::base::threads::start(scope, || drop(stage.load(gpu)));
        }
        for stage in &bake.after.0 {
            let _ = crate::base::threads::start(scope, || drop(stage.load(gpu)));
        }
        drop(GpuMipLevels::new(gpu, bake.levels));
    });
}

/// Uploads `image`, bakes it, and downloads the chain. If level 0 does not change, it is uploaded
/// directly into the chain and is not downloaded again.
///
/// `bake` must come from `options`, which identify the plan for a later image of the same kind.
pub fn make(gpu: &Gpu, image: &Image, options: &MipOptions, bake: &Arc<Bake>) -> Result<Chain> {
    let keeps_base = bake.keeps_base();
    let source_bytes = if keeps_base { 0 } else { bake.source.bytes() };
    let plan_bytes = MipPlan::bytes(bake)?;
    let run = |plan: &MipPlan| {
        let chain = plan.alloc_chain()?;
        if keeps_base {
            let base = chain.base();
            let pixels = image.shared_pixels();
            base.memory.write(&pixels)?;
            gpu.in_turn(|| plan.run(&base, &chain))?;
            chain.download_with_base(pixels)
        } else {
            let source = gpu.upload(image)?;
            gpu.in_turn(|| plan.run(&source, &chain))?;
            chain.download()
        }
    };
    needing_gpu_memory(plan_bytes + source_bytes + bake.chain.bytes() as u64, || {
        let key = (bake.source, options.clone());
        gpu.with_plan(key, plan_bytes, || MipPlan::new(gpu, bake.clone()), run)
    })
}
