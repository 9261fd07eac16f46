//! The input and output arguments of an image command, and running it on one file or on a batch.

pub mod input;

use std::path::{Path, PathBuf, is_separator};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::{Result, ensure};
use clap::{ArgMatches, ValueHint};
use serde_json::json;

use super::common::{Common, counted, leave_open};
use super::errors::{Usage, from_planning, with_advice};
use super::stdio::or_stdin;
use super::{describe, flags};
use crate::base::threads::alongside;
use crate::batch::paths::require_exists;
use crate::batch::{Batch, Event, Operation, Rules, Setting, Task};
use crate::device::Device;

#[derive(clap::Args)]
pub struct Files {
    /// PNG, JPEG, TGA, BMP, TIFF, WebP, HDR, EXR, KTX2, DDS or ASTC files, or folders of them
    #[arg(value_name = "IN", required = true)]
    #[arg(value_parser = input::several(), value_hint = ValueHint::AnyPath)]
    inputs: Vec<input::Paths>,
    /// The output file, whose extension picks its format; or for a batch, a folder
    #[arg(short, long, value_name = "OUT")]
    pub output: PathBuf,
    /// File extension for a batch's outputs [default: ktx2 for mip, png for normal, otherwise that
    /// of each input]
    #[arg(long, value_name = "EXT", help_heading = "Batches")]
    container: Option<String>,
    /// A TOML file of rules, which set options for the files that match their patterns
    #[arg(long, value_name = "FILE", help_heading = "Batches")]
    rules: Option<PathBuf>,
    /// Rewrite outputs even if they are up to date
    #[arg(long, help_heading = "Batches")]
    force: bool,
    /// List the outputs that would be written, with their options, and write nothing
    #[arg(long, help_heading = "Batches")]
    pub dry_run: bool,
}

impl Files {
    pub fn inputs(&self) -> impl Iterator<Item = &PathBuf> {
        self.inputs.iter().flatten()
    }

    fn first_input(&self) -> &Path {
        &self.inputs[0][0]
    }

    /// Returns the only input. `flag` names a flag that supports neither batches nor rules.
    pub fn only_input(&self, flag: &str) -> Result<&Path, Usage> {
        match self.is_batch(false) || self.rules.is_some() {
            true => Err(Usage(format!("{flag} takes one input and one output, and no rules"))),
            false => Ok(self.first_input()),
        }
    }

    /// Returns whether this is a batch, with one output for each input in an output folder.
    /// `has_levels` says whether a single output can itself be a folder of levels.
    fn is_batch(&self, has_levels: bool) -> bool {
        let into_folder = self.output.to_string_lossy().ends_with(is_separator) && !has_levels;
        let has_several = self.inputs().count() > 1 || self.first_input().is_dir();
        has_several || self.container.is_some() || into_folder
    }

    pub fn request<'a>(
        &'a self,
        operation: Operation,
        flags: &ArgMatches,
        common: &'a Common,
    ) -> Request<'a> {
        Request { operation, settings: flags::settings(operation, flags), files: self, common }
    }
}

/// Everything that the command line asks of an image command.
pub struct Request<'a> {
    operation: Operation,
    pub settings: Vec<Setting>,
    files: &'a Files,
    common: &'a Common,
}

