//! [`Device`], which runs each operation on the CPU or on a GPU.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use oxel_shared::tessellate::Curve;
use rayon::prelude::*;

use super::auto::Auto;
use super::chosen::ChosenGpu;
use super::cores::Cores;
use super::cost::Cost;
use crate::base::prefetch::prefetch;
use crate::base::{Error, Progress, ProgressCounter, Result, require};
use crate::ops::compress;
use crate::ops::fallback::Fallback;
use crate::ops::fractal::renderer::Renderer;
use crate::ops::fractal::{self, FractalOptions};
use crate::ops::kuwahara::{self, KuwaharaLevel, KuwaharaOptions};
use crate::ops::resample::{self, ResampleOptions};
use crate::ops::tessellate::{self, TessellateOptions};
use crate::runtime::{Gpu, StreamPool};
use crate::texture::bake::Bake;
use crate::texture::options::MipOptions;
use crate::texture::plan;
use crate::types::{Alpha, Chain, Image, ImageInfo, PixelOptions, Polylines};

/// The assumed length of a video, for deciding whether a GPU is worth opening.
const ASSUMED_VIDEO_FRAMES: usize = 100;

/// Runs operations on images and curves in host memory, on the CPU or on a GPU. Every back end
/// produces the same bytes.
///
/// CPU work runs in the current rayon pool. To choose the pool, call from within
/// `ThreadPool::install`.
#[derive(Clone)]
pub struct Device {
    choice: BackEndChoice,
    pub(crate) progress: Progress,
    notice: Arc<dyn Fn(&Error) + Send + Sync>,
    /// The cores of the batch that this device works for, of which each caller holds one.
    cores: Option<Arc<Cores>>,
    /// The number of jobs that the caller runs at once in one thread pool.
    jobs: usize,
}

#[derive(Clone, Debug)]
enum BackEndChoice {
    Auto(Arc<Auto>),
    Cpu,
    Gpu(Arc<ChosenGpu>),
}

impl Device {
    fn new(choice: BackEndChoice) -> Self {
        Self {
            choice,
            progress: Progress::default(),
            notice: Arc::new(|_| ()),
            cores: None,
            jobs: 1,
        }
    }

    /// Returns a device that picks the faster back end for each job.
    ///
    /// It opens a GPU only when that saves more time than it costs, either on one job or summed
    /// over the jobs that this device and its clones have run so far. If the GPU runs out of
    /// memory, the job falls back to the CPU.
    pub fn auto() -> Self {
        Self::new(BackEndChoice::Auto(Arc::default()))
    }

    /// Returns a device that runs everything on the CPU.
    pub fn cpu() -> Self {
        Self::new(BackEndChoice::Cpu)
    }

    /// Opens the fastest NVIDIA GPU. If there is none, the error says why.
    #[cfg(feature = "cuda")]
    pub fn cuda() -> Result<Self> {
        Gpu::fastest().map(Self::from)
    }

    /// Returns a device that calls `open` when its GPU is first needed.
    #[cfg(feature = "cli")]
    pub(crate) fn deferred(open: impl FnOnce() -> Result<Gpu> + Send + 'static) -> Self {
        Self::new(BackEndChoice::Gpu(Arc::new(ChosenGpu::deferred(open))))
    }

    /// Returns a clone that lends the caller's core to another thread while the GPU runs a job.
    #[cfg(feature = "batch")]
    pub(crate) fn sharing(&self, cores: &Arc<Cores>) -> Self {
        Self { cores: Some(cores.clone()), ..self.clone() }
    }

    /// Returns a clone for `jobs` that run at once on the current pool's threads. Those hold none
    /// of a batch's cores, and report no progress of their own.
    #[cfg(feature = "batch")]
    pub(crate) fn for_jobs(&self, jobs: usize) -> Self {
        Self { cores: None, progress: self.progress.without_callback(), jobs, ..self.clone() }
    }

    /// Opens a deferred GPU, or waits for the thread that is opening it.
    #[cfg(feature = "batch")]
    pub(crate) fn open(&self) -> Result<()> {
        match &self.choice {
            BackEndChoice::Gpu(gpu) => gpu.pool().map(drop),
            BackEndChoice::Auto(_) | BackEndChoice::Cpu => Ok(()),
        }
    }

