//! Turns an image into a mip chain: the options, every default, and the list of stages.

pub mod bake;
mod defaults;
mod implied;
pub mod options;
pub mod plan;
mod roughness;
mod sizing;
