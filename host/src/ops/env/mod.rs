//! Environment maps: projection between panoramas and cubes, and prefiltering for lighting.

pub mod brdf;
pub mod cpu;
pub mod gpu;
pub mod harmonics;
mod light_tree;
mod lighting;
mod options;
mod output;
mod projecting;
mod recipe;

pub use options::EnvOptions;
#[cfg(feature = "batch")]
pub use options::input_grid;
#[cfg(feature = "batch")]
pub use output::stored_as;
pub use recipe::Recipe;

const PTX: &str = include_str!("../../../ptx/env.ptx");
