//! Decides when a GPU is worth its start-up and transfer costs.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{LazyLock, OnceLock};
use std::thread::available_parallelism;

use super::cost::Cost;
use crate::base::Error;
use crate::runtime::{Gpu, GpuSpeed, StreamPool};

/// The time to start the driver, open a GPU and load the kernels. It can overlap decoding.
const OPEN_SECONDS: f64 = 0.25;
/// The time that closing a GPU adds to a process.
const CLOSE_SECONDS: f64 = 0.08;
const STARTUP_SECONDS: f64 = OPEN_SECONDS + CLOSE_SECONDS;

static CORES: LazyLock<usize> = LazyLock::new(|| available_parallelism().map_or(1, Into::into));

/// A GPU that is opened lazily: when one job would save more than the start-up time, or when the
/// jobs so far would together have saved that much. A batch of small jobs therefore loses at most
/// one start-up time by waiting.
#[derive(Debug, Default)]
pub struct Auto {
    /// The fastest GPU's speed, once the driver has been started to ask for it.
    speed: OnceLock<Option<GpuSpeed>>,
    gpu: OnceLock<Option<StreamPool>>,
    /// The time that an open GPU would have saved so far.
    missed_microseconds: AtomicU64,
    is_opening: AtomicBool,
}

impl Auto {
    /// Returns the GPU if it is worth using for a job, one of `jobs` that share the current thread
    /// pool. If the GPU fails to open, `notice` is called once with the reason.
    pub fn gpu_for(
        &self,
        cost: Cost,
        jobs: usize,
        notice: impl FnOnce(&Error),
    ) -> Option<&StreamPool> {
        let cost = cost.among(jobs as f64, core_fraction().recip());
        let saving = cost.saving(self.speed.get().and_then(Option::as_ref));
        if saving <= 0.0 || self.gpu.get().is_none() && !self.should_open(saving) {
            return None;
        }
        if cost.saving(Some(self.speed.get_or_init(Gpu::best_speed).as_ref()?)) <= 0.0 {
            // This GPU is too slow for the job, but a later job may still open it.
            self.is_opening.store(false, Relaxed);
            return None;
        }
        self.open(notice)
    }

    /// Returns whether a GPU may have yet to be opened, or to be given a job.
    #[cfg(feature = "batch")]
    pub fn is_cold(&self) -> bool {
        !matches!(self.speed.get(), Some(None))
            && self.gpu.get().is_none_or(|pool| pool.as_ref().is_some_and(StreamPool::is_cold))
    }

    /// Opens the GPU if that pays for a job that cannot start for another `idle_seconds`.
    #[cfg(feature = "batch")]
    pub fn open_early(
        &self,
        cost: &Cost,
        idle_seconds: f64,
        notice: impl FnOnce(&Error),
    ) -> Option<&StreamPool> {
        let speed = self.speed.get_or_init(Gpu::best_speed).as_ref()?;
        repays_opening(cost.saving(Some(speed)), idle_seconds).then(|| self.open(notice))?
    }

    fn open(&self, notice: impl FnOnce(&Error)) -> Option<&StreamPool> {
        let open = || Gpu::open_best().inspect_err(notice).ok().map(StreamPool::new);
        self.gpu.get_or_init(open).as_ref()
    }

    /// Returns whether a job that would save `saving` seconds should open the GPU. Only one of the
    /// small jobs waits for it to open, while the others continue on the CPU.
    fn should_open(&self, saving: f64) -> bool {
        let microseconds = (1e6 * saving.min(STARTUP_SECONDS) * core_fraction()) as u64;
        let is_due = (self.missed_microseconds.fetch_add(microseconds, Relaxed) + microseconds)
            as f64
            > 1e6 * STARTUP_SECONDS;
        repays_opening(saving, 0.0) || is_due && !self.is_opening.swap(true, Relaxed)
    }
}

/// Returns the current pool's fraction of the cores. The others are assumed to be busy with other
/// jobs.
fn core_fraction() -> f64 {
    (rayon::current_num_threads() as f64 / *CORES as f64).min(1.0)
}

/// Returns whether a job's `saving` covers opening and closing a GPU, of which the first
/// `idle_seconds` of opening are free.
pub fn repays_opening(saving: f64, idle_seconds: f64) -> bool {
    saving > (OPEN_SECONDS - idle_seconds).max(0.0) + CLOSE_SECONDS
}

#[cfg(test)]
mod tests {
    use super::*;

    fn on_every_core<T: Send>(work: impl FnOnce() -> T + Send) -> T {
        rayon::ThreadPoolBuilder::new().num_threads(*CORES).build().unwrap().install(work)
    }

    #[test]
    fn jobs_that_share_the_cores_gain_more_from_a_gpu_unless_they_queue_for_it() {
        let saving = |cpu_seconds, jobs, pools| {
            Cost { latency_seconds: 0.05, ..Cost::new(cpu_seconds, 0) }
                .among(jobs, pools)
                .saving(None)
        };
        // A 2048² texture with RDO on 16 cores, alone and as one of a model's ten.
        assert!(!repays_opening(saving(0.25, 1.0, 1.0), 0.0));
        assert!(repays_opening(saving(0.25, 10.0, 1.0), 0.0));
        // A 512² texture with RDO on one core, in batches on 16 and on 64 cores.
        assert!(saving(0.25, 1.0, 16.0) > 0.0 && saving(0.25, 1.0, 64.0) < 0.0);
    }

    #[test]
    fn one_of_many_small_jobs_opens_the_gpu_once_they_add_up() {
        let auto = Auto::default();
        let opens =
            on_every_core(|| [0.4 * STARTUP_SECONDS; 5].map(|saving| auto.should_open(saving)));
        assert_eq!(opens, [false, false, true, false, false]);
        assert!(auto.should_open(1.1 * STARTUP_SECONDS));
    }
}
