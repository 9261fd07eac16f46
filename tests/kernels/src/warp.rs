//! Exchanges in a warp.

use oxel_std::prelude::*;
use oxel_std::warp::WarpReductionOp::*;
use oxel_std::warp::*;

/// For up, down, idx and xor: the first and last of 7 bytes that a thread gets, and whether it got
/// any.
#[kernel]
pub unsafe fn shuffles(out: Global<[[u8; 3]; 4]>, operand: u32, width: u32) {
    let mine = [thread::index() as u8, 0, 0, 0, 0, 0, 100 + thread::index() as u8];
    let results = [
        warp_shuffle_up(FULL_MASK, mine, operand, width),
        warp_shuffle_down(FULL_MASK, mine, operand, width),
        warp_shuffle_idx(FULL_MASK, mine, operand, width),
        warp_shuffle_xor(FULL_MASK, mine, operand, width),
    ];
    out.offset(thread::index()).store(results.map(|(bytes, got)| [bytes[0], bytes[6], got.into()]));
}

/// The lanes of `mask` vote among themselves, and the others likewise. Those of `ayes` say yes.
#[kernel]
pub unsafe fn votes(out: Global<[u32; 4]>, mask: u32, ayes: u32) {
    let (active, aye) = (activemask(), ayes >> lane_id() & 1 == 1);
    let mask = if mask >> lane_id() & 1 == 1 { mask } else { !mask };
    let (all, any) = (warp_vote_all(mask, aye).into(), warp_vote_any(mask, aye).into());
    out.offset(thread::index()).store([warp_vote_ballot(mask, aye), all, any, active]);
}

/// What the lanes of `mask` learn in a branch that only they take, and from a neighbour's write.
#[kernel(threads = 32)]
pub unsafe fn branch(out: Global<[u32; 2]>, mask: u32) {
    let row = shared_array![u32; 32];
    row.offset(lane_id()).store(100 + lane_id());
    sync_warp(FULL_MASK);
    let active = if mask >> lane_id() & 1 == 1 { activemask() } else { 0 };
    out.offset(lane_id()).store([active, row.offset(31 - lane_id()).load()]);
}

/// The lanes of `mask` reduce `values`.
#[kernel(threads = 32)]
pub unsafe fn reductions(out: Global<[u32; 9]>, values: Global<u32>, mask: u32) {
    let (value, mut results) = (values.offset(lane_id()).load(), [0; 9]);
    if mask >> lane_id() & 1 == 1 {
        results[..6]
            .copy_from_slice(&[Add, Min, Max, And, Or, Xor].map(|op| warp_reduce(mask, value, op)));
        results[6..8]
            .copy_from_slice(&[Min, Max].map(|op| warp_reduce(mask, value as i32, op) as u32));
        results[8] = warp_reduce_by(mask, value as f32, |a, b| a + b).to_bits();
    }
    out.offset(lane_id()).store(results);
}
