//! The input of the encoders for BC1 to BC5, and the integer operations that they use.
//!
//! [`Lanes::map`] relies on the compiler to vectorise it, which in these short encoders it often
//! fails to do. So they name each integer instruction.

use core::num::Wrapping;
use core::ops::{Add, BitAnd, BitOr, BitXor, Shl, Shr, Sub};

use super::{SIDE, TEXELS};
use crate::bytes::byte_to_float;
use crate::float::{ROUND, inverse_sqrt, reciprocal};
use crate::lanes::Lanes;

/// Lanes of floats whose bits can be used as integers.
pub trait BitLanes: Lanes {
    /// A `u32` in each lane, with wrapping arithmetic.
    type Bits: Copy
        + Add<Output = Self::Bits>
        + Sub<Output = Self::Bits>
        + BitAnd<Output = Self::Bits>
        + BitOr<Output = Self::Bits>
        + BitXor<Output = Self::Bits>
        + Shl<usize, Output = Self::Bits>
        + Shr<usize, Output = Self::Bits>;

    /// Returns the raw bits.
    fn bits(self) -> Self::Bits;
    /// Returns the floats that have these raw bits.
    fn with_bits(bits: Self::Bits) -> Self;
    /// Converts byte `index` of each lane to a float.
    fn from_byte(bits: Self::Bits, index: u32) -> Self;
    /// Returns whether any lane has a bit set.
    fn any_bit(bits: Self::Bits) -> bool;

    /// Like [`Self::from_byte`], but an instruction shorter on a GPU if `index` is a constant.
    #[inline(always)]
    fn from_constant_byte(bits: Self::Bits, index: u32) -> Self {
        Self::from_byte(bits, index)
    }

    /// Returns `value` in every lane. `self` only selects the instruction set.
    #[inline(always)]
    fn splat_bits(self, value: u32) -> Self::Bits {
        self.splat(f32::from_bits(value)).bits()
    }

    /// Returns `then` in the lanes where `self < other`, and `otherwise` in the rest.
    #[inline(always)]
    fn bits_if_less(self, other: Self, then: Self::Bits, otherwise: Self::Bits) -> Self::Bits {
        self.if_less(other, Self::with_bits(then), Self::with_bits(otherwise)).bits()
    }

    /// Converts an integer from 0 to 65,535.
    #[inline(always)]
    fn to_integer(self) -> Self::Bits {
        (self + self.splat(ROUND)).bits() & self.splat_bits(0xffff)
    }

    /// Returns the number of bits that are set in each lane.
    #[inline(always)]
    fn count_ones(bits: Self::Bits) -> Self::Bits {
        let counts = Self::with_bits(bits).map(
            #[inline(always)]
            |lane| f32::from_bits(lane.to_bits().count_ones()),
        );
        counts.bits()
    }

    /// Applies [`inverse_sqrt`] to each lane. On a GPU that needs no branch, unlike an exact root.
    #[inline(always)]
    fn inverse_sqrt<const STEPS: usize>(self) -> Self {
        let mut estimate =
            Self::with_bits(self.splat(inverse_sqrt::<0>(0.0)).bits() - (self.bits() >> 1));
        for _ in 0..STEPS {
            estimate = estimate * (estimate * estimate).mul_add(self.times(-0.5), self.splat(1.5));
        }
        estimate
    }

    /// Applies [`reciprocal`] to each lane.
    #[inline(always)]
    fn reciprocal<const STEPS: usize>(self) -> Self {
        let mut estimate = Self::with_bits(self.splat(reciprocal::<0>(0.0)).bits() - self.bits());
        for _ in 0..STEPS {
            estimate = estimate.mul_add((-self).mul_add(estimate, self.splat(1.0)), estimate);
        }
        estimate
    }
}

impl BitLanes for f32 {
    type Bits = Wrapping<u32>;

    #[inline(always)]
    fn bits(self) -> Self::Bits {
        Wrapping(self.to_bits())
    }

