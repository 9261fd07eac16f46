//! Orders the selector codebook so that it is cheap to store. Each entry is stored as its XOR with
//! the one before, so this is a travelling salesman's path, built greedily from the cheapest links.

use rayon::prelude::*;

use super::codebooks::selector_symbols;
use super::etc1::Selector;
use super::huffman::{Code, MAX_LENGTH};

/// Sorting by the rows in each of these orders puts selectors that share rows close together.
const ROW_ORDERS: [[usize; 4]; 6] =
    [[0, 1, 2, 3], [2, 3, 0, 1], [1, 2, 3, 0], [3, 0, 1, 2], [0, 2, 3, 1], [1, 3, 0, 2]];
/// The most ends that each is compared with, in each order.
const MAX_REACH: usize = 16;
const NONE: u16 = u16::MAX;

/// Returns the old indices in the new order.
pub fn find(entries: &[Selector]) -> Vec<u16> {
    // The first guess counts changed texels and bits. Paths through some of the entries refine it.
    let guess = |symbol: usize| match symbol {
        0 => 2,
        _ => 4 + ((symbol | symbol >> 1) & 0x55).count_ones() + symbol.count_ones(),
    };
    let mut costs = std::array::from_fn(|symbol| guess(symbol) as u8);
    for divisor in [8, 4] {
        let some = Vec::from_iter(entries.iter().copied().step_by(divisor));
        let mut counts = [1; 256];
        for pair in path(&some, &costs).windows(2) {
            let symbols = selector_symbols(some[usize::from(pair[0])], some[usize::from(pair[1])]);
            symbols.into_iter().for_each(|symbol| counts[symbol] += 1);
        }
        costs.copy_from_slice(Code::new(&counts).lengths());
    }
    path(entries, &costs)
}

/// Joins the entries into one path. Each round looks for links between the ends of the pieces so
/// far, and looks further as the ends become fewer.
fn path(entries: &[Selector], costs: &[u8; 256]) -> Vec<u16> {
    let cost = |a: u16, b: u16| -> u8 {
        let symbols = selector_symbols(entries[usize::from(a)], entries[usize::from(b)]);
        symbols.iter().map(|&symbol| costs[symbol]).sum()
    };
    let all = 0..entries.len() as u16;
    let mut sorted = Vec::from_par_iter(ROW_ORDERS.par_iter().map(|rows| {
        let key = |index: u16| {
            let entry = entries[usize::from(index)];
            u64::from(u32::from_be_bytes(rows.map(|row| entry[row]))) << 16 | u64::from(index)
        };
        let mut keys = Vec::from_iter(all.clone().map(key));
        keys.sort_unstable();
        Vec::from_iter(keys.into_iter().map(|key| key as u16))
    }));
    let mut neighbors = vec![[NONE; 2]; entries.len()];
    // For the end of a piece, its other end.
    let mut other_end = Vec::from_iter(all.clone());
    let mut pieces = entries.len();
    while pieces > 1 {
        let reach = (2 * entries.len() / sorted[0].len()).min(MAX_REACH);
        // Each end proposes its cheapest link in each of the orders.
        let proposed = sorted.par_iter().map(|ends| {
            let cheapest = |(at, &a): (usize, &u16)| {
                let others =
                    ends[at + 1..].iter().take(reach).filter(|&&b| b != other_end[usize::from(a)]);
                let best = others.map(|&b| u32::from(cost(a, b)) << 16 | u32::from(b)).min()?;
                Some(((best >> 16) as u8, a, best as u16))
            };
            Vec::from_iter(ends.iter().enumerate().filter_map(cheapest))
        });
        let mut by_cost = vec![Vec::new(); 4 * usize::from(MAX_LENGTH) + 1];
        for (cost, a, b) in Vec::from_par_iter(proposed).into_iter().flatten() {
            by_cost[usize::from(cost)].push([a, b]);
        }
        // Dear links wait for a later round, which may find better ones.
        let goal = (pieces / 3).max(1);
        for [a, b] in by_cost.into_iter().flatten() {
            let ends = [a, b].map(usize::from);
            if ends.iter().all(|&end| neighbors[end][1] == NONE) && other_end[ends[0]] != b {
                neighbors[ends[0]] = [b, neighbors[ends[0]][0]];
                neighbors[ends[1]] = [a, neighbors[ends[1]][0]];
                let [first, last] = ends.map(|end| other_end[end]);
                other_end[usize::from(first)] = last;
                other_end[usize::from(last)] = first;
                pieces -= 1;
                if pieces == goal {
                    break;
                }
            }
        }
        sorted
            .iter_mut()
            .for_each(|ends| ends.retain(|&end| neighbors[usize::from(end)][1] == NONE));
    }
    let mut order = vec![sorted[0][0]];
    let mut previous = NONE;
    for at in 1..entries.len() {
        let [a, b] = neighbors[usize::from(order[at - 1])];
        order.push(if a == previous { b } else { a });
        previous = order[at - 1];
    }
    order
}
