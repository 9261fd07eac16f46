//! Block compression: BC1, BC3, BC4, BC5 and BC7, as the Khronos Data Format Specification defines
//! them.
//!
//! Every format stores a 4×4 block as one or more pairs of quantised endpoints, plus an index per
//! texel that selects a point on the line between them. So one [line fit](mod@line) serves all the
//! formats.
//!
//! The encoders are generic over [`Lanes`], and each SIMD lane encodes a separate block. Channel
//! values are floats from 0 to 255. Masks and encoded words are also carried in floats, as *raw
//! bits*: those are only moved or selected, never used in float arithmetic.

pub mod bc1;
pub mod bc4;
pub mod bc7;
pub mod block_grid;
mod color;
pub mod group;
pub mod line;
mod moments;
mod quantize;
pub mod visibility;

use bytemuck::NoUninit;
pub use color::ColorVec;

use self::visibility::{Importance, Visibility};
use crate::lanes::Lanes;

/// The width and height of a block, in texels.
pub const SIDE: u32 = 4;
/// The number of texels in a block. Texels are numbered row by row.
pub const TEXELS: u32 = SIDE * SIDE;

/// Read access to the texels of one block, each with `N` channels.
pub trait TexelBlock<L: Lanes, const N: usize>: Copy {
    /// Whether the texels differ in [importance](Self::importance). If they do not, the encoder
    /// minimises plain squared error, and the weighting code is compiled out.
    const IS_TRANSLUCENT: bool = false;

    /// Returns texel `number`. Coordinates outside the image are clamped to its edge.
    fn texel(self, number: u32) -> ColorVec<L, N>;
    /// Returns a mask, as raw bits, of the texels that lie inside the image. A fit ignores the
    /// others.
    fn valid_mask(self) -> L;

    /// Returns the number of rows that have a texel inside the image. An overestimate is allowed.
    ///
    /// A count that is unknown at compile time stops the compiler from unrolling the GPU's loops,
    /// which would double their register use.
    fn rows(self) -> u32;

    /// Calls `visit` with the number of each texel in the first [`Self::rows`] rows.
    #[inline(always)]
    fn for_each_texel(self, mut visit: impl FnMut(u32)) {
        for row in 0..self.rows() {
            for column in 0..SIDE {
                visit(row * SIDE + column);
            }
        }
    }

    /// Returns one channel of texel `number`.
    #[inline(always)]
    fn channel(self, number: u32, channel: u32) -> L {
        self.texel(number)[channel as usize]
    }

    /// Returns how much errors in the texel matter.
    #[inline(always)]
    fn importance(self, _number: u32) -> Importance<L> {
        Importance::uniform(self.valid_mask())
    }
}

/// A view of a block's red, green and blue channels.
#[derive(Clone, Copy)]
struct Rgb<B>(B);

impl<L: Lanes, B: TexelBlock<L, 4>> TexelBlock<L, 3> for Rgb<B> {
    const IS_TRANSLUCENT: bool = B::IS_TRANSLUCENT;

    #[inline(always)]
    fn texel(self, number: u32) -> ColorVec<L, 3> {
        let ColorVec([red, green, blue, _]) = self.0.texel(number);
        ColorVec([red, green, blue])
    }

    #[inline(always)]
    fn valid_mask(self) -> L {
        self.0.valid_mask()
    }

    #[inline(always)]
    fn rows(self) -> u32 {
        self.0.rows()
    }

    #[inline(always)]
    fn importance(self, number: u32) -> Importance<L> {
        self.0.importance(number)
    }
}

/// A view of one of a block's channels.
#[derive(Clone, Copy)]
struct SingleChannel<B>(B, u32);

impl<L: Lanes, B: TexelBlock<L, 4>> TexelBlock<L, 1> for SingleChannel<B> {
    const IS_TRANSLUCENT: bool = B::IS_TRANSLUCENT;

    #[inline(always)]
    fn texel(self, number: u32) -> ColorVec<L, 1> {
        ColorVec([self.0.channel(number, self.1)])
    }

    #[inline(always)]
    fn valid_mask(self) -> L {
        self.0.valid_mask()
    }

