//! Bleeding and coverage on a GPU, real or emulated.

use oxel_gpu::bake::cutout::{
    self as kernels, COLUMN_TILES, CutoutJob, block_count, has_rgba8_path,
};
use oxel_shared::bake::coverage::{BINS, Coverage};
use oxel_shared::mip::LEVEL_ALIGNMENT;
use oxel_shared::texel::Texel;
use oxel_std::Global;
use oxel_std::launch::{Buffer, Plain};

use super::Cutout;
use crate::base::Result;
use crate::ops::ptx;
use crate::ops::stage::GpuChainStage;
use crate::runtime::{Gpu, GpuChain, GpuImage};

enum BleedKernel {
    Rgba8(Plain<kernels::bleed_rgba8, Gpu>),
    Any(Plain<kernels::bleed_any, Gpu>),
}

/// The kernels of [`Cutout`], with their scratch memory. The driver compiles each kernel that is
/// loaded, so this holds only those that run.
pub struct GpuCutout {
    cutout: Cutout,
    bleed: BleedKernel,
    scale_alpha: Option<Plain<kernels::scale_alpha, Gpu>>,
    square_sums: Global<Texel>,
    level_offsets: Buffer<u64, Gpu>,
    histograms: Buffer<u64, Gpu>,
    readers: Buffer<u32, Gpu>,
}

impl GpuCutout {
    pub fn new(gpu: &Gpu, cutout: Cutout) -> Result<Self> {
        let pyramid = cutout.chain.pyramid;
        let histogram_count = cutout.histograms();
        let level_offsets =
            (0..pyramid.levels).map(|level| pyramid.offset(level, 4 * cutout.chain.sample.bytes()));
        let bleed = if has_rgba8_path(cutout.chain) {
            BleedKernel::Rgba8(Plain::new(gpu, ptx::BAKE)?)
        } else {
            BleedKernel::Any(Plain::new(gpu, ptx::BAKE)?)
        };
        Ok(Self {
            level_offsets: Buffer::from_slice(gpu, &Vec::from_iter(level_offsets))?,
            cutout,
            bleed,
            scale_alpha: cutout.coverage.map(|_| Plain::new(gpu, ptx::BAKE)).transpose()?,
            square_sums: Global::at(0),
            histograms: Buffer::from_slice(gpu, &vec![0; histogram_count * BINS as usize])?,
            readers: Buffer::from_slice(gpu, &vec![0; histogram_count])?,
        })
    }
}

impl GpuChainStage for GpuCutout {
    /// The RGBA8 kernel can copy level 0 into the chain while it bleeds it.
    fn can_read_base_from(&self, image: &GpuImage) -> bool {
        let is_packed = image.pitch() == image.info().row_bytes()
            && image.address().is_multiple_of(LEVEL_ALIGNMENT);
        has_rgba8_path(self.cutout.chain) && is_packed
    }

    unsafe fn use_square_sums(&mut self, sums: Global<Texel>) {
        self.square_sums = sums;
    }

    unsafe fn run(&self, source: &GpuChain, base: Option<&GpuImage>, _: &GpuChain) -> Result<()> {
        let Cutout { chain, coverage, .. } = self.cutout;
        let texels = source.memory.global();
        let base_level = base.map_or(texels, |image| image.memory.global());
        let job = CutoutJob {
            texels,
            base_level,
            level_offsets: self.level_offsets.global(),
            square_sums: self.square_sums,
            histograms: coverage.map_or(Global::at(0), |_| self.histograms.global()),
            readers: self.readers.global(),
            chain,
            coverage: coverage.unwrap_or(Coverage::new(1.0, chain.sample)),
        };
        let levels = chain.pyramid.levels;
        let layers = chain.pyramid.layers;
        let blocks = |first, tiles| {
            (first..levels)
                .map(|level| block_count(chain.pyramid.size(level), tiles) * layers)
                .sum::<u32>()
        };
        // SAFETY: The caller guarantees that the chain has this stage's layout, that `base` was
        // accepted, and that any sums are current. The histograms and their counts of readers start
        // at zero, and every run leaves them at zero.
        unsafe {
            match &self.bleed {
                BleedKernel::Rgba8(kernel) => kernel.launch(blocks(0, COLUMN_TILES), (job,))?,
                BleedKernel::Any(kernel) => kernel.launch(blocks(0, 1), (job,))?,
            }
            if let Some(scale_alpha) = &self.scale_alpha {
                scale_alpha.launch(blocks(1, COLUMN_TILES), (job,))?;
            }
        }
        Ok(())
    }
}
