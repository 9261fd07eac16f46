//! Plans a batch: turns input files and folders into a list of tasks.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::fmt;
use std::fs::File;
use std::path::{Path, PathBuf, is_separator};

use super::operation::Operation;
use super::paths::is_image_name;
use super::rules::Rules;
use super::setting::Setting;
use super::siblings::Siblings;
use super::state::{Freshness, Stale, State};
use super::survey::{InputFile, Survey, UnreadableFolder, require_distinct_outputs};
use super::task::{Task, TaskSettings};
use crate::base::paths::absolute;
use crate::base::spelling::invalid_value;
use crate::base::{Error, Result, require};
use crate::io::gltf::is_model_name;
use crate::types::{DEFAULT_MAX_PIXELS, FileFormat};

/// An operation on many files, whose outputs go to a folder that mirrors the inputs.
#[derive(Debug)]
#[must_use]
pub struct Batch {
    operation: Operation,
    inputs: Vec<PathBuf>,
    folder: PathBuf,
    settings: Vec<Setting>,
    rules: Option<Rules>,
    extension: Option<String>,
    max_pixels: u64,
    force: bool,
    is_dry_run: bool,
}

impl Batch {
    /// Creates a batch of `inputs`, which are files or folders. Images in a folder keep their
    /// relative paths under `output`. A file that is given directly goes in `output` itself.
    pub fn new(
        operation: Operation,
        inputs: impl IntoIterator<Item: Into<PathBuf>>,
        output: impl Into<PathBuf>,
    ) -> Self {
        Self {
            operation,
            inputs: inputs.into_iter().map(Into::into).collect(),
            folder: output.into(),
            settings: Vec::new(),
            rules: None,
            extension: None,
            max_pixels: DEFAULT_MAX_PIXELS,
            force: false,
            is_dry_run: false,
        }
    }

    /// Adds settings for every file.
    pub fn settings(mut self, settings: impl IntoIterator<Item = Setting>) -> Self {
        self.settings.extend(settings);
        self
    }

    /// Sets the rules, which override those settings for the files that they match.
    pub fn rules(self, rules: Rules) -> Self {
        Self { rules: Some(rules), ..self }
    }

    /// Sets the outputs' extension, such as `dds`. By default, mip chains use `ktx2`, pyramids are
    /// folders, normal maps use `png`, and other outputs keep their input's extension.
    pub fn extension(self, extension: &str) -> Self {
        Self { extension: Some(extension.trim_start_matches('.').to_ascii_lowercase()), ..self }
    }

    /// Sets [`Task::max_pixels`] for every task.
    pub fn max_pixels(self, max_pixels: u64) -> Self {
        Self { max_pixels, ..self }
    }

    /// Treats every output as stale.
    pub fn force(self, force: bool) -> Self {
        Self { force, ..self }
    }

    /// Makes a plan that writes nothing. [`BatchPlan::run`] then only reports which outputs are stale.
    pub fn dry_run(self, is_dry_run: bool) -> Self {
        Self { is_dry_run, ..self }
    }

    /// Finds the inputs and gives each a task. It decodes no image and writes nothing.
    ///
    /// It rejects invalid settings, two inputs with the same output, and an output that is an
    /// input.
    pub fn plan(self) -> Result<BatchPlan> {
        self.check()?;
        let Self { operation, folder, rules, .. } = &self;
        let keeps_extension = self.output_name("a.astc".as_ref()) == Path::new("a.astc");
        let survey = Survey::of(&self.inputs, folder, operation.inputs(keeps_extension))?;
        let passed_over = survey.passed_over();
        let matching = |InputFile { path, relative_path }: &InputFile| {
            rules
                .as_ref()
                .map(|rules| rules.matching(path, relative_path.as_deref()))
                .unwrap_or_default()
        };

        // Files with the same rules and the same kind of output share their checked settings.
        let mut shared = HashMap::new();
        let mut siblings = Siblings::default();
        let mut tasks = Vec::new();
        for found in survey.found {
            let matching = matching(&found);
            let rules = rules.as_ref();
            let mut name = found.name().to_owned();
            if let Some(stem) = rules.and_then(|rules| rules.name(&matching, &found.path)) {
                let extension = found.path.extension().unwrap_or_default().to_string_lossy();
                name.set_file_name(format!("{stem}.{extension}"));
            }
            let output = folder.join(self.output_name(&name));
            let extension = output.extension().map(|extension| extension.to_ascii_lowercase());
            let is_kept = rules.is_some_and(|rules| rules.skip(&matching) == Some(false));
            let own = rules.filter(|rules| rules.name_files(&matching)).map(|_| found.path.clone());
            let settings = match shared.entry((matching, extension, own)) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => {
                    let files = [&*found.path, &output];
                    let settings = match rules {
                        Some(rules) => {
                            rules.apply(&entry.key().0, &self.settings, files, &mut siblings)?
                        }
                        None => Some(TaskSettings::new(*operation, &self.settings, &output)?),
                    };
                    entry.insert(settings)
                }
            };
            let task =
                |settings| Task::sharing(settings, found.path, output).max_pixels(self.max_pixels);
            tasks.extend(settings.clone().map(|settings| (task(settings), is_kept)));
        }
        let tasks = without_packed_files(tasks);
        require_distinct_outputs(&tasks)?;

