//! A bake on a GPU, real or emulated.

use std::fmt;
use std::sync::Arc;

use glam::UVec2;
use oxel_gpu::bake::arrange::{self as kernels, Pictures};
use oxel_shared::bake::arrange::{Arrangement, RowOrder};
use oxel_shared::mip::LEVEL_ALIGNMENT;
use oxel_shared::mip::schedule::Base;
use oxel_std::Global;
use oxel_std::launch::Plain;
use oxel_std::warp::WARP_SIZE;

use super::{Bake, Prepare, cutout};
use crate::compress::cuda::Compressor;
use crate::error::require;
use crate::gpu::{Gpu, GpuChain, GpuImage, Memory, Turns};
use crate::mip::cuda::Levels;
use crate::resample::cuda::{GpuStep, Rows};
use crate::{Chain, ChainInfo, Image, Result};

pub const PTX: &str = include_str!("../../ptx/bake.ptx");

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
    arrange: Option<Plain<kernels::arrange, Gpu>>,
    prepared: Option<GpuImage>,
    resize: Option<(GpuStep, GpuImage)>,
    levels: Levels,
    cutout: Option<cutout::OnGpu>,
    /// The levels, if they are yet to be finished.
    unfinished: Option<GpuChain>,
    /// With the texels that it reads.
    compress: Option<(Compressor, GpuChain)>,
    turns: Turns,
}

