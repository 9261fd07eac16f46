//! Pictures for the host, from either back end: whole, pass by pass, or frame after frame.

use super::gpu::FractalPlan;
use super::{Recipe, cpu};
use crate::base::error::needing_gpu_memory;
use crate::base::{Meter, Result};
use crate::runtime::{Gpu, GpuImage};
use crate::types::Image;

/// It draws the recipe that it was made for, and others of that size with no more passes.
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

    /// The picture after all of its passes.
    pub fn image(&self, recipe: &Recipe, meter: &Meter) -> Result<Image<'static>> {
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

    /// The picture after each. An error is the last item.
    pub fn passes(self, recipe: Recipe) -> Result<impl Iterator<Item = Result<Image<'static>>>> {
        let mut draw: Box<dyn FnMut(u32) -> Result<Image<'static>> + Send> = match self {
            Self::Cpu => {
                let mut canvas = cpu::Canvas::new(&recipe)?;
                Box::new(move |pass| {
                    canvas.draw(pass, &Meter::default());
                    canvas.image()
                })
            }
            Self::Gpu(plan, target) => Box::new(move |pass| {
                plan.draw(&recipe, pass, &target, &Meter::default())?;
                target.download()
            }),
        };
        Ok((0..recipe.passes).scan(true, move |sound, pass| {
            sound.then(|| draw(pass)).inspect(|image| *sound = image.is_ok())
        }))
    }
}
