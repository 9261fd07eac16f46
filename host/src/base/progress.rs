//! Progress reports for long operations.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

/// An optional progress callback, which receives a fraction from 0 to 1.
#[derive(Clone, Default)]
pub struct Progress(Option<Arc<dyn Fn(f64) + Send + Sync>>);

impl Progress {
    pub fn with_callback(report: impl Fn(f64) + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(report)))
    }

    /// Divides the progress between two steps, of which the first takes this `fraction` of the
    /// time.
    pub fn split(&self, fraction: f64) -> [Self; 2] {
        let Some(report) = &self.0 else { return Default::default() };
        let [first, second] = [report.clone(), report.clone()];
        [
            Self::with_callback(move |done| first(done * fraction)),
            Self::with_callback(move |done| second(1.0 - (1.0 - done) * (1.0 - fraction))),
        ]
    }

    /// Returns a counter for an operation with `total` units of work.
    pub fn meter(&self, total: u64) -> ProgressCounter {
        ProgressCounter { progress: self.clone(), total, done: Mutex::new(0) }
    }
}

impl fmt::Debug for Progress {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(if self.0.is_some() { "reported" } else { "not reported" })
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
    pub fn has_callback(&self) -> bool {
        self.progress.0.is_some()
    }

    pub fn add(&self, units: u64) {
        if let Some(report) = &self.progress.0 {
            let mut done = self.done.lock().unwrap_or_else(PoisonError::into_inner);
            *done += units;
            report(*done as f64 / self.total as f64);
        }
    }
}
