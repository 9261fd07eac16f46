//! Words a command line's mistakes as the library words those in settings: in one line, with the
//! name that was probably meant.

use std::error::Error as _;
use std::ffi::OsString;
use std::path::Path;

use clap::Command;
use clap::error::{ContextKind, ContextValue, ErrorKind};

use super::errors::Usage;
use crate::base::spelling::{Vocabulary, alternatives, invalid_value};
use crate::batch::setting::Key;

/// Returns the subcommand that `words` run, if they get as far as naming one.
fn subcommand<'a>(oxel: &'a Command, words: &[OsString]) -> Option<&'a Command> {
    words.iter().skip(1).find_map(|word| oxel.find_subcommand(word))
}

/// Refuses an optional value that follows its flag as a separate word, as in `--zstd 9`. That word
/// would be taken as an input.
pub fn require_attached_values(oxel: &Command, words: &[OsString]) -> Result<(), Usage> {
    let Some(command) = subcommand(oxel, words) else { return Ok(()) };
    for pair in words.windows(2) {
        if let (Some(flag), Some(word)) = (pair[0].to_str(), pair[1].to_str())
            && let Some(key) = flag.strip_prefix("--").and_then(Key::named)
            && command.get_arguments().any(|argument| argument.get_id() == key.name())
            && key.alone().is_some()
            && key.parse(word).is_ok()
            && !Path::new(word).exists()
        {
            return Err(Usage(format!("there is no file `{word}`: write {flag}={word}")));
        }
    }
    Ok(())
}

/// Converts an error from parsing `words`. A request for help or the version stays as it is.
pub fn reworded(error: clap::Error, oxel: &Command, words: &[OsString]) -> anyhow::Error {
    let command = subcommand(oxel, words).unwrap_or(oxel);
    let name = command.get_name();
    let texts = |kind| match error.get(kind) {
        Some(ContextValue::String(text)) => vec![text.clone()],
        Some(ContextValue::Strings(texts)) => texts.clone(),
        _ => Vec::new(),
    };
    let [argument, value, typed_command] =
        [ContextKind::InvalidArg, ContextKind::InvalidValue, ContextKind::InvalidSubcommand]
            .map(|kind| texts(kind).concat());
    let quoted = |kind| Vec::from_iter(texts(kind).iter().map(|usage| quoted_names(usage)));
    let flag = bare_name(&argument);
    let message = match (error.kind(), error.source()) {
        (
            ErrorKind::DisplayHelp
            | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand
            | ErrorKind::DisplayVersion,
            _,
        ) => return error.into(),
        (ErrorKind::InvalidSubcommand, _) => {
            let names = Vec::from_iter(oxel.get_subcommands().map(Command::get_name));
            let advice = Vocabulary::Commands.advice(&typed_command, &names);
            format!("there is no command `{typed_command}`: {advice}")
        }
        (ErrorKind::MissingSubcommand, _) => "a command is needed: `oxel --help` lists them".into(),
        (ErrorKind::UnknownArgument, _) if argument.starts_with('-') => {
            match flag_advice(&argument, oxel, command) {
                Some(advice) => format!("{name} has no flag `{argument}`: {advice}"),
                None => format!("`{argument}` must come after `{name}`"),
            }
        }
        (ErrorKind::UnknownArgument, _) => format!("{name} takes no further input: `{argument}`"),
        (ErrorKind::MissingRequiredArgument, _) => {
            format!("{name} needs {}", quoted(ContextKind::InvalidArg).join(" and "))
        }
        (ErrorKind::ArgumentConflict, _) if texts(ContextKind::PriorArg) == [&*argument] => {
            format!("`{flag}` is set twice")
        }
        (ErrorKind::ArgumentConflict, _) => {
            format!("`{flag}` cannot be used with {}", alternatives(&quoted(ContextKind::PriorArg)))
        }
        (ErrorKind::InvalidValue, _) if value.is_empty() => format!("`{flag}` needs a value"),
        (ErrorKind::InvalidValue, _) => {
            let names = texts(ContextKind::ValidValue);
            let names = Vec::from_iter(names.iter().map(String::as_str));
            invalid_value(flag, &value, Vocabulary::Values.advice(&value, &names))
        }
        (ErrorKind::TooManyValues, _) => invalid_value(flag, &value, "it takes no value"),
        (ErrorKind::ValueValidation, Some(expected)) => invalid_value(flag, &value, expected),
        (kind, _) => kind.to_string(),
    };
    Usage(message).into()
}

/// Returns `None` if `command` does have the flag, which must then have come too early.
fn flag_advice(typed: &str, oxel: &Command, command: &Command) -> Option<String> {
    let arguments = command.get_arguments().chain(oxel.get_arguments());
    let mut names = Vec::from_iter(arguments.filter_map(clap::Arg::get_long).chain(["help"]));
    names.sort_unstable();
    names.dedup();
    if typed.strip_prefix("--").is_some_and(|name| names.contains(&name)) {
        return None;
    }
    let line = match command.get_name() {
        "oxel" => "oxel".into(),
        name => format!("oxel {name}"),
    };
    let question = Vocabulary::Settings.question(typed, &names, "--");
    Some(question.unwrap_or_else(|| format!("`{line} --help` lists its flags")))
}

/// Returns the name in an argument's usage, such as `--zstd` in `--zstd[=<LEVEL>]`, or `IN` in
/// `<IN>...`.
fn bare_name(usage: &str) -> &str {
    let name = usage.trim_start_matches(['<', '[']);
    name.split([' ', '[', ']', '=', '>']).next().unwrap_or(name)
}

/// Quotes the name in an argument's usage, or the names in a group's, such as `<--a <A>|--b <B>>`.
fn quoted_names(usage: &str) -> String {
    alternatives(&Vec::from_iter(usage.split('|').map(|one| format!("`{}`", bare_name(one)))))
}
