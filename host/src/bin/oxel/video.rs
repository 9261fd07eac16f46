//! Raw RGBA frames, from a pipe or a file to another.

use std::fs::File;
use std::io::{self, ErrorKind, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result};
use oxel::{Error, FileFormat, Format, Image, ImageInfo};
use serde_json::json;
use tempfile::{Builder, NamedTempFile};

use crate::common::{Common, Usage, name_the_flag};
use crate::picture::Files;
use crate::progress;

pub type Frames = Box<dyn Iterator<Item = oxel::Result<Image<'static>>> + Send>;

/// Whether it stands for stdin or stdout.
pub fn is_dash(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Writes what `filter` makes of the input's frames, and reports.
pub fn run(
    files: &Files,
    (width, height): (u32, u32),
    common: &Common,
    filter: impl FnOnce(ImageInfo, Frames) -> Result<Frames>,
) -> Result<()> {
    let info = ImageInfo::new(width, height, Format::Rgba8)
        .map_err(|error| Usage(format!("--raw: {error}")))?;
    if u64::from(width) * u64::from(height) > common.max_pixels {
        return Err(name_the_flag(Error::TooLarge { width, height, limit: common.max_pixels }));
    }
    if let Some(picture) =
        [&files.input, &files.output].into_iter().find(|path| FileFormat::of(path).is_ok())
    {
        Err(Usage(format!("{}: --raw is for bare frames, not for a picture", picture.display())))?;
    }
    if is_dash(&files.output) && io::stdout().is_terminal() {
        Err(Usage("raw frames cannot go to a terminal: pipe them to a program".into()))?;
    }

    widen_pipes();
    let output = name(&files.output, "stdout");
    let frames = read(&files.input, info)?;
    let mut sink = Sink::open(&files.output).with_context(|| output.clone())?;
    let (frames, started, counter) =
        (filter(info, frames)?, Instant::now(), progress::frames(common));
    let mut last = None;
    for frame in frames {
        match sink.write(&last.insert(frame?).packed()) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => return Ok(()),
            written => written.with_context(|| output.clone())?,
        }
        counter.inc(1);
    }
    let last =
        last.with_context(|| format!("{}: there are no frames", name(&files.input, "stdin")))?;
    let streamed = matches!(sink, Sink::Stream(_));
    sink.finish().with_context(|| output.clone())?;
    counter.finish_and_clear();

    let count = counter.position();
    if common.verbose {
        let rate = count as f64 / started.elapsed().as_secs_f64();
        common.note(&format!("{rate:.1} frames a second"));
    }
    let (summary, mut json) = files.describe(&last);
    json["frames"] = json!(count);
    let lines =
        [format!("{output}: {count} frame{} of {summary}", if count == 1 { "" } else { "s" })];
    if streamed {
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

fn name(path: &Path, dash: &str) -> String {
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

enum Sink {
    /// Stdout, a named pipe or a device.
    Stream(Box<dyn Write>),
    /// A file, and the place that it takes when it is complete.
    Pending(NamedTempFile, PathBuf),
}

impl Sink {
    fn open(path: &Path) -> io::Result<Self> {
        if is_dash(path) {
            return Ok(Self::Stream(Box::new(io::stdout())));
        }
        if path.exists() && !path.is_file() {
            return Ok(Self::Stream(Box::new(File::create(path)?)));
        }
        // A link such as `/dev/stdout` must stay, so the file that it names is the one replaced.
        let place = if path.exists() { path.canonicalize()? } else { path.into() };
        let folder = place.parent().unwrap_or(&place);
        let file =
            Builder::new().prefix(".oxel-").make_in(folder, |path| File::create_new(path))?;
        Ok(Self::Pending(file, place))
    }

    fn write(&mut self, frame: &[u8]) -> io::Result<()> {
        match self {
            Self::Stream(stream) => stream.write_all(frame).and_then(|()| stream.flush()),
            Self::Pending(file, _) => file.as_file().write_all(frame),
        }
    }

    fn finish(self) -> io::Result<()> {
        match self {
            Self::Stream(_) => Ok(()),
            Self::Pending(file, place) => {
                file.persist(place).map(drop).map_err(|failure| failure.error)
            }
        }
    }
}
