//! References for normal maps, min/max mips, RGB9E5 and alpha coverage.

use oxel::{Chain, Color, Image};

use super::{downsample, overlaps, texels};
use crate::pixels::layout;

/// Returns a chain's values, indexed by level, texel and channel. Integer formats are normalised to
/// 0..=1.
pub fn values(chain: &Chain) -> Vec<Vec<Vec<f64>>> {
    let (channel_type, channels) = layout(chain.info().format());
    let level = |bytes: &[u8]| {
        let texel = |index| {
            Vec::from_iter((0..channels).map(|channel| {
                channel_type.get(bytes, index * channels + channel) / channel_type.one()
            }))
        };
        (0..bytes.len() / channel_type.bytes() / channels).map(texel).collect()
    };
    chain.levels().map(|each| level(each.bytes)).collect()
}

fn sizes(chain: &Chain) -> Vec<(usize, usize)> {
    chain.levels().map(|level| (level.width as usize, level.height as usize)).collect()
}

/// Returns, for each texel of each of `chain`'s levels, the mean of the normals in `image` that it
/// covers. With `lacks_z`, z is reconstructed from x and y.
pub fn mean_normals(image: &Image, chain: &Chain, lacks_z: bool) -> Vec<Vec<[f64; 3]>> {
    let sizes = sizes(chain);
    let stored = texels(image, Color::Linear);
    let vector = |index| {
        let [x, y, z, ..] = stored(index).map(|value| 2.0 * value - 1.0);
        [x, y, if lacks_z { (1.0 - x * x - y * y).max(0.0).sqrt() } else { z }, 0.0, 0.0, 0.0, 0.0]
    };
    let mut levels = vec![Vec::from_iter((0..sizes[0].0 * sizes[0].1).map(vector))];
    for step in sizes.windows(2) {
        let previous = &levels[levels.len() - 1];
        levels.push(downsample(step[0], step[1], |index| previous[index]));
    }
    levels.iter().map(|level| level.iter().map(|&[x, y, z, ..]| [x, y, z]).collect()).collect()
}

/// Returns the expected values of a min or max chain. Level 0 is `chain`'s own. Each later texel is
/// `pick` applied to all the texels that it overlaps in the previous level.
pub fn extremes(chain: &Chain, pick: fn(f64, f64) -> f64) -> Vec<Vec<Vec<f64>>> {
    let mut levels = vec![values(chain).remove(0)];
    for step in sizes(chain).windows(2) {
        let [from, to] = [step[0], step[1]];
        let previous = &levels[levels.len() - 1];
        let texel = |index: usize| {
            let rows = overlaps(from.1, to.1, index / to.0);
            let covered = rows.flat_map(|(y, _)| {
                overlaps(from.0, to.0, index % to.0).map(move |(x, _)| y * from.0 + x)
            });
            let combine =
                |a: Vec<f64>, b: Vec<f64>| a.iter().zip(b).map(|(&a, b)| pick(a, b)).collect();
            covered
                .map(|index| previous[index].clone())
                .reduce(combine)
                .expect("a texel overlaps at least one")
        };
        levels.push((0..to.0 * to.1).map(texel).collect());
    }
    levels
}

/// Encodes a colour as RGB9E5, following Vulkan's "RGB to Shared Exponent Conversion".
pub fn rgb9e5(color: [f64; 3]) -> u32 {
    let color = color.map(|value| if value > 0.0 { value.min(65408.0) } else { 0.0 });
    let max = color.into_iter().fold(0.0, f64::max);
    let mantissa =
        |value: f64, exponent: f64| (value / (exponent - 24.0).exp2() + 0.5).floor() as u32;
    let exponent = max.log2().floor().max(-16.0) + 16.0;
    let exponent = exponent + f64::from(mantissa(max, exponent) == 512);
    let [red, green, blue] = color.map(|value| mantissa(value, exponent));
    red | green << 9 | blue << 18 | (exponent as u32) << 27
}

/// Returns, for each level, the fraction of texels whose alpha is at least `threshold`.
pub fn coverage(chain: &Chain, threshold: f64) -> Vec<f64> {
    let fraction = |level: Vec<Vec<f64>>| {
        level.iter().filter(|texel| texel[3] >= threshold).count() as f64 / level.len() as f64
    };
    values(chain).into_iter().map(fraction).collect()
}
