//! What is done to a texture before its levels are made, and after.

pub mod arrange;
pub mod bleed;
pub mod coverage;
pub mod normal;
pub mod rgb9e5;
