//! The sets of values that an endpoint can take, which are eight of ASTC's ranges.
//!
//! A value's *code* is some plain bits, with a trit or a quint above them if the number of levels
//! is not a power of two.

/// The values that one channel of an endpoint can take, from 0 to 255.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
#[expect(missing_docs, reason = "each name gives the number of values")]
pub enum EndpointRange {
    Levels12,
    Levels16,
    Levels32,
    Levels40,
    Levels48,
    Levels160,
    Levels192,
    Levels256,
}

/// The number of levels in each range, and the mean distance between those of its lower half.
static SPACINGS: [(u32, f32); 8] = [
    (12, 23.2),
    (16, 17.0),
    (32, 8.25),
    (40, 6.5),
    (48, 65.0 / 12.0),
    (160, 1.6),
    (192, 4.0 / 3.0),
    (256, 1.0),
];

/// For each range, the value of each code and the code nearest to each value.
static CODES: [[[u8; 256]; 2]; 8] = {
    let mut tables = [[[0; 256]; 2]; 8];
    let mut range = 0;
    while range < tables.len() {
        let (levels, step) = SPACINGS[range];
        let plain_bits = levels.trailing_zeros();
        let base = levels >> plain_bits;
        let mut code = 0;
        while code < levels {
            // With a trit or a quint, that is the least significant digit, and bit 0 mirrors.
            let rank = (code % (1 << plain_bits) / 2) * base + (code >> plain_bits);
            let rank = match (base, code % 2) {
                (1, _) => code,
                (_, 0) => rank,
                _ => levels - 1 - rank,
            };
            let value = level(levels, step, rank);
            tables[range][0][code as usize] = value as u8;
            let below = if rank == 0 { 0 } else { (level(levels, step, rank - 1) + value) / 2 + 1 };
            let above =
                if value == 255 { 255 } else { (value + level(levels, step, rank + 1)) / 2 };
            let mut nearby = below;
            while nearby <= above {
                tables[range][1][nearby as usize] = code as u8;
                nearby += 1;
            }
            code += 1;
        }
        range += 1;
    }
    tables
};

/// The five trits of each byte and the three quints of each seven bits, in three bits each.
static DIGITS: [[u16; 256]; 2] = {
    let mut tables = [[0; 256]; 2];
    let mut group = 0;
    while group < 256 {
        let mut place = 0;
        while place < 5 {
            tables[0][group] |= (group as u16 / 3_u16.pow(place) % 3) << (3 * place);
            if place < 3 {
                tables[1][group] |= (group as u16 / 5_u16.pow(place) % 5) << (3 * place);
            }
            place += 1;
        }
        group += 1;
    }
    tables
};

/// Returns the value at `rank` in ascending order. A range's upper half mirrors its lower half.
const fn level(levels: u32, step: f32, rank: u32) -> u32 {
    if 2 * rank < levels {
        (rank as f32 * step + EndpointRange::OFFSET) as u32
    } else {
        255 - level(levels, step, levels - 1 - rank)
    }
}

impl EndpointRange {
    /// In the lower half of every range, the specification's value at rank *n* equals
    /// *n* · [`step`](Self::step) + `OFFSET`, rounded down.
    pub const OFFSET: f32 = 0.18;

    /// Returns the number of values.
    #[inline(always)]
    pub const fn levels(self) -> u32 {
        SPACINGS[self as usize].0
    }

    /// Returns the mean distance between neighbouring values in either half of the range.
    #[inline(always)]
    pub const fn step(self) -> f32 {
        SPACINGS[self as usize].1
    }

    /// Returns the value that is nearest to the low byte of `value`.
    #[inline(always)]
    pub fn nearest(self, value: u32) -> u32 {
        self.value(self.code(value))
    }

    /// Returns the value that `code` stands for.
    #[inline(always)]
    pub fn value(self, code: u32) -> u32 {
        CODES[self as usize][0][code as usize % 256].into()
    }

    /// Returns the code whose value is nearest to the low byte of `value`.
    #[inline(always)]
    pub fn code(self, value: u32) -> u32 {
        CODES[self as usize][1][value as usize % 256].into()
    }

    /// Returns the number of plain bits in a code.
    #[inline(always)]
    pub const fn plain_bits(self) -> u32 {
        self.levels().trailing_zeros() % 32
    }

    /// Returns 3 for trits, 5 for quints, and 1 for neither.
    #[inline(always)]
    const fn base(self) -> u32 {
        self.levels() >> self.plain_bits()
    }

    /// Returns the number of bits that the trits or quints of `values` values take.
    pub(super) const fn digit_bits(self, values: u8) -> u8 {
        match self.base() {
            3 => (8 * values).div_ceil(5),
            5 => (7 * values).div_ceil(3),
            _ => 0,
        }
    }

    /// Returns the number of digits that are stored together, and their bits.
    #[inline(always)]
    fn group(self) -> (u32, u32) {
        if self.base() == 5 { (3, 7) } else { (5, 8) }
    }

    /// Spreads a block's trits or quints to three bits each.
    #[inline(always)]
    pub(super) fn unpack_digits(self, packed: u32) -> u64 {
        let (length, bits) = self.group();
        let table = &DIGITS[usize::from(length == 3)];
        let mut digits = 0;
        for group in 0..4 {
            let stored = packed >> (group * bits) & !(u32::MAX << bits);
            digits |= u64::from(table[stored as usize % 256]) << (3 * length * group);
        }
        digits
    }

    /// Reverses [`Self::unpack_digits`].
    #[inline(always)]
    pub(super) fn pack_digits(self, mut digits: u64) -> u32 {
        let (length, bits) = self.group();
        let mut packed = 0;
        let mut offset = 0;
        while digits != 0 {
            let group = digits as u32 & !(u32::MAX << (3 * length));
            let mut stored = 0;
            for place in (0..5).rev() {
                stored = stored * self.base() + (group >> (3 * place) & 7);
            }
            packed |= stored << (offset % 32);
            offset += bits;
            digits >>= 3 * length;
        }
        packed
    }
}
