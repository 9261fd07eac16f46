//! Lookup tables for the sRGB transfer function at 8 bits.

use bytemuck::{Pod, Zeroable};

use crate::bytes::permute;
use crate::float::{Float, exp2i};

/// The tables that decode and encode 8-bit sRGB values.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Tables {
    /// The linear value of each 8-bit sRGB value.
    pub linear: [f32; 256],
    /// A piecewise linear approximation of the encoding curve: see [`encode_8`].
    pub segments: [u32; SEGMENTS],
}

/// The number of segments: sixteen for each of the eight octaves from `BIAS` upwards.
pub const SEGMENTS: usize = 128;
/// Shifting a float's bits right by this much gives its segment number.
const SEGMENT_SHIFT: u32 = 19;
/// Added to a linear value before the lookup, so that it spans few octaves and is never zero, which
/// saves a clamp.
const BIAS: f32 = exp2i(-7);
/// The bits of 2¹⁵, into which [`encode_8`] splices an intercept.
pub const INTERCEPT_BASE: u32 = exp2i(15).to_bits();

/// Reads [`Tables`] from wherever a back end keeps them.
pub trait Lookup: Copy {
    /// Returns the linear value of the sRGB byte `channel` of `texel`.
    fn linear(self, texel: u32, channel: u32) -> f32;
    /// Returns segment `number % SEGMENTS` if bit 7 of `number` is set, and otherwise an
    /// unspecified word.
    fn segment(self, number: u32) -> u32;
    /// Returns a word whose upper half is that of [`INTERCEPT_BASE`].
    #[inline(always)]
    fn intercept_base(self) -> u32 {
        INTERCEPT_BASE
    }
}

impl Lookup for &Tables {
    #[inline(always)]
    fn linear(self, texel: u32, channel: u32) -> f32 {
        self.linear[(texel >> (8 * channel)) as usize & 0xff]
    }

    #[inline(always)]
    fn segment(self, number: u32) -> u32 {
        self.segments[number as usize % SEGMENTS]
    }
}

/// Encodes `sum * scale`, a linear value in 0..=1, as 8-bit sRGB in byte 1 of the result. The 8-bit
/// value is within 0.53 of the exact one.
///
/// Each segment is packed in one word. The whole word, read as a float, is the slope. Its low 16
/// bits double as the intercept, in 8.8 fixed point modulo 256. A float near 2¹⁵ has the same
/// fixed-point format in its low 16 bits, so the intercept can be spliced into one.
#[inline(always)]
pub fn encode_8(tables: impl Lookup, sum: f32, scale: f32) -> u32 {
    let biased = sum.fma(scale, BIAS);
    let segment = tables.segment(biased.to_bits() >> SEGMENT_SHIFT);
    let intercept = f32::from_bits(permute::<0x7610>(segment, tables.intercept_base()));
    biased.fma(f32::from_bits(segment), intercept).to_bits()
}

#[cfg(not(target_arch = "nvptx64"))]
pub use build::TABLES;

/// Builds the tables. `libm` is pure Rust, so they are the same on every platform.
#[cfg(not(target_arch = "nvptx64"))]
mod build {
    use std::array;
    use std::sync::LazyLock;

    use super::{BIAS, SEGMENT_SHIFT, Tables};

    /// The tables, built on first use.
    pub static TABLES: LazyLock<Tables> = LazyLock::new(|| Tables {
        linear: array::from_fn(|byte| decode(byte as f64 / 255.0) as f32),
        segments: array::from_fn(|number| segment(number as u32)),
    });

    fn decode(value: f64) -> f64 {
        if value > 0.04045 { libm::pow((value + 0.055) / 1.055, 2.4) } else { value / 12.92 }
    }

    fn encode(biased: f64) -> f64 {
        let linear = biased - f64::from(BIAS);
        let curve = 1.055 * libm::pow(linear, 1.0 / 2.4) - 0.055;
        255.0 * if linear > 0.003_130_8 { curve } else { 12.92 * linear }
    }

    fn segment(number: u32) -> u32 {
        let edge = |n: u32| f64::from(f32::from_bits(BIAS.to_bits() + (n << SEGMENT_SHIFT)));
        let (from, to) = (edge(number), edge(number + 1));
        let middle = (from + to) / 2.0;
        // Put the line halfway between the chord and the curve, and add 0.5 so that truncating the
        // result rounds it.
        let height = (encode(from) + 2.0 * encode(middle) + encode(to)) / 4.0 + 0.5;
        let slope = (((encode(to) - encode(from)) / (to - from)) as f32).to_bits() & !0xffff;
        // The intercept's bits perturb the slope, which in turn moves the intercept by 300 times
        // less, so iterate.
        (0..4).fold(slope, |word, _| {
            let intercept = height - f64::from(f32::from_bits(word)) * middle;
            slope | (libm::round(intercept * 256.0) as i32 as u32 & 0xffff)
        })
    }
}

#[cfg(test)]
#[allow(clippy::disallowed_methods, reason = "the platform's functions are the reference")]
mod tests {
    use super::*;

    fn encode_with_tables(linear: f32) -> u8 {
        (encode_8(&*TABLES, linear, 1.0) >> 8) as u8
    }

    #[test]
    fn the_segments_follow_the_curve() {
        for step in 0..=1 << 21 {
            let linear = f64::from(step) / f64::from(1 << 21);
            let curve = 1.055 * linear.powf(1.0 / 2.4) - 0.055;
            let exact = 255.0 * if linear > 0.003_130_8 { curve } else { 12.92 * linear };
            assert!(
                (f64::from(encode_with_tables(linear as f32)) - exact).abs() < 0.53,
                "{linear}"
            );
        }
    }

    #[test]
    fn every_8_bit_value_survives_a_round_trip() {
        for byte in 0..=255 {
            assert_eq!(encode_with_tables(TABLES.linear[usize::from(byte)]), byte);
        }
    }
}
