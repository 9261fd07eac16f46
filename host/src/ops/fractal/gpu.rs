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

use super::{FractalOptions, Recipe, gradient};
use crate::base::error::needing_gpu_memory;
use crate::base::{Meter, Result, require};
use crate::runtime::{Gpu, GpuImage};
use crate::types::ImageInfo;

const PTX: &str = include_str!("../../../ptx/fractal.ptx");
/// The most steps in `f32` that one launch has for each thread that the card holds at once. They
/// take under a second, and a desktop's driver ends a launch after two.
const LAUNCH_STEPS: u64 = 1 << 22;
/// CUDA's limit on a grid's rows.
const MAX_ROWS: u64 = 65535;

/// Draws any view of either set at one size, on the stream it was planned for.
///
/// It owns the palettes and, if it was planned for more than one pass, 24 bytes for each pixel. So
/// a run allocates nothing, copies nothing to or from the host, and waits for nothing. Runs can be
/// captured in a CUDA graph.
pub struct FractalPlan {
    gpu: Gpu,
    info: ImageInfo,
    gradients: Buffer<u32, Gpu>,
    draw_f32: Plain<kernels::fractal_f32, Gpu>,
    draw_f64: Plain<kernels::fractal_f64, Gpu>,
    refiner: Option<Refiner>,
    /// The picture that has passes to go, and the next one. Threads take turns to queue under its
    /// lock.
    unfinished: Mutex<Option<(Recipe, u32)>>,
}

struct Refiner {
    /// The passes write one and the other in turn.
    pictures: [Buffer<u32, Gpu>; 2],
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
                pictures: [Buffer::new(gpu, pixels)?, Buffer::new(gpu, pixels)?],
                sums: Buffer::new(gpu, pixels)?,
                tables: Buffer::from_slice(gpu, &[*TABLES])?,
                in_f32: Plain::new(gpu, PTX)?,
                in_f64: Plain::new(gpu, PTX)?,
            })
        };
        Ok(Self {
            gpu: gpu.clone(),
            info: recipe.info,
            gradients: Buffer::from_slice(gpu, &gradient::TABLE)?,
            draw_f32: Plain::new(gpu, PTX)?,
            draw_f64: Plain::new(gpu, PTX)?,
            refiner: (recipe.passes > 1).then(refiner).transpose()?,
            unfinished: Mutex::default(),
        })
    }

    /// The size and format of the images that it makes.
    pub fn image_info(&self) -> ImageInfo {
        self.info
    }

    /// Allocates an image for it to write. [`Gpu::wrap_image`] takes the caller's own memory.
    pub fn alloc_image(&self) -> Result<GpuImage> {
        GpuImage::alloc(&self.gpu, self.info)
    }

    /// Queues every pass of `options`, into `target`.
    pub fn run(&self, options: &FractalOptions, target: &GpuImage) -> Result<()> {
        let (recipe, mut unfinished) = (Recipe::new(options)?, self.turn());
        *unfinished = None;
        (0..recipe.passes).try_for_each(|pass| self.draw(&recipe, pass, target, &Meter::default()))
    }

    /// Queues the first pass of `options`, and gives up any picture that was being refined.
    pub fn start(&self, options: &FractalOptions, target: &GpuImage) -> Result<()> {
        self.advance(&mut self.turn(), (Recipe::new(options)?, 0), target)
    }

    /// Queues the next pass of what was started, or returns `false` if there is none. Each pass
    /// writes the whole of its target and reads none of it, so the targets may differ.
    pub fn refine(&self, target: &GpuImage) -> Result<bool> {
        let mut unfinished = self.turn();
        let Some(next) = *unfinished else { return Ok(false) };
        self.advance(&mut unfinished, next, target).map(|()| true)
    }

    fn turn(&self) -> MutexGuard<'_, Option<(Recipe, u32)>> {
        self.unfinished.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn advance(
        &self,
        unfinished: &mut Option<(Recipe, u32)>,
        (recipe, pass): (Recipe, u32),
        target: &GpuImage,
    ) -> Result<()> {
        self.draw(&recipe, pass, target, &Meter::default())?;
        *unfinished = (pass + 1 < recipe.passes).then_some((recipe, pass + 1));
        Ok(())
    }

    /// Queues pass `pass`. The last one that was queued is the one before it, unless it is the
    /// first.
    pub(super) fn draw(
        &self,
        recipe: &Recipe,
        pass: u32,
        target: &GpuImage,
        meter: &Meter,
    ) -> Result<()> {
        self.info.require_shape(&recipe.info)?;
        self.gpu.require_image(target, &self.info)?;
        let refiner = self.refiner.as_ref().filter(|_| recipe.passes > 1);
        require!(recipe.passes == 1 || refiner.is_some(), "the plan was made for a single pass");
        let picture = |refiner: &Refiner, pass: u32| refiner.pictures[pass as usize % 2].global();
        let canvas = |corner| RenderTarget {
            target: target.memory.global().cast(),
            pitch: target.pitch() as u64 / 4,
            saved: refiner.map_or(Global::at(0), |refiner| picture(refiner, pass)),
            gradients: self.gradients.global(),
            size: recipe.size(),
            corner,
        };
        let slices = Slices { gpu: &self.gpu, recipe, meter };
        // SAFETY: The target was checked above, and the rest is this plan's, of the same size. A
        // later pass reads what the one before wrote, on the same stream.
        unsafe {
            let Some(refiner) = refiner.filter(|_| pass > 0) else {
                return if recipe.is_f64 {
                    slices.launch(&self.draw_f64, TILE, |at| (recipe.scene(0), canvas(at)))
                } else {
                    slices.launch(&self.draw_f32, TILE, |at| (recipe.scene(0), canvas(at)))
                };
            };
            let history = History {
                image: picture(refiner, pass - 1),
                sums: refiner.sums.global(),
                tables: refiner.tables.global(),
                tolerance: recipe.tolerance.into(),
            };
            let Refiner { in_f32, in_f64, .. } = refiner;
            if recipe.is_f64 {
                slices.launch(in_f64, REFINING_TILE, |at| (recipe.scene(pass), canvas(at), history))
            } else {
                slices.launch(in_f32, REFINING_TILE, |at| (recipe.scene(pass), canvas(at), history))
            }
        }
    }
}