impl MipPlan {
    pub(crate) fn new(gpu: &Gpu, bake: Arc<Bake>) -> Result<Self> {
        let finishes = !bake.finish.is_empty();
        let resize = |step| -> Result<_> {
            Ok((GpuStep::new(gpu, step)?, GpuImage::alloc(gpu, bake.levels.source)?))
        };
        let compress = |settings| -> Result<_> {
            Ok((Compressor::new(gpu, settings)?, GpuChain::alloc(gpu, bake.chain.decoded())?))
        };
        Ok(Self {
            arrange: (finishes || bake.prepare.is_some())
                .then(|| Plain::new(gpu, PTX))
                .transpose()?,
            prepared: bake
                .prepare
                .map(|prepare| GpuImage::alloc(gpu, prepare.target))
                .transpose()?,
            resize: bake.resize.as_ref().map(|recipe| resize(&recipe.step)).transpose()?,
            levels: Levels::new(gpu, bake.levels)?,
            cutout: bake.cutout.map(|cutout| cutout::OnGpu::new(gpu, cutout)).transpose()?,
            unfinished: finishes.then(|| GpuChain::alloc(gpu, bake.levels.chain)).transpose()?,
            compress: bake.compress.map(compress).transpose()?,
            turns: Turns::default(),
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
        // SAFETY: The contract is the same.
        let memory = unsafe { Memory::wrap(&self.gpu, address, LEVEL_ALIGNMENT)? };
        Ok(GpuChain { info: self.chain_info(), memory })
    }

    /// Queues the making of every level of `chain` from `source`.
    ///
    /// `source` may be `chain`'s own [level 0](GpuChain::base) if no option converts that level. It
    /// is then only read, but for the colour that bleeding gives its transparent texels.
    pub fn run(&self, source: &GpuImage, chain: &GpuChain) -> Result<()> {
        let in_place =
            source.address() == chain.address() && source.pitch() == source.info().row_bytes();
        let base = match self.bake.levels.conversion.is_identity() {
            true if in_place
                && self.bake.reads_the_source()
                && self.bake.ends_with_the_levels() =>
            {
                Base::Keep
            }
            true => Base::Copy,
            false => Base::Convert,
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
        self.launch(source, chain, Base::Keep)
    }

    fn launch<'a>(&'a self, mut source: &'a GpuImage, chain: &GpuChain, base: Base) -> Result<()> {
        let info = self.chain_info();
        self.bake.source.require_shape(&source.info())?;
        require!(chain.info == info, "the chain was made for another plan");
        require!(
            source.memory.is_on(&self.gpu) && chain.memory.is_on(&self.gpu),
            "the image, the chain and the plan are not all on one GPU"
        );
        let kept = if base == Base::Keep { info.level(1).offset } else { 0 };
        require!(
            source.addresses().end <= chain.address() + kept as u64
                || source.address() >= chain.address() + info.bytes() as u64,
            "the image overlaps levels that would be written"
        );

        let texels = self.compress.as_ref().map_or(chain, |(_, texels)| texels);
        let (levels, _turn) = (self.unfinished.as_ref().unwrap_or(texels), self.turns.take());
        // SAFETY: The image and the chain hold the sizes that they describe, aligned, and were
        // checked against the plan and each other above. The rest is this plan's, each part of the
        // size of its step.
        unsafe {
            if let Some((Prepare { arrangement, rows, target }, prepared)) =
                self.bake.prepare.zip(self.prepared.as_ref())
            {
                let size = UVec2::new(target.width, target.height);
                let from = (source.into(), source.info().width, rows);
                self.arrange(arrangement, from, prepared.memory.global(), size)?;
                source = prepared;
            }
            if let Some((step, resized)) = &self.resize {
                let layers = info.pyramid.layers;
                for layer in 0..layers {
                    let of = |image: &GpuImage| {
                        Rows::from(image).below(layer * (image.info().height / layers))
                    };
                    step.run(of(source), of(resized))?;
                }
                source = resized;
            }
            let is_left = base == Base::Copy
                && self.cutout.as_ref().is_some_and(|cutout| cutout.can_copy(source));
            self.levels.run(source, levels, if is_left { Base::Keep } else { base })?;
            if let Some(cutout) = &self.cutout {
                let top = if is_left { &source.memory } else { &levels.memory };
                cutout.run(levels.memory.global(), top.global())?;
            }
            for (level, &arrangement) in (0..).zip(&self.bake.finish) {
                let (target, size) = (texels.rows(level).start, info.pyramid.stacked(level));
                self.arrange(
                    arrangement,
                    (levels.rows(level), size.x, RowOrder::SAME),
                    target,
                    size,
                )?;
            }
            if let Some((compressor, texels)) = &self.compress {
                compressor.run(texels, chain)?;
            }
        }
        Ok(())
    }

    /// # Safety
    /// The contract of [`kernels::arrange`].
    unsafe fn arrange(
        &self,
        arrangement: Arrangement,
        (source, width, rows): (Rows, u32, RowOrder),
        target: Global<u8>,
        size: UVec2,
    ) -> Result<()> {
        let kernel = self.arrange.as_ref().expect("a plan loads what its steps need");
        let pictures = Pictures {
            source: source.start,
            pitch: source.pitch,
            target,
            size,
            last_column: width - 1,
            rows,
        };
        let blocks =
            (size.x.div_ceil(kernels::RUN) * size.y).div_ceil(kernels::THREADS / WARP_SIZE);
        // SAFETY: The contract is the same.
        Ok(unsafe {
            kernel.launch(blocks.min(8 * kernel.resident_blocks()), (arrangement, pictures))
        }?)
    }
}

impl fmt::Debug for MipPlan {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "MipPlan({:?} to {:?} on {})", self.bake.source, self.bake.chain, self.gpu)
    }
}

/// From the host and back. A level 0 that does not change makes the trip one way only.
pub fn make(gpu: &Gpu, image: &Image, bake: Arc<Bake>) -> Result<Chain> {
    let keeps_base = bake.keeps_base();
    let plan = MipPlan::new(gpu, bake)?;
    let chain = plan.alloc_chain()?;
    if keeps_base {
        let (base, pixels) = (chain.base(), image.share());
        base.memory.write(&pixels)?;
        plan.run(&base, &chain)?;
        chain.download_below(pixels)
    } else {
        let source = gpu.upload(image)?;
        plan.run(&source, &chain)?;
        chain.download()
    }
}
