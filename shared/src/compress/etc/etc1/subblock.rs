//! Fits a base colour and a table of offsets to one half of a block.
//!
//! Suppose that no paint is clamped. A texel p is then best served by the offset m that is nearest
//! to t / 3, where t is its brightness minus that of the base colour c. Its score is
//!
//! ```text
//! |c|² − 2 p·c + 3 m² − 2 m t
//! ```
//!
//! The first two terms sum to a function of the mean. With offsets of ±a and ±b, the others are
//!
//! ```text
//! 3 b² − 2 a |t| − 2 (b − a) max(|t|, 1.5 (a + b))
//! ```
//!
//! So a table costs one maximum and one FMA for each texel. Clamping can only bring a paint nearer
//! to a texel, so the true score is no higher.

use crate::compress::etc::Rgb;
use crate::compress::etc::paints::{Paint, Paints, Precision, brightness, look_up, pick};
use crate::compress::etc::texels::{Texels, index_place};
use crate::compress::packed::BitLanes;
use crate::compress::{ColorVec, abs, round};

/// The magnitudes of the inner and the outer offsets of each table.
pub const INNER: [f32; 8] = [2.0, 5.0, 9.0, 13.0, 18.0, 24.0, 33.0, 47.0];
pub const OUTER: [f32; 8] = [8.0, 17.0, 29.0, 42.0, 60.0, 80.0, 106.0, 183.0];
/// The numbers of the texels in the top left quadrant of a block.
const QUADRANT: [usize; 4] = [0, 1, 4, 5];
/// The number of the first texel of each of the other quadrants.
const TOP_RIGHT: usize = 2;
const BOTTOM_LEFT: usize = 8;
const BOTTOM_RIGHT: usize = 10;
const TEXELS: usize = 2 * QUADRANT.len();

/// The base colours that a scan tries, with the most useful first. Each is one of the [`phases`],
/// plus a whole number of codes in the direction of the mean.
#[rustfmt::skip]
static SHIFTS: [(f32, f32); 16] = [
    (0.0, 0.0), (0.0, 1.0), (1.0, 0.0), (0.0, -1.0), (1.0, 1.0), (0.0, 2.0), (0.0, -2.0),
    (1.0, -1.0), (2.0, 0.0), (0.0, 3.0), (1.0, 2.0), (0.0, -3.0), (1.0, -2.0), (2.0, 1.0),
    (0.0, 4.0), (0.0, -4.0),
];

/// A subblock's base colour and table.
#[derive(Clone, Copy)]
pub struct Fit<L> {
    pub score: L,
    pub codes: Rgb<L>,
    pub table: L,
}

impl<L: BitLanes> Fit<L> {
    #[inline(always)]
    pub fn none(zero: L) -> Self {
        Self { score: zero.splat(f32::MAX), codes: Rgb::splat(zero), table: zero }
    }

    /// Selects `self` in the lanes where `a < b`, and `otherwise` in the rest.
    #[inline(always)]
    pub fn where_less(&self, a: L, b: L, otherwise: &Self) -> Self {
        Self {
            score: a.if_less(b, self.score, otherwise.score),
            codes: self.codes.where_less(a, b, otherwise.codes),
            table: a.if_less(b, self.table, otherwise.table),
        }
    }

    #[inline(always)]
    pub fn better_of(&self, other: &Self) -> Self {
        other.where_less(other.score, self.score, self)
    }
}

/// The lowest and the highest codes that a base colour may have.
pub struct Bounds<L> {
    pub low: Rgb<L>,
    pub high: Rgb<L>,
}

impl<L: BitLanes> Bounds<L> {
    #[inline(always)]
    pub fn clamp(&self, codes: Rgb<L>) -> Rgb<L> {
        codes.zip(self.low, L::max).zip(self.high, L::min)
    }
}

/// Two quadrants of a block: the top left or the bottom right one, and then one of the others.
pub struct Subblock<L> {
    colors: [Rgb<L>; TEXELS],
    weights: [L; TEXELS],
    /// 1 if the subblock has the bottom right quadrant, and otherwise 0.
    second: L,
    /// 1 if it has the top right quadrant, and otherwise 0.
    has_top_right: L,
    /// The factor of the inner offsets, which is 0 in a block that has transparent texels.
    opaque: L,
}

