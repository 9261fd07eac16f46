//! Orders endpoints by splitting them in two again and again, each time where few pairs are parted.

use rayon::prelude::*;

use super::super::distinct::TASK_BLOCKS;
use super::super::positions;

/// A part of this size is left to the swaps.
const LEAF_MEMBERS: usize = 12;
/// How many times members may change sides after a cut.
const SETTLING_ROUNDS: usize = 8;

/// Returns an order, given the endpoints sorted along each axis that they may be cut across.
pub fn order(sorted: &[Vec<u16>], pairs: &[[u16; 2]]) -> Vec<u16> {
    let count = sorted[0].len();
    let mut order = vec![0; count];
    let members = (0..count as u16).collect();
    Part { members, pulls: vec![0; count], sorted: sorted.to_vec(), pairs: pairs.to_vec() }
        .arrange(&mut order);
    order
}

/// Endpoints that are to be placed together. The other fields use indices into `members`.
struct Part {
    members: Vec<u16>,
    /// How much more each is drawn to the endpoints after this part than to those before.
    pulls: Vec<i32>,
    sorted: Vec<Vec<u16>>,
    pairs: Vec<[u16; 2]>,
}

impl Part {
    fn arrange(self, order: &mut [u16]) {
        if self.members.len() <= LEAF_MEMBERS {
            let mut by_pull = self.sorted[1].clone();
            by_pull.sort_by_key(|&at| self.pulls[usize::from(at)]);
            order
                .iter_mut()
                .zip(by_pull)
                .for_each(|(slot, at)| *slot = self.members[usize::from(at)]);
            return;
        }
        let [first, second] = self.split(&self.sides());
        let (before, after) = order.split_at_mut(first.members.len());
        rayon::join(|| first.arrange(before), || second.arrange(after));
    }

    /// Returns the best cut of a sorted order: the pairs that it parts, relative to how many a
    /// random cut of that size would, and the size of its first half.
    fn cut(&self, sorted: &[u16]) -> (u64, usize) {
        let count = sorted.len();
        let positions = positions(sorted);
        let mut changes = vec![0_i32; count];
        for pair in &self.pairs {
            let [a, b] = pair.map(|member| usize::from(positions[usize::from(member)]));
            changes[a.min(b)] += 1;
            changes[a.max(b)] -= 1;
        }
        let min = count / 4;
        let mut parted: i32 = changes[..min - 1].iter().sum();
        let ratios = (min..=count - min).map(|size| {
            parted += changes[size - 1];
            (((parted as u64 + 1) << 32) / (size * (count - size)) as u64, size)
        });
        ratios.min().expect("a part has several members")
    }

    /// Returns which half each member goes in.
    fn sides(&self) -> Vec<usize> {
        let count = self.members.len();
        let axes = self.sorted.par_iter().with_min_len(TASK_BLOCKS.div_ceil(self.pairs.len() + 1));
        let cuts = Vec::from_par_iter(axes.map(|sorted| (self.cut(sorted), sorted)));
        let ((_, size), sorted) =
            cuts.into_iter().min_by_key(|pair| pair.0).expect("there are axes");
        let mut sides = vec![0; count];
        sorted[size..].iter().for_each(|&member| sides[usize::from(member)] = 1);

        // A member moves to the half with which it has clearly more pairs for that half's size.
        let graph = super::Graph::new(count, &self.pairs);
        let mut sizes = [size, count - size];
        let in_second = |member: usize| {
            graph.partners(member).iter().map(|&partner| sides[usize::from(partner)]).sum()
        };
        let mut in_second: Vec<usize> = (0..count).map(in_second).collect();
        for _ in 0..SETTLING_ROUNDS {
            for member in 0..count {
                let partners = graph.partners(member);
                let votes = [partners.len() - in_second[member], in_second[member]];
                let [own, other] = [sides[member], 1 - sides[member]];
                if votes[other].saturating_sub(1) * sizes[own] > votes[own] * sizes[other]
                    && sizes[own] > count / 4
                {
                    sides[member] = other;
                    sizes[own] -= 1;
                    sizes[other] += 1;
                    for &partner in partners {
                        let votes = &mut in_second[usize::from(partner)];
                        *votes = *votes + other - own;
                    }
                }
            }
        }
        let mut pulls = [0; 2];
        sides.iter().zip(&self.pulls).for_each(|(&side, &pull)| pulls[side] += i64::from(pull));
        if pulls[0] * sizes[1] as i64 > pulls[1] * sizes[0] as i64 {
            sides.iter_mut().for_each(|side| *side ^= 1);
        }
        sides
    }

    fn split(&self, sides: &[usize]) -> [Self; 2] {
        let mut halves = [(); 2].map(|()| Self {
            members: Vec::with_capacity(sides.len()),
            pulls: Vec::with_capacity(sides.len()),
            sorted: self.sorted.iter().map(|_| Vec::with_capacity(sides.len())).collect(),
            pairs: Vec::with_capacity(self.pairs.len()),
        });
        let mut local = Vec::with_capacity(sides.len());
        for ((&side, &member), &pull) in sides.iter().zip(&self.members).zip(&self.pulls) {
            local.push((side, halves[side].members.len() as u16));
            halves[side].members.push(member);
            // Pairs that were parted earlier are further apart, and matter less.
            halves[side].pulls.push(pull / 2);
        }
        for (axis, sorted) in self.sorted.iter().enumerate() {
            for &member in sorted {
                let (side, at) = local[usize::from(member)];
                halves[side].sorted[axis].push(at);
            }
        }
        for pair in &self.pairs {
            let [a, b] = pair.map(|member| local[usize::from(member)]);
            if a.0 == b.0 {
                halves[a.0].pairs.push([a.1, b.1]);
            } else {
                for (side, at) in [a, b] {
                    halves[side].pulls[usize::from(at)] += [256, -256][side];
                }
            }
        }
        halves
    }
}