    #[inline(always)]
    fn rows(self) -> u32 {
        self.0.rows()
    }

    #[inline(always)]
    fn importance(self, number: u32) -> Importance<L> {
        self.0.importance(number)
    }
}

/// A block-compressed format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit)]
#[repr(u32)]
pub enum BcFormat {
    /// Colour with 1-bit alpha.
    Bc1,
    /// A BC4 block for alpha, followed by a BC1 block for colour.
    Bc3,
    /// The red channel only.
    Bc4,
    /// A BC4 block for red, followed by another for green.
    Bc5,
    /// Colour and alpha, in one of eight modes.
    Bc7,
}

impl BcFormat {
    /// Returns the size of one encoded block, in bytes.
    #[inline(always)]
    pub fn bytes(self) -> u32 {
        match self {
            Self::Bc1 | Self::Bc4 => 8,
            Self::Bc3 | Self::Bc5 | Self::Bc7 => 16,
        }
    }
}

/// The encoder's parameters. Together with a block's texels they determine the encoded bits.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct Settings {
    /// The format to encode.
    pub format: BcFormat,
    /// The effort spent on the final fits, whose results are stored.
    pub effort: line::Effort,
    /// The size of the mode and partition search. Only BC7 uses it.
    pub search: bc7::Search,
    /// How alpha affects the visibility of errors in a translucent block. In BC1, texels that fail
    /// its alpha test are encoded as transparent.
    pub visibility: Visibility,
}

impl Settings {
    /// Returns whether translucent blocks are encoded through [`visibility::Translucent`], which
    /// weights colour errors by alpha.
    #[inline(always)]
    pub fn weights_by_alpha(&self) -> bool {
        matches!(self.format, BcFormat::Bc3 | BcFormat::Bc7) && self.visibility != Visibility::DATA
    }
}

/// Encodes a block in any format except BC7. These formats have no modes to search, so one thread
/// encodes the whole block.
///
/// Returns four 32-bit words as raw bits. For an 8-byte format the last two are zero.
#[inline(always)]
pub fn encode_simple<L: Lanes>(block: impl TexelBlock<L, 4>, settings: &Settings) -> [L; 4] {
    let Settings { format, effort, visibility, .. } = *settings;
    let zero = block.valid_mask().splat(0.0);
    let (channels, has_color) = match format {
        BcFormat::Bc3 => (3..4, true),
        BcFormat::Bc4 => (0..1, false),
        BcFormat::Bc5 => (0..2, false),
        BcFormat::Bc1 | BcFormat::Bc7 => (0..0, true),
    };
    let mut earlier = [zero; 2];
    let mut last = [zero; 2];
    for channel in channels {
        earlier = last;
        last = bc4::encode(SingleChannel(block, channel), effort);
    }
    if has_color {
        let threshold = (format == BcFormat::Bc1).then_some(visibility.threshold());
        earlier = last;
        last = bc1::encode(block, effort, threshold);
    }
    let ([a, b], [c, d]) = if format.bytes() == 8 { (last, earlier) } else { (earlier, last) };
    [a, b, c, d]
}

/// Returns a mask, as raw bits, of the texels whose `channel` is below `threshold`.
#[inline(always)]
fn mask_below<L: Lanes, const N: usize>(
    block: impl TexelBlock<L, N>,
    channel: usize,
    threshold: f32,
) -> L {
    let mut sum = block.valid_mask().splat(0.0);
    for number in 0..TEXELS {
        let with_texel = sum + sum.splat((1 << number) as f32);
        sum = block.texel(number)[channel].if_less(sum.splat(threshold), with_texel, sum);
    }
    sum.map(|sum| f32::from_bits(sum as u32))
}

/// Returns bit `number` of `mask` as 0.0 or 1.0.
#[inline(always)]
fn bit<L: Lanes>(mask: L, number: u32) -> L {
    mask.map(|mask| if mask.to_bits() & (1 << number) == 0 { 0.0 } else { 1.0 })
}

/// Rounds to the nearest integer.
#[inline(always)]
fn round<L: Lanes>(value: L) -> L {
    let rounder = value.splat(crate::float::ROUND);
    value + rounder - rounder
}