impl<L: BitLanes> Subblock<L> {
    /// Returns the first subblock if `second` is 0, and the second if it is 1.
    #[inline(always)]
    pub fn new(texels: &Texels<L>, flip: L, second: u32) -> Self {
        let zero = texels.zero();
        let second = zero.splat(second as f32);
        let has_top_right = abs(flip - second);
        let mut colors = [Rgb::splat(zero); _];
        let mut weights = [zero; _];
        for place in 0..TEXELS {
            let (choice, one, other) = match place < QUADRANT.len() {
                true => (second, BOTTOM_RIGHT, 0),
                false => (has_top_right, TOP_RIGHT, BOTTOM_LEFT),
            };
            let offset = QUADRANT[place % QUADRANT.len()];
            let (one, other) = (one + offset, other + offset);
            colors[place] = texels.colors[one].where_less(zero, choice, texels.colors[other]);
            weights[place] = zero.if_less(choice, texels.weights[one], texels.weights[other]);
        }
        Self { colors, weights, second, has_top_right, opaque: texels.opaque }
    }

    /// Returns the best of `bases` base colours, each with every table, if no paint were clamped.
    ///
    /// The offsets cannot make up for a wrong hue, so the base colours lie along the line from the
    /// mean in the direction of grey.
    #[inline(always)]
    pub fn scan(&self, precision: Precision<L>, bounds: &Bounds<L>, bases: u32) -> Fit<L> {
        let zero = self.opaque.splat(0.0);
        let mut total = zero;
        let mut sums = Rgb::splat(zero);
        let mut levels = [zero; TEXELS];
        for (place, level) in levels.iter_mut().enumerate() {
            total = total + self.weights[place];
            sums = self.colors[place].mul_add(self.weights[place], sums);
            *level = brightness(self.colors[place]);
        }
        let mean = sums.scaled(precision.to_codes(total.inverse()));
        // Grey is the cheapest way to bring the mean within the bounds.
        let outside = bounds.clamp(mean) - mean;
        let rise = outside[0].max(outside[1]).max(outside[2].max(zero));
        let fall = outside[0].min(outside[1]).min(outside[2].min(zero));
        let mean = mean + Rgb::splat(rise + fall);
        let phases = phases(mean);
        let factors = sums.scaled(zero.splat(-2.0));
        let mut best = Fit::none(zero);
        for &(rank, turns) in SHIFTS.iter().take(bases as usize) {
            let phase = pick(zero.splat(rank), phases);
            let shift = phase + phase.if_less(zero, zero.splat(turns), zero.splat(-turns));
            let codes = bounds.clamp(Rgb::from_fn(
                #[inline(always)]
                |channel| round(mean[channel] + shift),
            ));
            let base = precision.color(codes);
            let (gain, table) = self.best_table(&levels, brightness(base), total);
            let score = base.mul_add(total, factors).dot_add(base, gain);
            best = best.better_of(&Fit { score, codes, table });
        }
        best
    }

    /// Returns what the offsets of the best table add to the score, and that table's number.
    /// `levels` and `base` are brightnesses, and `total` is the sum of the weights.
    #[inline(always)]
    fn best_table(&self, levels: &[L; TEXELS], base: L, total: L) -> (L, L) {
        let zero = base.splat(0.0);
        let mut distances = [zero; TEXELS];
        let mut sum = zero;
        for place in 0..TEXELS {
            distances[place] = abs(levels[place] - base);
            sum = distances[place].mul_add(self.weights[place], sum);
        }
        let mut least = zero.splat(f32::MAX);
        let mut best = zero;
        for table in 0..INNER.len() {
            let (inner, outer) = (INNER[table], OUTER[table]);
            let middle = self.opaque.mul_add(zero.splat(1.5 * inner), zero.splat(1.5 * outer));
            let mut raised = zero;
            for (distance, &weight) in distances.iter().zip(&self.weights) {
                raised = distance.max(middle).mul_add(weight, raised);
            }
            let gain = raised.mul_add(zero.splat(-2.0 * outer), total.times(3.0 * outer * outer));
            let gain = ((raised - sum) * self.opaque).mul_add(zero.splat(2.0 * inner), gain);
            best = gain.if_less(least, zero.splat(table as f32), best);
            least = least.min(gain);
        }
        (least, best)
    }

