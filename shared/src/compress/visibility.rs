//! The measure of visible error, which every encoder minimises in a translucent block.
//!
//! A block is *translucent* unless its alpha is all 0 or all 255. In those two cases alpha is
//! stored exactly and all texels matter equally, so plain squared error is the right measure.
//!
//! Blended over a background B, a texel with colour c and alpha a shows as a·c + (1 − a)·B. So a
//! colour error is visible in proportion to alpha, and an alpha error is visible in all three
//! channels in proportion to the contrast c − B. A texel's error is therefore
//!
//! ```text
//! scale(a)² · |Δc|² + Δa²
//! ```
//!
//! where scale(a) is a / √`ALPHA_WEIGHT`, clamped to a minimum. In addition, each texel's alpha has
//! a bound that it must not cross: see [`Importance::penalty`].

use bytemuck::{Pod, Zeroable};

use super::packed::{BitLanes, PackedBlock, PerTexel, for_all_texels};
use super::{ColorVec, TEXELS, TexelBlock, bit, round};
use crate::lanes::Lanes;

/// The weight of an alpha error relative to a colour error. Averaged over black and white
/// backgrounds, the squared contrast summed over three channels ranges from 0.75 for grey to 1.5
/// for black, white or a saturated colour.
pub const ALPHA_WEIGHT: f32 = 1.5;
/// The scale of an opaque texel: 1 / √[`ALPHA_WEIGHT`].
const OPAQUE_SCALE: f32 = 0.816_496_6;
const _: () = assert!((OPAQUE_SCALE * OPAQUE_SCALE * ALPHA_WEIGHT - 1.0).abs() < 1e-6);
/// The minimum visibility of colour that was bled into transparent texels. At a fraction t between
/// a visible texel and a transparent one, bilinear sampling shows t·(1 − t) of the transparent
/// texel's error. The mean square of that factor is 1/30.
pub(super) const BLED_FLOOR: f32 = 0.18;
/// The minimum visibility without bleeding. It only prevents a division by zero in the fit.
const HIDDEN_FLOOR: f32 = 1.0 / 64.0;
/// The maximum amount by which alpha 0 may rise, or alpha 255 may fall.
pub const DRIFT: f32 = 7.0;
/// The error added when a texel's alpha crosses its bound. It exceeds the total error of any block
/// that crosses none.
pub const CROSSING_PENALTY: f32 = 1e8;

/// Describes how a texture's alpha determines the visibility of its colour.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Visibility {
    /// Halfway between the highest alpha that fails the alpha test and the lowest that passes.
    threshold: f32,
    /// The visibility of colour is alpha times this, clamped between `floor` and 1.
    slope: f32,
    floor: f32,
    /// Colour is ignored where alpha is below this.
    hidden_below: f32,
    drift: f32,
}

impl Visibility {
    /// For four channels of data, which all count equally.
    pub const DATA: Self =
        Self { threshold: -0.5, slope: 0.0, floor: 1.0, hidden_below: 0.0, drift: 255.0 };
    /// For premultiplied colour, which is always fully visible.
    pub const PREMULTIPLIED: Self = Self { drift: DRIFT, ..Self::DATA };
    /// For straight alpha, where the colour of transparent texels does not matter.
    pub const STRAIGHT: Self =
        Self { slope: 1.0 / 255.0, floor: HIDDEN_FLOOR, hidden_below: 0.5, ..Self::PREMULTIPLIED };
    /// For straight alpha, where colour has been bled into the transparent texels.
    pub const BLED: Self = Self { floor: BLED_FLOOR, hidden_below: 0.0, ..Self::STRAIGHT };

    /// Adds an alpha test whose lowest passing value is `alpha`. A texel that passes is fully
    /// visible.
    pub fn with_alpha_test(self, alpha: u32) -> Self {
        Self { threshold: alpha as f32 - 0.5, slope: 1.0 / alpha as f32, ..self }
    }

    /// Lets alpha 0 and alpha 255 move by any amount.
    pub fn without_drift_limit(self) -> Self {
        Self { drift: Self::DATA.drift, ..self }
    }

