//! Exchanges between the lanes of a warp.
//!
//! # The contract of a mask
//! A `mask` has a bit for each lane that takes part, the caller's among them. Each of those lanes
//! must call the same function with the same mask, unless it has ended or its block is too small to
//! have it.
//!
//! A shuffle splits the warp into groups of `width` lanes, a power of two up to 32, and moves a
//! value of any size. The lane that it reads must be one that makes the call. Where there is no
//! such lane in the group, it returns the caller's own value and `false`.

use bytemuck::Pod;

use crate::arch;

/// How many lanes a warp has.
pub const WARP_SIZE: u32 = 32;
/// The mask of all of them.
pub const FULL_MASK: u32 = u32::MAX;

/// The thread's index in its warp.
#[inline(always)]
pub fn lane_id() -> u32 {
    arch::lane_id()
}

/// The lanes that happen to be at this call together.
///
/// Lanes that took the same branch need not be, so to learn which did, use [`warp_vote_ballot`]
/// before the branch.
#[inline(always)]
#[track_caller]
pub fn activemask() -> u32 {
    arch::note_caller();
    arch::activemask()
}

/// Waits for the lanes of `mask`, and makes their writes visible to each other.
///
/// # Safety
/// [The contract of a mask](self#the-contract-of-a-mask).
#[inline(always)]
#[track_caller]
pub unsafe fn sync_warp(mask: u32) {
    arch::note_caller();
    // SAFETY: The contract is the same.
    unsafe { arch::sync_warp(mask) }
}

/// A bit for each lane of `mask` whose `predicate` holds.
///
/// # Safety
/// [The contract of a mask](self#the-contract-of-a-mask).
#[inline(always)]
#[track_caller]
pub unsafe fn warp_vote_ballot(mask: u32, predicate: bool) -> u32 {
    arch::note_caller();
    // SAFETY: The contract is the same.
    unsafe { arch::ballot(mask, predicate) }
}

/// Whether `predicate` holds in every lane of `mask`.
///
/// # Safety
/// [The contract of a mask](self#the-contract-of-a-mask).
#[inline(always)]
#[track_caller]
pub unsafe fn warp_vote_all(mask: u32, predicate: bool) -> bool {
    // SAFETY: The contract is the same.
    unsafe { warp_vote_ballot(mask, !predicate) == 0 }
}

/// Whether `predicate` holds in any lane of `mask`.
///
/// # Safety
/// [The contract of a mask](self#the-contract-of-a-mask).
#[inline(always)]
#[track_caller]
pub unsafe fn warp_vote_any(mask: u32, predicate: bool) -> bool {
    // SAFETY: The contract is the same.
    unsafe { warp_vote_ballot(mask, predicate) != 0 }
}

/// The `value` of the lane `delta` below this one, for a `delta` under 32.
///
/// # Safety
/// [The contract of a mask](self#the-contract-of-a-mask).
#[inline(always)]
#[track_caller]
pub unsafe fn warp_shuffle_up<T: Pod>(mask: u32, value: T, delta: u32, width: u32) -> (T, bool) {
    // SAFETY: The contract is the same.
    unsafe { shuffle(Shuffle::Up, mask, value, delta, width) }
}

/// The `value` of the lane `delta` above this one, for a `delta` under 32.
///
/// # Safety
/// [The contract of a mask](self#the-contract-of-a-mask).
#[inline(always)]
#[track_caller]
pub unsafe fn warp_shuffle_down<T: Pod>(mask: u32, value: T, delta: u32, width: u32) -> (T, bool) {
    // SAFETY: The contract is the same.
    unsafe { shuffle(Shuffle::Down, mask, value, delta, width) }
}

/// The `value` of lane `lane % width` of this group.
///
/// # Safety
/// [The contract of a mask](self#the-contract-of-a-mask).
#[inline(always)]
#[track_caller]
pub unsafe fn warp_shuffle_idx<T: Pod>(mask: u32, value: T, lane: u32, width: u32) -> (T, bool) {
    // SAFETY: The contract is the same.
    unsafe { shuffle(Shuffle::Idx, mask, value, lane, width) }
}

/// The `value` of lane `lane_id() ^ flip`, which may lie in an earlier group but not in a later
/// one.
///
/// # Safety
/// [The contract of a mask](self#the-contract-of-a-mask).
#[inline(always)]
#[track_caller]
pub unsafe fn warp_shuffle_xor<T: Pod>(mask: u32, value: T, flip: u32, width: u32) -> (T, bool) {
    // SAFETY: The contract is the same.
    unsafe { shuffle(Shuffle::Xor, mask, value, flip, width) }
}

#[derive(Clone, Copy)]
pub(crate) enum Shuffle {
    Up,
    Down,
    Idx,
    Xor,
}

