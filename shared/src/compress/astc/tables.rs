//! The layout of the tables that the host computes for one block size.
//!
//! The tables share one buffer, so that a kernel needs one address. Offsets are in bytes. A *range*
//! is an index into [`RANGE_LEVELS`].

use bytemuck::{NoUninit, Pod, Zeroable};
use glam::UVec2;

use super::{DivisionKind, MAX_SIDE};
use crate::compress::packed::BitLanes;

/// The number of levels in each range of the integer sequence encoding.
pub const RANGE_LEVELS: [u32; RANGES as usize] =
    [2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 32, 40, 48, 64, 80, 96, 128, 160, 192, 256];
/// The number of ranges.
pub const RANGES: u32 = 21;
/// The number of ranges that weights can have. They are the first ones.
pub const WEIGHT_RANGES: u32 = 12;
/// The lowest range that endpoints can have.
pub const MIN_ENDPOINT_RANGE: u32 = 4;
/// The highest range in which a fit can move a weight from one end to the other, to bring alpha
/// inside its bounds.
pub const REPAIRABLE_RANGE: u32 = 3;

/// For each range, a byte that holds its number of levels minus one.
pub const STEPS: u32 = 0;
/// For each group of five trits, the byte that encodes it. The first trit is the lowest digit.
pub const TRIT_CODES: u32 = 32;
/// For each group of three quints, the byte that encodes it.
pub const QUINT_CODES: u32 = TRIT_CODES + 256;
/// The endpoint values from 0 to 255.
pub const ENDPOINT_LEVELS: Levels = Levels { start: QUINT_CODES + 128, values: 256 };
/// The weights from 0 to 64.
pub const WEIGHT_LEVELS: Levels = Levels { start: ENDPOINT_LEVELS.end(RANGES), values: 66 };
/// For each range and weight, a byte with the level below it. Those above follow.
pub const WEIGHT_NEIGHBOURS: u32 = WEIGHT_LEVELS.end(WEIGHT_RANGES);
/// The distance between two ranges in [`WEIGHT_NEIGHBOURS`].
pub const NEIGHBOUR_STRIDE: u32 = 2 * WEIGHT_LEVELS.values;
/// The end of the tables that are the same for every block size.
pub const FIXED_BYTES: u32 = WEIGHT_NEIGHBOURS + WEIGHT_RANGES * NEIGHBOUR_STRIDE;

/// The number of bits in a mode's number.
pub const MODE_BITS: u32 = 11;
/// The number of bits in a partition pattern's number.
pub const PATTERN_BITS: u32 = 10;
/// The number of partition patterns that are stored, and compared, together.
pub const PATTERN_GROUP: u32 = 8;
/// The size of one vector of a basis, which is padded with zeros.
pub const BASIS_VECTOR_BYTES: u32 = 4 * MAX_SIDE;

/// Read access to the tables.
pub trait Table: Copy {
    /// Returns the value at `offset`, which is a multiple of its size.
    fn read<T: Pod>(self, offset: u32) -> T;

    /// Returns the byte at `offset`.
    #[inline(always)]
    fn byte(self, offset: u32) -> u32 {
        self.read::<u8>(offset).into()
    }

    /// Returns the byte at each lane's offset, which is rounded to an integer below 65,536.
    #[inline(always)]
    fn bytes<L: BitLanes>(self, offsets: L) -> L {
        let bytes = L::with_bits(offsets.to_integer()).map(
            #[inline(always)]
            |offset| f32::from_bits(self.byte(offset.to_bits() & 0xffff)),
        );
        L::from_byte(bytes.bits(), 0)
    }

    /// Returns the word at `offset(index)`, for each lane's index.
    #[inline(always)]
    fn words<L: BitLanes>(self, indices: L::Bits, offset: impl Fn(u32) -> u32) -> L {
        L::with_bits(indices).map(
            #[inline(always)]
            |index| self.read(offset(index.to_bits())),
        )
    }
}

/// The quantisation tables for weights or for endpoints. For each range they hold the level nearest
/// to each half-unit interval, and then the integer that encodes each level.
#[derive(Clone, Copy)]
pub struct Levels {
    start: u32,
    /// The number of values, rounded up to an even number.
    pub values: u32,
}

impl Levels {
    /// Returns the offset of a range's nearest levels.
    #[inline(always)]
    pub const fn nearest(self, range: u32) -> u32 {
        self.start + 3 * self.values * range
    }

