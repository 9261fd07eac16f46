//! The codec for every format and conversion.

use super::{Codec, Conversion, Weighting};
use crate::float::Float;
use crate::storage::{Raw, Storage};
use crate::texel::Texel;
use crate::transfer::Transfer;

/// Carries out any [`Conversion`]. Fields that are constants fold away.
///
/// Its texels are means in linear light. Under [`Weighting::MultiplyAndDivide`] a texel with no
/// alpha holds its plain colour, which an average leaves out as soon as one of its texels is
/// visible. Hidden colour thus never shows, be it huge or NaN.
#[derive(Clone, Copy)]
pub struct General(pub Conversion);

impl General {
    /// Reads and writes `storage`, linear.
    #[inline(always)]
    pub fn linear(storage: Storage, weighting: Weighting) -> Self {
        let transfer = Transfer::LINEAR;
        let weighting = if storage.channels == 4 { weighting } else { Weighting::None };
        Self(Conversion {
            source: storage,
            target: storage,
            source_transfer: transfer,
            target_transfer: transfer,
            weighting,
        })
    }

    #[inline(always)]
    fn divides(self) -> bool {
        self.0.weighting == Weighting::MultiplyAndDivide
    }

    /// `texel`'s share in an average whose alphas add up to `total`.
    #[inline(always)]
    fn share(self, texel: Texel, total: f32) -> Texel {
        let hidden = self.divides() & (total > 0.0) & (texel.alpha == 0.0);
        texel.map_rgb(|color| if hidden { -0.0 } else { color })
    }
}

impl Codec for General {
    const GAIN: f32 = 1.0;

    #[inline(always)]
    fn source_bytes(self) -> u32 {
        self.0.source.bytes()
    }

    #[inline(always)]
    fn target_bytes(self) -> u32 {
        self.0.target.bytes()
    }

    #[inline(always)]
    fn decode(self, raw: Raw) -> Texel {
        let mut texel = self.0.source_transfer.decode(self.0.source.unpack(raw));
        // Alpha that is negative or NaN counts as none.
        let weighs = self.0.weighting != Weighting::None;
        let (visible, hidden) = (weighs & (texel.alpha > 0.0), weighs & !texel.alpha.gt(&0.0));
        let weight = if visible { texel.alpha } else { 1.0 };
        texel.alpha = if hidden { 0.0 } else { texel.alpha };
        texel.map_rgb(|color| if hidden & !self.divides() { 0.0 } else { color * weight })
    }

    #[inline(always)]
    fn pair(self, a: Texel, b: Texel) -> Texel {
        let total = a.alpha + b.alpha;
        // Halved first, so that the largest floats do not overflow.
        self.share(a, total).zip(self.share(b, total), |a, b| 0.5 * a + 0.5 * b)
    }

    #[inline(always)]
    fn triple(self, [a, b, c]: [Texel; 3], [wa, wb, wc]: [f32; 3]) -> Texel {
        // Zero times infinity would be NaN. Negative zero changes no sum, not even its sign.
        let a = a.map(|value| if wa == 0.0 { -0.0 } else { value });
        let c = c.map(|value| if wc == 0.0 { -0.0 } else { value });
        let total = a.alpha + b.alpha + c.alpha;
        let (a, b, c) = (self.share(a, total), self.share(b, total), self.share(c, total));
        a.zip(c, |a, c| c.fma(wc, a * wa)).zip(b, |outer, b| b * wb + outer)
    }

    #[inline(always)]
    fn encode(self, mut texel: Texel, _level: u32) -> Raw {
        if self.divides() {
            let weight = if texel.alpha > 0.0 { texel.alpha } else { 1.0 };
            texel = texel.map_rgb(|color| color / weight);
        }
        self.0.target.pack(self.0.target_transfer.encode(texel))
    }
}