    #[inline(always)]
    fn with_bits(bits: Self::Bits) -> Self {
        Self::from_bits(bits.0)
    }

    #[inline(always)]
    fn from_byte(bits: Self::Bits, index: u32) -> Self {
        byte_to_float(bits.0 >> (8 * index), 0)
    }

    #[inline(always)]
    fn from_constant_byte(bits: Self::Bits, index: u32) -> Self {
        byte_to_float(bits.0, index)
    }

    #[inline(always)]
    fn any_bit(bits: Self::Bits) -> bool {
        bits.0 != 0
    }
}

/// One value for each texel of a block.
pub type PerTexel<T> = [T; TEXELS as usize];

/// Calls `visit` with the number of each texel.
///
/// A GPU keeps an array in registers only if every index is a constant, so there the rows are
/// unrolled. A CPU has too few registers for that, and runs a loop faster than the spills. The
/// loop's length is hidden so that it stays a loop.
#[inline(always)]
pub fn for_all_texels(mut visit: impl FnMut(usize)) {
    macro_rules! visit_rows {
        ($($row:expr),*) => {$(
            visit(4 * $row);
            visit(4 * $row + 1);
            visit(4 * $row + 2);
            visit(4 * $row + 3);
        )*};
    }
    #[cfg(target_arch = "nvptx64")]
    visit_rows!(0, 1, 2, 3);
    #[cfg(not(target_arch = "nvptx64"))]
    for row in 0..core::hint::black_box(SIDE).min(SIDE) as usize {
        visit_rows!(row);
    }
}

/// Packs an integer of `BITS` bits for each texel, lowest first. Returns the upper two rows of the
/// block and the lower two.
#[inline(always)]
pub(super) fn pack_fields<L: BitLanes, const BITS: usize>(
    any: L,
    field: impl Fn(usize) -> L,
) -> [L::Bits; 2] {
    const COLUMNS: usize = SIDE as usize;
    let mut rows = [any.splat(0.0); COLUMNS];
    for_all_texels(
        #[inline(always)]
        |number| {
            if number % COLUMNS == 0 {
                rows = [rows[1], rows[2], rows[3], field(number)];
            } else {
                let place = any.splat((1 << (BITS * (number % COLUMNS))) as f32);
                rows[3] = field(number).mul_add(place, rows[3]);
            }
        },
    );
    [
        rows[0].to_integer() | rows[1].to_integer() << (BITS * COLUMNS),
        rows[2].to_integer() | rows[3].to_integer() << (BITS * COLUMNS),
    ]
}

/// Read access to one block as RGBA8 words.
pub trait PackedBlock<L: BitLanes>: Copy {
    /// Returns texel `number`. Coordinates outside the image are clamped to its edge.
    fn word(self, number: usize) -> L::Bits;
    /// Returns a mask, as raw bits, of the texels that lie inside the image.
    fn valid_mask(self) -> L;

    /// Returns one channel of texel `number`.
    #[inline(always)]
    fn channel(self, number: usize, channel: u32) -> L {
        L::from_byte(self.word(number), channel)
    }

    /// Returns whether every texel of every lane has an alpha of 255.
    #[inline(always)]
    fn is_opaque(self) -> bool {
        let mut all = self.word(0);
        for_all_texels(
            #[inline(always)]
            |number| all = all & self.word(number),
        );
        !L::any_bit(all >> 24 ^ self.valid_mask().splat_bits(255))
    }

    /// Sets each weight to 1 for a texel inside the image, and to 0 for the others.
    #[inline(always)]
    fn reset_weights(self, weights: &mut PerTexel<L>) {
        let mask = self.valid_mask();
        *weights = [mask.splat(1.0); _];
        if L::any_bit(mask.bits() ^ mask.splat_bits(0xffff)) {
            for_all_texels(
                #[inline(always)]
                |number| {
                    weights[number] = L::from_byte(mask.bits() >> number & mask.splat_bits(1), 0);
                },
            );
        }
    }
}
