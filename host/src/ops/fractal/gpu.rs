//! Fractals on a GPU, real or emulated.

use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};

use glam::UVec2;
use oxel_gpu::fractal::{self as kernels, History, RenderTarget};
use oxel_shared::fractal::{REFINING_TILE, TILE};
use oxel_shared::srgb::{TABLES, Tables};
use oxel_shared::texel::Texel;
use oxel_std::Global;
use oxel_std::launch::{Buffer, Kernel, NoGrid, Plain};

use super::slices::Slice;
use super::{FractalOptions, Recipe, gradient};
use crate::base::error::needing_gpu_memory;
use crate::base::{ProgressCounter, Result, require};
use crate::runtime::{Gpu, GpuImage, GpuSpeed};
use crate::types::ImageInfo;

const PTX: &str = include_str!("../../../ptx/fractal.ptx");

/// Draws any view of either set at one size, on the stream it was planned for.
///
/// The plan owns the palettes and, if it was made for more than one pass, 24 bytes per pixel. So a
/// run allocates nothing, copies nothing to or from the host, and waits for nothing. Runs can be
/// captured in a CUDA graph.
pub struct FractalPlan {
    gpu: Gpu,
    speed: GpuSpeed,
    info: ImageInfo,
    gradients: Buffer<u32, Gpu>,
    draw_f32: Plain<kernels::fractal_f32, Gpu>,
    draw_f64: Plain<kernels::fractal_f64, Gpu>,
    refiner: Option<Refiner>,
    /// The recipe that still has passes to run, and the index of its next pass. Threads hold this
    /// lock while they queue launches.
    unfinished: Mutex<Option<(Recipe, u32)>>,
}

struct Refiner {
    /// Two images that the passes write alternately.
    images: [Buffer<u32, Gpu>; 2],
    sums: Buffer<Texel, Gpu>,
    tables: Buffer<Tables, Gpu>,
    in_f32: Plain<kernels::fractal_refine_f32, Gpu>,
    in_f64: Plain<kernels::fractal_refine_f64, Gpu>,
}

impl FractalPlan {
    /// Returns the GPU memory that a plan for `recipe` allocates, leaving out its small tables.
    pub(crate) fn bytes(recipe: &Recipe) -> u64 {
        let pixel_bytes = (2 * size_of::<u32>() + size_of::<Texel>()) as u64;
        if recipe.passes > 1 { recipe.pixels() * pixel_bytes } else { 0 }
    }

    pub(crate) fn new(gpu: &Gpu, recipe: &Recipe) -> Result<Self> {
        needing_gpu_memory(Self::bytes(recipe), || Self::load(gpu, recipe))
    }

    fn load(gpu: &Gpu, recipe: &Recipe) -> Result<Self> {
        let pixels = recipe.pixels() as usize;
        let refiner = || -> Result<_> {
            Ok(Refiner {
                images: [Buffer::new(gpu, pixels)?, Buffer::new(gpu, pixels)?],
                sums: Buffer::new(gpu, pixels)?,
                tables: Buffer::from_slice(gpu, &[*TABLES])?,
                in_f32: Plain::new(gpu, PTX)?,
                in_f64: Plain::new(gpu, PTX)?,
            })
        };
        Ok(Self {
            gpu: gpu.clone(),
            speed: gpu.speed(),
            info: recipe.info,
            gradients: Buffer::from_slice(gpu, &gradient::TABLE)?,
            draw_f32: Plain::new(gpu, PTX)?,
            draw_f64: Plain::new(gpu, PTX)?,
            refiner: (recipe.passes > 1).then(refiner).transpose()?,
            unfinished: Mutex::default(),
        })
    }

    /// Returns the size and format of the images that the plan makes.
    pub fn image_info(&self) -> ImageInfo {
        self.info
    }

    /// Allocates an image for the plan to write. To use your own memory, see [`Gpu::wrap_image`].
    pub fn alloc_image(&self) -> Result<GpuImage> {
        GpuImage::alloc(&self.gpu, self.info)
    }

