//! Estimates the error of every mode, to find the few that are worth fitting.
//!
//! The estimate is a sum of four terms: the distance of the texels from their lines, the detail
//! that the mode's grid loses, the quantisation noise of its weights, and that of its endpoints.
//! The constants in those terms were tuned for the highest PSNR after fitting.

use super::block::{Block, FLAGS, INSIDE, Memory};
use super::division::Divisions;
use super::fit::Candidate;
use super::line::{BestLine, Projection, Projector, Subset};
use super::queue::Queue;
use super::spread::Moments;
use super::tables::{MODE_BITS, ModeNoise, PATTERN_BITS, Table};
use super::{DivisionKind, FORBIDDEN, color, keyed, take_number, unrolled};
use crate::compress::ColorVec;
use crate::compress::group::Shortlist;
use crate::compress::packed::BitLanes;

/// The number of bits of a sort key that hold a mode and a division.
const KEY_BITS: u32 = MODE_BITS + Divisions::<f32>::CAPACITY.ilog2();

/// A block's [candidates](Candidate::unpack), best first.
pub type Candidates<L> = Queue<L, { (MODE_BITS + PATTERN_BITS) as usize }>;

/// What the errors of all modes depend on, for one division.
struct Summary<L> {
    /// The distance of the texels from their lines.
    line_error: L,
    /// The variance along the lines, of which each grid retains a part.
    energy: L,
    /// The total sensitivity of the texels, less for those at the end of a line.
    sensitivity: L,
    /// The rest of that total.
    end_sensitivity: L,
    /// The total weight of all texels and channels.
    total_weight: L,
    /// The extra error of luminance endpoints, and of base-and-scale endpoints.
    format_errors: [L; 2],
    /// The longest span of any channel.
    max_span: L,
}

/// Rates the modes of each division, and returns the best.
#[inline(always)]
pub fn survey<L: BitLanes, const C: usize>(
    block: &mut Block<L, impl Memory<L>, impl Table, C>,
    divisions: Divisions<L>,
) -> Candidates<L> {
    let zero = block.zero;
    let search = &block.settings.search;
    let whole = block.moments(INSIDE);
    let mut keys = Shortlist::new(zero);
    let mut remaining = divisions;
    let mut count = 0;
    for number in 0..DivisionKind::COUNT {
        let kind = DivisionKind::numbered(number);
        for _ in 0..search.divisions(kind) {
            let summary = block.summarize(kind, remaining.pop(), &whole);
            block.rate_modes(kind, &summary, count, &mut keys);
            count += 1;
        }
    }
    let mut candidates = Queue([zero.bits(); 4]);
    for rank in 0..search.candidates {
        let number = take_number(&mut keys, KEY_BITS);
        let chosen = L::from_byte(number >> MODE_BITS as usize, 0);
        let mut detail = zero.bits();
        let mut remaining = divisions;
        for division in 0..count {
            detail = chosen.bits_if_less(zero.splat(division as f32), detail, remaining.pop());
        }
        let mode = number & zero.splat_bits((1 << MODE_BITS) - 1);
        candidates.insert(rank, Candidate::<L> { mode, detail }.packed());
    }
    candidates
}

