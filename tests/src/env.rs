//! Environment maps.

mod cli;
mod gpus;
mod layouts;
mod lighting;
mod projection;
mod storage;
mod support;
