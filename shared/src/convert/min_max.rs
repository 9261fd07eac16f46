//! The pixel converter for min and max reductions, as used in depth pyramids.

use super::{General, PixelConverter};
use crate::storage::Raw;
use crate::texel::Texel;

/// Takes each channel's minimum or maximum over all the texels that an output texel overlaps.
#[derive(Clone, Copy)]
pub struct MinMax {
    /// Decodes and encodes the texels, with no alpha weighting.
    pub inner: General,
    /// Whether to take the maximum rather than the minimum.
    pub is_max: bool,
}

impl MinMax {
    /// Canonicalises `value` so that the result does not depend on the order of comparisons.
    /// Negative zero becomes zero, and NaN becomes the infinity that wins every comparison.
    #[inline(always)]
    pub fn canonical(self, value: f32) -> f32 {
        let winner = if self.is_max { f32::INFINITY } else { f32::NEG_INFINITY };
        if value.is_nan() { winner } else { value + 0.0 }
    }
}

impl PixelConverter for MinMax {
    const GAIN: f32 = 1.0;

    #[inline(always)]
    fn source_bytes(self) -> u32 {
        self.inner.source_bytes()
    }

    #[inline(always)]
    fn target_bytes(self) -> u32 {
        self.inner.target_bytes()
    }

    #[inline(always)]
    fn decode(self, raw: Raw) -> Texel {
        self.inner.decode(raw).map(|value| self.canonical(value))
    }

    #[inline(always)]
    fn pair(self, a: Texel, b: Texel) -> Texel {
        a.zip(b, |a, b| if (a < b) != self.is_max { a } else { b })
    }

    #[inline(always)]
    fn triple(self, [a, b, c]: [Texel; 3], [wa, _, wc]: [f32; 3]) -> Texel {
        let if_overlapped = |outer: Texel, weight: f32| {
            outer.zip(b, |outer, b| if weight == 0.0 { b } else { outer })
        };
        self.pair(self.pair(if_overlapped(a, wa), b), if_overlapped(c, wc))
    }

    #[inline(always)]
    fn encode(self, texel: Texel, level: u32) -> Raw {
        self.inner.encode(texel, level)
    }
}
