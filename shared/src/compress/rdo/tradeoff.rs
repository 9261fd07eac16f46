//! Decides how much error a saved bit is worth in each block. That value is called λ.
//!
//! One λ for the whole image would give the best PSNR. But errors show as bands and steps where an
//! image is smooth, so λ falls there. And in a noisy image it would save almost nothing, though
//! noise hides errors best. So while a chunk is short of its target, λ rises in the blocks that
//! have detail all over.

use super::Settings;
use crate::float::reciprocal;

/// The [detail](super::Summary::detail) at which a block gets half of the usual λ.
const SMOOTH_DETAIL: f32 = 0.7;
/// The fraction of the usual λ that a block with no detail gets.
const FLAT_FRACTION: f32 = 0.005;
/// The shortfall, in bits, that doubles λ. The increase grows with its square.
const DOUBLING_BITS: f32 = 400.0;
/// The range of the shortfall. A stretch that cannot meet the target, or that exceeds it, is soon
/// forgotten.
const SHORTFALLS: [f32; 2] = [-DOUBLING_BITS, 8.0 * DOUBLING_BITS];
/// The maximum increase of λ for each unit of detail, as a multiple of the usual λ.
const MAX_INCREASE: f32 = 0.7;

/// How far a chunk is short of its target, in bits.
#[derive(Clone, Copy, Default)]
pub struct Shortfall(f32);

impl Shortfall {
    /// Returns the shortfall after a block of `old_size` bits is replaced by one of `new_size`.
    #[inline(always)]
    pub fn after(self, old_size: f32, new_size: f32, settings: &Settings) -> Self {
        Self((self.0 + new_size - old_size * settings.target).clamp(SHORTFALLS[0], SHORTFALLS[1]))
    }

    /// Returns λ for a block with this much `detail`.
    #[inline(always)]
    pub fn lambda(self, detail: f32, settings: &Settings) -> f32 {
        const KNEE: f32 = SMOOTH_DETAIL * SMOOTH_DETAIL;
        let squared = detail * detail;
        let fraction = (squared + FLAT_FRACTION * KNEE) * reciprocal::<2>(squared + KNEE);
        let doublings = self.0.max(0.0) * (1.0 / DOUBLING_BITS);
        settings.lambda * (fraction + (doublings * doublings).min(detail * MAX_INCREASE))
    }
}
