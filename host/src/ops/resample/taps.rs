//! A filter along one axis, as the tables that [`oxel_shared::resample`] describes.

use std::cmp::Reverse;
use std::ops::{Range, RangeInclusive};

use oxel_shared::resample::{BATCH, CHUNK, GROUP, SHORT_TAPS, Weights, Window, flush_compensated};

use super::shape::Shape;
use crate::base::Result;
use crate::base::buffer::zeroed;
use crate::types::Wrap;

pub struct Taps {
    pub outputs: u32,
    pub long: bool,
    /// The most positions in a window.
    pub widest: u32,
    /// One for each group.
    pub windows: Vec<Window>,
    pub weights: Vec<Weights>,
    /// The texel at each position, for one batch past the last window.
    pub texels: Vec<u32>,
    /// The texel at position 0, before it is wrapped.
    pub origin: i64,
    /// The positions from one output to the next, if all have the same weights.
    stride: Option<u32>,
}

/// A shape on a side of a given length.
///
/// Taps that wrap to the same texel for every output are folded into one, so that a kernel longer
/// than the image costs no more than one twice as long as it.
struct Folded<'a> {
    shape: &'a Shape,
    wrap: Wrap,
    from: i64,
    to: i64,
    /// [`Shape::cycle`].
    phases: i64,
    advance: i64,
}

impl Folded<'_> {
    fn reach(&self, output: i64) -> RangeInclusive<i64> {
        let (first, last) = self.shape.reach(self.from, self.to, output).into_inner();
        if let Some(period) = self.wrap.period(self.from) {
            return first..=last.min(first + period - 1);
        }
        // Past these, a tap is clamped even in the last and the first output that have its weights.
        let (cycle, cycles) = (output / self.phases, self.to / self.phases);
        let low = (cycle + 1 - cycles) * self.advance;
        let high = self.from - 1 + cycle * self.advance;
        first.clamp(low, high)..=last.clamp(low, high)
    }

    fn weights(&self, output: i64) -> Result<Vec<f64>> {
        let (first, last) = self.reach(output).into_inner();
        let mut weights = zeroed::<f64>((last - first + 1) as u64)?;
        for position in self.shape.reach(self.from, self.to, output) {
            let tap = match self.wrap.period(self.from) {
                Some(period) => (position - first) % period,
                None => position.clamp(first, last) - first,
            };
            weights[tap as usize] += self.shape.weight(self.from, self.to, output, position);
        }
        if let Shape::Scaled(_) = self.shape {
            let sum: f64 = weights.iter().sum();
            weights.iter_mut().for_each(|weight| *weight /= sum);
        }
        Ok(weights)
    }
}

impl Taps {
    pub fn new(shape: &Shape, wrap: Wrap, from: u32, outputs: u32) -> Result<Self> {
        let (from, to) = (i64::from(from), i64::from(outputs));
        let (phases, advance) = shape.cycle(from, to);
        let filter = Folded { shape, wrap, from, to, phases, advance };
        let origin = *filter.reach(0).start();
        let positions = |output: i64| {
            let (first, last) = filter.reach(output).into_inner();
            (first - origin) as u32..(last + 1 - origin) as u32
        };
        let members = |group: usize| (group as i64 * i64::from(GROUP)..to).take(GROUP as usize);

        let mut windows = zeroed::<Window>(outputs.div_ceil(GROUP).into())?;
        let mut count = 0;
        for (group, window) in windows.iter_mut().enumerate() {
            // With one phase every group has the first one's weights, a whole number of batches on.
            let (like, shift) =
                if phases == 1 { (0, group as u32 * advance as u32) } else { (group, 0) };
            let all = members(like).map(positions).reduce(|all, last| all.start..last.end);
            let Range { start, end } = all.expect("a group has an output");
            let weights = if phases == 1 { 0 } else { count };
            *window =
                Window { start: start / BATCH + shift, end: end.div_ceil(BATCH) + shift, weights };
            count = weights + span(*window).len() as u64;
        }

        let long = (0..phases).any(|output| positions(output).len() > SHORT_TAPS);
        let mut weights = zeroed::<Weights>(count)?;
        for (group, &window) in
            windows.iter().enumerate().take(if phases == 1 { 1 } else { usize::MAX })
        {
            let (before, rows) = weights.split_at_mut(window.weights as usize);
            let rows = &mut rows[..span(window).len()];
            // As many groups as there are phases come back to the same place within a batch.
            if let Some(like) = group.checked_sub(phases as usize) {
                rows.copy_from_slice(&before[windows[like].weights as usize..][..rows.len()]);
                continue;
            }
            for (column, output) in members(group).enumerate() {
                let exact = filter.weights(output)?;
                let skipped = (positions(output).start - span(window).start) as usize;
                rows[skipped..].iter_mut().zip(&exact).for_each(|(row, &w)| row[column] = w as f32);
                if (exact.iter().sum::<f64>() - 1.0).abs() < 1e-9 {
                    add_up_to_one(rows, column, long);
                }
            }
        }

        let end = span(windows[windows.len() - 1]).end + BATCH;
        let mut texels = zeroed::<u32>(end.into())?;
        for (position, texel) in (origin..).zip(&mut texels) {
            *texel = wrap.texel(position, from) as u32;
        }
        let widest = windows.iter().map(|&window| span(window).len() as u32).max();
        let (widest, stride) = (widest.unwrap_or(0), (phases == 1).then_some(advance as u32));
        Ok(Self { outputs, long, widest, windows, weights, texels, origin, stride })
    }

