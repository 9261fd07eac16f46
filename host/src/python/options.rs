//! Parses the names of operations and the text of options.

use std::collections::BTreeMap;
use std::fmt::Display;

use pyo3::prelude::*;

use crate::base::{Error, Result, spelling};
use crate::batch::memory::MemoryTask;
use crate::batch::value::Value;
use crate::batch::{ENV_KEYS, Operation, Setting};

pub fn operation(name: &str) -> Result<Operation> {
    Operation::named(name)
}

pub fn settings(texts: &[String]) -> Result<Vec<Setting>> {
    texts.iter().map(|text| text.parse()).collect()
}

/// Returns the error for the argument `name`, whose value `text` is not what was `expected`.
pub fn invalid(name: &str, text: &str, expected: impl Display) -> Error {
    Error::Invalid(spelling::invalid_value(name, text, expected))
}

/// Returns the one of `choices` that `text` names, for the argument `name`.
pub fn choose<T: Copy>(name: &str, text: &str, choices: &[(&str, T)]) -> Result<T> {
    spelling::choose(text, choices).map_err(|expected| invalid(name, text, expected))
}

/// Parses `text`, the value of the argument `name`, as a setting's value would be parsed.
pub fn parse<T: Value>(name: &str, text: &str) -> Result<T> {
    T::parse(text).map_err(|expected| invalid(name, text, expected))
}

/// Returns the settings that `command` takes, in memory or from file to file. Each has its values,
/// if they form an enumeration.
#[pyfunction]
pub fn options(command: &str, in_memory: bool) -> Result<BTreeMap<&'static str, Vec<String>>> {
    let keys = match (command, in_memory) {
        ("env", true) => ENV_KEYS.into(),
        (_, true) => MemoryTask::keys(operation(command)?),
        (_, false) => operation(command)?.keys(),
    };
    Ok(keys.into_iter().map(|key| (key.name(), key.choices())).collect())
}
