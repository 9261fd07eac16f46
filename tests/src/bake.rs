//! Texture baking: cut-outs, normal maps, depth, layers, formats and batches.

pub mod batch;
mod cases;
mod cli;
mod gpus;
mod library;
mod patterns;
mod properties;
mod r11g11b10;
mod real_images;
mod rules;
mod shared_device;

use oxel::{Chain, Device, Image, MipOptions};

fn defaults() -> MipOptions {
    MipOptions::new()
}

fn on_cpu(image: &Image, options: &MipOptions) -> Chain {
    Device::cpu().mip(image, options).unwrap()
}
