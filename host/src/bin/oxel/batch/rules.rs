//! A rules file, which gives flags to the files that match its patterns.
//!
//! A rule's keys are the command's own long flags. They are laid over those of the command line and
//! of earlier rules, and the result is parsed as a command line is.

use std::collections::HashSet;
use std::ffi::OsString;
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::{fs, slice};

use anyhow::{Context, Result};
use clap::parser::ValueSource;
use clap::{Arg, Command};
use toml::{Table, Value};

use super::patterns::{BACKSLASH, Matcher, Pattern};
use crate::common::Common;
use crate::errors::Usage;
use crate::task::{Clash, Flags};

pub struct Rules<F> {
    path: PathBuf,
    command: Command,
    rules: Vec<Rule>,
    matcher: Matcher,
    flags: PhantomData<F>,
}

struct Rule {
    skips: Option<bool>,
    /// Each flag, and its word on a command line unless it is taken away.
    flags: Vec<(Arg, Option<OsString>)>,
}

/// A flag, and its word on a command line.
type Word<'a> = (&'a Arg, OsString);

impl<F: Flags> Rules<F> {
    pub fn open(path: &Path) -> Result<Self> {
        let bytes = fs::read(path).with_context(|| path.display().to_string())?;
        let command =
            F::augment_args(Command::new("rule").no_binary_name(true).disable_help_flag(true));
        let mut command = command.mut_args(|flag| {
            let has_value = flag.get_action().takes_values();
            flag.ignore_case(has_value)
        });
        command.build();
        let rules = parse(&encoding_rs::UTF_8.decode(&bytes).0, &command);
        let refuse = |cause| Usage(format!("{}: {cause}", path.display()));
        let (rules, patterns): (_, Vec<_>) = rules.map_err(refuse)?.into_iter().unzip();
        let numbered = |(rule, patterns): (_, Vec<_>)| {
            patterns.into_iter().map(move |pattern| (pattern, rule))
        };
        let matcher =
            Matcher::new(patterns.into_iter().enumerate().flat_map(numbered).collect(), path);
        Ok(Self {
            path: path.into(),
            command,
            rules,
            matcher: matcher.map_err(refuse)?,
            flags: PhantomData,
        })
    }

    /// As [`Matcher::matching`].
    pub fn matching(&self, file: &Path, within: Option<&Path>) -> Vec<usize> {
        self.matcher.matching(file, within)
    }

    /// Whether those rules leave a file out.
    pub fn skip(&self, matching: &[usize]) -> bool {
        matching.iter().rev().find_map(|&rule| self.rules[rule].skips) == Some(true)
    }

    /// The task of the command line with those rules, unless they skip the file.
    pub fn task(
        &self,
        matching: &[usize],
        output: &Path,
        common: &Common,
    ) -> Result<Option<F::Task>, Usage> {
        if self.skip(matching) {
            return Ok(None);
        }
        let given = |flag: &&Arg| {
            common.given.value_source(flag.get_id().as_str()) == Some(ValueSource::CommandLine)
        };
        let word = |flag: &Arg| {
            let value =
                common.given.get_raw(flag.get_id().as_str()).and_then(|mut values| values.next());
            word(
                flag,
                value
                    .filter(|_| flag.get_action().takes_values())
                    .map(|value| value.to_string_lossy())
                    .as_deref(),
            )
        };
        let mut words = Vec::from_iter(
            self.command.get_arguments().filter(given).map(|flag| (flag, word(flag))),
        );
        for rule in matching.iter().map(|&rule| &self.rules[rule]) {
            let excludes = |a: &Arg, b: &Arg| self.command.get_arg_conflicts_with(a).contains(&b);
            for (flag, word) in &rule.flags {
                words.retain(|&(old, _)| {
                    old != flag && !(word.is_some() && (excludes(old, flag) || excludes(flag, old)))
                });
            }
            let own = Vec::from_iter(
                rule.flags.iter().filter_map(|(flag, word)| Some((flag, word.clone()?))),
            );
            words.retain(|old| !self.replace(&own, old, output));
            words.extend(own);
        }

        let refuse = |cause: &str| {
            let numbers = Vec::from_iter(matching.iter().map(|rule| format!("rule {}", rule + 1)))
                .join(" and ");
            Usage(if matching.is_empty() {
                cause.into()
            } else {
                format!("{}: with {numbers}: {cause}", self.path.display())
            })
        };
        let flags = self.flags(&words).map_err(|error| refuse(&first_line(&error)))?;
        flags.task(output).map(Some).map_err(|Usage(cause)| refuse(&cause))
    }

    fn flags(&self, words: &[Word]) -> Result<F, clap::Error> {
        let words = words.iter().map(|(_, word)| word);
        F::from_arg_matches(&self.command.clone().try_get_matches_from(words)?)
    }

