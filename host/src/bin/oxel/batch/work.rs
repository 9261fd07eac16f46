//! Running a batch.
//!
//! Each thread takes a file from its input to its output, so that decoding, the device and writing
//! overlap, and memory follows the number of threads and not that of files.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::HashSet;
use std::fs::{self, File};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::{slice, thread};

use anyhow::{Context, Error, Result, anyhow, ensure};
use oxel::Device;
use rayon::{ThreadPool, ThreadPoolBuilder};
use serde_json::json;

use super::state::State;
use super::survey::Unread;
use crate::common::{Common, counted, print_error};
use crate::errors::{is_too_large, name_the_flag};
use crate::folders::create_folder;
use crate::progress;
use crate::task::{Job, Made, Task};

/// Pictures with more pixels than 4096² take turns, each on all the cores.
const SHARED_PIXELS: u64 = 1 << 24;

pub struct Entry {
    pub input: PathBuf,
    /// Its output, within the folder.
    pub name: PathBuf,
    pub task: usize,
}

pub struct Batch<'a, T> {
    pub folder: &'a Path,
    pub tasks: &'a [T],
    pub force: bool,
    /// What to say of the files in the input folders that are no inputs.
    pub passed_over: Option<String>,
    pub common: &'a Common,
}

/// What the threads share.
struct Shared {
    state: State,
    device: Device,
    large_turn: Mutex<()>,
    bar: indicatif::ProgressBar,
}

impl<T: Task> Batch<'_, T> {
    pub fn run(&self, mut entries: Vec<Entry>, unread: Vec<Unread>) -> Result<()> {
        let (folder, device) = (self.folder.display(), self.common.device()?);
        let state = create_folder(self.folder)
            .and_then(|()| State::open(self.folder))
            .context(folder.to_string())?;
        let place = |entry: &Entry| {
            let output = self.folder.join(&entry.name);
            if output.is_dir() { output } else { output.with_file_name("") }
        };
        entries
            .iter()
            .map(place)
            .collect::<HashSet<_>>()
            .iter()
            .for_each(|folder| remove_leftovers(folder));
        // No thread is then left with a large one at the end.
        entries.sort_by_cached_key(|entry| {
            Reverse(fs::metadata(&entry.input).map_or(0, |file| file.len()))
        });

        unread.iter().try_for_each(|(input, error)| self.report_failure(input, None, error))?;
        let shared = Shared {
            state,
            device,
            large_turn: Mutex::new(()),
            bar: progress::files(entries.len(), self.common),
        };
        let [next, written, current] = [0; 3].map(AtomicUsize::new);
        let threads = rayon::current_num_threads();
        let work = || {
            let own = LazyCell::new(|| ThreadPoolBuilder::new().num_threads(1).build().ok());
            while let Some([entry, later @ ..]) = entries.get(next.fetch_add(1, Relaxed)..) {
                // While there is a file for every core, sharing one out would only cost time.
                let pool = || (later.len() >= threads).then(|| own.as_ref()).flatten();
                let output = self.folder.join(&entry.name);
                match self.make(entry, &output, &shared, pool) {
                    Ok(is_new) => {
                        if is_new { &written } else { &current }.fetch_add(1, Relaxed);
                    }
                    Err(error) => shared
                        .bar
                        .suspend(|| self.report_failure(&entry.input, Some(&output), &error))?,
                }
                shared.bar.inc(1);
            }
            Ok(())
        };
        thread::scope(|scope| {
            let workers =
                Vec::from_iter((0..threads.min(entries.len())).map(|_| scope.spawn(work)));
            workers.into_iter().try_for_each(|worker| -> Result<()> {
                worker.join().expect("a task's panic is caught")
            })
        })?;
        drop(shared);

        let (written, current, all) =
            (written.into_inner(), current.into_inner(), entries.len() + unread.len());
        if self.common.json {
            self.passed_over.iter().for_each(|others| self.common.note(others));
        } else {
            let others = self.passed_over.iter().map(|others| format!(", {others}"));
            let summary = format!("{folder}: {written} written, {current} up to date");
            self.common.report(&[summary + &String::from_iter(others)], &json!(null))?;
        }
        ensure!(
            written + current == all,
            "{} of {} failed",
            all - written - current,
            counted(all, "file")
        );
        Ok(())
    }

    /// Makes and reports one output. It returns `false` if that was up to date.
    fn make<'p>(
        &self,
        entry: &Entry,
        output: &Path,
        shared: &Shared,
        own_pool: impl Fn() -> Option<&'p ThreadPool>,
    ) -> Result<bool> {
        let (Self { common, .. }, task) = (self, &self.tasks[entry.task]);
        let (input, name) = (entry.input.display().to_string(), output.display().to_string());
        let checked =
            shared.state.check(&entry.input, &entry.name, &format!("{task:?}"), self.force);
        let Some(stale) = checked.context(input.clone())? else {
            let lines = Vec::from_iter(common.verbose.then(|| format!("{name}: up to date")));
            let json = json!({"input": input, "output": name, "status": "up to date"});
            return shared.bar.suspend(|| common.report(&lines, &json)).map(|()| false);
        };

        create_folder(output.parent().unwrap_or(self.folder)).context(name.clone())?;
        let device = || Ok(shared.device.clone());
        let attempt = |max_pixels| {
            let mut job = Job::new(slice::from_ref(&entry.input), output, max_pixels, &device);
            let made = catch_unwind(AssertUnwindSafe(|| task.run(&mut job)));
            made.unwrap_or_else(|_| Err(anyhow!("{input}: oxel failed on it, which is a bug")))
                .map(|made| (job, made))
        };
        let small = || attempt(SHARED_PIXELS.min(common.max_pixels));
        let outcome = match own_pool().map_or_else(small, |pool| pool.install(small)) {
            Err(error) if is_too_large(&error) => {
                let _turn = shared.large_turn.lock().unwrap_or_else(PoisonError::into_inner);
                attempt(common.max_pixels)
            }
            other => other,
        };
        let (job, Made { summary, mut json }) = outcome.map_err(name_the_flag)?;
        shared.state.made(&entry.name, stale).context(name)?;
        json["status"] = json!("written");
        shared.bar.suspend(|| job.report(Made { summary, json }, common)).map(|()| true)
    }

    fn report_failure(&self, input: &Path, output: Option<&Path>, error: &Error) -> Result<()> {
        print_error(error);
        let (input, output) =
            (input.display().to_string(), output.map(|output| output.display().to_string()));
        let error = format!("{error:#}");
        let json = json!({"input": input, "output": output, "status": "failed", "error": error});
        self.common.report(&[], &json)
    }
}

/// Removes the temporary files of runs that were killed. Those of a run that is alive are locked.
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
