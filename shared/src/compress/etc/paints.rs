//! Base colours, and the four *paint colours* that a texel's index chooses from.
//!
//! In every mode but planar, a paint is a base colour plus a grey offset, clamped to 0..=255.

use super::Rgb;
use crate::compress::packed::BitLanes;
use crate::compress::{ColorVec, round};
use crate::float::{ROUND, exp2i};

/// The number of bits that a channel is stored in. A *code* is a stored value.
#[derive(Clone, Copy)]
pub struct Precision<L> {
    pub max_code: L,
    /// The number of codes for each 8-bit value.
    scale: L,
    /// Repeating a code's bits to fill 8 is the same as multiplying by this and rounding down.
    pub repeat: L,
}

impl<L: BitLanes> Precision<L> {
    /// `bits` is from 4 to 7, and `any` only selects the instruction set.
    #[inline(always)]
    pub fn new(any: L, bits: i32) -> Self {
        let max_code = any.splat(exp2i(bits) - 1.0);
        let repeat = any.splat(exp2i(8 - bits) + exp2i(8 - 2 * bits));
        Self { max_code, scale: max_code.times(1.0 / 255.0), repeat }
    }

    /// Selects `self` in the lanes where `a < b`, and `otherwise` in the rest.
    #[inline(always)]
    pub fn where_less(self, a: L, b: L, otherwise: Self) -> Self {
        Self {
            max_code: a.if_less(b, self.max_code, otherwise.max_code),
            scale: a.if_less(b, self.scale, otherwise.scale),
            repeat: a.if_less(b, self.repeat, otherwise.repeat),
        }
    }

    /// Converts an 8-bit value to codes, without rounding.
    #[inline(always)]
    pub fn to_codes(self, value: L) -> L {
        value * self.scale
    }

    #[inline(always)]
    pub fn clamp(self, code: L) -> L {
        code.max(code.splat(0.0)).min(self.max_code)
    }

    #[inline(always)]
    pub fn clamp_all(self, codes: Rgb<L>) -> Rgb<L> {
        ColorVec([self.clamp(codes[0]), self.clamp(codes[1]), self.clamp(codes[2])])
    }

    /// Returns the codes that are nearest to `color`.
    #[inline(always)]
    pub fn quantize(self, color: Rgb<L>) -> Rgb<L> {
        let ColorVec([red, green, blue]) = color.scaled(self.scale);
        self.clamp_all(ColorVec([round(red), round(green), round(blue)]))
    }

    /// Returns the 8-bit value of `code`.
    #[inline(always)]
    pub fn value(self, code: L) -> L {
        round(code.mul_add(self.repeat, code.splat(-0.495)))
    }

    #[inline(always)]
    pub fn color(self, codes: Rgb<L>) -> Rgb<L> {
        Rgb::from_fn(
            #[inline(always)]
            |channel| self.value(codes[channel]),
        )
    }
}

/// The steps that a search takes from a base colour's codes, with the most useful first.
static MOVES: [[f32; 3]; 15] = [
    [0.0, 0.0, 0.0],
    [1.0, 1.0, 1.0],
    [-1.0, -1.0, -1.0],
    [0.0, 0.0, 1.0],
    [0.0, 0.0, -1.0],
    [1.0, 0.0, 0.0],
    [-1.0, 0.0, 0.0],
    [0.0, 1.0, 0.0],
    [0.0, -1.0, 0.0],
    [1.0, 1.0, 0.0],
    [-1.0, -1.0, 0.0],
    [0.0, 1.0, 1.0],
    [0.0, -1.0, -1.0],
    [1.0, 0.0, 1.0],
    [-1.0, 0.0, -1.0],
];

/// Returns step `number` of a search around a base colour. Step 0 stays in place.
#[inline(always)]
pub fn step<L: BitLanes>(any: L, number: u32) -> Rgb<L> {
    let [red, green, blue] = MOVES[(number as usize).min(MOVES.len() - 1)];
    ColorVec([any.splat(red), any.splat(green), any.splat(blue)])
}

/// Returns entry `index` of `table`, in each lane.
#[inline(always)]
pub fn look_up<L: BitLanes>(index: L, table: [f32; 8]) -> L {
    let mut entry = index.splat(table[0]);
    for (number, &value) in table.iter().enumerate() {
        entry = index.if_less(index.splat(number as f32), entry, index.splat(value));
    }
    entry
}

