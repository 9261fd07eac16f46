//! The maths of a material's maps: normals from heights, and roughness from normals.

pub mod heights;
pub mod roughness;
