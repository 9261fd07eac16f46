//! The flags that every command takes, and how commands report.

use std::io::{self, Write};
use std::thread;

use crate::base::threads::{alongside, once_running};
pub use crate::batch::describe::counted;
use crate::batch::value::Value;
use crate::cli::errors::Usage;
use crate::cli::progress::StatusLine;
use crate::device::Device;
use crate::device::name::DeviceName;
use crate::types::DEFAULT_MAX_PIXELS;
use anyhow::{Context, Result};

#[derive(clap::Args)]
#[command(next_help_heading = "Common options")]
pub struct Common {
    /// Where to run: auto, cpu, cuda (the fastest GPU), cuda:N or emulator
    #[arg(long, global = true, default_value = "auto")]
    device: DeviceName,
    /// Number of CPU threads [default: one per core]
    #[arg(long, global = true, value_name = "N", value_parser = usize::parse)]
    threads: Option<usize>,
    /// Refuse an input or an output with more pixels than this
    #[arg(long, global = true, value_name = "N", default_value_t = DEFAULT_MAX_PIXELS)]
    #[arg(value_parser = u64::parse)]
    pub max_pixels: u64,
    /// Print the report as one line of JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// Print errors only, and show no progress
    #[arg(short, long, global = true, conflicts_with = "verbose")]
    pub quiet: bool,
    /// Also print how long each step took
    #[arg(short, long, global = true)]
    pub verbose: bool,
    #[arg(skip)]
    pub status: StatusLine,
}

impl Common {
    pub fn start_threads(&self) -> Result<()> {
        if self.threads == Some(0) {
            Err(Usage("`threads` must be at least 1, not 0".into()))?;
        }
        // Start the pool explicitly, because rayon panics if it fails to start one on demand.
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.threads.unwrap_or(0));
        // One thread at a time, so that only one can report that memory has run out.
        let pool = pool.spawn_handler(|worker| {
            once_running(|| worker.run(), |work| thread::Builder::new().spawn(work)).map(drop)
        });
        match pool.build_global().as_ref().map_err(std::error::Error::source) {
            Err(Some(cause)) => anyhow::bail!("cannot start the threads: {cause}"),
            // An error with no source means that the pool is already running.
            Ok(()) | Err(None) => Ok(()),
        }
    }

    pub fn device(&self) -> Result<Device> {
        let device = self.deferred_device()?;
        device.open()?;
        Ok(device)
    }

    /// Returns the device before its GPU, if it has one, is opened.
    pub fn deferred_device(&self) -> Result<Device> {
        let device = self.device.deferred("--device cuda")?;
        let is_quiet = self.quiet;
        let status = self.status.clone();
        Ok(device.with_fallback_notice(move |error| {
            if !is_quiet {
                status.suspend(|| print_line(&format!("warning: {error}; the CPU takes over")));
            }
        }))
    }

    /// Runs `work` on the device, and shows its progress. The GPU opens while the work reads its
    /// input.
    pub fn on_device<T>(&self, work: impl FnOnce(&Device) -> T) -> Result<T> {
        let device = self.status.watch(self.deferred_device()?);
        let (result, _) = alongside(|| work(&device), || device.open())?;
        leave_open(device);
        Ok(result)
    }

    /// Prints a command's result, in the form that the flags ask for.
    pub fn report(&self, lines: &[String], json: &serde_json::Value) -> Result<()> {
        self.report_to(io::stdout(), lines, json)
    }

    /// Prints a command's result like [`Self::report`], but to `stream` instead of stdout.
    pub fn report_to(
        &self,
        mut stream: impl Write,
        lines: &[String],
        json: &serde_json::Value,
    ) -> Result<()> {
        let printed = self.status.suspend(|| match (self.json, self.quiet) {
            (true, _) => writeln!(stream, "{json}"),
            (_, true) => Ok(()),
            _ => lines.iter().try_for_each(|line| writeln!(stream, "{}", one_line(line))),
        });
        ignore_broken_pipe(printed).context("cannot print the report")
    }

    /// Prints a message on stderr, unless `--quiet` is set.
    pub fn note(&self, message: &str) {
        if !self.quiet {
            self.status.suspend(|| print_line(message));
        }
    }

    /// Prints an error that does not end the command.
    pub fn print_error(&self, error: &anyhow::Error) {
        self.status.suspend(|| print_error(error));
    }
}

/// Leaves the device's GPU for the end of the process to close, which is quicker than freeing each
/// of its allocations.
pub fn leave_open(device: Device) {
    std::mem::forget(device);
}

/// Treats a broken pipe as success, because it only means that the reader wants no more output.
pub fn ignore_broken_pipe(written: io::Result<()>) -> io::Result<()> {
    written.or_else(|error| (error.kind() == io::ErrorKind::BrokenPipe).then_some(()).ok_or(error))
}

pub fn print_error(error: &anyhow::Error) {
    print_line(&format!("{error:#}"));
}

fn print_line(text: &str) {
    let _ = writeln!(io::stderr(), "oxel: {}", one_line(text));
}

/// Escapes control characters. A file name or a decoder's message can contain line breaks and
/// terminal escape codes.
pub fn one_line(text: &str) -> String {
    let escape =
        |c: char| if c.is_control() { c.escape_default().to_string() } else { c.to_string() };
    text.trim_end().chars().map(escape).collect()
}