/// Returns entry `index` of three. An array with an index that is not a constant would not stay in
/// a GPU's registers.
#[inline(always)]
pub fn pick<L: BitLanes>(index: L, ColorVec([a, b, c]): ColorVec<L, 3>) -> L {
    index.if_less(index.splat(1.0), a, index.if_less(index.splat(2.0), b, c))
}

/// Returns the sum of the channels, which is all of a colour that a grey offset can change.
#[inline(always)]
pub fn brightness<L: BitLanes>(color: Rgb<L>) -> L {
    color[0] + color[1] + color[2]
}

/// One paint colour q, arranged so that the score |q|² − 2 p·q of a texel p takes three FMAs.
#[derive(Clone, Copy)]
pub struct Paint<L> {
    factors: Rgb<L>,
    constant: L,
}

impl<L: BitLanes> Paint<L> {
    /// Returns `base` plus `offset`, which must not be negative.
    #[inline(always)]
    pub fn lighter(base: Rgb<L>, offset: L) -> Self {
        Self::new((base + Rgb::splat(offset)).zip(Rgb::splat(offset.splat(255.0)), L::min))
    }

    /// Returns `base` minus `offset`, which must not be negative.
    #[inline(always)]
    pub fn darker(base: Rgb<L>, offset: L) -> Self {
        Self::new((base - Rgb::splat(offset)).zip(Rgb::splat(offset.splat(0.0)), L::max))
    }

    #[inline(always)]
    fn new(color: Rgb<L>) -> Self {
        Self { factors: color.scaled(color[0].splat(-2.0)), constant: color.dot(color) }
    }

    /// Selects `self` in the lanes where `a < b`, and `otherwise` in the rest.
    #[inline(always)]
    pub fn where_less(self, a: L, b: L, otherwise: Self) -> Self {
        Self {
            factors: self.factors.where_less(a, b, otherwise.factors),
            constant: a.if_less(b, self.constant, otherwise.constant),
        }
    }

    /// Adds the squared error along `axis` to the score, less the texel's own square.
    #[inline(always)]
    pub fn stressed(self, axis: Rgb<L>) -> Self {
        let along = self.dot(axis);
        Self {
            factors: axis.mul_add(along.times(-2.0), self.factors),
            constant: along.mul_add(along, self.constant),
        }
    }

    /// Returns the dot product of the colour and `weights`.
    #[inline(always)]
    pub fn dot(&self, weights: Rgb<L>) -> L {
        self.factors.dot(weights).times(-0.5)
    }

    #[inline(always)]
    pub fn score(&self, texel: Rgb<L>) -> L {
        self.factors.dot_add(texel, self.constant)
    }
}

/// The paints in the order of their indices.
#[derive(Clone, Copy)]
pub struct Paints<L>(pub [Paint<L>; 4]);

/// Floats near this one are a quarter apart, and a texel's score is a much smaller integer. So the
/// sum of the two has its lowest two bits free for an index.
const TAG_BIAS: f32 = ROUND / 4.0;

impl<L: BitLanes> Paints<L> {
    /// Returns the score of the paint that is nearest to `texel`.
    #[inline(always)]
    pub fn score(&self, texel: Rgb<L>) -> L {
        let [a, b, c, d] = &self.0;
        a.score(texel).min(b.score(texel)).min(c.score(texel).min(d.score(texel)))
    }

    /// Returns paints whose scores are higher by [`TAG_BIAS`] plus a quarter of their index. So no
    /// two scores are equal, and the lower index wins a tie.
    #[inline(always)]
    pub fn tagged(mut self) -> Self {
        for (index, Paint { constant, .. }) in self.0.iter_mut().enumerate() {
            *constant = *constant + constant.splat(TAG_BIAS + 0.25 * index as f32);
        }
        self
    }

    /// Returns the index of the [tagged](Self::tagged) paint that is nearest to `texel`.
    #[inline(always)]
    pub fn index(&self, texel: Rgb<L>) -> L::Bits {
        self.score(texel).bits() & texel[0].splat_bits(3)
    }
}
