//! The Kuwahara filter on a GPU, real or emulated.

use std::fmt;

use glam::UVec2;
use oxel_gpu::kuwahara::{
    self as kernels, FloatImage, FlowStrips, KuwaharaJob, LevelImages, PaintSlice, PitchedImage,
};
use oxel_shared::kuwahara::{Brush, KuwaharaConversion, Smoothing};
use oxel_shared::kuwahara::{FLOW_WIDTH, NEAR_REACH, PAINT_TILE, PIXEL_TILE};
use oxel_shared::texel::Texel;
use oxel_std::Global;
use oxel_std::launch::{self, Buffer, Kernel, NoGrid, Plain};

use super::recipe::TensorBlur;
use super::{KuwaharaLevel, KuwaharaOptions, Recipe};
use crate::base::error::needing_gpu_memory;
use crate::base::{Error, ProgressCounter, Result};
use crate::ops::resample::gpu::GpuResampler;
use crate::ops::watchdog::launch_instructions;
use crate::runtime::{DeviceRows, Gpu, GpuImage, GpuSpeed, PlanImages};
use crate::types::{Image, ImageInfo};

const PTX: &str = include_str!("../../../ptx/kuwahara.ptx");
/// The issue slots that one unit of [`Brush::cost`] takes, in the kernels that read shared memory
/// and in the others.
const NEAR_INSTRUCTIONS: f64 = 130.0;
const FAR_INSTRUCTIONS: f64 = 200.0;
/// Taller strips of the flow kernel would hardly overlap less.
const MAX_STRIP_HEIGHT: u32 = 256;

/// Applies the Kuwahara filter to images of one size and format, on the stream it was planned for.
///
/// The plan owns its pyramid, which takes 64 bytes per pixel, so a run allocates nothing, copies
/// nothing to or from the host, and waits for nothing. Runs can be captured in a CUDA graph.
pub struct KuwaharaPlan {
    images: PlanImages,
    conversion: KuwaharaConversion,
    brush: Brush,
    /// The pyramid's levels, finest first.
    stages: Vec<GpuLevel>,
    /// The memory of [`KuwaharaJob::translucent`].
    _translucent: Buffer<u32, Gpu>,
    read: Plain<kernels::kuwahara_read, Gpu>,
    flow: Plain<kernels::kuwahara_flow, Gpu>,
    paint: PaintLauncher,
    write: Plain<kernels::kuwahara_write, Gpu>,
}

type PaintArgs = (KuwaharaJob, Brush, PaintSlice);
/// Launches the given number of blocks of the paint kernel that suits the brush. The arguments must
/// meet that kernel's safety conditions.
type PaintLauncher = Box<dyn Fn(u32, PaintArgs) -> launch::Result<()> + Send + Sync>;

struct GpuLevel {
    job: KuwaharaJob,
    keeps_flow: bool,
    reduce: Option<GpuResampler>,
    strips: FlowStrips,
    /// The launches that finish the flow if its blur is wide.
    wide_blur: Option<(GpuResampler, Plain<kernels::kuwahara_merge, Gpu>)>,
    /// The memory of the level's colour, paint and flow images.
    buffers: [Buffer<Texel, Gpu>; 3],
}

impl KuwaharaPlan {
    /// Returns the GPU memory that a plan for `recipe` allocates.
    pub(crate) fn bytes(recipe: &Recipe) -> u64 {
        let resamplers = recipe
            .stages
            .iter()
            .flat_map(|stage| stage.reduce.iter().chain(stage.blur.resampler()));
        recipe.pixels() * 3 * size_of::<Texel>() as u64
            + resamplers.map(GpuResampler::bytes).sum::<u64>()
    }

    pub(crate) fn new(gpu: &Gpu, recipe: &Recipe) -> Result<Self> {
        let ImageInfo { width, height, .. } = recipe.source;
        if width.checked_mul(height).is_none() {
            let reason = format!("{width}x{height} exceeds the GPU limit of 2³² − 1 pixels");
            return Err(Error::OutOfGpuMemory { needed: Some(Self::bytes(recipe)), reason });
        }
        needing_gpu_memory(Self::bytes(recipe), || Self::load(gpu, recipe))
    }

