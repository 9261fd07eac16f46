//! Cut-outs, normals, depth, layers, formats and batches.

pub mod batch;
mod cases;
mod cli;
mod gpus;
mod patterns;
mod pictures;
mod properties;
mod rules;

use oxel::{Chain, Device, Image, MipOptions};

fn new() -> MipOptions {
    MipOptions::new()
}

fn on_cpu(image: &Image, options: &MipOptions) -> Chain {
    Device::cpu().mip(image, options).unwrap()
}
