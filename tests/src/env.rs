//! Environment maps.

mod cli;
mod layouts;