    fn load(gpu: &Gpu, recipe: &Recipe) -> Result<Self> {
        let nothing = FloatImage { start: Global::at(0), width: 0 };
        let mut coarse = LevelImages { color: nothing, paint: nothing, flow: nothing };
        let make_flow = Plain::new(gpu, PTX)?;
        let translucent = Buffer::from_slice(gpu, &[0])?;
        let mut stages = Vec::new();
        for (k, stage) in recipe.stages.iter().enumerate().rev() {
            let level = stage.level;
            let width = stage.level.size().x.into();
            let buffer = || Buffer::new(gpu, level.pixels() as usize);
            let buffers = [buffer()?, buffer()?, buffer()?];
            let [color, paint, flow] =
                buffers.each_ref().map(|buffer| FloatImage { start: buffer.global(), width });
            let own = LevelImages { color, paint, flow };
            let job = KuwaharaJob { level, own, coarse, translucent: translucent.global() };
            let reduce = stage
                .reduce
                .as_ref()
                .map(|resampler| GpuResampler::new(gpu, resampler))
                .transpose()?;
            let (smoothing, wide_blur) = match &stage.blur {
                TensorBlur::Short(smoothing) => (*smoothing, None),
                TensorBlur::Wide(blur) => {
                    (Smoothing::NONE, Some((GpuResampler::new(gpu, blur)?, Plain::new(gpu, PTX)?)))
                }
            };
            let height = strip_height(level.size(), make_flow.resident_blocks());
            let merges = (level.has_coarse() && wide_blur.is_none()).into();
            let strips = FlowStrips { height, smoothing, merges };
            let keeps_flow = recipe.keeps_flow(k);
            stages.insert(0, GpuLevel { job, keeps_flow, reduce, strips, wide_blur, buffers });
            coarse = job.own;
        }
        let Recipe { conversion, brush, .. } = *recipe;
        let tile = (PAINT_TILE + 2 * brush.reach).element_product() * size_of::<Texel>() as u32;
        let paint = match (brush.reach <= NEAR_REACH, brush.axes) {
            (true, 4) => painter::<kernels::kuwahara_near_8>(gpu, tile),
            (true, _) => painter::<kernels::kuwahara_near_4>(gpu, tile),
            (false, 4) => painter::<kernels::kuwahara_far_8>(gpu, 0),
            (false, _) => painter::<kernels::kuwahara_far_4>(gpu, 0),
        }?;
        Ok(Self {
            images: PlanImages::new(gpu, recipe.source, recipe.target),
            conversion,
            brush,
            stages,
            _translucent: translucent,
            read: Plain::new(gpu, PTX)?,
            flow: make_flow,
            paint,
            write: Plain::new(gpu, PTX)?,
        })
    }

    /// Returns the size and format of the images that the plan makes.
    pub fn image_info(&self) -> ImageInfo {
        self.images.target
    }

    /// Allocates an image for the plan to write. To use your own memory, see [`Gpu::wrap_image`].
    pub fn alloc_image(&self) -> Result<GpuImage> {
        self.images.alloc_target()
    }

    /// Queues the filtering of `source` into `target`. The two must not overlap.
    pub fn run(&self, source: &GpuImage, target: &GpuImage) -> Result<()> {
        self.run_watched(source, target, &ProgressCounter::default())
    }

