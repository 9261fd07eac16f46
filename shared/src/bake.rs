//! Texture baking: the steps that run before and after mip generation.

pub mod arrange;
pub mod bleed;
pub mod coverage;
pub mod normal;
pub mod r11g11b10;
pub mod rgb9e5;
