//! Turns oxel's errors and warnings into Python's. `oxel/_errors.py` defines the classes.

use std::io::ErrorKind;

use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyOSError};
use pyo3::import_exception;
use pyo3::prelude::*;

use crate::base::Error;
use crate::batch::Warning;
use crate::batch::setting::Key;

import_exception!(oxel._errors, ArgumentError);
import_exception!(oxel._errors, DecodeError);
import_exception!(oxel._errors, GpuError);
import_exception!(oxel._errors, LimitError);
import_exception!(oxel._errors, OutOfGpuMemoryError);

/// Returns the message of `error`, with the argument that would fix it.
pub fn message(error: &Error) -> String {
    let advice = match error.root_cause() {
        Error::TooLarge { .. } => " (max_pixels raises it)",
        Error::TooManyVertices { .. } => " (max_vertices raises it)",
        Error::PartialBlocks { .. } => " (pass fit='resize', 'pad' or 'keep')",
        Error::OutOfRange(_) => " (pass clamp=True, or format='bc6h' or 'rgba16f')",
        _ => "",
    };
    with_keywords(format!("{error}{advice}"))
}

/// Spells each setting that `text` quotes as its keyword argument.
fn with_keywords(text: String) -> String {
    let names = Key::ALL.iter().map(|key| key.name()).chain(["c-to", "c-turns", "show-vertices"]);
    let quoted = names.filter(|name| name.contains('-')).map(|name| format!("`{name}`"));
    quoted.fold(text, |text, name| text.replace(&name, &name.replace('-', "_")))
}

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        let text = message(&error);
        match error.root_cause() {
            Error::Io(cause) if cause.kind() == ErrorKind::OutOfMemory => {
                PyMemoryError::new_err(text)
            }
            // PyO3 picks the subclass of `OSError` from the kind.
            Error::Io(cause) => std::io::Error::new(cause.kind(), text).into(),
            Error::File { .. } => PyOSError::new_err(text),
            Error::Decode(_) => DecodeError::new_err(text),
            Error::TooLarge { .. } | Error::TooManyVertices { .. } => LimitError::new_err(text),
            Error::PartialBlocks { .. }
            | Error::OutOfRange(_)
            | Error::Layer { .. }
            | Error::Curve { .. }
            | Error::Invalid(_) => ArgumentError::new_err(text),
            Error::Gpu(_) => GpuError::new_err(text),
            Error::OutOfGpuMemory { .. } => OutOfGpuMemoryError::new_err(text),
            Error::Cancelled => PyKeyboardInterrupt::new_err(text),
        }
    }
}

/// Returns the text of a task's warning, with the argument that it suggests.
pub fn warning_text(Warning { message, suggestion }: &Warning) -> String {
    match suggestion {
        Some(setting) => {
            format!("{message}: pass {}=True, or color='srgb' if it is", setting.key().name())
        }
        None => message.clone(),
    }
}

/// Gives `text` to Python's `warnings` module.
pub fn warn(py: Python, text: String) -> PyResult<()> {
    py.import("oxel._errors")?.call_method1("warn", (text,)).map(drop)
}
