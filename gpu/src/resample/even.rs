//! Both passes of a short filter whose outputs all have the same weights: a blur, a convolution, or
//! an exact halving.
//!
//! With the number of taps a constant, the weights are operands that cost no read, and a tap is one
//! FMA a channel. Going down, each row adds to every open sum while moving it one place up, so
//! nothing is copied and no row is read twice.

use bytemuck::{NoUninit, Zeroable};
use oxel_shared::resample::{EVEN_TAPS, GROUP, TILE_THREADS, add_tap};
use oxel_shared::texel::Texel;
use oxel_std::thread::{sync_threads, thread_idx_x};
use oxel_std::{device, unroll};

use super::Job;
use super::axis::{Axis, Taps};
use super::rows::Rows;
use super::sums::Sums;

/// What such a filter has besides its tables.
#[derive(Clone, Copy, NoUninit, Zeroable)]
#[repr(C)]
pub struct Even {
    /// The weights along x and along y, followed by zeros.
    pub weights: [[f32; EVEN_TAPS]; 2],
    /// The last position along each that has a texel.
    pub last: [u32; 2],
    /// The position of row 0.
    pub top: u32,
    /// The source's height.
    pub height: u32,
    /// Whether a weight of zero can meet a texel that is not finite.
    pub may_spoil: u32,
}

/// The source rows that a thread reads at once.
const ROUND: u32 = 8;

/// Repeats a block with a constant for each number below `$count`, which is a constant up to 40.
macro_rules! for_each {
    ($name:ident < $count:expr => $body:block) => {
        unroll!(for $name in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20,
            21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39] {
            if const { $name < $count } $body
        })
    };
}

/// A filter of `TAPS` taps, whose outputs are `STEP` positions apart. `OPEN` sums share a position,
/// and a round makes `GROUPS` groups, going down or across.
pub struct Filter<const TAPS: usize, const STEP: usize, const OPEN: usize, const GROUPS: usize>;

