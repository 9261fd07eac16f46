//! Reads and writes raw RGBA frames, through pipes or files.

use std::fs::File;
use std::io::{self, ErrorKind, IsTerminal, Read, Write};
use std::path::Path;
use std::time::Duration;

use crate::base::Error;
use crate::base::sink::Sink;
use crate::batch::paths::protect_inputs;
use crate::cli::common::Common;
use crate::cli::errors::{Usage, with_advice};
use crate::cli::stdio::is_dash;
use crate::cli::{describe, progress};
use crate::types::{FileFormat, Format, Image, ImageInfo};
use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;
use serde_json::{Value, json};

pub type Frames = Box<dyn Iterator<Item = crate::base::Result<Image<'static>>> + Send>;

/// Runs `filter` on the input's frames, writes the results, and prints a report.
pub fn run(
    input: &Path,
    output: &Path,
    [width, height]: [u32; 2],
    common: &Common,
    filter: impl FnOnce(ImageInfo, Frames) -> Result<Frames>,
) -> Result<()> {
    let info = ImageInfo::new(width, height, Format::Rgba8)
        .map_err(|error| Usage(format!("--raw: {error}")))?;
    if u64::from(width) * u64::from(height) > common.max_pixels {
        return Err(with_advice(Error::TooLarge { width, height, limit: common.max_pixels }));
    }
    if let Some(image_file) = [input, output].into_iter().find(|path| FileFormat::of(path).is_ok())
    {
        Err(Usage(format!("{}: --raw is for raw frames, not image files", image_file.display())))?;
    }

    protect_inputs(&[input], output).map_err(Usage::from)?;
    let frames = read(input, info)?;
    let sink = open(output)?;
    let frames = filter(info, frames)?;
    let output_name = name(output, "stdout");
    let counter = progress::frames(None, common);
    let Some(written) = write(sink, frames, &output_name, counter)? else { return Ok(()) };
    ensure!(written.count > 0, "{}: there are no frames", name(input, "stdin"));
    report(&written, common, |frame| {
        let (words, mut json) = describe::image(output, frame);
        json["input"] = describe::path(input);
        (words, json)
    })
}

/// Opens the destination for raw frames: a file, or stdout for `-`.
pub fn open(path: &Path) -> Result<Sink> {
    if is_dash(path) && io::stdout().is_terminal() {
        Err(Usage("raw frames cannot go to a terminal: pipe them to a program".into()))?;
    }
    enlarge_pipes();
    if is_dash(path) {
        return Ok(Sink::Stream(Box::new(io::stdout())));
    }
    Sink::open(path).with_context(|| path.display().to_string())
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

/// Writes `frames` to `sink`. Returns `None` if the reader closes the pipe early. If there are no
/// frames, an existing file is left untouched.
pub fn write(
    mut sink: Sink,
    frames: impl Iterator<Item = crate::base::Result<Image<'static>>>,
    name: &str,
    counter: ProgressBar,
) -> Result<Option<Written>> {
    let mut last = None;
    for frame in frames {
        match sink.write_all(&last.insert(frame?).packed()).and_then(|()| sink.flush()) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => return Ok(None),
            written => written.with_context(|| name.to_owned())?,
        }
        counter.inc(1);
    }
    let streamed = matches!(sink, Sink::Stream(_));
    if last.is_some() {
        sink.finish().with_context(|| name.to_owned())?;
    }
    Ok(Some(Written::new(name.into(), last, counter, streamed)))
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

/// Enlarges the pipe buffers of stdin and stdout. One 4K frame fills a default-sized pipe 500
/// times.
fn enlarge_pipes() {
    #[cfg(target_os = "linux")]
    for stream in [libc::STDIN_FILENO, libc::STDOUT_FILENO] {
        // SAFETY: `F_SETPIPE_SZ` takes no pointer and keeps the pipe's contents. On a descriptor
        // that is not a pipe, it fails with no effect.
        unsafe { libc::fcntl(stream, libc::F_SETPIPE_SZ, 1 << 20) };
    }
}

/// Returns the name of `path` for messages. `dash` is the name to use for `-`.
pub fn name(path: &Path, dash: &str) -> String {
    if is_dash(path) { dash.into() } else { path.display().to_string() }
}

fn read(path: &Path, info: ImageInfo) -> Result<Frames> {
    let name = name(path, "stdin");
    let mut reader: Box<dyn Read + Send> = if is_dash(path) {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(path).with_context(|| name.clone())?)
    };
    let (width, height) = (info.width(), info.height());
    let bytes = 4 * width as usize * height as usize;
    let mut next = move |number: u64| {
        let mut pixels = Vec::new();
        pixels.try_reserve_exact(bytes).map_err(io::Error::from)?;
        match reader.by_ref().take(bytes as u64).read_to_end(&mut pixels)? {
            0 => Ok(None),
            found if found == bytes => Image::new(info, pixels).map(Some),
            found => Err(Error::Decode(format!(
                "frame {number} ends after {found} of the {bytes} bytes that {width}x{height} RGBA \
                 takes"
            ))),
        }
    };
    let in_file = move |cause| Error::File { path: (&name).into(), cause: Box::new(cause) };
    Ok(Box::new((1..).map_while(move |number| next(number).map_err(&in_file).transpose())))
}
