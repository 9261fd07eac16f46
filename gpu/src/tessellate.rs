//! Curves to polylines: count, scan and emit, in one launch.
//!
//! A block counts and scans a run of the curves. Then every warp emits an equal run of the
//! vertices, whichever curves they belong to.

mod emit;

use bytemuck::{NoUninit, Pod, Zeroable};
use glam::Vec2;
use oxel_shared::tessellate::{Curve, Knots, Rule};
use oxel_std::grid::Stride;
use oxel_std::thread::{self, block_idx_x, grid_dim_x, thread_idx_x};
use oxel_std::warp::WARP_SIZE;
use oxel_std::{Global, Grid, block, device, kernel};

/// The threads of a block.
pub const THREADS: u32 = 256;
/// In place of the index of a curve.
pub const NONE: u32 = u32::MAX;

/// What a launch reads and writes.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Job {
    /// The curves.
    pub curves: Global<Curve>,
    /// Where each one's vertices start, and then where the last one's end.
    pub offsets: Global<u32>,
    /// The vertices.
    pub vertices: Global<Vec2>,
    /// The outcome.
    pub report: Global<Report>,
    /// Scratch: one for each curve.
    pub knots: Global<Knots>,
    /// Scratch, for a copy of the offsets. Addresses are computed from this copy, because another
    /// stream may be writing the same polylines.
    pub starts: Global<u32>,
    /// Scratch: one for each block.
    pub tallies: Global<Tally>,
    /// How many curves there are: at most 2³⁰.
    pub count: u32,
    /// How many vertices there is room for.
    pub capacity: u32,
    /// How many are allowed: at most 2³¹.
    pub limit: u32,
    /// How many each curve gets.
    pub rule: Rule,
}

/// What was found in some of the curves.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Tally {
    /// Their vertices.
    pub vertices: u64,
    /// The first that the rule refuses, or [`NONE`].
    pub refused: u32,
    /// The vertices of those that come before the block that holds the tally.
    before: u32,
}

impl Tally {
    /// That of no curves.
    pub const EMPTY: Self = Self { vertices: 0, refused: NONE, before: 0 };

    #[inline]
    fn and(self, other: Self) -> Self {
        Self {
            vertices: self.vertices + other.vertices,
            refused: self.refused.min(other.refused),
            before: self.before.wrapping_add(other.before),
        }
    }
}

/// All that the host needs in order to say how a launch went.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Report {
    /// That of all the curves.
    pub tally: Tally,
    /// The one that was refused, if any.
    pub curve: Curve,
    /// The job's.
    pub count: u64,
    /// The job's.
    pub limit: u32,
    /// The job's.
    pub rule: Rule,
}

/// Writes the report and the offsets, which are all zero if the job is refused. It writes the
/// vertices only if there is room for all of them.
///
/// # Safety
/// Every buffer of `job` has the size that it gives, the curves have been written, and nothing
/// overlaps.
#[kernel(cooperative, threads = THREADS, min_blocks = 4)]
pub unsafe fn tessellate(grid: Grid, job: Job) {
    let share = job.count.div_ceil(grid_dim_x()).next_multiple_of(WARP_SIZE);
    let first = job.count.min(block_idx_x() * share);
    let end = job.count.min(first + share);
    count(&job, first, end);
    grid.sync();

    let tally = add_tallies(&job);
    let is_accepted = tally.refused == NONE && tally.vertices <= job.limit.into();
    let total = if is_accepted { tally.vertices as u32 } else { 0 };
    if thread::first() {
        let curve = match tally.refused {
            NONE => Curve::zeroed(),
            index => job.curves.offset(index).load_read_only(),
        };
        let Job { count, limit, rule, .. } = job;
        job.report.store(Report { tally, curve, count: count.into(), limit, rule });
        job.offsets.offset(count).store(total);
        job.starts.offset(count).store(total);
    }
    scan(&job, first, end, is_accepted.then_some(tally.before));
    if total > 0 && total <= job.capacity {
        grid.sync();
        emit::emit(&job, total);
    }
}

#[device]
unsafe fn count(job: &Job, first: u32, end: u32) {
    let mut tally = Tally::EMPTY;
    for index in Stride::new(first + thread_idx_x(), end, THREADS) {
        let curve = job.curves.offset(index).load_read_only();
        if job.rule.accepts(&curve) {
            let knots = job.rule.knots(&curve);
            job.knots.offset(index).store(knots);
            tally.vertices += u64::from(knots.vertices());
        } else {
            tally.refused = tally.refused.min(index);
        }
    }
    let tally = block::reduce(tally, Tally::and);
    if thread_idx_x() == 0 {
        job.tallies.offset(block_idx_x()).store(tally);
    }
}

#[device]
unsafe fn add_tallies(job: &Job) -> Tally {
    let mut sum = Tally::EMPTY;
    for block in Stride::new(thread_idx_x(), grid_dim_x(), THREADS) {
        let tally = job.tallies.offset(block).load();
        let before = if block < block_idx_x() { tally.vertices as u32 } else { 0 };
        sum = sum.and(Tally { before, ..tally });
    }
    block::reduce(sum, Tally::and)
}

/// Writes the offsets of a block's curves, from `start` or else as zeros.
#[device]
unsafe fn scan(job: &Job, first: u32, end: u32, start: Option<u32>) {
    let mut next = start.unwrap_or(0);
    for round in Stride::new(first, end, THREADS) {
        let index = round + thread_idx_x();
        let is_counted = index < end && start.is_some();
        let vertices = if is_counted { job.knots.offset(index).load().vertices() } else { 0 };
        let offset;
        (offset, next) = block::exclusive_scan(vertices, next, |a, b| a + b);
        if index < end {
            job.offsets.offset(index).store(offset);
            job.starts.offset(index).store(offset);
        }
    }
}
