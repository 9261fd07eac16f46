//! The passes after the first. Each reads the picture that the last one left, and writes another.
//!
//! In those pictures, a pixel with one sample is opaque. One with more lacks the bit [`LONE`], and
//! has a sum of light beside it. So sums take no clearing, and flat areas never touch them.

use crate::srgb::{Lookup, encode_8};
use crate::texel::Texel;

/// The lowest bit of alpha. Setting it gives the pixel as it is shown.
pub const LONE: u32 = 1 << 24;

/// Whether a channel of `own` is more than `tolerance` from that of a neighbour. Past the picture's
/// edge, a pixel is its own neighbour.
#[inline(always)]
pub fn stands_out(own: u32, [left, right, above, below]: [u32; 4], tolerance: u32) -> bool {
    let differs = |other: u32| {
        let apart = |shift: u32| (own >> shift & 0xff).abs_diff(other >> shift & 0xff);
        apart(0).max(apart(8)).max(apart(16)) > tolerance
    };
    differs(left) | differs(right) | differs(above) | differs(below)
}

/// Adds `sample` to `pixel`, and gives their mean in linear light and the new sum, whose alpha
/// counts the samples. `sum` reads the old one.
#[inline(always)]
pub fn add(
    tables: impl Lookup,
    pixel: u32,
    sum: impl FnOnce() -> Texel,
    sample: u32,
) -> (u32, Texel) {
    let light =
        |word| Texel::new(tables.light(word, 0), tables.light(word, 1), tables.light(word, 2), 1.0);
    let before = if pixel & LONE != 0 { light(pixel) } else { sum() };
    let sum = before.zip(light(sample), |a, b| a + b);
    let scale = 1.0 / sum.alpha;
    let code = |light| encode_8(tables, light, scale) >> 8 & 0xff;
    (code(sum.rgb.x) | code(sum.rgb.y) << 8 | code(sum.rgb.z) << 16 | (0xff00_0000 ^ LONE), sum)
}
