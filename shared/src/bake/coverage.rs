//! Scaling a level's alpha, so that as large a share of it passes an alpha test as of level 0.
//!
//! Alpha is counted in bins, one of which starts at the test's own edge. A *cut* is the first bin
//! that is to pass, and the scale is what brings its start to that edge. With 8 bits a bin is a
//! code.

use bytemuck::NoUninit;

use super::bleed::joined;
use crate::float::{Float, clamp, saturate};
use crate::lanes::Lanes;
use crate::storage::{Raw, Sample, Storage};
use crate::texel::Texel;

/// How many bins there are. A cut is from 1 to this, at which nothing passes.
pub const BINS: u32 = 256;
const WIDTH: f32 = 1.0 / 255.0;

/// An alpha test, in a format.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct Coverage {
    /// The least alpha that can be stored and passes, and the greatest that does not.
    pass: f32,
    fail: f32,
    /// The least that passes once it is stored.
    edge: f32,
    /// The cut that changes nothing.
    pub natural: u32,
}

impl Coverage {
    /// Alpha passes if it is at least `threshold`, which is over 0 and at most 1.
    #[cfg(not(target_arch = "nvptx64"))]
    pub fn new(threshold: f32, sample: Sample) -> Self {
        let codes = |most: f32| {
            // A threshold that is meant as a code is seldom exactly one.
            let code = (f64::from(threshold) * f64::from(most) * (1.0 - 1e-7)).ceil() as f32;
            [code, code - 1.0, code - 0.5].map(|code| code * (1.0 / most))
        };
        let [pass, fail, edge] = match sample {
            Sample::U8 => codes(255.0),
            Sample::U16 => codes(65535.0),
            Sample::F16 => {
                let near = threshold.to_f16_bits();
                let bits = near + u16::from(f32::from_f16_bits(near) < threshold);
                [bits, bits - 1, bits].map(f32::from_f16_bits)
            }
            Sample::F32 => [threshold, threshold.next_down(), threshold],
        };
        Self { pass, fail, edge, natural: (edge * 255.0).ceil() as u32 }
    }

    /// The bin of a texel of four channels.
    #[inline(always)]
    pub fn bin(&self, sample: Sample, texel: Raw) -> u32 {
        self.bin_of(Storage { sample, channels: 4 }.unpack(texel).alpha)
    }

    #[inline(always)]
    fn bin_of(&self, alpha: f32) -> u32 {
        let steps = clamp((alpha - self.edge) * 255.0, -300.0, 300.0);
        let floor = steps as i32 - i32::from(steps < (steps as i32) as f32);
        (floor + self.natural as i32).max(0).min(BINS as i32 - 1) as u32
    }

    /// How many of a level's `texels` should pass, where `passing` of level 0's `all` do.
    #[inline(always)]
    pub fn wanted(texels: u64, passing: u64, all: u64) -> u64 {
        (texels as f64 * passing as f64 / all as f64 + 0.5) as u64
    }

    /// How bad `cut` is, if it lets `passing` pass. The best misses least, and then changes least.
    #[inline(always)]
    pub fn cost(&self, cut: u32, passing: u64, wanted: u64) -> u64 {
        passing.abs_diff(wanted) << 20 | u64::from(cut.abs_diff(self.natural) << 10 | cut)
    }

    /// The cut that has that cost.
    #[inline(always)]
    pub fn cut_of(cost: u64) -> u32 {
        cost as u32 & 0x3ff
    }

    /// A texel of four channels, with its alpha scaled. Rounding takes none to the wrong side of
    /// the test.
    #[inline(always)]
    pub fn scaled(&self, cut: u32, sample: Sample, texel: Raw) -> Raw {
        let storage = Storage { sample, channels: 4 };
        let alpha = storage.unpack(texel).alpha;
        let start = ((cut as i32 - self.natural as i32) as f32).fma(WIDTH, self.edge);
        let scaled = saturate(alpha * (self.edge / start.at_least(1e-6)));
        let alpha = if self.bin_of(alpha) >= cut {
            scaled.at_least(self.pass)
        } else {
            clamp(scaled, 0.0, self.fail)
        };
        joined(sample, texel, storage.pack(Texel { alpha, ..Texel::ZERO }))
    }
}