    /// Returns the offset of a range's integers.
    #[inline(always)]
    pub const fn codes(self, range: u32) -> u32 {
        self.nearest(range) + 2 * self.values
    }

    const fn end(self, ranges: u32) -> u32 {
        self.nearest(ranges)
    }

    /// Returns the level of each lane's `range` that is nearest to `value`, which must lie between
    /// the lowest level and the highest.
    #[inline(always)]
    pub(super) fn quantize<L: BitLanes>(self, table: impl Table, range: L, value: L) -> L {
        // Subtracting a half makes the offset round down. Each range starts at an even offset, so
        // the tie at zero stays inside it.
        let stride = range.splat((3 * self.values) as f32);
        let start = range.mul_add(stride, range.splat(self.start as f32 - 0.5));
        table.bytes(value.mul_add(value.splat(2.0), start))
    }
}

/// The block size, and the offsets of the tables that depend on it.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct Directory {
    /// The width of a block, in texels.
    pub width: u32,
    /// The height of a block, in texels.
    pub height: u32,
    /// The offset of the [grids](Grid), which are sorted by width.
    pub grids: u32,
    /// The number of grids.
    pub grid_count: u32,
    /// For each axis, the offset of an orthonormal basis for each grid size from 2 up. The first
    /// vectors of a basis span what that many weights can represent.
    pub bases: [u32; 2],
    /// The modes for blocks with three channels.
    pub opaque_modes: Modes,
    /// The modes for blocks with four channels.
    pub alpha_modes: Modes,
    /// The offset of the [patterns](Patterns) with two partitions, and of those with three.
    pub patterns: u32,
    /// The number of the four-channel mode that has the most weights.
    pub finest_mode: u32,
}

impl Directory {
    /// Returns the width and height of a block.
    #[inline(always)]
    pub fn size(&self) -> UVec2 {
        UVec2::new(self.width, self.height)
    }

    /// Returns the number of texels in a block.
    #[inline(always)]
    pub fn texels(&self) -> u32 {
        self.width * self.height
    }

    /// Returns the number of words in a mask that has a bit for each texel.
    #[inline(always)]
    pub fn mask_words(&self) -> u32 {
        self.texels().div_ceil(32)
    }

    /// Returns grid `number`.
    #[inline(always)]
    pub fn grid(&self, table: impl Table, number: u32) -> Grid {
        let [width, height, taps, infill] = table.read(self.grids + 16 * number);
        Grid { width, height, taps, infill }
    }

    /// Returns the modes for blocks with `C` channels.
    #[inline(always)]
    pub fn modes<const C: usize>(&self) -> Modes {
        if C == 3 { self.opaque_modes } else { self.alpha_modes }
    }

    /// Returns the patterns for `kind`, which must have several partitions.
    #[inline(always)]
    pub fn patterns(&self, table: impl Table, kind: DivisionKind) -> Patterns {
        let [groups, masks, seeds, masks_per_pattern] =
            table.read(self.patterns + 16 * (kind.partitions() - 2));
        Patterns { groups, masks, seeds, masks_per_pattern }
    }
}

/// A grid of weights.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Grid {
    /// The number of weights in a row.
    pub width: u32,
    /// The number of rows.
    pub height: u32,
    /// The offset of the [taps](Tap) that list the texels under each weight, in groups of four.
    pub taps: u32,
    /// The offset of the four taps that list the weights over each texel.
    pub infill: u32,
}

impl Grid {
    /// Returns the number of weights in one plane.
    #[inline(always)]
    pub fn weights(self) -> u32 {
        self.width * self.height
    }
}

/// One term of the interpolation between weights and texels: a factor from 0 to 16, whose lowest
/// bits are replaced by the number of a texel or a weight.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Tap(pub f32);

impl Tap {
    /// The flag above the number, which has room for every texel of the largest block.
    const LAST: u32 = (MAX_SIDE * MAX_SIDE).next_power_of_two();

    /// Creates a tap. `is_last` marks the taps in a weight's last group.
    pub fn new(factor: u32, number: u32, is_last: bool) -> Self {
        // A subnormal number would be slow on some CPUs.
        let factor = (factor as f32).max(crate::float::exp2i(-30));
        Self(f32::from_bits(factor.to_bits() | number | if is_last { Self::LAST } else { 0 }))
    }

