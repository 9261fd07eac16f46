//! ETC2 and EAC, as the Khronos Data Format Specification defines them.
//!
//! A colour block has one of five modes. The encoder fits each, and keeps the one of least error.
//!
//! | Module | Modes | Suits |
//! |---|---|---|
//! | `etc1` | Individual and differential | Changes of brightness |
//! | `two_colors` | T and H | Edges between two hues |
//! | `planar` | Planar | Gradients |
//!
//! The fits compare *scores*. A score is the weighted squared error minus the weighted sum of the
//! texels' squares, which is the same for every encoding of those texels.
//!
//! Alpha and the 11-bit channels are blocks of their own, which `eac` fits.

mod eac;
mod etc1;
mod layout;
pub(super) mod paints;
mod planar;
mod texels;
mod two_colors;

use bytemuck::NoUninit;

pub use self::eac::ChannelSearch;
pub(super) use self::eac::tables::OFFSETS;
pub(super) use self::etc1::DELTAS;
pub use self::etc1::SubblockSearch;
pub(super) use self::etc1::subblock::{INNER, OUTER};
use self::texels::Texels;
pub use self::two_colors::TwoColorSearch;
use super::ColorVec;
use super::packed::{BitLanes, PackedBlock};
use super::visibility::Visibility;
use crate::storage::Sample;

/// A format of the ETC2 family.
#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit)]
#[repr(u32)]
pub enum EtcFormat {
    /// Colour, from RGBA8.
    Rgb,
    /// Colour with 1-bit alpha, from RGBA8.
    Rgba1,
    /// An EAC block for alpha followed by a block for colour, from RGBA8.
    Rgba,
    /// An 11-bit EAC block, from 8-bit or 16-bit values.
    R11,
    /// An 11-bit EAC block for red followed by another for green.
    Rg11,
}

impl EtcFormat {
    /// Returns the number of EAC blocks that a block starts with.
    #[inline(always)]
    pub fn channels(self) -> u32 {
        match self {
            Self::Rgb | Self::Rgba1 => 0,
            Self::Rgba | Self::R11 => 1,
            Self::Rg11 => 2,
        }
    }

    /// Returns whether a block ends with a colour block.
    #[inline(always)]
    pub fn has_color(self) -> bool {
        matches!(self, Self::Rgb | Self::Rgba1 | Self::Rgba)
    }

    /// Returns the size of one encoded block, in bytes.
    #[inline(always)]
    pub fn bytes(self) -> u32 {
        PART_BYTES * (self.channels() + u32::from(self.has_color()))
    }
}

/// The size of a colour block, and of an EAC block.
pub const PART_BYTES: u32 = 8;

/// The encoder's parameters. Together with a block's texels they determine the encoded bits.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct Settings {
    /// The format to encode.
    pub format: EtcFormat,
    /// How alpha affects the visibility of errors. With 1-bit alpha, texels that fail its alpha
    /// test are encoded as transparent.
    pub visibility: Visibility,
    /// The search in the individual and differential modes.
    pub subblocks: SubblockSearch,
    /// The search in the T and H modes.
    pub two_colors: TwoColorSearch,
    /// The number of planes that are measured for each channel, from 1 to 8.
    pub planes: u32,
    /// The search for an EAC block.
    pub channel: ChannelSearch,
}

type Rgb<L> = ColorVec<L, 3>;

/// Encodes a block's colour, and returns two 32-bit words as raw bits.
#[inline(always)]
pub fn encode_color<L: BitLanes>(block: impl PackedBlock<L>, settings: &Settings) -> [L; 2] {
    let texels = &Texels::new(block, settings);
    let has_individual_mode = settings.format != EtcFormat::Rgba1;
    let mut best = etc1::encode(texels, &settings.subblocks, has_individual_mode);
    best = best.better_of(planar::encode(texels, settings.planes));
    let excess = settings.two_colors.excess(texels, best.score);
    if excess.any_positive() {
        let mut other = two_colors::encode(texels, &settings.two_colors);
        // No lane's result may depend on the other lanes.
        other.score = texels.zero().if_less(excess, other.score, best.score);
        best = best.better_of(other);
    }
    to_big_endian(best.words)
}

/// Encodes EAC block `number` of a block whose texels have `sample` in each channel, and returns
/// two 32-bit words as raw bits.
#[inline(always)]
pub fn encode_channel<L: BitLanes>(
    block: impl PackedBlock<L>,
    number: u32,
    sample: Sample,
    settings: &Settings,
) -> [L; 2] {
    let source = match settings.format.has_color() {
        true => eac::Source::Alpha(settings.visibility),
        false => eac::Source::Data { channel: number, bits: 8 * sample.bytes() },
    };
    to_big_endian(eac::encode(block, source, &settings.channel))
}

/// A colour block in some mode.
#[derive(Clone, Copy)]
struct Encoding<L: BitLanes> {
    score: L,
    /// Bits 63 to 32, and bits 31 to 0.
    words: [L::Bits; 2],
}

impl<L: BitLanes> Encoding<L> {
    #[inline(always)]
    fn better_of(self, other: Self) -> Self {
        let [high, low] = self.words;
        Self {
            score: other.score.min(self.score),
            words: [
                other.score.bits_if_less(self.score, other.words[0], high),
                other.score.bits_if_less(self.score, other.words[1], low),
            ],
        }
    }
}

#[inline(always)]
fn to_big_endian<L: BitLanes>([high, low]: [L::Bits; 2]) -> [L; 2] {
    [swap_bytes(high), swap_bytes(low)]
}

#[inline(always)]
fn swap_bytes<L: BitLanes>(word: L::Bits) -> L {
    let even = L::with_bits(word).splat_bits(0x00ff_00ff);
    let pairs = (word & even) << 8 | word >> 8 & even;
    L::with_bits(pairs << 16 | pairs >> 16)
}