impl Gpu {
    /// Prepares to draw fractals of the size and format that `options` give, on this stream. It can
    /// refine them if `options` have more than one pass.
    ///
    /// ```
    /// # #[cfg(feature = "emulator")] {
    /// use oxel::{Device, FractalOptions};
    ///
    /// # let gpu = oxel::gpu::Gpu::emulator(0);
    /// let view = FractalOptions::mandelbrot().size(16, 9);
    /// let plan = gpu.plan_fractal(&view)?;
    /// let (picture, closer) = (plan.alloc_image()?, view.zoom(2.0));
    /// plan.run(&closer, &picture)?;
    /// assert_eq!(picture.download()?, Device::cpu().fractal(&closer)?);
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

/// Cuts a pass into launches that are short even if no point escapes.
struct Slices<'a> {
    gpu: &'a Gpu,
    recipe: &'a Recipe,
    meter: &'a Meter,
}

impl Slices<'_> {
    /// # Safety
    /// The kernel's contract, with blocks of `tile`. `args` gets a launch's first pixel.
    unsafe fn launch<K: Kernel<Grid = NoGrid>>(
        &self,
        kernel: &Plain<K, Gpu>,
        tile: UVec2,
        args: impl Fn(UVec2) -> K::Args,
    ) -> Result<()> {
        let Self { gpu, recipe, meter } = *self;
        let slowdown = if recipe.is_f64 { gpu.f64_slowdown() } else { 1 };
        let steps = u64::from(recipe.iterations) * u64::from(slowdown);
        let blocks = (u64::from(kernel.resident_blocks()) * LAUNCH_STEPS / steps).max(1);
        let size = recipe.size();
        let columns = blocks.min(size.x.div_ceil(tile.x).into());
        let slice = UVec2::new(columns as u32, (blocks / columns).min(MAX_ROWS) as u32) * tile;
        for y in (0..size.y).step_by(slice.y as usize) {
            for x in (0..size.x).step_by(slice.x as usize) {
                let part = UVec2::new(slice.x.min(size.x - x), slice.y.min(size.y - y));
                // SAFETY: The contract is the same.
                unsafe { kernel.launch_over(part, args(UVec2::new(x, y)))? };
                if meter.is_watched() {
                    gpu.synchronize()?;
                    meter.add(u64::from(part.x) * u64::from(part.y));
                }
            }
        }
        Ok(())
    }
}
