//! Barriers, fences and warp-level operations. The caller of each `unsafe` function guarantees that
//! all participating threads reach it.
//!
//! Every operation that threads must reach together uses an LLVM intrinsic instead of `asm!`. Only
//! intrinsics are marked convergent, which stops LLVM from duplicating the operation into the arms
//! of a branch or hoisting it out of them.

use core::arch::{asm, nvptx};

use crate::atomic::Number;
use crate::atomic::sealed::Scope;
use crate::warp::{ShuffleMode, WARP_SIZE};

mod llvm {
    macro_rules! intrinsics {
        ($($name:ident($($type:ty),*) $(-> $result:ty)? = $intrinsic:literal;)*) => {
            unsafe extern "C" {$(
                #[link_name = concat!("llvm.nvvm.", $intrinsic)]
                pub fn $name($(_: $type),*) $(-> $result)?;
            )*}
        };
    }

    intrinsics! {
        barrier_count(u32) -> u32 = "barrier0.popc";
        activemask() -> u32 = "activemask";
        sync_warp(u32) = "bar.warp.sync";
        ballot(u32, bool) -> u32 = "vote.ballot.sync";
        match_32(u32, u32) -> u32 = "match.any.sync.i32";
        match_64(u32, u64) -> u32 = "match.any.sync.i64";
        shuffle_up(u32, u32, u32, u32) -> u32 = "shfl.sync.up.i32";
        shuffle_down(u32, u32, u32, u32) -> u32 = "shfl.sync.down.i32";
        shuffle_idx(u32, u32, u32, u32) -> u32 = "shfl.sync.idx.i32";
        shuffle_xor(u32, u32, u32, u32) -> u32 = "shfl.sync.bfly.i32";
    }

    #[cfg(target_feature = "sm_80")]
    intrinsics! {
        reduce_add(u32, u32) -> u32 = "redux.sync.add";
        reduce_min(u32, u32) -> u32 = "redux.sync.umin";
        reduce_max(u32, u32) -> u32 = "redux.sync.umax";
        reduce_and(u32, u32) -> u32 = "redux.sync.and";
        reduce_or(u32, u32) -> u32 = "redux.sync.or";
        reduce_xor(u32, u32) -> u32 = "redux.sync.xor";
    }
}

#[inline(always)]
pub unsafe fn sync_threads() {
    // SAFETY: The caller guarantees that every thread of the block reaches this barrier.
    unsafe { nvptx::_syncthreads() }
}

#[inline(always)]
pub unsafe fn sync_threads_count(predicate: u32) -> u32 {
    // SAFETY: The caller guarantees that every thread of the block reaches this barrier.
    unsafe { llvm::barrier_count(predicate) }
}

#[inline(always)]
pub fn fence(scope: Scope) {
    // SAFETY: A fence only orders memory accesses. It reads and writes nothing.
    unsafe {
        match scope {
            Scope::Block => asm!("fence.sc.cta;", options(nostack)),
            Scope::Device => asm!("fence.sc.gpu;", options(nostack)),
            Scope::System => asm!("fence.sc.sys;", options(nostack)),
        }
    }
}

#[inline(always)]
pub fn activemask() -> u32 {
    // SAFETY: `activemask` does not wait for other lanes, so any lane may execute it at any time.
    unsafe { llvm::activemask() }
}

#[inline(always)]
pub unsafe fn sync_warp(mask: u32) {
    // SAFETY: The caller guarantees that every live lane in `mask` reaches this warp barrier.
    unsafe { llvm::sync_warp(mask) }
}

#[inline(always)]
pub unsafe fn ballot(mask: u32, predicate: bool) -> u32 {
    // SAFETY: The caller guarantees that every live lane in `mask` joins this ballot.
    unsafe { llvm::ballot(mask, predicate) }
}

#[inline(always)]
pub unsafe fn match_any<T: Number>(mask: u32, value: T) -> u32 {
    // SAFETY: The caller guarantees that every live lane in `mask` matches a value of this width.
    unsafe {
        if const { size_of::<T>() == 4 } {
            llvm::match_32(mask, value.widen() as u32)
        } else {
            llvm::match_64(mask, value.widen())
        }
    }
}

#[inline(always)]
pub unsafe fn shuffle(mode: ShuffleMode, mask: u32, value: u32, operand: u32, width: u32) -> u32 {
    // The last operand of `shfl.sync` packs two fields. From bit 8 up is the mask of the lane-index
    // bits that select a group. The low bits are the furthest lane that may be read in the group.
    let groups = (WARP_SIZE - width) << 8;
    // SAFETY: The caller guarantees that every live lane in `mask` shuffles with this same mode.
    unsafe {
        match mode {
            ShuffleMode::Up => llvm::shuffle_up(mask, value, operand, groups),
            ShuffleMode::Down => llvm::shuffle_down(mask, value, operand, groups | 31),
            ShuffleMode::Idx => llvm::shuffle_idx(mask, value, operand, groups | 31),
            ShuffleMode::Xor => llvm::shuffle_xor(mask, value, operand, groups | 31),
        }
    }
}

#[cfg(target_feature = "sm_80")]
#[inline(always)]
pub unsafe fn reduce(mask: u32, value: u32, op: crate::warp::WarpReductionOp) -> u32 {
    use crate::warp::WarpReductionOp::*;
    // SAFETY: The caller guarantees that every lane in `mask` reduces with this same operation.
    unsafe {
        match op {
            Add => llvm::reduce_add(value, mask),
            Min => llvm::reduce_min(value, mask),
            Max => llvm::reduce_max(value, mask),
            And => llvm::reduce_and(value, mask),
            Or => llvm::reduce_or(value, mask),
            Xor => llvm::reduce_xor(value, mask),
        }
    }
}
