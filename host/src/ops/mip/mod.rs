//! Filtering a chain's levels. The stages around that are listed in the texture layer.

pub mod cpu;
mod filtered;
pub mod gpu;
mod recipe;

pub use recipe::Recipe;
