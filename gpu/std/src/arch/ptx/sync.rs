//! Barriers, fences, and exchanges within a warp. Each caller has the right threads arrive.

use core::arch::{asm, nvptx};

use crate::warp::{Shuffle, WARP_SIZE};

#[inline(always)]
pub unsafe fn sync_threads() {
    // SAFETY: Every thread of the block arrives.
    unsafe { nvptx::_syncthreads() }
}

#[inline(always)]
pub unsafe fn sync_threads_count(predicate: u32) -> u32 {
    let count;
    // SAFETY: Every thread of the block arrives.
    unsafe {
        asm!("{{ .reg .pred p; setp.ne.u32 p, {}, 0; bar.red.popc.u32 {}, 0, p; }}",
            in(reg32) predicate, lateout(reg32) count, options(nostack));
    }
    count
}

#[inline(always)]
pub fn device_fence() {
    // SAFETY: It only orders accesses.
    unsafe { asm!("fence.sc.gpu;", options(nostack)) }
}

#[inline(always)]
pub fn system_fence() {
    // SAFETY: It only orders accesses.
    unsafe { asm!("fence.sc.sys;", options(nostack)) }
}

#[inline(always)]
pub fn activemask() -> u32 {
    let mask;
    // SAFETY: It waits for nothing.
    unsafe { asm!("activemask.b32 {};", out(reg32) mask, options(nomem, nostack)) }
    mask
}

#[inline(always)]
pub unsafe fn sync_warp(mask: u32) {
    // SAFETY: Every lane of `mask` arrives.
    unsafe { asm!("bar.warp.sync {};", in(reg32) mask, options(nostack)) }
}

#[inline(always)]
pub unsafe fn ballot(mask: u32, predicate: bool) -> u32 {
    let votes;
    // SAFETY: Every lane of `mask` arrives.
    unsafe {
        asm!("{{ .reg .pred p; setp.ne.u32 p, {}, 0; vote.sync.ballot.b32 {}, p, {}; }}",
            in(reg32) predicate as u32, lateout(reg32) votes, in(reg32) mask,
            options(nomem, nostack));
    }
    votes
}

#[inline(always)]
pub unsafe fn shuffle(mode: Shuffle, mask: u32, value: u32, operand: u32, width: u32) -> u32 {
    let result;
    // The last operand but one has the bits that number a group, and under them its furthest lane.
    macro_rules! shuffle {
        ($mode:literal, $furthest:literal) => {
            asm!(concat!("shfl.sync.", $mode, ".b32 {}, {}, {}, {}, {};"),
                out(reg32) result, in(reg32) value, in(reg32) operand,
                in(reg32) (WARP_SIZE - width) << 8 | $furthest, in(reg32) mask,
                options(nomem, nostack))
        };
    }
    // SAFETY: Every lane of `mask` arrives.
    unsafe {
        match mode {
            Shuffle::Up => shuffle!("up", 0),
            Shuffle::Down => shuffle!("down", 31),
            Shuffle::Idx => shuffle!("idx", 31),
            Shuffle::Xor => shuffle!("bfly", 31),
        }
    }
    result
}

#[cfg(target_feature = "sm_80")]
#[inline(always)]
pub unsafe fn reduce(mask: u32, value: u32, op: crate::warp::WarpReductionOp) -> u32 {
    use crate::warp::WarpReductionOp::*;
    let result;
    macro_rules! reduce {
        ($op:literal) => {
            asm!(concat!("redux.sync.", $op, " {}, {}, {};"),
                out(reg32) result, in(reg32) value, in(reg32) mask, options(nomem, nostack))
        };
    }
    // SAFETY: Every lane of `mask` arrives.
    unsafe {
        match op {
            Add => reduce!("add.u32"),
            Min => reduce!("min.u32"),
            Max => reduce!("max.u32"),
            And => reduce!("and.b32"),
            Or => reduce!("or.b32"),
            Xor => reduce!("xor.b32"),
        }
    }
    result
}