impl<L: BitLanes, M: Memory<L>, T: Table, const C: usize> Block<'_, L, M, T, C> {
    /// Fits the lines of a division, and stores in the tail the energy that each grid retains.
    #[inline(always)]
    fn summarize(
        &mut self,
        kind: DivisionKind,
        detail: L::Bits,
        whole: &Moments<L, C>,
    ) -> Summary<L> {
        let zero = self.zero;
        let mut summary = Summary {
            line_error: self.tint_penalty(Subset::new(kind, detail, 0, 0).channels),
            energy: zero,
            sensitivity: zero,
            end_sensitivity: zero,
            total_weight: zero,
            format_errors: [zero; 2],
            max_span: zero,
        };
        if kind.partitions() > 1 {
            self.set_pattern(kind, detail);
        }
        for grid in 0..self.settings.directory.grid_count {
            self.memory.store(self.tail() + grid, zero);
        }
        let mut deviation = ColorVec::splat(zero);
        for plane in 0..kind.planes() {
            for partition in 0..kind.partitions() {
                let subset = Subset::new(kind, detail, partition, plane);
                let moments = if kind.partitions() == 1 { *whole } else { self.moments(partition) };
                let best = self.best_line(moments.spread(self.color(0)), subset);
                summary.line_error = summary.line_error + best.error;
                summary.max_span = summary.max_span.max(best.line.max_span());
                deviation = if plane == 0 { best.deviation } else { deviation + best.deviation };
                if plane + 1 == kind.planes() {
                    summary.add_partition(&best, deviation);
                }
                self.store_deviations(&best, subset.flag, partition == 0, &mut summary);
            }
            self.add_retained_energy(64 / kind.planes());
        }
        summary
    }

    /// Replaces the state of a line's texels, apart from its flags, with their deviation along the
    /// line. If `is_first`, the other texels get a deviation of zero.
    #[inline(always)]
    fn store_deviations(
        &mut self,
        best: &BestLine<L, C>,
        flag: u32,
        is_first: bool,
        summary: &mut Summary<L>,
    ) {
        let zero = self.zero;
        let one = zero.splat(1.0);
        let projector = Projector::new(best.line, 1e-6);
        // The flags become a deviation's lowest bits, so those of an earlier pattern are dropped.
        let flags = zero.splat_bits(if flag == INSIDE { 1 << INSIDE } else { FLAGS });
        for number in 0..self.texels() {
            let color = self.color(number);
            let state = self.state(number);
            let member = self.flag(state, flag);
            let Projection { position, sensitivity } =
                projector.project(color, self.color_weight(color));
            let position = position.saturate();
            let interior = (position * (one - position)).times(6.0).min(one);
            summary.sensitivity = (interior * member).mul_add(sensitivity, summary.sensitivity);
            summary.end_sensitivity =
                ((one - interior) * member).mul_add(sensitivity, summary.end_sensitivity);
            // In one partition, the texels outside the image repeat its edge. Leaving them at zero
            // would add a step that no grid has to represent.
            let scale = if flag == INSIDE { self.inside_scale } else { member };
            // The small offset keeps a deviation of zero from becoming a subnormal number.
            let tiny = zero.splat(1e-6);
            let deviation = (position - best.center).mul_add(sensitivity.sqrt() * scale, tiny);
            summary.energy = deviation.mul_add(deviation, summary.energy);
            let updated = deviation.bits() & zero.splat_bits(!FLAGS) | state & flags;
            let other = if is_first { updated } else { state };
            self.set_state(number, zero.bits_if_less(member, updated, other));
        }
    }

    #[inline(always)]
    fn rate_modes(
        &self,
        kind: DivisionKind,
        summary: &Summary<L>,
        division: u32,
        keys: &mut Shortlist<L>,
    ) {
        let zero = self.zero;
        let directory = &self.settings.directory;
        let modes = directory.modes::<C>();
        let [first, end]: [u32; 2] = self.table.read(modes.lists + 8 * kind as u32);
        let needs_luminance = (zero.splat(1.0) - self.has_chroma).times(FORBIDDEN);
        let luminance_error = summary.format_errors[0];
        let scale_error = summary.format_errors[1].mul_add(zero.splat(0.8), needs_luminance);
        let endpoint_noise = summary.total_weight.times(0.038);
        // Blue contraction halves the step of two channels. Offsets halve that of all, if they fit.
        let direct_gain =
            summary.max_span.if_less(zero.splat(30.0), zero.splat(0.18), zero.splat(0.7));
        // A grid that retains less of the energy has a shorter range of weights, and so less noise.
        let base_sensitivity = summary.sensitivity.times(0.5);
        let per_retained = base_sensitivity * summary.energy.at_least(1e-3).reciprocal::<2>();
        let bias = if kind.partitions() > 1 { 1.04 } else { 1.0 };
        let last_grid = directory.grid_count - 1;
        let has_full_grid = directory.grid(self.table, last_grid).weights() == self.texels();
        let full_grid = if has_full_grid { last_grid } else { u32::MAX };
        let full_loss = summary.line_error + summary.energy;
        // A smaller grid overshoots at a sharp edge, where the endpoints may have no room for that.
        let decimated_loss = summary.end_sensitivity.mul_add(zero.splat(0.0003), full_loss);
        for mode in first..end {
            let ModeNoise { weights, endpoints: [luminance, scale, direct] } =
                self.table.read(modes.noise + size_of::<ModeNoise>() as u32 * mode);
            let grid = modes.mode(self.table, mode).grid();
            let retained = self.memory.load(self.tail() + grid);
            let endpoints = endpoint_noise
                .mul_add(direct_gain.times(direct).at_least(1.0), needs_luminance)
                .min(endpoint_noise.mul_add(zero.splat(scale + 1.0), scale_error))
                .min(endpoint_noise.mul_add(zero.splat(luminance), luminance_error));
            let sensitivity = retained.mul_add(per_retained, base_sensitivity);
            let lost = if grid == full_grid { full_loss } else { decimated_loss } - retained;
            let cost = sensitivity.mul_add(zero.splat(weights), lost + endpoints).times(bias);
            keys.add(keyed(cost, zero.splat_bits(division << MODE_BITS | mode), KEY_BITS));
        }
    }
}

impl<L: BitLanes> Summary<L> {
    /// Adds the terms for one partition's endpoints. `deviation` covers all of its planes.
    #[inline(always)]
    fn add_partition<const C: usize>(&mut self, best: &BestLine<L, C>, deviation: ColorVec<L, C>) {
        let totals = best.spread.totals;
        unrolled!(channel in C => self.total_weight = self.total_weight + totals[channel]);
        let mean = best.spread.mean.scaled(totals[0].sqrt());
        let [mean_square, product, variance] =
            [mean.dot_rgb(mean), mean.dot_rgb(deviation), deviation.dot_rgb(deviation)];
        let mut chroma = totals[0].splat(0.0);
        unrolled!(index in 2 => {
            let vector = [mean, deviation][index];
            let differences: ColorVec<L, 3> =
                color!(channel => vector[channel] - vector[(channel + 1) % 3]);
            chroma = differences.dot_add(differences, chroma);
        });
        // The error of a line through black is the smaller eigenvalue of the two vectors' Gram
        // matrix, which is about its determinant over its trace.
        let determinant = mean_square.mul_add(variance, -product * product);
        let off_axis = determinant * (mean_square + variance).at_least(1e-3).reciprocal::<2>();
        let [luminance, scale] = self.format_errors;
        self.format_errors = [luminance + chroma.times(1.0 / 3.0), scale + off_axis];
    }
}
