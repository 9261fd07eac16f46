//! [`Device`], which sends each job to the CPU or to a GPU. Its operations are in this module's
//! siblings.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::auto::Auto;
use super::chosen::ChosenGpu;
use super::cores::Cores;
use super::cost::Cost;
use crate::base::{Error, Progress, Result};
use crate::ops::fallback::Fallback;
use crate::runtime::{Gpu, StreamPool};
#[cfg(feature = "batch")]
use crate::{
    texture::{bake::Bake, options::MipOptions, plan},
    types::ImageInfo,
};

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

    /// Returns a clone for one of `jobs` that run at once on the current pool's threads. It holds
    /// none of a batch's cores, and reports to its own `progress`.
    #[cfg(feature = "batch")]
    pub(crate) fn for_job(&self, jobs: usize, progress: Progress) -> Self {
        Self { cores: None, progress, jobs, ..self.clone() }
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
        if self.is_auto() && !super::auto::repays_opening(cost.saving(None), decode_seconds) {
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
    /// Progress is reported for the Kuwahara filter on one image, for a single fractal, for
    /// compression on the CPU, and for a model's textures.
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

    pub(super) fn is_auto(&self) -> bool {
        matches!(self.choice, BackEndChoice::Auto(_))
    }

    /// Returns the policy for a GPU failure: `auto` reports it and lets the CPU take over.
    pub(super) fn fallback(&self) -> Fallback {
        Fallback(self.is_auto().then(|| self.notice.clone()))
    }

    /// Runs `job` on the GPU, or returns `None` if the caller should use the CPU instead. The job
    /// may keep its GPU memory.
    pub(super) fn try_gpu<T>(
        &self,
        cost: Cost,
        job: impl FnOnce(&Gpu) -> Result<T>,
    ) -> Option<Result<T>> {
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
