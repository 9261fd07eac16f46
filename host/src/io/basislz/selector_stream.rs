//! Chooses how each block's selector is coded: by its index, by a slot in a history of recent
//! selectors, or in a run of the history's first slot.

use rayon::prelude::*;

use super::bits::chunked_bits;
use super::distinct::Grid;
use super::entropy::{estimated_bits, log2};
use super::histogram;
use super::huffman::{Code, MAX_SYMBOLS};
use super::runs::{IN_RUN, MIN_RUN};

const MAX_HISTORY: usize = 64;
pub const HISTORY_SIZE_BITS: u32 = 13;
/// The symbol for a run's length that is followed by the length in chunks.
pub const LONG_RUN: usize = 63;
pub const RUN_CHUNK_BITS: u32 = 7;

/// The history sizes that are tried. Decoders reject 0.
const HISTORY_SIZES: [usize; 3] = [1, 16, MAX_HISTORY];
/// About how many blocks the policies are tried on, and how many of them are consecutive.
const SAMPLE_BLOCKS: usize = 1 << 17;
const SAMPLE_PIECE: usize = 1 << 13;

pub struct SelectorStream {
    /// For each slice and block, the symbol to write or [`IN_RUN`]. The codebook's indices come
    /// first, then the history's slots, then the symbol that starts a run.
    pub tokens: Vec<Vec<u16>>,
    pub history_size: usize,
    pub code: Code,
    pub run_code: Code,
}

impl SelectorStream {
    pub fn new(grids: Vec<Grid>, entries: usize) -> Self {
        let mut tokens = Vec::from_iter(grids.into_iter().map(|grid| grid.indices));
        let policy = Policy::best(&tokens, entries);
        let counts = histogram(tokens.par_iter_mut(), policy.counters(), |tokens, counts| {
            policy.apply(tokens, counts);
        });
        let (symbols, runs, _) = policy.split(&counts);
        let history_size = policy.slot_costs.len();
        Self { tokens, history_size, code: Code::new(symbols), run_code: Code::new(runs) }
    }
}

/// When to use the history. Costs are in 256ths of a bit.
struct Policy {
    index_costs: Vec<u32>,
    slot_costs: Vec<u32>,
    /// The cost of a run, less that of its length.
    run_cost: u32,
}

impl Policy {
    /// Tries each history size on a sample: first using the history whenever it holds the selector,
    /// which suits blocks that were chosen for that, and then only where it proved cheaper.
    fn best(slices: &[Vec<u16>], entries: usize) -> Self {
        let blocks: usize = slices.iter().map(Vec::len).sum();
        let piece = if blocks <= SAMPLE_BLOCKS { blocks } else { SAMPLE_PIECE };
        let pieces = slices.iter().flat_map(|slice| slice.chunks(piece));
        // An odd step does not skip every alpha slice, or every colour one.
        let sample = Vec::from_iter(pieces.step_by(blocks.div_ceil(SAMPLE_BLOCKS) | 1));
        let trial = |policy: Self| {
            let mut counts = vec![0; policy.counters()];
            sample.iter().for_each(|piece| policy.apply(&mut piece.to_vec(), &mut counts));
            let (symbols, runs, chunk_bits) = policy.split(&counts);
            (estimated_bits(symbols) + estimated_bits(runs) + chunk_bits, policy, counts)
        };
        let mut plain = vec![0; entries];
        sample.iter().copied().flatten().for_each(|&index| plain[usize::from(index)] += 1);
        let sizes = HISTORY_SIZES.into_par_iter().filter(|size| entries + size < MAX_SYMBOLS);
        let tried = sizes.flat_map_iter(|size| {
            let eager = trial(Self {
                index_costs: vec![16 << 8; entries],
                slot_costs: vec![4 << 8; size],
                run_cost: 8 << 8,
            });
            let slots = costs(eager.1.split(&eager.2).0).split_off(entries);
            let careful = trial(Self {
                index_costs: costs(&plain),
                slot_costs: slots[..size].to_vec(),
                run_cost: slots[size],
            });
            [(eager.0, eager.1), (careful.0, careful.1)]
        });
        let best = Vec::from_par_iter(tried).into_iter().min_by_key(|tried| tried.0);
        best.expect("there are sizes to try").1
    }