impl Shuffle {
    /// The lane that this one reads, as PTX defines `shfl.sync`.
    #[inline(always)]
    pub(crate) fn source(self, operand: u32, width: u32) -> Option<u32> {
        let (lane, operand) = (lane_id(), operand % WARP_SIZE);
        let (first, last) = (lane & !(width - 1), lane | (width - 1));
        match self {
            Self::Up => (lane >= first + operand).then(|| lane - operand),
            Self::Down => (lane + operand <= last).then_some(lane + operand),
            Self::Idx => Some(first | (operand & (width - 1))),
            Self::Xor => (lane ^ operand <= last).then_some(lane ^ operand),
        }
    }
}

#[inline(always)]
#[track_caller]
unsafe fn shuffle<T: Pod>(
    mode: Shuffle,
    mask: u32,
    mut value: T,
    operand: u32,
    width: u32,
) -> (T, bool) {
    debug_assert!(width.is_power_of_two() && width <= WARP_SIZE, "no shuffle is {width} wide");
    arch::note_caller();
    for bytes in bytemuck::bytes_of_mut(&mut value).chunks_mut(4) {
        let mut word = [0; 4];
        word[..bytes.len()].copy_from_slice(bytes);
        // SAFETY: The caller has every lane of `mask` arrive.
        let word = unsafe { arch::shuffle(mode, mask, u32::from_le_bytes(word), operand, width) };
        bytes.copy_from_slice(&word.to_le_bytes()[..bytes.len()]);
    }
    (value, mode.source(operand, width).is_some())
}

/// What [`warp_reduce`] does with two integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WarpReductionOp {
    /// Their sum, wrapping.
    Add,
    /// The less.
    Min,
    /// The greater.
    Max,
    /// The bits of both.
    And,
    /// The bits of either.
    Or,
    /// The bits of only one.
    Xor,
}

/// An integer of 32 bits.
pub trait WarpReduceValue: Pod {
    /// Flipping these bits gives it the order of a `u32`.
    #[doc(hidden)]
    const SIGN: u32;
}

impl WarpReduceValue for u32 {
    const SIGN: u32 = 0;
}

impl WarpReduceValue for i32 {
    const SIGN: u32 = 1 << 31;
}

/// Combines the `value` of every lane of `mask`, and gives each the result.
///
/// It is one instruction in PTX for `sm_80` or later, and otherwise [`warp_reduce_by`].
///
/// # Safety
/// As for [`warp_reduce_by`].
#[inline(always)]
#[track_caller]
pub unsafe fn warp_reduce<T: WarpReduceValue>(mask: u32, value: T, op: WarpReductionOp) -> T {
    use WarpReductionOp::*;
    let flip = if matches!(op, Min | Max) { T::SIGN } else { 0 };
    let value = bytemuck::must_cast::<T, u32>(value) ^ flip;
    // SAFETY: The contract is the same.
    #[cfg(all(target_arch = "nvptx64", target_feature = "sm_80"))]
    let result = unsafe { arch::reduce(mask, value, op) };
    // SAFETY: The contract is the same.
    #[cfg(not(all(target_arch = "nvptx64", target_feature = "sm_80")))]
    let result = unsafe {
        warp_reduce_by(mask, value, |a, b| match op {
            Add => a.wrapping_add(b),
            Min => a.min(b),
            Max => a.max(b),
            And => a & b,
            Or => a | b,
            Xor => a ^ b,
        })
    };
    bytemuck::must_cast(result ^ flip)
}

/// Combines the `value` of every lane of `mask` by a commutative `op`, and gives each the result.
///
/// The order depends on `mask` alone, so floats give the same bits every time. A whole warp takes
/// five shuffles, and any other mask one for each lane.
///
/// # Safety
/// [The contract of a mask](self#the-contract-of-a-mask), and every lane of `mask` makes the call.
#[inline(always)]
#[track_caller]
pub unsafe fn warp_reduce_by<T: Pod>(mask: u32, value: T, op: impl Fn(T, T) -> T) -> T {
    // SAFETY: Every lane of `mask` takes the same path, and reads only those.
    unsafe {
        if mask == FULL_MASK {
            let mut result = value;
            crate::unroll!(for FLIP in [16, 8, 4, 2, 1] {
                result = op(result, warp_shuffle_xor(FULL_MASK, result, FLIP as u32, WARP_SIZE).0);
            });
            return result;
        }
        let mut result = warp_shuffle_idx(mask, value, mask.trailing_zeros(), WARP_SIZE).0;
        let mut rest = mask & (mask - 1);
        while rest != 0 {
            result = op(result, warp_shuffle_idx(mask, value, rest.trailing_zeros(), WARP_SIZE).0);
            rest &= rest - 1;
        }
        result
    }
}
