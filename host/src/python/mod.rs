//! The compiled half of the Python package, `oxel._native`. It is not part of the library's API.
//!
//! The package in `host/python/oxel` has the signatures and docstrings, and turns keyword arguments
//! into the text form of settings. `_native.pyi` there lists what this module defines.

mod arrays;
mod curves;
#[cfg(feature = "emulator")]
mod emulated;
mod errors;
mod files;
mod fractal;
mod options;
mod plans;
mod results;
mod runner;
mod task;
mod tensors;

use pyo3::prelude::*;

/// Adds every class and function to `module`.
pub fn fill(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add("DEFAULT_MAX_PIXELS", crate::types::DEFAULT_MAX_PIXELS)?;
    module.add_class::<curves::Lines>()?;
    #[cfg(feature = "emulator")]
    module.add_class::<emulated::EmulatedMemory>()?;
    module.add_class::<files::FileBatch>()?;
    module.add_class::<fractal::Frames>()?;
    module.add_class::<results::HostChain>()?;
    module.add_class::<results::HostImage>()?;
    module.add_class::<results::Layout>()?;
    module.add_class::<runner::Runner>()?;
    module.add_class::<task::Task>()?;
    module.add_function(wrap_pyfunction!(files::describe_file, module)?)?;
    module.add_function(wrap_pyfunction!(files::run_file, module)?)?;
    module.add_function(wrap_pyfunction!(files::run_json, module)?)?;
    module.add_function(wrap_pyfunction!(options::options, module)?)?;
    module.add_function(wrap_pyfunction!(plans::drop_plans, module)?)?;
    module.add_function(wrap_pyfunction!(runner::describe_devices, module)?)?;
    module.add_function(wrap_pyfunction!(task::harmonics, module)?)
}