    /// Whether a rule's own words cannot go with an `older` one, though each side is sound alone.
    fn replace<'a>(&self, own: &[Word<'a>], older: &Word<'a>, output: &Path) -> bool {
        let clash = |words: &[Word]| {
            let flags = self.flags(words).ok()?;
            flags.task(output).ok().map(|_| flags.clash())
        };
        let is_sound = |words| clash(words) == Some(Clash::None);
        let is_cut_out = matches!(older.0.get_long(), Some("bleed" | "coverage"));
        let older = slice::from_ref(older);
        let is_at_odds = match clash(&[own, older].concat()) {
            None | Some(Clash::Mutual) => true,
            Some(Clash::CutOutYields) => is_cut_out,
            Some(Clash::None) => false,
        };
        is_at_odds && is_sound(own) && is_sound(older)
    }

    /// Warns of the rules that are not among those `used`. Files that were named are often few, and
    /// leave most rules unused, so those rules share a line.
    pub fn warn_of_unused<'a>(
        &self,
        used: impl Iterator<Item = &'a usize>,
        has_folders: bool,
        common: &Common,
    ) {
        const MOST_LISTED: usize = 10;
        let used: HashSet<_> = used.collect();
        let unused = (0..self.rules.len()).filter(|rule| !used.contains(rule));
        let unused = Vec::from_iter(unused.map(|rule| (rule + 1).to_string()));
        for numbers in unused.chunks(if has_folders { 1 } else { usize::MAX }) {
            let text = match numbers {
                [one] => format!("rule {one} matches no file"),
                _ if numbers.len() > MOST_LISTED => {
                    format!("{} rules match no file", numbers.len())
                }
                _ => format!("rules {} match no file", numbers.join(", ")),
            };
            common.note(&format!("warning: {}: {text}", self.path.display()));
        }
    }
}

fn parse(text: &str, command: &Command) -> Result<Vec<(Rule, Vec<Pattern>)>, String> {
    let mut file: Table = text.parse().map_err(|error: toml::de::Error| {
        let line = error.span().map_or(0, |span| {
            text.as_bytes()[..span.start].iter().filter(|&&byte| byte == b'\n').count()
        });
        let has_backslash = text.lines().nth(line).is_some_and(|line| line.contains('\\'));
        let advice = if has_backslash { format!(": {BACKSLASH}") } else { String::new() };
        format!("line {}: {}{advice}", line + 1, error.message().trim_end())
    })?;
    let rules = file.remove("rule");
    if let Some(key) = file.keys().next() {
        return Err(format!("`{key}` is not under a [[rule]]"));
    }
    let rules = rules.ok_or("it has no [[rule]]")?;
    let rules: Vec<Table> =
        rules.try_into().map_err(|_| "each rule starts with [[rule]], in double brackets")?;
    (1..)
        .zip(rules)
        .map(|(number, rule)| {
            Rule::new(rule, command).map_err(|cause| format!("rule {number}: {cause}"))
        })
        .collect()
}

impl Rule {
    fn new(table: Table, command: &Command) -> Result<(Self, Vec<Pattern>), String> {
        let (mut patterns, mut skips, mut flags) = (None, None, Vec::new());
        for (key, value) in table {
            let name = key.trim_start_matches('-').replace('_', "-").to_ascii_lowercase();
            let flag = command.get_arguments().find(|flag| flag.get_long() == Some(&name));
            match (&*name, flag, value) {
                ("match", _, value) => {
                    patterns =
                        Some(patterns_of(value).map_err(|cause| format!("`match`: {cause}"))?)
                }
                ("skip", _, value) => {
                    skips = Some(value.as_bool().ok_or("`skip` is true or false")?)
                }
                (_, None, _) => {
                    let known = Vec::from_iter(command.get_arguments().filter_map(Arg::get_long))
                        .join(", ");
                    return Err(format!("`{key}` is none of match, skip, {known}"));
                }
                (_, Some(flag), Value::Boolean(is_set)) => {
                    flags.push((flag.clone(), is_set.then(|| word(flag, None))))
                }
                (_, Some(flag), _) if !flag.get_action().takes_values() => {
                    return Err(format!("`{key}` is true or false"));
                }
                (_, Some(flag), value) => {
                    flags.push((flag.clone(), Some(word(flag, Some(&text(value))))))
                }
            }
        }
        // A value that is wrong is refused even if no file matches. What is missing may be on the
        // command line.
        match command
            .clone()
            .try_get_matches_from(flags.iter().filter_map(|(_, word)| word.as_ref()))
        {
            Err(error) if error.kind() != clap::error::ErrorKind::MissingRequiredArgument => {
                Err(first_line(&error))
            }
            _ => Ok((Self { skips, flags }, patterns.ok_or("it has no `match`")?)),
        }
    }
}

fn patterns_of(value: Value) -> Result<Vec<Pattern>, String> {
    let values = if let Value::Array(values) = value { values } else { vec![value] };
    values
        .iter()
        .map(|value| Pattern::new(value.as_str().ok_or("a pattern is text in quotes")?))
        .collect()
}

fn text(value: Value) -> String {
    match value {
        Value::String(text) => text.trim().into(),
        Value::Array(values) => Vec::from_iter(values.into_iter().map(text)).join(","),
        other => other.to_string(),
    }
}

fn word(flag: &Arg, value: Option<&str>) -> OsString {
    let name = flag.get_long().expect("every flag has a long form");
    value.map_or(format!("--{name}"), |value| format!("--{name}={value}")).into()
}

/// clap's first paragraph, which has the values that are possible.
fn first_line(error: &clap::Error) -> String {
    let text = error.to_string();
    let lines = text.trim_start_matches("error: ").lines().take_while(|line| !line.is_empty());
    Vec::from_iter(lines.map(str::trim)).join(" ")
}
