//! What the optimiser needs to know of a format. It sees every block as a few [lines](Line).

mod bc1;
mod bc4;
mod bc7;
mod uastc;

use core::num::Wrapping;

pub use self::bc1::Bc1;
pub use self::bc4::Bc4;
pub use self::bc7::Bc7;
pub use self::uastc::Uastc;
use super::Settings;
use crate::compress::packed::BitLanes;
use crate::compress::quantize::{Endpoints, QuadraticError, Quantizer};
use crate::compress::{ColorVec, round};

/// A mask of red, green and blue.
pub const COLOR: u32 = 0b0111;
/// A mask of alpha.
pub const ALPHA: u32 = 0b1000;

/// A colour with values from 0 to 255.
pub type Rgba = ColorVec<f32, 4>;

/// A block format. Any bits can be read as a block without a panic.
pub trait Codec: Copy {
    /// The size of a block, in bytes.
    const BYTES: u32;
    /// The bits that a compressor spends on a typical byte that it finds no match for.
    const LITERAL_BITS: f32 = 7.5;
    /// The mask of the channels that a line interpolates.
    const CHANNELS: u32;
    /// Whether a block can have several lines. The first index of each then lacks its top bit.
    /// Otherwise, the order of the endpoints decides what the indices mean.
    const HAS_MODES: bool;

    /// Returns an RGBA8 texel as the block is meant to decode it.
    #[inline(always)]
    fn wanted(self, texel: u32, _settings: &Settings) -> u32 {
        texel
    }

    /// Returns whether a texel that is meant to have this `alpha` can have a colour too.
    #[inline(always)]
    fn stores_color(self, _alpha: f32) -> bool {
        true
    }

    /// Describes the block as a whole.
    fn layout(self, bits: u128) -> Layout;

    /// Returns line `number` of a block.
    fn line(self, bits: u128, number: u32) -> Line;

    /// Returns how far `index` is from the first endpoint to the second, from 0 to 1.
    fn fraction(self, line: &Line, index: u32) -> f32;

    /// Returns the colour that `index` decodes to. It may be left unrounded.
    #[inline(always)]
    fn color(self, line: &Line, index: u32) -> Rgba {
        let [first, second] = line.endpoints;
        (second - first).mul_add(self.fraction(line, index), first)
    }

    /// Returns a mask of the indices that may suit a texel between points `below` and `below + 1`
    /// of a line.
    #[inline(always)]
    fn indices_around(self, _line: &Line, below: u32) -> u32 {
        0b11 << (below % 32)
    }

    /// Returns `bits` with the endpoints of line `number` replaced by storable ones near `fit`.
    fn with_fit(self, bits: u128, number: u32, line: &Line, fit: &Fit) -> u128;
}

/// The properties of a whole block.
#[derive(Clone, Copy)]
pub struct Layout {
    /// The number of lines.
    pub lines: u32,
    /// The offset of the indices, in bits.
    pub indices_offset: u32,
    /// The number of bits in use. The rest are zero.
    pub length: u32,
    /// The number of leading bytes that a later pass computes from all the others.
    pub hint_bytes: u32,
    /// The distance between two values that a colour endpoint can take.
    pub endpoint_step: u32,
    /// Whether the block's mode cannot store alpha.
    pub is_opaque: bool,
    /// Whether the block's mode has one value for red, green and blue.
    pub is_grey: bool,
}

impl Layout {
    /// Returns the layout of an 8-byte block with one line.
    #[inline(always)]
    fn of_one_line(indices_offset: u32, endpoint_step: u32) -> Self {
        Self {
            lines: 1,
            indices_offset,
            length: 64,
            hint_bytes: 0,
            endpoint_step,
            is_opaque: false,
            is_grey: false,
        }
    }
}

/// Two endpoints, and an index between them for each of some texels. A subset is a line, and so is
/// each of two planes of indices.
#[derive(Clone, Copy)]
pub struct Line {
    /// The mask of its texels.
    pub texels: u32,
    /// The mask of its channels.
    pub channels: u32,
    /// Its endpoints, which are integers.
    pub endpoints: Endpoints<f32, 4>,
    /// The number of steps from one endpoint to the other, at least 1.
    pub steps: u32,
    /// Where its indices are stored.
    pub indices: IndexField,
}

