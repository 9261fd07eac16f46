//! Progress bars on stderr. A bar shows only on a terminal, and is cleared when it is dropped.

use std::time::Duration;

use crate::cli::common::Common;
use crate::device::Device;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const STEPS: u64 = 1000;
/// Work that finishes within this time shows no bar.
const BAR_DELAY: Duration = Duration::from_millis(300);

/// Makes `device` show a progress bar during long work.
pub fn with_bar(device: Device, common: &Common) -> Device {
    let bar = start(ProgressBar::new(STEPS), "{wide_bar} {percent:>3}%, {eta} left", common);
    device.with_progress(move |fraction| {
        if bar.elapsed() > BAR_DELAY {
            bar.set_position((fraction * STEPS as f64) as u64);
        }
    })
}

/// Returns a frame counter, which has a bar if the total is known.
pub fn frames(total: Option<u64>, common: &Common) -> ProgressBar {
    match total {
        Some(total) => {
            start(ProgressBar::new(total), "{wide_bar} frame {pos}/{len}, {eta} left", common)
        }
        None => start(ProgressBar::no_length(), "frame {pos}, {per_sec:1}", common),
    }
}

/// Returns a bar that counts a batch's files.
pub fn files(total: usize, common: &Common) -> ProgressBar {
    start(ProgressBar::new(total as u64), "{wide_bar} file {pos}/{len}, {eta} left", common)
}

fn start(bar: ProgressBar, template: &str, common: &Common) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the templates are valid");
    let bar = if common.quiet { ProgressBar::hidden() } else { bar };
    bar.with_style(style).with_finish(ProgressFinish::AndClear)
}
