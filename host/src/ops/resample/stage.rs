//! Resizing as a stage of a bake.

use rayon::prelude::*;

use super::gpu::GpuResampler;
use super::{Recipe, cpu};
use crate::base::buffer::zeroed;
use crate::base::{Progress, Result};
use crate::ops::stage::{GpuImageStage, ImageStage};
use crate::runtime::{DeviceRows, Gpu, GpuImage};
use crate::types::{Image, ImageInfo};

/// The stage that resizes each layer of a stacked image on its own.
pub struct ResizeLayers {
    /// The recipe for one layer.
    pub layer: Recipe,
    pub layers: u32,
    pub target: ImageInfo,
}

impl ImageStage for ResizeLayers {
    fn target(&self) -> ImageInfo {
        self.target
    }

    fn cpu_seconds(&self) -> f64 {
        f64::from(self.layers) * cpu::seconds(&self.layer.resampler)
    }

    fn run_on_cpu(&self, image: &Image, progress: &Progress) -> Result<Image<'static>> {
        let Recipe { resampler, source, target, .. } = &self.layer;
        let mut pixels = zeroed(self.target.bytes())?;
        let layers = pixels.par_chunks_mut(target.bytes() as usize).enumerate();
        layers.try_for_each(|(layer, target)| {
            let layer = image.layer(layer as u32, source.height);
            cpu::run(resampler, layer.rows(), target, &mut [], progress)
        })?;
        Image::new(self.target, pixels)
    }

    fn gpu_bytes(&self) -> u64 {
        GpuResampler::bytes(&self.layer.resampler)
    }

    fn load(&self, gpu: &Gpu) -> Result<Box<dyn GpuImageStage>> {
        let resampler = GpuResampler::new(gpu, &self.layer.resampler)?;
        Ok(Box::new(GpuResizeLayers { resampler, layers: self.layers }))
    }
}

struct GpuResizeLayers {
    resampler: GpuResampler,
    layers: u32,
}

impl GpuImageStage for GpuResizeLayers {
    unsafe fn run(&self, source: &GpuImage, target: &GpuImage) -> Result<()> {
        for layer in 0..self.layers {
            let rows = |image: &GpuImage| {
                DeviceRows::from(image).starting_at(layer * (image.info().height / self.layers))
            };
            // SAFETY: The caller guarantees that each image holds `layers` layers of the sizes and
            // formats that the resampler was built for.
            unsafe { self.resampler.run(rows(source), rows(target)) }?;
        }
        Ok(())
    }
}
