//! Fits one candidate, by optimising its weights and its endpoints in turn.

use bytemuck::NoUninit;

use super::block::{Block, Memory, unpack};
use super::endpoints::luminance_only;
use super::line::{Line, Subset};
use super::tables::{Directory, Grid, MODE_BITS, Mode, Table};
use super::weights::{Update, WeightQuantizer};
use super::{DivisionKind, color};
use crate::compress::ColorVec;
use crate::compress::packed::BitLanes;

/// The number of sweeps that fit a smaller grid's weights before they are first quantised.
const UNQUANTIZED_SWEEPS: u32 = 3;

/// A mode and a division of the block, for each lane.
#[derive(Clone, Copy)]
pub struct Candidate<L: BitLanes> {
    /// The number of the mode.
    pub mode: L::Bits,
    /// The channel of the second plane, or the number of the partition pattern.
    pub detail: L::Bits,
}

impl<L: BitLanes> Candidate<L> {
    /// Returns the candidate that a number from [`Candidates`](super::Candidates) stands for.
    #[inline(always)]
    pub fn unpack(number: L::Bits) -> Self {
        let detail = number >> MODE_BITS as usize;
        Self { mode: number ^ detail << MODE_BITS as usize, detail }
    }

    #[inline(always)]
    pub(super) fn packed(self) -> L::Bits {
        self.mode | self.detail << MODE_BITS as usize
    }
}

/// The part of a mode that decides which instructions a fit runs.
#[derive(Clone, Copy)]
pub struct Shape {
    pub(super) kind: DivisionKind,
    pub(super) grid: Grid,
}

impl Shape {
    /// Returns the shape of the mode with this number.
    #[inline(always)]
    pub fn of<const C: usize>(mode: u32, directory: &Directory, table: impl Table) -> Self {
        let mode = directory.modes::<C>().mode(table, mode);
        Self { kind: mode.kind(), grid: directory.grid(table, mode.grid()) }
    }
}

/// The effort spent on one fit.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct Effort {
    /// The number of lengths and positions that are tried for a line.
    pub range_trials: u32,
    /// The number of times that the endpoints and then the weights are fitted.
    pub iterations: u32,
    /// The number of sweeps that improve the weights by their exact error.
    pub exact_sweeps: u32,
}

/// Fits a candidate whose mode has this `shape`, and leaves it in the block's memory.
///
/// Returns its error, and the number of its endpoint format.
#[inline(always)]
pub fn fit<L: BitLanes, const C: usize>(
    block: &mut Block<L, impl Memory<L>, impl Table, C>,
    shape: Shape,
    candidate: Candidate<L>,
) -> [L; 2] {
    let Shape { kind, grid } = shape;
    let Candidate { mode, detail } = candidate;
    let effort = &block.settings.effort;
    if kind.partitions() > 1 {
        block.set_pattern(kind, detail);
    }
    for weight in 0..kind.planes() * grid.weights() {
        block.memory.store(block.weights() + weight, block.zero.splat(32.0));
    }
    let is_decimated = grid.weights() < block.texels();
    let mut format = block.zero;
    // The first iteration has no endpoints yet. It fits the weights to each subset's principal
    // axis, and chooses the part of the axis that their levels cover. The later ones share its
    // loop, so that the code is compiled once.
    for iteration in 0..effort.iterations + 1 {
        let is_first = iteration == 0;
        if !is_first {
            format = block.fit_endpoints(shape, detail, block.endpoint_ranges(mode));
        }
        for plane in 0..kind.planes() {
            // An unquantised weight may lie up to half a line beyond either end.
            let mut limits = [block.zero.splat(-32.0), block.zero.splat(96.0)];
            for partition in 0..kind.partitions() {
                let subset = Subset::new(kind, detail, partition, plane);
                let line = if is_first {
                    let spread = block.moments(subset.flag).spread(block.color(0));
                    let line = block.best_line(spread, subset).line;
                    limits = line.narrow(limits);
                    line
                } else {
                    block.stored_line(partition, subset)
                };
                let current = (!is_first).then_some((grid, plane));
                block.store_residuals(line, subset.flag, partition == 0, current);
            }
            let weight_range = block.weight_range(mode);
            let unquantized = match (is_first, is_decimated) {
                (true, true) => UNQUANTIZED_SWEEPS,
                (true, false) => 1,
                (false, _) => 0,
            };
            for sweep in 0..unquantized + 1 {
                let mut quantizer = WeightQuantizer::whole(weight_range);
                if is_first && sweep == unquantized {
                    quantizer = block.search_range(grid, plane, weight_range, effort.range_trials);
                }
                let update = match sweep {
                    _ if sweep == unquantized => Update::Quantized(quantizer),
                    0 => Update::Average,
                    _ => Update::Optimal,
                };
                block.sweep(grid, plane, update, limits);
            }
        }
    }
    [block.finish(shape, detail, block.weight_range(mode), effort.exact_sweeps), format]
}

impl<L: BitLanes, M: Memory<L>, T: Table, const C: usize> Block<'_, L, M, T, C> {
    /// Returns word 0 or 1 of each lane's [`Mode`]. Reading it at each use saves a GPU's registers.
    #[inline(always)]
    fn mode_word(&self, mode: L::Bits, word: u32) -> L {
        let modes = self.settings.directory.modes::<C>();
        self.table.words(
            mode,
            #[inline(always)]
            |mode| modes.offset(mode) + 4 * word,
        )
    }

    #[inline(always)]
    fn weight_range(&self, mode: L::Bits) -> L {
        L::from_byte(self.mode_word(mode, 0).bits(), Mode::WEIGHT_RANGE_BYTE)
    }

    /// Returns the mode's endpoint ranges. A grey block has only those of the luminance formats,
    /// because the others could tint it.
    #[inline(always)]
    fn endpoint_ranges(&self, mode: L::Bits) -> L::Bits {
        let ranges = self.mode_word(mode, 1);
        self.zero.if_less(self.has_chroma, ranges, luminance_only(ranges, C)).bits()
    }

    /// Returns the line that a partition's stored endpoints decode to, before rounding.
    #[inline(always)]
    fn stored_line(&self, partition: u32, subset: Subset<L, C>) -> Line<L, C> {
        let [scale, offset] = self.decoding();
        let [start, end] = self.endpoint_words(partition);
        let start: ColorVec<L, C> = unpack(start);
        let span = (unpack(end) - start) * subset.channels;
        let [scale, offset] = [self.zero.splat(scale), self.zero.splat(offset)];
        Line {
            start: color!(channel => start[channel].mul_add(scale, offset)),
            span: span.scaled(scale),
        }
    }
}
