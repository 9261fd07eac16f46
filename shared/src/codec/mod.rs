//! From stored texels to values that can be averaged, and back.
//!
//! A [`Conversion`] says what is wanted, and picks the [`Codec`] that every back end uses for it.

mod extreme;
mod general;
mod normals;
mod rgba8;

use bytemuck::NoUninit;
pub use extreme::Extreme;
pub use general::General;
pub use normals::Normals;
pub use rgba8::Rgba8;

use crate::float::Float;
use crate::storage::{Raw, Sample, Storage};
use crate::texel::Texel;
use crate::transfer::Transfer;

/// What alpha does to colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit)]
#[repr(u32)]
pub enum Weighting {
    /// Nothing.
    None,
    /// Colour is multiplied by it, and stays so.
    Multiply,
    /// Colour is multiplied by it, averaged, and divided by its average.
    MultiplyAndDivide,
}

/// The texels that an operation reads and those that it writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit)]
#[repr(C)]
pub struct Conversion {
    /// The layout that is read.
    pub source: Storage,
    /// The layout that is written.
    pub target: Storage,
    /// The curve of the colour that is read.
    pub source_transfer: Transfer,
    /// The curve of the colour that is written.
    pub target_transfer: Transfer,
    /// What alpha does between the two.
    pub weighting: Weighting,
}

impl Conversion {
    /// The sample type, channels and curve, if the same are both read and written.
    ///
    /// [`Rgba8`] is the codec where they are four of [`Sample::U8`], and [`General`] everywhere
    /// else.
    #[inline(always)]
    pub fn kept_format(self) -> Option<(Sample, u32, Transfer)> {
        let kept = self.source == self.target && self.source_transfer == self.target_transfer;
        kept.then_some((self.source.sample, self.source.channels, self.source_transfer))
    }

    /// Whether a texel that is not filtered comes out as it went in.
    #[inline(always)]
    pub fn is_identity(self) -> bool {
        self.kept_format().is_some() && self.weighting != Weighting::Multiply
    }
}

/// Decodes texels, averages them along one axis, and encodes the result.
pub trait Codec: Copy {
    /// What the weights of one average add up to.
    const GAIN: f32;

    /// The size of a texel that is read.
    fn source_bytes(self) -> u32;
    /// The size of a texel that is written.
    fn target_bytes(self) -> u32;
    /// A stored texel, ready to be averaged.
    fn decode(self, raw: Raw) -> Texel;
    /// Stores a texel that was averaged `level` times along each axis.
    fn encode(self, texel: Texel, level: u32) -> Raw;

    /// The average of two texels. Their order does not matter. The default is for a gain of 2.
    #[inline(always)]
    fn pair(self, a: Texel, b: Texel) -> Texel {
        a.zip(b, |a, b| a + b)
    }

    /// The average of three texels. An outer one with no weight may be any texel, and if that
    /// is the last and the others weigh the same, the result is [`Codec::pair`]'s, bit for bit.
    #[inline(always)]
    fn triple(self, [a, b, c]: [Texel; 3], [wa, wb, wc]: [f32; 3]) -> Texel {
        a.zip(c, |a, c| c.fma(wc, a * wa)).zip(b, |outer, b| b.fma(wb, outer))
    }
}

/// A codec that reads texels which it has decoded, and perhaps averaged, before.
#[derive(Clone, Copy)]
pub struct Decoded<C>(pub C);

impl<C: Codec> Codec for Decoded<C> {
    const GAIN: f32 = C::GAIN;

    #[inline(always)]
    fn source_bytes(self) -> u32 {
        size_of::<Texel>() as u32
    }

    #[inline(always)]
    fn target_bytes(self) -> u32 {
        self.0.target_bytes()
    }

    #[inline(always)]
    fn decode(self, raw: Raw) -> Texel {
        bytemuck::must_cast(raw)
    }

    #[inline(always)]
    fn pair(self, a: Texel, b: Texel) -> Texel {
        self.0.pair(a, b)
    }

    #[inline(always)]
    fn triple(self, texels: [Texel; 3], weights: [f32; 3]) -> Texel {
        self.0.triple(texels, weights)
    }

    #[inline(always)]
    fn encode(self, texel: Texel, level: u32) -> Raw {
        self.0.encode(texel, level)
    }
}
