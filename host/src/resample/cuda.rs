//! The resampler on a GPU, real or emulated.

mod launch;
mod pass;
mod tiling;

use std::fmt;

pub(crate) use launch::{GpuStep, Rows};

use super::Recipe;
use crate::gpu::{Gpu, GpuImage, Route};
use crate::{Image, ImageInfo, Result};

pub(super) const PTX: &str = include_str!("../../ptx/resample.ptx");

/// Resamples images of one size and format, on the stream it was planned for.
///
/// It owns its weights and its scratch memory, so a run allocates nothing, copies nothing to or
/// from the host, and waits for nothing. Runs can be captured in a CUDA graph.
pub struct ResamplePlan {
    route: Route,
    step: GpuStep,
}

impl ResamplePlan {
    pub(crate) fn new(gpu: &Gpu, recipe: &Recipe) -> Result<Self> {
        let step = GpuStep::new(gpu, &recipe.step)?;
        Ok(Self { route: Route::new(gpu, recipe.source, recipe.target), step })
    }

    /// The size and format of the images that it makes.
    pub fn image_info(&self) -> ImageInfo {
        self.route.target
    }

    /// Allocates an image for it to write. [`Gpu::wrap_image`] takes the caller's own memory.
    pub fn alloc_image(&self) -> Result<GpuImage> {
        self.route.alloc_target()
    }

    /// Queues the making of `target` from `source`, which it must not overlap.
    pub fn run(&self, source: &GpuImage, target: &GpuImage) -> Result<()> {
        let _turn = self.route.enter(source, target)?;
        // SAFETY: The images hold the sizes that they describe, aligned, and were checked above.
        unsafe { self.step.run(source.into(), target.into()) }
    }
}

impl fmt::Debug for ResamplePlan {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "ResamplePlan({})", self.route)
    }
}

/// From the host and back.
pub fn make(gpu: &Gpu, image: &Image, recipe: &Recipe) -> Result<Image<'static>> {
    let plan = ResamplePlan::new(gpu, recipe)?;
    let (source, target) = (gpu.upload(image)?, plan.alloc_image()?);
    plan.run(&source, &target)?;
    target.download()
}