impl Line {
    /// Returns 1 for each of the line's channels, and 0 for the others.
    #[inline(always)]
    pub fn used(&self) -> Rgba {
        ColorVec::from_fn(
            #[inline(always)]
            |channel| if self.channels >> channel & 1 == 0 { 0.0 } else { 1.0 },
        )
    }
}

/// The location of a line's indices. They are entries of an array, which may interleave two planes.
#[derive(Clone, Copy)]
pub struct IndexField {
    /// The start of the array, in bits.
    offset: u32,
    /// The size of an entry, in bits.
    bits: u32,
    /// The mask of the *anchors*: the entries that lack their top bit.
    anchors: u32,
    planes: u32,
    plane: u32,
}

impl IndexField {
    #[inline(always)]
    fn new(offset: u32, bits: u32, anchors: u32) -> Self {
        Self { offset, bits, anchors, planes: 1, plane: 0 }
    }

    /// Returns whether the index of `texel` lacks its top bit.
    #[inline(always)]
    pub fn is_anchor(&self, texel: u32) -> bool {
        self.anchors >> ((texel * self.planes + self.plane) % 32) & 1 != 0
    }

    /// Returns the offset in bits of the index of `texel`, and the highest value that it can hold.
    #[inline(always)]
    pub fn locate(&self, texel: u32) -> (u32, u32) {
        let entry = (texel * self.planes + self.plane) % 32;
        let anchors_before = (self.anchors & !(u32::MAX << entry)).count_ones();
        let max = !(u32::MAX << (self.bits % 32)) >> u32::from(self.is_anchor(texel));
        ((self.offset + entry * self.bits - anchors_before) % 128, max)
    }

    /// Returns the index of `texel` in a block.
    #[inline(always)]
    pub fn read(&self, bits: u128, texel: u32) -> u32 {
        let (offset, max) = self.locate(texel);
        (bits >> offset) as u32 & max
    }
}

/// The least-squares endpoints of a line, and how the error grows around them.
pub struct Fit {
    /// They may be outside the range of a colour.
    pub endpoints: Endpoints<f32, 4>,
    pub error_model: QuadraticError<f32>,
}

impl Fit {
    /// Returns the best endpoints that have this many bits in each channel, the last of which may
    /// be a P-bit. `p_bits` is their number for the line.
    #[inline(always)]
    fn quantize(&self, line: &Line, bits: [u32; 4], p_bits: u32) -> [u32; 2] {
        let quantizer = Quantizer::with_bits(bits, p_bits);
        let [first, second] = quantizer.quantize(self.endpoints, self.error_model, line.used());
        [to_word(first), to_word(second)]
    }
}

/// Unpacks RGBA8 in each lane.
#[inline(always)]
pub fn unpack<L: BitLanes>(word: L::Bits) -> ColorVec<L, 4> {
    ColorVec::from_fn(
        #[inline(always)]
        |channel| L::from_constant_byte(word, channel as u32),
    )
}

/// Unpacks one RGBA8 word.
#[inline(always)]
pub fn to_rgba(word: u32) -> Rgba {
    unpack(Wrapping(word))
}

/// Rounds a colour to RGBA8.
#[inline(always)]
pub fn to_word(ColorVec([red, green, blue, alpha]): Rgba) -> u32 {
    to_byte(red) | to_byte(green) << 8 | to_byte(blue) << 16 | to_byte(alpha) << 24
}

#[inline(always)]
fn to_byte(value: f32) -> u32 {
    round(value.clamp(0.0, 255.0)) as u32
}

/// Returns the position on a line of an `index` of BC1 or BC4. The endpoints have indices 0 and 1,
/// and the points between them follow in order.
#[inline(always)]
fn endpoints_first_position(index: u32, steps: u32) -> u32 {
    if index == 1 { steps } else { index.saturating_sub(1) }
}

/// Returns the mask of the indices of BC1 or BC4 for positions `below` and `below + 1`.
#[inline(always)]
fn endpoints_first_indices(below: u32, steps: u32) -> u32 {
    let lower = if below == 0 { 1 } else { 2 << (below % 8) };
    lower | if below + 1 == steps { 2 } else { 4 << (below % 8) }
}
