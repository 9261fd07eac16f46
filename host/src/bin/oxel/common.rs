//! The flags that every command takes, and how commands report.

use std::fs;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::Path;
use std::str::FromStr;

use anyhow::{Context, Result, anyhow};
use oxel::gpu::Gpu;
use oxel::{Device, Error};

#[derive(clap::Args)]
#[command(next_help_heading = "Common options")]
pub struct Common {
    /// Where to run: auto, cpu, cuda (the fastest card), cuda:N or emulator
    #[arg(long, global = true, default_value = "auto")]
    device: DeviceName,
    /// CPU threads [default: one for each core]
    #[arg(long, global = true, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Refuse an input or an output with more pixels than this
    #[arg(long, global = true, value_name = "N", default_value_t = oxel::DEFAULT_MAX_PIXELS)]
    pub max_pixels: u64,
    /// Report as one line of JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// Print errors only
    #[arg(short, long, global = true, conflicts_with = "verbose")]
    pub quiet: bool,
    /// Also print how long each step took
    #[arg(short, long, global = true)]
    pub verbose: bool,
    /// The command's flags as they were given, for rules to be laid over.
    #[arg(skip)]
    pub given: clap::ArgMatches,
}

impl Common {
    pub fn start_threads(&self) -> Result<()> {
        let Some(threads) = self.threads else { return Ok(()) };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.get());
        pool.build_global().with_context(|| format!("cannot start {threads} threads"))
    }

    pub fn device(&self) -> Result<Device> {
        let (device, is_quiet) = (self.device.open()?, self.quiet);
        Ok(device.with_fallback_notice(move |error| {
            if !is_quiet {
                print_line(&format!("warning: {error}; the CPU takes over"));
            }
        }))
    }

    /// Prints a command's result, in the form that the flags ask for.
    pub fn report(&self, lines: &[String], json: &serde_json::Value) -> Result<()> {
        self.report_to(io::stdout(), lines, json)
    }

    /// The same, elsewhere than on stdout.
    pub fn report_to(
        &self,
        mut stream: impl Write,
        lines: &[String],
        json: &serde_json::Value,
    ) -> Result<()> {
        let printed = match (self.json, self.quiet) {
            (true, _) => writeln!(stream, "{json}"),
            (_, true) => Ok(()),
            _ => lines.iter().try_for_each(|line| writeln!(stream, "{}", one_line(line))),
        };
        unless_closed(printed).context("cannot print the report")
    }

    /// Prints a remark on stderr.
    pub fn note(&self, remark: &str) {
        if !self.quiet {
            print_line(remark);
        }
    }
}

/// A pipe whose reader has had enough is no failure.
pub fn unless_closed(written: io::Result<()>) -> io::Result<()> {
    written.or_else(|error| (error.kind() == io::ErrorKind::BrokenPipe).then_some(()).ok_or(error))
}

pub fn print_error(error: &anyhow::Error) {
    print_line(&format!("{error:#}"));
}

fn print_line(text: &str) {
    let _ = writeln!(io::stderr(), "oxel: {}", one_line(text));
}

/// The library's own reason for `error`, if it has one.
fn reason(error: &anyhow::Error) -> Option<&Error> {
    error
        .downcast_ref()
        .map(|error| if let Error::File { cause, .. } = error { cause } else { error })
}

pub fn is_too_large(error: &anyhow::Error) -> bool {
    matches!(reason(error), Some(Error::TooLarge { .. }))
}

/// Says which flag lifts the limit or settles the doubt that `error` is about, if any.
pub fn name_the_flag(error: impl Into<anyhow::Error>) -> anyhow::Error {
    let error = error.into();
    match reason(&error) {
        Some(Error::TooLarge { .. }) => anyhow!("{error:#} (--max-pixels raises it)"),
        Some(Error::TooManyVertices { .. }) => anyhow!("{error:#} (--max-vertices raises it)"),
        Some(Error::PartialBlocks { .. }) => anyhow!("{error:#} (pass --fit resize, pad or keep)"),
        Some(Error::OutOfRange(_)) => anyhow!("{error:#} (pass --clamp, or --format rgba16f)"),
        _ => error,
    }
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn width_by_height(text: &str) -> Result<(u32, u32), &'static str> {
    let sides = |(x, y): (&str, &str)| x.parse().ok().zip(y.parse().ok());
    text.split_once(['x', 'X', '×']).and_then(sides).ok_or("expected WxH, such as 1920x1080")
}

/// `create_dir_all` alone fails on a new folder whose name ends in `/.`, as scripts write it.
pub fn create_folder(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder.components().as_path())
}

/// The N of a file `level_N…` or `layer_L_level_N…`.
pub fn level_of(name: &str) -> Option<usize> {
    let rest = name
        .strip_prefix("level_")
        .or_else(|| Some(name.strip_prefix("layer_")?.split_once("_level_")?.1))?;
    rest.split_once(['.', '_'])?.0.parse().ok()
}

/// A warning of the files `…level_N…` in `folder` that an earlier run left, whose N is `levels` or more.
pub fn stale_levels(folder: &Path, levels: usize) -> Option<String> {
    let names = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|entry| entry.file_name().into_string().ok());
    let mut stale: Vec<_> = names.filter(|name| level_of(name) >= Some(levels)).collect();
    stale.sort_by_key(|name| (level_of(name), name.clone()));
    (!stale.is_empty()).then(|| {
        format!(
            "{} still has deeper levels from an earlier run: {}",
            folder.display(),
            stale.join(", ")
        )
    })
}

/// A file's name or a decoder's message can hold line breaks and terminal codes.
pub fn one_line(text: &str) -> String {
    let escape =
        |c: char| if c.is_control() { c.escape_default().to_string() } else { c.to_string() };
    text.trim_end().chars().map(escape).collect()
}

/// Flags that parse, and yet cannot be right. They exit with 2, as those that do not parse.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Usage(pub String);

impl From<Error> for Usage {
    fn from(error: Error) -> Self {
        Self(error.to_string())
    }
}

#[derive(Clone, Copy)]
enum DeviceName {
    Auto,
    Cpu,
    Cuda(Option<u32>),
    Emulator,
}

impl FromStr for DeviceName {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name {
            "auto" => Ok(Self::Auto),
            "cpu" => Ok(Self::Cpu),
            "cuda" => Ok(Self::Cuda(None)),
            "emulator" => Ok(Self::Emulator),
            _ => match name.strip_prefix("cuda:").map(str::parse) {
                Some(Ok(index)) => Ok(Self::Cuda(Some(index))),
                _ => Err("expected auto, cpu, cuda, cuda:N or emulator"),
            },
        }
    }
}

impl DeviceName {
    fn open(self) -> Result<Device> {
        Ok(match self {
            Self::Auto => Device::auto(),
            Self::Cpu => Device::cpu(),
            Self::Cuda(index) => {
                index.map_or_else(Gpu::fastest, Gpu::open).context("--device cuda")?.into()
            }
            #[cfg(feature = "emulator")]
            Self::Emulator => Gpu::emulator(0).into(),
            #[cfg(not(feature = "emulator"))]
            Self::Emulator => {
                anyhow::bail!("this oxel has no emulator: build it with `--features emulator`")
            }
        })
    }
}
