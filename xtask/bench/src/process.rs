//! Measures the run time and peak memory of child processes.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};
use oxel::Chain;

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

pub struct Process {
    pub command: Command,
    pub output: PathBuf,
}

pub struct Cost {
    pub milliseconds: f64,
    pub megabytes: f64,
}

impl Process {
    /// Runs the process, and reads the mip chain that it wrote.
    pub fn chain(&mut self) -> Result<Chain> {
        self.run()?;
        Ok(Chain::open(&self.output)?)
    }

    pub fn run(&mut self) -> Result<Cost> {
        let _ = fs::remove_file(&self.output);
        // A child inherits its parent's peak memory use, so reset this process's peak first.
        fs::write("/proc/self/clear_refs", "5")?;
        let start = Instant::now();
        let child = self.command.stdout(Stdio::null()).spawn()?;
        let mut status = 0;
        // SAFETY: `rusage` holds only integers, so all zeros is a valid value. The process ID is
        // that of our own child, which nothing has waited for yet.
        let usage = unsafe {
            let mut usage = std::mem::zeroed();
            libc::wait4(child.id() as libc::pid_t, &mut status, 0, &mut usage);
            usage
        };
        ensure!(status == 0, "{:?} failed with wait status {status}", self.command.get_program());
        Ok(Cost {
            milliseconds: start.elapsed().as_secs_f64() * 1e3,
            megabytes: usage.ru_maxrss as f64 * 1024.0 / 1e6,
        })
    }
}

/// Returns each process's median cost. The processes take turns, so that any drift in the
/// machine's speed affects them equally.
pub fn take_turns(processes: &mut [Process], rounds: usize) -> Result<Vec<Cost>> {
    let round = |_| processes.iter_mut().map(Process::run).collect();
    let rounds: Vec<Vec<Cost>> = (0..rounds).map(round).collect::<Result<_>>()?;
    let median_of = |process: usize, figure: fn(&Cost) -> f64| {
        median(rounds.iter().map(|round| figure(&round[process])).collect())
    };
    let cost = |process| Cost {
        milliseconds: median_of(process, |cost| cost.milliseconds),
        megabytes: median_of(process, |cost| cost.megabytes),
    };
    Ok((0..rounds[0].len()).map(cost).collect())
}
