//! A list of rules, and how those that match a file override a batch's settings.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, fs, slice};

use super::action::Action;
use super::operation::Operation;
use super::patterns::{Matcher, Pattern};
use super::rule::{self, FileRule, in_rule};
use super::setting::{Key, Setting};
use super::task::{Task, TaskSettings};
use crate::base::{Error, Result};
use crate::types::Alpha;

/// Rules that give settings to files by their paths. Every rule that matches applies, in order.
pub struct Rules {
    pub(super) operation: Operation,
    /// The rules file, for messages.
    path: Option<PathBuf>,
    rules: Vec<FileRule>,
    matcher: Matcher,
}

/// A conflict between settings that are valid together but defeat each other's purpose.
#[derive(Clone, Copy, PartialEq)]
enum Conflict {
    None,
    /// The later setting replaces the earlier.
    Mutual,
    /// A later setting replaces bleeding or coverage, but they never replace an earlier setting.
    CutOutYields,
}

impl Rules {
    /// Reads a TOML rules file, whose keys are `operation`'s settings.
    pub fn open(operation: Operation, path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let open = || {
            let rules = rule::parse(&encoding_rs::UTF_8.decode(&fs::read(path)?).0, operation)?;
            Self::new(operation, rules, path.join(".."))
        };
        Ok(Self { path: Some(path.into()), ..open().map_err(|error| error.in_file(path))? })
    }

    /// Checks and compiles `rules`. Their patterns match as if they came from a rules file in the
    /// folder `project`.
    pub fn new(
        operation: Operation,
        rules: Vec<FileRule>,
        project: impl AsRef<Path>,
    ) -> Result<Self> {
        let mut patterns = Vec::new();
        for (index, rule) in rules.iter().enumerate() {
            // An invalid value is refused even if no file matches.
            operation.check_each(&rule.settings).map_err(|error| in_rule(index, error))?;
            for text in &rule.patterns {
                let pattern = Pattern::new(text);
                patterns.push((
                    pattern.map_err(|cause| in_rule(index, format!("`match`: {cause}")))?,
                    index,
                ));
            }
        }
        let matcher = Matcher::new(patterns, project.as_ref()).map_err(Error::Invalid)?;
        Ok(Self { operation, path: None, rules, matcher })
    }

    /// Returns the task for one file, with the matching rules applied on top of `settings`. Returns
    /// `None` if a rule skips the file.
    pub fn task(
        &self,
        settings: &[Setting],
        input: impl Into<PathBuf>,
        output: impl Into<PathBuf>,
    ) -> Result<Option<Task>> {
        let (input, output) = (input.into(), output.into());
        let settings = self.apply(&self.matching(&input, None), settings, &output)?;
        Ok(settings.map(|settings| Task::sharing(settings, input, output)))
    }

    /// See [`Matcher::matching`].
    pub(crate) fn matching(&self, file: &Path, relative_path: Option<&Path>) -> Vec<usize> {
        self.matcher.matching(file, relative_path)
    }

    /// Returns whether the rules with the indices `matching` skip a file.
    pub(super) fn skip(&self, matching: &[usize]) -> bool {
        matching.iter().rev().find_map(|&index| self.rules[index].skips) == Some(true)
    }

    /// Applies the rules with the indices `matching` on top of `base`. Returns `None` if they skip
    /// the file.
    pub(super) fn apply(
        &self,
        matching: &[usize],
        base: &[Setting],
        output: &Path,
    ) -> Result<Option<Arc<TaskSettings>>> {
        if self.skip(matching) {
            return Ok(None);
        }
        let mut settings = base.to_vec();
        for FileRule { settings: own, removed, .. } in
            matching.iter().map(|&index| &self.rules[index])
        {
            settings.retain(|older| {
                let key = older.key();
                let is_overridden =
                    own.iter().any(|new| new.key() == key || new.key().excludes(key));
                !(removed.contains(&key) || is_overridden || self.displaces(own, older, output))
            });
            settings.extend_from_slice(own);
        }
        let name_the_rules = |error: Error| {
            if matching.is_empty() {
                return error;
            }
            let names = Vec::from_iter(matching.iter().map(|index| format!("rule {}", index + 1)));
            Error::Invalid(self.message(format!("with {}: {error}", names.join(" and "))))
        };
        TaskSettings::new(self.operation, &settings, output).map(Some).map_err(name_the_rules)
    }

    /// Returns whether a rule's `own` settings conflict with an `older` setting, although each side
    /// is valid alone.
    fn displaces(&self, own: &[Setting], older: &Setting, output: &Path) -> bool {
        let conflict = |settings: &[Setting]| {
            Action::new(self.operation, settings, output).ok().map(|action| Conflict::of(&action))
        };
        let is_valid = |settings| conflict(settings) == Some(Conflict::None);
        let is_cut_out = [Key::Bleed, Key::Coverage].contains(&older.key());
        let older = slice::from_ref(older);
        let conflicts = match conflict(&[own, older].concat()) {
            None | Some(Conflict::Mutual) => true,
            Some(Conflict::CutOutYields) => is_cut_out,
            Some(Conflict::None) => false,
        };
        conflicts && is_valid(own) && is_valid(older)
    }

    /// Returns warnings about the rules that are not in `used`. Files that are given directly often
    /// leave most rules unused, so unless the inputs include a folder, those rules share one
    /// warning.
    pub(crate) fn unused<'a>(
        &self,
        used: impl Iterator<Item = &'a usize>,
        has_folders: bool,
    ) -> Vec<String> {
        const MAX_LISTED: usize = 10;
        let used: HashSet<_> = used.collect();
        let unused = (0..self.rules.len()).filter(|index| !used.contains(index));
        let unused = Vec::from_iter(unused.map(|index| (index + 1).to_string()));
        let warning = |numbers: &[String]| {
            self.message(match numbers {
                [one] => format!("rule {one} matches no file"),
                _ if numbers.len() > MAX_LISTED => format!("{} rules match no file", numbers.len()),
                _ => format!("rules {} match no file", numbers.join(", ")),
            })
        };
        unused.chunks(if has_folders { 1 } else { usize::MAX }).map(warning).collect()
    }

    /// Prefixes `text` with the name of the rules file, if there is one.
    fn message(&self, text: String) -> String {
        self.path.as_ref().map_or(text.clone(), |path| format!("{}: {text}", path.display()))
    }
}

impl fmt::Debug for Rules {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_list().entries(&self.rules).finish()
    }
}

impl Conflict {
    fn of(action: &Action) -> Self {
        let Action::Mip(options, ..) = action else { return Self::None };
        let is_premultiplied =
            matches!(options.pixels.alpha, Some(Alpha::Premultiply | Alpha::Premultiplied));
        let lacks_alpha = options.pixels.format.is_some_and(|format| !format.has_alpha());
        match options.bleeds || options.coverage.is_some() {
            true if is_premultiplied => Self::Mutual,
            true if lacks_alpha || options.normal.is_some() => Self::CutOutYields,
            _ => Self::None,
        }
    }
}
