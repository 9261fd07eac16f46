//! The choice of back end for each job.

mod auto;
mod chosen;
mod convert;
pub(crate) mod cores;
mod cost;
mod dispatch;
mod env;
mod material;
#[cfg(feature = "cli")]
pub(crate) mod name;

pub use dispatch::Device;
