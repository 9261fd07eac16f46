//! Runs work on the host with the GIL released, and stops it on Ctrl-C.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::errors::warn;
use super::options::invalid;
use crate::base::{Result, require};
use crate::batch::describe;
use crate::device::Device;
use crate::device::name::DeviceName;

/// How often a waiting call lets Python handle its signals.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

pub fn device_name(text: &str) -> Result<DeviceName> {
    text.parse().map_err(|expected| invalid("device", text, expected))
}

/// A device and a thread pool.
///
/// Nothing runs in rayon's global pool, because a process that is forked from this one would wait
/// for ever for its threads. The package makes new runners there.
#[pyclass(frozen, module = "oxel._native")]
pub struct Runner {
    device: Device,
    pool: ThreadPool,
}

enum Message {
    Warning(String),
    Event(String),
}

/// What work on another thread can use.
pub struct Worker {
    pub device: Device,
    pub cancel: Arc<AtomicBool>,
    messages: Sender<Message>,
}

impl Worker {
    /// Has the calling thread give Python a warning.
    pub fn warn(&self, text: String) {
        let _ = self.messages.send(Message::Warning(text));
    }

    /// Has the calling thread pass `json` to the callback of [`Runner::run_reporting`].
    pub fn report(&self, json: String) {
        let _ = self.messages.send(Message::Event(json));
    }
}

#[pymethods]
impl Runner {
    #[new]
    fn new(device: &str, threads: Option<isize>) -> Result<Self> {
        if let Some(threads) = threads {
            require!(threads > 0, "`threads` must be at least 1, not {threads}");
        }
        let pool = ThreadPoolBuilder::new().num_threads(threads.unwrap_or(0) as usize).build();
        let device = device_name(device)?.deferred("device='cuda'")?;
        Ok(Self { device, pool: pool.map_err(io::Error::other)? })
    }
}

impl Runner {
    pub fn run<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&Worker) -> Result<T> + Send,
    ) -> PyResult<T> {
        self.run_reporting(py, work, |_| Ok(()))
    }

    /// Runs `work` in the pool, while this thread handles signals and messages. An exception from
    /// either cancels the work. It is raised once the work has stopped, because the work may borrow
    /// Python's memory.
    pub fn run_reporting<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&Worker) -> Result<T> + Send,
        on_event: impl Fn(String) -> PyResult<()>,
    ) -> PyResult<T> {
        let (messages, mut inbox) = mpsc::channel();
        let cancel = Arc::new(AtomicBool::new(false));
        let notices = messages.clone();
        let device = self.device.clone().with_cancel(cancel.clone());
        let device = device.with_fallback_notice(move |error| {
            let _ = notices.send(Message::Warning(format!("{error}; the CPU takes over")));
        });
        let worker = Worker { device, cancel: cancel.clone(), messages };
        let (mut result, mut handled) = (None, Ok(()));
        self.pool.in_place_scope(|scope| {
            let result = &mut result;
            // The job drops the worker when it ends, which closes the channel.
            scope.spawn(move |_| *result = Some(work(&worker)));
            loop {
                let waiting = &mut inbox;
                let message = py.detach(move || waiting.recv_timeout(SIGNAL_INTERVAL));
                let outcome = match message {
                    Err(RecvTimeoutError::Disconnected) => break,
                    _ if handled.is_err() => continue,
                    Err(RecvTimeoutError::Timeout) => py.check_signals(),
                    Ok(Message::Warning(text)) => warn(py, text),
                    Ok(Message::Event(json)) => on_event(json),
                };
                cancel.store(outcome.is_err(), Relaxed);
                handled = outcome;
            }
        });
        handled?;
        Ok(result.expect("the scope has run its job")?)
    }
}

/// Returns the JSON of `oxel devices`.
#[pyfunction]
pub fn describe_devices(py: Python, runner: &Runner) -> PyResult<String> {
    runner.run(py, |_| Ok(describe::devices().1.to_string()))
}
