//! The choice of back end for each job.

mod auto;
mod chosen;
pub(crate) mod cores;
mod cost;
mod dispatch;
mod env;

pub use dispatch::Device;