    fn run_symbol(&self) -> usize {
        self.index_costs.len() + self.slot_costs.len()
    }

    fn counters(&self) -> usize {
        self.run_symbol() + 1 + LONG_RUN + 2
    }

    /// Splits counters into those of the symbols, of the run lengths, and of the bits in chunks.
    fn split<'a>(&self, counts: &'a [u64]) -> (&'a [u64], &'a [u64], u64) {
        let (symbols, rest) = counts.split_at(self.run_symbol() + 1);
        (symbols, &rest[..=LONG_RUN], rest[LONG_RUN + 1])
    }

    /// Replaces a slice's indices with tokens, and adds to the counters.
    fn apply(&self, tokens: &mut [u16], counts: &mut [u64]) {
        let entries = self.index_costs.len();
        let run_symbol = self.run_symbol();
        let mut history = History::new(self.slot_costs.len());
        let mut at = 0;
        while let Some(&index) = tokens.get(at) {
            let index_cost = self.index_costs[usize::from(index)];
            if history.selectors[0] == index {
                let count = tokens[at..].iter().take_while(|&&next| next == index).count();
                let singly = count as u64 * u64::from(index_cost.min(self.slot_costs[0]));
                // A short run's length takes about 2 bits.
                if count >= MIN_RUN && u64::from(self.run_cost + (2 << 8)) < singly {
                    tokens[at..at + count].fill(IN_RUN);
                    tokens[at] = run_symbol as u16;
                    counts[run_symbol] += 1;
                    counts[run_symbol + 1 + (count - MIN_RUN).min(LONG_RUN)] += 1;
                    if count - MIN_RUN >= LONG_RUN {
                        let bits = chunked_bits((count - MIN_RUN) as u32, RUN_CHUNK_BITS);
                        counts[run_symbol + LONG_RUN + 2] += u64::from(bits);
                    }
                    at += count;
                    continue;
                }
            }
            // Only the history moves a selector to the first slot, where it can start a run.
            let repeats = || tokens.get(at + 1..at + 12).is_some_and(|next| next == [index; 11]);
            match history.slot_of(index) {
                Some(slot) if self.slot_costs[slot] < index_cost || repeats() => {
                    history.promote(slot);
                    tokens[at] = (entries + slot) as u16;
                }
                _ => history.add(index),
            }
            counts[usize::from(tokens[at])] += 1;
            at += 1;
        }
    }
}

/// Returns the cost of each symbol, in 256ths of a bit.
fn costs(counts: &[u64]) -> Vec<u32> {
    let total = log2(counts.iter().sum::<u64>() + 1);
    counts.iter().map(|&count| (total - log2(count.max(1))).max(256) as u32).collect()
}

/// The decoder's history. New selectors cycle through its second half, and a slot that is used
/// swaps with the one at half its number.
struct History {
    /// The decoder starts with index 0 in every slot. That is not used, because the codebook's
    /// order is not known yet.
    selectors: [u16; MAX_HISTORY],
    /// Where each selector was last put. It may have been overwritten since.
    slots: [u8; MAX_SYMBOLS + 1],
    size: usize,
    next: usize,
}

impl History {
    fn new(size: usize) -> Self {
        Self {
            selectors: [u16::MAX; MAX_HISTORY],
            slots: [0; MAX_SYMBOLS + 1],
            size,
            next: size / 2,
        }
    }

    fn slot_of(&self, index: u16) -> Option<usize> {
        let slot = usize::from(self.slots[usize::from(index) & MAX_SYMBOLS]);
        (self.selectors[slot % MAX_HISTORY] == index).then_some(slot)
    }

    fn set(&mut self, slot: usize, index: u16) {
        self.selectors[slot % MAX_HISTORY] = index;
        self.slots[usize::from(index) & MAX_SYMBOLS] = slot as u8;
    }

    fn add(&mut self, index: u16) {
        self.set(self.next, index);
        self.next = if self.next + 1 == self.size { self.size / 2 } else { self.next + 1 };
    }

    fn promote(&mut self, slot: usize) {
        let index = self.selectors[slot];
        self.set(slot, self.selectors[slot / 2]);
        self.set(slot / 2, index);
    }
}