    #[inline(always)]
    pub(super) fn read_four(table: impl Table, offset: u32) -> [Self; 4] {
        let [a, b, c, d] = table.read(offset);
        [Self(a), Self(b), Self(c), Self(d)]
    }

    #[inline(always)]
    pub(super) fn number(self) -> u32 {
        self.0.to_bits() & (Self::LAST - 1)
    }

    #[inline(always)]
    pub(super) fn is_last(self) -> bool {
        self.0.to_bits() & Self::LAST != 0
    }
}

/// The offsets of a list of modes, which is sorted by kind.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct Modes {
    /// The number of modes.
    pub count: u32,
    /// The offset of each [`Mode`].
    pub modes: u32,
    /// The offset of each mode's [`ModeNoise`].
    pub noise: u32,
    /// The offset of two words for each kind: the number of its first mode, and that after its
    /// last.
    pub lists: u32,
}

impl Modes {
    /// Returns mode `number`.
    #[inline(always)]
    pub fn mode(self, table: impl Table, number: u32) -> Mode {
        let [fields, endpoint_ranges] = table.read(self.offset(number));
        Mode { fields, endpoint_ranges }
    }

    #[inline(always)]
    pub(super) fn offset(self, number: u32) -> u32 {
        self.modes + size_of::<Mode>() as u32 * number
    }
}

/// A grid and a range of weights, for one kind of block.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Mode {
    fields: u32,
    /// Byte *n* is the range of the endpoints if a partition has *n* + 1 pairs of values. A range
    /// below [`MIN_ENDPOINT_RANGE`] means that they do not fit.
    pub endpoint_ranges: u32,
}

impl Mode {
    /// The byte of a mode's first word that holds its range of weights.
    pub(super) const WEIGHT_RANGE_BYTE: u32 = 3;

    /// Creates a mode. `bits` is the block mode field that encodes it.
    pub fn new(
        bits: u32,
        kind: DivisionKind,
        grid: u32,
        weight_range: u32,
        ranges: [u8; 4],
    ) -> Self {
        let fields = bits | (kind as u32) << 14 | grid << 16 | weight_range << 24;
        Self { fields, endpoint_ranges: u32::from_le_bytes(ranges) }
    }

    #[inline(always)]
    pub(super) fn bits(self) -> u32 {
        self.fields & 0x7ff
    }

    #[inline(always)]
    pub(super) fn kind(self) -> DivisionKind {
        DivisionKind::numbered(self.fields >> 14 & 3)
    }

    #[inline(always)]
    pub(super) fn grid(self) -> u32 {
        self.fields >> 16 & 0xff
    }

    #[inline(always)]
    pub(super) fn weight_range(self) -> u32 {
        self.fields >> 24
    }

    /// Returns a number that is the same for all modes of one [`Shape`](super::Shape).
    #[inline(always)]
    pub fn shape_number(self) -> u32 {
        self.fields >> 14 & 0x3ff
    }
}

/// The expected quantisation error of a mode.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ModeNoise {
    /// The mean squared error of a texel's weight, on a scale from 0 to 1.
    pub weights: f32,
    /// The squared step between endpoint values, in the luminance, base-and-scale and direct
    /// formats.
    pub endpoints: [f32; 3],
}

/// The distinct ways to divide a block into some number of partitions.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Patterns {
    /// The number of groups of [`PATTERN_GROUP`] patterns.
    pub groups: u32,
    /// The offset of the masks, as words that are ordered by group, mask, word and pattern. A
    /// pattern's masks select the texels of partitions 1, 2 and 0.
    pub masks: u32,
    /// The offset of each pattern's partition index, as a word.
    pub seeds: u32,
    /// 3 for three partitions. For two it is 1, because the other mask is the complement.
    pub masks_per_pattern: u32,
}

impl Patterns {
    /// Returns `pattern`, or the last pattern if there is no such one. See [`Queue`](super::Queue).
    #[inline(always)]
    pub(super) fn limit(self, pattern: u32) -> u32 {
        pattern.min(self.groups * PATTERN_GROUP - 1)
    }

    /// Returns the offset of one word of a pattern's mask. A mask has `words` words.
    #[inline(always)]
    pub fn offset(self, pattern: u32, mask: u32, word: u32, words: u32) -> u32 {
        let row = (pattern / PATTERN_GROUP * self.masks_per_pattern + mask) * words + word;
        self.masks + 4 * (row * PATTERN_GROUP + pattern % PATTERN_GROUP)
    }
}
