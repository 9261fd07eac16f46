//! One rule, and reading rules from TOML.

use toml::{Table, Value};

use super::operation::Operation;
use super::patterns::BACKSLASH_ADVICE;
use super::setting::{Key, Setting};
use crate::base::spelling::Vocabulary;
use crate::base::{Error, Result, require};

/// Settings for the files whose paths match a pattern.
///
/// ```
/// use oxel::batch::{FileRule, Setting};
/// use oxel::{Format, Normal};
///
/// let normal_maps = FileRule::matching(["*_normal.*", "*_n.*"])
///     .set(Setting::Normal(Normal::Xyz))
///     .set(Setting::Format(Format::Bc5));
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct FileRule {
    pub(super) patterns: Vec<String>,
    pub(super) skips: Option<bool>,
    pub(super) settings: Vec<Setting>,
    pub(super) removed: Vec<Key>,
    /// The patterns of the slots of a model that the rule is limited to, if there are any.
    pub(super) slots: Vec<String>,
    pub(super) name: Option<String>,
}

impl FileRule {
    /// Creates a rule for the files that match any of `patterns`, written as in a rules file.
    pub fn matching(patterns: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { patterns: patterns.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// Adds a setting. It replaces any conflicting setting from the batch or from an earlier rule.
    ///
    /// A file in a setting is relative to the matching file's folder. In its name, `*` stands for
    /// what the pattern's first `*` matched in that file's name, and a final `.*` for any image's
    /// extension. If such a setting is added several times, the first whose file exists applies.
    pub fn set(mut self, setting: Setting) -> Self {
        self.settings.push(setting);
        self
    }

    /// Removes any earlier setting of this kind, whatever its value.
    pub fn unset(mut self, setting: &Setting) -> Self {
        self.removed.push(setting.key());
        self
    }

    /// Excludes the matching files from the batch. `false` overrides an earlier rule's exclusion.
    pub fn skip(self, skips: bool) -> Self {
        Self { skips: Some(skips), ..self }
    }

    /// Names the output, without its extension. `*` stands for what it does in [`Self::set`].
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Limits a rule of [`Operation::Gltf`] to the slots that match any of `patterns`, such as
    /// `normalTexture` or `*ColorTexture`.
    pub fn slots(self, patterns: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { slots: patterns.into_iter().map(Into::into).collect(), ..self }
    }

    /// Returns whether the rule's settings name files, which differ for each file that it matches.
    pub(super) fn names_files(&self) -> bool {
        self.settings.iter().any(|setting| setting.key().has_file())
    }

    fn from_table(table: Table, operation: Operation) -> Result<Self> {
        let mut keys = operation.for_rules().keys();
        // An error lists the operation's own keys first.
        let own = operation.keys();
        keys.sort_by_key(|key| !own.contains(key));
        let mut rule = Self::default();
        let mut names = Vec::new();
        for (written, value) in table {
            let name = written.trim_start_matches('-').replace('_', "-").to_ascii_lowercase();
            let key = keys.iter().copied().find(|key| key.name() == name);
            let not_a_bool = || Error::Invalid(format!("`{written}` is true or false"));
            match (&*name, key, value) {
                ("match", _, value) => rule.patterns = patterns("match", value)?,
                ("slot", _, value) => rule.slots = patterns("slot", value)?,
                ("name", _, value) => rule.name = Some(text(value)),
                ("skip", _, value) => rule.skips = Some(value.as_bool().ok_or_else(not_a_bool)?),
                (_, None, _) => {
                    let mut known = vec!["match", "skip"];
                    known.extend(keys.iter().map(|key| key.name()).chain(["name"]));
                    known.extend((operation == Operation::Gltf).then_some("slot"));
                    return Err(Error::Invalid(format!(
                        "{} has no setting `{written}`: {}",
                        operation.name(),
                        Vocabulary::Settings.advice(&written, &known)
                    )));
                }
                // Removing the setting would leave Zstandard on where that is the default.
                (_, Some(Key::Zstd), Value::Boolean(false)) => rule.settings.push(Setting::Zstd(0)),
                (_, Some(key), Value::Boolean(false)) => rule.removed.push(key),
                (_, Some(key), Value::Boolean(true)) => rule.settings.push(key.without_value()?),
                (_, Some(key), _) if key.switch().is_some() => return Err(not_a_bool()),
                (_, Some(key), Value::Array(values)) if key.has_file() => {
                    for value in values {
                        rule.settings.push(key.with_value(&text(value))?);
                    }
                }
                (_, Some(key), value) => rule.settings.push(key.with_value(&text(value))?),
            }
            names.push(name);
        }
        if names.iter().all(|name| name != "match") {
            require!(!rule.slots.is_empty(), "it has no `match`");
            rule.patterns.push("*".into());
        }
        for (index, key) in rule.settings.iter().map(Setting::key).enumerate() {
            let is_first = rule.settings[..index].iter().all(|earlier| earlier.key() != key);
            require!(is_first || key.has_file(), "`{}` is set twice", key.name());
        }
        Ok(rule)
    }
}

/// Parses the text of a rules file.
pub fn parse(text: &str, operation: Operation) -> Result<Vec<FileRule>> {
    let mut file: Table = text.parse().map_err(|error: toml::de::Error| {
        let before = &text.as_bytes()[..error.span().map_or(0, |span| span.start)];
        let line = before.iter().filter(|&&byte| byte == b'\n').count();
        let has_backslash = text.lines().nth(line).is_some_and(|line| line.contains('\\'));
        let advice = if has_backslash { format!(": {BACKSLASH_ADVICE}") } else { String::new() };
        Error::Invalid(format!("line {}: {}{advice}", line + 1, error.message().trim_end()))
    })?;
    let rules = file.remove("rule");
    if let Some(key) = file.keys().next() {
        return Err(Error::Invalid(format!("`{key}` is not under a [[rule]]")));
    }
    let rules = rules.ok_or(Error::Invalid("it has no [[rule]]".into()))?;
    let tables: Vec<Table> = rules
        .try_into()
        .map_err(|_| Error::Invalid("each rule starts with [[rule]], in double brackets".into()))?;
    let rule = |(index, table)| {
        FileRule::from_table(table, operation).map_err(|error| in_rule(index, error))
    };
    tables.into_iter().enumerate().map(rule).collect()
}

/// Returns `cause` as an error that names the rule at `index`. Users count rules from 1.
pub fn in_rule(index: usize, cause: impl std::fmt::Display) -> Error {
    Error::Invalid(format!("rule {}: {cause}", index + 1))
}

fn patterns(key: &str, value: Value) -> Result<Vec<String>> {
    let values = if let Value::Array(values) = value { values } else { vec![value] };
    let patterns = values.iter().map(|value| value.as_str().map(String::from));
    patterns
        .collect::<Option<_>>()
        .ok_or(Error::Invalid(format!("`{key}`: a pattern is text in quotes")))
}

/// Returns a TOML value as a setting's text, so that `4`, `"4"`, `[1, 2]` and `"1,2"` all work.
fn text(value: Value) -> String {
    if let Value::Array(values) = value {
        return Vec::from_iter(values.into_iter().map(text)).join(",");
    }
    value.as_str().map_or_else(|| value.to_string(), |text| text.trim().into())
}