    /// Returns the work, if any, that gets a GPU ready for [`Self::mip`]. It is meant for another
    /// thread, during the `decode_seconds` that remain until the image has its pixels.
    #[cfg(feature = "batch")]
    pub(crate) fn mip_warm_up(
        &self,
        image: ImageInfo,
        options: MipOptions,
        decode_seconds: f64,
    ) -> Option<impl FnOnce() + Send> {
        let is_cold = match &self.choice {
            BackEndChoice::Auto(auto) => auto.is_cold(),
            BackEndChoice::Cpu => false,
            BackEndChoice::Gpu(gpu) => gpu.is_cold(),
        };
        let bake = is_cold.then(|| Bake::new(image, &options.clamp(true)))?.ok()?;
        let cost = Cost::of_bake(&bake);
        if matches!(self.choice, BackEndChoice::Auto(_))
            && !super::auto::repays_opening(cost.saving(None), decode_seconds)
        {
            return None;
        }
        Some(move || {
            let pool = match &self.choice {
                BackEndChoice::Auto(auto) => auto.open_early(&cost, decode_seconds, &*self.notice),
                BackEndChoice::Cpu => None,
                BackEndChoice::Gpu(gpu) => gpu.pool().ok(),
            };
            pool.inspect(|pool| pool.warm_up(|gpu| plan::load_kernels(gpu, &bake)));
        })
    }

    /// Sets a progress callback, which receives a fraction that rises to 1. It may be called from
    /// any thread.
    ///
    /// Progress is reported for the Kuwahara filter on one image, for a single fractal, and for
    /// compression on the CPU.
    pub fn with_progress(self, report: impl Fn(f64) + Send + Sync + 'static) -> Self {
        Self { progress: self.progress.with_callback(report), ..self }
    }

    /// Makes operations stop with [`Error::Cancelled`] once `cancel` is set, usually within a
    /// second. A bake that is already queued on a GPU finishes, and so does the reading or writing
    /// of a file. The iterators of frames and passes are stopped by dropping them.
    ///
    /// ```
    /// use std::sync::Arc;
    ///
    /// use oxel::{Device, Error, FractalOptions};
    ///
    /// let device = Device::cpu().with_cancel(Arc::new(true.into()));
    /// assert!(matches!(device.fractal(&FractalOptions::mandelbrot()), Err(Error::Cancelled)));
    /// ```
    pub fn with_cancel(self, cancel: Arc<AtomicBool>) -> Self {
        Self { progress: self.progress.with_cancel(cancel), ..self }
    }

    /// Sets a callback that receives the reason whenever [`Self::auto`] falls back from a GPU to
    /// the CPU. It may be called from any thread.
    pub fn with_fallback_notice(self, notice: impl Fn(&Error) + Send + Sync + 'static) -> Self {
        Self { notice: Arc::new(notice), ..self }
    }

    /// Makes `image`'s mip chain.
    ///
    /// ```
    /// use oxel::{Device, Format, Image, ImageInfo, MipOptions};
    ///
    /// let row = Image::new(ImageInfo::new(5, 1, Format::R8)?, vec![0, 0, 0, 0, 250])?;
    /// let chain = Device::cpu().mip(&row, &MipOptions::new())?;
    /// let lower = Vec::from_iter(chain.levels().skip(1).map(|level| level.bytes.to_vec()));
    /// assert_eq!(lower, [vec![0, 100], vec![50]]);
    /// # Ok::<(), oxel::Error>(())
    /// ```
    pub fn mip(&self, image: &Image, options: &MipOptions) -> Result<Chain> {
        let mut options = options.clone();
        options.pixels = options.pixels_for(image.info().format);
        let image = &*image.converted_for(&mut options.pixels)?;
        if options.compression().is_some_and(|options| options.checks_range()) {
            let rows = (0..image.info().height).into_par_iter().map(|y| image.row(y));
            options.clamps = compress::is_in_unit_range(image.info().format, rows);
        }
        let bake = Arc::new(Bake::new(image.info(), &options)?);
        self.try_pooled(Cost::of_bake(&bake), |gpu| plan::make(gpu, image, &options, &bake))
            .unwrap_or_else(|| bake.run_on_cpu(image, &self.progress))
    }

