//! A rules file, which gives flags to the files that match its patterns.
//!
//! A rule's keys are the command's own long flags. They are laid over those of the command line and
//! of earlier rules, and the result is parsed as a command line is.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs;
use std::marker::PhantomData;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use clap::parser::ValueSource;
use clap::{Arg, Command};
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use toml::{Table, Value};

use crate::common::Common;
use crate::errors::Usage;
use crate::task::Flags;

pub struct Rules<F> {
    path: PathBuf,
    command: Command,
    rules: Vec<Rule>,
    flags: PhantomData<F>,
}

struct Rule {
    patterns: GlobSet,
    skips: Option<bool>,
    /// Each flag, and its word on a command line unless it is taken away.
    flags: Vec<(Arg, Option<OsString>)>,
}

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
        let rules = rules.map_err(|cause| Usage(format!("{}: {cause}", path.display())))?;
        Ok(Self { path: path.into(), command, rules, flags: PhantomData })
    }

    /// The numbers of the rules that match.
    pub fn matching(&self, path: &Path) -> Vec<usize> {
        let path: PathBuf = path.components().filter(|part| *part != Component::CurDir).collect();
        (0..self.rules.len()).filter(|&rule| self.rules[rule].patterns.is_match(&path)).collect()
    }

    /// The task of the command line with those rules, unless they skip the file.
    pub fn task(
        &self,
        matching: &[usize],
        output: &Path,
        common: &Common,
    ) -> Result<Option<F::Task>, Usage> {
        let rules = || matching.iter().map(|&rule| &self.rules[rule]);
        if rules().filter_map(|rule| rule.skips).next_back() == Some(true) {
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
        for rule in rules() {
            let excludes = |a: &Arg, b: &Arg| self.command.get_arg_conflicts_with(a).contains(&b);
            for (flag, word) in &rule.flags {
                words.retain(|&(old, _)| {
                    old != flag && !(word.is_some() && (excludes(old, flag) || excludes(flag, old)))
                });
            }
            words.extend(rule.flags.iter().filter_map(|(flag, word)| Some((flag, word.clone()?))));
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
        let parsed =
            self.command.clone().try_get_matches_from(words.into_iter().map(|(_, word)| word));
        let flags = parsed
            .and_then(|parsed| F::from_arg_matches(&parsed))
            .map_err(|error| refuse(&first_line(&error)))?;
        flags.task(output).map(Some).map_err(|Usage(cause)| refuse(&cause))
    }

    pub fn warn_of_unused<'a>(&self, used: impl Iterator<Item = &'a usize>, common: &Common) {
        let used: HashSet<_> = used.collect();
        for rule in (0..self.rules.len()).filter(|rule| !used.contains(rule)) {
            common.note(&format!(
                "warning: {}: rule {} matches no file",
                self.path.display(),
                rule + 1
            ));
        }
    }
}

fn parse(text: &str, command: &Command) -> Result<Vec<Rule>, String> {
    let mut file: Table = text.parse().map_err(|error: toml::de::Error| {
        let line = error.span().map_or(0, |span| {
            text.as_bytes()[..span.start].iter().filter(|&&byte| byte == b'\n').count()
        });
        format!("line {}: {}", line + 1, error.message())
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
    fn new(table: Table, command: &Command) -> Result<Self, String> {
        let (mut patterns, mut skips, mut flags) = (None, None, Vec::new());
        for (key, value) in table {
            let name = key.trim_start_matches('-').replace('_', "-").to_ascii_lowercase();
            let flag = command.get_arguments().find(|flag| flag.get_long() == Some(&name));
            match (&*name, flag, value) {
                ("match", _, value) => {
                    patterns = Some(globs(value).map_err(|cause| format!("`match`: {cause}"))?)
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
            _ => Ok(Self { patterns: patterns.ok_or("it has no `match`")?, skips, flags }),
        }
    }
}

/// A pattern matches the end of a path, unless it starts with a slash. One that ends in a slash is
/// a folder.
fn globs(value: Value) -> Result<GlobSet, String> {
    let mut set = GlobSetBuilder::new();
    for pattern in if let Value::Array(values) = value { values } else { vec![value] } {
        let pattern =
            pattern.as_str().ok_or("a pattern is text in quotes")?.trim().replace('\\', "/");
        let whole = match pattern.strip_prefix("./").or(pattern.strip_prefix('/')) {
            Some(anchored) => anchored.into(),
            None => format!("**/{pattern}"),
        };
        let whole = if whole.ends_with('/') { whole + "**" } else { whole };
        let glob = GlobBuilder::new(&whole).case_insensitive(true).literal_separator(true).build();
        set.add(glob.map_err(|error| format!("{pattern}: {}", error.kind()))?);
    }
    set.build().map_err(|error| error.to_string())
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
