//! Runs commands on raw video, and reports the frames that were written.

use std::io;
use std::path::Path;
use std::time::Duration;

use crate::base::Error;
use crate::batch::paths::protect_inputs;
use crate::cli::common::Common;
use crate::cli::describe;
use crate::cli::errors::{Usage, from_planning, with_advice};
use crate::cli::stdio::unless_dash;
use crate::io::raw_video::{self, RawWriter};
use crate::types::{Image, ImageInfo};
use anyhow::Result;
use indicatif::ProgressBar;
use serde_json::{Value, json};

pub type Frames = Box<dyn Iterator<Item = crate::base::Result<Image<'static>>> + Send>;

/// Runs `filter` on the input's frames, writes the results, and prints a report.
pub fn run(
    input: &Path,
    output: &Path,
    size: [u32; 2],
    common: &Common,
    filter: impl FnOnce(ImageInfo, Frames) -> Result<Frames>,
) -> Result<()> {
    let info = raw_video::frame_info(size, common.max_pixels).map_err(|error| match error {
        Error::TooLarge { .. } => with_advice(error),
        _ => Usage(format!("--raw: {error}")).into(),
    })?;
    [input, output].into_iter().try_for_each(raw_video::require_raw).map_err(Usage::from)?;
    protect_inputs(&[input], output).map_err(Usage::from)?;
    let frames = raw_video::read(unless_dash(input), info)?;
    let writer = open(output)?;
    let frames = filter(info, Box::new(frames))?;
    let counter = common.status.frames(None);
    let Some(written) = write(writer, frames, &name(output, "stdout"), counter)? else {
        return Ok(());
    };
    report(&written, common, |frame| describe::image(Some(input), output, frame))
}

/// Opens the destination for raw frames: a file, or stdout for `-`.
pub fn open(path: &Path) -> Result<RawWriter<'_>> {
    RawWriter::open(unless_dash(path)).map_err(from_planning)
}

/// A summary of the frames that were written.
pub struct Written {
    name: String,
    /// Any one of the frames, for describing them all.
    sample: Option<Image<'static>>,
    count: u64,
    time: Duration,
    streamed: bool,
}

impl Written {
    /// Creates the summary, taking the frame count and elapsed time from `counter`.
    pub fn new(
        name: String,
        sample: Option<Image<'static>>,
        counter: ProgressBar,
        streamed: bool,
    ) -> Self {
        Self { name, sample, count: counter.position(), time: counter.elapsed(), streamed }
    }
}

/// Writes `frames`. Returns `None` if the reader closes the pipe early.
pub fn write(
    writer: RawWriter,
    frames: impl Iterator<Item = crate::base::Result<Image<'static>>>,
    name: &str,
    counter: ProgressBar,
) -> Result<Option<Written>> {
    let streamed = writer.is_stream();
    let last = writer.write(frames, || counter.inc(1))?;
    Ok(last.map(|last| Written::new(name.into(), Some(last), counter, streamed)))
}

/// Prints the report. If the frames went to a stream, it uses stderr so that the two do not mix.
pub fn report(
    Written { name, sample, count, time, streamed }: &Written,
    common: &Common,
    describe: impl FnOnce(&Image) -> (String, Value),
) -> Result<()> {
    if common.verbose {
        common.note(&format!("{:.1} frames a second", *count as f64 / time.as_secs_f64()));
    }
    let (summary, mut json) = sample.as_ref().map(describe).unwrap_or_default();
    json["frames"] = json!(count);
    let lines =
        [format!("{name}: {count} frame{} of {summary}", if *count == 1 { "" } else { "s" })];
    if *streamed {
        return common.report_to(io::stderr(), &lines, &json);
    }
    common.report(&lines, &json)
}

/// Returns the name of `path` for messages. `dash` is the name to use for `-`.
pub fn name(path: &Path, dash: &str) -> String {
    unless_dash(path).map_or(dash.into(), |path| path.display().to_string())
}
