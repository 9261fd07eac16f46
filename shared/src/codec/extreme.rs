//! The codec for depth pyramids.

use super::{Codec, General};
use crate::storage::Raw;
use crate::texel::Texel;

/// Keeps each channel's least or greatest value among all the texels that a new one touches.
#[derive(Clone, Copy)]
pub struct Extreme {
    /// Reads and writes the texels, with no weighting.
    pub plain: General,
    /// Whether it keeps the greatest.
    pub is_max: bool,
}

impl Extreme {
    /// Gives values one order, whichever is compared with which: one zero, and NaN as the most
    /// extreme.
    #[inline(always)]
    pub fn ordered(self, value: f32) -> f32 {
        let unknown = if self.is_max { f32::INFINITY } else { f32::NEG_INFINITY };
        if value.is_nan() { unknown } else { value + 0.0 }
    }
}

impl Codec for Extreme {
    const GAIN: f32 = 1.0;

    #[inline(always)]
    fn source_bytes(self) -> u32 {
        self.plain.source_bytes()
    }

    #[inline(always)]
    fn target_bytes(self) -> u32 {
        self.plain.target_bytes()
    }

    #[inline(always)]
    fn decode(self, raw: Raw) -> Texel {
        self.plain.decode(raw).map(|value| self.ordered(value))
    }

    #[inline(always)]
    fn pair(self, a: Texel, b: Texel) -> Texel {
        a.zip(b, |a, b| if (a < b) != self.is_max { a } else { b })
    }

    #[inline(always)]
    fn triple(self, [a, b, c]: [Texel; 3], [wa, _, wc]: [f32; 3]) -> Texel {
        let touched = |outer: Texel, weight: f32| {
            outer.zip(b, |outer, b| if weight == 0.0 { b } else { outer })
        };
        self.pair(self.pair(touched(a, wa), b), touched(c, wc))
    }

    #[inline(always)]
    fn encode(self, texel: Texel, level: u32) -> Raw {
        self.plain.encode(texel, level)
    }
}
