//! Rate-distortion optimisation: changes encoded blocks so that they repeat more of each other's
//! bytes, which an LZ compressor such as Zstandard then stores as matches.
//!
//! The blocks of a [chunk](CHUNK) are revised in order. A block may [borrow](Borrowed) a part of a
//! recent block, and the rest of it is then fitted again to suit that part. Each block takes these
//! steps:
//!
//! 1. [`Search::estimate`] rates every block in a window of recent ones. It is generic over lanes.
//!    The few best are the *finalists*.
//! 2. [`Search::own_size`] finds the finalist that the encoder's block is best matched against.
//! 3. [`Search::trial`] builds and measures each candidate: the encoder's block, and one for each
//!    finalist. The first with the lowest cost wins.
//! 4. [`State::advance`] records the winner for the blocks that follow.

mod codec;
mod estimate;
mod rate;
mod refit;
mod texels;
mod tradeoff;
mod window;

use bytemuck::NoUninit;

pub use self::codec::{Bc1, Bc4, Bc7, Codec, Uastc};
use self::rate::History;
pub use self::rate::Parse;
pub use self::texels::{Summary, Texel, Texels};
use self::tradeoff::Shortfall;
use self::window::{MAX_DISTANCE, Rings};
pub use self::window::{WINDOW_WORDS, slots};
use super::visibility::Visibility;
use crate::float::reciprocal;

/// The number of consecutive blocks of a level that are revised together. No block borrows from
/// another chunk, so chunks can run in any order.
pub const CHUNK: u32 = 2048;
/// Slot n of the window is in class n % `CLASSES`. For each part that can be [`Borrowed`], the best
/// slot of each class is a finalist. That needs no sorting, and always includes the best estimate.
pub const CLASSES: u32 = 4;
/// The number of trials for a block. Trial 0 measures the encoder's own block, trials 1 to 3 are
/// unused, and each of the rest builds one finalist.
pub const TRIALS: u32 = CLASSES * 4;
/// A finalist can win only if its estimate is below this multiple of the cost of the encoder's
/// block.
const ESTIMATE_MARGIN: f32 = 1.1;

/// The optimiser's parameters. Together with a chunk's texels and blocks they determine its output.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct Settings {
    /// The squared error that a saved bit is worth in a typical block.
    pub lambda: f32,
    /// The fraction of its size that a chunk should shrink to.
    pub target: f32,
    /// The distance in bytes from one block to the next. BC3 and BC5 hold two blocks of BC1 or BC4
    /// in their 16 bytes, and each half is optimised on its own.
    pub stride: u32,
    /// The offset in bytes of the half that is optimised, or 0.
    pub offset: u32,
    /// The channel of the texels that a BC4 block stores.
    pub channel: u32,
    /// How alpha affects the visibility of errors.
    pub visibility: Visibility,
}

/// The part of an earlier block that a block repeats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Borrowed {
    /// All of it.
    Block,
    /// Its mode and endpoints. The indices are chosen again.
    Endpoints,
    /// Its mode and indices. The endpoints are fitted again.
    Indices,
}

impl Borrowed {
    /// Returns the part that trial `number` borrows. The parts are in the order of
    /// [`Search::estimate`]'s keys, and each has a trial for every class.
    #[inline(always)]
    pub fn by_trial(number: u32) -> Option<Self> {
        match number / CLASSES {
            1 => Some(Self::Block),
            2 => Some(Self::Endpoints),
            3 => Some(Self::Indices),
            _ => None,
        }
    }
}

/// A candidate for a block.
#[derive(Clone, Copy)]
pub struct Choice {
    /// The encoded block, in the low bytes if it has only eight.
    pub bits: u128,
    /// How a compressor would store it.
    pub parse: Parse,
    /// Its size in bits, plus the bits that its error is worth.
    pub cost: f32,
}

impl Choice {
    /// Returns whether a finalist with this `estimate` has a chance against this choice. One that
    /// has none must not win, so that a back end is free to skip its trial.
    #[inline(always)]
    pub fn is_open_to(&self, estimate: f32) -> bool {
        estimate < self.cost * ESTIMATE_MARGIN
    }
}

