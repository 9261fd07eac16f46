//! The builder's errors.

use std::path::{Path, PathBuf};
use std::{fmt, io};

/// The reason why the PTX could not be built.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written, or a program could not be started.
    #[error("{}: {}", .0.display(), .1)]
    Io(PathBuf, io::Error),
    /// The crate did not compile. The compiler has printed its errors to stderr.
    #[error("{} did not compile for the GPU: see the compiler's errors above", .0.display())]
    Compile(PathBuf),
    /// The kernels call a function that is not defined in Rust, such as one from a C library.
    #[error("the kernels call `{0}`, which is not available on a GPU: implement it in Rust")]
    Undefined(String),
    /// The standard library's source is missing, and could not be fetched.
    #[error(
        "compiling kernels needs the standard library's source: run \
         `rustup component add rust-src`, or install micromamba so that the source can be fetched \
         from conda-forge"
    )]
    NoRustSrc,
    /// The kernels exceed a limit of the GPU, or a setting cannot be met. The text says what to do.
    #[error("{0}")]
    Unsupported(String),
}

/// Shows the plain message, because `unwrap` and a failing `main` print errors with `Debug`.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

pub fn io_error_at(path: impl AsRef<Path>) -> impl FnOnce(io::Error) -> Error {
    move |error| Error::Io(path.as_ref().into(), error)
}
