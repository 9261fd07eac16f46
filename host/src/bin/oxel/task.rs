//! What every image command is made of: flags that become a task, which makes one output.

use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use oxel::{Clipping, Device};
use serde_json::Value;

use crate::common::Common;
use crate::errors::{Usage, name_the_flag};
use crate::folders::require_way_to;
use crate::inputs::{or_stdin, spare};

/// The flags of a command that a rules file can set too.
pub trait Flags: clap::Args {
    type Task: Task;

    /// Checks them, for an output of that kind.
    fn task(&self, output: &Path) -> Result<Self::Task, Usage>;

    /// Whether flags that [`Self::task`] accepts work against each other all the same, so that a
    /// rule which sets one replaces the other.
    fn clash(&self) -> Clash {
        Clash::None
    }

    /// In a batch, the extension of the output of `input`, unless `--container` gives one. None is
    /// a folder.
    fn extension(input: &Path) -> Option<&std::ffi::OsStr> {
        input.extension()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Clash {
    None,
    /// Whichever comes later replaces the other.
    Mutual,
    /// `--bleed` or `--coverage` gives way to a later flag, but replaces no earlier one.
    CutOutYields,
}

/// Its `Debug` form holds all that decides the output's bytes.
pub trait Task: Debug + Sync {
    fn run(&self, job: &mut Job) -> Result<Made>;
}

/// One run of a task.
pub struct Job<'a> {
    /// One, or the layers of a texture.
    pub inputs: &'a [PathBuf],
    pub output: &'a Path,
    pub max_pixels: u64,
    pub device: &'a (dyn Fn() -> Result<Device> + Sync),
    /// What it has to say on stderr.
    pub warnings: Vec<String>,
    steps: Vec<(&'static str, Duration)>,
    last_step: Instant,
}

/// What a task made, in words and as JSON.
pub struct Made {
    pub summary: String,
    pub json: Value,
}

impl<'a> Job<'a> {
    pub fn new(
        inputs: &'a [PathBuf],
        output: &'a Path,
        max_pixels: u64,
        device: &'a (dyn Fn() -> Result<Device> + Sync),
    ) -> Self {
        Self {
            inputs,
            output,
            max_pixels,
            device,
            warnings: Vec::new(),
            steps: Vec::new(),
            last_step: Instant::now(),
        }
    }

    /// Notes how long the step that has just ended took.
    pub fn ended(&mut self, step: &'static str) {
        self.steps.push((step, self.last_step.elapsed()));
        self.last_step = Instant::now();
    }

    /// Passes on what the library has to say about `input`.
    pub fn warn_of_input(&mut self, input: &Path, warnings: &[String]) {
        self.warnings
            .extend(warnings.iter().map(|warning| format!("{}: {warning}", input.display())));
    }

    pub fn warn_of_clipping(&mut self, clipping: Option<Clipping>) {
        let output = self.output.display();
        self.warnings.extend(clipping.map(|clipping| format!("{output}: {clipping}")));
    }

    pub fn report(&self, Made { summary, json }: Made, common: &Common) -> Result<()> {
        self.warnings.iter().for_each(|warning| common.note(&format!("warning: {warning}")));
        if common.verbose {
            let steps = self.steps.iter().map(|(step, time)| format!("{step} {time:.1?}"));
            common.note(&Vec::from_iter(steps).join(", "));
        }
        common.report(&[format!("{}: {summary}", self.output.display())], &json)
    }
}

/// Runs a task that is not in a batch. The device opens while it reads: a card takes about as long
/// as a large file.
pub fn run_alone(
    task: &impl Task,
    inputs: &[PathBuf],
    output: &Path,
    common: &Common,
) -> Result<()> {
    let inputs = &Vec::from_iter(inputs.iter().map(|input| or_stdin(input)));
    spare(inputs, output)?;
    require_way_to(output)?;
    let opened = OnceLock::new();
    let device = || {
        let device = opened.get_or_init(|| common.device());
        device
            .as_ref()
            .map(|device| crate::progress::with_bar(device.clone(), common))
            .map_err(|error| anyhow!("{error:#}"))
    };
    let mut job = Job::new(inputs, output, common.max_pixels, &device);
    let made = thread::scope(|scope| {
        scope.spawn(|| opened.get_or_init(|| common.device()));
        task.run(&mut job)
    });
    job.report(made.map_err(name_the_flag)?, common)
}