/// What a chunk carries from each block to the next.
#[derive(Clone, Copy, Default)]
pub struct State {
    /// The number of the next block in the chunk.
    pub number: u32,
    history: History,
    shortfall: Shortfall,
    rings: Rings,
}

impl State {
    /// Records that `winner` has replaced the encoder's block, whose size was `old_size` bits.
    ///
    /// `earlier` gives the block at a distance of 1 or more from the winner. `store` receives a
    /// slot of the window, the number of one of its words, and that word's new value.
    #[inline(always)]
    pub fn advance<C: Codec>(
        &mut self,
        codec: C,
        settings: &Settings,
        (old_size, winner): (f32, &Choice),
        earlier: impl Fn(u32) -> u128,
        store: impl FnMut(u32, u32, u32),
    ) {
        self.number += 1;
        let distance = winner.parse.distance;
        let source = if distance > 1 { earlier(distance - 1) } else { winner.bits };
        self.history = History::new(winner.parse, source, settings);
        self.shortfall = self.shortfall.after(old_size, winner.parse.size, settings);
        self.rings.add(codec, winner.bits, store);
    }
}

/// The search for one block's best [`Choice`].
#[derive(Clone, Copy)]
pub struct Search<'a, C, T> {
    codec: C,
    settings: &'a Settings,
    state: State,
    texels: T,
    summary: Summary,
    /// The encoder's block.
    own: u128,
    /// The number of bits that a unit of error is worth.
    error_cost: f32,
}

impl<'a, C: Codec, T: Texels> Search<'a, C, T> {
    /// Starts the search for the next block of a chunk. `own` is the encoder's block.
    #[inline(always)]
    pub fn new(
        codec: C,
        settings: &'a Settings,
        state: State,
        (texels, summary): (T, Summary),
        own: u128,
    ) -> Self {
        let error_cost = reciprocal::<2>(state.shortfall.lambda(summary.detail, settings));
        Self { codec, settings, state, texels, summary, own, error_cost }
    }

    /// Returns whether the encoder's block already repeats the block that the last match points to.
    /// No other choice is then smaller, so it must be kept.
    #[inline(always)]
    pub fn is_settled(&self) -> bool {
        self.state.history.is_repeated_by(self.own)
    }

    /// Returns the size of the encoder's block if a compressor matches it against `source`, which
    /// is `distance` blocks back. A distance of 0 stands for that of the last match.
    #[inline(always)]
    pub fn own_size(&self, source: u128, distance: u32) -> f32 {
        self.state.history.parse(self.codec, self.own, (source, distance), self.settings).size
    }

    /// Builds and measures the block that borrows from `source`, which is `distance` blocks back.
    /// If nothing is `borrowed`, that is the encoder's block, which is always allowed. Any other
    /// costs the maximum if it lets a texel's alpha cross its bound.
    #[inline(always)]
    pub fn trial(&self, borrowed: Option<Borrowed>, source: u128, distance: u32) -> Choice {
        let Self { codec, texels, .. } = *self;
        let bits = match borrowed {
            None => self.own,
            Some(Borrowed::Indices) => refit::fit_endpoints(codec, texels, source),
            Some(Borrowed::Block | Borrowed::Endpoints) => source,
        };
        let refit::Measured { bits, error, is_in_bounds } =
            refit::measure(codec, texels, bits, borrowed == Some(Borrowed::Endpoints));
        let parse = self.state.history.parse(codec, bits, (source, distance), self.settings);
        let is_allowed = is_in_bounds || bits == self.own;
        let cost = if is_allowed { error * self.error_cost + parse.size } else { f32::MAX };
        Choice { bits, parse, cost }
    }
}

/// Returns the distance of the block that a key from [`Search::estimate`] stands for, or 0 if it
/// stands for none.
#[inline(always)]
pub fn distance(key: f32) -> u32 {
    if key < f32::MAX { key.to_bits() % MAX_DISTANCE + 1 } else { 0 }
}
