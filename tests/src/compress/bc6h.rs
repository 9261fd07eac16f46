//! BC6H.

mod blocks;
mod chains;
mod cli;

use oxel::{Chain, CompressOptions, Device, Format, Image, Quality};
use oxel_reference::pixels::{self, hash};
use oxel_reference::reference::hdr::decode;

const FORMATS: [Format; 2] = [Format::Bc6h, Format::Bc6hSigned];

/// Builds an opaque RGBA16F image.
fn image(width: u32, height: u32, value: impl Fn(u32, u32, usize) -> f64 + Sync) -> Image<'static> {
    let opaque = |x, y, channel| if channel == 3 { 1.0 } else { value(x, y, channel) };
    pixels::image(width, height, Format::Rgba16F, opaque)
}

/// Generates blocks whose exposure and contrast vary widely. If `is_signed`, some of their channels
/// are negative.
fn varied(width: u32, height: u32, is_signed: bool) -> Image<'static> {
    let shapes = pixels::assorted(width, height, 1);
    let shapes = &*shapes.packed();
    image(width, height, |x, y, channel| {
        let random = |seed, channel| hash(seed, x / 4, y / 4, channel);
        let column = if random(5, 0) < 0.5 { x } else { (x ^ 3).min(width - 1) };
        let shape = f64::from(shapes[4 * (y * width + column) as usize + channel]) / 255.0;
        let contrast = (13.0 * random(2, 0) - 8.0).exp2();
        let sign = if is_signed && random(3, channel) < 0.3 { -1.0 } else { 1.0 };
        sign * (12.0 * random(4, 0) - 6.0 + contrast * (shape - 0.5)).clamp(-13.0, 15.0).exp2()
    })
}

fn compress(device: &Device, image: &Image, format: Format, quality: Quality) -> Chain {
    device.compress(&Chain::from(image), &CompressOptions::new(format).quality(quality)).unwrap()
}

/// Decodes each level. Within a level, the layers follow one another.
fn decoded(chain: &Chain) -> Vec<Vec<[f32; 3]>> {
    let format = chain.info().format();
    let level = |level: oxel::Level| {
        let layers = level.bytes.chunks(level.bytes.len() / level.layers as usize);
        layers.flat_map(|blocks| decode(format, blocks, level.width, level.height)).collect()
    };
    chain.levels().map(level).collect()
}

/// Returns the error of each value, in stops. It is infinite if the sign is wrong.
fn stops(found: &[[f32; 3]], wanted: &[[f32; 3]]) -> Vec<f32> {
    assert_eq!(found.len(), wanted.len());
    let pairs = found.as_flattened().iter().zip(wanted.as_flattened());
    pairs.map(|(found, wanted)| (found / wanted).max(0.0).log2().abs()).collect()
}

fn max(errors: &[f32]) -> f32 {
    errors.iter().copied().fold(0.0, f32::max)
}