    /// Returns the magnitudes of the inner and the outer offsets of a table.
    #[inline(always)]
    pub fn offsets(&self, table: L) -> [L; 2] {
        [look_up(table, INNER) * self.opaque, look_up(table, OUTER)]
    }

    /// Returns the true score of a base colour and its offsets.
    #[inline(always)]
    pub fn score(&self, base: Rgb<L>, offsets: [L; 2]) -> L {
        let paints = paints(base, offsets);
        let mut score = self.opaque.splat(0.0);
        for place in 0..TEXELS {
            score = paints.score(self.colors[place]).mul_add(self.weights[place], score);
        }
        score
    }

    /// Returns the subblock's part of the argument of [`Texels::index_word`].
    #[inline(always)]
    pub fn indices(&self, base: Rgb<L>, offsets: [L; 2]) -> L::Bits {
        let zero = self.opaque.splat(0.0);
        let paints = paints(base, offsets).tagged();
        let mut quadrants = [zero.bits(); 2];
        for place in 0..TEXELS {
            let shift = 2 * index_place(QUADRANT[place % QUADRANT.len()]);
            let quadrant = &mut quadrants[place / QUADRANT.len()];
            *quadrant = *quadrant | paints.index(self.colors[place]) << shift;
        }
        let [corner, side] = quadrants;
        let top_right = side << (2 * index_place(TOP_RIGHT));
        let bottom_left = side << (2 * index_place(BOTTOM_LEFT));
        zero.bits_if_less(self.second, corner << (2 * index_place(BOTTOM_RIGHT)), corner)
            | zero.bits_if_less(self.has_top_right, top_right, bottom_left)
    }
}

/// With an inner offset of 0, index 2 always loses to index 0, and so is left to mean transparent.
#[inline(always)]
fn paints<L: BitLanes>(base: Rgb<L>, [inner, outer]: [L; 2]) -> Paints<L> {
    Paints([
        Paint::lighter(base, inner),
        Paint::lighter(base, outer),
        Paint::darker(base, inner),
        Paint::darker(base, outer),
    ])
}

/// Returns three shifts from −½ to ½, each of which makes `mean` round to a different hue.
///
/// As the shift grows by one code, each channel rounds up once. The longer the interval between two
/// of those steps, the nearer its hue is to the mean's. The shifts are the middles of the three
/// intervals, with the longest first.
#[inline(always)]
fn phases<L: BitLanes>(mean: Rgb<L>) -> ColorVec<L, 3> {
    let ColorVec([a, b, c]) = Rgb::from_fn(
        #[inline(always)]
        |channel| round(mean[channel]) - mean[channel],
    );
    let (first, last) = (a.min(b).min(c), a.max(b).max(c));
    let middle = a.min(b).max(a.max(b).min(c));
    let [a, b] = longer_first(interval(last, first + a.splat(1.0)), interval(first, middle));
    let [b, c] = longer_first(b, interval(middle, last));
    let [a, b] = longer_first(a, b);
    ColorVec([a[1], b[1], c[1]])
}

/// Returns the length and the middle of the shifts between two channels' steps, which come half a
/// code after `from` and `to`.
#[inline(always)]
fn interval<L: BitLanes>(from: L, to: L) -> [L; 2] {
    let middle = (from + to).mul_add(from.splat(0.5), from.splat(0.5));
    [to - from, middle - round(middle)]
}

/// Orders two results of [`interval`].
#[inline(always)]
fn longer_first<L: BitLanes>(a: [L; 2], b: [L; 2]) -> [[L; 2]; 2] {
    [
        [a[0].max(b[0]), a[0].if_less(b[0], b[1], a[1])],
        [a[0].min(b[0]), a[0].if_less(b[0], a[1], b[1])],
    ]
}
