//! Runs `oxel-std` kernels on NVIDIA GPUs, through cust. It knows nothing of images.
//!
//! The driver is loaded at run time, so a program that links this starts on any machine.

mod card;
mod compiled;
mod context;
mod driver;
mod forwards;
mod opengl;
mod stream;

pub use card::{Card, cards};
pub use cust;
pub use opengl::GlResource;
pub use stream::CudaStream;
