//! Chooses how each block's endpoint is coded: as that of the block to its left, above it or above
//! left, or else as a delta from the index before. One symbol holds the predictors of a group of
//! 2×2 blocks.

use std::cmp::Reverse;
use std::ops::Range;

use rayon::prelude::*;

use super::bits::chunked_bits;
use super::distinct::Grid;
use super::histogram;
use super::huffman::Code;
use super::runs::{IN_RUN, MIN_RUN};

/// The predictor of a block whose endpoint is coded as a delta.
pub const DELTA: u8 = 3;
/// The symbol that repeats the one before it.
pub const REPEAT: usize = 256;
/// The bits in each chunk of a repeat's count.
pub const REPEAT_CHUNK_BITS: u32 = 4;

/// The predictors that suit each block of a group: four bits a block, one for each predictor.
type Choices = u16;

pub struct PredictorStream {
    /// For each slice and group, the symbol in effect.
    pub symbols: Vec<Vec<u8>>,
    /// For each slice and group, the symbol to write, [`REPEAT`] or [`IN_RUN`].
    pub tokens: Vec<Vec<u16>>,
    pub code: Code,
    pub delta_code: Code,
}

impl PredictorStream {
    pub fn new(grids: &[Grid], entries: usize) -> Self {
        let bands = grids.par_iter().flat_map(|grid| grid.bands().map(move |rows| (grid, rows)));
        let deltas = histogram(bands, entries, |(grid, rows), counts| {
            for_unpredicted(grid, rows, |[from, to]| counts[delta(from, to, entries)] += 1);
        });
        let choices = Vec::from_par_iter(grids.par_iter().map(group_choices));
        let mut frequencies = vec![0; 1 << 16];
        choices.iter().flatten().for_each(|&choices| frequencies[usize::from(choices)] += 1);
        let occurring =
            Vec::from_iter((0..=Choices::MAX).zip(frequencies).filter(|pair| pair.1 > 0));

        // Start from how many groups each symbol could serve, then let the popular symbols win.
        let mut counts = vec![0; REPEAT + 1];
        for &(choices, frequency) in &occurring {
            suitable(choices).for_each(|symbol| counts[usize::from(symbol)] += frequency);
        }
        let mut best = vec![0; 1 << 16];
        for _ in 0..3 {
            let previous = std::mem::replace(&mut counts, vec![0; REPEAT + 1]);
            for &(choices, frequency) in &occurring {
                let rank = |&symbol: &u8| (Reverse(previous[usize::from(symbol)]), symbol);
                let symbol =
                    suitable(choices).min_by_key(rank).expect("each block has a predictor");
                best[usize::from(choices)] = symbol;
                counts[usize::from(symbol)] += frequency;
            }
        }
        // A guess at how often repeats are used, which the first pass corrects.
        counts[REPEAT] = counts.iter().sum::<u64>() / 32;
        let parse = |code: &Code| {
            let parsed = choices.par_iter().map(|choices| with_repeats(choices, &best, code));
            let (symbols, tokens): (Vec<_>, Vec<_>) = parsed.unzip();
            let counts = histogram(tokens.par_iter(), REPEAT + 1, |tokens, counts| {
                let written = tokens.iter().filter(|&&token| token != IN_RUN);
                written.for_each(|&token| counts[usize::from(token)] += 1);
            });
            (symbols, tokens, Code::new(&counts))
        };
        let (symbols, tokens, code) = parse(&parse(&Code::new(&counts)).2);
        Self { symbols, tokens, code, delta_code: Code::new(&deltas) }
    }
}

/// Returns the symbol that leads from one index to another in a codebook of `entries` entries.
#[inline]
pub fn delta(from: u16, to: u16, entries: usize) -> usize {
    usize::from(to) + if to < from { entries } else { 0 } - usize::from(from)
}

/// Returns the index before and the index itself, for each block that needs a delta.
pub fn unpredicted_pairs(grids: &[Grid]) -> Vec<[u16; 2]> {
    let bands = grids.par_iter().flat_map(|grid| {
        grid.bands().map(|rows| {
            let mut pairs = Vec::with_capacity(rows.len() * grid.columns);
            for_unpredicted(grid, rows, |pair| pairs.push(pair));
            pairs
        })
    });
    Vec::from_par_iter(bands).concat()
}

