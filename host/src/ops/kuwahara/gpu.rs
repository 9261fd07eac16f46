//! The Kuwahara filter on a GPU, real or emulated.

use std::fmt;

use glam::UVec2;
use oxel_gpu::kuwahara::{
    self as kernels, FloatImage, KuwaharaJob, LevelImages, PaintSlice, PitchedImage,
};
use oxel_shared::kuwahara::{Brush, KuwaharaConversion, NEAR_REACH, PAINT_TILE, PIXEL_TILE};
use oxel_shared::texel::Texel;
use oxel_std::Global;
use oxel_std::launch::{self, Buffer, Kernel, NoGrid, Plain};

use super::{KuwaharaLevel, KuwaharaOptions, Recipe};
use crate::base::error::needing_gpu_memory;
use crate::base::{Meter, Result};
use crate::ops::resample::gpu::GpuStep;
use crate::runtime::{Gpu, GpuImage, Route, Rows};
use crate::types::{Image, ImageInfo};

const PTX: &str = include_str!("../../../ptx/kuwahara.ptx");
/// The most pairs of neighbours that one launch sums. A small card takes a quarter of a second for
/// them, and a desktop's driver ends a launch after two.
const LAUNCH_PAIRS: f64 = 2e9;

/// Paints images of one size and format, on the stream it was planned for.
///
/// It owns its pyramid, of 64 bytes for each pixel, so a run allocates nothing, copies nothing to
/// or from the host, and waits for nothing. Runs can be captured in a CUDA graph.
pub struct KuwaharaPlan {
    route: Route,
    ends: KuwaharaConversion,
    brush: Brush,
    /// The finest first.
    stages: Vec<Stage>,
    read: Plain<kernels::kuwahara_read, Gpu>,
    blend: Plain<kernels::kuwahara_blend, Gpu>,
    gradients: Plain<kernels::kuwahara_gradients, Gpu>,
    paint: Paint,
    write: Plain<kernels::kuwahara_write, Gpu>,
}

type PaintArgs = (KuwaharaJob, Brush, PaintSlice);
/// Launches so many blocks of the kernel that suits the brush, under its contract.
type Paint = Box<dyn Fn(u32, PaintArgs) -> launch::Result<()> + Send + Sync>;

struct Stage {
    job: KuwaharaJob,
    keeps_flow: bool,
    reduce: Option<GpuStep>,
    smooth: GpuStep,
    /// The colour, the paint and the flow.
    buffers: [Buffer<Texel, Gpu>; 3],
}

impl KuwaharaPlan {
    /// Returns the GPU memory that a plan for `recipe` allocates.
    pub(crate) fn bytes(recipe: &Recipe) -> u64 {
        let steps =
            recipe.stages.iter().flat_map(|stage| stage.reduce.iter().chain([&stage.smooth]));
        recipe.pixels() * 3 * size_of::<Texel>() as u64 + steps.map(GpuStep::bytes).sum::<u64>()
    }

    pub(crate) fn new(gpu: &Gpu, recipe: &Recipe) -> Result<Self> {
        needing_gpu_memory(Self::bytes(recipe), || Self::load(gpu, recipe))
    }

    fn load(gpu: &Gpu, recipe: &Recipe) -> Result<Self> {
        let nothing = FloatImage { start: Global::at(0), width: 0 };
        let mut coarse = LevelImages { color: nothing, paint: nothing, flow: nothing };
        let mut stages = Vec::new();
        for (k, stage) in recipe.stages.iter().enumerate().rev() {
            let (level, width) = (stage.level, stage.level.size().x.into());
            let buffer = || Buffer::new(gpu, level.pixels() as usize);
            let buffers = [buffer()?, buffer()?, buffer()?];
            let [color, paint, flow] =
                buffers.each_ref().map(|buffer| FloatImage { start: buffer.global(), width });
            let job = KuwaharaJob { level, own: LevelImages { color, paint, flow }, coarse };
            let reduce = stage.reduce.as_ref().map(|step| GpuStep::new(gpu, step)).transpose()?;
            let (smooth, keeps_flow) = (GpuStep::new(gpu, &stage.smooth)?, recipe.keeps_flow(k));
            stages.insert(0, Stage { job, keeps_flow, reduce, smooth, buffers });
            coarse = job.own;
        }
        let Recipe { ends, brush, .. } = *recipe;
        let tile = (PAINT_TILE + 2 * brush.reach).element_product() * size_of::<Texel>() as u32;
        let paint = match (brush.reach <= NEAR_REACH, brush.axes) {
            (true, 4) => painter::<kernels::kuwahara_near_8>(gpu, tile),
            (true, _) => painter::<kernels::kuwahara_near_4>(gpu, tile),
            (false, 4) => painter::<kernels::kuwahara_far_8>(gpu, 0),
            (false, _) => painter::<kernels::kuwahara_far_4>(gpu, 0),
        }?;
        Ok(Self {
            route: Route::new(gpu, recipe.source, recipe.target),
            ends,
            brush,
            stages,
            read: Plain::new(gpu, PTX)?,
            blend: Plain::new(gpu, PTX)?,
            gradients: Plain::new(gpu, PTX)?,
            paint,
            write: Plain::new(gpu, PTX)?,
        })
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
        self.run_watched(source, target, &Meter::default())
    }

