//! A separable filter as tables, and the order of its sums.
//!
//! Along one axis, *positions* run on past the image's edges, and a table gives the texel that each
//! wraps to. Outputs come in *groups* of four. A group has a window of positions, in whole
//! *batches* of four, and at each of them a weight for each output, zero where the output does not
//! reach. So one read of a texel feeds four sums.
//!
//! Each sum starts at zero and takes its positions in order, one FMA each.

mod coding;
pub mod floor;

use bytemuck::{Pod, Zeroable};
pub use coding::{AlphaSteps, Decoder, Encoder, codec};

use crate::float::Float;

/// The outputs in a group.
pub const GROUP: u32 = 4;
/// The positions in a batch.
pub const BATCH: u32 = 4;

/// A filter with more taps is *long*: the roundings of one running sum would add up to a 16-bit
/// code.
pub const SHORT_TAPS: usize = 97;
/// A long filter [banks](bank) its sums each time that it has taken this many batches.
pub const CHUNK: u32 = 8;

/// The threads of a block that makes both passes, and the positions across that it holds.
pub const TILE_THREADS: u32 = 256;
/// The rows that such a block holds between its passes.
pub const TILE_ROWS: u32 = 2 * GROUP;
/// The most taps for which there is a kernel that needs the same weights in every output.
pub const EVEN_TAPS: usize = 33;
/// The threads of a block that makes one pass.
pub const LINE_THREADS: u32 = 128;

/// One position's weight in each output of a group.
pub type Weights = [f32; GROUP as usize];

/// A group's window. None of its fields ever moves back from one group to the next.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Window {
    /// Its first batch.
    pub start: u32,
    /// The batch after its last.
    pub end: u32,
    /// The place of its first position in the table of [`Weights`].
    pub weights: u64,
}

/// `sum` with one more tap.
///
/// Zero times infinity is NaN, which would spread past the filter's reach. But it shows in every
/// sum of the group, so a back end looks at one, and if that is not finite does the group again,
/// `CAREFUL`. Otherwise the two differ only in the sign of a zero, which [`Encoder`] drops.
#[inline(always)]
pub fn add_tap<const CAREFUL: bool>(sum: f32, weight: f32, value: f32) -> f32 {
    if CAREFUL && weight == 0.0 { sum } else { weight.fma(value, sum) }
}

/// Moves `sum` into `total`. What that rounds away stays, as the start of the next chunk's sum.
#[inline(always)]
pub fn bank(total: &mut f32, sum: &mut f32) {
    let new = *total + *sum;
    *sum = if new.is_finite() { *sum - (new - *total) } else { 0.0 };
    *total = new;
}
