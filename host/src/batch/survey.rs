//! Finding a batch's inputs, and making sure that no output overwrites another or an input.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::paths::overwritten;
use super::patterns::folded;
use super::state;
use super::task::Task;
use crate::base::{Error, Result};
use crate::types::FileFormat;

pub struct Found {
    pub path: PathBuf,
    /// Its path within an input folder, unless it was named.
    pub within: Option<PathBuf>,
}

impl Found {
    /// Its place in the mirrored folder.
    pub fn name(&self) -> &Path {
        self.within.as_deref().unwrap_or(self.path.file_name().map_or(&self.path, Path::new))
    }
}

/// What could not be listed, and why.
pub type Unread = (PathBuf, Error);

#[derive(Default)]
pub struct Survey {
    /// The files that are named, and the images in the folders that are.
    pub found: Vec<Found>,
    /// The folders that could not be listed, each with a file that stands for those in it.
    pub unread: Vec<(Found, Unread)>,
    /// How many of each kind of file were passed over.
    passed_over: BTreeMap<String, usize>,
}

impl Survey {
    pub fn of(inputs: &[PathBuf], output: &Path) -> Result<Self> {
        let (mut survey, output) = (Self::default(), output.canonicalize().ok());
        let is_output = |folder: &Path| output.is_some() && folder.canonicalize().ok() == output;
        for input in inputs {
            if !input.is_dir() {
                survey.found.push(Found { path: input.clone(), within: None });
            } else if is_output(input) {
                let reason =
                    "the outputs need a folder of their own, or the next run would read them";
                return Err(Error::Invalid(reason.into()).in_file(input));
            } else {
                survey.walk(input, is_output);
            }
        }
        if survey.found.is_empty() && survey.unread.is_empty() {
            let others =
                survey.passed_over().map(|others| format!(": {others}")).unwrap_or_default();
            let reason = format!("there are no images in it{others}");
            return Err(
                Error::Io(io::Error::new(io::ErrorKind::NotFound, reason)).in_file(&inputs[0])
            );
        }
        Ok(survey)
    }

    fn walk(&mut self, input: &Path, is_output: impl Fn(&Path) -> bool) {
        // Among hidden files are the `._*.png` that macOS leaves, which are no pictures.
        let is_hidden = |path: &Path| {
            path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
        };
        let is_wanted = |entry: &DirEntry| {
            entry.depth() == 0
                || !(is_hidden(entry.path())
                    || entry.file_type().is_dir() && is_output(entry.path()))
        };
        let found = |path: PathBuf| Found {
            within: path.strip_prefix(input).ok().map(Path::to_owned),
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
                // A link to a folder that holds it leads to no file that is not found anyway.
                Err(error) if error.loop_ancestor().is_some() => continue,
                Err(error) => match error.path().unwrap_or(input).to_owned() {
                    folder if folder.is_dir() => {
                        let cause = error.into_io_error().unwrap_or(io::ErrorKind::Other.into());
                        let error = Error::Io(cause).in_file(&folder);
                        self.unread.push((found(folder.join("*")), (folder, error)));
                        continue;
                    }
                    link if is_hidden(&link) => continue,
                    // It leads nowhere. If it is named like an image, it fails when it is read.
                    link => link,
                },
            };
            // The output of `pyramid` is a folder of levels.
            let kind = if path.ancestors().take(2).any(|path| earlier_outputs.contains(path)) {
                "from an earlier batch".into()
            } else if FileFormat::of(&path).is_ok() {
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

    /// Says what was passed over, such as `3 passed over (2 .gif, 1 .psd)`.
    pub fn passed_over(&self) -> Option<String> {
        let kinds = self.passed_over.iter().map(|(kind, count)| format!("{count} {kind}"));
        let count: usize = self.passed_over.values().sum();
        (count > 0).then(|| format!("{count} passed over ({})", Vec::from_iter(kinds).join(", ")))
    }
}

/// Names that differ only in case or Unicode normalisation count as one, since they are on Windows
/// and macOS, where textures end up.
pub fn require_own_outputs(tasks: &[Task]) -> Result<()> {
    let inputs: HashSet<_> =
        tasks.iter().filter_map(|task| task.input().canonicalize().ok()).collect();
    let mut taken = HashMap::new();
    for task in tasks {
        let (input, output) = (task.input(), task.output());
        let name = output.as_os_str();
        let spelling = name.to_str().map_or(name.to_ascii_lowercase(), |name| folded(name).into());
        if let Some(other) = taken.insert(spelling, input) {
            let [other, input, output] = [other, input, output].map(Path::display);
            return Err(Error::Invalid(format!("{other} and {input} would both become {output}")));
        }
        if output.canonicalize().is_ok_and(|output| inputs.contains(&output)) {
            return Err(overwritten(output));
        }
    }
    Ok(())
}
