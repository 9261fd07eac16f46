//! The choice of back end for each job.

mod auto;
mod chosen;
mod convert;
pub(crate) mod cores;
mod cost;
mod dispatch;
mod env;
mod fractal;
mod kuwahara;
mod material;
mod mip;
#[cfg(feature = "cli")]
pub(crate) mod name;
mod resample;
mod tessellate;

pub use dispatch::Device;