impl Request<'_> {
    /// Runs the command on one file or on a batch.
    pub fn run(&self) -> Result<()> {
        let output = &self.files.output;
        if self.files.is_batch([Operation::Mip, Operation::Pyramid].contains(&self.operation)) {
            return self.run_batch();
        }
        // Report a missing input first. Otherwise a mistyped folder name would be treated as a
        // file, and the error would blame the output.
        let input = or_stdin(self.files.first_input());
        if input.extension().is_none() {
            require_exists(&input)?;
        }
        self.task(output)?.map_or(Ok(()), |task| self.run_task(task))
    }

    fn rules(&self) -> Result<Option<Rules>> {
        let open = |path| Rules::open(self.operation, path).map_err(from_planning);
        self.files.rules.as_ref().map(open).transpose()
    }

    /// Returns the task for the first input, unless a rule skips it.
    pub fn task(&self, output: &Path) -> Result<Option<Task>> {
        if self.files.container.is_some() {
            Err(Usage("--container is for a batch: one file's format follows from OUT".into()))?;
        }
        let input = or_stdin(self.files.first_input());
        let Some(rules) = self.rules()? else {
            let task = Task::new(self.operation, &self.settings, input, output);
            return Ok(Some(task.map_err(Usage::from)?));
        };
        let task = rules.task(&self.settings, &input, output).map_err(Usage::from)?;
        for warning in rules.unused_by(&input) {
            self.common.note(&format!("warning: {warning}"));
        }
        if task.is_none() {
            self.common.note(&format!("{}: a rule skips it", input.display()));
            self.common.report(&[], &describe::skipped(&input, output))?;
        }
        Ok(task)
    }

    pub fn run_task(&self, task: Task) -> Result<()> {
        run_task(task, self.files.dry_run, self.common)
    }

    fn run_batch(&self) -> Result<()> {
        let Self { files, common, .. } = *self;
        let mut batch = Batch::new(self.operation, files.inputs(), &files.output)
            .settings(self.settings.clone())
            .max_pixels(common.max_pixels)
            .force(files.force)
            .dry_run(files.dry_run);
        if let Some(rules) = self.rules()? {
            batch = batch.rules(rules);
        }
        if let Some(extension) = &files.container {
            batch = batch.extension(extension);
        }
        let plan = batch.plan().map_err(from_planning)?;
        plan.warnings().iter().for_each(|warning| common.note(&format!("warning: {warning}")));

        let device = if files.dry_run { Device::cpu() } else { common.deferred_device()? };
        let count = plan.tasks().len() + plan.unreadable().len();
        let bar = common.status.files(count);
        let cancel = AtomicBool::new(false);
        // Its lock also keeps the lines of one event together.
        let print_failure = Mutex::new(None);
        let on_event = |event: Event| {
            // A GPU that does not open fails every task, and is reported once.
            if matches!(event, Event::Failed { .. }) && device.open().is_err() {
                cancel.store(true, Relaxed);
            } else if !matches!(event, Event::Started(_)) {
                let mut failure = print_failure.lock().expect("printing does not panic");
                if let Err(error) = describe::print_event(event, common) {
                    failure.get_or_insert(error);
                    cancel.store(true, Relaxed);
                }
                bar.inc(1);
            }
        };
        let (summary, opened) =
            alongside(|| plan.run(&device, &cancel, on_event), || device.open())?;
        opened?;
        let summary = summary?;
        leave_open(device);
        print_failure.into_inner().expect("printing does not panic").map_or(Ok(()), Err)?;

        if common.json {
            plan.passed_over().inspect(|others| common.note(others));
        } else {
            let line = format!(
                "{}: {} {}, {} up to date{}",
                files.output.display(),
                summary.written,
                if files.dry_run { "to write" } else { "written" },
                summary.up_to_date,
                plan.passed_over().map(|others| format!(", {others}")).unwrap_or_default()
            );
            common.report(&[line], &json!(null))?;
        }
        ensure!(summary.failed == 0, "{} of {} failed", summary.failed, counted(count, "file"));
        Ok(())
    }
}

/// Runs a task that is not in a batch.
pub fn run_task(task: Task, is_dry_run: bool, common: &Common) -> Result<()> {
    let task = task.max_pixels(common.max_pixels);
    task.check_paths().map_err(from_planning)?;
    task.warning().inspect(|warning| common.note(&format!("warning: {warning}")));
    if is_dry_run {
        let task = task.dry_run().map_err(with_advice)?;
        return describe::print_event(Event::WouldWrite(&task), common);
    }
    let report = common.on_device(|device| task.run(device))?;
    describe::print_report(&task, &report.map_err(with_advice)?, common)
}
