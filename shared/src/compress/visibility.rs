//! The error that can be seen, which every encoder minimises in a translucent block.
//!
//! A block is *translucent* unless its alpha is 0 throughout or 255 throughout. In those two, alpha
//! is stored exactly and all texels matter alike, so plain squared error is the right measure.
//!
//! Blended over a background B, a texel shows a·c + (1 − a)·B. So an error in colour shows in
//! proportion to alpha, and an error in alpha shows in three channels by the contrast c − B. A
//! texel's error is
//!
//! ```text
//! scale(a)² · |Δc|² + Δa²
//! ```
//!
//! where the scale is a / √`ALPHA_WEIGHT`, with a floor. On top of that, alpha has a bound that
//! it must not cross: see [`Importance::penalty`].

use bytemuck::NoUninit;

use super::{Block, Color, TEXELS, bit, round};
use crate::lanes::Lanes;

/// Over black and over white, the mean squared contrast of three channels is from 0.75, for grey,
/// to 1.5, for black, white or a saturated colour.
const ALPHA_WEIGHT: f32 = 1.5;
/// The scale of an opaque texel: 1 / √[`ALPHA_WEIGHT`].
const OPAQUE_SCALE: f32 = 0.816_496_6;
const _: () = assert!((OPAQUE_SCALE * OPAQUE_SCALE * ALPHA_WEIGHT - 1.0).abs() < 1e-6);
/// The least visibility of bled colour. Between a visible texel and a transparent one, bilinear
/// sampling shows t·(1 − t) of the latter's error, whose mean square is 1/30.
const BLED: f32 = 0.18;
/// The least visibility otherwise. It only keeps a fit from dividing by zero.
const HIDDEN: f32 = 1.0 / 64.0;
/// How far alpha 0 may rise, and alpha 255 fall.
pub const DRIFT: f32 = 7.0;
/// The error of a texel that crosses its bound. No block has as much without one.
const CROSSED: f32 = 1e8;

/// How a texture's alpha decides what can be seen of its colour.
#[derive(Clone, Copy, Debug, PartialEq, NoUninit)]
#[repr(C)]
pub struct Visibility {
    /// Halfway between the last alpha that fails the alpha test and the first that passes.
    threshold: f32,
    /// Colour's visibility is alpha times this, but at least `floor` and at most 1.
    slope: f32,
    floor: f32,
    /// Colour is ignored where alpha is under this.
    hidden_under: f32,
    drift: f32,
}

impl Visibility {
    /// Four channels of data, which count alike.
    pub const DATA: Self =
        Self { threshold: -0.5, slope: 0.0, floor: 1.0, hidden_under: 0.0, drift: 255.0 };
    /// Premultiplied colour, all of which can be seen.
    pub const PREMULTIPLIED: Self = Self { drift: DRIFT, ..Self::DATA };
    /// Straight colour, whose transparent texels hold nothing of use.
    pub const STRAIGHT: Self =
        Self { slope: 1.0 / 255.0, floor: HIDDEN, hidden_under: 0.5, ..Self::PREMULTIPLIED };
    /// Straight colour, which has been bled into the transparent texels.
    pub const BLED: Self = Self { floor: BLED, hidden_under: 0.0, ..Self::STRAIGHT };

    /// Adds an alpha test that `alpha` is the first to pass. A texel that passes is fully visible.
    pub fn with_alpha_test(self, alpha: u32) -> Self {
        Self { threshold: alpha as f32 - 0.5, slope: 1.0 / alpha as f32, ..self }
    }

    /// Texels whose alpha is under this fail the alpha test. It is negative if there is no test.
    #[inline(always)]
    pub(super) fn threshold(&self) -> f32 {
        self.threshold
    }

