//! Normals, extremes and shared exponents, from their definitions.

use oxel::{Chain, Color, Image};

use super::{overlaps, shrink, texels};
use crate::pixels::layout;

/// The stored values of each texel of each level, where 1 is an integer format's greatest.
pub fn values(chain: &Chain) -> Vec<Vec<Vec<f64>>> {
    let (kind, channels) = layout(chain.info().format());
    let level = |bytes: &[u8]| {
        let texel = |index| {
            Vec::from_iter(
                (0..channels)
                    .map(|channel| kind.get(bytes, index * channels + channel) / kind.one()),
            )
        };
        (0..bytes.len() / kind.bytes() / channels).map(texel).collect()
    };
    chain.levels().map(|each| level(each.bytes)).collect()
}

fn sizes(chain: &Chain) -> Vec<(usize, usize)> {
    chain.levels().map(|level| (level.width as usize, level.height as usize)).collect()
}

/// The mean vector under each texel of each of `chain`'s levels. With `lacks_z`, x and y imply it.
pub fn mean_normals(image: &Image, chain: &Chain, lacks_z: bool) -> Vec<Vec<[f64; 3]>> {
    let (sizes, stored) = (sizes(chain), texels(image, Color::Linear));
    let vector = |index| {
        let [x, y, z, ..] = stored(index).map(|value| 2.0 * value - 1.0);
        [x, y, if lacks_z { (1.0 - x * x - y * y).max(0.0).sqrt() } else { z }, 0.0, 0.0, 0.0, 0.0]
    };
    let mut levels = vec![Vec::from_iter((0..sizes[0].0 * sizes[0].1).map(vector))];
    for step in sizes.windows(2) {
        let above = &levels[levels.len() - 1];
        levels.push(shrink(step[0], step[1], |index| above[index]));
    }
    levels.iter().map(|level| level.iter().map(|&[x, y, z, ..]| [x, y, z]).collect()).collect()
}

/// Each level after the first, as what `pick` keeps of all the texels above that each of its own
/// overlaps.
pub fn extremes(chain: &Chain, pick: fn(f64, f64) -> f64) -> Vec<Vec<Vec<f64>>> {
    let mut levels = vec![values(chain).remove(0)];
    for step in sizes(chain).windows(2) {
        let ([from, to], above) = ([step[0], step[1]], &levels[levels.len() - 1]);
        let texel = |index: usize| {
            let rows = overlaps(from.1, to.1, index / to.0);
            let under = rows.flat_map(|(y, _)| {
                overlaps(from.0, to.0, index % to.0).map(move |(x, _)| y * from.0 + x)
            });
            let both =
                |a: Vec<f64>, b: Vec<f64>| a.iter().zip(b).map(|(&a, b)| pick(a, b)).collect();
            under.map(|index| above[index].clone()).reduce(both).expect("it overlaps one")
        };
        levels.push((0..to.0 * to.1).map(texel).collect());
    }
    levels
}

/// By the steps of Vulkan's "RGB to Shared Exponent Conversion".
pub fn rgb9e5(color: [f64; 3]) -> u32 {
    let color = color.map(|value| if value > 0.0 { value.min(65408.0) } else { 0.0 });
    let greatest = color.into_iter().fold(0.0, f64::max);
    let mantissa =
        |value: f64, exponent: f64| (value / (exponent - 24.0).exp2() + 0.5).floor() as u32;
    let exponent = greatest.log2().floor().max(-16.0) + 16.0;
    let exponent = exponent + f64::from(mantissa(greatest, exponent) == 512);
    let [red, green, blue] = color.map(|value| mantissa(value, exponent));
    red | green << 9 | blue << 18 | (exponent as u32) << 27
}

/// The share of each level whose alpha is at least `threshold`.
pub fn coverage(chain: &Chain, threshold: f64) -> Vec<f64> {
    let share = |level: Vec<Vec<f64>>| {
        level.iter().filter(|texel| texel[3] >= threshold).count() as f64 / level.len() as f64
    };
    values(chain).into_iter().map(share).collect()
}
