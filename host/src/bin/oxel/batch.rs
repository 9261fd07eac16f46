//! The files of an image command: one, or a batch of them into a mirrored folder.

mod patterns;
mod rules;
mod state;
mod survey;
mod work;

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf, is_separator};

use anyhow::{Context, Result};
use oxel::FileFormat;

use self::rules::Rules;
use self::survey::{Found, Survey};
use crate::common::Common;
use crate::errors::Usage;
use crate::inputs::or_stdin;
use crate::task::{Flags, run_alone};

#[derive(clap::Args)]
pub struct Files {
    /// PNG, JPEG, TGA, BMP, TIFF, WebP, HDR, EXR, KTX2 or DDS files, or folders of them
    #[arg(value_name = "IN", required = true)]
    pub inputs: Vec<PathBuf>,
    /// A file, whose extension picks its format; or for a batch, a folder
    #[arg(short, long, value_name = "OUT")]
    pub output: PathBuf,
    /// The extension of a batch's outputs [default: ktx2 for mip, and otherwise each input's own]
    #[arg(long, value_name = "EXT", value_parser = extension, help_heading = "Batches")]
    container: Option<OsString>,
    /// A TOML file that gives options to the files that match its patterns
    #[arg(long, value_name = "FILE", help_heading = "Batches")]
    rules: Option<PathBuf>,
    /// Write even the outputs that are up to date
    #[arg(long, help_heading = "Batches")]
    force: bool,
}

fn extension(text: &str) -> Result<OsString, &'static str> {
    let extension = text.trim_start_matches('.').to_ascii_lowercase();
    let is_known = FileFormat::of(format!("a.{extension}")).is_ok();
    is_known
        .then(|| extension.into())
        .ok_or("expected ktx2, dds, or a picture's extension such as png")
}

impl Files {
    /// Whether the output is a folder with an output in it for each input. `has_levels` is whether
    /// a single output can be a folder.
    pub fn is_batch(&self, has_levels: bool) -> bool {
        let into_folder = self.output.to_string_lossy().ends_with(is_separator) && !has_levels;
        self.inputs.len() > 1 || self.inputs[0].is_dir() || self.container.is_some() || into_folder
    }

    /// The input, for flags that take no batch and no rules.
    pub fn only_input(&self, flag: &str) -> Result<&Path, Usage> {
        match self.is_batch(false) || self.rules.is_some() {
            true => Err(Usage(format!("{flag} takes one input and one output, and no rules"))),
            false => Ok(&self.inputs[0]),
        }
    }

    /// The task for all the inputs together, unless a rule skips the first.
    pub fn task<F: Flags>(
        &self,
        flags: &F,
        output: &Path,
        common: &Common,
    ) -> Result<Option<F::Task>> {
        if self.container.is_some() {
            Err(Usage("--container is for a batch: the extension of OUT picks one file's".into()))?;
        }
        let Some(rules) = self.rules.as_deref().map(Rules::<F>::open).transpose()? else {
            return Ok(Some(flags.task(output)?));
        };
        let matching = rules.matching(&self.inputs[0], None);
        let task = rules.task(&matching, output, common)?;
        rules.warn_of_unused(matching.iter(), false, common);
        if task.is_none() {
            common.note(&format!("{}: a rule skips it", self.inputs[0].display()));
        }
        Ok(task)
    }

    /// Runs the command on one picture, or on a batch.
    pub fn run<F: Flags>(&self, flags: &F, common: &Common) -> Result<()> {
        if self.is_batch(false) {
            self.run_batch(flags, common)
        } else {
            self.run_one(flags, &self.output, common)
        }
    }

    pub fn run_one<F: Flags>(&self, flags: &F, output: &Path, common: &Common) -> Result<()> {
        // A folder with a slip in its name would otherwise be told that its output is wrong.
        if self.inputs[0].extension().is_none() {
            let input = or_stdin(&self.inputs[0]);
            input.metadata().with_context(|| input.display().to_string())?;
        }
        self.task(flags, output, common)?
            .map_or(Ok(()), |task| run_alone(&task, &self.inputs, output, common))
    }

    /// Nothing is written until every input has a task and an output of its own.
    pub fn run_batch<F: Flags>(&self, flags: &F, common: &Common) -> Result<()> {
        let folder = &self.output;
        if !folder.is_dir()
            && !folder.to_string_lossy().ends_with(is_separator)
            && FileFormat::of(folder).is_ok()
        {
            Err(Usage(format!(
                "{}: the output of several inputs, a folder or --container is a folder",
                folder.display()
            )))?;
        }
        let rules = self.rules.as_deref().map(Rules::<F>::open).transpose()?;
        let survey = Survey::of(&self.inputs, folder)?;
        let passed_over = survey.passed_over();
        let matching = |Found { path, within }: &Found| {
            rules.as_ref().map(|rules| rules.matching(path, within.as_deref())).unwrap_or_default()
        };

        let (mut tasks, mut known, mut entries) = (Vec::new(), HashMap::new(), Vec::new());
        for found in survey.found {
            let name = found.name();
            let extension = self.container.as_deref().or(F::extension(name));
            let name = extension
                .map_or_else(|| name.with_extension("").join(""), |new| name.with_extension(new));
            let key = (
                matching(&found),
                name.extension().map(|extension| extension.to_ascii_lowercase()),
            );
            if !known.contains_key(&key) {
                let task = match &rules {
                    Some(rules) => rules.task(&key.0, &folder.join(&name), common)?,
                    None => Some(flags.task(&folder.join(&name))?),
                };
                known.insert(key.clone(), task.is_some().then_some(tasks.len()));
                tasks.extend(task);
            }
            entries.extend(known[&key].map(|task| work::Entry { input: found.path, name, task }));
        }
        survey::require_own_outputs(&entries, folder)?;
        let (mut unread, mut skipping) = (Vec::new(), Vec::new());
        for (found, failure) in survey.unread {
            match (&rules, matching(&found)) {
                (Some(rules), matching) if rules.skip(&matching) => skipping.extend(matching),
                _ => unread.push(failure),
            }
        }
        if let Some(rules) = &rules {
            let used = known.keys().flat_map(|(matching, _)| matching).chain(&skipping);
            rules.warn_of_unused(used, self.inputs.iter().any(|input| input.is_dir()), common);
        }
        work::Batch { folder, tasks: &tasks, force: self.force, passed_over, common }
            .run(entries, unread)
    }
}