    /// Resizes, blurs or convolves `image`.
    ///
    /// ```
    /// use oxel::{Device, Filter, Format, Image, ImageInfo, ResampleOptions, Size};
    ///
    /// let stripes = Image::new(ImageInfo::new(4, 1, Format::R8)?, vec![0, 200, 0, 100])?;
    /// let options = ResampleOptions::resize(Size::Width(2), Filter::Box);
    /// assert_eq!(*Device::cpu().resample(&stripes, &options)?.packed(), [100, 50]);
    /// # Ok::<(), oxel::Error>(())
    /// ```
    pub fn resample(&self, image: &Image, options: &ResampleOptions) -> Result<Image<'static>> {
        let mut options = options.clone();
        let image = &*image.converted_for(&mut options.pixels)?;
        let recipe = resample::Recipe::new(image.info(), &options)?;
        let cost = Cost::new(resample::cpu::make_seconds(image, &recipe), recipe.transfer_bytes());
        let mut output = self
            .try_pooled(cost, |gpu| resample::gpu::make(gpu, image, &recipe))
            .unwrap_or_else(|| resample::cpu::make(image, &recipe, &self.progress))?;
        output.made_for = recipe.file;
        Ok(output)
    }

    /// Applies the anisotropic Kuwahara filter, which turns `image` into a painting whose strokes
    /// follow its edges.
    ///
    /// ```
    /// use oxel::{Device, Format, Image, ImageInfo, KuwaharaOptions};
    ///
    /// let speck = Image::new(ImageInfo::new(5, 1, Format::R8)?, vec![90, 90, 96, 90, 90])?;
    /// let painted = Device::cpu().kuwahara(&speck, &KuwaharaOptions::new())?;
    /// assert!(painted.packed().iter().all(|value| (90..=92).contains(value)));
    /// # Ok::<(), oxel::Error>(())
    /// ```
    pub fn kuwahara(&self, image: &Image, options: &KuwaharaOptions) -> Result<Image<'static>> {
        Ok(self.run_kuwahara(image, options, false)?.0)
    }

    /// Runs [`Self::kuwahara`], and also returns images of each pyramid level, finest first.
    ///
    /// ```
    /// use oxel::{Device, Format, Image, ImageInfo, KuwaharaOptions};
    ///
    /// let flat = Image::new(ImageInfo::new(8, 8, Format::R8)?, vec![90; 64])?;
    /// let (_, levels) = Device::cpu().kuwahara_levels(&flat, &KuwaharaOptions::new().levels(2))?;
    /// assert_eq!(levels.len(), 2);
    /// # Ok::<(), oxel::Error>(())
    /// ```
    pub fn kuwahara_levels(
        &self,
        image: &Image,
        options: &KuwaharaOptions,
    ) -> Result<(Image<'static>, Vec<KuwaharaLevel>)> {
        self.run_kuwahara(image, options, true)
    }

    /// Runs [`Self::kuwahara`] on each of `frames`, which must all match `info`. The frames reuse
    /// one pyramid.
    ///
    /// Reading, uploading, filtering and downloading each have their own thread, so they overlap.
    /// They run a few frames ahead of the caller. CPU work runs in rayon's global pool. If there is
    /// an error, the iterator yields the earlier frames, then the error, and then ends.
    ///
    /// ```
    /// use oxel::{Device, Format, Image, ImageInfo, KuwaharaOptions};
    ///
    /// let info = ImageInfo::new(2, 2, Format::R8)?;
    /// let frames = [10, 20].into_iter().map(move |grey| Image::new(info, vec![grey; 4]));
    /// let mut painted = Device::cpu().kuwahara_frames(info, frames, &KuwaharaOptions::new())?;
    /// assert_eq!(*painted.nth(1).unwrap()?.packed(), [20; 4]);
    /// # Ok::<(), oxel::Error>(())
    /// ```
    pub fn kuwahara_frames<F>(
        &self,
        info: ImageInfo,
        frames: F,
        options: &KuwaharaOptions,
    ) -> Result<impl Iterator<Item = Result<Image<'static>>> + Send + use<F>>
    where
        F: Iterator<Item = Result<Image<'static>>> + Send + 'static,
    {
        let recipe = kuwahara::Recipe::new(info, options)?;
        // The recipe already handles the alpha mode of `info`, so convert only the colour profile.
        let mut pixels = PixelOptions { alpha: Some(Alpha::Independent), ..options.pixels };
        let frames = frames.map(move |frame| Ok(frame?.converted_for(&mut pixels)?.into_owned()));
        let seconds = ASSUMED_VIDEO_FRAMES as f64 * kuwahara::cpu::seconds(&recipe);
        let bytes = recipe.transfer_bytes().saturating_mul(ASSUMED_VIDEO_FRAMES);
        let kernel_seconds =
            |speed: &_| ASSUMED_VIDEO_FRAMES as f64 * kuwahara::gpu::seconds(&recipe, speed);
        let cost = Cost { kernel_seconds: Box::new(kernel_seconds), ..Cost::new(seconds, bytes) };
        match self.try_gpu(cost, |gpu| kuwahara::frames::GpuFramePipeline::new(gpu, &recipe)) {
            Some(ready) => ready?.run(recipe, frames, self.fallback()),
            None => kuwahara::frames::on_cpu(recipe, frames),
        }
    }

    fn run_kuwahara(
        &self,
        image: &Image,
        options: &KuwaharaOptions,
        with_levels: bool,
    ) -> Result<(Image<'static>, Vec<KuwaharaLevel>)> {
        let mut options = options.clone();
        let image = &*image.converted_for(&mut options.pixels)?;
        let recipe =
            kuwahara::Recipe { with_levels, ..kuwahara::Recipe::new(image.info(), &options)? };
        let file = recipe.file;
        let pixels = recipe.pixels();
        let meter = || self.progress.meter(pixels);
        let cost = Cost {
            kernel_seconds: Box::new(|speed| kuwahara::gpu::seconds(&recipe, speed)),
            ..Cost::new(kuwahara::cpu::seconds(&recipe), recipe.transfer_bytes())
        };
        let (mut output, levels) = self
            .try_gpu(cost, |gpu| kuwahara::gpu::make(gpu, image, &recipe, &meter()))
            .unwrap_or_else(|| kuwahara::cpu::make(image, recipe, &meter()))?;
        output.made_for = file;
        Ok((output, levels))
    }

    /// Draws a Mandelbrot or a Julia set.
    ///
    /// ```
    /// use oxel::{Device, FractalOptions, Palette};
    ///
    /// // From c = 1, z goes 0, 1, 2, 5.
    /// let point = FractalOptions::mandelbrot().size(1, 1).center(1.0, 0.0);
    /// let count = Device::cpu().fractal(&point.palette(Palette::Counts))?;
    /// assert_eq!(*count.packed(), 3_f32.to_le_bytes());
    /// # Ok::<(), oxel::Error>(())
    /// ```
    pub fn fractal(&self, options: &FractalOptions) -> Result<Image<'static>> {
        let recipe = fractal::Recipe::new(options)?;
        let meter = || self.progress.meter(recipe.pixels() * u64::from(recipe.passes));
        self.renderer(&recipe, 1, 1)?.image(&recipe, meter)
    }

    /// Runs [`Self::fractal`], and yields the image after each pass. A pass is computed only when
    /// the iterator is advanced.
    ///
    /// ```
    /// use oxel::{Device, FractalOptions};
    ///
    /// let device = Device::cpu();
    /// let view = FractalOptions::mandelbrot().size(32, 18).passes(4);
    /// assert_eq!(device.fractal_passes(&view)?.last().unwrap()?, device.fractal(&view)?);
    /// # Ok::<(), oxel::Error>(())
    /// ```
    pub fn fractal_passes(
        &self,
        options: &FractalOptions,
    ) -> Result<impl Iterator<Item = Result<Image<'static>>> + Send + use<>> {
        let recipe = fractal::Recipe::new(options)?;
        Ok(self.renderer(&recipe, 1, recipe.passes as usize)?.passes(recipe))
    }

    /// Runs [`Self::fractal`] for each of `frames`, which must all have the same size. Every
    /// frame's options are checked before any is drawn.
    ///
    /// Another thread draws the next frame while the caller uses the current one. CPU work runs in
    /// rayon's global pool. The iterator ends after an error.
    ///
    /// ```
    /// use oxel::{Device, FractalOptions};
    ///
    /// let zoom = [1.0, 2.0].map(|zoom| FractalOptions::mandelbrot().size(32, 18).zoom(zoom));
    /// let frames = Device::cpu().fractal_frames(&zoom)?.collect::<Result<Vec<_>, _>>()?;
    /// assert_ne!(frames[0], frames[1]);
    /// # Ok::<(), oxel::Error>(())
    /// ```
    pub fn fractal_frames(
        &self,
        frames: &[FractalOptions],
    ) -> Result<impl Iterator<Item = Result<Image<'static>>> + Send + use<>> {
        let recipes = frames.iter().map(fractal::Recipe::new).collect::<Result<Vec<_>>>()?;
        require!(!recipes.is_empty(), "there are no frames");
        let mut typical = recipes[recipes.len() / 2];
        for recipe in &recipes {
            recipes[0].info.require_shape(&recipe.info)?;
            typical.passes = typical.passes.max(recipe.passes);
        }
        let mut renderer = self.renderer(&typical, recipes.len(), recipes.len())?;
        prefetch(
            recipes
                .into_iter()
                .map(move |recipe| renderer.image(&recipe, ProgressCounter::default)),
        )
    }

    /// Chooses the renderer for `frames` frames like `recipe`. `downloads` is the total number of
    /// images that will be copied to the host.
    fn renderer(
        &self,
        recipe: &fractal::Recipe,
        frames: usize,
        downloads: usize,
    ) -> Result<Renderer> {
        let bytes = (recipe.info.bytes() as usize).saturating_mul(downloads);
        let mut cost = Cost::new(0.0, bytes);
        if matches!(self.choice, BackEndChoice::Auto(_)) {
            let estimate = fractal::Estimate::new(recipe);
            cost.cpu_seconds = frames as f64 * estimate.cpu_seconds();
            cost.kernel_seconds =
                Box::new(move |speed| frames as f64 * estimate.gpu_seconds(speed));
        }
        self.try_gpu(cost, |gpu| Renderer::on_gpu(gpu, recipe, self.fallback()))
            .unwrap_or(Ok(Renderer::Cpu))
    }

    /// Returns the policy for a GPU failure: `auto` reports it and lets the CPU take over.
    fn fallback(&self) -> Fallback {
        Fallback(matches!(self.choice, BackEndChoice::Auto(_)).then(|| self.notice.clone()))
    }

    /// Turns each of `curves` into a polyline.
    ///
    /// ```
    /// use oxel::{Curve, Device, TessellateOptions, Vec2};
    ///
    /// let arch = Curve::quadratic(Vec2::ZERO, Vec2::new(8.0, 4.0), Vec2::new(16.0, 0.0));
    /// let lines = Device::cpu().tessellate(&[arch], &TessellateOptions::new().tolerance(1.0))?;
    /// assert_eq!(lines.vertices(), [Vec2::ZERO, Vec2::new(8.0, 2.0), Vec2::new(16.0, 0.0)]);
    /// # Ok::<(), oxel::Error>(())
    /// ```
    pub fn tessellate(&self, curves: &[Curve], options: &TessellateOptions) -> Result<Polylines> {
        let recipe = tessellate::Recipe::new(curves.len(), options)?;
        let cost = Cost::new(tessellate::cpu::seconds(&recipe), recipe.transfer_bytes());
        self.try_gpu(cost, |gpu| tessellate::gpu::make(gpu, curves, options))
            .unwrap_or_else(|| tessellate::cpu::make(curves, &recipe))
    }

    /// Runs `job` on the GPU, or returns `None` if the caller should use the CPU instead. The job
    /// may keep its GPU memory.
    fn try_gpu<T>(&self, cost: Cost, job: impl FnOnce(&Gpu) -> Result<T>) -> Option<Result<T>> {
        self.try_with_pool(cost, |pool| job(pool.unpooled()))
    }

    /// Works like [`Self::try_gpu`], for a job that meets the conditions of [`StreamPool::run`].
    pub(super) fn try_pooled<T>(
        &self,
        cost: Cost,
        job: impl Fn(&Gpu) -> Result<T>,
    ) -> Option<Result<T>> {
        let kind = cost.job_kind();
        self.try_with_pool(cost, |pool| match &self.cores {
            Some(cores) => cores.lend(|| pool.run(kind, job)),
            None => pool.run(kind, job),
        })
    }

    fn try_with_pool<T>(
        &self,
        cost: Cost,
        job: impl FnOnce(&StreamPool) -> Result<T>,
    ) -> Option<Result<T>> {
        if let Err(cancelled) = self.progress.check() {
            return Some(Err(cancelled));
        }
        match &self.choice {
            BackEndChoice::Cpu => None,
            BackEndChoice::Gpu(gpu) => Some(gpu.pool().and_then(job)),
            BackEndChoice::Auto(auto) => {
                self.fallback().filter(job(auto.gpu_for(cost, self.jobs, &*self.notice)?))
            }
        }
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Device({:?}, with progress {:?})", self.choice, self.progress)
    }
}

impl From<Gpu> for Device {
    fn from(gpu: Gpu) -> Self {
        Self::new(BackEndChoice::Gpu(Arc::new(gpu.into())))
    }
}
