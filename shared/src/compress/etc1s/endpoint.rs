//! Endpoints.

use bytemuck::{Pod, Zeroable};

use crate::compress::etc::{INNER, OUTER};
use crate::compress::quantize::expand;

/// Five bits each of red, green and blue, and then three of the table.
#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Endpoint(u32);

/// The highest value of a channel's five bits.
pub const MAX_CODE: i32 = 31;
/// The number of the table with the largest offsets.
pub const LAST_TABLE: u32 = 7;

/// Returns the four offsets of a table, from the darkest.
#[inline(always)]
pub fn offsets(table: u32) -> [i32; 4] {
    const fn packed(values: [f32; 8]) -> u64 {
        let (mut bytes, mut index) = ([0; 8], 0);
        while index < values.len() {
            bytes[index] = values[index] as u8;
            index += 1;
        }
        u64::from_le_bytes(bytes)
    }
    let shift = 8 * (table % 8);
    let inner = (const { packed(INNER) } >> shift) as u8 as i32;
    let outer = (const { packed(OUTER) } >> shift) as u8 as i32;
    [-outer, -inner, inner, outer]
}

/// Returns one channel of the four colours for a `code`.
#[inline(always)]
pub fn paints(code: i32, [a, b, c, d]: [i32; 4]) -> [i32; 4] {
    let base = expand(code as u32, 5) as i32;
    [(base + a).max(0), (base + b).max(0), (base + c).min(255), (base + d).min(255)]
}

/// Returns the code that is nearest to a sixteenth of `sum`.
#[inline(always)]
pub fn nearest_code(sum: i32) -> i32 {
    ((sum.max(0) * MAX_CODE + 8 * 255) / (16 * 255)).min(MAX_CODE)
}

impl Endpoint {
    /// The number of different endpoints.
    pub const COUNT: u32 = 1 << 18;
    /// Stands for a block outside the image, and equals no block's endpoint.
    pub const NONE: Self = Self(u32::MAX);

    #[inline(always)]
    pub(super) fn new([red, green, blue]: [i32; 3], table: u32) -> Self {
        Self((red | green << 5 | blue << 10) as u32 | table << 15)
    }

    /// Returns a number below [`Self::COUNT`].
    #[inline(always)]
    pub fn index(self) -> u32 {
        self.0 % Self::COUNT
    }

    #[inline(always)]
    pub(super) fn code(self, channel: usize) -> u32 {
        self.0 >> (5 * channel) & 31
    }

    #[inline(always)]
    pub(super) fn table(self) -> u32 {
        self.0 >> 15 & LAST_TABLE
    }

    /// Returns each channel of the four colours.
    #[inline(always)]
    pub(super) fn palette(self) -> [[i32; 4]; 3] {
        let channel = |channel| paints(self.code(channel) as i32, offsets(self.table()));
        [channel(0), channel(1), channel(2)]
    }
}
