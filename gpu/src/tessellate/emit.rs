//! A warp's run of the vertices.
//!
//! It goes in batches. Each lane sets one curve out in shared memory, and marks its last vertex in
//! a bitmap. Then each lane makes every 32nd vertex, whose curve it finds by counting the marks
//! before it.

use bytemuck::{Pod, Zeroable, must_cast};
use oxel_shared::tessellate::{Form, vertex};
use oxel_std::atomic::{self, Ordering};
use oxel_std::thread::{block_idx_x, grid_dim_x, thread_idx_x};
use oxel_std::warp::{FULL_MASK, WARP_SIZE, lane_id, sync_warp};
use oxel_std::warp::{warp_shuffle_idx, warp_vote_ballot};
use oxel_std::{Shared, device, shared_array, unroll};

use super::{Job, THREADS};

const WARPS: u32 = THREADS / WARP_SIZE;
/// The most vertices in a batch: the bitmap has a word for each lane.
const BATCH: u32 = WARP_SIZE * u32::BITS;
const PIECES: usize = size_of::<Staged>() / 16;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Staged {
    segments: [f32; 4],
    form: Form,
    /// The index of its first vertex, counted from the batch's.
    start: f32,
    padding: f32,
}

/// A warp's curves. Like pieces of them lie together, so that no two lanes meet in a bank.
#[derive(Clone, Copy)]
struct Stage(Shared<[f32; 4]>);

impl Stage {
    #[inline]
    unsafe fn store(self, slot: u32, curve: Staged) {
        let pieces: [[f32; 4]; PIECES] = must_cast(curve);
        unroll!(for PIECE in [0, 1, 2, 3] {
            self.0.offset(slot + PIECE as u32 * WARP_SIZE).store(pieces[PIECE]);
        });
    }

    #[inline]
    unsafe fn load(self, slot: u32) -> Staged {
        let piece = |piece: u32| self.0.offset(slot + piece * WARP_SIZE).load();
        must_cast([piece(0), piece(1), piece(2), piece(3)])
    }
}

/// All of the warp's lanes call it, after every offset has been written.
#[device]
pub unsafe fn emit(job: &Job, total: u32) {
    let (lane, warp) = (lane_id(), broadcast(thread_idx_x() / WARP_SIZE, 0));
    let stage = shared_array![Staged; THREADS].offset(warp * WARP_SIZE);
    let (stage, marks) =
        (Stage(stage.cast()), shared_array![u32; THREADS].offset(warp * WARP_SIZE));
    let share = total.div_ceil(grid_dim_x() * WARPS).next_multiple_of(WARP_SIZE);
    let mut at = (warp * grid_dim_x() + block_idx_x()) * share;
    let end = total.min(at + share);
    let mut first = if at < end { curve_of(job, at) } else { 0 };
    while at < end {
        let index = first + lane;
        let start = job.starts.offset(job.count.min(index)).load();
        let next = job.starts.offset(job.count.min(index + 1)).load();
        let own = (job.count - 1).min(index);
        let form = Form::of(&job.curves.offset(own).load_read_only());
        let segments = job.knots.offset(own).load().segments();
        // 32 curves have over 32 vertices, so a batch can end where the next one's stores are
        // aligned.
        let staged_end = broadcast(next, WARP_SIZE - 1);
        let stop = if staged_end < end { staged_end / WARP_SIZE * WARP_SIZE } else { end };
        let stop = stop.min(at + BATCH);

        marks.offset(lane).store(0);
        let from_batch = start.wrapping_sub(at) as i32 as f32;
        stage.store(lane, Staged { segments, form, start: from_batch, padding: 0.0 });
        sync_warp(FULL_MASK);
        let is_finished = next <= stop;
        if is_finished {
            let last = next - 1 - at;
            atomic::fetch_or(
                marks.offset(last / u32::BITS),
                1 << (last % u32::BITS),
                Ordering::Relaxed,
            );
        }
        sync_warp(FULL_MASK);
        emit_batch(job, stage, marks, at, stop - at);
        sync_warp(FULL_MASK);
        (first, at) = (first + warp_vote_ballot(FULL_MASK, is_finished).count_ones(), stop);
    }
}

#[device]
unsafe fn emit_batch(job: &Job, stage: Stage, marks: Shared<u32>, at: u32, vertices: u32) {
    let (lane, mut finished) = (lane_id(), 0);
    let (target, mut place) = (job.vertices.offset(at + lane), lane as f32);
    for round in 0..vertices.div_ceil(WARP_SIZE) {
        let word = marks.offset(round).load();
        let slot = finished + (word & ((1 << lane) - 1)).count_ones();
        // Past the last vertex there may be no curve.
        let Staged { segments, form, start, .. } = stage.load(slot % WARP_SIZE);
        let point = vertex(&form, segments, place - start);
        let index = round * WARP_SIZE;
        target.offset(index).store_streaming_if(index + lane < vertices, point.into());
        (finished, place) = (finished + word.count_ones(), place + WARP_SIZE as f32);
    }
}

/// The curve that has vertex `index`. Each step of the search leaves one part in 32.
#[device]
unsafe fn curve_of(job: &Job, index: u32) -> u32 {
    let (mut first, mut span) = (0, job.count);
    while span > 1 {
        span = span.div_ceil(WARP_SIZE);
        let start = job.starts.offset(job.count.min(first + lane_id() * span)).load();
        first += (warp_vote_ballot(FULL_MASK, start <= index).count_ones() - 1) * span;
    }
    first
}

#[inline]
unsafe fn broadcast(value: u32, lane: u32) -> u32 {
    warp_shuffle_idx(FULL_MASK, value, lane, WARP_SIZE).0
}
