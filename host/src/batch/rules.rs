//! A list of rules, and how those that match a file override a batch's settings.

mod compiled;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, fs, slice};

use self::compiled::Compiled;
use super::action::{Action, Conflict, SlotSettings};
use super::operation::Operation;
use super::patterns::{Matcher, Pattern};
use super::rule::{self, FileRule, in_rule};
use super::setting::{Key, Setting, find};
use super::siblings::Siblings;
use super::task::{Task, TaskSettings};
use crate::base::{Error, Result};

/// Rules that give settings to files by their paths. Every rule that matches applies, in order.
pub struct Rules {
    pub(super) operation: Operation,
    /// The rules file, for messages.
    path: Option<PathBuf>,
    rules: Vec<FileRule>,
    compiled: Vec<Compiled>,
    matcher: Matcher,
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
        let (mut patterns, mut compiled) = (Vec::new(), Vec::new());
        for (index, rule) in rules.iter().enumerate() {
            compiled.push(Compiled::new(rule, operation).map_err(|error| in_rule(index, error))?);
            for text in &rule.patterns {
                let pattern = Pattern::new(text);
                patterns.push((
                    pattern.map_err(|cause| in_rule(index, format!("`match`: {cause}")))?,
                    index,
                ));
            }
        }
        let matcher = Matcher::new(patterns, project.as_ref()).map_err(Error::Invalid)?;
        Ok(Self { operation, path: None, rules, compiled, matcher })
    }

    /// Returns the task for one file, with the matching rules applied on top of `settings`. Returns
    /// `None` if a rule skips the file.
    pub fn task(
        &self,
        settings: &[Setting],
        input: impl Into<PathBuf>,
        output: impl Into<PathBuf>,
    ) -> Result<Option<Task>> {
        let (input, output) = (input.into(), self.operation.output(output.into()));
        let matching = self.matching(&input, None);
        let settings =
            self.apply(&matching, settings, [&input, &output], &mut Siblings::default())?;
        Ok(settings.map(|settings| Task::sharing(settings, input, output)))
    }

    /// See [`Matcher::matching`].
    pub(crate) fn matching(&self, file: &Path, relative_path: Option<&Path>) -> Vec<usize> {
        self.matcher.matching(file, relative_path)
    }

    /// Returns those of the rules `matching` that apply to `slot`, or to a whole file if it is
    /// `None`.
    fn applying(&self, matching: &[usize], slot: Option<&str>) -> Vec<usize> {
        let applies = |index: &usize| {
            let slots = &self.compiled[*index].slots;
            slots.is_empty() || slot.is_some_and(|slot| slots.contains(&slot))
        };
        matching.iter().copied().filter(applies).collect()
    }

    fn last_skip(&self, rules: &[usize]) -> Option<bool> {
        rules.iter().rev().find_map(|&index| self.rules[index].skips)
    }

    /// Returns whether the rules with the indices `matching` skip a file, if any of them says.
    pub(super) fn skip(&self, matching: &[usize]) -> Option<bool> {
        self.last_skip(&self.applying(matching, None))
    }

    /// Returns whether the settings of the rules `matching` differ for each file.
    pub(super) fn name_files(&self, matching: &[usize]) -> bool {
        matching.iter().any(|&index| self.rules[index].names_files())
    }

    /// Returns the name that the rules `matching` give the output of `input`, without an extension.
    pub(super) fn name(&self, matching: &[usize], input: &Path) -> Option<String> {
        let name = |&index: &usize| {
            Some(self.rules[index].name.as_ref()?.replace('*', &self.compiled[index].star(input)))
        };
        matching.iter().rev().find_map(name)
    }

    /// Applies the rules with the indices `matching` on top of `base`. Returns `None` if they skip
    /// the file.
    pub(super) fn apply(
        &self,
        matching: &[usize],
        base: &[Setting],
        [input, output]: [&Path; 2],
        siblings: &mut Siblings,
    ) -> Result<Option<Arc<TaskSettings>>> {
        if self.skip(matching) == Some(true) {
            return Ok(None);
        }
        let mut checked = || {
            let mut overlaid =
                |rules: &[usize]| self.overlaid(rules, base, [input, output], siblings);
            let mut slots = SlotSettings::new();
            for &slot in matching.iter().flat_map(|&index| &self.compiled[index].slots) {
                let rules = self.applying(matching, Some(slot));
                let is_baked = self.last_skip(&rules) != Some(true);
                slots.insert(slot.into(), is_baked.then(|| overlaid(&rules)).transpose()?);
            }
            let settings = overlaid(&self.applying(matching, None))?;
            TaskSettings::with_slots(self.operation_for(&settings), &settings, slots, output)
        };
        let name_the_rules = |error: Error| {
            if matching.is_empty() {
                return error;
            }
            let names = Vec::from_iter(matching.iter().map(|index| format!("rule {}", index + 1)));
            Error::Invalid(self.message(format!("with {}: {error}", names.join(" and "))))
        };
        checked().map(Some).map_err(name_the_rules)
    }

    /// Returns the operation of a file with `settings`. With a channel, a mip chain is packed
    /// first.
    fn operation_for(&self, settings: &[Setting]) -> Operation {
        let packs = settings.iter().any(|setting| setting.key().is_channel());
        if packs { self.operation.for_rules() } else { self.operation }
    }

    /// Returns `base` with the settings of `rules` on top, in order.
    fn overlaid(
        &self,
        rules: &[usize],
        base: &[Setting],
        [input, output]: [&Path; 2],
        siblings: &mut Siblings,
    ) -> Result<Vec<Setting>> {
        let mut settings = base.to_vec();
        let mut omitted = Vec::new();
        for &index in rules {
            let rule @ FileRule { removed, .. } = &self.rules[index];
            let own = siblings.settings(rule, input, &self.compiled[index].star(input))?;
            settings.retain(|older| {
                let key = older.key();
                let is_overridden =
                    own.iter().any(|new| new.key() == key || new.key().excludes(key));
                !(removed.contains(&key) || is_overridden || self.displaces(&own, older, output))
            });
            settings.extend(own);
            omitted.extend(
                removed
                    .iter()
                    .filter(|key| Key::CHOSEN.contains(key))
                    .map(|key| key.name().to_owned()),
            );
        }
        // What a rule removes, a target must not choose again.
        let is_targeted = self.operation == Operation::Gltf || find!(settings, Target).is_some();
        if is_targeted && !omitted.is_empty() {
            omitted.extend(find!(settings, Omit).unwrap_or_default());
            omitted.sort();
            omitted.dedup();
            settings.push(Setting::Omit(omitted));
        }
        Ok(settings)
    }

    /// Returns whether a rule's `own` settings conflict with an `older` setting, although each side
    /// is valid alone.
    fn displaces(&self, own: &[Setting], older: &Setting, output: &Path) -> bool {
        let conflict = |settings: &[Setting]| match Action::new(
            self.operation_for(settings),
            settings,
            output,
        )
        .ok()?
        {
            Action::Mip(mip) => Some(mip.conflict()),
            _ => Some(Conflict::None),
        };
        let is_valid = |settings| conflict(settings) == Some(Conflict::None);
        let is_cut_out = older.key().is_cut_out();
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

    /// Returns warnings about the rules that do not match a task's only `input`.
    #[cfg(feature = "cli")]
    pub(crate) fn unused_by(&self, input: &Path) -> Vec<String> {
        self.unused(self.matching(input, None).iter(), false)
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
