//! Runs a whole plan on this machine.
//!
//! Each thread handles one file at a time, from input to output. Decoding, device work and writing
//! therefore overlap, and memory use depends on the number of threads, not the number of files.
//! While some threads wait for the GPU, a few spare ones use their cores.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::HashSet;
use std::fs::{self, File};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::{io, thread};

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::plan::BatchPlan;
use super::report::TaskReport;
use super::task::Task;
use crate::base::threads::start;
use crate::base::{Error, Result};
use crate::device::Device;
use crate::device::cores::Cores;

/// Images with more pixels than 4096² run one at a time, each on all the cores.
const MAX_CONCURRENT_PIXELS: u64 = 1 << 24;

/// A progress event from [`BatchPlan::run`]. Every task that is not cancelled ends with exactly one
/// event other than `Started`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// The task's output is stale, and the task is about to run.
    Started(&'a Task),
    /// The task's output has been written and recorded.
    Written(&'a Task, &'a TaskReport),
    /// The task's output is up to date.
    UpToDate(&'a Task),
    /// The task's output is stale, but this is a dry run. The task is [previewed](Task::previewed).
    WouldWrite(&'a Task),
    /// A task has failed, or a folder could not be listed. The other tasks go on.
    Failed {
        /// The input file, or the folder.
        input: &'a Path,
        /// The output. A folder that could not be listed has none.
        output: Option<&'a Path>,
        /// The reason.
        error: &'a Error,
    },
}

/// How the tasks of [`BatchPlan::run`] ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// The number of outputs that were written, or in a dry run would be.
    pub written: usize,
    /// The number of outputs that were up to date.
    pub up_to_date: usize,
    /// The number of tasks that failed, plus the folders that could not be listed.
    pub failed: usize,
    /// The number of tasks that were never started, or that the device
    /// [stopped](Device::with_cancel).
    pub cancelled: usize,
}

impl BatchPlan {
    /// Checks, runs and records every task, with as many at a time as the current rayon pool has
    /// threads, or up to half as many again while some wait for a GPU. The tasks have threads of
    /// their own, from which `on_event` is called. The last few tasks and any large images also use
    /// rayon's global pool or, if the caller is in a pool, a new one of the same size.
    ///
    /// Once `cancel` is set, no further task starts, and those that are running finish. A later run
    /// picks up the rest. The result is an error only if the output folder cannot be written.
    pub fn run(
        &self,
        device: &Device,
        cancel: &AtomicBool,
        on_event: impl Fn(Event) + Sync,
    ) -> Result<Summary> {
        self.prepare_folder()?;
        let cores = &Arc::new(Cores::new(rayon::current_num_threads()));
        // The tasks' threads cannot reach the caller's pool.
        let shared_pool = rayon::current_thread_index()
            .map(|_| ThreadPoolBuilder::new().num_threads(rayon::current_num_threads()).build());
        let runner = Runner {
            plan: self,
            device,
            cores,
            shared_pool: shared_pool.transpose().map_err(io::Error::other)?,
            on_event: &on_event,
            summary: Mutex::default(),
            large_image_lock: Mutex::default(),
        };
        runner.run(cancel)
    }

    /// Makes sure that the output folder can be written, and clears up after killed runs.
    pub(crate) fn prepare_folder(&self) -> Result<()> {
        if !self.is_dry_run {
            self.state
                .open_for_writing()
                .map_err(|error| Error::Io(error).in_file(&self.folder))?;
            let folders = self.tasks().iter().map(|task| match task.output() {
                folder if folder.is_dir() => folder.to_owned(),
                file => file.with_file_name(""),
            });
            folders.collect::<HashSet<_>>().iter().for_each(|folder| remove_leftovers(folder));
        }
        Ok(())
    }

    /// Returns the tasks, largest first, so that no worker is left with a large file at the end.
    pub(crate) fn largest_first(&self) -> Vec<&Task> {
        let mut tasks = Vec::from_iter(self.tasks());
        tasks.sort_by_cached_key(|task| {
            Reverse(fs::metadata(task.input()).map_or(0, |file| file.len()))
        });
        tasks
    }
}

/// The state that the worker threads share.
struct Runner<'a> {
    plan: &'a BatchPlan,
    device: &'a Device,
    cores: &'a Arc<Cores>,
    /// Where a task runs on all the cores, if not in rayon's global pool.
    shared_pool: Option<ThreadPool>,
    on_event: &'a (dyn Fn(Event) + Sync),
    summary: Mutex<Summary>,
    large_image_lock: Mutex<()>,
}

