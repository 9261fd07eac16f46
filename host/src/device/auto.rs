//! When a GPU pays for itself.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{LazyLock, OnceLock};
use std::thread::available_parallelism;

use crate::base::Error;
use crate::runtime::Gpu;

/// Seconds to start the driver, open a card and load a kernel.
const START: f64 = 0.6;
/// Seconds that a job costs on an open card before it moves a byte: allocations and waits.
const JOB: f64 = 1e-3;
/// Bytes a second between pageable memory and a card.
const TRANSFER: f64 = 6e9;

static CORES: LazyLock<usize> = LazyLock::new(|| available_parallelism().map_or(1, Into::into));

/// A card that is opened for a job that saves its start, or once the jobs so far would have saved
/// it together. So a batch of small ones loses at most that much by waiting.
#[derive(Debug, Default)]
pub struct Auto {
    gpu: OnceLock<Option<Gpu>>,
    /// The microseconds that an open card would have saved.
    forgone: AtomicU64,
    is_opening: AtomicBool,
}

impl Auto {
    /// The GPU for a job that would take the current thread pool `cpu_seconds`. `notice` hears,
    /// once, of a card that does not open.
    pub fn gpu_for(
        &self,
        cpu_seconds: f64,
        transfer_bytes: usize,
        notice: impl FnOnce(&Error),
    ) -> Option<&Gpu> {
        let saving = cpu_seconds - JOB - transfer_bytes as f64 / TRANSFER;
        let pays = saving > 0.0 && (self.gpu.get().is_some() || self.should_open(saving));
        let open = || Gpu::any()?.inspect_err(notice).ok();
        pays.then(|| self.gpu.get_or_init(open).as_ref())?
    }

    /// Only one of the small jobs waits for the card, and the others go on meanwhile.
    fn should_open(&self, saving: f64) -> bool {
        // The cores that a pool leaves are taken to have jobs of their own.
        let share = (rayon::current_num_threads() as f64 / *CORES as f64).min(1.0);
        let own = (1e6 * saving.min(START) * share) as u64;
        let is_due = (self.forgone.fetch_add(own, Relaxed) + own) as f64 > 1e6 * START;
        saving > START || is_due && !self.is_opening.swap(true, Relaxed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn on_every_core<T: Send>(work: impl FnOnce() -> T + Send) -> T {
        rayon::ThreadPoolBuilder::new().num_threads(*CORES).build().unwrap().install(work)
    }

    #[test]
    fn one_of_many_small_jobs_opens_the_card_once_they_add_up() {
        let auto = Auto::default();
        let opens = on_every_core(|| [0.25; 5].map(|saving| auto.should_open(saving)));
        assert_eq!(opens, [false, false, true, false, false]);
        assert!(auto.should_open(0.7));
    }
}