impl<const TAPS: usize, const STEP: usize, const OPEN: usize, const GROUPS: usize>
    Filter<TAPS, STEP, OPEN, GROUPS>
{
    /// The positions from one group to the next.
    const STRIDE: u32 = GROUP * STEP as u32;
    /// The positions that an output reads past those that it steps over.
    const LAG: u32 = (TAPS - STEP) as u32;

    #[device]
    pub unsafe fn both_passes(job: &Job, across: Axis, even: &Even, tile: u32) {
        const { assert!(OPEN * STEP == TAPS && GROUPS as u32 * Self::STRIDE == ROUND) };
        let (thread, [left, right], [start, end]) =
            (thread_idx_x(), job.tile(across, tile), job.strip());
        let (tables, memory) = job.fill_tables::<TILE_THREADS>();
        let (rows, last) =
            (Rows(memory.cast()), (right * Self::STRIDE + Self::LAG - 1).min(even.last[0]));
        let line = job.source.line(across.texels::<1>((left * Self::STRIDE + thread).min(last))[0]);
        sync_threads();

        // The first rounds only fill the open sums, and the last only writes.
        let mut open = [Texel::ZERO; OPEN];
        let mut group = start.wrapping_sub(Self::LAG.div_ceil(ROUND) * GROUPS as u32);
        loop {
            let (position, done) = (
                group.wrapping_mul(Self::STRIDE).wrapping_add(Self::LAG),
                group == end.next_multiple_of(2),
            );
            let mut stored = [[[0; 4]; 4]; 2];
            if !done {
                stored = line.load_two_batches(round_rows(job, even, position));
            }
            // The rows before are encoded while those are on their way.
            if group as i32 > start as i32 && group % 2 == 0 {
                let sides = [left * GROUP, across.outputs.min(right * GROUP)];
                rows.write_out(job, tables, sides, [group - 2, end]);
            }
            if done {
                break;
            }
            let (first, half) = (group, if GROUPS == 1 { group % 2 } else { 0 });
            Self::filter_down(&mut open, line.decode_two_batches(tables, stored), even, rows, half);
            group = group.wrapping_add(GROUPS as u32);
            if (first as i32) < start as i32 {
                continue;
            }
            if even.may_spoil != 0 {
                for group in first..group.min(end) {
                    if is_spoilt(rows.load_own(group % 2)) {
                        let texel =
                            |position| line.texel(tables, job.down.texels::<1>(position)[0]);
                        rows.store_own(group % 2, Sums::carefully(job.down, group, false, texel));
                    }
                }
            }
            if group % 2 == 0 {
                Self::filter_across(across, even, [left, right], rows);
            }
        }
    }

    /// Takes a round of rows, and stores the outputs that they complete, from `half` on.
    #[device]
    unsafe fn filter_down(
        open: &mut [Texel; OPEN],
        texels: [[Texel; 4]; 2],
        even: &Even,
        rows: Rows<GROUPS>,
        half: u32,
    ) {
        unroll!(for ROW in [0, 1, 2, 3, 4, 5, 6, 7] {
            Self::take_row(open, texels[ROW / 4][ROW % 4], &even.weights[1], ROW % STEP);
            if ROW % STEP == STEP - 1 {
                rows.own(half * GROUP + (ROW / STEP) as u32).store(open[0]);
            }
        });
    }

    /// The oldest sum is the first. A row whose `phase` is 0 drops it, and opens a new last one.
    #[device]
    fn take_row(open: &mut [Texel; OPEN], texel: Texel, weights: &[f32; EVEN_TAPS], phase: usize) {
        for_each!(SUM < OPEN => {
            let before = open.get(SUM + usize::from(phase == 0)).copied().unwrap_or(Texel::ZERO);
            open[SUM % OPEN] = add(before, weights[TAPS - STEP * (SUM % OPEN + 1) + phase], texel);
        });
    }

    /// Replaces the rows by the outputs of the groups `left..right`.
    #[device]
    unsafe fn filter_across(
        across: Axis,
        even: &Even,
        [left, right]: [u32; 2],
        rows: Rows<GROUPS>,
    ) {
        let ((row, place), mut sums) = (rows.across(), [[Texel::ZERO; 4]; GROUPS]);
        sync_threads();
        if left + place < right {
            for_each!(POSITION < TAPS + ROUND as usize - STEP => {
                let texel = row.offset(place * Self::STRIDE).offset(POSITION).load();
                for (output, sum) in sums.as_flattened_mut().iter_mut().enumerate() {
                    let tap = POSITION.wrapping_sub(output * STEP);
                    if tap < TAPS {
                        *sum = add(*sum, even.weights[0][tap], texel);
                    }
                }
            });
            if even.may_spoil != 0 && (is_spoilt(sums[0]) || is_spoilt(sums[GROUPS - 1])) {
                // A window's last batch can reach past the row, with no weight.
                let at = |position: u32| (position - left * Self::STRIDE).min(TILE_THREADS - 1);
                let again = |group: u32| {
                    Sums::carefully(across, group.min(right - 1), false, |position| {
                        row.offset(at(position)).load()
                    })
                };
                sums[0] = again(left + place);
                if GROUPS == 2 {
                    sums[GROUPS - 1] = again(left + place + 1);
                }
            }
        }
        sync_threads();
        rows.store_across(sums);
        sync_threads();
    }
}

#[inline]
fn add(sum: Texel, weight: f32, texel: Texel) -> Texel {
    sum.zip(texel, |sum, value| add_tap::<false>(sum, weight, value))
}

/// The source rows from `position` on, which may lie before the first position or past the last.
#[inline]
unsafe fn round_rows(job: &Job, even: &Even, position: u32) -> [[u32; 4]; 2] {
    let (first, mut rows) = (position.wrapping_sub(even.top), [0; ROUND as usize]);
    if first < even.height.saturating_sub(ROUND - 1) {
        (0..).zip(&mut rows).for_each(|(below, row)| *row = first + below);
    } else {
        for (below, row) in (0..).zip(&mut rows) {
            let position = (position.wrapping_add(below) as i32).max(0) as u32;
            [*row] = job.down.texels(position.min(even.last[1]));
        }
    }
    bytemuck::must_cast(rows)
}

#[inline]
fn is_spoilt([a, b, c, d]: [Texel; 4]) -> bool {
    let plus = |a: Texel, b| a.zip(b, |a, b| a + b);
    !plus(plus(a, b), plus(c, d)).is_finite()
}
