//! Checks one rule, and compiles its patterns for slots and for `*`.

use std::path::Path;

use regex_automata::meta::Regex;

use crate::base::spelling::{Vocabulary, invalid_value};
use crate::base::{Error, Result, require};
use crate::batch::operation::Operation;
use crate::batch::patterns::{Pattern, fold_name, star, star_regex};
use crate::batch::rule::FileRule;
use crate::batch::setting::Setting;
use crate::io::gltf::SLOTS;

#[derive(Default)]
pub struct Compiled {
    /// The slots that the rule is limited to, if there are any.
    pub slots: Vec<&'static str>,
    /// What finds the text for `*`, if the rule names files or the output.
    stars: Vec<Regex>,
}

impl Compiled {
    pub fn new(rule: &FileRule, operation: Operation) -> Result<Self> {
        // An invalid value is refused even if no file matches.
        operation.for_rules().check_each(&rule.settings)?;
        let mut compiled = Self::default();
        for text in &rule.slots {
            require!(operation == Operation::Gltf, "`slot` is for gltf");
            let pattern =
                Pattern::new(text).map_err(|cause| Error::Invalid(format!("`slot`: {cause}")))?;
            let names = || SLOTS.iter().copied().flatten().map(|slot| slot.name);
            let matching = Vec::from_iter(names().filter(|name| pattern.matches(&fold_name(name))));
            let advice = || Vocabulary::Values.advice(text, &Vec::from_iter(names()));
            require!(!matching.is_empty(), "{}", invalid_value("slot", text, advice()));
            compiled.slots.extend(matching);
        }
        for key in rule.settings.iter().map(Setting::key).filter(|_| !rule.slots.is_empty()) {
            require!(
                !key.is_for_model(),
                "`{}` is for a whole model, and not for a slot",
                key.name()
            );
        }
        if let Some(name) = &rule.name {
            let is_plain = !name.is_empty() && !name.contains(['/', '\\']);
            require!(is_plain, "`name` must be a file name with no folder");
            require!(rule.slots.is_empty(), "a rule cannot have both `name` and `slot`");
        }
        if rule.name.is_some() || rule.names_files() {
            compiled.stars =
                rule.patterns.iter().filter_map(|pattern| star_regex(pattern)).collect();
        }
        Ok(compiled)
    }

    /// Returns what `*` stands for in the names that the rule gives for `input`.
    pub fn star(&self, input: &Path) -> String {
        star(&self.stars, &input.file_name().unwrap_or_default().to_string_lossy()).into()
    }
}
