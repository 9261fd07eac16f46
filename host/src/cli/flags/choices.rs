//! A parser that leaves values to the library, and lists them for `--help` and completions.

use std::ffi::OsStr;

use clap::builder::{PossibleValue, TypedValueParser};
use clap::{Arg, Command};

use crate::batch::value::Value;

#[derive(Clone)]
pub struct Listed<P> {
    parser: P,
    values: Vec<PossibleValue>,
}

impl<P> Listed<P> {
    /// `help` returns the help for one of `names`, if its name is not enough.
    pub fn new(parser: P, names: Vec<String>, help: impl Fn(&str) -> Option<&'static str>) -> Self {
        let values = names.iter().map(|name| PossibleValue::new(name).help(help(name))).collect();
        Self { parser, values }
    }
}

/// Returns the parser of an enumeration. `help` describes the values whose names are not enough.
pub fn listed<T: Value + Clone + Send + Sync + 'static>(
    help: &[(&str, &'static str)],
) -> impl TypedValueParser<Value = T> + use<T> {
    let help = |name: &str| help.iter().find(|(value, _)| *value == name).map(|&(_, help)| help);
    Listed::new(T::parse, T::choices(), help)
}

impl<P: TypedValueParser> TypedValueParser for Listed<P> {
    type Value = P::Value;

    fn parse_ref(
        &self,
        command: &Command,
        argument: Option<&Arg>,
        value: &OsStr,
    ) -> Result<P::Value, clap::Error> {
        self.parser.parse_ref(command, argument, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        (!self.values.is_empty()).then(|| Box::new(self.values.iter().cloned()) as _)
    }
}