    fn run_watched(
        &self,
        source: &GpuImage,
        target: &GpuImage,
        meter: &ProgressCounter,
    ) -> Result<()> {
        let _lock = self.images.enter(source, target)?;
        let [source, target] = [source, target].map(|image| PitchedImage {
            start: image.memory.global(),
            pitch: image.pitch() as u64,
        });
        let finest = self.stages[0].job;
        // SAFETY: `enter` has checked the source and the target. The other images belong to this
        // plan, and each has its level's size. The launches run in order on one stream, so each
        // reads what earlier ones have written.
        unsafe {
            self.read.launch(tiles(&finest, PIXEL_TILE), (finest, self.conversion, source))?;
            for GpuLevel { job, reduce, .. } in &self.stages {
                if let Some(reduce) = reduce {
                    reduce.run(rows(job.own.paint), rows(job.coarse.paint))?;
                }
            }
            for stage @ GpuLevel { job, strips, wide_blur, .. } in self.stages.iter().rev() {
                let strip = UVec2::new(FLOW_WIDTH, strips.height);
                self.flow.launch(tiles(job, strip), (*job, *strips))?;
                if let Some((blur, merge)) = wide_blur {
                    blur.run(rows(job.own.flow), rows(job.own.paint))?;
                    merge.launch(tiles(job, PIXEL_TILE), (*job,))?;
                }
                self.paint_in_slices(stage, meter)?;
            }
            Ok(self
                .write
                .launch(tiles(&finest, PIXEL_TILE), (finest, self.conversion, source, target))?)
        }
    }

    /// # Safety
    /// The launches that write this level's colour and flow, and the coarser level's paint, must
    /// already be queued.
    unsafe fn paint_in_slices(&self, stage: &GpuLevel, meter: &ProgressCounter) -> Result<()> {
        let all = tiles(&stage.job, PAINT_TILE);
        let keeps_flow = stage.keeps_flow.into();
        let slice = tiles_per_launch(&self.brush, &self.images.gpu.speed());
        let pixels = |tiles: u32| {
            (u128::from(stage.job.level.pixels()) * u128::from(tiles) / u128::from(all)) as u64
        };
        for first in (0..all).step_by(slice as usize) {
            let count = (all - first).min(slice);
            (self.paint)(count, (stage.job, self.brush, PaintSlice { first, keeps_flow }))?;
            if meter.is_watched() {
                self.images.gpu.synchronize()?;
                meter.add(pixels(first + count) - pixels(first))?;
            }
        }
        Ok(())
    }
}

impl Gpu {
    /// Creates a plan on this stream for applying the Kuwahara filter to images like `image`.
    ///
    /// ```
    /// # #[cfg(feature = "emulator")] {
    /// use oxel::{Format, Image, ImageInfo, KuwaharaOptions};
    ///
    /// # let gpu = oxel::gpu::Gpu::emulator(0);
    /// let flat = gpu.upload(&Image::new(ImageInfo::new(3, 1, Format::R8)?, vec![90; 3])?)?;
    /// let plan = gpu.plan_kuwahara(flat.info(), &KuwaharaOptions::new())?;
    /// let painted = plan.alloc_image()?;
    /// plan.run(&flat, &painted)?;
    /// assert_eq!(*painted.download()?.packed(), [90; 3]);
    /// # }
    /// # Ok::<(), oxel::Error>(())
    /// ```
    pub fn plan_kuwahara(
        &self,
        image: ImageInfo,
        options: &KuwaharaOptions,
    ) -> Result<KuwaharaPlan> {
        KuwaharaPlan::new(self, &Recipe::new(image, options)?)
    }
}

impl fmt::Debug for KuwaharaPlan {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "KuwaharaPlan({})", self.images)
    }
}

/// Estimates the kernels' time on a GPU of the given speed.
pub fn seconds(recipe: &Recipe, speed: &GpuSpeed) -> f64 {
    recipe.pixels() as f64 * pixel_instructions(&recipe.brush)
        / speed.instructions_per_second(false)
}

fn pixel_instructions(brush: &Brush) -> f64 {
    brush.cost() * if brush.reach <= NEAR_REACH { NEAR_INSTRUCTIONS } else { FAR_INSTRUCTIONS }
}

