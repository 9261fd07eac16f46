//! BC6H's 14 modes.

/// How a mode stores its endpoints.
pub struct Mode {
    /// The value of the block's first two or five bits.
    pub number: u8,
    /// The precision of the endpoints, in bits.
    pub bits: u8,
    /// The bits that red, green and blue have in each endpoint but the first. If they are fewer
    /// than `bits`, they hold a signed difference from the first endpoint.
    pub delta_bits: [u8; 3],
    /// The positions in the block of the bits that have no fixed place. These are bits 0 to 5 of
    /// the fourth endpoint's blue, and then bits 4 and 5 of the third's green, the third's blue and
    /// the fourth's green. A bit that the mode lacks has position 0.
    pub scattered: [u8; 12],
}

/// The number of modes with two regions, which come first in [`MODES`].
pub const TWO_REGION_MODES: u32 = 10;

const fn mode(number: u8, bits: u8, delta_bits: [u8; 3], scattered: [u8; 12]) -> Mode {
    Mode { number, bits, delta_bits, scattered }
}

#[rustfmt::skip]
pub static MODES: [Mode; 14] = [
    mode( 2, 11, [5, 4, 4], [50, 60, 70, 76,  0,  0,   0,  0,   0,  0,   0,  0]),
    mode( 6, 11, [4, 5, 4], [69, 60, 70, 76,  0,  0,  75,  0,   0,  0,  40,  0]),
    mode(10, 11, [4, 4, 5], [50, 69, 70, 76, 75,  0,   0,  0,  40,  0,   0,  0]),
    mode( 0, 10, [5, 5, 5], [50, 60, 70, 76,  4,  0,   2,  0,   3,  0,  40,  0]),
    mode(14,  9, [5, 5, 5], [50, 60, 70, 76, 34,  0,  24,  0,  14,  0,  40,  0]),
    mode(18,  8, [6, 5, 5], [50, 60, 23, 33, 34,  0,  24,  0,  14,  0,  13,  0]),
    mode(22,  8, [5, 6, 5], [13, 60, 70, 76, 34,  0,  24, 23,  14,  0,  40, 33]),
    mode(26,  8, [5, 5, 6], [50, 13, 70, 76, 34, 33,  24,  0,  14, 23,  40,  0]),
    mode( 1,  7, [6, 6, 6], [12, 13, 23, 32, 34, 33,  24,  2,  14, 22,   3,  4]),
    mode(30,  6, [6, 6, 6], [12, 13, 23, 32, 34, 33,  24, 21,  14, 22,  11, 31]),
    mode(15, 16, [4; 3], [0; 12]),
    mode(11, 12, [8; 3], [0; 12]),
    mode( 7, 11, [9; 3], [0; 12]),
    mode( 3, 10, [10; 3], [0; 12]),
];

impl Mode {
    /// Returns entry `index` of [`MODES`], with no bounds check that could panic.
    #[inline(always)]
    pub fn at(index: u32) -> &'static Self {
        &MODES[(index as usize).min(MODES.len() - 1)]
    }

    #[inline(always)]
    pub fn has_deltas(&self) -> bool {
        self.delta_bits[0] < self.bits
    }
}
