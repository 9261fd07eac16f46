//! BC1: two RGB565 endpoints, and a 2-bit index per texel.
//!
//! If the first endpoint is greater than the second as an integer, the palette has four colours.
//! Otherwise it has three, and the fourth index means transparent black. Inside BC3 it always has
//! four.

use super::line::Effort;
use super::moments::Moments;
use super::packed::{BitLanes, PackedBlock, PerTexel, for_all_texels, pack_fields};
use super::palette::{Indexer, Palette, PaletteFitter, Solution};
use super::quantize::Endpoints;
use super::visibility::Visibility;
use super::{ColorVec, round};

pub(super) const MAX_565: [f32; 3] = [31.0, 63.0, 31.0];
/// The fraction of the texels' extent by which each endpoint starts inside it. The best endpoints
/// are usually the means of the outer clusters, not their extremes.
const INSET: f32 = 0.08;
/// The distance by which each endpoint then moves outwards. Quantised endpoints cannot be much
/// closer than twice this, so the first indices suit a palette that can be stored.
const MARGIN: f32 = 3.0;
/// The lower bit of each index.
const LOW_BITS: u32 = 0x5555_5555;

/// What a block's alpha means for its colour.
#[derive(Clone, Copy)]
pub(super) enum AlphaUse<'a> {
    /// Texels whose alpha is below this threshold become transparent.
    Tested(f32),
    /// Colour errors are weighted by their visibility.
    Weighted(&'a Visibility),
}

/// Encodes a block's colour. `is_bc1` is false for the colour half of BC3.
#[inline(always)]
pub(super) fn encode<L: BitLanes>(
    block: impl PackedBlock<L>,
    fitter: &mut PaletteFitter<L, 3>,
    effort: Effort,
    alpha: Option<AlphaUse>,
    is_bc1: bool,
) -> [L::Bits; 2] {
    let zero = block.valid_mask().splat(0.0);
    block.reset_weights(&mut fitter.weights);
    let mut transparent = zero.bits();
    let mut max_index = zero.splat(3.0);
    match alpha {
        Some(AlphaUse::Tested(threshold)) => {
            (transparent, max_index) = test_alpha(block, threshold, &mut fitter.weights);
        }
        Some(AlphaUse::Weighted(visibility)) => visibility.weigh_colors(block, &mut fitter.weights),
        None => {}
    }
    fitter.set_colors(
        #[inline(always)]
        |number, _| {
            ColorVec::from_fn(
                #[inline(always)]
                |channel| block.channel(number, channel as u32),
            )
        },
    );
    let origin = ColorVec::from_fn(
        #[inline(always)]
        |channel| round(fitter.mean[channel]),
    );
    let axis = center(fitter, origin).unit_axis(ColorVec::splat(zero.splat(1.0)));
    let start = extent(fitter, axis);

    let mut best = Palette { endpoints: start, max_index, error: zero.splat(f32::MAX) };
    // The three-colour palette sometimes fits even an opaque block better.
    for _ in 0..if is_bc1 && effort.rounds > 1 { 2 } else { 1 } {
        best = best.better_of(&fitter.search(
            start,
            max_index,
            effort,
            None,
            #[inline(always)]
            |solution| quantize(solution, origin),
        ));
        max_index = zero.splat(2.0);
    }

    let indexer = Indexer::new::<2>(best.endpoints, best.max_index);
    let [top, bottom] = pack_fields::<L, 2>(
        zero,
        #[inline(always)]
        |number| indexer.index(fitter.colors[number]),
    );
    let [first, second] = best.endpoints;
    let endpoints = [rgb565(first + origin), rgb565(second + origin)];
    let [endpoints, indices] = pack(endpoints, best.max_index, top | bottom << 16);
    [endpoints, indices | transparent]
}

/// Clears the weights of the texels whose alpha is below `threshold`. Returns their indices, and
/// the highest index that is left for the other texels.
#[inline(always)]
fn test_alpha<L: BitLanes>(
    block: impl PackedBlock<L>,
    threshold: f32,
    weights: &mut PerTexel<L>,
) -> (L::Bits, L) {
    let zero = block.valid_mask().splat(0.0);
    let threshold = zero.splat(threshold);
    let mut min_alpha = threshold;
    let mut indices = zero.bits();
    for_all_texels(
        #[inline(always)]
        |number| {
            let alpha = block.channel(number, 3);
            min_alpha = min_alpha.min(alpha);
            indices =
                indices >> 2 | alpha.bits_if_less(threshold, zero.splat_bits(3 << 30), zero.bits());
            weights[number] = weights[number].min((alpha - threshold + zero.splat(0.5)).max(zero));
        },
    );
    (indices, min_alpha.if_less(threshold, zero.splat(2.0), zero.splat(3.0)))
}

