//! The flags for the library's settings. The library supplies their names, values and defaults.

mod choices;
mod help;

use clap::{Arg, ArgAction, ArgGroup, ArgMatches};

use self::choices::Listed;
pub use self::choices::listed;
use self::help::{choice_help, help};
use crate::batch::setting::Key;
use crate::batch::{Operation, Setting};

/// Returns the flags of `operation`.
pub fn of(operation: Operation) -> Vec<Arg> {
    among(operation, &operation.keys())
}

/// Returns the flags of `operation` for some of its keys.
pub fn among(operation: Operation, keys: &[Key]) -> Vec<Arg> {
    let defaults = operation.defaults();
    let flag = |&key: &Key| {
        let (heading, value_name, help) = help(operation, key);
        let excluded = keys.iter().filter(|other| key.excludes(**other)).map(|other| other.name());
        let flag = Arg::new(key.name()).long(key.name()).help(help).help_heading(heading);
        let flag = flag.conflicts_with_all(excluded);
        if key.switch().is_some() {
            return flag.action(ArgAction::SetTrue);
        }
        let default = defaults.iter().find(|default| default.key() == key);
        with_parser(flag, operation, key)
            .value_name(value_name)
            .default_values(default.and_then(Setting::value))
    };
    keys.iter().map(flag).collect()
}

fn with_parser(flag: Arg, operation: Operation, key: Key) -> Arg {
    let parse = move |text: &str| key.parse(text);
    let flag = flag.value_parser(Listed::new(parse, key.choices(), |name| choice_help(key, name)));
    let flag = match key.alone().and_then(|setting| setting.value()) {
        Some(value) => flag.num_args(0..=1).require_equals(true).default_missing_value(value),
        None => flag,
    };
    let may_start_with_minus = [
        Key::Coverage,
        Key::Swizzle,
        Key::OutputSwizzle,
        Key::RoughnessChannel,
        Key::Strength,
        Key::Sigma,
        Key::Kernel,
        Key::KernelY,
    ];
    // A model takes only the few values that the flag's help names.
    let is_narrowed = operation == Operation::Gltf && [Key::Format, Key::Target].contains(&key);
    flag.hide_possible_values(is_narrowed)
        .allow_hyphen_values(may_start_with_minus.contains(&key))
        .required([Key::Sigma, Key::Kernel].contains(&key))
}

/// Returns the group of size flags. `oxel resize` requires at least one of them.
pub fn sizes() -> ArgGroup {
    let keys = [Key::Size, Key::Width, Key::Height, Key::Scale];
    ArgGroup::new("to").args(keys.map(Key::name)).required(true).multiple(true)
}

/// Converts the parsed flags of `operation` to settings.
pub fn settings(operation: Operation, flags: &ArgMatches) -> Vec<Setting> {
    settings_among(&operation.keys(), flags)
}

/// Converts the parsed flags for `keys` to settings.
pub fn settings_among(keys: &[Key], flags: &ArgMatches) -> Vec<Setting> {
    let setting = |&key: &Key| match key.switch() {
        Some(switch) => flags.get_flag(key.name()).then_some(switch),
        None => flags.get_one(key.name()).cloned(),
    };
    keys.iter().filter_map(setting).collect()
}
