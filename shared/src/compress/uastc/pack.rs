//! Collects the lines of a block's fit, and packs them into its bits.

use super::candidates::Candidate;
use super::coding::Coding;
use super::layout::SOLID_COLOR_OFFSET;
use crate::compress::line::{LineCoding, LineFit};
use crate::compress::packed::BitLanes;
use crate::compress::{ColorVec, SIDE, TEXELS, TexelBlock};

/// An encoding of a whole block. A *part* is one of its subsets, or one of its planes.
#[derive(Clone, Copy)]
pub struct BlockFit<L> {
    pub cost: L,
    /// A [`Candidate`], as raw bits.
    candidate: L,
    /// The first endpoint of each part and the second, as the raw bits of RGBA8.
    endpoints: [ColorVec<L, 3>; 2],
    /// The [indices](LineFit::indices) of each plane.
    indices: [ColorVec<L, 4>; 2],
}

impl<L: BitLanes> BlockFit<L> {
    /// Returns a fit with no lines yet. `alpha` is that of a block whose lines leave it out, or 0.
    #[inline(always)]
    pub fn empty(candidate: L, alpha: L) -> Self {
        let zero = alpha.splat(0.0);
        Self {
            cost: zero,
            candidate,
            endpoints: [ColorVec::splat(L::with_bits(alpha.to_integer() << 24)); 2],
            indices: [ColorVec::splat(zero); 2],
        }
    }

    /// Returns the solid block of the first texel's colour. Its cost is 0 if every texel has that
    /// colour, and otherwise prohibitive.
    #[inline(always)]
    pub fn solid(block: impl TexelBlock<L>) -> Self {
        let color = block.texel(0);
        let zero = color[0].splat(0.0);
        let mut error = zero;
        block.for_each_texel(
            #[inline(always)]
            |number| {
                let difference = block.texel(number) - color;
                error = difference.dot_add(difference, error);
            },
        );
        Self {
            cost: zero.if_less(error, zero.splat(f32::MAX), zero),
            endpoints: [ColorVec::splat(L::with_bits(to_rgba8(color))); 2],
            ..Self::empty(zero.splat(f32::from_bits(Candidate::SOLID.0)), zero)
        }
    }

    /// Adds the line of one part, in a mode with this many `planes`.
    #[inline(always)]
    pub fn add(&mut self, part: u32, planes: L, line: &LineFit<L>) {
        for end in 0..2 {
            let (old, word) = (self.endpoints[end], to_rgba8(line.endpoints[end]));
            self.endpoints[end] = ColorVec::from_fn(
                #[inline(always)]
                |slot| match slot as u32 == part {
                    true => L::with_bits(old[slot].bits() | word),
                    false => old[slot],
                },
            );
        }
        let one = planes.splat(1.0);
        let in_second_plane = (planes - one).times(part as f32);
        self.indices = [
            line.indices.mul_add(one - in_second_plane, self.indices[0]),
            line.indices.mul_add(in_second_plane, self.indices[1]),
        ];
    }

    /// Selects the fit with the lower cost in each lane. A tie keeps `self`.
    #[inline(always)]
    pub fn better_of(&self, other: &Self) -> Self {
        let (new, old) = (other.cost, self.cost);
        Self {
            cost: new.min(old),
            candidate: new.if_less(old, other.candidate, self.candidate),
            endpoints: [
                other.endpoints[0].where_less(new, old, self.endpoints[0]),
                other.endpoints[1].where_less(new, old, self.endpoints[1]),
            ],
            indices: [
                other.indices[0].where_less(new, old, self.indices[0]),
                other.indices[1].where_less(new, old, self.indices[1]),
            ],
        }
    }

    /// Returns the block's four 32-bit words as raw bits.
    #[inline(always)]
    pub fn pack(&self) -> [L; 4] {
        let [ColorVec([a, b, c]), ColorVec([d, e, f])] = self.endpoints;
        let [ColorVec([g, h, i, j]), ColorVec([k, l, m, n])] = self.indices;
        L::lanewise(
            [self.candidate, a, b, c, d, e, f, g, h, i, j, k, l, m, n],
            #[inline(always)]
            |[candidate, a, b, c, d, e, f, g, h, i, j, k, l, m, n]| {
                let pair = |first: f32, second: f32| [first.to_bits(), second.to_bits()];
                let endpoints = [pair(a, d), pair(b, e), pair(c, f)];
                let planes = [join_rows([g, h, i, j]), join_rows([k, l, m, n])];
                let block = pack(Candidate(candidate.to_bits()), endpoints, planes);
                let word = |index: u32| f32::from_bits((block >> (32 * index)) as u32);
                [word(0), word(1), word(2), word(3)]
            },
        )
    }
}

const INDEX_BITS: u32 = <Coding<f32>>::INDEX_BITS;

#[inline(always)]
fn to_rgba8<L: BitLanes>(ColorVec([red, green, blue, alpha]): ColorVec<L, 4>) -> L::Bits {
    let base = red.splat(256.0);
    green.mul_add(base, red).to_integer() | alpha.mul_add(base, blue).to_integer() << 16
}

#[inline(always)]
fn join_rows([a, b, c, d]: [f32; 4]) -> u128 {
    let row = |indices: f32, row: u32| u128::from(indices as u32) << (row * SIDE * INDEX_BITS);
    row(a, 0) | row(b, 1) | row(c, 2) | row(d, 3)
}

/// Packs the endpoints of each part and the indices of each plane. A part whose anchor has an index
/// in the upper half is reversed.
#[inline(always)]
fn pack(candidate: Candidate, mut endpoints: [[u32; 2]; 3], planes: [u128; 2]) -> u128 {
    let mode = candidate.mode();
    if mode.is_solid() {
        return u128::from(mode.code) | u128::from(endpoints[0][0]) << SOLID_COLOR_OFFSET;
    }
    let has_two_planes = mode.planes == 2;
    let selector = u64::from(candidate.selector()) << (mode.selector_offset % 64);
    let mut block = u128::from(u64::from(mode.code) | selector);
    // The texels whose indices are reversed, with those of the second plane in the high half.
    let mut reversed = 0;
    let mut pair = [0; 2];
    for part in 0..u32::from(mode.subsets * mode.planes) {
        let [texels, channels] = candidate.part(part);
        let is_second_plane = has_two_planes && part == 1;
        let plane = if is_second_plane { planes[1] } else { planes[0] };
        let anchor =
            (plane >> (texels.trailing_zeros() * INDEX_BITS % 128)) as u32 & mode.max_index();
        let [mut first, mut second] = endpoints[0];
        if 2 * anchor > mode.max_index() {
            (first, second) = (second, first);
            reversed |= if is_second_plane { texels << TEXELS } else { texels };
        }
        pair = [pair[0] & !channels | first & channels, pair[1] & !channels | second & channels];
        block = mode.with_endpoints(block, if has_two_planes { 0 } else { part }, pair);
        endpoints = [endpoints[1], endpoints[2], endpoints[0]];
    }
    let mut indices = 0;
    for weight in (0..TEXELS * u32::from(mode.planes)).rev() {
        let (texel, plane) = if has_two_planes { (weight / 2, weight % 2) } else { (weight, 0) };
        let index =
            (if plane == 1 { planes[1] } else { planes[0] } >> (texel * INDEX_BITS % 128)) as u32;
        let is_reversed = reversed >> ((plane * TEXELS + texel) % 32) & 1 != 0;
        let index = if is_reversed { !index } else { index } & mode.max_index();
        indices = indices << (mode.weight_bits % 8) | u128::from(index);
    }
    mode.with_indices(block, indices)
}
