//! Renders fractals into host memory on either back end: as a finished image, pass by pass, or
//! frame after frame.

use std::ops::Range;

use super::gpu::FractalPlan;
use super::{Recipe, cpu};
use crate::base::error::needing_gpu_memory;
use crate::base::{ProgressCounter, Result};
use crate::ops::fallback::Fallback;
use crate::runtime::Gpu;
use crate::types::Image;

type Drawn = Result<Image<'static>>;
/// Draws a range of passes that follows the passes drawn so far, and returns the image after them.
type GpuDraw = Box<dyn Fn(&Recipe, Range<u32>, &ProgressCounter) -> Drawn + Send>;

/// Draws the recipe that it was created for, or any other with the same size and no more passes.
pub enum Renderer {
    Cpu,
    Gpu(GpuDraw, Fallback),
}

impl Renderer {
    pub fn on_gpu(gpu: &Gpu, recipe: &Recipe, fallback: Fallback) -> Result<Self> {
        needing_gpu_memory(FractalPlan::bytes(recipe) + recipe.info.bytes(), || {
            let plan = FractalPlan::new(gpu, recipe)?;
            let target = plan.alloc_image()?;
            let draw: GpuDraw = Box::new(move |recipe, mut passes, meter| {
                passes.try_for_each(|pass| plan.draw(recipe, pass, &target, meter))?;
                target.download()
            });
            Ok(Self::Gpu(draw, fallback))
        })
    }

    /// Renders all passes and returns the finished image. `meter` creates a progress counter.
    pub fn image(&mut self, recipe: &Recipe, meter: impl Fn() -> ProgressCounter) -> Drawn {
        self.try_gpu(recipe, 0..recipe.passes, &meter()).unwrap_or_else(|| {
            let mut canvas = cpu::Canvas::new(recipe)?;
            canvas.draw_until(recipe.passes, &meter())?;
            canvas.into_image()
        })
    }

    /// Returns an iterator over the image after each pass. It ends after the first error.
    pub fn passes(mut self, recipe: Recipe) -> impl Iterator<Item = Drawn> {
        let mut canvas = None;
        let mut draw = move |pass| {
            let meter = ProgressCounter::default();
            self.try_gpu(&recipe, pass..pass + 1, &meter).unwrap_or_else(|| {
                let canvas = match &mut canvas {
                    Some(canvas) => canvas,
                    none => none.insert(cpu::Canvas::new(&recipe)?),
                };
                canvas.draw_until(pass + 1, &meter)?;
                canvas.image()
            })
        };
        (0..recipe.passes).scan(true, move |is_ok_so_far, pass| {
            is_ok_so_far.then(|| draw(pass)).inspect(|image| *is_ok_so_far = image.is_ok())
        })
    }

    /// Draws on the GPU, or returns `None` if the CPU is to draw this and everything after it.
    fn try_gpu(
        &mut self,
        recipe: &Recipe,
        passes: Range<u32>,
        meter: &ProgressCounter,
    ) -> Option<Drawn> {
        let Self::Gpu(draw, fallback) = self else { return None };
        let drawn = fallback.filter(draw(recipe, passes, meter));
        if drawn.is_none() {
            *self = Self::Cpu;
        }
        drawn
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Error;
    use crate::ops::fractal::FractalOptions;

    fn recipe() -> Recipe {
        Recipe::new(&FractalOptions::mandelbrot().size(24, 16).passes(4)).unwrap()
    }

    /// Stands in for a GPU that draws two passes and fails in the third.
    fn failing(fallback: Fallback) -> Renderer {
        let draw: GpuDraw = Box::new(|recipe, passes, _| match passes.end {
            ..=2 => Renderer::Cpu.passes(*recipe).nth(passes.end as usize - 1).unwrap(),
            _ => Err(Error::Gpu("timed out".into())),
        });
        Renderer::Gpu(draw, fallback)
    }

    #[test]
    fn the_cpu_takes_over_from_a_gpu_that_fails_in_a_later_pass() {
        let all =
            |renderer: Renderer| Vec::from_iter(renderer.passes(recipe()).map(Result::unwrap));
        let expected = all(Renderer::Cpu);
        let (fallback, reasons) = Fallback::recording();
        assert_eq!(all(failing(fallback)), expected);
        assert_eq!(Vec::from_iter(reasons), ["timed out"]);

        let (fallback, reasons) = Fallback::recording();
        let mut renderer = failing(fallback);
        for _frame in 0..2 {
            assert_eq!(renderer.image(&recipe(), ProgressCounter::default).unwrap(), expected[3]);
        }
        assert_eq!(Vec::from_iter(reasons), ["timed out"]);
    }

    #[test]
    fn without_a_fallback_a_failure_ends_the_passes() {
        let passes = failing(Fallback(None)).passes(recipe());
        assert_eq!(Vec::from_iter(passes.map(|pass| pass.is_ok())), [true, true, false]);
    }
}