    /// Queues all passes of `options`, drawing into `target`.
    pub fn run(&self, options: &FractalOptions, target: &GpuImage) -> Result<()> {
        let recipe = Recipe::new(options)?;
        let mut unfinished = self.lock_unfinished();
        *unfinished = None;
        (0..recipe.passes)
            .try_for_each(|pass| self.draw(&recipe, pass, target, &ProgressCounter::default()))
    }

    /// Queues the first pass of `options`, abandoning any image that was being refined.
    pub fn start(&self, options: &FractalOptions, target: &GpuImage) -> Result<()> {
        self.advance(&mut self.lock_unfinished(), (Recipe::new(options)?, 0), target)
    }

    /// Queues the next pass of the image begun by [`Self::start`], or returns `false` if no pass is
    /// left. A pass writes all of `target` and never reads it, so each pass may use a different
    /// target.
    pub fn refine(&self, target: &GpuImage) -> Result<bool> {
        let mut unfinished = self.lock_unfinished();
        let Some(next) = *unfinished else { return Ok(false) };
        self.advance(&mut unfinished, next, target).map(|()| true)
    }

    fn lock_unfinished(&self) -> MutexGuard<'_, Option<(Recipe, u32)>> {
        self.unfinished.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn advance(
        &self,
        unfinished: &mut Option<(Recipe, u32)>,
        (recipe, pass): (Recipe, u32),
        target: &GpuImage,
    ) -> Result<()> {
        self.draw(&recipe, pass, target, &ProgressCounter::default())?;
        *unfinished = (pass + 1 < recipe.passes).then_some((recipe, pass + 1));
        Ok(())
    }

    /// Queues one pass. Unless `pass` is 0, the most recently queued pass must be `pass - 1`.
    pub(super) fn draw(
        &self,
        recipe: &Recipe,
        pass: u32,
        target: &GpuImage,
        meter: &ProgressCounter,
    ) -> Result<()> {
        self.info.require_shape(&recipe.info)?;
        self.gpu.require_image(target, &self.info)?;
        let refiner = self.refiner.as_ref().filter(|_| recipe.passes > 1);
        require!(
            recipe.passes == 1 || refiner.is_some(),
            "the plan was made for a single pass: create it with `passes` above 1"
        );
        let image = |refiner: &Refiner, pass: u32| refiner.images[pass as usize % 2].global();
        let render_target = |Part { corner, first_row, rows }| RenderTarget {
            target: target.memory.global().cast(),
            pitch: target.pitch() as u64 / 4,
            saved: refiner.map_or(Global::at(0), |refiner| image(refiner, pass)),
            gradients: self.gradients.global(),
            size: recipe.size(),
            corner,
            first_row,
            rows,
        };
        let launcher = SlicedLauncher { plan: self, recipe, meter };
        // SAFETY: The target was checked above. The other buffers belong to this plan and have the
        // same size. Each kernel is given its own tile size, and a later pass reads what the
        // previous one wrote on the same stream.
        unsafe {
            let Some(refiner) = refiner.filter(|_| pass > 0) else {
                return if recipe.is_f64 {
                    launcher.launch(&self.draw_f64, TILE, |at| (recipe.scene(0), render_target(at)))
                } else {
                    launcher.launch(&self.draw_f32, TILE, |at| (recipe.scene(0), render_target(at)))
                };
            };
            let history = History {
                image: image(refiner, pass - 1),
                sums: refiner.sums.global(),
                tables: refiner.tables.global(),
                tolerance: recipe.tolerance.into(),
            };
            let Refiner { in_f32, in_f64, .. } = refiner;
            if recipe.is_f64 {
                launcher.launch(in_f64, REFINING_TILE, |at| {
                    (recipe.scene(pass), render_target(at), history)
                })
            } else {
                launcher.launch(in_f32, REFINING_TILE, |at| {
                    (recipe.scene(pass), render_target(at), history)
                })
            }
        }
    }
}