    /// The filter that changes nothing.
    pub fn identity(length: u32) -> Result<Self> {
        Self::new(&Shape::fixed(&[1.0], 1), Wrap::Clamp, length, length)
    }

    pub fn groups(&self) -> u32 {
        self.windows.len() as u32
    }

    /// The positions that those groups read.
    pub fn span(&self, groups: Range<u32>) -> Range<u32> {
        let window = |group: u32| span(self.windows[group as usize]);
        window(groups.start).start..window(groups.end - 1).end
    }

    /// A group's weights, one for each position of its window.
    pub fn weights(&self, group: u32) -> &[Weights] {
        let window = self.windows[group as usize];
        &self.weights[window.weights as usize..][..span(window).len()]
    }

    /// The weights and the positions from one output to the next, if all have the same weights.
    pub fn even(&self) -> Option<(Vec<f32>, u32)> {
        let (stride, rows) = (self.stride?, self.weights(0));
        let taps = rows.iter().rposition(|row| row[0] != 0.0).map_or(0, |last| last + 1);
        Some((rows[..taps].iter().map(|row| row[0]).collect(), stride))
    }

    /// The most bytes of the tables that any run of `run` groups has, when they are cut into such.
    pub fn bytes(&self, run: u32) -> u64 {
        let bytes = |windows: &[Window]| {
            let (first, last) = (windows[0], windows[windows.len() - 1]);
            let weights = last.weights - first.weights + span(last).len() as u64;
            let texels = u64::from(span(last).end + BATCH - span(first).start);
            size_of_val(windows) as u64 + size_of::<Weights>() as u64 * weights + 4 * texels
        };
        self.windows.chunks(run as usize).map(bytes).max().unwrap_or(0)
    }

    /// The groups in each of the fewest even tiles that have at most `most` groups and read at most
    /// `positions`, which is no less than the widest window.
    pub fn tile(&self, most: u32, positions: u32) -> u32 {
        let groups = self.groups();
        let fits = |&tile: &u32| {
            let mut starts = (0..groups).step_by(tile as usize);
            starts.all(|start| self.span(start..groups.min(start + tile)).len() as u32 <= positions)
        };
        let widest = (2..=most.min(groups)).rev().find(fits).unwrap_or(1);
        Some(groups.div_ceil(groups.div_ceil(widest))).filter(fits).unwrap_or(widest)
    }
}

fn span(window: Window) -> Range<u32> {
    window.start * BATCH..window.end * BATCH
}

/// Moves one output's weights by some 10⁻⁷, so that the back ends' own sum of them is exactly 1,
/// and opaque stays opaque in float formats.
///
/// The largest weight takes the change, unless roundings further on then step over 1.
fn add_up_to_one(rows: &mut [Weights], column: usize, long: bool) {
    let shortfall = |rows: &[Weights]| {
        let (mut total, mut sum) = (0.0, 0.0);
        for (taken, row) in (1_u32..).zip(rows) {
            sum += row[column];
            if long && taken.is_multiple_of(CHUNK * BATCH) {
                flush_compensated(&mut total, &mut sum);
            }
        }
        if total + sum == 1.0 { 0.0 } else { (1.0 - f64::from(total) - f64::from(sum)) as f32 }
    };
    if shortfall(rows) == 0.0 {
        return;
    }
    let mut taps = Vec::from_iter((0..rows.len()).filter(|&tap| rows[tap][column] != 0.0));
    taps.sort_by_key(|&tap| Reverse(rows[tap][column].abs().to_bits()));
    for tap in taps.into_iter().take(SHORT_TAPS) {
        let before = rows[tap][column];
        for _ in 0..4 {
            match shortfall(rows) {
                0.0 => return,
                missing => rows[tap][column] += missing,
            }
        }
        rows[tap][column] = before;
    }
}