        let mut used = Vec::from_iter(shared.into_keys().flat_map(|(matching, ..)| matching));
        let mut unreadable = Vec::new();
        for (found, failure) in survey.unreadable {
            match (rules, matching(&found)) {
                (Some(rules), matching) if rules.skip(&matching) == Some(true) => {
                    used.extend(matching)
                }
                _ => unreadable.push(failure),
            }
        }
        let has_folders = self.inputs.iter().any(|input| input.is_dir());
        let ignored = BTreeSet::from_iter(tasks.iter().filter_map(Task::warning));
        Ok(BatchPlan {
            tasks,
            unreadable,
            passed_over,
            warnings: rules
                .iter()
                .flat_map(|rules| rules.unused(used.iter(), has_folders))
                .chain(ignored)
                .collect(),
            state: State::read(folder).map_err(|error| Error::Io(error).in_file(folder))?,
            folder: self.folder,
            force: self.force,
            is_dry_run: self.is_dry_run,
        })
    }

    fn check(&self) -> Result<()> {
        require!(!self.inputs.is_empty(), "a batch needs at least one input");
        require!(
            self.operation != Operation::Pack,
            "a batch packs files with the rules of a mip batch"
        );
        if let Some(rules) = &self.rules {
            let [theirs, ours] = [rules.operation, self.operation].map(Operation::name);
            require!(theirs == ours, "the rules are for {theirs}, and the batch is for {ours}");
        }
        if let Some(extension) = &self.extension {
            let name = PathBuf::from(format!("a.{extension}"));
            let expected =
                "expected ktx2, dds, astc, gltf, glb, or an image's extension such as png";
            require!(
                is_image_name(&name, true) || is_model_name(&name),
                "{}",
                invalid_value("container", extension, expected)
            );
        }
        let folder = &self.folder;
        let is_folder = folder.is_dir() || folder.to_string_lossy().ends_with(is_separator);
        require!(
            is_folder || FileFormat::of(folder).is_err() && !is_model_name(folder),
            "{}: the output of several inputs, or of a folder, must be a folder",
            folder.display()
        );
        Ok(())
    }

    /// Returns the output's relative path for an input whose relative path is `name`.
    fn output_name(&self, name: &Path) -> PathBuf {
        match self.extension.as_ref().map(AsRef::as_ref).or(self.operation.extension(name)) {
            Some(extension) => name.with_extension(extension),
            None => name.with_extension("").join(""),
        }
    }
}

/// Drops the tasks of files that are packed into another texture. A task paired with `true` stays,
/// because a rule keeps it.
fn without_packed_files(tasks: Vec<(Task, bool)>) -> Vec<Task> {
    let settings = tasks.iter().flat_map(|(task, _)| task.settings());
    let channels = settings.filter(|setting| setting.key().is_channel());
    let packed: HashSet<_> = channels.filter_map(Setting::file).map(absolute).collect();
    let is_wanted = |(task, is_kept): &(Task, bool)| {
        *is_kept
            || packed.is_empty()
            || task.operation() == Operation::Pack
            || !packed.contains(&absolute(task.input()))
    };
    tasks.into_iter().filter(is_wanted).map(|(task, _)| task).collect()
}

/// The tasks of a [`Batch`], with the record of what its output folder was last made from.
pub struct BatchPlan {
    tasks: Vec<Task>,
    unreadable: Vec<UnreadableFolder>,
    passed_over: Option<String>,
    warnings: Vec<String>,
    pub(super) state: State,
    pub(super) folder: PathBuf,
    force: bool,
    pub(super) is_dry_run: bool,
}

impl BatchPlan {
    /// Returns a task for each input that no rule skips, whether or not its output is stale.
    pub fn tasks(&self) -> &[Task] {
        &self.tasks
    }

    /// Returns each folder that could not be listed, with the reason.
    pub fn unreadable(&self) -> &[(PathBuf, Error)] {
        &self.unreadable
    }

    /// Describes the files in the input folders that are not inputs, such as
    /// `3 passed over (2 .gif, 1 .psd)`.
    pub fn passed_over(&self) -> Option<&str> {
        self.passed_over.as_deref()
    }

    /// Returns warnings about rules that match no file, and each distinct [`Task::warning`].
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Checks whether the output of `task`, which must belong to this plan, is up to date. If it
    /// is, this returns `None`. Otherwise, run the task and then pass the [`Stale`] to
    /// [`Self::record`].
    ///
    /// It reads the inputs and the output only if their sizes or times have changed, except for the
    /// JSON of a model.
    pub fn check(&self, task: &Task) -> Result<Option<Stale>> {
        let output = task.output();
        let name = output.strip_prefix(&self.folder).map_err(|_| {
            Error::Invalid(format!(
                "the output is not in the batch's folder, {}",
                self.folder.display()
            ))
            .in_file(output)
        })?;
        // A folder of levels is recorded with its final separator.
        let is_folder = output.to_string_lossy().ends_with(is_separator);
        let name = if is_folder { name.join("") } else { name.into() };
        let inputs = task.inputs()?;
        let name_the_file = |error| {
            let unreadable = inputs.iter().find(|input| File::open(input).is_err());
            Error::Io(error).in_file(unreadable.map_or(task.input(), |input| input))
        };
        match self
            .state
            .check(&inputs, &name, &task.cache_key(), self.force)
            .map_err(name_the_file)?
        {
            Freshness::Stale(stale) => Ok(Some(stale)),
            Freshness::UpToDate(Some(refresh)) if !self.is_dry_run => {
                self.state
                    .refresh(refresh)
                    .map_err(|error| Error::Io(error).in_file(&self.folder))?;
                Ok(None)
            }
            Freshness::UpToDate(_) => Ok(None),
        }
    }

    /// Records that a stale output has been written, so that later batches skip it.
    pub fn record(&self, stale: Stale) -> Result<()> {
        require!(!self.is_dry_run, "a dry run records nothing");
        let output = self.folder.join(stale.name());
        self.state.record(stale).map_err(|error| Error::Io(error).in_file(&output))
    }
}

impl fmt::Debug for BatchPlan {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("BatchPlan").field("tasks", &self.tasks).finish_non_exhaustive()
    }
}
