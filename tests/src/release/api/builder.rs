//! `oxel-builder`.

use std::error::Error as StdError;
use std::fmt::{Debug, Display};
use std::io;
use std::panic::UnwindSafe;
use std::path::PathBuf;

use oxel_builder::*;

signatures! {
    PtxBuilder::new: fn(String) -> PtxBuilder;
    PtxBuilder::arch: fn(PtxBuilder, String) -> PtxBuilder;
    PtxBuilder::feature: fn(PtxBuilder, String) -> PtxBuilder;
    PtxBuilder::target_dir: fn(PtxBuilder, String) -> PtxBuilder;
    PtxBuilder::copy_to: fn(PtxBuilder, String) -> PtxBuilder;
    PtxBuilder::build: fn(PtxBuilder) -> Result<PathBuf, Error>;
}

variants! {
    Error { Io(PathBuf, io::Error), Compile(PathBuf), Undefined(String), NoRustSrc }
}

traits! {
    Error: Send + Sync + StdError + Display + Debug;
    PtxBuilder: Send + Sync + UnwindSafe + Clone + Debug;
}
