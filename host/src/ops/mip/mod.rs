//! Filters the levels of a mip chain. The `texture` module lists the stages that run before and
//! after this.

pub mod cpu;
mod cubes;
mod filtered;
pub mod gpu;
mod recipe;

pub use recipe::Recipe;
