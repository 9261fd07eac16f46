//! From counts to stored words.

use bytemuck::{Pod, Zeroable};

use super::Real;
use super::orbit::Orbits;
use crate::float::ROUND;
use crate::lanes::Lanes;

/// The colours in one turn of a gradient: so many that neighbours differ by a code at most.
pub const GRADIENT: u32 = 4096;
/// The colours for each unit of √(count + [`LEAST`]). The root keeps the bands of a deep view,
/// where counts differ by thousands, about as wide as those of the whole set.
const DENSITY: f32 = GRADIENT as f32 / 8.0;
/// No smooth count is under minus this.
const LEAST: f32 = 6.0;
/// Opaque black.
const BLACK: u32 = 0xff00_0000;

/// The kinds of [`Shading`].
pub struct Ink;

impl Ink {
    /// The count, as a float.
    pub const COUNTS: u32 = 0;
    /// Each channel is the count times a number, modulo 256.
    pub const CLASSIC: u32 = 1;
    /// The smooth count picks from a table.
    pub const GRADIENT: u32 = 2;
}

/// What counts become.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Shading {
    /// An [`Ink`].
    pub ink: u32,
    /// The classic multipliers, a byte each.
    pub multipliers: u32,
    /// Where the gradient starts in the table of them.
    pub gradient: u32,
    /// How far the colours are turned, where [`GRADIENT`] is once round.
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
        match self.ink {
            Ink::COUNTS => {
                for word in &mut words {
                    *word = f32::of_count(*word).to_bits();
                }
            }
            Ink::CLASSIC => {
                for word in &mut words {
                    *word = if *word < limit { self.classic(*word) } else { BLACK };
                }
            }
            _ => {
                let (smooth, mut entries) = (orbits.smooth_counts(limit), [0; N]);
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

    /// Cinelerra counts from 1, and keeps 0 for the inside.
    #[inline(always)]
    fn classic(&self, count: u32) -> u32 {
        let turn = (count + 1 + self.phase / (GRADIENT / 256)) % 256;
        let channels = |mask: u32| (turn * (self.multipliers & mask)) & mask;
        channels(0x00ff_00ff) | channels(0x0000_ff00) | BLACK
    }

    #[inline(always)]
    fn entry(&self, smooth: f32) -> u32 {
        let place = Lanes::sqrt(smooth + LEAST).fma(DENSITY, ROUND).to_bits();
        self.gradient + place.wrapping_add(self.phase) % GRADIENT
    }
}
