//! The antialiasing passes that follow the first. Each reads the previous pass's image and writes a
//! new one.
//!
//! In these images, a pixel with one sample is fully opaque. A pixel with more samples has the
//! [`SINGLE_SAMPLE`] bit clear, and the linear sum of its samples is in a separate buffer. So that
//! buffer never needs clearing, and flat areas never touch it.

use crate::srgb::{Lookup, encode_8};
use crate::texel::Texel;

/// The lowest bit of alpha, which marks a pixel that has only one sample. Setting it on any pixel
/// gives the value to display.
pub const SINGLE_SAMPLE: u32 = 1 << 24;

/// Returns whether any colour channel of `pixel` differs from a neighbour's by more than
/// `tolerance`. At the image's edge, pass the pixel itself as the missing neighbour.
#[inline(always)]
pub fn needs_refinement(pixel: u32, [left, right, above, below]: [u32; 4], tolerance: u32) -> bool {
    let differs = |other: u32| {
        let difference = |shift: u32| (pixel >> shift & 0xff).abs_diff(other >> shift & 0xff);
        difference(0).max(difference(8)).max(difference(16)) > tolerance
    };
    differs(left) | differs(right) | differs(above) | differs(below)
}

/// Adds `sample` to `pixel`. Returns the mean of all samples, averaged as linear values, and the
/// new sum, whose alpha is the sample count. `sum` loads the previous sum.
#[inline(always)]
pub fn add(
    tables: impl Lookup,
    pixel: u32,
    sum: impl FnOnce() -> Texel,
    sample: u32,
) -> (u32, Texel) {
    let linear = |word| {
        Texel::new(tables.linear(word, 0), tables.linear(word, 1), tables.linear(word, 2), 1.0)
    };
    let before = if pixel & SINGLE_SAMPLE != 0 { linear(pixel) } else { sum() };
    let sum = before.zip(linear(sample), |a, b| a + b);
    let scale = 1.0 / sum.alpha;
    let encode = |linear| encode_8(tables, linear, scale) >> 8 & 0xff;
    let mean = encode(sum.rgb.x) | encode(sum.rgb.y) << 8 | encode(sum.rgb.z) << 16;
    (mean | (0xff00_0000 ^ SINGLE_SAMPLE), sum)
}
