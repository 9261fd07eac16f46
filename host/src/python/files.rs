//! Work from file to file: one task, a batch on this machine, and the steps of a batch on a farm.
//!
//! A result is the command's JSON for that file, with a list of `warnings`.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use pyo3::prelude::*;
use serde_json::Value;

use super::errors::{message, warning_text};
use super::options;
use super::runner::{Runner, Worker};
use crate::base::{Error, Result};
use crate::batch::{Batch, BatchPlan, Event, Operation, Rules, Stale, Task, TaskReport, describe};
use crate::io::info::FileInfo;

/// What one task and a batch have in common.
#[derive(FromPyObject)]
pub struct Request {
    command: String,
    inputs: Vec<PathBuf>,
    output: PathBuf,
    settings: Vec<String>,
    rules: Option<PathBuf>,
    max_pixels: u64,
    dry_run: bool,
}

impl Request {
    fn rules(&self, operation: Operation) -> Result<Option<Rules>> {
        self.rules.as_ref().map(|path| Rules::open(operation, path)).transpose()
    }
}

fn written(task: &Task, report: &TaskReport) -> Value {
    let (_, mut json) = describe::written(task, report);
    json["warnings"] = report.warnings.iter().map(warning_text).collect();
    json
}

fn to_write(previewed: &Task) -> Value {
    let (_, mut json) = describe::to_write(previewed);
    let warnings = previewed.choices().iter().filter_map(|choice| choice.warning.clone());
    json["warnings"] = warnings.collect();
    json
}

fn failed(task: &Task, error: &Error) -> Value {
    describe::failed(task.input(), Some(task.output()), &message(error))
}

/// Returns the JSON of `oxel info`.
#[pyfunction]
pub fn describe_file(py: Python, runner: &Runner, path: PathBuf) -> PyResult<String> {
    runner.run(py, |_| Ok(describe::file(&FileInfo::open(&path)?, &path).1.to_string()))
}

/// Makes one output, unless a rule skips it. `layers` is `(is_array, is_cube)`.
#[pyfunction]
pub fn run_file(
    py: Python,
    runner: &Runner,
    request: Request,
    layers: (bool, bool),
    dump: Option<PathBuf>,
) -> PyResult<String> {
    runner.run(py, |worker| {
        let Request { inputs, output, .. } = &request;
        let operation = options::operation(&request.command)?;
        let settings = options::settings(&request.settings)?;
        let task = match (operation, inputs.first(), request.rules(operation)?) {
            (Operation::Pack, None, None) => Some(Task::pack(&settings, output)?),
            (Operation::Pack, ..) => Err(Error::Invalid(
                "pack takes no input and no rules: its files are `r`, `g`, `b` and `a`".into(),
            ))?,
            (_, None, _) => Err(Error::Invalid(format!("{} needs an input", request.command)))?,
            (_, Some(input), None) => Some(Task::new(operation, &settings, input, output)?),
            (_, Some(input), Some(rules)) => {
                rules.unused_by(input).into_iter().for_each(|warning| worker.warn(warning));
                rules.task(&settings, input, output)?
            }
        };
        let Some(mut task) = task else {
            return Ok(describe::skipped(&inputs[0], output).to_string());
        };
        if inputs.len() > 1 || layers != (false, false) {
            task = task.layered(inputs.clone(), layers.0, layers.1)?;
        }
        let task = dump.into_iter().try_fold(task, Task::dumping_levels)?;
        let task = task.max_pixels(request.max_pixels);
        task.warning().into_iter().for_each(|warning| worker.warn(warning));
        let json = match request.dry_run {
            true => to_write(&task.dry_run()?),
            false => written(&task, &task.run(&worker.device)?),
        };
        Ok(json.to_string())
    })
}

/// Runs a task from [`FileBatch::check`], on any machine. A failure is a result too.
#[pyfunction]
pub fn run_json(py: Python, runner: &Runner, task: &str) -> PyResult<String> {
    runner.run(py, |worker| {
        let task = Task::from_json(task)?;
        let json = task.run(&worker.device).map(|report| written(&task, &report));
        Ok(json.unwrap_or_else(|error| failed(&task, &error)).to_string())
    })
}

