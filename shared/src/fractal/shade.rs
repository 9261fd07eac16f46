//! Turns iteration counts into output pixels.

use bytemuck::{Pod, Zeroable};

use super::Real;
use super::orbit::Orbits;
use crate::float::ROUND;
use crate::lanes::Lanes;

/// The number of colours in one cycle of a gradient. It is large enough that adjacent entries
/// differ by at most 1 in any 8-bit channel.
pub const GRADIENT_LEN: u32 = 4096;
/// The number of gradient entries per unit of √(count + [`COUNT_OFFSET`]). The square root keeps
/// the colour bands of a deep zoom, where counts differ by thousands, about as wide as those of the
/// whole set.
const DENSITY: f32 = GRADIENT_LEN as f32 / 8.0;
/// Adding this makes every smooth count non-negative.
const COUNT_OFFSET: f32 = 6.0;
/// Opaque black.
const BLACK: u32 = 0xff00_0000;

/// The values of [`Shading::mode`].
pub struct ShadingMode;

impl ShadingMode {
    /// Outputs the iteration count as a float.
    pub const COUNTS: u32 = 0;
    /// Sets each channel to the count times a multiplier, modulo 256.
    pub const CLASSIC: u32 = 1;
    /// Looks up the smooth count in a gradient.
    pub const GRADIENT: u32 = 2;
}

/// How iteration counts are turned into pixels.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Shading {
    /// One of the [`ShadingMode`] constants.
    pub mode: u32,
    /// The multipliers of the classic mode, one byte per channel.
    pub multipliers: u32,
    /// The offset of the chosen gradient in the gradient table.
    pub gradient: u32,
    /// The rotation of the palette, where [`GRADIENT_LEN`] is one full cycle.
    pub phase: u32,
}

impl Shading {
    #[inline(always)]
    pub(super) fn apply<T: Real, const N: usize>(
        &self,
        orbits: Orbits<T, N>,
        limit: u32,
        gradients: impl Fn(u32) -> u32,
    ) -> [u32; N] {
        let mut words = orbits.counts;
        match self.mode {
            ShadingMode::COUNTS => {
                for word in &mut words {
                    *word = f32::from_count(*word).to_bits();
                }
            }
            ShadingMode::CLASSIC => {
                for word in &mut words {
                    *word = if *word < limit { self.classic(*word) } else { BLACK };
                }
            }
            _ => {
                let smooth = orbits.smooth_counts(limit);
                let mut entries = [0; N];
                for (lane, entry) in entries.iter_mut().enumerate() {
                    *entry = self.entry(smooth[lane]);
                }
                for (lane, word) in words.iter_mut().enumerate() {
                    let color = gradients(entries[lane]);
                    *word = if *word < limit { color } else { BLACK };
                }
            }
        }
        words
    }

    /// Returns the classic palette's colour. It adds 1 to the count because Cinelerra counts from
    /// 1, and reserves 0 for the interior.
    #[inline(always)]
    fn classic(&self, count: u32) -> u32 {
        let position = (count + 1 + self.phase / (GRADIENT_LEN / 256)) % 256;
        let channels = |mask: u32| (position * (self.multipliers & mask)) & mask;
        channels(0x00ff_00ff) | channels(0x0000_ff00) | BLACK
    }

    #[inline(always)]
    fn entry(&self, smooth: f32) -> u32 {
        let position = Lanes::sqrt(smooth + COUNT_OFFSET).fma(DENSITY, ROUND).to_bits();
        self.gradient + position.wrapping_add(self.phase) % GRADIENT_LEN
    }
}
