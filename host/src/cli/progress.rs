//! The line on stderr that shows how a command is getting on.
//!
//! It starts as a spinner with the time taken, so that every kind of work has one. Work that can be
//! measured turns it into a bar.

use std::fmt::Write;
use std::io::{self, IsTerminal};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use indicatif::{HumanDuration, ProgressBar, ProgressDrawTarget, ProgressState, ProgressStyle};

use crate::base::threads;
use crate::device::Device;

const STEPS: u64 = 1000;
/// A command that finishes within this time shows nothing.
const DELAY: Duration = Duration::from_millis(300);
const REDRAW_INTERVAL: Duration = Duration::from_millis(100);
const UNMEASURED: &str = "{spinner} working, {elapsed}";

#[derive(Clone)]
pub struct StatusLine {
    bar: ProgressBar,
    is_wanted: bool,
}

impl Default for StatusLine {
    fn default() -> Self {
        Self::new(false)
    }
}

impl StatusLine {
    /// Creates a line that is shown only if it `is_wanted` and stderr is a terminal.
    pub fn new(is_wanted: bool) -> Self {
        let bar = ProgressBar::hidden().with_style(style(UNMEASURED));
        Self { bar, is_wanted: is_wanted && io::stderr().is_terminal() }
    }

    /// Keeps the line up to date while `work` runs, and then clears it.
    pub fn during<T>(&self, work: impl FnOnce() -> T) -> T {
        if !self.is_wanted {
            return work();
        }
        let (running, ended) = mpsc::channel::<()>();
        let redraw = move || {
            let outlasts = |time| ended.recv_timeout(time) == Err(RecvTimeoutError::Timeout);
            if outlasts(DELAY) {
                self.bar.set_draw_target(ProgressDrawTarget::stderr());
                self.bar.tick();
                while outlasts(REDRAW_INTERVAL) {
                    self.bar.tick();
                }
                self.bar.finish_and_clear();
            }
        };
        thread::scope(|scope| {
            // Dropping the sender ends the thread. The work does not need that thread to start.
            let _running = running;
            let _ = threads::start(scope, redraw);
            work()
        })
    }

    /// Takes the line off the terminal while `print` runs, which must not use the line itself.
    pub fn suspend<T>(&self, print: impl FnOnce() -> T) -> T {
        self.bar.suspend(print)
    }

    /// Shows a bar whenever `device` is partway through an operation.
    pub fn watch(&self, device: Device) -> Device {
        if !self.is_wanted {
            return device;
        }
        let bar = self.bar.clone();
        bar.set_length(STEPS);
        let was_partway = AtomicBool::new(false);
        device.with_progress(move |fraction| {
            let is_partway = fraction < 1.0;
            if was_partway.swap(is_partway, Relaxed) != is_partway {
                let measured = "{spinner} {wide_bar} {percent:>3}%{left}";
                bar.set_style(style(if is_partway { measured } else { UNMEASURED }));
                bar.reset_eta();
            }
            bar.set_position((fraction * STEPS as f64) as u64);
        })
    }

    /// Returns a counter of frames, which has a bar if the total is known.
    pub fn frames(&self, total: Option<u64>) -> ProgressBar {
        match total {
            Some(_) => self.counter(total, "{spinner} {wide_bar} frame {pos}/{len}{left}"),
            None => self.counter(total, "{spinner} frame {pos}, {per_sec:1}"),
        }
    }

    /// Returns a counter of a batch's files.
    pub fn files(&self, total: usize) -> ProgressBar {
        self.counter(Some(total as u64), "{spinner} {wide_bar} file {pos}/{len}{left}")
    }

    fn counter(&self, total: Option<u64>, template: &str) -> ProgressBar {
        total.map_or_else(|| self.bar.unset_length(), |total| self.bar.set_length(total));
        self.bar.set_style(style(template));
        self.bar.reset();
        self.bar.clone()
    }
}

fn style(template: &str) -> ProgressStyle {
    let left = |state: &ProgressState, text: &mut dyn Write| {
        // There is nothing to estimate from until some of the work is done.
        if state.pos() > 0 {
            let _ = write!(text, ", {:#} left", HumanDuration(state.eta()));
        }
    };
    let style = ProgressStyle::with_template(template).expect("the templates are valid");
    style.tick_chars("-\\|/ ").with_key("left", left)
}
