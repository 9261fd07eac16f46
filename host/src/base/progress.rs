//! Progress reports for long operations, and cancelling them.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use super::error::{Error, Result};

/// An optional progress callback, which receives a fraction from 0 to 1, and an optional flag that
/// cancels the work.
#[derive(Clone, Default)]
pub struct Progress {
    report: Option<Arc<dyn Fn(f64) + Send + Sync>>,
    cancel: Option<Arc<AtomicBool>>,
}

impl Progress {
    pub fn with_callback(&self, report: impl Fn(f64) + Send + Sync + 'static) -> Self {
        Self { report: Some(Arc::new(report)), ..self.clone() }
    }

    pub fn with_cancel(&self, cancel: Arc<AtomicBool>) -> Self {
        Self { cancel: Some(cancel), ..self.clone() }
    }

    /// Returns [`Error::Cancelled`] if the flag is set.
    pub fn check(&self) -> Result<()> {
        match self.cancel.as_ref().is_some_and(|cancel| cancel.load(Relaxed)) {
            true => Err(Error::Cancelled),
            false => Ok(()),
        }
    }

    /// Divides the progress between two steps, of which the first takes this `fraction` of the
    /// time.
    pub fn split(&self, fraction: f64) -> [Self; 2] {
        let Some(report) = &self.report else { return [self.clone(), self.clone()] };
        let [first, second] = [report.clone(), report.clone()];
        [
            self.with_callback(move |done| first(done * fraction)),
            self.with_callback(move |done| second(1.0 - (1.0 - done) * (1.0 - fraction))),
        ]
    }

    /// Divides the progress among jobs that may run at once, in proportion to their `weights`.
    #[cfg(feature = "batch")]
    pub fn among(&self, weights: &[u64]) -> Vec<Self> {
        if self.report.is_none() {
            return vec![self.clone(); weights.len()];
        }
        let meter = Arc::new(self.meter(weights.iter().sum()));
        let job = |&weight: &u64| {
            let meter = meter.clone();
            let counted = std::sync::atomic::AtomicU64::new(0);
            self.with_callback(move |fraction| {
                let done = (fraction * weight as f64) as u64;
                // The job has the cancel flag too, and checks it itself.
                let _ = meter.add(done.saturating_sub(counted.fetch_max(done, Relaxed)));
            })
        };
        weights.iter().map(job).collect()
    }

    /// Returns a counter for an operation with `total` units of work.
    pub fn meter(&self, total: u64) -> ProgressCounter {
        ProgressCounter { progress: self.clone(), total, done: Mutex::new(0) }
    }
}

impl fmt::Debug for Progress {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(if self.report.is_some() { "reported" } else { "not reported" })
    }
}

/// Counts the completed work of one operation. The default has no callback.
#[derive(Default)]
pub struct ProgressCounter {
    progress: Progress,
    total: u64,
    /// The units completed. The lock is held during the callback, so that fractions arrive in
    /// order.
    done: Mutex<u64>,
}

impl ProgressCounter {
    /// Returns whether there is a progress callback or a cancel flag. If so, GPU code must
    /// synchronise before each [`Self::add`].
    pub fn is_watched(&self) -> bool {
        self.progress.report.is_some() || self.progress.cancel.is_some()
    }

    /// Returns the progress that this counts for, for a step that only checks for cancelling.
    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    /// Counts `units` as done. Returns [`Error::Cancelled`] if the rest must not be started.
    pub fn add(&self, units: u64) -> Result<()> {
        if let Some(report) = &self.progress.report {
            let mut done = self.done.lock().unwrap_or_else(PoisonError::into_inner);
            *done += units;
            report(*done as f64 / self.total as f64);
        }
        self.progress.check()
    }
}
