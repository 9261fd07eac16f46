//! The steps of the encoder. Each runs over a range of *items*, in any order or in parallel.

use bytemuck::NoUninit;

use super::tables::{Layout, Tables};
use super::{Endpoint, hash, limit, selectors};

/// The number of words or endpoints in one item of a step that visits them all.
const ITEM_WORDS: u32 = 32;

/// What a step does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit)]
#[repr(u32)]
pub enum Action {
    /// Zeroes all the words.
    Reset,
    /// Zeroes the table of counts that is filled next.
    Clear,
    /// Gives each block a [first choice](super::Block::start), and counts the endpoints.
    Start,
    /// Runs [`link`](fn@super::link) on the blocks of one phase before they have selectors from the
    /// codebook, and counts their endpoints.
    Link,
    /// Does the same once they have.
    Relink,
    /// Runs [`select`](super::select) on a sample of the blocks, to train the codebook.
    Train,
    /// Moves each entry of the selector codebook to the centre of its blocks.
    Update,
    /// Sorts the endpoints into ranges by their counts.
    Census,
    /// Decides which of those ranges fit the endpoint codebook.
    Limit,
    /// Gives each block an endpoint that is kept and its final selector, and packs it.
    Finish,
}

/// One step, with the state that the steps before it have left.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct Step {
    /// What it does.
    pub action: Action,
    /// The start of the table with the endpoints' counts, and of the table that is filled next.
    pub counts: [u32; 2],
    /// The number of the selector codebook's slots to search, a multiple of
    /// [`SEGMENTS`](super::SEGMENTS).
    pub slots: u32,
    /// The number of slots after the next update.
    pub next_slots: u32,
    /// Training takes one block from each run of this many.
    pub stride: u32,
    /// The phase of a link, or the seed of training's random choices.
    pub round: u32,
    /// The number of blocks in all slices.
    pub blocks: f32,
}

impl Step {
    /// Returns the number of items, if the slices have this many `blocks`.
    pub fn items(&self, blocks: u64) -> u64 {
        match self.action {
            Action::Reset => Layout::words(self.next_slots).div_ceil(ITEM_WORDS).into(),
            Action::Clear | Action::Census => (Endpoint::COUNT / ITEM_WORDS).into(),
            Action::Start | Action::Link | Action::Relink | Action::Finish => blocks,
            Action::Train => blocks / u64::from(self.stride),
            Action::Update => self.next_slots.into(),
            Action::Limit => 1,
        }
    }

    /// Returns the number of the block that is this `item` of training or finishing.
    #[inline(always)]
    pub fn sample(&self, item: u64) -> u64 {
        let offset = hash(item as u32 ^ self.round << 24) % self.stride.max(1);
        item * u64::from(self.stride) + u64::from(offset)
    }

    /// Runs one item of a step that touches only the tables.
    #[inline(always)]
    pub fn run_on_tables(&self, tables: impl Tables, item: u32) {
        let words = item * ITEM_WORDS..(item + 1) * ITEM_WORDS;
        match self.action {
            Action::Reset => {
                let end = words.end.min(Layout::words(self.next_slots));
                (words.start..end).for_each(|index| tables.set_word(index, 0));
            }
            Action::Clear => words.for_each(|index| tables.set_word(self.counts[1] + index, 0)),
            Action::Update => selectors::update(tables, item, self),
            Action::Census => words.for_each(|index| limit::census(tables, self.counts[0] + index)),
            Action::Limit => limit::find_first_kept(tables),
            Action::Start | Action::Link | Action::Relink | Action::Train | Action::Finish => {}
        }
    }
}
