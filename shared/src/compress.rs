//! Block compression, to the formats that the Khronos Data Format Specification defines.
//!
//! The BC formats store a 4×4 block as one or more pairs of quantised endpoints, plus an index per
//! texel that selects a point on the line between them. BC7 and [`uastc`] share [a fit](mod@line)
//! for that line, which takes a mode as data. [`bc6h`] has its own, and BC1 to BC5 share a leaner
//! one, in `palette`. [`astc`], [`etc`] and [`etc1s`] store colours in other ways. [`rdo`] revises
//! finished blocks so that they compress better.
//!
//! The encoders are generic over [`Lanes`], and each SIMD lane encodes a separate block. An 8-bit
//! channel is a float from 0 to 255. Masks and encoded words are also carried in floats, as *raw
//! bits*: those are only moved or selected, never used in float arithmetic.

pub mod astc;
mod bc1;
mod bc4;
pub mod bc6h;
pub mod bc7;
pub mod block_grid;
mod color;
pub mod etc;
pub mod etc1s;
pub mod group;
pub mod line;
mod moments;
pub mod packed;
mod palette;
mod quantize;
pub mod rdo;
pub mod uastc;
pub mod visibility;

use bytemuck::NoUninit;
pub use color::ColorVec;

use self::bc1::AlphaUse;
use self::packed::{BitLanes, PackedBlock};
use self::palette::PaletteFitter;
use self::visibility::{Importance, Visibility};
use crate::lanes::Lanes;

/// The width and height of a block, in texels.
pub const SIDE: u32 = 4;
/// The number of texels in a block. Texels are numbered row by row.
pub const TEXELS: u32 = SIDE * SIDE;

/// Read access to the texels of one BC7 block.
pub trait TexelBlock<L: Lanes>: Copy {
    /// Whether the texels differ in [importance](Self::importance). If they do not, the encoder
    /// minimises plain squared error, and the weighting code is compiled out.
    const IS_TRANSLUCENT: bool = false;
    /// The number of channels to fit. It is 3 if the block's alpha is known to be all 0 or all 255,
    /// which gives the same bits with the code for alpha compiled out.
    const CHANNELS: usize = 4;

    /// Returns texel `number`. Coordinates outside the image are clamped to its edge.
    fn texel(self, number: u32) -> ColorVec<L, 4>;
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

    /// Returns how much errors in the texel matter.
    #[inline(always)]
    fn importance(self, _number: u32) -> Importance<L> {
        Importance::uniform(self.valid_mask())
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
    /// Returns whether translucent blocks have their colour errors weighted by alpha.
    #[inline(always)]
    pub fn weights_by_alpha(&self) -> bool {
        matches!(self.format, BcFormat::Bc3 | BcFormat::Bc7) && self.visibility != Visibility::DATA
    }
}

/// The working memory of [`encode_simple`]. Reusing it saves a CPU from clearing it for each block.
pub struct Workspace<L> {
    color: PaletteFitter<L, 3>,
    channel: PaletteFitter<L, 1>,
}

impl<L: BitLanes> Workspace<L> {
    /// Creates a workspace. `any` only selects the instruction set.
    #[inline(always)]
    pub fn new(any: L) -> Self {
        Self { color: PaletteFitter::new(any), channel: PaletteFitter::new(any) }
    }
}

/// Encodes a block in any format except BC7. These formats have no modes to search, so one thread
/// encodes the whole block.
///
/// `weights_by_alpha` is [`Settings::weights_by_alpha`]. For a block that is not
/// [translucent](visibility::is_translucent) it makes no difference, so a kernel can pass a
/// constant.
///
/// Returns four 32-bit words as raw bits. For an 8-byte format the last two are zero.
#[inline(always)]
pub fn encode_simple<L: BitLanes>(
    block: impl PackedBlock<L>,
    workspace: &mut Workspace<L>,
    settings: &Settings,
    weights_by_alpha: bool,
) -> [L; 4] {
    let Settings { format, effort, visibility, .. } = *settings;
    let zero = block.valid_mask().splat(0.0);
    let has_color = matches!(format, BcFormat::Bc1 | BcFormat::Bc3);
    let has_alpha = has_color && !block.is_opaque();
    let weighting = (weights_by_alpha && has_alpha).then_some(&visibility);
    let mut earlier = [zero.bits(); 2];
    let mut last = [zero.bits(); 2];
    let channels = match format {
        BcFormat::Bc3 if has_alpha => 3..4,
        BcFormat::Bc3 => {
            last = [zero.splat_bits(bc4::ALL_255[0]), zero.splat_bits(bc4::ALL_255[1])];
            0..0
        }
        BcFormat::Bc4 => 0..1,
        BcFormat::Bc5 => 0..2,
        BcFormat::Bc1 | BcFormat::Bc7 => 0..0,
    };
    for channel in channels {
        earlier = last;
        last = bc4::encode(block, &mut workspace.channel, channel, effort, weighting);
    }
    if has_color {
        let is_bc1 = format == BcFormat::Bc1;
        let alpha = match is_bc1 {
            true => visibility.alpha_test().filter(|_| has_alpha).map(AlphaUse::Tested),
            false => weighting.map(AlphaUse::Weighted),
        };
        earlier = last;
        last = bc1::encode(block, &mut workspace.color, effort, alpha, is_bc1);
    }
    let ([a, b], [c, d]) = if format.bytes() == 8 { (last, earlier) } else { (earlier, last) };
    [L::with_bits(a), L::with_bits(b), L::with_bits(c), L::with_bits(d)]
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

#[inline(always)]
fn abs<L: BitLanes>(value: L) -> L {
    L::with_bits(value.bits() & value.splat_bits(u32::MAX >> 1))
}
