//! Improves an order of endpoints by swaps, under the costs that its deltas turn out to have.

use rayon::prelude::*;

use super::super::codebooks::endpoint_symbols;
use super::super::entropy::log2;
use super::super::etc1::Endpoint;
use super::super::positions;

/// Swaps stay within windows of this many places. Each window sees the others as they were, so
/// threads can take them in any order.
const WINDOW: usize = 96;
/// Where the first window ends in each round.
const OFFSETS: [usize; 3] = [WINDOW, WINDOW / 3, 2 * WINDOW / 3];
/// Costs are in fractions of a bit.
const COST_PER_BIT: i32 = 16;

/// For each endpoint, those that it is paired with, as often as it is.
pub struct Graph {
    starts: Vec<u32>,
    partners: Vec<u16>,
}

impl Graph {
    pub fn new(entries: usize, pairs: &[[u16; 2]]) -> Self {
        let mut starts = vec![0; entries + 1];
        pairs.as_flattened().iter().for_each(|&index| starts[usize::from(index)] += 1);
        (1..=entries).for_each(|index| starts[index] += starts[index - 1]);
        let mut partners = vec![0; 2 * pairs.len()];
        for &[a, b] in pairs {
            for (index, partner) in [(usize::from(a), b), (usize::from(b), a)] {
                starts[index] -= 1;
                partners[starts[index] as usize] = partner;
            }
        }
        Self { starts, partners }
    }

    pub fn partners(&self, index: usize) -> &[u16] {
        &self.partners[self.starts[index] as usize..self.starts[index + 1] as usize]
    }
}

/// Each pair of `graph` stands for `weight` pairs of blocks.
pub fn improve(order: &mut [u16], entries: &[Endpoint], graph: &Graph, weight: usize) {
    let mut model = Model::new(order, entries, graph, weight);
    for offset in OFFSETS {
        let (first, rest) = order.split_at_mut(offset.min(order.len()));
        let windows = rest
            .par_chunks_mut(WINDOW)
            .enumerate()
            .map(|(number, window)| (offset + number * WINDOW, window));
        windows.chain([(0, first)]).for_each(|(start, window)| model.improve(start, window));
        model.positions = positions(order);
    }
}

struct Model<'a> {
    entries: &'a [Endpoint],
    graph: &'a Graph,
    positions: Vec<u16>,
    /// The cost of each delta, from the most negative to a window beyond the most positive.
    delta_costs: Vec<i32>,
    /// The cost of each symbol of the codebook itself.
    symbol_costs: [[i32; 32]; 4],
}

impl<'a> Model<'a> {
    fn new(order: &[u16], entries: &'a [Endpoint], graph: &'a Graph, weight: usize) -> Self {
        let count = order.len();
        let positions = positions(order);
        let cost =
            |total: u64, part: u64| (log2(total) as i32 - log2(part) as i32) * COST_PER_BIT / 256;

        // Deltas wrap around. Those within a quarter of an octave share an estimate.
        let bin =
            |distance: usize| (log2(distance.min(count - distance).max(1) as u64) / 64) as usize;
        let bins = Vec::from_iter((0..count).map(bin));
        let mut widths = [0; 64];
        bins.iter().for_each(|&bin| widths[bin] += 1);
        let mut pairs = [1; 64];
        for (index, position) in positions.iter().enumerate() {
            for &partner in graph.partners(index) {
                pairs[bins[usize::from(position.abs_diff(positions[usize::from(partner)]))]] += 1;
            }
        }
        let mut delta_costs = Vec::from_iter((0..2 * count - 1).map(|at| {
            let bin = bins[at.abs_diff(count - 1)];
            cost(widths[bin], pairs[bin])
        }));
        delta_costs.extend([0; WINDOW]);

        let mut counts = [[1; 32]; 4];
        for pair in order.windows(2) {
            let symbols =
                endpoint_symbols(entries[usize::from(pair[0])], entries[usize::from(pair[1])]);
            symbols.into_iter().for_each(|(code, symbol)| counts[code][symbol] += 1);
        }
        let symbol_costs = counts
            .map(|counts| counts.map(|count| cost(counts.iter().sum(), count) / weight as i32));
        Self { entries, graph, positions, delta_costs, symbol_costs }
    }

    /// Returns what it costs to store the endpoints on both sides of `at`, given their neighbours.
    fn stored_cost(&self, window: &[u16], at: usize) -> i32 {
        let [before, own, after] =
            [at - 1, at, at + 1].map(|at| self.entries[usize::from(window[at])]);
        let symbols = [endpoint_symbols(before, own), endpoint_symbols(own, after)];
        symbols.as_flattened().iter().map(|&(code, symbol)| self.symbol_costs[code][symbol]).sum()
    }

    /// Gives each place of the window that begins at `start`, but for its ends, its best swap.
    fn improve(&self, start: usize, window: &mut [u16]) {
        let size = window.len();
        let seen_from = |position: usize| -> &[i32; WINDOW] {
            self.delta_costs[self.entries.len() - 1 + start - position..]
                .first_chunk()
                .expect("the costs are padded")
        };
        // For each member, as first placed: its cost in each place, and its pairs with the others.
        let mut costs = vec![[0; WINDOW]; size];
        let mut pairs = vec![[0; WINDOW]; size];
        for (member, &index) in window.iter().enumerate() {
            for &partner in self.graph.partners(index.into()) {
                let position = usize::from(self.positions[usize::from(partner)]);
                costs[member]
                    .iter_mut()
                    .zip(seen_from(position))
                    .for_each(|(sum, cost)| *sum += cost);
                if (start..start + size).contains(&position) {
                    pairs[member][position - start] += 1;
                }
            }
        }
        let mut placed: [usize; WINDOW] = std::array::from_fn(|member| member);
        for a in 1..size.saturating_sub(1) {
            let from_a = seen_from(start + a);
            let x = placed[a];
            let (mut best_change, mut best) = (0, a);
            for b in (1..size - 1).filter(|&b| b != a) {
                let y = placed[b];
                // The swap leaves the two as far apart as they were.
                let mut change = costs[x][b] + costs[y][a] - costs[x][a] - costs[y][b]
                    + 2 * pairs[x][y] * (from_a[b] - from_a[a]);
                // A swap seldom makes the codebook itself cheaper.
                if change < best_change {
                    change -= self.stored_cost(window, a) + self.stored_cost(window, b);
                    window.swap(a, b);
                    change += self.stored_cost(window, a) + self.stored_cost(window, b);
                    window.swap(a, b);
                    if change < best_change {
                        (best_change, best) = (change, b);
                    }
                }
            }
            for (member, costs) in costs.iter_mut().enumerate() {
                let moved = pairs[x][member] - pairs[placed[best]][member];
                if moved != 0 {
                    let changes =
                        seen_from(start + best).iter().zip(from_a).map(|(to, from)| to - from);
                    costs.iter_mut().zip(changes).for_each(|(sum, change)| *sum += moved * change);
                }
            }
            placed.swap(a, best);
            window.swap(a, best);
        }
    }
}