fn for_unpredicted(grid: &Grid, rows: Range<usize>, mut visit: impl FnMut([u16; 2])) {
    let mut masks = vec![0; grid.columns];
    let mut found = vec![[0; 2]; grid.columns];
    for y in rows {
        row_choices(grid, y, &mut masks);
        let start = y * grid.columns;
        let mut previous = start.checked_sub(1).map_or(0, |before| grid.indices[before]);
        // Packing the pairs first avoids a branch that cannot be predicted.
        let mut count = 0;
        for (&index, &mask) in grid.indices[start..].iter().zip(&masks) {
            found[count] = [previous, index];
            count += usize::from(mask == 1 << DELTA);
            previous = index;
        }
        found[..count].iter().copied().for_each(&mut visit);
    }
}

/// Sets a bit in `masks` for each predictor that suits a block of row `y`.
fn row_choices(grid: &Grid, y: usize, masks: &mut [u8]) {
    let row = |y: usize| &grid.indices[y * grid.columns..][..grid.columns];
    let mark = |masks: &mut [u8], indices: &[u16], neighbors: &[u16], predictor: u8| {
        for ((mask, index), neighbor) in masks.iter_mut().zip(indices).zip(neighbors) {
            *mask |= u8::from(index == neighbor) << predictor;
        }
    };
    masks.fill(0);
    mark(&mut masks[1..], &row(y)[1..], row(y), 0);
    if y > 0 {
        mark(masks, row(y), row(y - 1), 1);
        mark(&mut masks[1..], &row(y)[1..], row(y - 1), 2);
    }
    masks.iter_mut().for_each(|mask| *mask |= u8::from(*mask == 0) << DELTA);
}

fn group_choices(grid: &Grid) -> Vec<Choices> {
    // Any predictor suits a block beyond the edge.
    const ANY: u8 = 15;
    let bands = grid.bands().map(|rows| {
        let mut choices = Vec::new();
        let mut masks = [(); 2].map(|()| vec![ANY; grid.columns.next_multiple_of(2)]);
        for top in rows.clone().step_by(2) {
            for (y, masks) in (top..).zip(&mut masks) {
                if y < rows.end {
                    row_choices(grid, y, &mut masks[..grid.columns]);
                } else {
                    masks.fill(ANY);
                }
            }
            let groups = masks[0].as_chunks().0.iter().zip(masks[1].as_chunks().0);
            choices.extend(
                groups.map(|([a, b], [c, d])| u16::from_le_bytes([a | b << 4, c | d << 4])),
            );
        }
        choices
    });
    Vec::from_par_iter(bands).concat()
}

/// Returns the bits that a group's choices must have for `symbol` to suit it.
#[inline]
fn required(symbol: u8) -> Choices {
    (0..4).map(|block| 1 << (4 * block + (symbol >> (2 * block) & 3))).sum()
}

fn suitable(choices: Choices) -> impl Iterator<Item = u8> {
    static REQUIRED: std::sync::LazyLock<[Choices; 256]> =
        std::sync::LazyLock::new(|| std::array::from_fn(|symbol| required(symbol as u8)));
    (0..=u8::MAX).zip(&*REQUIRED).filter(move |&(_, bits)| bits & !choices == 0).map(|pair| pair.0)
}

/// Returns the symbols and tokens of one slice. Each group takes its `best` symbol, unless
/// repeating the one before is cheaper.
fn with_repeats(choices: &[Choices], best: &[u8], code: &Code) -> (Vec<u8>, Vec<u16>) {
    let mut symbols = Vec::from_iter(choices.iter().map(|&choices| best[usize::from(choices)]));
    let mut tokens = Vec::from_iter(symbols.iter().map(|&symbol| u16::from(symbol)));
    let required: [Choices; 256] = std::array::from_fn(|symbol| required(symbol as u8));
    let mut at = 1;
    while let Some(&[a, b, c]) = choices.get(at..).and_then(|rest| rest.first_chunk::<MIN_RUN>()) {
        let previous = symbols[at - 1];
        let suits = |choices: Choices| required[usize::from(previous)] & !choices == 0;
        if suits(a & b & c) {
            let count = choices[at..].iter().take_while(|&&choices| suits(choices)).count();
            let run = at..at + count;
            let singly: u64 = symbols[run.clone()]
                .iter()
                .map(|&symbol| u64::from(code.cost(symbol.into())))
                .sum();
            let repeated =
                code.cost(REPEAT) + chunked_bits((count - MIN_RUN) as u32, REPEAT_CHUNK_BITS);
            if u64::from(repeated) < singly {
                symbols[run.clone()].fill(previous);
                tokens[run].fill(IN_RUN);
                tokens[at] = REPEAT as u16;
                at += count;
            }
        }
        at += 1;
    }
    (symbols, tokens)
}
