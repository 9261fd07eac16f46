//! Progress on stderr. It shows only on a terminal, and is wiped when it is dropped.

use std::time::Duration;

use crate::cli::common::Common;
use crate::device::Device;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const STEPS: u64 = 1000;
/// Work that is done sooner shows nothing.
const PATIENCE: Duration = Duration::from_millis(300);

/// Has `device` show a bar for long work.
pub fn with_bar(device: Device, common: &Common) -> Device {
    let bar = start(ProgressBar::new(STEPS), "{wide_bar} {percent:>3}%, {eta} left", common);
    device.with_progress(move |share| {
        if bar.elapsed() > PATIENCE {
            bar.set_position((share * STEPS as f64) as u64);
        }
    })
}

/// Counts frames, with a bar if it is known how many there are.
pub fn frames(all: Option<u64>, common: &Common) -> ProgressBar {
    match all {
        Some(all) => {
            start(ProgressBar::new(all), "{wide_bar} frame {pos}/{len}, {eta} left", common)
        }
        None => start(ProgressBar::no_length(), "frame {pos}, {per_sec:1}", common),
    }
}

/// Counts a batch's files.
pub fn files(all: usize, common: &Common) -> ProgressBar {
    start(ProgressBar::new(all as u64), "{wide_bar} file {pos}/{len}, {eta} left", common)
}

fn start(bar: ProgressBar, template: &str, common: &Common) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the templates are valid");
    let bar = if common.quiet { ProgressBar::hidden() } else { bar };
    bar.with_style(style).with_finish(ProgressFinish::AndClear)
}