impl Gpu {
    /// Creates a plan on this stream for fractals with the size and format of `options`. The plan
    /// can refine images only if `options` has more than one pass.
    ///
    /// ```
    /// # #[cfg(feature = "emulator")] {
    /// use oxel::{Device, FractalOptions};
    ///
    /// # let gpu = oxel::gpu::Gpu::emulator(0);
    /// let view = FractalOptions::mandelbrot().size(16, 9);
    /// let plan = gpu.plan_fractal(&view)?;
    /// let image = plan.alloc_image()?;
    /// let closer = view.zoom(2.0);
    /// plan.run(&closer, &image)?;
    /// assert_eq!(image.download()?, Device::cpu().fractal(&closer)?);
    /// # }
    /// # Ok::<(), oxel::Error>(())
    /// ```
    pub fn plan_fractal(&self, options: &FractalOptions) -> Result<FractalPlan> {
        FractalPlan::new(self, &Recipe::new(options)?)
    }
}

impl fmt::Debug for FractalPlan {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "FractalPlan({:?} on {})", self.info, self.gpu)
    }
}

/// The fields of a [`RenderTarget`] that differ between the launches of a pass.
struct Part {
    corner: UVec2,
    first_row: u32,
    rows: u32,
}

/// Queues a pass as one launch for each [`Slice`].
struct SlicedLauncher<'a> {
    plan: &'a FractalPlan,
    recipe: &'a Recipe,
    meter: &'a ProgressCounter,
}

impl SlicedLauncher<'_> {
    /// # Safety
    /// Each block of `kernel` must cover `tile` pixels. Given the part that a launch draws, `args`
    /// must return arguments that meet the kernel's safety conditions, with buffers of the recipe's
    /// size.
    unsafe fn launch<K: Kernel<Grid = NoGrid>>(
        &self,
        kernel: &Plain<K, Gpu>,
        tile: UVec2,
        args: impl Fn(Part) -> K::Args,
    ) -> Result<()> {
        let Self { plan, recipe, meter } = *self;
        let Slice { size: slice, tile_rows: rows, .. } = Slice::new(recipe, tile, &plan.speed);
        let size = recipe.size();
        for y in (0..size.y).step_by(slice.y as usize) {
            for x in (0..size.x).step_by(slice.x as usize) {
                let part = UVec2::new(slice.x.min(size.x - x), slice.y.min(size.y - y));
                for first_row in (0..tile.y.min(part.y)).step_by(rows as usize) {
                    let args = args(Part { corner: UVec2::new(x, y), first_row, rows });
                    // SAFETY: The `part` pixels from (x, y) lie within the recipe's size, and the
                    // caller guarantees that `args` has valid buffers of that size.
                    unsafe { kernel.launch_over(part, args)? };
                }
                if meter.is_watched() {
                    plan.gpu.synchronize()?;
                    meter.add(u64::from(part.x) * u64::from(part.y))?;
                }
            }
        }
        Ok(())
    }
}

#[cfg(all(test, feature = "emulator"))]
mod tests {
    use super::*;
    use crate::ops::fractal::Precision;
    use crate::ops::fractal::renderer::Renderer;
    use crate::ops::watchdog::gpus::RTX_3050_LAPTOP;

    /// This Julia set is dust, so every point escapes quickly.
    fn launches_that_draw_part_of_each_tile_match_the_cpu(gpu: &Gpu) {
        let dust = FractalOptions::julia(0.4, 0.4).size(45, 37).precision(Precision::F64);
        let options = dust.iterations(1 << 22).passes(3);
        let recipe = Recipe::new(&options).unwrap();
        assert_eq!(Slice::new(&recipe, TILE, &RTX_3050_LAPTOP).tile_rows, 4);
        let plan =
            FractalPlan { speed: RTX_3050_LAPTOP, ..FractalPlan::new(gpu, &recipe).unwrap() };
        let target = plan.alloc_image().unwrap();
        plan.run(&options, &target).unwrap();
        let expected = Renderer::Cpu.image(&recipe, ProgressCounter::default).unwrap();
        assert_eq!(target.download().unwrap(), expected);
    }

    #[test]
    fn a_small_gpus_launches_on_the_emulator() {
        launches_that_draw_part_of_each_tile_match_the_cpu(&Gpu::emulator(1));
    }

    #[test]
    #[cfg(feature = "cuda")]
    #[ignore = "needs a GPU"]
    fn a_small_gpus_launches_on_cuda() {
        launches_that_draw_part_of_each_tile_match_the_cpu(&Gpu::fastest().unwrap());
    }
}
