//! A GPU, its streams and its memory. This layer does not depend on any operation.

mod cache;
pub mod checks;
pub mod gpu;
pub mod memory;
#[cfg(feature = "cuda")]
pub mod opengl;
mod plans;
mod pool;
mod speed;
mod staging;
mod stream;
mod turns;
mod views;

pub use checks::{LaunchLock, PlanImages};
pub use gpu::Gpu;
pub use memory::{DeviceRows, GpuChain, GpuImage, Memory, are_disjoint};
pub use pool::{JobKind, SERIAL_JOBS_AT_ONCE, StreamPool};
pub use speed::GpuSpeed;
