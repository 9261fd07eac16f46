//! Telling the caller how far long work has come.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

/// The caller's function, if there is one.
#[derive(Clone, Default)]
pub struct Progress(Option<Arc<dyn Fn(f64) + Send + Sync>>);

impl Progress {
    pub fn to(report: impl Fn(f64) + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(report)))
    }

    /// Starts a job of `total` units of work.
    pub fn meter(&self, total: u64) -> Meter {
        Meter { progress: self.clone(), total, done: Mutex::new(0) }
    }
}

impl fmt::Debug for Progress {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(if self.0.is_some() { "reported" } else { "not reported" })
    }
}

/// One job's count. The default reports to nobody.
#[derive(Default)]
pub struct Meter {
    progress: Progress,
    total: u64,
    /// Held during a report, so that the shares arrive in order.
    done: Mutex<u64>,
}

impl Meter {
    pub fn is_watched(&self) -> bool {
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
