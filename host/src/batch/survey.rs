//! Finds a batch's inputs, and checks that no output overwrites an input or another output.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::paths::overwrite_error;
use super::patterns::fold_name;
use super::state;
use super::task::Task;
use crate::base::paths::canonical;
use crate::base::{Error, Result};

pub struct InputFile {
    pub path: PathBuf,
    /// The path relative to the input folder. `None` if the file was given directly as an input.
    pub relative_path: Option<PathBuf>,
}

impl InputFile {
    /// Returns the relative path that the file is mirrored to in the output folder.
    pub fn name(&self) -> &Path {
        self.relative_path.as_deref().unwrap_or(self.path.file_name().map_or(&self.path, Path::new))
    }
}

/// A folder that could not be listed, and the reason.
pub type UnreadableFolder = (PathBuf, Error);

#[derive(Default)]
pub struct Survey {
    /// The files given directly as inputs, and the images in the input folders.
    pub found: Vec<InputFile>,
    /// The folders that could not be listed. Each has a placeholder file, `folder/*`, to match
    /// against the rules.
    pub unreadable: Vec<(InputFile, UnreadableFolder)>,
    /// The number of ignored files of each kind.
    passed_over: BTreeMap<String, usize>,
}

impl Survey {
    /// Finds the files among `inputs`. In a folder they are those that `is_input` accepts, which an
    /// error calls `kind`.
    pub fn of(
        inputs: &[PathBuf],
        output: &Path,
        (kind, is_input): (&str, fn(&Path) -> bool),
    ) -> Result<Self> {
        let mut survey = Self::default();
        let output = canonical(output).ok();
        let is_output = |folder: &Path| output.is_some() && canonical(folder).ok() == output;
        for input in inputs {
            if !input.is_dir() {
                survey.found.push(InputFile { path: input.clone(), relative_path: None });
            } else if is_output(input) {
                let reason =
                    "the outputs need a folder of their own, or the next run would read them";
                return Err(Error::Invalid(reason.into()).in_file(input));
            } else {
                survey.walk(input, is_output, is_input);
            }
        }
        if survey.found.is_empty() && survey.unreadable.is_empty() {
            let others =
                survey.passed_over().map(|others| format!(": {others}")).unwrap_or_default();
            let reason = format!("the folder contains no {kind}{others}");
            return Err(
                Error::Io(io::Error::new(io::ErrorKind::NotFound, reason)).in_file(&inputs[0])
            );
        }
        Ok(survey)
    }

    fn walk(
        &mut self,
        input: &Path,
        is_output: impl Fn(&Path) -> bool,
        is_input: impl Fn(&Path) -> bool,
    ) {
        // Hidden files include the `._*.png` files that macOS creates, which are not images.
        let is_hidden = |path: &Path| {
            path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
        };
        let is_wanted = |entry: &DirEntry| {
            entry.depth() == 0
                || !(is_hidden(entry.path())
                    || entry.file_type().is_dir() && is_output(entry.path()))
        };
        let found = |path: PathBuf| InputFile {
            relative_path: path.strip_prefix(input).ok().map(Path::to_owned),
            path,
        };
        let mut earlier_outputs = HashSet::new();
        for entry in WalkDir::new(input)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(is_wanted)
        {
            let path = match entry {
                Ok(entry) if entry.file_type().is_dir() => {
                    if entry.depth() > 0 {
                        earlier_outputs.extend(state::outputs_in(entry.path()));
                    }
                    continue;
                }
                Ok(entry) if entry.file_type().is_file() => entry.into_path(),
                Ok(_) => continue,
                // A link to an ancestor folder only leads to files that the walk finds anyway.
                Err(error) if error.loop_ancestor().is_some() => continue,
                Err(error) => match error.path().unwrap_or(input).to_owned() {
                    folder if folder.is_dir() => {
                        let cause = error.into_io_error().unwrap_or(io::ErrorKind::Other.into());
                        let error = Error::Io(cause).in_file(&folder);
                        self.unreadable.push((found(folder.join("*")), (folder, error)));
                        continue;
                    }
                    link if is_hidden(&link) => continue,
                    // This is a broken link. If it is named like an image, reading it will fail
                    // later.
                    link => link,
                },
            };
            // Check the parent too, because the output of `pyramid` is a folder of levels.
            let kind = if path.ancestors().take(2).any(|path| earlier_outputs.contains(path)) {
                "from an earlier batch".into()
            } else if is_input(&path) {
                self.found.push(found(path));
                continue;
            } else {
                let extension =
                    path.extension().map(|extension| extension.to_string_lossy().to_lowercase());
                extension.map_or("with no extension".into(), |extension| format!(".{extension}"))
            };
            *self.passed_over.entry(kind).or_default() += 1;
        }
    }

    /// Describes the ignored files, such as `3 passed over (2 .gif, 1 .psd)`.
    pub fn passed_over(&self) -> Option<String> {
        let kinds = self.passed_over.iter().map(|(kind, count)| format!("{count} {kind}"));
        let count: usize = self.passed_over.values().sum();
        (count > 0).then(|| format!("{count} passed over ({})", Vec::from_iter(kinds).join(", ")))
    }
}

/// Rejects tasks that share an output, or whose output is an input.
///
/// Names that differ only in case or Unicode normalisation count as equal, because they are equal
/// on Windows and macOS, where the textures end up.
pub fn require_distinct_outputs(tasks: &[Task]) -> Result<()> {
    let inputs: HashSet<_> =
        tasks.iter().flat_map(Task::named_files).filter_map(|file| canonical(file).ok()).collect();
    let mut taken = HashMap::new();
    for task in tasks {
        let (input, output) = (task.input(), task.output());
        let name = output.as_os_str();
        let folded_name =
            name.to_str().map_or(name.to_ascii_lowercase(), |name| fold_name(name).into());
        if let Some(other) = taken.insert(folded_name, input) {
            let [other, input, output] = [other, input, output].map(Path::display);
            return Err(Error::Invalid(format!("{other} and {input} would both become {output}")));
        }
        if canonical(output).is_ok_and(|output| inputs.contains(&output)) {
            return Err(overwrite_error(output));
        }
    }
    Ok(())
}