    /// Lets neither alpha 0 nor alpha 255 move.
    #[inline(always)]
    pub(super) fn exact(self) -> Self {
        Self { drift: 0.0, ..self }
    }

    /// Returns whether any texel's alpha has a bound that it must not cross.
    pub fn has_bounds(&self) -> bool {
        self.alpha_test().is_some() || self.drift < Self::DATA.drift
    }

    /// Returns the alpha below which colour is ignored.
    #[inline(always)]
    pub(super) fn hidden_below(&self) -> f32 {
        self.hidden_below
    }

    /// Returns the threshold below which a texel fails the alpha test, if there is a test.
    #[inline(always)]
    pub(super) fn alpha_test(&self) -> Option<f32> {
        (self.threshold >= 0.0).then_some(self.threshold)
    }

    /// Returns how visible a texel's colour is, up to 1.
    #[inline(always)]
    pub(super) fn of_color<L: Lanes>(&self, alpha: L) -> L {
        alpha.times(self.slope).max(alpha.splat(self.floor)).min(alpha.splat(1.0))
    }

    /// Multiplies the `weights` of a translucent block by the squared visibility of each texel's
    /// colour, relative to the most visible. This suits a format that stores alpha separately.
    #[inline(always)]
    pub(super) fn weigh_colors<L: BitLanes>(
        &self,
        block: impl PackedBlock<L>,
        weights: &mut PerTexel<L>,
    ) {
        let zero = block.valid_mask().splat(0.0);
        let mut max_alpha = zero;
        for_all_texels(
            #[inline(always)]
            |number| max_alpha = max_alpha.max(block.channel(number, 3)),
        );
        let max_visibility = self.of_color(max_alpha);
        // Rounded up, so that the most visible texels get exactly 1 after the clamp.
        let normalizer = max_visibility.reciprocal::<2>().times(1.0001);
        let hidden_below = zero.splat(self.hidden_below).min(max_alpha);
        for_all_texels(
            #[inline(always)]
            |number| {
                let alpha = block.channel(number, 3);
                let scale = (self.of_color(alpha) * normalizer).min(weights[number]);
                weights[number] = alpha.if_less(hidden_below, zero, scale * scale);
            },
        );
    }

    /// Returns the maximum for the lower endpoint and the minimum for the upper one that leave a
    /// permitted value for every alpha from `min` to `max`.
    #[inline(always)]
    pub(super) fn endpoint_bounds<L: Lanes>(&self, [min, max]: [L; 2]) -> [L; 2] {
        let half = min.splat(0.5);
        let (low, high) = (self.importance(min), self.importance(max));
        [
            low.side.if_less(half, low.bound - half, min.splat(255.0)),
            high.side.if_less(half, min.splat(0.0), high.bound + half),
        ]
    }

    #[inline(always)]
    pub(super) fn importance<L: Lanes>(&self, alpha: L) -> Importance<L> {
        let threshold = alpha.splat(self.threshold);
        let one = alpha.splat(1.0);
        let transparent_bound = match self.threshold {
            ..0.0 => self.drift + 0.5,
            threshold => threshold.min(self.drift + 0.5),
        };
        let opaque_bound = self.threshold.max(254.5 - self.drift);
        let bound = alpha.if_less(alpha.splat(255.0), threshold, alpha.splat(opaque_bound));
        let bound = alpha.if_less(one, alpha.splat(transparent_bound), bound);
        Importance {
            scale: self.of_color(alpha).times(OPAQUE_SCALE),
            bound,
            side: alpha.if_less(bound, -one, one),
        }
    }
}

/// Returns whether a block is translucent. `texel` gives each texel as an RGBA8 word.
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
    /// The factor applied to a colour error before it is squared.
    pub scale: L,
    /// The bound that the texel's alpha must not cross. It lies halfway between two 8-bit values.
    bound: L,
    /// 1 if alpha must stay above the bound, and −1 if it must stay below.
    pub side: L,
}

impl<L: Lanes> Importance<L> {
    /// Returns the importance of every texel in a block that is not translucent.
    #[inline(always)]
    pub(super) fn uniform(any: L) -> Self {
        Self { scale: any.splat(1.0), bound: any.splat(-0.5), side: any.splat(1.0) }
    }

