//! Environment maps: projection between panoramas and cubes, and prefiltering for lighting.

pub mod brdf;
pub mod coding;
pub mod lights;
pub mod project;
pub mod sample;
pub mod shrink;
pub mod sphere;
pub mod trigonometry;
