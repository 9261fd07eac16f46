//! Keeps the endpoints within the size of a codebook.
//!
//! Few images have too many. In those, only the commonest are kept, and a block whose endpoint is
//! dropped takes one that is kept or one from a coarse lattice.

use super::endpoint::LAST_TABLE;
use super::tables::{Layout, Tables};
use super::{Action, Block, Choice, Endpoint, MAX_ENTRIES, Step};

/// The number of ranges of counts. There are eight for each power of two.
pub const CENSUS_BINS: u32 = 8 * 33;
/// The number of endpoints on the lattice.
const LATTICE_SIZE: u32 = 8 * 16 * 8 * 4;

/// Returns the range that a `count` of 1 or more is in.
#[inline(always)]
fn bin(count: u32) -> u32 {
    ((count as f32).to_bits() - 1_f32.to_bits()) >> 20
}

/// Adds an endpoint to its range, given the `index` of the word with its count.
#[inline(always)]
pub fn census(tables: impl Tables, index: u32) {
    let count = tables.word(index);
    if count > 0 {
        tables.increment(Layout::CENSUS + bin(count));
    }
}

/// Finds the first range whose endpoints are kept, once [`census`] has counted all of them.
#[inline(always)]
pub fn find_first_kept(tables: impl Tables) {
    let (mut kept, mut first) = (0, CENSUS_BINS);
    for bin in (0..CENSUS_BINS).rev() {
        kept += tables.word(Layout::CENSUS + bin);
        first = if kept + LATTICE_SIZE <= MAX_ENTRIES { bin } else { first };
    }
    tables.set_word(Layout::FIRST_KEPT, if kept <= MAX_ENTRIES { 0 } else { first });
}

impl Block {
    /// Returns the endpoint of `choice`. In the last step, one that is not kept is replaced.
    #[inline(always)]
    pub fn limited(&self, choice: Choice, tables: impl Tables, step: &Step) -> Endpoint {
        let first = tables.word(Layout::FIRST_KEPT);
        let is_kept = |endpoint: Endpoint| {
            let count = tables.word(step.counts[0] + endpoint.index());
            count > 0 && bin(count) >= first
        };
        if step.action != Action::Finish || is_kept(choice.endpoint) {
            return choice.endpoint;
        }
        // Each code is rounded to one of 8 or 16 that include 0 and 31.
        let code = |channel, steps: u32| {
            (((choice.endpoint.code(channel) * steps + 15) / 31 * 31 + steps / 2) / steps) as i32
        };
        let table =
            if choice.endpoint.table() < 6 { choice.endpoint.table() & !1 } else { LAST_TABLE };
        let lattice = Endpoint::new([code(0, 7), code(1, 15), code(2, 7)], table);
        self.classes(choice.selector).best_near(lattice, |endpoint, error| {
            if endpoint == lattice || is_kept(endpoint) { error } else { f32::MAX }
        })
    }
}
