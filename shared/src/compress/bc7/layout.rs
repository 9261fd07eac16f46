//! What each of BC7's modes holds, and where in its 128 bits.

use super::partitions::Subset;
use crate::compress::TEXELS;

/// A row of the specification's table of modes. Each field but the first is a count of bits.
#[derive(Clone, Copy)]
#[repr(align(8))]
struct Mode {
    subsets: u8,
    /// The partition, or else the rotation and the index selection.
    variant: u8,
    color: u8,
    alpha: u8,
    /// For each subset: one for each end, or one for both.
    parity: u8,
    index: u8,
    second_index: u8,
}

const fn mode([subsets, variant, color, alpha, parity, index, second_index]: [u8; 7]) -> Mode {
    Mode { subsets, variant, color, alpha, parity, index, second_index }
}

static MODES: [Mode; 8] = [
    mode([3, 4, 4, 0, 2, 3, 0]),
    mode([2, 6, 6, 0, 1, 3, 0]),
    mode([3, 6, 5, 0, 0, 2, 0]),
    mode([2, 6, 7, 0, 2, 2, 0]),
    mode([1, 3, 5, 6, 0, 2, 3]),
    mode([1, 2, 7, 8, 0, 2, 2]),
    mode([1, 0, 7, 7, 2, 4, 0]),
    mode([2, 6, 5, 5, 2, 2, 0]),
];

/// A mode, times 64, plus its variant.
#[derive(Clone, Copy)]
pub struct Candidate(pub u32);

/// One of a candidate's lines: a subset, or in modes 4 and 5 the three channels or the one that is
/// apart.
#[derive(Clone, Copy)]
pub struct Part {
    candidate: Candidate,
    number: u32,
    subset: Subset,
    /// A bit for each of its channels.
    pub channels: u32,
    /// The bits of a channel of an end, with any P-bit.
    pub precision: u32,
    /// How many P-bits it has.
    pub parity: u32,
    pub index_bits: u32,
    has_second_indices: bool,
}

impl Candidate {
    pub const fn new(mode: u32, variant: u32) -> Self {
        Self(mode << 6 | variant)
    }

    #[inline(always)]
    fn number(self) -> u32 {
        self.0 >> 6 & 7
    }

    #[inline(always)]
    fn mode(self) -> Mode {
        MODES[self.number() as usize]
    }

    #[inline(always)]
    fn variant(self) -> u32 {
        self.0 & 63
    }

    #[inline(always)]
    fn is_split(self) -> bool {
        self.number() & 6 == 4
    }

    /// The channel that is stored in alpha's place.
    #[inline(always)]
    fn apart(self) -> u32 {
        if self.is_split() { (self.variant() + 3) & 3 } else { 3 }
    }

    #[inline(always)]
    pub fn has_alpha(self) -> bool {
        self.number() >= 4
    }

    /// How many parts it has.
    #[inline(always)]
    pub fn parts(self) -> u32 {
        u32::from(self.mode().subsets) + u32::from(self.is_split())
    }

    /// One past the last has no texels.
    #[inline(always)]
    pub fn part(self, number: u32) -> Part {
        let (mode, is_split) = (self.mode(), self.is_split());
        let is_apart = is_split && number == 1;
        let [first, second, third] = Subset::all(mode.subsets.into(), self.variant());
        let has_second_indices = is_split && is_apart != (self.variant() & 4 != 0);
        let all = if self.has_alpha() { 0b1111 } else { 0b0111 };
        Part {
            candidate: self,
            number: if is_apart { 0 } else { number },
            subset: if number == 0 || is_apart {
                first
            } else if number == 1 {
                second
            } else {
                third
            },
            channels: if is_apart {
                1 << self.apart()
            } else {
                all ^ u32::from(is_split) << self.apart()
            },
            precision: u32::from(
                if is_apart { mode.alpha } else { mode.color } + mode.parity.min(1),
            ),
            parity: mode.parity.into(),
            index_bits: if has_second_indices { mode.second_index } else { mode.index }.into(),
            has_second_indices,
        }
    }
}

impl Part {
    #[inline(always)]
    pub fn texels(&self) -> u32 {
        self.subset.texels()
    }

    /// The block's header and this part's fields, from its ends as RGBA bytes and a nibble for each
    /// texel.
    #[inline(always)]
    pub fn bits(&self, [mut first, mut second]: [u32; 2], mut nibbles: u64) -> u128 {
        let (Self { candidate, number, precision, parity, index_bits, .. }, mode) =
            (*self, self.candidate.mode());
        let last = (1 << index_bits) - 1;
        if nibbles >> (4 * self.subset.anchor()) & last > last / 2 {
            (first, second, nibbles) = (second, first, nibbles ^ (last * 0x1111_1111_1111_1111));
        }
        let mut bits = u128::from((candidate.variant() << 1 | 1) << candidate.number());
        let (subsets, start) =
            (u32::from(mode.subsets), candidate.number() + 1 + u32::from(mode.variant));

        let (width, channel_bits) =
            (precision - parity.min(1), 2 * subsets * u32::from(mode.color));
        for channel in 0..4 {
            let code = |end: u32| (end >> (8 * channel) & 0xff) >> (8 - width);
            let place = if channel == candidate.apart() {
                3
            } else if channel == 3 {
                candidate.apart()
            } else {
                channel
            };
            let pair = (code(first) | code(second) << width) * (self.channels >> channel & 1);
            bits |= u128::from(pair) << (start + place * channel_bits + 2 * number * width);
        }
        let start = start + 3 * channel_bits + 2 * subsets * u32::from(mode.alpha);
        let odd = |end: u32| end >> (8 - precision) & 1;
        bits |= u128::from((odd(first) | odd(second) << 1) & ((1 << parity) - 1))
            << (start + number * parity);

        let [_, one, other] = Subset::all(subsets, candidate.variant());
        let (anchors, mut indices, mut place) = (1 | 1 << one.anchor() | 1 << other.anchor(), 0, 0);
        for texel in 0..TEXELS {
            indices |=
                ((nibbles >> (4 * texel) & last) * u64::from(self.texels() >> texel & 1)) << place;
            place += index_bits - (anchors >> texel & 1);
        }
        let skipped = if self.has_second_indices { TEXELS * u32::from(mode.index) - 1 } else { 0 };
        bits | u128::from(indices) << (start + subsets * parity + skipped)
    }
}
