//! Weighting colour by alpha before filtering, so that hidden colour does not show.
//!
//! Every operation premultiplies here. They differ only in what a transparent texel becomes.

use crate::float::{Float, saturate};
use crate::texel::Texel;

/// Multiplies colour by alpha. Negative or NaN alpha counts as transparent.
///
/// A transparent texel gets the alpha `hidden_alpha`. Each of its colour channels is multiplied by
/// `hidden_weight` if `keeps_hidden` accepts it, and otherwise becomes 0.
#[inline(always)]
pub fn premultiply(
    texel: Texel,
    hidden_alpha: f32,
    hidden_weight: f32,
    keeps_hidden: impl Fn(f32) -> bool,
) -> Texel {
    let is_visible = texel.alpha > 0.0;
    let weight = if is_visible { texel.alpha } else { hidden_weight };
    let alpha = if is_visible { texel.alpha } else { hidden_alpha };
    Texel { alpha, ..texel }
        .map_rgb(|color| if is_visible | keeps_hidden(color) { color * weight } else { 0.0 })
}

/// Clamps alpha to 0..=1 and multiplies colour by it. A transparent texel becomes black.
#[inline(always)]
pub fn premultiply_clamped(texel: Texel) -> Texel {
    let alpha = saturate(texel.alpha);
    premultiply(Texel { alpha, ..texel }, alpha, 0.0, |_| false)
}

/// The faster form for a texel from an integer format, whose values are finite and not negative.
///
/// Alpha becomes `alpha * scale + hidden_weight`, so that no texel needs a branch. Colour is
/// multiplied by that if `premultiplies`.
#[inline(always)]
pub fn premultiply_unorm(
    texel: Texel,
    scale: f32,
    hidden_weight: f32,
    premultiplies: bool,
) -> Texel {
    let alpha = texel.alpha.fma(scale, hidden_weight);
    let weight = if premultiplies { alpha } else { 1.0 };
    Texel { alpha, ..texel }.map_rgb(|color| color * weight)
}
