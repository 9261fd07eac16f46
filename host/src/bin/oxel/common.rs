//! The flags that every command takes, and how commands report.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::str::FromStr;

use anyhow::{Context, Result};
use oxel::Device;
use oxel::gpu::Gpu;

#[derive(clap::Args)]
#[command(next_help_heading = "Common options")]
pub struct Common {
    /// Where to run: auto, cpu, cuda (the fastest card), cuda:N or emulator
    #[arg(long, global = true, default_value = "auto")]
    pub device: DeviceName,
    /// CPU threads [default: one for each core]
    #[arg(long, global = true, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Refuse an image with more pixels than this
    #[arg(long, global = true, value_name = "N", default_value_t = oxel::DEFAULT_MAX_PIXELS)]
    pub max_pixels: u64,
    /// Report as one line of JSON
    #[arg(long, global = true)]
    json: bool,
    /// Print errors only
    #[arg(short, long, global = true, conflicts_with = "verbose")]
    quiet: bool,
    /// Also print how long each step took
    #[arg(short, long, global = true)]
    pub verbose: bool,
}

impl Common {
    pub fn start_threads(&self) -> Result<()> {
        let Some(threads) = self.threads else { return Ok(()) };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.get());
        pool.build_global().with_context(|| format!("cannot start {threads} threads"))
    }

    /// Prints a command's result, in the form that the flags ask for.
    pub fn report(&self, lines: &[String], json: &serde_json::Value) -> Result<()> {
        let mut stdout = io::stdout();
        let printed = match (self.json, self.quiet) {
            (true, _) => writeln!(stdout, "{json}"),
            (_, true) => Ok(()),
            _ => lines.iter().try_for_each(|line| writeln!(stdout, "{}", one_line(line))),
        };
        match printed {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            other => other.context("cannot print the report"),
        }
    }

    /// Prints a remark on stderr.
    pub fn note(&self, remark: &str) {
        if !self.quiet {
            let _ = writeln!(io::stderr(), "oxel: {}", one_line(remark));
        }
    }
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

#[derive(Clone, Copy)]
pub enum DeviceName {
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
    pub fn open(self) -> Result<Device> {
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
