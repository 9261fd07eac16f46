//! Alpha coverage: scales a level's alpha so that the same fraction of its texels passes an alpha
//! test as on level 0.
//!
//! Alpha is counted in a histogram, aligned so that one bin starts exactly at the boundary between
//! failing and passing. A level's *cutoff* is the first bin that should pass, and its scale factor
//! maps the start of that bin to the boundary. With 8-bit alpha, each bin is one 8-bit value.

use bytemuck::NoUninit;

use super::bleed::merge_color_alpha;
use crate::float::{Float, clamp, saturate};
use crate::lanes::Lanes;
use crate::storage::{Raw, Sample, Storage};
use crate::texel::Texel;

/// The number of histogram bins. A cutoff is in `1..=BINS`, and at `BINS` nothing passes.
pub const BINS: u32 = 256;
const BIN_WIDTH: f32 = 1.0 / 255.0;

/// An alpha test, adapted to the precision of one sample type.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct Coverage {
    /// The smallest storable alpha that passes.
    min_passing: f32,
    /// The largest storable alpha that fails.
    max_failing: f32,
    /// The smallest unrounded alpha that passes once it is stored.
    boundary: f32,
    /// The bin that starts at `boundary`. As a cutoff, it leaves alpha unchanged.
    pub threshold_bin: u32,
}

impl Coverage {
    /// Creates a test that passes alpha of at least `threshold`, which is above 0 and at most 1.
    #[cfg(not(target_arch = "nvptx64"))]
    pub fn new(threshold: f32, sample: Sample) -> Self {
        let for_unorm = |max: f32| {
            // A threshold such as 128/255 is seldom exact in f32, so allow for its rounding error.
            let value = (f64::from(threshold) * f64::from(max) * (1.0 - 1e-7)).ceil() as f32;
            [value, value - 1.0, value - 0.5].map(|value| value * (1.0 / max))
        };
        let [min_passing, max_failing, boundary] = match sample {
            Sample::U8 => for_unorm(255.0),
            Sample::U16 => for_unorm(65535.0),
            Sample::F16 => {
                let nearest = threshold.to_f16_bits();
                let bits = nearest + u16::from(f32::from_f16_bits(nearest) < threshold);
                [bits, bits - 1, bits].map(f32::from_f16_bits)
            }
            Sample::F32 => [threshold, threshold.next_down(), threshold],
        };
        Self { min_passing, max_failing, boundary, threshold_bin: (boundary * 255.0).ceil() as u32 }
    }

    /// Returns the histogram bin of a four-channel texel.
    #[inline(always)]
    pub fn bin(&self, sample: Sample, texel: Raw) -> u32 {
        self.bin_of(Storage { sample, channels: 4 }.unpack(texel).alpha)
    }

    #[inline(always)]
    fn bin_of(&self, alpha: f32) -> u32 {
        let bins = clamp((alpha - self.boundary) * 255.0, -300.0, 300.0);
        let floor = bins as i32 - i32::from(bins < (bins as i32) as f32);
        (floor + self.threshold_bin as i32).max(0).min(BINS as i32 - 1) as u32
    }

    /// Returns how many of a level's `texels` should pass, given that `base_passing` of level 0's
    /// `base_texels` do.
    #[inline(always)]
    pub fn target_count(texels: u64, base_passing: u64, base_texels: u64) -> u64 {
        (texels as f64 * base_passing as f64 / base_texels as f64 + 0.5) as u64
    }

    /// Returns the cost of a `cutoff` that lets `passing` texels pass. The lowest cost goes to the
    /// count nearest to `target`, and among equals to the cutoff that changes alpha least.
    #[inline(always)]
    pub fn cost(&self, cutoff: u32, passing: u64, target: u64) -> u64 {
        passing.abs_diff(target) << 20
            | u64::from(cutoff.abs_diff(self.threshold_bin) << 10 | cutoff)
    }

    /// Extracts the cutoff from a [cost](Self::cost).
    #[inline(always)]
    pub fn cutoff_of(cost: u64) -> u32 {
        cost as u32 & 0x3ff
    }

    /// Returns a four-channel texel with its alpha scaled for `cutoff`. The result is clamped so
    /// that rounding cannot move it to the wrong side of the test.
    #[inline(always)]
    pub fn scaled(&self, cutoff: u32, sample: Sample, texel: Raw) -> Raw {
        let storage = Storage { sample, channels: 4 };
        let alpha = storage.unpack(texel).alpha;
        let start =
            ((cutoff as i32 - self.threshold_bin as i32) as f32).fma(BIN_WIDTH, self.boundary);
        let scaled = saturate(alpha * (self.boundary / start.at_least(1e-6)));
        let alpha = if self.bin_of(alpha) >= cutoff {
            scaled.at_least(self.min_passing)
        } else {
            clamp(scaled, 0.0, self.max_failing)
        };
        merge_color_alpha(sample, texel, storage.pack(Texel { alpha, ..Texel::ZERO }))
    }
}
