//! Per-texel changes: swizzles, flips, padding, tints and format conversion.

mod cpu;
mod gpu;

use oxel_shared::bake::arrange::{RowOrder, SwizzlePass};

pub use self::cpu::store;
use self::gpu::ArrangeKernel;
use super::stage::{ChainStage, GpuChainStage, GpuImageStage, ImageStage};
use crate::base::buffer::zeroed;
use crate::base::{Progress, Result};
use crate::runtime::{Gpu, GpuChain, GpuImage};
use crate::types::{Chain, ChainInfo, Image, ImageInfo};

/// The time that one core takes for a texel, in seconds.
const TEXEL_SECONDS: f64 = 4e-9;

/// The stage that rearranges an image's channels and rows.
#[derive(Clone, Copy)]
pub struct ArrangeImage {
    pub swizzle_pass: SwizzlePass,
    pub rows: RowOrder,
    pub target: ImageInfo,
}

impl ImageStage for ArrangeImage {
    fn target(&self) -> ImageInfo {
        self.target
    }

    fn cpu_seconds(&self) -> f64 {
        let texels = f64::from(self.target.width) * f64::from(self.target.height);
        TEXEL_SECONDS * texels / rayon::current_num_threads() as f64
    }

    fn run_on_cpu(&self, source: &Image, _progress: &Progress) -> Result<Image<'static>> {
        let mut pixels = zeroed(self.target.bytes())?;
        let row = |y| source.row(self.rows.source(y));
        cpu::arrange(&self.swizzle_pass, row, &mut pixels, self.target.row_bytes());
        Image::new(self.target, pixels)
    }

    fn gpu_bytes(&self) -> u64 {
        0
    }

    fn load(&self, gpu: &Gpu) -> Result<Box<dyn GpuImageStage>> {
        Ok(Box::new((*self, ArrangeKernel::new(gpu)?)))
    }
}

impl GpuImageStage for (ArrangeImage, ArrangeKernel) {
    unsafe fn run(&self, source: &GpuImage, target: &GpuImage) -> Result<()> {
        let (stage, kernel) = self;
        let from = (source.into(), source.info().width, stage.rows);
        let size = [stage.target.width, stage.target.height].into();
        // SAFETY: The caller guarantees that these are the images that the swizzle and the row
        // order were made for. The target is an intermediate image, so its rows are packed.
        unsafe { kernel.run(stage.swizzle_pass, from, target.memory.global(), size) }
    }
}

/// The stage that converts each level of a chain to another uncompressed format.
#[derive(Clone)]
pub struct ArrangeLevels {
    /// The conversion for each level.
    pub swizzle_passes: Vec<SwizzlePass>,
    pub target: ChainInfo,
}

impl ChainStage for ArrangeLevels {
    fn target(&self) -> ChainInfo {
        self.target
    }

    fn cpu_seconds(&self) -> f64 {
        TEXEL_SECONDS * self.target.pyramid.texels(0) as f64 / rayon::current_num_threads() as f64
    }

    fn run_on_cpu(&self, source: &Chain, _progress: &Progress) -> Result<Chain> {
        Chain::filled(self.target, |targets| {
            let sources = source.levels().zip(&self.swizzle_passes);
            let targets = targets.into_iter().zip(self.target.levels());
            for ((level, swizzle_pass), (target, layout)) in sources.zip(targets) {
                let row = |y| &level.bytes[y as usize * level.pitch..][..level.pitch];
                cpu::arrange(swizzle_pass, row, target, layout.pitch);
            }
            Ok(())
        })
    }

    fn gpu_bytes(&self) -> u64 {
        0
    }

    fn load(&self, gpu: &Gpu) -> Result<Box<dyn GpuChainStage>> {
        Ok(Box::new((self.clone(), ArrangeKernel::new(gpu)?)))
    }
}

impl GpuChainStage for (ArrangeLevels, ArrangeKernel) {
    unsafe fn run(&self, source: &GpuChain, _: Option<&GpuImage>, target: &GpuChain) -> Result<()> {
        let (stage, kernel) = self;
        for (level, &swizzle_pass) in (0..).zip(&stage.swizzle_passes) {
            let size = stage.target.pyramid.stacked_size(level);
            let from = (source.rows(level), size.x, RowOrder::SAME);
            // SAFETY: The caller guarantees that both chains have this level, in the formats that
            // the swizzle expects. A chain's levels are packed.
            unsafe { kernel.run(swizzle_pass, from, target.rows(level).start, size) }?;
        }
        Ok(())
    }
}
