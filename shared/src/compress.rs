//! Block compression: BC1, BC3, BC4, BC5 and BC7, after the Khronos Data Format Specification.
//!
//! Each of them stores 4×4 texels as steps along one or more [lines](mod@line) between two
//! quantised ends, so one fit serves them all. The encoders are generic over [`Lanes`], of which
//! each has a block of its own. Values are codes from 0 to 255, and a lane that is said to hold
//! *bits* is only ever moved.

pub mod bc1;
pub mod bc4;
pub mod bc7;
mod color;
mod grid;
pub mod line;
mod moments;
pub mod plane;
pub mod team;
pub mod visibility;

use bytemuck::NoUninit;
pub use color::Color;

use self::visibility::{Importance, Visibility};
use crate::lanes::Lanes;

/// The side of a block.
pub const SIDE: u32 = 4;
/// The texels of a block. They are numbered row by row.
pub const TEXELS: u32 = SIDE * SIDE;

/// A block's texels, of `N` channels.
pub trait Block<L: Lanes, const N: usize>: Copy {
    /// Whether its texels differ in [importance](Self::importance). If not, the error is plain
    /// squared error, and the code that weighs it is left out.
    const IS_TRANSLUCENT: bool = false;

    /// The texel with that number. Past the picture's edge it is the nearest one within.
    fn texel(self, number: u32) -> Color<L, N>;
    /// A bit for each texel that lies within the picture. No other counts in a fit.
    fn within(self) -> L;

    /// How many rows have any texel within the picture, or more. A count that the compiler cannot
    /// see keeps it from unrolling a GPU's loops, which would take twice the registers.
    fn rows(self) -> u32;

    /// Calls `visit` with the number of each texel of those rows.
    #[inline(always)]
    fn each(self, mut visit: impl FnMut(u32)) {
        for row in 0..self.rows() {
            for column in 0..SIDE {
                visit(row * SIDE + column);
            }
        }
    }

    /// One channel of a texel.
    #[inline(always)]
    fn channel(self, number: u32, channel: u32) -> L {
        self.texel(number)[channel as usize]
    }

    /// How much a texel's errors matter.
    #[inline(always)]
    fn importance(self, _number: u32) -> Importance<L> {
        Importance::plain(self.within())
    }
}

/// A block's red, green and blue.
#[derive(Clone, Copy)]
struct Rgb<B>(B);

impl<L: Lanes, B: Block<L, 4>> Block<L, 3> for Rgb<B> {
    const IS_TRANSLUCENT: bool = B::IS_TRANSLUCENT;

    #[inline(always)]
    fn texel(self, number: u32) -> Color<L, 3> {
        let Color([red, green, blue, _]) = self.0.texel(number);
        Color([red, green, blue])
    }

    #[inline(always)]
    fn within(self) -> L {
        self.0.within()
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

/// One of a block's channels.
#[derive(Clone, Copy)]
struct Single<B>(B, u32);

impl<L: Lanes, B: Block<L, 4>> Block<L, 1> for Single<B> {
    const IS_TRANSLUCENT: bool = B::IS_TRANSLUCENT;

    #[inline(always)]
    fn texel(self, number: u32) -> Color<L, 1> {
        Color([self.0.channel(number, self.1)])
    }

    #[inline(always)]
    fn within(self) -> L {
        self.0.within()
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

/// A format of blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit)]
#[repr(u32)]
pub enum Kind {
    /// Colour, and one bit of alpha.
    Bc1,
    /// BC4 for alpha, and then BC1's colour.
    Bc3,
    /// Red.
    Bc4,
    /// BC4 for red, and again for green.
    Bc5,
    /// Colour and alpha, in one of eight modes.
    Bc7,
}

impl Kind {
    /// The size of a block.
    #[inline(always)]
    pub fn bytes(self) -> u32 {
        if matches!(self, Self::Bc1 | Self::Bc4) { 8 } else { 16 }
    }
}

/// All that decides a block's bits, but its texels.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct Settings {
    /// The format.
    pub kind: Kind,
    /// For the fits that are stored.
    pub effort: line::Effort,
    /// For BC7.
    pub search: bc7::Search,
    /// What can be seen of a translucent block. In BC1, texels that fail its alpha test become
    /// transparent.
    pub visibility: Visibility,
}

impl Settings {
    /// Whether translucent blocks are encoded as [`visibility::Translucent`].
    #[inline(always)]
    pub fn weighs_alpha(&self) -> bool {
        matches!(self.kind, Kind::Bc3 | Kind::Bc7) && self.visibility != Visibility::DATA
    }
}

/// Any format but BC7. These have no modes to search, so a block is one thread's.
///
/// It gives the block's words as bits. Those past its size are zero.
#[inline(always)]
pub fn encode_simple<L: Lanes>(block: impl Block<L, 4>, settings: &Settings) -> [L; 4] {
    let (Settings { kind, effort, visibility, .. }, zero) = (*settings, block.within().splat(0.0));
    let (channels, has_color) = match kind {
        Kind::Bc3 => (3..4, true),
        Kind::Bc4 => (0..1, false),
        Kind::Bc5 => (0..2, false),
        _ => (0..0, true),
    };
    let (mut earlier, mut last) = ([zero; 2], [zero; 2]);
    for channel in channels {
        (earlier, last) = (last, bc4::encode(Single(block, channel), effort));
    }
    if has_color {
        let threshold = (kind == Kind::Bc1).then_some(visibility.threshold());
        (earlier, last) = (last, bc1::encode(block, effort, threshold));
    }
    let ([a, b], [c, d]) = if kind.bytes() == 8 { (last, earlier) } else { (earlier, last) };
    [a, b, c, d]
}

/// The bits of the texels whose `channel` is under `edge`.
#[inline(always)]
fn under<L: Lanes, const N: usize>(block: impl Block<L, N>, channel: usize, edge: f32) -> L {
    let mut sum = block.within().splat(0.0);
    for number in 0..TEXELS {
        let with = sum + sum.splat((1 << number) as f32);
        sum = block.texel(number)[channel].if_less(sum.splat(edge), with, sum);
    }
    sum.map(|sum| f32::from_bits(sum as u32))
}

/// 1 where `bits` has bit `number`, and elsewhere 0.
#[inline(always)]
fn bit<L: Lanes>(bits: L, number: u32) -> L {
    bits.map(|bits| if bits.to_bits() & (1 << number) == 0 { 0.0 } else { 1.0 })
}

/// To the nearest integer.
#[inline(always)]
fn round<L: Lanes>(value: L) -> L {
    let lift = value.splat(crate::float::ROUND);
    value + lift - lift
}
