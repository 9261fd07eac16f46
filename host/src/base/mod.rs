//! The bottom layer: errors, buffers, progress, SIMD dispatch and atomic file writes.
//!
//! The format table is here too, because errors name formats.

pub mod buffer;
pub mod error;
pub mod format;
pub mod open;
pub mod paths;
pub mod pending;
#[cfg(feature = "cli")]
pub mod pipe;
pub mod prefetch;
pub mod progress;
pub mod simd;
pub mod sink;
#[cfg(feature = "batch")]
pub mod spelling;
pub mod threads;
pub mod vector;
pub mod written;

pub use error::{Error, Result};
pub(crate) use error::{require, require_pixel_limit};
pub use progress::{Progress, ProgressCounter};