#[pyclass(frozen, module = "oxel._native")]
pub struct FileBatch {
    plan: BatchPlan,
    /// The tasks in the order in which to start them.
    order: Vec<Task>,
    /// What has to be recorded once a task has run, by its place in `order`.
    stale: Mutex<HashMap<usize, Stale>>,
}

#[pymethods]
impl FileBatch {
    #[new]
    fn new(
        py: Python,
        runner: &Runner,
        request: Request,
        container: Option<String>,
        force: bool,
    ) -> PyResult<Self> {
        runner.run(py, |worker| {
            let operation = options::operation(&request.command)?;
            let batch = Batch::new(operation, &request.inputs, &request.output)
                .settings(options::settings(&request.settings)?)
                .max_pixels(request.max_pixels)
                .force(force)
                .dry_run(request.dry_run);
            let batch = request.rules(operation)?.into_iter().fold(batch, Batch::rules);
            let plan = container.as_deref().into_iter().fold(batch, Batch::extension).plan()?;
            plan.warnings().iter().for_each(|warning| worker.warn(warning.clone()));
            let order = plan.largest_first().into_iter().cloned().collect();
            Ok(Self { plan, order, stale: Mutex::default() })
        })
    }

    /// Returns the number of results that the batch will have.
    fn __len__(&self) -> usize {
        self.order.len() + self.plan.unreadable().len()
    }

    /// Runs the whole batch here, and calls `on_result` for each file.
    fn run(&self, py: Python, runner: &Runner, on_result: &Bound<PyAny>) -> PyResult<()> {
        let run = |worker: &Worker| {
            // A GPU that does not open would fail every task.
            worker.device.open()?;
            let on_event = |event: Event| {
                let json = match event {
                    Event::Started(_) => return,
                    Event::Written(task, report) => written(task, report),
                    Event::UpToDate(task) => describe::up_to_date(task),
                    Event::WouldWrite(task) => to_write(task),
                    Event::Failed { input, output, error } => {
                        describe::failed(input, output, &message(error))
                    }
                };
                worker.report(json.to_string());
            };
            self.plan.run(&worker.device, &worker.cancel, on_event).map(drop)
        };
        runner.run_reporting(py, run, |json| on_result.call1((json,)).map(drop))
    }

    /// Gets the output folder ready for a farm. Returns the number of tasks, and a result for each
    /// input folder that could not be listed.
    fn prepare(&self, py: Python) -> Result<(usize, Vec<String>)> {
        py.detach(|| self.plan.prepare_folder())?;
        let failure = |(folder, error): &(PathBuf, _)| {
            describe::failed(folder, None, &message(error)).to_string()
        };
        Ok((self.order.len(), self.plan.unreadable().iter().map(failure).collect()))
    }

    /// Returns `true` and the JSON of a task that has to be run, or else `false` and its result.
    fn check(&self, py: Python, index: usize) -> Result<(bool, String)> {
        let task = self.task(index)?;
        let check = || match self.plan.check(task)? {
            Some(stale) => Ok(Some((stale, task.to_json()?))),
            None => Ok(None),
        };
        Ok(match py.detach(check) {
            Ok(Some((stale, json))) => {
                self.stale.lock().unwrap_or_else(PoisonError::into_inner).insert(index, stale);
                (true, json)
            }
            Ok(None) => (false, describe::up_to_date(task).to_string()),
            Err(error) => (false, failed(task, &error).to_string()),
        })
    }

    /// Records that a task has written its output. If that fails, it returns the task's result.
    fn record(&self, py: Python, index: usize) -> Result<Option<String>> {
        let task = self.task(index)?;
        let stale = self.stale.lock().unwrap_or_else(PoisonError::into_inner).remove(&index);
        let stale = stale.ok_or_else(|| Error::Invalid(format!("task {index} is not running")))?;
        let failure = py.detach(|| self.plan.record(stale)).err();
        Ok(failure.map(|error| failed(task, &error).to_string()))
    }

    /// Returns the result of a task that no worker could finish.
    fn lost(&self, index: usize, reason: &str) -> Result<String> {
        let task = self.task(index)?;
        let error = format!("{}: no worker could bake it: {reason}", task.input().display());
        Ok(describe::failed(task.input(), Some(task.output()), &error).to_string())
    }
}

impl FileBatch {
    fn task(&self, index: usize) -> Result<&Task> {
        self.order.get(index).ok_or_else(|| Error::Invalid(format!("there is no task {index}")))
    }
}
