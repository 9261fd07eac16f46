//! The sRGB curve, as tables for 8 bits.

use bytemuck::{Pod, Zeroable};

use crate::bytes::permute;
use crate::float::{Float, exp2i};

/// The tables for 8-bit codes.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Tables {
    /// The light of each code.
    pub light: [f32; 256],
    /// The encoding curve as straight segments: see [`encode_8`].
    pub segments: [u32; SEGMENTS],
}

/// Sixteen segments for each of the eight octaves from `LIFT` up.
pub const SEGMENTS: usize = 128;
/// The bits of a float from this one up hold its segment's number.
const SEGMENT_SHIFT: u32 = 19;
/// Added to the light so that it spans few octaves and is never zero, which saves a clamp.
const LIFT: f32 = exp2i(-7);

/// Reads [`Tables`] from wherever a back end keeps them.
pub trait Lookup: Copy {
    /// The light of the code in byte `channel` of `texel`.
    fn light(self, texel: u32, channel: u32) -> f32;
    /// Segment `number % SEGMENTS`, where bit 7 of `number` is set. Otherwise any word.
    fn segment(self, number: u32) -> u32;
}

impl Lookup for &Tables {
    #[inline(always)]
    fn light(self, texel: u32, channel: u32) -> f32 {
        self.light[(texel >> (8 * channel)) as usize & 0xff]
    }

    #[inline(always)]
    fn segment(self, number: u32) -> u32 {
        self.segments[number as usize % SEGMENTS]
    }
}

/// The code of `sum * scale`, an amount of light in 0..=1, in byte 1 of the result. It is within
/// 0.53 of the exact value.
///
/// One word holds a segment. Read as a float it is the slope. Its low half is also the intercept
/// in 8.8 fixed point, modulo 256, which is how a float near 2¹⁵ holds its low half too.
#[inline(always)]
pub fn encode_8(tables: impl Lookup, sum: f32, scale: f32) -> u32 {
    let lifted = sum.fma(scale, LIFT);
    let segment = tables.segment(lifted.to_bits() >> SEGMENT_SHIFT);
    let intercept = f32::from_bits(permute::<0x7610>(segment, exp2i(15).to_bits()));
    lifted.fma(f32::from_bits(segment), intercept).to_bits()
}

#[cfg(not(target_arch = "nvptx64"))]
pub use build::TABLES;

/// `libm` is plain Rust, so the tables are the same on every platform.
#[cfg(not(target_arch = "nvptx64"))]
mod build {
    use std::array;
    use std::sync::LazyLock;

    use super::{LIFT, SEGMENT_SHIFT, Tables};

    /// The tables, built on first use.
    pub static TABLES: LazyLock<Tables> = LazyLock::new(|| Tables {
        light: array::from_fn(|code| light(code as f64 / 255.0) as f32),
        segments: array::from_fn(|number| segment(number as u32)),
    });

    fn light(value: f64) -> f64 {
        if value > 0.04045 { libm::pow((value + 0.055) / 1.055, 2.4) } else { value / 12.92 }
    }

    fn code(lifted: f64) -> f64 {
        let light = lifted - f64::from(LIFT);
        let curve = 1.055 * libm::pow(light, 1.0 / 2.4) - 0.055;
        255.0 * if light > 0.003_130_8 { curve } else { 12.92 * light }
    }

    fn segment(number: u32) -> u32 {
        let edge = |n: u32| f64::from(f32::from_bits(LIFT.to_bits() + (n << SEGMENT_SHIFT)));
        let (from, to) = (edge(number), edge(number + 1));
        let middle = (from + to) / 2.0;
        // Halfway between the chord and the curve, and half a code up so that truncation rounds.
        let height = (code(from) + 2.0 * code(middle) + code(to)) / 4.0 + 0.5;
        let slope = (((code(to) - code(from)) / (to - from)) as f32).to_bits() & !0xffff;
        // The intercept's bits nudge the slope, which nudges the intercept, 300 times less.
        (0..4).fold(slope, |word, _| {
            let intercept = height - f64::from(f32::from_bits(word)) * middle;
            slope | (libm::round(intercept * 256.0) as i32 as u32 & 0xffff)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table_code(light: f32) -> u8 {
        (encode_8(&*TABLES, light, 1.0) >> 8) as u8
    }

    #[test]
    fn the_segments_follow_the_curve() {
        for step in 0..=1 << 21 {
            let light = f64::from(step) / f64::from(1 << 21);
            let curve = 1.055 * light.powf(1.0 / 2.4) - 0.055;
            let exact = 255.0 * if light > 0.003_130_8 { curve } else { 12.92 * light };
            assert!((f64::from(table_code(light as f32)) - exact).abs() < 0.53, "{light}");
        }
    }

    #[test]
    fn every_code_survives_a_round_trip() {
        for code in 0..=255 {
            assert_eq!(table_code(TABLES.light[usize::from(code)]), code);
        }
    }
}
