//! Prints the results of tasks.

use anyhow::{Result, anyhow};

use super::common::Common;
use super::errors::advice;
pub use crate::batch::describe::*;
use crate::batch::{Event, Task, TaskReport, Warning};

/// Prints a task's warnings, and with `--verbose` the time of each step.
pub fn print_notes(report: &TaskReport, common: &Common) {
    for Warning { message, suggestion } in &report.warnings {
        let advice = |setting| format!(": pass {}, or --color srgb if it is", as_flag(setting));
        common.note(&format!(
            "warning: {message}{}",
            suggestion.as_ref().map(advice).unwrap_or_default()
        ));
    }
    if common.verbose {
        let steps = report.steps.iter().map(|(step, time)| format!("{step} {time:.1?}"));
        common.note(&Vec::from_iter(steps).join(", "));
    }
}

/// Prints the result of a task.
pub fn print_report(task: &Task, report: &TaskReport, common: &Common) -> Result<()> {
    print_notes(report, common);
    let (mut lines, json) = written(task, report);
    if !common.verbose {
        lines.truncate(1);
    }
    common.report(&lines, &json)
}

/// Prints how a task of a batch has ended.
pub fn print_event(event: Event, common: &Common) -> Result<()> {
    match event {
        Event::Started(_) => Ok(()),
        Event::Written(task, report) => print_report(task, report, common),
        Event::UpToDate(task) => {
            let line = common.verbose.then(|| format!("{}: up to date", task.output().display()));
            common.report(line.as_slice(), &up_to_date(task))
        }
        Event::WouldWrite(task) => {
            for warning in task.choices().iter().filter_map(|choice| choice.warning.as_ref()) {
                common.note(&format!("warning: {warning}"));
            }
            let (lines, json) = to_write(task);
            common.report(&lines, &json)
        }
        Event::Failed { input, output, error } => {
            let error = format!("{error}{}", advice(error).unwrap_or_default());
            common.print_error(&anyhow!("{error}"));
            common.report(&[], &failed(input, output, &error))
        }
    }
}