fn tiles_per_launch(brush: &Brush, speed: &GpuSpeed) -> u32 {
    let tile = pixel_instructions(brush) * f64::from(PAINT_TILE.element_product());
    ((launch_instructions(speed, false) / tile) as u32).max(1)
}

fn painter<K: Kernel<Grid = NoGrid, Args = PaintArgs>>(
    gpu: &Gpu,
    shared: u32,
) -> Result<PaintLauncher> {
    let kernel = Plain::<K, _>::new(gpu, PTX)?.with_shared_bytes(shared)?;
    // SAFETY: Only `paint_in_slices` calls this closure, and it passes the brush that the kernel
    // and its shared memory were chosen for.
    Ok(Box::new(move |blocks, args| unsafe { kernel.launch(blocks, args) }))
}

/// Returns the strip height at which all blocks of the flow kernel can run at once. Taller strips
/// would leave part of the GPU idle, and shorter ones overlap more.
fn strip_height(size: UVec2, resident_blocks: u32) -> u32 {
    let strips_per_column = (resident_blocks / size.x.div_ceil(FLOW_WIDTH)).max(1);
    size.y.div_ceil(strips_per_column).min(MAX_STRIP_HEIGHT)
}

fn tiles(job: &KuwaharaJob, tile: UVec2) -> u32 {
    let size = job.level.size();
    size.x.div_ceil(tile.x) * size.y.div_ceil(tile.y)
}

fn rows(image: FloatImage) -> DeviceRows {
    DeviceRows::of_sums(image.start, image.width as u32)
}

/// Uploads `image`, filters it, and downloads the result, along with the levels if the recipe asks
/// for them.
pub fn make(
    gpu: &Gpu,
    image: &Image,
    recipe: &Recipe,
    meter: &ProgressCounter,
) -> Result<(Image<'static>, Vec<KuwaharaLevel>)> {
    let bytes = KuwaharaPlan::bytes(recipe) + recipe.transfer_bytes() as u64;
    let (plan, source, target) = needing_gpu_memory(bytes, || {
        let plan = KuwaharaPlan::new(gpu, recipe)?;
        let target = plan.alloc_image()?;
        Ok((plan, gpu.upload(image)?, target))
    })?;
    plan.run_watched(&source, &target, meter)?;
    let level = |GpuLevel { job, buffers: [_, paint, flow], .. }: &GpuLevel| {
        KuwaharaLevel::new(recipe, job.level.size(), &paint.to_vec()?, &flow.to_vec()?)
    };
    let levels = plan.stages.iter().filter(|_| recipe.with_levels).map(level);
    Ok((target.download()?, levels.collect::<Result<_>>()?))
}

#[cfg(test)]
mod tests {
    use std::f64::consts::FRAC_PI_2;

    use super::*;
    use crate::ops::watchdog::gpus::{GTX_1650, H200, RTX_3050_LAPTOP};

    /// An H200 takes 27 ms for 2.8 million pixels at radius 32, where a pair costs the most.
    #[test]
    fn no_launch_nears_the_watchdog_on_a_small_gpu() {
        let pair_lane_cycles = 27e-3 * 16896.0 * 1.98e9 / (2.76e6 * FRAC_PI_2 * 32.0 * 32.0);
        for speed in [GTX_1650, RTX_3050_LAPTOP, H200] {
            for (radius, eccentricity) in [(1.0, 0.0), (5.0, 1.0), (20.0, 0.0), (64.0, 4.0)] {
                let tiles =
                    tiles_per_launch(&Brush::new(radius, eccentricity, 8, 8.0, 0.02), &speed);
                let pixels = f64::from(tiles) * f64::from(PAINT_TILE.element_product());
                let lane_cycles = pixels * FRAC_PI_2 * radius * radius * pair_lane_cycles;
                let seconds = lane_cycles / (f64::from(speed.lanes) * speed.clock);
                assert!((0.05..0.5).contains(&seconds), "{speed:?}, {radius}: {seconds}");
            }
        }
    }
}
