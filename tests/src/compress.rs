//! Block compression.

mod alpha;
mod astc;
mod bc6h;
mod cases;
mod chains;
mod cli;
mod etc;
mod etc1s;
mod gpus;
mod options;
mod palettes;
mod rdo;
mod real_images;
mod uastc;

use oxel::{Chain, Device, Format, Image, MipOptions, Quality};
use oxel_reference::reference::compress::decode;

const QUALITIES: [Quality; 3] = [Quality::Fast, Quality::Normal, Quality::Best];

/// Returns options for `format` that treat the input as linear, so that no format converts its
/// 8-bit values.
fn options_for(format: Format) -> MipOptions {
    MipOptions::new().format(format).color(oxel::Color::Linear)
}

fn on_cpu(image: &Image, options: &MipOptions) -> Chain {
    Device::cpu().mip(image, options).unwrap()
}

/// Decodes each level of a compressed chain. Within a level, the layers follow one another.
fn decoded(chain: &Chain) -> Vec<Vec<[u8; 4]>> {
    let format = chain.info().format();
    let level = |level: oxel::Level| {
        let layers = level.bytes.chunks(level.bytes.len() / level.layers as usize);
        layers.flat_map(|blocks| decode(format, blocks, level.width, level.height)).collect()
    };
    chain.levels().map(level).collect()
}

fn texels(image: &Image) -> Vec<[u8; 4]> {
    image.packed().as_chunks().0.to_vec()
}

/// Returns, for each level, the fraction of texels whose alpha is at least `threshold`.
fn coverage(levels: &[Vec<[u8; 4]>], threshold: u8) -> Vec<f64> {
    let count = |level: &[[u8; 4]]| level.iter().filter(|texel| texel[3] >= threshold).count();
    levels.iter().map(|level| count(level) as f64 / level.len() as f64).collect()
}
