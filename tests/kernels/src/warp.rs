//! Kernels that test warp-level operations.

use oxel_std::prelude::*;
use oxel_std::warp::WarpReductionOp::*;
use oxel_std::warp::*;

/// Shuffles a 7-byte value up, down, by index and by XOR. For each, writes the first and last byte
/// that the thread received, and whether the source lane was in range.
#[kernel]
pub unsafe fn shuffles(out: Global<[[u8; 3]; 4]>, operand: u32, width: u32) {
    let value = [thread::index() as u8, 0, 0, 0, 0, 0, 100 + thread::index() as u8];
    let results = [
        warp_shuffle_up(FULL_MASK, value, operand, width),
        warp_shuffle_down(FULL_MASK, value, operand, width),
        warp_shuffle_idx(FULL_MASK, value, operand, width),
        warp_shuffle_xor(FULL_MASK, value, operand, width),
    ];
    out.offset(thread::index())
        .store(results.map(|(bytes, in_range)| [bytes[0], bytes[6], in_range.into()]));
}

/// Has the lanes in `mask` vote as one group and the remaining lanes as another. The lanes in
/// `true_lanes` vote true.
#[kernel]
pub unsafe fn votes(out: Global<[u32; 4]>, mask: u32, true_lanes: u32) {
    let active = activemask();
    let vote = true_lanes >> lane_id() & 1 == 1;
    let mask = if mask >> lane_id() & 1 == 1 { mask } else { !mask };
    let all = warp_vote_all(mask, vote).into();
    let any = warp_vote_any(mask, vote).into();
    out.offset(thread::index()).store([warp_vote_ballot(mask, vote), all, any, active]);
}

/// Writes the active mask inside a branch that only the lanes in `mask` take, and a value that
/// another lane stored before a warp barrier.
#[kernel(threads = 32)]
pub unsafe fn branch(out: Global<[u32; 2]>, mask: u32) {
    let row = shared_array![u32; 32];
    row.offset(lane_id()).store(100 + lane_id());
    sync_warp(FULL_MASK);
    let active = if mask >> lane_id() & 1 == 1 { activemask() } else { 0 };
    out.offset(lane_id()).store([active, row.offset(31 - lane_id()).load()]);
}

/// Reduces `values` over the lanes in `mask`, with every operation.
#[kernel(threads = 32)]
pub unsafe fn reductions(out: Global<[u32; 9]>, values: Global<u32>, mask: u32) {
    let value = values.offset(lane_id()).load();
    let mut results = [0; 9];
    if mask >> lane_id() & 1 == 1 {
        results[..6]
            .copy_from_slice(&[Add, Min, Max, And, Or, Xor].map(|op| warp_reduce(mask, value, op)));
        results[6..8]
            .copy_from_slice(&[Min, Max].map(|op| warp_reduce(mask, value as i32, op) as u32));
        results[8] = warp_reduce_by(mask, value as f32, |a, b| a + b).to_bits();
    }
    out.offset(lane_id()).store(results);
}

/// Matches 32-bit and 64-bit values among the lanes of `mask`.
#[kernel(threads = 32)]
pub unsafe fn matches(out: Global<[u32; 4]>, mask: u32) {
    let lane = warp::lane_id();
    let mut results = [0; 4];
    if mask >> lane & 1 == 1 {
        results = [
            warp::warp_match_any(mask, lane % 3),
            warp::warp_match_any(mask, u64::from(lane / 8) << 32),
            warp::warp_match_all(mask, 1.5_f32).unwrap_or(0),
            warp::warp_match_all(mask, lane / 16).unwrap_or(0),
        ];
    }
    out.offset(lane).store(results);
}