    #[inline(always)]
    fn importance<L: Lanes>(&self, alpha: L) -> Importance<L> {
        let visible = alpha.times(self.slope).greater(alpha.splat(self.floor));
        let (threshold, one) = (alpha.splat(self.threshold), alpha.splat(1.0));
        let clear_edge = match self.threshold {
            ..0.0 => self.drift + 0.5,
            threshold => threshold.min(self.drift + 0.5),
        };
        let opaque_edge = self.threshold.max(254.5 - self.drift);
        let edge = alpha.if_less(alpha.splat(255.0), threshold, alpha.splat(opaque_edge));
        let edge = alpha.if_less(one, alpha.splat(clear_edge), edge);
        Importance {
            scale: visible.lesser(one).times(OPAQUE_SCALE),
            edge,
            side: alpha.if_less(edge, -one, one),
        }
    }
}

/// Whether a block is translucent, given the RGBA8 word of each of its texels.
#[inline(always)]
pub fn is_translucent(texel: impl Fn(u32) -> u32) -> bool {
    let (mut all, mut any) = (u32::MAX, 0);
    for number in 0..TEXELS {
        (all, any) = (all & texel(number), any | texel(number));
    }
    all >> 24 != 255 && any >> 24 != 0
}

/// How much one texel's errors matter.
#[derive(Clone, Copy)]
pub struct Importance<L> {
    /// What an error in its colour is multiplied by, before it is squared.
    pub scale: L,
    /// Its alpha must stay on one side of this, which lies halfway between two 8-bit values.
    edge: L,
    /// 1 if that side is above, and −1 if it is below.
    pub side: L,
}

impl<L: Lanes> Importance<L> {
    /// That of a texel in a block that is not translucent.
    #[inline(always)]
    pub(super) fn plain(any: L) -> Self {
        Self { scale: any.splat(1.0), edge: any.splat(-0.5), side: any.splat(1.0) }
    }

    /// The error of storing `alpha`, besides the distance. It is prohibitive if the texel changes
    /// sides in the alpha test, or if 0 or 255 moves by more than [`DRIFT`].
    ///
    /// A value between the two integers at the edge is on neither side, because decoders round it
    /// in different ways or not at all.
    #[inline(always)]
    pub fn penalty(&self, alpha: L) -> L {
        let margin = (alpha - self.edge) * self.side;
        margin.if_less(alpha.splat(0.499), alpha.splat(CROSSED), alpha.splat(0.0))
    }
}

/// A translucent block, as it can be seen. Hidden texels have the mean of the visible colours, so
/// that what the image had there changes no bit, and a bilinear sampler finds no halo.
#[derive(Clone, Copy)]
pub struct Translucent<B, L> {
    block: B,
    visibility: Visibility,
    mean: Color<L, 4>,
}

impl<B: Block<L, 4>, L: Lanes> Translucent<B, L> {
    /// Takes a block that [is translucent](is_translucent).
    #[inline(always)]
    pub fn new(block: B, visibility: Visibility) -> Self {
        let zero = block.within().splat(0.0);
        let (mut total, mut sums) = (zero.splat(1e-6), Color::all(zero));
        block.each(
            #[inline(always)]
            |number| {
                let texel = block.texel(number);
                let weight = texel[3] * texel[3] * bit(block.within(), number);
                (total, sums) = (total + weight, texel.mul_add(weight, sums));
            },
        );
        let mean = sums.scaled(total.inverse());
        Self { block, visibility, mean: Color::of(|channel| round(mean[channel])) }
    }
}

impl<B: Block<L, 4>, L: Lanes> Block<L, 4> for Translucent<B, L> {
    const IS_TRANSLUCENT: bool = true;

    #[inline(always)]
    fn texel(self, number: u32) -> Color<L, 4> {
        let texel = self.block.texel(number);
        let hidden_under = texel[3].splat(self.visibility.hidden_under);
        let Color([red, green, blue, _]) = self.mean.where_less(texel[3], hidden_under, texel);
        Color([red, green, blue, texel[3]])
    }

    #[inline(always)]
    fn within(self) -> L {
        self.block.within()
    }

    #[inline(always)]
    fn rows(self) -> u32 {
        self.block.rows()
    }

    #[inline(always)]
    fn importance(self, number: u32) -> Importance<L> {
        self.visibility.importance(self.block.texel(number)[3])
    }
}