    fn run_watched(&self, source: &GpuImage, target: &GpuImage, meter: &Meter) -> Result<()> {
        let _turn = self.route.enter(source, target)?;
        let [source, target] = [source, target].map(|image| PitchedImage {
            start: image.memory.global(),
            pitch: image.pitch() as u64,
        });
        let finest = self.stages[0].job;
        // SAFETY: The images were checked above, and the other pictures are this plan's, each of
        // its level's size. The launches follow each other on one stream, in the order of the
        // steps.
        unsafe {
            self.read.launch(tiles(&finest, PIXEL_TILE), (finest, self.ends, source))?;
            for Stage { job, reduce, .. } in &self.stages {
                if let Some(reduce) = reduce {
                    reduce.run(rows(job.own.color), rows(job.coarse.color))?;
                }
            }
            for stage @ Stage { job, smooth, .. } in self.stages.iter().rev() {
                if job.level.has_coarse() {
                    self.blend.launch(tiles(job, PIXEL_TILE), (*job,))?;
                }
                self.gradients.launch(tiles(job, PIXEL_TILE), (*job,))?;
                smooth.run(rows(job.own.paint), rows(job.own.flow))?;
                self.paint_in_slices(stage, meter)?;
            }
            Ok(self
                .write
                .launch(tiles(&finest, PIXEL_TILE), (finest, self.ends, source, target))?)
        }
    }

    /// # Safety
    /// The level's colour and flow have been queued, and so has the coarser level's painting.
    unsafe fn paint_in_slices(&self, stage: &Stage, meter: &Meter) -> Result<()> {
        let (all, keeps_flow) = (tiles(&stage.job, PAINT_TILE), stage.keeps_flow.into());
        let slice = LAUNCH_PAIRS / (self.brush.cost() * f64::from(PAINT_TILE.element_product()));
        let pixels = |tiles: u32| {
            (u128::from(stage.job.level.pixels()) * u128::from(tiles) / u128::from(all)) as u64
        };
        for first in (0..all).step_by(slice as usize) {
            let count = (all - first).min(slice as u32);
            (self.paint)(count, (stage.job, self.brush, PaintSlice { first, keeps_flow }))?;
            if meter.is_watched() {
                self.route.gpu.synchronize()?;
                meter.add(pixels(first + count) - pixels(first));
            }
        }
        Ok(())
    }
}

impl Gpu {
    /// Prepares to paint images like `image` on this stream.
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
        write!(f, "KuwaharaPlan({})", self.route)
    }
}

fn painter<K: Kernel<Grid = NoGrid, Args = PaintArgs>>(gpu: &Gpu, shared: u32) -> Result<Paint> {
    let kernel = Plain::<K, _>::new(gpu, PTX)?.with_shared_bytes(shared)?;
    // SAFETY: Only `paint_in_slices` calls it, with the brush that it was picked and sized for.
    Ok(Box::new(move |blocks, args| unsafe { kernel.launch(blocks, args) }))
}

fn tiles(job: &KuwaharaJob, tile: UVec2) -> u32 {
    let size = job.level.size();
    size.x.div_ceil(tile.x) * size.y.div_ceil(tile.y)
}

fn rows(picture: FloatImage) -> Rows {
    Rows::of_sums(picture.start, picture.width as u32)
}

/// From the host and back.
pub fn make(
    gpu: &Gpu,
    image: &Image,
    recipe: &Recipe,
    meter: &Meter,
) -> Result<(Image<'static>, Vec<KuwaharaLevel>)> {
    let bytes = KuwaharaPlan::bytes(recipe) + recipe.transfer_bytes() as u64;
    let (plan, source, target) = needing_gpu_memory(bytes, || {
        let plan = KuwaharaPlan::new(gpu, recipe)?;
        let target = plan.alloc_image()?;
        Ok((plan, gpu.upload(image)?, target))
    })?;
    plan.run_watched(&source, &target, meter)?;
    let level = |Stage { job, buffers: [_, paint, flow], .. }: &Stage| {
        KuwaharaLevel::new(recipe, job.level.size(), &paint.to_vec()?, &flow.to_vec()?)
    };
    let levels = plan.stages.iter().filter(|_| recipe.with_levels).map(level);
    Ok((target.download()?, levels.collect::<Result<_>>()?))
}
