//! Orders the endpoint codebook so that the deltas between indices are cheap: endpoints that often
//! follow each other should lie close together. The best of some sorted orders and a recursive
//! bisection is improved by swaps.

mod bisection;
mod swaps;

use rayon::prelude::*;

use self::swaps::Graph;
use super::codebooks::write_endpoints;
use super::distinct::TASK_BLOCKS;
use super::entropy::estimated_bits;
use super::etc1::Endpoint;
use super::predictors::delta;
use super::{histogram, positions};

/// The most pairs that guide the search.
const MAX_PAIRS: usize = 1 << 17;
/// The larger modifier of each intensity table.
const SPREAD: [i16; 8] = [8, 17, 29, 42, 60, 80, 106, 183];
const AXES: usize = 6;

/// Returns the old indices in the new order. `pairs` are the indices that deltas lead from and to.
pub fn find(entries: &[Endpoint], pairs: &[[u16; 2]]) -> Vec<u16> {
    let step = pairs.len().div_ceil(MAX_PAIRS);
    let sample = Vec::from_iter(pairs.iter().step_by(step).copied().filter(|[a, b]| a != b));
    let sorted = Vec::from_par_iter((0..AXES).into_par_iter().map(|axis| {
        let key = |(&entry, index): (&Endpoint, u16)| {
            i32::from(coordinates(entry)[axis]) << 16 | i32::from(index)
        };
        let mut keys = Vec::from_iter(entries.iter().zip(0..).map(key));
        keys.sort_unstable();
        Vec::from_iter(keys.into_iter().map(|key| key as u16))
    }));
    let (bisected, graph) =
        rayon::join(|| bisection::order(&sorted, &sample), || Graph::new(entries.len(), &sample));
    let candidates = [&bisected, &sorted[0], &sorted[1]].into_par_iter();
    let best = candidates.min_by_key(|&order| (bits(order, entries, pairs), order));
    let mut order = best.expect("there are candidates").clone();
    swaps::improve(&mut order, entries, &graph, step);
    order
}

/// Estimates the bits of the codebook and the deltas in that order.
fn bits(order: &[u16], entries: &[Endpoint], pairs: &[[u16; 2]]) -> u64 {
    let positions = positions(order);
    let deltas = histogram(pairs.par_chunks(4 * TASK_BLOCKS), entries.len(), |pairs, counts| {
        for pair in pairs {
            let [from, to] = pair.map(|index| positions[usize::from(index)]);
            counts[delta(from, to, entries.len())] += 1;
        }
    });
    let ordered = Vec::from_iter(order.iter().map(|&old| entries[usize::from(old)]));
    estimated_bits(&deltas) + 8 * write_endpoints(&ordered).len() as u64
}

/// Returns where an endpoint lies on each axis: brightness, contrast, two of chroma, and its
/// brightest and darkest values.
fn coordinates(endpoint: Endpoint) -> [i16; AXES] {
    let [red, green, blue, table] = endpoint.map(i16::from);
    let luma = red + green + blue;
    let spread = SPREAD[table as usize];
    [
        luma * 8 + table,
        table * 128 + luma,
        (red - blue) * 128 + luma,
        (2 * green - red - blue) * 128 + luma,
        luma * 4 + spread,
        luma * 4 - spread,
    ]
}
