//! The interpolation from a grid of weights to a block's texels.

use glam::UVec2;
use oxel_shared::compress::astc::MAX_SIDE;
use oxel_shared::compress::astc::tables::{Grid, Tap};

use super::Buffer;

/// Appends the taps of a grid of this `size`.
pub(super) fn grid(block: UVec2, size: UVec2, buffer: &mut Buffer) -> Grid {
    let mut infill = Vec::new();
    let mut supports = vec![Vec::new(); size.element_product() as usize];
    for texel in 0..block.element_product() {
        for (weight, factor) in factors(block, size, texel) {
            infill.push(Tap::new(factor, if factor == 0 { 0 } else { weight }, false));
            if factor > 0 {
                supports[weight as usize].push((texel, factor));
            }
        }
    }
    let mut taps = Vec::new();
    for mut support in supports {
        // A group's texels are loaded and stored together, so its padding must not repeat one.
        while support.len() % 4 != 0 {
            let group = &support[support.len() / 4 * 4..];
            let unused = (0..4).find(|&spare| group.iter().all(|&(texel, _)| texel != spare));
            support.push((unused.expect("the group has at most three texels"), 0));
        }
        let last_group = support.len() - 4;
        for (index, (texel, factor)) in support.into_iter().enumerate() {
            taps.push(Tap::new(factor, texel, index >= last_group));
        }
    }
    Grid {
        width: size.x,
        height: size.y,
        taps: buffer.append(&taps),
        infill: buffer.append(&infill),
    }
}

/// Returns the four weights around a texel, each with its factor in sixteenths.
pub fn factors(block: UVec2, size: UVec2, texel: u32) -> [(u32, u32); 4] {
    let x = position(block.x, size.x, texel % block.x);
    let y = position(block.y, size.y, texel / block.x);
    let first = y / 16 * size.x + x / 16;
    let [right, down] = [x % 16, y % 16];
    let both = (right * down + 8) / 16;
    [
        (first, 16 + both - right - down),
        (first + 1, right - both),
        (first + size.x, down - both),
        (first + size.x + 1, both),
    ]
}

/// Returns a texel's position among `weights` weights along one axis, in sixteenths.
fn position(side: u32, weights: u32, texel: u32) -> u32 {
    ((1024 + side / 2) / (side - 1) * texel * (weights - 1) + 32) / 64
}

/// Returns `side` orthonormal vectors for each number of weights along an axis, from 2 to `side`.
pub fn bases(side: u32) -> Vec<[f32; MAX_SIDE as usize]> {
    type Vector = [f64; MAX_SIDE as usize];
    let vector = |value: &dyn Fn(u32) -> u32| -> Vector {
        std::array::from_fn(
            |texel| if texel < side as usize { value(texel as u32).into() } else { 0.0 },
        )
    };
    let dot = |a: &Vector, b: &Vector| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let mut all = Vec::new();
    for weights in 2..=side {
        let hats = (0..weights).map(|weight| {
            vector(&|texel| {
                16_u32.saturating_sub(position(side, weights, texel).abs_diff(16 * weight))
            })
        });
        let units = (0..side).map(|unit| vector(&|texel| u32::from(texel == unit)));
        // The Gram-Schmidt process, in which the unit vectors complete the basis.
        let mut basis: Vec<Vector> = Vec::new();
        for mut next in hats.chain(units) {
            for earlier in &basis {
                let overlap = dot(&next, earlier);
                next = std::array::from_fn(|texel| next[texel] - overlap * earlier[texel]);
            }
            let length = dot(&next, &next).sqrt();
            if length > 1e-3 {
                basis.push(next.map(|value| value / length));
            }
        }
        assert_eq!(basis.len(), side as usize);
        all.extend(basis.iter().map(|vector| vector.map(|value| value as f32)));
    }
    all
}
