//! Collects the distinct endpoints and selectors of all blocks.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;

use super::{MAX_ENTRIES, Slice, Unfit, etc1, positions};

/// About how many blocks one thread takes at a time.
pub const TASK_BLOCKS: usize = 1 << 14;

/// The codebook index of each block of a slice, in rows.
pub struct Grid {
    pub indices: Vec<u16>,
    pub columns: usize,
}

impl Grid {
    pub fn rows(&self) -> usize {
        self.indices.len() / self.columns
    }

    /// Divides the rows into bands for threads to take. Each starts on an even row.
    pub fn bands(&self) -> impl IndexedParallelIterator<Item = std::ops::Range<usize>> {
        let rows = self.rows();
        let height = TASK_BLOCKS.div_ceil(self.columns).next_multiple_of(2);
        (0..rows).into_par_iter().step_by(height).map(move |top| top..rows.min(top + height))
    }
}

/// A codebook, and the grid of each slice.
pub struct Distinct {
    pub entries: Vec<[u8; 4]>,
    pub grids: Vec<Grid>,
}

impl Distinct {
    pub fn endpoints(slices: &[Slice]) -> Result<Self, Unfit> {
        let mut distinct = Self::collect(slices, 0).ok_or(Unfit::TooManyEndpoints)?;
        for entry in &mut distinct.entries {
            *entry = etc1::endpoint(*entry).ok_or(Unfit::NotEtc1s)?;
        }
        Ok(distinct)
    }

    pub fn selectors(slices: &[Slice]) -> Result<Self, Unfit> {
        let mut distinct = Self::collect(slices, 4).ok_or(Unfit::TooManySelectors)?;
        distinct.entries.iter_mut().for_each(|entry| *entry = etc1::selector(*entry));
        Ok(distinct)
    }

    /// Indexes the four bytes at `offset` in each block. Returns `None` if too many are distinct.
    fn collect(slices: &[Slice], offset: usize) -> Option<Self> {
        let set = WordSet::new();
        let grid = |slice: &Slice| {
            let mut indices = vec![0; slice.columns * slice.rows];
            let tasks = slice.bytes.par_chunks(TASK_BLOCKS * slice.stride);
            indices.par_chunks_mut(TASK_BLOCKS).zip(tasks).try_for_each(|(indices, bytes)| {
                for (index, block) in indices.iter_mut().zip(bytes.chunks(slice.stride)) {
                    *index = set.insert(u32::from_be_bytes(*block[offset..].first_chunk()?))?;
                }
                Some(())
            })?;
            Some(Grid { indices, columns: slice.columns })
        };
        let grids = slices.par_iter().map(grid).collect::<Option<_>>()?;
        // Which slot a word got depends on timing, but the sorted order does not.
        let slots = set.slots.into_iter().map(AtomicU64::into_inner).zip(0..);
        let mut used = Vec::from_iter(slots.filter(|&(word, _)| word != EMPTY));
        used.sort_unstable();
        let mut index_of_slot = vec![0; SLOTS];
        used.iter()
            .zip(0..)
            .for_each(|(&(_, slot), index): (&(_, usize), _)| index_of_slot[slot] = index);
        let entries = used.iter().map(|&(word, _)| (word as u32).to_be_bytes()).collect();
        let mut distinct = Self { entries, grids };
        distinct.renumber(&index_of_slot);
        Some(distinct)
    }

    /// Puts the entries in a new order, given as their old indices.
    pub fn reorder(&mut self, order: &[u16]) {
        self.entries = order.iter().map(|&old| self.entries[usize::from(old)]).collect();
        self.renumber(&positions(order));
    }

    fn renumber(&mut self, new: &[u16]) {
        let tasks =
            self.grids.par_iter_mut().flat_map(|grid| grid.indices.par_chunks_mut(TASK_BLOCKS));
        tasks.for_each(|task| task.iter_mut().for_each(|index| *index = new[usize::from(*index)]));
    }
}

const SLOT_BITS: u32 = 16;
const SLOTS: usize = 1 << SLOT_BITS;
const EMPTY: u64 = u64::MAX;

/// A hash set with linear probing that threads fill together.
struct WordSet {
    slots: Vec<AtomicU64>,
    count: AtomicUsize,
}

impl WordSet {
    fn new() -> Self {
        Self { slots: (0..SLOTS).map(|_| EMPTY.into()).collect(), count: 0.into() }
    }

    /// Returns the slot of `word`, or `None` if it is one too many.
    #[inline]
    fn insert(&self, word: u32) -> Option<u16> {
        let word = u64::from(word);
        let first = (word.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOT_BITS)) as usize;
        for slot in (first..first + SLOTS).map(|slot| slot % SLOTS) {
            let held = self.slots[slot].load(Relaxed);
            if held == word {
                return Some(slot as u16);
            }
            if held == EMPTY {
                if self.count.load(Relaxed) > MAX_ENTRIES {
                    break;
                }
                match self.slots[slot].compare_exchange(EMPTY, word, Relaxed, Relaxed) {
                    Ok(_) => {
                        return (self.count.fetch_add(1, Relaxed) < MAX_ENTRIES)
                            .then_some(slot as u16);
                    }
                    Err(held) if held == word => return Some(slot as u16),
                    Err(_) => {}
                }
            }
        }
        None
    }
}