impl Runner<'_> {
    fn run(self, cancel: &AtomicBool) -> Result<Summary> {
        for (input, error) in self.plan.unreadable() {
            self.emit(Event::Failed { input, output: None, error });
        }
        let tasks = self.plan.largest_first();
        let next = AtomicUsize::new(0);
        let threads = rayon::current_num_threads();
        let work = || {
            let own_pool = LazyCell::new(|| ThreadPoolBuilder::new().num_threads(1).build().ok());
            let mut core = self.cores.take();
            while !cancel.load(Relaxed)
                && let Some([task, later @ ..]) = tasks.get(next.fetch_add(1, Relaxed)..)
            {
                // While there is a file for every core, it is faster to run each on one thread.
                let pool = || (later.len() >= threads).then(|| own_pool.as_ref()).flatten();
                if let Err(error) = self.update(task, pool)
                    && !matches!(error.root_cause(), Error::Cancelled)
                {
                    let (input, output) = (task.input(), Some(task.output()));
                    self.emit(Event::Failed { input, output, error: &error });
                }
                core = core.renewed();
            }
        };
        thread::scope(|scope| {
            let count = (threads + threads / 2).min(tasks.len());
            let mut workers = (0..count).map(|_| start(scope, work).map(drop));
            // If memory is short, the workers that did start do all the tasks.
            workers.next().transpose().map(|_| workers.try_for_each(|started| started).ok())
        })?;
        let summary = self.summary.into_inner().unwrap_or_else(PoisonError::into_inner);
        let ended = summary.written + summary.up_to_date + summary.failed;
        Ok(Summary { cancelled: tasks.len() + self.plan.unreadable().len() - ended, ..summary })
    }

    fn emit(&self, event: Event) {
        let mut summary = self.summary.lock().unwrap_or_else(PoisonError::into_inner);
        match event {
            Event::Started(_) => {}
            Event::Written(..) | Event::WouldWrite(_) => summary.written += 1,
            Event::UpToDate(_) => summary.up_to_date += 1,
            Event::Failed { .. } => summary.failed += 1,
        }
        drop(summary);
        (self.on_event)(event);
    }

    /// Brings one output up to date. `own_pool` returns a single-threaded pool if the task should
    /// run in one.
    fn update<'p>(&self, task: &Task, own_pool: impl Fn() -> Option<&'p ThreadPool>) -> Result<()> {
        let stale = match self.plan.check(task)? {
            Some(stale) if !self.plan.is_dry_run => stale,
            Some(_) => {
                let previewed = self.on_all_cores(|_| task.previewed());
                return previewed.map(|task| self.emit(Event::WouldWrite(&task)));
            }
            None => {
                self.emit(Event::UpToDate(task));
                return Ok(());
            }
        };
        self.emit(Event::Started(task));
        let limited = task.clone().max_pixels(task.max_pixels.min(MAX_CONCURRENT_PIXELS));
        let report = match own_pool() {
            Some(pool) => pool.install(|| run_task(&limited, &self.device.sharing(self.cores))),
            None => self.on_all_cores(|device| run_task(&limited, device)),
        };
        let report = match report {
            Err(error) if matches!(error.root_cause(), Error::TooLarge { .. }) => {
                let _lock = self.large_image_lock.lock().unwrap_or_else(PoisonError::into_inner);
                self.on_all_cores(|device| run_task(task, device))
            }
            other => other,
        }?;
        self.plan.record(stale)?;
        self.emit(Event::Written(task, &report));
        Ok(())
    }

    fn on_all_cores<T: Send>(&self, work: impl FnOnce(&Device) -> T + Send) -> T {
        match &self.shared_pool {
            // Do not lend the core during GPU work here. Waiting to get it back could deadlock,
            // because rayon may have paused the task that holds it to run this one on its thread.
            Some(pool) => pool.install(|| work(self.device)),
            None => work(&self.device.sharing(self.cores)),
        }
    }
}

/// Runs `task` and turns a panic into an error, so that it does not end the batch.
fn run_task(task: &Task, device: &Device) -> Result<TaskReport> {
    catch_unwind(AssertUnwindSafe(|| task.run(device))).unwrap_or_else(|_| {
        let bug = io::Error::other("oxel panicked on this file, which is a bug");
        Err(Error::Io(bug).in_file(task.input()))
    })
}

/// Removes temporary files left by killed runs. A live run holds a lock on its own, so those stay.
fn remove_leftovers(folder: &Path) {
    let is_temporary = |name: &str| name.strip_prefix(".oxel-").is_some_and(|rest| rest.len() == 6);
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().to_str().is_some_and(is_temporary)
            && File::open(entry.path()).is_ok_and(|file| file.try_lock().is_ok())
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}
