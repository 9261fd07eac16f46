//! Converts stored texels to the filter's working colours, and back.
//!
//! The filter's thresholds are designed for gamma-encoded colour. So linear input is encoded with
//! the sRGB curve, and other input keeps its own curve. Straight-alpha colour is then
//! premultiplied.

use bytemuck::NoUninit;

use crate::alpha::premultiply_clamped;
use crate::float::{clamp, exp2i, saturate};
use crate::storage::Storage;
use crate::texel::{Texel, Texels};
use crate::transfer::Transfer;

/// Colours are clamped to this magnitude, so that the fourth power of a gradient stays finite.
const LIMIT: f32 = exp2i(24);
/// An alpha below this is treated as zero plus rounding error.
const ZERO_ALPHA: f32 = exp2i(-20);
/// An alpha below this may be just ringing from the pyramid, so dividing by it could give any
/// colour.
const FAINT_ALPHA: f32 = 1.0 / 16.0;

/// How the texels of the input or the output image are encoded.
#[derive(Clone, Copy, Debug, PartialEq, NoUninit)]
#[repr(C)]
pub struct PixelEncoding {
    /// The layout in memory.
    pub storage: Storage,
    /// The transfer function of the colour channels.
    pub transfer: Transfer,
    /// 1 for straight alpha (coverage that the colour is not premultiplied by), otherwise 0.
    pub straight: u32,
}

/// The conversions into and out of the filter.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct KuwaharaConversion {
    /// The encoding of the input.
    pub source: PixelEncoding,
    /// The encoding of the output.
    pub target: PixelEncoding,
}

impl KuwaharaConversion {
    #[inline(always)]
    fn curve(self) -> Transfer {
        let stored = self.source.transfer;
        if stored == Transfer::LINEAR { Transfer::SRGB } else { stored }
    }

    /// Returns whether colour is premultiplied before filtering.
    #[inline(always)]
    pub fn premultiplies(self) -> bool {
        self.source.straight != 0
    }

    /// Input step 1: converts stored values to the filter's transfer function and range. NaN
    /// becomes 0.
    #[inline(always)]
    pub fn prepare(self, texels: &mut (impl Texels + ?Sized)) {
        if self.source.transfer == Transfer::LINEAR {
            texels.update(
                #[inline(always)]
                |texel| Transfer::SRGB.encode(texel),
            );
        }
        if self.source.storage.sample.is_float() {
            let bound = |value: f32| if value.is_nan() { 0.0 } else { clamp(value, -LIMIT, LIMIT) };
            texels.update(
                #[inline(always)]
                |texel| texel.map(bound),
            );
        }
    }

    /// Input step 2: premultiplies the colour if it has straight alpha.
    #[inline(always)]
    pub fn premultiply(self, texels: &mut (impl Texels + ?Sized)) {
        if self.premultiplies() {
            texels.update(premultiply_clamped);
        }
    }

    /// Returns whether alpha is so low that [`Self::unpremultiply`] needs the original texel.
    #[inline(always)]
    pub fn is_faint(paint: Texel) -> bool {
        paint.alpha < FAINT_ALPHA
    }

    /// Output step 1: undoes [`Self::premultiply`], and is only needed if that applied. `original`
    /// is the input texel after [`Self::prepare`].
    ///
    /// A texel that comes out transparent keeps its original colour, which a GPU's sampler may rely
    /// on.
    #[inline(always)]
    pub fn unpremultiply(paint: Texel, original: Texel) -> Texel {
        let faint = Self::is_faint(paint);
        let transparent = paint.alpha < ZERO_ALPHA;
        let color = paint.zip(original, |color, original_color| {
            let seen = if original.alpha > 0.0 { original_color.abs() } else { 0.0 };
            let limit = if faint { clamp(seen, 1.0, LIMIT) } else { f32::MAX };
            if transparent { original_color } else { clamp(color / paint.alpha, -limit, limit) }
        });
        Texel { alpha: if transparent { 0.0 } else { saturate(paint.alpha) }, ..color }
    }

    /// Output step 2: converts to the output's transfer function and alpha mode.
    #[inline(always)]
    pub fn convert(self, texels: &mut (impl Texels + ?Sized)) {
        let Self { source, target } = self;
        let curve = self.curve();
        if target.transfer != curve || target.straight != source.straight {
            texels.update(
                #[inline(always)]
                |texel| curve.decode(texel),
            );
            if source.straight > target.straight {
                texels.update(premultiply_clamped);
            }
            if source.straight < target.straight {
                texels.update(
                    #[inline(always)]
                    |texel| Self::unpremultiply(texel, Texel::ZERO),
                );
            }
            texels.update(
                #[inline(always)]
                |texel| target.transfer.encode(texel),
            );
        }
        // Adding 0 turns −0 into +0. Back ends would otherwise differ in the sign of a zero.
        texels.update(
            #[inline(always)]
            |texel| texel.map(|value| value + 0.0),
        );
    }
}
