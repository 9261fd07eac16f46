//! The selector codebook, which k-means finds with each entry's bits added to its distance.
//!
//! Every table's inner offsets are about 0.3 of its outer ones. So a selector is a vector v of ±1
//! and ±0.3, and a block's error is a multiple of |u − v|², where u is its texels' brightness on
//! the same scale. [`search`] ranks the entries by that, and [`select`] measures the best few
//! exactly.
//!
//! The codebook grows from round to round. Each block *proposes* its ideal selector for a random
//! slot, and an unused slot takes the proposal that would gain the most.

use bytemuck::must_cast;

use super::block::for_each_texel;
use super::tables::{Layout, Tables};
use super::{Action, Block, Endpoint, Settings, Step, hash, log2};
use crate::compress::TEXELS;
use crate::compress::packed::{BitLanes, PerTexel};
use crate::float::reciprocal;

/// The words of an entry: −2v, |v|², its bits, its selector, and 1 if the slot is taken.
pub const ENTRY_WORDS: u32 = TEXELS + 4;
const BITS: u32 = TEXELS + 1;
const SELECTOR: u32 = TEXELS + 2;
const IS_TAKEN: u32 = TEXELS + 3;

/// The number of a slot's sums. The first are of weight × u for each texel, and these follow.
pub const SLOT_SUMS: u32 = TEXELS + 3;
const WEIGHT: u32 = TEXELS;
const COUNT: u32 = TEXELS + 1;
const PROPOSAL: u32 = TEXELS + 2;
/// The fixed-point scale of the weights.
const WEIGHT_SCALE: f32 = 16.0;

/// The codebook is searched in this many parts, and the best entry of each is measured.
pub const SEGMENTS: u32 = 4;
/// The low bits of a key, which hold an entry's place in its segment.
const PLACE_MASK: u32 = 0xfff;
const _: () = assert!(super::MAX_ENTRIES <= SEGMENTS * (PLACE_MASK + 1));

/// The size of an entry of the codebook.
const ENTRY_BITS: f32 = 21.0;
/// A selector is estimated to cost this many times log₂(blocks / uses) bits. The value is tuned.
const RARITY: f32 = 1.1;

/// The inner offsets, as a fraction of the outer ones.
const INNER: f32 = 0.3;
/// The first slots always hold the selectors that give every texel the same offset.
const FLAT_SLOTS: u32 = 4;

/// What [`search`] needs of a block.
#[derive(Clone, Copy)]
pub struct Query<L> {
    /// The vector u.
    pub levels: PerTexel<L>,
    /// The distance that a bit is worth.
    pub lambda: L,
}

impl Block {
    /// Returns the query for this block with an endpoint, and the error of a unit of its distance.
    #[inline(always)]
    pub fn query(&self, endpoint: Endpoint, settings: &Settings) -> (Query<f32>, f32) {
        let [red, green, blue] = endpoint.palette();
        let brightness =
            |level: usize| self.metric.brightness([red[level], green[level], blue[level]]);
        let [darkest, lightest] = [brightness(0), brightness(3)];
        let range = lightest - darkest;
        let scale = reciprocal::<2>(range);
        let mut levels = [0.0; _];
        for_each_texel(
            #[inline(always)]
            |texel| levels[texel] = (2.0 * self.brightness(texel) - darkest - lightest) * scale,
        );
        let unit_error =
            range * range * reciprocal::<2>(1024.0 * self.metric.grey_error()) * self.weight;
        (Query { levels, lambda: settings.lambda * reciprocal::<2>(unit_error) }, unit_error)
    }
}

/// Returns a key for the nearest entry of one `segment`, for each of the `queries`.
#[inline(always)]
pub fn search<L: BitLanes, const N: usize>(
    queries: &[Query<L>; N],
    tables: impl Tables,
    segment: u32,
    step: &Step,
) -> [L; N] {
    let zero = queries[0].lambda.splat(0.0);
    let length = step.slots / SEGMENTS;
    // |u|² makes each cost positive, so that its low bits can be replaced without upsetting the
    // order.
    let mut norms = [zero.splat(1.0); N];
    for (norm, query) in norms.iter_mut().zip(queries) {
        for_each_texel(
            #[inline(always)]
            |texel| *norm = query.levels[texel].mul_add(query.levels[texel], *norm),
        );
    }
    let mut keys = [zero.splat(f32::MAX); N];
    for place in 0..length {
        let start = Layout::ENTRIES + (segment * length + place) * ENTRY_WORDS;
        let [norm, bits, ..] = tables.floats(start + TEXELS);
        let mut costs = norms;
        for (cost, query) in costs.iter_mut().zip(queries) {
            *cost = query.lambda.mul_add(zero.splat(bits), *cost + zero.splat(norm));
        }
        let row = |row: u32| tables.floats(start + 4 * row);
        let factors: PerTexel<f32> = must_cast([row(0), row(1), row(2), row(3)]);
        for_each_texel(
            #[inline(always)]
            |texel| {
                for (cost, query) in costs.iter_mut().zip(queries) {
                    *cost = query.levels[texel].mul_add(zero.splat(factors[texel]), *cost);
                }
            },
        );
        for (key, cost) in keys.iter_mut().zip(costs) {
            *key = key.min(L::with_bits(
                cost.bits() & zero.splat_bits(!PLACE_MASK) | zero.splat_bits(place),
            ));
        }
    }
    keys
}

