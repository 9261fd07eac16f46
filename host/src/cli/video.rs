//! Raw RGBA frames, from a pipe or a file to another.

use std::fs::File;
use std::io::{self, ErrorKind, IsTerminal, Read, Write};
use std::path::Path;
use std::time::Duration;

use crate::base::Error;
use crate::base::sink::Sink;
use crate::batch::paths::protect_inputs;
use crate::cli::common::Common;
use crate::cli::errors::{Usage, name_the_flag};
use crate::cli::stdio::is_dash;
use crate::cli::{describe, progress};
use crate::types::{FileFormat, Format, Image, ImageInfo};
use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;
use serde_json::{Value, json};

pub type Frames = Box<dyn Iterator<Item = crate::base::Result<Image<'static>>> + Send>;

/// Writes what `filter` makes of the input's frames, and reports.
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
        return Err(name_the_flag(Error::TooLarge { width, height, limit: common.max_pixels }));
    }
    if let Some(picture) = [input, output].into_iter().find(|path| FileFormat::of(path).is_ok()) {
        Err(Usage(format!("{}: --raw is for bare frames, not for a picture", picture.display())))?;
    }

    protect_inputs(&[input], output).map_err(Usage::from)?;
    let frames = read(input, info)?;
    let (sink, frames) = (open(output)?, filter(info, frames)?);
    let (named, counter) = (name(output, "stdout"), progress::frames(None, common));
    let Some(written) = write(sink, frames, &named, counter)? else { return Ok(()) };
    ensure!(written.count > 0, "{}: there are no frames", name(input, "stdin"));
    report(&written, common, |frame| {
        let (words, mut json) = describe::image(output, frame);
        json["input"] = describe::path(input);
        (words, json)
    })
}

/// Opens the place that raw frames go to.
pub fn open(path: &Path) -> Result<Sink> {
    if is_dash(path) && io::stdout().is_terminal() {
        Err(Usage("raw frames cannot go to a terminal: pipe them to a program".into()))?;
    }
    widen_pipes();
    if is_dash(path) {
        return Ok(Sink::Stream(Box::new(io::stdout())));
    }
    Sink::open(path).with_context(|| path.display().to_string())
}

/// Frames that have all gone out.
pub struct Written {
    name: String,
    /// Any of them.
    sample: Option<Image<'static>>,
    count: u64,
    time: Duration,
    streamed: bool,
}

impl Written {
    /// `counter` has counted them.
    pub fn new(
        name: String,
        sample: Option<Image<'static>>,
        counter: ProgressBar,
        streamed: bool,
    ) -> Self {
        Self { name, sample, count: counter.position(), time: counter.elapsed(), streamed }
    }
}

/// It gives nothing if a pipe's reader has had enough. With no frames, it leaves any old file
/// whole.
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

/// The report keeps out of a stream of frames.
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

/// A 4K frame is 500 turns of a pipe of the usual size.
fn widen_pipes() {
    #[cfg(target_os = "linux")]
    for stream in [libc::STDIN_FILENO, libc::STDOUT_FILENO] {
        // SAFETY: It changes no contents, and on what is no pipe it fails and does nothing.
        unsafe { libc::fcntl(stream, libc::F_SETPIPE_SZ, 1 << 20) };
    }
}

/// `dash` is what `-` stands for.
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
                "frame {number} ends after {found} of the {bytes} bytes that {width}x{height} RGBA takes"
            ))),
        }
    };
    let in_file = move |cause| Error::File { path: (&name).into(), cause: Box::new(cause) };
    Ok(Box::new((1..).map_while(move |number| next(number).map_err(&in_file).transpose())))
}
