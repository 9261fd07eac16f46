//! Resizing cube maps as a stage of a bake.

use super::CubeResampler;
use super::gpu::GpuCubeResampler;
use crate::base::buffer::zeroed;
use crate::base::{Progress, Result};
use crate::ops::resample::Resampler;
use crate::ops::stage::{GpuImageStage, ImageStage};
use crate::runtime::{Gpu, GpuImage};
use crate::types::{Filter, Image, ImageInfo};

/// The stage that resizes a stack of cubes.
pub struct ResizeCubes {
    resampler: CubeResampler,
    target: ImageInfo,
}

impl ResizeCubes {
    /// `stack` must resize the stacked faces with `filter`, to the size of `target`.
    pub fn new(stack: Resampler, filter: Filter, target: ImageInfo) -> Self {
        Self { resampler: CubeResampler::new(stack, filter), target }
    }
}

impl ImageStage for ResizeCubes {
    fn target(&self) -> ImageInfo {
        self.target
    }

    fn cpu_seconds(&self) -> f64 {
        self.resampler.cpu_seconds()
    }

    fn run_on_cpu(&self, image: &Image, progress: &Progress) -> Result<Image<'static>> {
        let mut pixels = zeroed(self.target.bytes())?;
        self.resampler.run_on_cpu([image.rows(); 2], &mut pixels, &mut [], progress)?;
        Image::new(self.target, pixels)
    }

    fn gpu_bytes(&self) -> u64 {
        GpuCubeResampler::bytes(&self.resampler)
    }

    fn load(&self, gpu: &Gpu) -> Result<Box<dyn GpuImageStage>> {
        Ok(Box::new(GpuCubeResampler::new(gpu, &self.resampler)?))
    }
}

impl GpuImageStage for GpuCubeResampler {
    unsafe fn run(&self, source: &GpuImage, target: &GpuImage) -> Result<()> {
        // SAFETY: The caller guarantees that the two images have the sizes and formats that the
        // resampler was built for, and that they do not overlap.
        unsafe { Self::run(self, [source.into(); 2], target.into(), None) }.map(drop)
    }
}
