//! EAC: one channel as a base value, a multiplier, a table of eight offsets, and 3-bit indices.
//!
//! The fit works in units of the base's step. In those units an 11-bit block is like an 8-bit one,
//! except that its values reach from −4/8 to 255 3/8, and that it has a multiplier of 1/8.
//!
//! With only two texels for each value, the error has many local minima. So the search measures
//! many encodings whose extent is near that of the texels.

mod channel;
pub mod tables;
mod walk;

use bytemuck::NoUninit;

use self::channel::Channel;
pub use self::channel::Source;
use self::tables::Table;
use self::walk::Walk;
use crate::compress::packed::{BitLanes, PackedBlock};

/// The size of the search for an EAC block.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct ChannelSearch {
    /// The number of pairs of base and multiplier that are tried, each with every table.
    pub pairs: u32,
    /// The number of further bases that are tried next to the best one.
    pub final_bases: u32,
}

/// The multiplier of an 11-bit block whose stored multiplier is 0.
const FINE: f32 = 0.125;
/// An 8-bit block with a base of 0, in which every texel has the base's value. It has a multiplier
/// of 1, because an encoder must not write 0 there, and index 4 of table 13.
const SOLID: [u32; 2] = [0x001d_9249, 0x2492_4924];

/// Encodes a block, and returns its bits 63 to 32 and 31 to 0.
#[inline(always)]
pub fn encode<L: BitLanes>(
    block: impl PackedBlock<L>,
    source: Source,
    search: &ChannelSearch,
) -> [L::Bits; 2] {
    let channel = &mut Channel::new(block, source);
    let zero = channel.min.splat(0.0);
    // Most alpha is solid, and so needs no search.
    let spread = match source {
        Source::Alpha(_) => channel.max - channel.min,
        Source::Data { .. } => zero.splat(1.0),
    };
    let solid =
        [channel.min.to_integer() << 24 | zero.splat_bits(SOLID[0]), zero.splat_bits(SOLID[1])];
    if !spread.any_positive() {
        return solid;
    }
    channel.find_ends();
    let [high, low] = channel.pack(&fit(channel, search));
    [zero.bits_if_less(spread, high, solid[0]), zero.bits_if_less(spread, low, solid[1])]
}

#[inline(always)]
fn fit<L: BitLanes>(channel: &Channel<L>, search: &ChannelSearch) -> Candidate<L> {
    let zero = channel.min.splat(0.0);
    let mut best = channel.covering();
    let mut walk = Walk::new(channel, search.pairs);
    for attempt in 0..search.pairs + search.final_bases {
        if attempt == search.pairs {
            walk = Walk::around(best.base, best.multiplier);
        }
        let (base, multiplier) = walk.step();
        let base = base.max(zero).min(zero.splat(255.0));
        let table = channel.choose_table(base, multiplier);
        let mut candidate = Candidate { error: zero, base, multiplier, table };
        candidate.error = channel.error(&candidate);
        best = best.better_of(&candidate);
        // No block beats an error of zero, so no lane's result depends on the other lanes.
        if !best.error.any_positive() {
            break;
        }
    }
    best
}

/// A block before its indices are assigned.
#[derive(Clone, Copy)]
struct Candidate<L: BitLanes> {
    error: L,
    base: L,
    multiplier: L,
    table: Table<L>,
}

impl<L: BitLanes> Candidate<L> {
    #[inline(always)]
    fn better_of(&self, other: &Self) -> Self {
        let (new, old) = (other.error, self.error);
        Self {
            error: new.min(old),
            base: new.if_less(old, other.base, self.base),
            multiplier: new.if_less(old, other.multiplier, self.multiplier),
            table: Table(new.bits_if_less(old, other.table.0, self.table.0)),
        }
    }
}
