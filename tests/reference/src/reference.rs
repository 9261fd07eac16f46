//! Reference implementations in f64, written directly from each operation's definition.

pub mod bake;
pub mod compress;
pub mod cube;
pub mod env;
pub mod etc;
pub mod fractal;
pub mod hdr;
pub mod kuwahara;
pub mod material;
pub mod resample;
pub mod tessellate;

use oxel::{Alpha, Chain, Color, Image, Round};
use rayon::prelude::*;

use crate::pixels::{ChannelType, layout};

/// The values filtered for each texel: red, green, blue and alpha, then the three colour channels
/// premultiplied by alpha.
type Sums = [f64; 7];

/// Decodes an sRGB value to a linear value.
pub fn srgb_to_light(value: f64) -> f64 {
    if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
}

/// Encodes a linear value as sRGB.
pub fn light_to_srgb(linear: f64) -> f64 {
    if linear <= 0.0031308 { linear * 12.92 } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}

/// Decodes a value with the transfer function `color` to a linear value.
pub fn to_linear(value: f64, color: Color) -> f64 {
    match color {
        Color::Srgb => srgb_to_light(value),
        Color::Gamma(gamma) => value.abs().powf(gamma.into()).copysign(value),
        _ => value,
    }
}

/// Encodes a linear value with the transfer function `color`.
pub fn from_linear(linear: f64, color: Color) -> f64 {
    match color {
        Color::Srgb => light_to_srgb(linear),
        Color::Gamma(gamma) => linear.abs().powf(1.0 / f64::from(gamma)).copysign(linear),
        _ => linear,
    }
}

/// Returns a function that reads a texel of `image` by index, as linear values.
fn texels<'a>(image: &'a Image, color: Color) -> impl Fn(usize) -> Sums + Sync + 'a {
    let bytes = image.packed();
    let (channel_type, channels) = layout(image.info().format());
    move |index| {
        let stored =
            |channel| channel_type.get(&bytes, index * channels + channel) / channel_type.one();
        let [r, g, b, a] = match channels {
            1 => [stored(0), stored(0), stored(0), 1.0],
            2 => [stored(0), stored(1), 0.0, 1.0],
            _ => [0, 1, 2, 3].map(stored),
        };
        let [r, g, b] = [r, g, b].map(|value| to_linear(value, color));
        [r, g, b, a, r * a, g * a, b * a]
    }
}

/// Panics unless `chain` is the box-filtered mip chain of `image`. Each value must be within 0.75
/// units in the last place of the chain's format, or within a relative error of 10⁻⁵ for f32.
/// `color` and `alpha` say how to interpret `image`.
pub fn check(chain: &Chain, image: &Image, color: Color, alpha: Alpha, round: Round) {
    let info = image.info();
    let source = texels(image, color);
    let halve = |side: usize| if round == Round::Up { side.div_ceil(2) } else { (side / 2).max(1) };
    let mut size = (info.width() as usize, info.height() as usize);
    let mut previous: Option<Vec<Sums>> = None;
    for (number, level) in chain.levels().enumerate() {
        if number > 0 {
            let to = (halve(size.0), halve(size.1));
            previous = Some(downsample(size, to, |index| {
                previous.as_ref().map_or_else(|| source(index), |sums| sums[index])
            }));
            size = to;
        }
        assert_eq!((level.width as usize, level.height as usize), size, "level {number}");
        let (channel_type, channels) = layout(chain.info().format());
        assert_eq!(level.bytes.len(), size.0 * size.1 * channels * channel_type.bytes());
        (0..size.0 * size.1).into_par_iter().for_each(|index| {
            let sums = previous.as_ref().map_or_else(|| source(index), |sums| sums[index]);
            for channel in 0..channels {
                let exact =
                    channel_type.one() * encode_channel(sums, channel, chain.info().color(), alpha);
                let found = channel_type.get(level.bytes, index * channels + channel);
                let (x, y) = (index % size.0, index / size.0);
                assert!(
                    (found - exact).abs() <= tolerance(channel_type, exact),
                    "level {number} of {info:?} at {x},{y}, channel {channel}: {found} for {exact}"
                );
            }
        });
    }
}

fn encode_channel(sums: Sums, channel: usize, color: Color, alpha: Alpha) -> f64 {
    let linear = match alpha {
        _ if channel == 3 => return sums[3],
        Alpha::Weighted if sums[3] > 0.0 => sums[4 + channel] / sums[3],
        Alpha::Premultiply => sums[4 + channel],
        _ => sums[channel],
    };
    from_linear(linear, color)
}

fn tolerance(channel_type: ChannelType, exact: f64) -> f64 {
    match channel_type {
        ChannelType::U8 | ChannelType::U16 => 0.75,
        ChannelType::F16 => 0.75 * (exact.abs().log2().floor().max(-14.0) - 10.0).exp2(),
        ChannelType::F32 => 1e-5 * exact.abs(),
    }
}

/// Box-filters an image: each output texel is the mean over the source rectangle that it covers.
fn downsample(
    from: (usize, usize),
    to: (usize, usize),
    texel: impl Fn(usize) -> Sums + Sync,
) -> Vec<Sums> {
    let mean = |index: usize| {
        let mut sums = [0.0; 7];
        for (y, height) in overlaps(from.1, to.1, index / to.0) {
            for (x, width) in overlaps(from.0, to.0, index % to.0) {
                for (sum, value) in sums.iter_mut().zip(texel(y * from.0 + x)) {
                    *sum += width * height * value;
                }
            }
        }
        sums
    };
    (0..to.0 * to.1).into_par_iter().map(mean).collect()
}

/// Returns the source texels that output texel `index` overlaps, each with the fraction of the
/// output texel that it covers. To keep the arithmetic in integers, the axis is `from * to` units
/// long: a source texel is then `to` units long, and an output texel `from`.
fn overlaps(from: usize, to: usize, index: usize) -> impl Iterator<Item = (usize, f64)> {
    let (start, end) = (index * from, (index + 1) * from);
    (start / to..end.div_ceil(to))
        .map(move |old| (old, (end.min((old + 1) * to) - start.max(old * to)) as f64 / from as f64))
}

/// Returns a quarter of the magnitude of the Sobel gradient of each pixel's brightness. Reads past
/// an edge are clamped.
pub fn sobel(pixels: &[[u8; 4]], width: usize) -> Vec<u8> {
    let (width, height) = (width as isize, (pixels.len() / width) as isize);
    let brightness = |x: isize, y: isize| {
        let at = y.clamp(0, height - 1) * width + x.clamp(0, width - 1);
        let [red, green, blue, _] = pixels[at as usize].map(f64::from);
        ((54.0 * red + 183.0 * green + 19.0 * blue) / 256.0).floor()
    };
    let magnitude = |at: isize| {
        let (mut gradient_x, mut gradient_y) = (0.0_f64, 0.0_f64);
        for (dx, dy) in (0..9).map(|tap| (tap % 3 - 1, tap / 3 - 1)) {
            let value = brightness(at % width + dx, at / width + dy);
            gradient_x += (dx * (2 - dy.abs())) as f64 * value;
            gradient_y += (dy * (2 - dx.abs())) as f64 * value;
        }
        ((gradient_x * gradient_x + gradient_y * gradient_y).sqrt() / 4.0) as u8
    };
    (0..width * height).into_par_iter().map(magnitude).collect()
}
