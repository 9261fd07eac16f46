//! Chooses a block's endpoint, given those of its neighbours.
//!
//! BasisLZ spends few bits on an endpoint that equals the one to the left, above, or above and to
//! the left. So a block's choice changes its own bits, and those of three blocks after it. Blocks
//! that are two apart in both directions do not affect each other, so four passes cover an image.

use glam::UVec2;

use super::tables::Tables;
use super::{Action, Block, Choice, Endpoint, Settings, Step, log2};
use crate::compress::block_grid::BlockGrid;
use crate::float::reciprocal;

/// The bits of an endpoint that equals a neighbour's.
const LEFT_BITS: f32 = 1.3;
const ABOVE_BITS: f32 = 1.8;
const CORNER_BITS: f32 = 3.0;
/// Any other endpoint is estimated to cost `LISTED_BITS` + `RARITY` · log₂(blocks / uses) +
/// `ENTRY_BITS` / uses. The constants are tuned, because the true cost depends on how the writer
/// later orders the codebook.
const LISTED_BITS: f32 = 4.0;
const RARITY: f32 = 0.9;
/// The size of an entry of the codebook.
const ENTRY_BITS: f32 = 16.0;

/// The endpoints of the 3×3 blocks around one, row by row. They are [`Endpoint::NONE`] outside its
/// slice.
pub type Neighbours = [Endpoint; 9];

/// A block's place in its layer.
#[derive(Clone, Copy)]
pub struct Site {
    place: UVec2,
    /// The width and height of the layer, in blocks.
    size: UVec2,
}

impl Site {
    /// Returns the place of block `number` of a level.
    #[inline(always)]
    pub fn new(grid: BlockGrid, number: u64) -> Self {
        let size = grid.dimensions().max(UVec2::ONE);
        let row = number / u64::from(size.x);
        Self {
            place: UVec2::new((number - row * u64::from(size.x)) as u32, row as u32 % size.y),
            size,
        }
    }

    /// Returns which of the four passes takes this block.
    #[inline(always)]
    pub fn phase(self) -> u32 {
        self.place.x % 2 + self.place.y % 2 * 2
    }

    /// Collects the neighbours. `endpoint` gives that of the block this many blocks further on.
    #[inline(always)]
    pub fn neighbours(self, endpoint: impl Fn(i64) -> Endpoint) -> Neighbours {
        let at = |x: i32, y: i32| {
            let is_inside = self.place.x.wrapping_add_signed(x) < self.size.x
                && self.place.y.wrapping_add_signed(y) < self.size.y;
            if is_inside {
                endpoint(i64::from(y) * i64::from(self.size.x) + i64::from(x))
            } else {
                Endpoint::NONE
            }
        };
        [
            at(-1, -1),
            at(0, -1),
            at(1, -1),
            at(-1, 0),
            at(0, 0),
            at(1, 0),
            at(-1, 1),
            at(0, 1),
            at(1, 1),
        ]
    }
}

/// Returns the bits of an `endpoint`, given those to its left, above it, and above and to its left.
/// `listed` is its bits if it equals none of them.
#[inline(always)]
fn bits(endpoint: Endpoint, [left, above, corner]: [Endpoint; 3], listed: f32) -> f32 {
    let bits = if endpoint == corner { CORNER_BITS } else { listed };
    let bits = if endpoint == above { ABOVE_BITS } else { bits };
    if endpoint == left { LEFT_BITS } else { bits }
}

/// Returns the block's best endpoint.
#[inline(always)]
pub fn link(
    (block, choice): (&Block, Choice),
    neighbours: Neighbours,
    tables: impl Tables,
    step: &Step,
    settings: &Settings,
) -> Endpoint {
    let [above_left, above, above_right, left, _, right, below_left, below, below_right] =
        neighbours;
    let all_bits = log2(step.blocks);
    let listed = |endpoint: Endpoint| {
        // The block's own use does not make its endpoint any cheaper.
        let others = tables
            .word(step.counts[0] + endpoint.index())
            .saturating_sub(u32::from(endpoint == choice.endpoint));
        let count = others as f32 + 1.0;
        LISTED_BITS + RARITY * (all_bits - log2(count)) + ENTRY_BITS * reciprocal::<1>(count)
    };
    let followers = [listed(right), listed(below), listed(below_right)];
    let follower = |endpoint, before, listed| {
        if endpoint == Endpoint::NONE { 0.0 } else { bits(endpoint, before, listed) }
    };
    let lambda = settings.lambda * reciprocal::<2>(block.weight);
    let classes = block.classes(choice.selector);
    let nearby =
        classes.best_near(choice.endpoint, |endpoint, error| error + lambda * listed(endpoint));

    let (mut min_cost, mut best) = (f32::MAX, nearby);
    let mut queue = [nearby, choice.endpoint, left, above, above_left, right, below, below_right];
    for _ in 0..queue.len() {
        let [endpoint, a, b, c, d, e, f, g] = queue;
        let unless_tried = |other| if other == endpoint { Endpoint::NONE } else { other };
        queue = [
            unless_tried(a),
            unless_tried(b),
            unless_tried(c),
            unless_tried(d),
            unless_tried(e),
            unless_tried(f),
            unless_tried(g),
            Endpoint::NONE,
        ];
        if endpoint == Endpoint::NONE {
            continue;
        }
        let bits = bits(endpoint, [left, above, above_left], listed(endpoint))
            + follower(right, [endpoint, above_right, above], followers[0])
            + follower(below, [below_left, endpoint, left], followers[1])
            + follower(below_right, [below, right, endpoint], followers[2]);
        // Until the block has a selector from the codebook, each endpoint gets its ideal one.
        let error = if step.action == Action::Link {
            block.ideal_selector(endpoint).1
        } else {
            classes.error(endpoint)
        };
        let cost = error as f32 + lambda * bits;
        if cost < min_cost {
            (min_cost, best) = (cost, endpoint);
        }
    }
    best
}
