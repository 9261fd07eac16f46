//! ASTC compression, for the 14 two-dimensional block sizes of the LDR profile.
//!
//! A block stores one pair of endpoints for each partition, and a grid of weights that a decoder
//! interpolates to the texels. The grid's size and its number of levels make up the block's *mode*,
//! and the endpoints get the bits that the mode leaves. There are hundreds of modes, so the encoder
//! works in steps:
//!
//! 1. [`divide`] finds the channels and the partition patterns that are worth giving their own
//!    line.
//! 2. [`survey()`] estimates the error of every mode for each of those, and keeps the best
//!    candidates.
//! 3. [`fit()`] optimises the weights and endpoints of one candidate, and measures its error.
//! 4. [`pack()`] writes the bits of a fitted candidate.
//!
//! The first three are generic over [`Lanes`](crate::lanes::Lanes), with a block in each lane. The
//! lanes of a fit must agree on its [`Shape`], so a CPU sorts its candidates by shape.

mod block;
mod decimation;
mod division;
mod endpoints;
mod exact;
mod fit;
mod line;
mod pack;
mod queue;
mod regression;
mod spread;
mod survey;
pub mod tables;
mod weights;

use bytemuck::NoUninit;

pub use self::block::{Block, Memory, fit_words, survey_words};
pub use self::division::{Divisions, Search, divide};
pub use self::fit::{Candidate, Effort, Shape, fit};
pub use self::pack::{pack, pack_solid};
pub use self::queue::Queue;
pub use self::survey::{Candidates, survey};
use self::tables::Directory;
use super::group::{Shortlist, SingleThread};
use super::packed::BitLanes;
use super::visibility::Visibility;

/// The size of an encoded block, in bytes.
pub const BLOCK_BYTES: u32 = 16;
/// The maximum width and height of a block, in texels.
pub const MAX_SIDE: u32 = 12;

/// An error above that of any valid encoding, which marks one that must not be chosen.
const FORBIDDEN: f32 = 1e15;

/// The encoder's parameters. Together with a block's texels they determine the encoded bits.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct Settings {
    /// The block size, and the location of each table for it.
    pub directory: Directory,
    /// The measure of error.
    pub metric: Metric,
    /// The number of divisions and candidates.
    pub search: Search,
    /// The effort spent on each candidate.
    pub effort: Effort,
}

impl Settings {
    /// Returns whether a block is encoded with three channels. `texel` returns its RGBA8 value at a
    /// column and row.
    #[inline(always)]
    pub fn is_opaque(&self, texel: impl Fn(u32, u32) -> u32) -> bool {
        if self.metric.content != Content::Rgba {
            return self.metric.content == Content::Rgb;
        }
        let mut all = u32::MAX;
        for y in 0..self.directory.height {
            for x in 0..self.directory.width {
                all &= texel(x, y);
            }
        }
        all >> 24 == 255
    }

    /// Returns whether a block whose best fit has this `error` must also try the
    /// [finest mode](Directory::finest_mode), because its alpha may cross a bound.
    #[inline(always)]
    pub fn needs_finest_mode(&self, channels: usize, error: f32) -> bool {
        let penalty = self.metric.crossing_penalty;
        channels == 4 && penalty > 0.0 && error >= penalty
    }
}

/// How the error of a block is measured.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct Metric {
    /// How alpha affects the visibility of colour, and the bounds that alpha must not cross.
    pub visibility: Visibility,
    /// The weight of a fully visible colour channel, relative to alpha.
    pub color_weight: f32,
    /// The error of a texel whose alpha crosses a bound. It is zero if there are no bounds.
    pub crossing_penalty: f32,
    /// What the texels' channels hold.
    pub content: Content,
    /// 1 if the decoder expands the endpoints for sRGB, and otherwise 0.
    pub is_srgb: u32,
}

/// What the channels of the RGBA8 input hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit)]
#[repr(u32)]
pub enum Content {
    /// Alpha is ignored, and stored as 255.
    Rgb,
    /// All four channels are stored.
    Rgba,
    /// Red and green are the x and y of a normal. They are stored as luminance and alpha, and the
    /// error is the angle between the normals.
    Normal,
}

/// How a block's texels and channels are divided among lines through colour space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DivisionKind {
    /// One line.
    Single,
    /// One channel has a second plane of weights to itself.
    DualPlane,
    /// The texels form two partitions.
    TwoPartitions,
    /// The texels form three partitions.
    ThreePartitions,
}

impl DivisionKind {
    /// The number of kinds.
    pub const COUNT: u32 = 4;

    /// Returns the kind with this discriminant.
    #[inline(always)]
    pub fn numbered(number: u32) -> Self {
        match number {
            0 => Self::Single,
            1 => Self::DualPlane,
            2 => Self::TwoPartitions,
            _ => Self::ThreePartitions,
        }
    }

    /// Returns the number of weight planes.
    #[inline(always)]
    pub fn planes(self) -> u32 {
        1 + u32::from(self == Self::DualPlane)
    }

    /// Returns the number of partitions.
    #[inline(always)]
    pub fn partitions(self) -> u32 {
        (self as u32).max(1)
    }
}

/// Builds a sort key by replacing the lowest `bits` bits of a cost with `number`.
#[inline(always)]
fn keyed<L: BitLanes>(cost: L, number: L::Bits, bits: u32) -> L {
    let cost = cost.max(cost.splat(0.0)) + cost.splat(1.0);
    L::with_bits(cost.bits() & cost.splat_bits(u32::MAX << bits) | number)
}

/// Removes the lowest [key](keyed) from a shortlist, and returns its number.
#[inline(always)]
fn take_number<L: BitLanes>(keys: &mut Shortlist<L>, bits: u32) -> L::Bits {
    let key = keys.take(SingleThread);
    key.bits() & key.splat_bits((1 << bits) - 1)
}

/// Runs `$body` for each index below `$count`, which is a constant up to 12, with no loop. A GPU
/// keeps an array in registers only if every index is a constant.
macro_rules! unrolled {
    ($index:ident in $count:expr => $body:expr) => {
        $crate::compress::astc::for_each_index::<{ $count }>(
            #[inline(always)]
            |$index| $body,
        )
    };
}
use unrolled;

#[inline(always)]
fn for_each_index<const COUNT: usize>(mut visit: impl FnMut(usize)) {
    const { assert!(COUNT <= 12) };
    macro_rules! visit_each {
        ($($index:literal)*) => {$(
            if const { $index < COUNT } {
                visit($index);
            }
        )*};
    }
    visit_each!(0 1 2 3 4 5 6 7 8 9 10 11);
}

/// Builds a `ColorVec` from an expression for each channel.
macro_rules! color {
    ($channel:ident => $value:expr) => {
        $crate::compress::ColorVec::from_fn(
            #[inline(always)]
            |$channel| $value,
        )
    };
}
use color;
