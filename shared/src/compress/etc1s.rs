//! ETC1S: the subset of ETC1 that BasisLZ compresses.
//!
//! A block is an *endpoint*, which is a colour and a table of four grey offsets, and a *selector*,
//! which picks an offset for each texel. A file lists the distinct ones in two codebooks, and a
//! block's bits grow with the rarity of its entries. So the encoder minimises error plus λ times
//! bits, with the bits taken from how often each entry was used in the pass before.
//!
//! A *slice* is the colour or the alpha of an image. The blocks of all slices, levels and layers
//! take the same [steps](Step), and between steps each keeps its [`Choice`] in its own eight bytes.
//! Blocks share only integer sums and maxima, so their order within a step does not matter.

mod block;
mod classes;
mod endpoint;
mod limit;
mod link;
mod metric;
mod selectors;
mod steps;
mod tables;

use bytemuck::{NoUninit, Pod, Zeroable};

pub use self::block::Block;
pub use self::endpoint::Endpoint;
pub use self::link::{Site, link};
pub use self::selectors::{Query, SEGMENTS, search, select};
pub use self::steps::{Action, Step};
pub use self::tables::{Layout, Tables};
use super::visibility::Visibility;

/// The maximum number of entries in a codebook. Basis Universal's own encoder stays within it.
pub const MAX_ENTRIES: u32 = 16_128;

/// The encoder's parameters.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct Settings {
    /// The squared error that a bit is worth.
    pub lambda: f32,
    /// The number of slices, which is 1 or 2.
    pub slices: u32,
    /// The channel of the second slice. If it is green, the first slice holds only red.
    pub second_channel: u32,
    /// The weight of an error in luma, beside those in the channels. It is 0 for data.
    pub luma_weight: u32,
    /// How alpha affects the visibility of errors.
    pub visibility: Visibility,
}

/// A block's endpoint and selector.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(8))]
pub struct Choice {
    /// Its colour and table.
    pub endpoint: Endpoint,
    /// Two bits for each texel, which are 0 for the darkest offset and 3 for the lightest.
    pub selector: u32,
}

impl Choice {
    /// Returns the ETC1 block, as a little-endian integer.
    #[inline(always)]
    pub fn pack(self) -> u64 {
        let Self { endpoint, selector } = self;
        let color = endpoint.code(0) << 27 | endpoint.code(1) << 19 | endpoint.code(2) << 11;
        let high = color | endpoint.table() << 5 | endpoint.table() << 2 | 0b10;
        let mut low = 0;
        for texel in 0..super::TEXELS {
            let level = selector >> (2 * texel) & 3;
            let (is_negative, is_large) = (u32::from(level < 2), u32::from(level % 3 == 0));
            // ETC1 numbers the texels column by column.
            low |= (is_negative << 16 | is_large) << (texel % 4 * 4 + texel / 4);
        }
        u64::from(high.swap_bytes()) | u64::from(low.swap_bytes()) << 32
    }
}

/// Mixes the bits of `value`.
#[inline(always)]
fn hash(value: u32) -> u32 {
    let value = (value ^ value >> 16).wrapping_mul(0x9e37_79b9);
    let value = (value ^ value >> 15).wrapping_mul(0x85eb_ca6b);
    value ^ value >> 16
}

/// Returns the binary logarithm of a `value` of 1 or more, to within 0.09.
#[inline(always)]
fn log2(value: f32) -> f32 {
    (value.to_bits() >> 8) as f32 * crate::float::exp2i(-15) - 127.0
}