/// Returns the best selector for block `number`, given the key of each segment. In training, it
/// also adds the block to that entry's sums, and makes its proposal.
#[inline(always)]
pub fn select(
    (number, block, endpoint): (u64, &Block, Endpoint),
    key: impl Fn(u32) -> f32,
    tables: impl Tables,
    step: &Step,
    settings: &Settings,
) -> u32 {
    let (mut min_cost, mut best, mut best_error) = (f32::MAX, 0, 0);
    for segment in 0..SEGMENTS {
        let slot = segment * (step.slots / SEGMENTS) + (key(segment).to_bits() & PLACE_MASK);
        let start = Layout::ENTRIES + slot * ENTRY_WORDS;
        let error = block.classes(tables.word(start + SELECTOR)).error(endpoint);
        let cost = error as f32 * block.weight
            + settings.lambda * f32::from_bits(tables.word(start + BITS));
        if cost < min_cost {
            (min_cost, best, best_error) = (cost, slot, error);
        }
    }
    if step.action == Action::Train {
        let (query, unit_error) = block.query(endpoint, settings);
        let weight = unit_error * WEIGHT_SCALE;
        let sums = best * SLOT_SUMS;
        if best >= FLAT_SLOTS {
            for_each_texel(
                #[inline(always)]
                |texel| {
                    tables.add(sums + texel as u32, (query.levels[texel] * weight) as i64 as u64)
                },
            );
            tables.add(sums + WEIGHT, weight as u64 + 1);
        }
        tables.add(sums + COUNT, 1);
        let (ideal, ideal_error) = block.ideal_selector(endpoint);
        if ideal_error < best_error {
            let gain = (best_error - ideal_error) as f32 * block.weight;
            let sum = proposed_slot(number, tables, step) * SLOT_SUMS + PROPOSAL;
            tables.raise(sum, u64::from(gain.to_bits()) << 32 | u64::from(ideal));
        }
    }
    tables.word(Layout::ENTRIES + best * ENTRY_WORDS + SELECTOR)
}

/// Picks a slot at random for the proposal of block `number`, and prefers one that is free.
#[inline(always)]
fn proposed_slot(number: u64, tables: impl Tables, step: &Step) -> u32 {
    const TRIES: u32 = 8;
    let mut random = number as u32 ^ !step.round << 24;
    for _ in 0..TRIES {
        random = hash(random);
        if tables.word(Layout::ENTRIES + random % step.next_slots * ENTRY_WORDS + IS_TAKEN) == 0 {
            break;
        }
    }
    random % step.next_slots
}

/// Moves the entry in `slot` to the centre of its blocks, and resets its sums.
#[inline(always)]
pub fn update(tables: impl Tables, slot: u32, step: &Step) {
    let sums = slot * SLOT_SUMS;
    let [weight, count, proposal] = [
        tables.take_sum(sums + WEIGHT),
        tables.take_sum(sums + COUNT),
        tables.take_sum(sums + PROPOSAL),
    ];
    let start = Layout::ENTRIES + slot * ENTRY_WORDS;
    let mut selector = 0;
    for texel in 0..TEXELS {
        let sum = tables.take_sum(sums + texel) as i64 as f32;
        let is_outer = sum.abs() > weight as f32 * (0.5 + 0.5 * INNER);
        selector |= if sum < 0.0 { 1 - u32::from(is_outer) } else { 2 + u32::from(is_outer) }
            << (2 * texel);
    }
    let selector = match (slot, count, proposal) {
        (..FLAT_SLOTS, ..) => slot * 0x5555_5555,
        (_, 0, 0) => tables.word(start + SELECTOR),
        (_, 0, _) => proposal as u32,
        _ => selector,
    };
    let mut norm = 0.0;
    for texel in 0..TEXELS {
        let level = selector >> (2 * texel) & 3;
        let size = if level % 3 == 0 { 1.0 } else { INNER };
        tables
            .set_word(start + texel, (if level < 2 { 2.0 * size } else { -2.0 * size }).to_bits());
        norm += size * size;
    }
    // An entry's share of its own size in the codebook is added to the length of its code.
    let uses = count.max(1) as f32 * step.stride as f32;
    let bits =
        (log2(step.blocks) - log2(uses)).max(0.0) * RARITY + ENTRY_BITS * reciprocal::<2>(uses);
    tables.set_word(start + TEXELS, f32::to_bits(norm));
    tables.set_word(start + BITS, bits.to_bits());
    tables.set_word(start + SELECTOR, selector);
    tables.set_word(start + IS_TAKEN, u32::from(count > 0 || proposal > 0));
}
