//! Renders fractals into host memory on either back end: as a finished image, pass by pass, or
//! frame after frame.

use super::gpu::FractalPlan;
use super::{Recipe, cpu};
use crate::base::error::needing_gpu_memory;
use crate::base::{ProgressCounter, Result};
use crate::runtime::{Gpu, GpuImage};
use crate::types::Image;

/// Draws the recipe that it was created for, or any other with the same size and no more passes.
pub enum Renderer {
    Cpu,
    Gpu(Box<FractalPlan>, GpuImage),
}

impl Renderer {
    pub fn on_gpu(gpu: &Gpu, recipe: &Recipe) -> Result<Self> {
        needing_gpu_memory(FractalPlan::bytes(recipe) + recipe.info.bytes(), || {
            let plan = FractalPlan::new(gpu, recipe)?;
            let target = plan.alloc_image()?;
            Ok(Self::Gpu(Box::new(plan), target))
        })
    }

    /// Renders all passes and returns the finished image.
    pub fn image(&self, recipe: &Recipe, meter: &ProgressCounter) -> Result<Image<'static>> {
        match self {
            Self::Cpu => {
                let mut canvas = cpu::Canvas::new(recipe)?;
                (0..recipe.passes).for_each(|pass| canvas.draw(pass, meter));
                canvas.into_image()
            }
            Self::Gpu(plan, target) => {
                (0..recipe.passes).try_for_each(|pass| plan.draw(recipe, pass, target, meter))?;
                target.download()
            }
        }
    }

    /// Returns an iterator over the image after each pass. It ends after the first error.
    pub fn passes(self, recipe: Recipe) -> Result<impl Iterator<Item = Result<Image<'static>>>> {
        let mut draw: Box<dyn FnMut(u32) -> Result<Image<'static>> + Send> = match self {
            Self::Cpu => {
                let mut canvas = cpu::Canvas::new(&recipe)?;
                Box::new(move |pass| {
                    canvas.draw(pass, &ProgressCounter::default());
                    canvas.image()
                })
            }
            Self::Gpu(plan, target) => Box::new(move |pass| {
                plan.draw(&recipe, pass, &target, &ProgressCounter::default())?;
                target.download()
            }),
        };
        Ok((0..recipe.passes).scan(true, move |is_ok_so_far, pass| {
            is_ok_so_far.then(|| draw(pass)).inspect(|image| *is_ok_so_far = image.is_ok())
        }))
    }
}
