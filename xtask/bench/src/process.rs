//! Measures the run time and peak memory of child processes.

mod peak_memory;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use crate::timing::median;

/// Returns the KTX-Software command that makes a box-filtered sRGB RGBA8 mip chain.
pub fn ktx_create(ktx: &Path, input: &Path, output: &Path) -> Command {
    let mut create = Command::new(ktx);
    create.args(
        "create --format R8G8B8A8_SRGB --assign-tf srgb --generate-mipmap --mipmap-filter box"
            .split(' '),
    );
    create.arg(input).arg(output);
    create
}

fn oxel() -> Result<Command> {
    Ok(Command::new(std::env::current_exe()?.with_file_name("oxel")))
}

/// Returns whether the `oxel` command finds a GPU, without starting the driver in this process.
pub fn has_gpu() -> Result<bool> {
    let listing = oxel()?.arg("devices").output().context("cannot start `oxel`")?;
    Ok(String::from_utf8_lossy(&listing.stdout).contains("cuda:"))
}

pub struct Process {
    pub command: Command,
    /// The file or folder that the command writes, which is removed before each run.
    pub output: PathBuf,
}

pub struct Cost {
    pub milliseconds: f64,
    pub megabytes: f64,
}

impl Cost {
    /// Returns the median of each column of `rounds`.
    pub fn medians(rounds: &[Vec<Self>]) -> Vec<Self> {
        let median_of = |column: usize, figure: fn(&Self) -> f64| {
            median(rounds.iter().map(|round| figure(&round[column])).collect())
        };
        let cost = |column| Self {
            milliseconds: median_of(column, |cost| cost.milliseconds),
            megabytes: median_of(column, |cost| cost.megabytes),
        };
        (0..rounds[0].len()).map(cost).collect()
    }
}

impl Process {
    /// Prepares to run `oxel mip`.
    pub fn mip(input: &Path, output: &Path, flags: &[&str]) -> Result<Self> {
        Self::oxel("mip", input, output, flags)
    }

    /// Prepares to run one of oxel's subcommands.
    pub fn oxel(subcommand: &str, input: &Path, output: &Path, flags: &[&str]) -> Result<Self> {
        let mut command = oxel()?;
        command.arg(subcommand).arg(input).arg("-o").arg(output).args(flags);
        Ok(Self { command, output: output.into() })
    }

    pub fn run(&mut self) -> Result<Cost> {
        let _ = fs::remove_file(&self.output).or_else(|_| fs::remove_dir_all(&self.output));
        self.run_again()
    }

    /// Runs the process with its earlier output left in place.
    pub fn run_again(&mut self) -> Result<Cost> {
        peak_memory::reset()?;
        let start = Instant::now();
        let (status, bytes) = peak_memory::wait(self.command.stdout(Stdio::null()).spawn()?)?;
        ensure!(status.success(), "{:?} failed ({status})", self.command.get_program());
        Ok(Cost {
            milliseconds: start.elapsed().as_secs_f64() * 1e3,
            megabytes: bytes as f64 / 1e6,
        })
    }
}

/// Returns each process's median cost. The processes take turns, so that any drift in the
/// machine's speed affects them equally.
pub fn take_turns(processes: &mut [Process], rounds: usize) -> Result<Vec<Cost>> {
    let round = |_| processes.iter_mut().map(Process::run).collect();
    Ok(Cost::medians(&(0..rounds).map(round).collect::<Result<Vec<_>>>()?))
}
