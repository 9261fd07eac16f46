//! ASTC. Most of these tests use oxel's own decoder, which `peers` compares with the reference.

pub(super) mod alpha;
mod blocks;
mod cli;
pub(super) mod gpus;
mod layout;
mod normals;
mod peers;
pub(super) mod real_images;

use oxel::{Chain, Color, Fit, Format, Image, MipOptions, Quality};
use oxel_reference::pixels::{self, ASTC, hash};

use super::{QUALITIES, texels};

/// The number of kinds of block in [`hard`].
const KINDS: u32 = 16;

/// Returns options that keep an image's size and its 8-bit values.
pub(super) fn options_for(format: Format) -> MipOptions {
    super::options_for(format).fit(Fit::Keep)
}

fn every_size_and_quality() -> impl Iterator<Item = (Format, Quality)> {
    ASTC.into_iter().flat_map(|format| QUALITIES.map(|quality| (format, quality)))
}

/// Returns options for linear values and for sRGB, whose blocks are decoded differently.
fn both_colors(options: MipOptions) -> [MipOptions; 2] {
    [Color::Linear, Color::Srgb].map(|color| options.clone().color(color))
}

/// Decodes each level of a chain. Within a level, the layers follow one another.
pub(super) fn decoded(chain: &Chain) -> Vec<Vec<[u8; 4]>> {
    let layers = 0..chain.info().layers().count();
    let level = |level| {
        layers.clone().flat_map(|layer| texels(&chain.image(level, layer).unwrap())).collect()
    };
    (0..chain.levels().len() as u32).map(level).collect()
}

/// Generates four columns of blocks that are hard to encode, or that lie on the limits of an
/// encoding. Every four `rows` have each kind. The last column and row of blocks are partial.
pub(super) fn hard(format: Format, rows: u32, seed: u64) -> Image<'static> {
    let [width, height] = format.block_size();
    let missing = |side: u32| 1 + seed as u32 % (side - 1);
    let size = [4 * width - missing(width), rows * height - missing(height)];
    pixels::image(size[0], size[1], Format::Rgba8, |x, y, channel| {
        let number = y / height * 4 + x / width;
        let [u, v] =
            [(x, width), (y, height)].map(|(at, side)| f64::from(at % side) / f64::from(side - 1));
        let noise = hash(seed, x, y, channel);
        let grey_noise = hash(seed, x, y, channel / 3);
        let flat = |which: u32| hash(!seed, number, which, channel);
        let region = |count: f64| flat((count * (0.7 * u + 0.29 * v)) as u32);
        let (value, has_alpha) = match (number + seed as u32) % KINDS {
            0 => (noise, true),
            1 => (noise, false),
            2 => (noise.round(), true),
            3 => (f64::from((x + y) % 2), false),
            4 => (flat(u32::from((x % width, y % height) == (1, 1))), true),
            5 => (u * v, false),
            6 => (grey_noise, true),
            7 => (region(2.0), true),
            8 => (region(3.0) * (0.9 + 0.1 * grey_noise), false),
            9 => (0.99 * flat(0) + noise / 255.0, true),
            10 => (if channel < 3 { flat(0) * u } else { noise.round() }, true),
            11 => (if channel < 3 { noise } else { 0.0 }, true),
            12 => ([u, 1.0 - u, v, 1.0 - v][channel], true),
            13 => ((flat(0).round() - 3.0 * noise / 255.0).abs(), true),
            14 => (flat(0) * (0.2 + 0.8 * v), false),
            _ => (flat(0), true),
        };
        255.0 * if channel < 3 || has_alpha { value } else { 1.0 }
    })
}

/// Generates a row of 256 solid blocks, in which each channel has every value. The last block and
/// all rows are partial.
pub(super) fn solids(format: Format) -> Image<'static> {
    let [width, height] = format.block_size();
    pixels::image(256 * width - 1, height - 1, Format::Rgba8, |x, _, channel| {
        f64::from(x / width * [1, 37, 101, 203][channel] % 256)
    })
}