    /// Returns the penalty for decoding this texel's alpha as `alpha`, which is added to the
    /// squared error. The penalty is prohibitive if the result of the alpha test changes, or if 0
    /// or 255 moves by more than [`DRIFT`].
    ///
    /// A value between the two integers next to the bound is also penalised, because decoders round
    /// it in different ways or not at all.
    #[inline(always)]
    pub fn penalty(&self, alpha: L) -> L {
        let margin = (alpha - self.bound) * self.side;
        margin.if_less(alpha.splat(0.499), alpha.splat(CROSSING_PENALTY), alpha.splat(0.0))
    }

    /// Returns how far `alpha` lies inside the region that has a [penalty](Self::penalty). It is
    /// negative outside it.
    #[inline(always)]
    pub(super) fn excess(&self, alpha: L) -> L {
        (self.bound - alpha).mul_add(self.side, alpha.splat(0.499))
    }
}

impl Importance<f32> {
    /// Returns the fields, for a kernel to keep in shared memory.
    #[inline(always)]
    pub fn to_array(self) -> [f32; 4] {
        [self.scale, self.bound, self.side, 0.0]
    }

    /// Undoes [`Self::to_array`].
    #[inline(always)]
    pub fn from_array([scale, bound, side, _]: [f32; 4]) -> Self {
        Self { scale, bound, side }
    }

    /// Returns the lowest and the highest alpha that have no [penalty](Self::penalty).
    #[inline(always)]
    pub(super) fn alpha_bounds(&self) -> [f32; 2] {
        if self.side > 0.0 { [self.bound + 0.499, f32::MAX] } else { [-1.0, self.bound - 0.499] }
    }
}

/// BC7's view of a block that is not [translucent](is_translucent), whose alpha needs no fit.
#[derive(Clone, Copy)]
pub struct FixedAlpha<B>(pub B);

impl<B: TexelBlock<L>, L: Lanes> TexelBlock<L> for FixedAlpha<B> {
    const CHANNELS: usize = 3;

    #[inline(always)]
    fn texel(self, number: u32) -> ColorVec<L, 4> {
        self.0.texel(number)
    }

    #[inline(always)]
    fn valid_mask(self) -> L {
        self.0.valid_mask()
    }

    #[inline(always)]
    fn rows(self) -> u32 {
        self.0.rows()
    }
}

/// BC7's view of a translucent block, which weights each texel by its visibility.
///
/// Hidden texels take the mean of the visible colours. So their original colour cannot affect the
/// output, and bilinear sampling shows no halo.
#[derive(Clone, Copy)]
pub struct Translucent<B, L> {
    block: B,
    visibility: Visibility,
    mean: ColorVec<L, 4>,
}

impl<B: TexelBlock<L>, L: Lanes> Translucent<B, L> {
    /// Wraps a block that [is translucent](is_translucent).
    #[inline(always)]
    pub fn new(block: B, visibility: Visibility) -> Self {
        let zero = block.valid_mask().splat(0.0);
        let mut total = zero.splat(1e-6);
        let mut sums = ColorVec::splat(zero);
        block.for_each_texel(
            #[inline(always)]
            |number| {
                let texel = block.texel(number);
                let weight = texel[3] * texel[3] * bit(block.valid_mask(), number);
                total = total + weight;
                sums = texel.mul_add(weight, sums);
            },
        );
        let mean = sums.scaled(total.inverse());
        Self {
            block,
            visibility,
            mean: ColorVec::from_fn(
                #[inline(always)]
                |channel| round(mean[channel]),
            ),
        }
    }
}

impl<B: TexelBlock<L>, L: Lanes> TexelBlock<L> for Translucent<B, L> {
    const IS_TRANSLUCENT: bool = true;

    #[inline(always)]
    fn texel(self, number: u32) -> ColorVec<L, 4> {
        let texel = self.block.texel(number);
        let hidden_below = texel[3].splat(self.visibility.hidden_below);
        let ColorVec([red, green, blue, _]) = self.mean.where_less(texel[3], hidden_below, texel);
        ColorVec([red, green, blue, texel[3]])
    }

    #[inline(always)]
    fn valid_mask(self) -> L {
        self.block.valid_mask()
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
