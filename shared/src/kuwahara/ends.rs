//! From stored texels to the filter's colours, and back.
//!
//! The filter's thresholds are made for encoded colour, so linear colour is given the sRGB curve
//! and any other keeps its own. Straight colour is then multiplied by alpha.

use bytemuck::NoUninit;

use crate::float::{clamp, exp2i, saturate};
use crate::storage::Storage;
use crate::texel::{Texel, Texels};
use crate::transfer::Transfer;

/// Colours are clamped to this, so that the fourth power of a gradient is finite.
const LIMIT: f32 = exp2i(24);
/// An alpha under this is what rounding leaves of none.
const CLEAR: f32 = exp2i(-20);
/// An alpha under this may be the pyramid's ringing, and colour over it any number.
const FAINT: f32 = 1.0 / 16.0;

/// The texels that are read, or those that are written.
#[derive(Clone, Copy, Debug, PartialEq, NoUninit)]
#[repr(C)]
pub struct End {
    /// Their layout.
    pub storage: Storage,
    /// The curve of their colour.
    pub transfer: Transfer,
    /// 1 if alpha is coverage that their colour is not multiplied by, and otherwise 0.
    pub straight: u32,
}

/// Both ends of the filter.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct Ends {
    /// What is read.
    pub source: End,
    /// What is written.
    pub target: End,
}

impl Ends {
    #[inline(always)]
    fn curve(self) -> Transfer {
        let stored = self.source.transfer;
        if stored == Transfer::LINEAR { Transfer::SRGB } else { stored }
    }

    /// Whether colour is multiplied by alpha for the filter.
    #[inline(always)]
    pub fn weighs(self) -> bool {
        self.source.straight != 0
    }

    /// The first step from stored values: to the filter's curve and range. NaN counts as 0.
    #[inline(always)]
    pub fn admit(self, texels: &mut (impl Texels + ?Sized)) {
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

    /// The last step from stored values.
    #[inline(always)]
    pub fn weigh(self, texels: &mut (impl Texels + ?Sized)) {
        if self.weighs() {
            texels.update(multiply);
        }
    }

    /// Whether [`Ends::unweigh`] looks at the source's own texel.
    #[inline(always)]
    pub fn is_faint(paint: Texel) -> bool {
        paint.alpha < FAINT
    }

    /// The first step back, if colour was weighed. `own` is the source's texel, admitted.
    ///
    /// What comes out transparent keeps its own colour, which a GPU's sampler may rely on.
    #[inline(always)]
    pub fn unweigh(paint: Texel, own: Texel) -> Texel {
        let (faint, clear) = (Self::is_faint(paint), paint.alpha < CLEAR);
        let color = paint.zip(own, |color, own_color| {
            let seen = if own.alpha > 0.0 { own_color.abs() } else { 0.0 };
            let limit = if faint { clamp(seen, 1.0, LIMIT) } else { f32::MAX };
            if clear { own_color } else { clamp(color / paint.alpha, -limit, limit) }
        });
        Texel { alpha: if clear { 0.0 } else { saturate(paint.alpha) }, ..color }
    }

    /// The last step back: to the values that are stored.
    #[inline(always)]
    pub fn convert(self, texels: &mut (impl Texels + ?Sized)) {
        let (Self { source, target }, curve) = (self, self.curve());
        if target.transfer != curve || target.straight != source.straight {
            texels.update(
                #[inline(always)]
                |texel| curve.decode(texel),
            );
            if source.straight > target.straight {
                texels.update(multiply);
            }
            if source.straight < target.straight {
                texels.update(
                    #[inline(always)]
                    |texel| Self::unweigh(texel, Texel::ZERO),
                );
            }
            texels.update(
                #[inline(always)]
                |texel| target.transfer.encode(texel),
            );
        }
        // Back ends differ in the sign of a zero.
        texels.update(
            #[inline(always)]
            |texel| texel.map(|value| value + 0.0),
        );
    }
}

#[inline(always)]
fn multiply(texel: Texel) -> Texel {
    let alpha = saturate(texel.alpha);
    Texel { alpha, ..texel }.map_rgb(|color| if alpha > 0.0 { color * alpha } else { 0.0 })
}
