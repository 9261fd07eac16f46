//! The right results in f64, straight from their definitions.

pub mod bake;
pub mod compress;
pub mod fractal;
pub mod kuwahara;
pub mod resample;
pub mod tessellate;

use oxel::{Alpha, Chain, Color, Image, Round};
use rayon::prelude::*;

use crate::pixels::{Kind, layout};

/// Red, green, blue and alpha, then the three colours times alpha.
type Sums = [f64; 7];

/// The light that an sRGB value stands for.
pub fn srgb_to_light(value: f64) -> f64 {
    if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
}

/// The sRGB value of an amount of light.
pub fn light_to_srgb(light: f64) -> f64 {
    if light <= 0.0031308 { light * 12.92 } else { 1.055 * light.powf(1.0 / 2.4) - 0.055 }
}

/// The light that a value in `color` stands for.
pub fn to_light(value: f64, color: Color) -> f64 {
    match color {
        Color::Srgb => srgb_to_light(value),
        Color::Gamma(gamma) => value.abs().powf(gamma.into()).copysign(value),
        _ => value,
    }
}

/// The value in `color` of an amount of light.
pub fn from_light(light: f64, color: Color) -> f64 {
    match color {
        Color::Srgb => light_to_srgb(light),
        Color::Gamma(gamma) => light.abs().powf(1.0 / f64::from(gamma)).copysign(light),
        _ => light,
    }
}

/// Each texel of `image` by its index.
fn texels<'a>(image: &'a Image, color: Color) -> impl Fn(usize) -> Sums + Sync + 'a {
    let (bytes, (kind, channels)) = (image.packed(), layout(image.info().format()));
    move |index| {
        let stored = |channel| kind.get(&bytes, index * channels + channel) / kind.one();
        let [r, g, b, a] = match channels {
            1 => [stored(0), stored(0), stored(0), 1.0],
            2 => [stored(0), stored(1), 0.0, 1.0],
            _ => [0, 1, 2, 3].map(stored),
        };
        let [r, g, b] = [r, g, b].map(|value| to_light(value, color));
        [r, g, b, a, r * a, g * a, b * a]
    }
}

/// Panics unless every level of `chain` is `image`'s, to within three quarters of the last place of
/// its format, or 10⁻⁵ of the value for f32. `color` and `alpha` say how `image` is taken.
pub fn check(chain: &Chain, image: &Image, color: Color, alpha: Alpha, round: Round) {
    let (info, source) = (image.info(), texels(image, color));
    let halve = |side: usize| if round == Round::Up { side.div_ceil(2) } else { (side / 2).max(1) };
    let mut size = (info.width() as usize, info.height() as usize);
    let mut above: Option<Vec<Sums>> = None;
    for (number, level) in chain.levels().enumerate() {
        if number > 0 {
            let to = (halve(size.0), halve(size.1));
            above = Some(shrink(size, to, |index| {
                above.as_ref().map_or_else(|| source(index), |sums| sums[index])
            }));
            size = to;
        }
        assert_eq!((level.width as usize, level.height as usize), size, "level {number}");
        let (kind, channels) = layout(chain.info().format());
        assert_eq!(level.bytes.len(), size.0 * size.1 * channels * kind.bytes());
        (0..size.0 * size.1).into_par_iter().for_each(|index| {
            let sums = above.as_ref().map_or_else(|| source(index), |sums| sums[index]);
            for channel in 0..channels {
                let exact = kind.one() * finish(sums, channel, chain.info().color(), alpha);
                let (found, (x, y)) = (
                    kind.get(level.bytes, index * channels + channel),
                    (index % size.0, index / size.0),
                );
                assert!(
                    (found - exact).abs() <= tolerance(kind, exact),
                    "level {number} of {info:?} at {x},{y}, channel {channel}: {found} for {exact}"
                );
            }
        });
    }
}

fn finish(sums: Sums, channel: usize, color: Color, alpha: Alpha) -> f64 {
    let light = match alpha {
        _ if channel == 3 => return sums[3],
        Alpha::Weighted if sums[3] > 0.0 => sums[4 + channel] / sums[3],
        Alpha::Premultiply => sums[4 + channel],
        _ => sums[channel],
    };
    from_light(light, color)
}

fn tolerance(kind: Kind, exact: f64) -> f64 {
    match kind {
        Kind::U8 | Kind::U16 => 0.75,
        Kind::F16 => 0.75 * (exact.abs().log2().floor().max(-14.0) - 10.0).exp2(),
        Kind::F32 => 1e-5 * exact.abs(),
    }
}

/// Each new texel is the mean over the rectangle that it covers.
fn shrink(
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

/// The old texels under new texel `index`, with their shares of it. On a line `from * to` long, an
/// old texel is `to` long and a new one `from`.
fn overlaps(from: usize, to: usize, index: usize) -> impl Iterator<Item = (usize, f64)> {
    let (start, end) = (index * from, (index + 1) * from);
    (start / to..end.div_ceil(to))
        .map(move |old| (old, (end.min((old + 1) * to) - start.max(old * to)) as f64 / from as f64))
}

/// A quarter of the length of the Sobel gradient of each pixel's brightness, with the edge
/// repeated.
pub fn sobel(pixels: &[[u8; 4]], width: usize) -> Vec<u8> {
    let (width, height) = (width as isize, (pixels.len() / width) as isize);
    let brightness = |x: isize, y: isize| {
        let at = y.clamp(0, height - 1) * width + x.clamp(0, width - 1);
        let [red, green, blue, _] = pixels[at as usize].map(f64::from);
        ((54.0 * red + 183.0 * green + 19.0 * blue) / 256.0).floor()
    };
    let slope = |at: isize| {
        let (mut across, mut down) = (0.0_f64, 0.0_f64);
        for (dx, dy) in (0..9).map(|tap| (tap % 3 - 1, tap / 3 - 1)) {
            let value = brightness(at % width + dx, at / width + dy);
            across += (dx * (2 - dy.abs())) as f64 * value;
            down += (dy * (2 - dx.abs())) as f64 * value;
        }
        ((across * across + down * down).sqrt() / 4.0) as u8
    };
    (0..width * height).into_par_iter().map(slope).collect()
}