/// Makes the colours relative to `origin`, which keeps their weighted sums precise, and returns
/// their moments.
///
/// A texel with no weight moves to the origin. So its own colour cannot affect the output, and
/// bilinear sampling shows no halo.
#[inline(always)]
fn center<L: BitLanes>(fitter: &mut PaletteFitter<L, 3>, origin: ColorVec<L, 3>) -> Moments<L, 3> {
    let zero = origin[0].splat(0.0);
    let mut moments = Moments::empty(zero);
    for_all_texels(
        #[inline(always)]
        |number| {
            let weight = fitter.weights[number];
            let color =
                (fitter.colors[number] - origin).where_less(zero, weight, ColorVec::splat(zero));
            fitter.colors[number] = color;
            moments.add(color, weight);
        },
    );
    fitter.mean = fitter.mean - origin;
    // The fitter has these sums already, so the loop need not compute them.
    moments.count = fitter.total;
    moments.sums = fitter.mean.scaled(fitter.total);
    moments
}

/// Returns starting endpoints near the ends of the texels' extent along the unit vector `axis`.
/// Texels with less weight count as closer to the mean.
#[inline(always)]
fn extent<L: BitLanes>(fitter: &PaletteFitter<L, 3>, axis: ColorVec<L, 3>) -> Endpoints<L, 3> {
    let start = -axis.dot(fitter.mean);
    let [mut low, mut high] = [start.splat(0.0); 2];
    for_all_texels(
        #[inline(always)]
        |number| {
            let position = fitter.colors[number].dot_add(axis, start) * fitter.weights[number];
            (low, high) = (low.min(position), high.max(position));
        },
    );
    let inset = (high - low).mul_add(start.splat(INSET), start.splat(-MARGIN));
    // The offset puts identical texels nearer to index 1 than to index 2.
    let (low, high) = (low + inset, high - inset + start.splat(0.1));
    [axis.mul_add(low, fitter.mean), axis.mul_add(high, fitter.mean)]
}

/// Returns the best RGB565 endpoints near a solution. Both are relative to `origin`.
#[inline(always)]
fn quantize<L: BitLanes>(solution: &Solution<L, 3>, origin: ColorVec<L, 3>) -> Endpoints<L, 3> {
    let [first, second] = solution.endpoints;
    let [red, green, blue] = [
        quantize_channel(solution, [first + origin, second + origin], 0),
        quantize_channel(solution, [first + origin, second + origin], 1),
        quantize_channel(solution, [first + origin, second + origin], 2),
    ];
    [ColorVec([red[0], green[0], blue[0]]) - origin, ColorVec([red[1], green[1], blue[1]]) - origin]
}

#[inline(always)]
fn quantize_channel<L: BitLanes>(
    solution: &Solution<L, 3>,
    [first, second]: Endpoints<L, 3>,
    channel: usize,
) -> [L; 2] {
    let max_value = MAX_565[channel];
    let wanted =
        [first[channel].times(max_value / 255.0), second[channel].times(max_value / 255.0)];
    let [first, second] = solution.quantize(wanted, max_value);
    [first.times(255.0 / max_value), second.times(255.0 / max_value)]
}

/// Returns the RGB565 value of a quantised colour.
#[inline(always)]
fn rgb565<L: BitLanes>(ColorVec([red, green, blue]): ColorVec<L, 3>) -> L {
    let blue = blue.times(MAX_565[2] / 255.0);
    let green = green.mul_add(blue.splat(32.0 * MAX_565[1] / 255.0), blue);
    round(red.mul_add(blue.splat(2048.0 * MAX_565[0] / 255.0), green))
}

/// Packs a block from its RGB565 endpoints and each texel's position between them.
#[inline(always)]
fn pack<L: BitLanes>([first, second]: [L; 2], max_index: L, positions: L::Bits) -> [L::Bits; 2] {
    let three = first.splat(3.0);
    let low_bits = first.splat_bits(LOW_BITS);
    let (min, max) = (first.min(second), first.max(second));
    // Equal endpoints also select the three-colour palette, but their positions are all 0.
    let stored = [max_index.if_less(three, min, max), max_index.if_less(three, max, min)];
    let last = max_index.bits_if_less(three, low_bits << 1, low_bits << 1 | low_bits);
    let reversed = last - positions;
    let positions = first.bits_if_less(stored[0], reversed, positions);
    let positions = stored[0].bits_if_less(first, reversed, positions);
    // The endpoints have indices 0 and 1, and the positions between them follow in order.
    let (low, high) = (positions & low_bits, positions >> 1 & low_bits);
    let indices = high | max_index.bits_if_less(three, low, low ^ high) << 1;
    [stored[0].to_integer() | stored[1].to_integer() << 16, indices]
}
