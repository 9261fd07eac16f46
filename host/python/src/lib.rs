//! The Python module `oxel._native`. Its code is in the library's `python` and `cli` modules.

#![cfg(feature = "module")]

use std::ffi::OsString;
use std::io::{self, Write};

// Linking this crate replaces the C runtime's maths functions, within this module only.
use oxel_maths as _;
use pyo3::prelude::*;

#[global_allocator]
static ALLOCATOR: oxel::cli::Allocator = oxel::cli::Allocator;

/// Runs the `oxel` command, whose first word is the program's name, and returns its exit status.
#[pyfunction]
fn main(py: Python, words: Vec<OsString>) -> u8 {
    // SAFETY: Only `oxel.__main__` calls this, in a process that has started no other thread.
    let status = py.detach(|| unsafe { oxel::cli::exit_status(words) });
    // Rust does this when its own `main` returns, and Python does not know of the buffer.
    let _ = io::stdout().flush();
    status
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(main, module)?)?;
    oxel::python::fill(module)
}
