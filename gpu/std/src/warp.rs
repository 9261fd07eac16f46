//! Warp-level operations: barriers, votes, matches, shuffles and reductions.
//!
//! # Requirements on `mask`
//! A `mask` has one bit set for each participating lane, and must include the calling lane. Every
//! lane in it must call the same function with the same mask, unless that lane has exited or does
//! not exist because the block ends in a partial warp.
//!
//! A shuffle can move a value of any size. It divides the warp into groups of `width` lanes, where
//! `width` is a power of two up to 32. The source lane must be one that makes the call. The shuffle
//! returns the source lane's value and `true` or, if the source lane is outside the group, the
//! caller's own value and `false`.

use bytemuck::Pod;

use crate::arch;
use crate::atomic::Number;

/// The number of lanes in a warp.
pub const WARP_SIZE: u32 = 32;
/// The mask that includes every lane of a warp.
pub const FULL_MASK: u32 = u32::MAX;

/// Returns the thread's index in its warp.
#[inline(always)]
pub fn lane_id() -> u32 {
    arch::lane_id()
}

/// Returns the mask of the lanes that happen to be executing this call together.
///
/// Lanes that took the same branch are not guaranteed to execute together. To find out which lanes
/// take a branch, call [`warp_vote_ballot`] before it.
#[inline(always)]
#[track_caller]
pub fn activemask() -> u32 {
    arch::note_caller();
    arch::activemask()
}

/// Waits for the lanes in `mask`, and makes their writes visible to each other.
///
/// # Safety
/// `mask` must meet the [module's requirements](self#requirements-on-mask).
#[inline(always)]
#[track_caller]
pub unsafe fn sync_warp(mask: u32) {
    arch::note_caller();
    // SAFETY: The caller guarantees that `mask` includes this lane, and that every live lane in it
    // reaches a warp barrier with the same mask.
    unsafe { arch::sync_warp(mask) }
}

/// Returns a mask with a bit set for each lane in `mask` whose `predicate` is true.
///
/// # Safety
/// `mask` must meet the [module's requirements](self#requirements-on-mask).
#[inline(always)]
#[track_caller]
pub unsafe fn warp_vote_ballot(mask: u32, predicate: bool) -> u32 {
    arch::note_caller();
    // SAFETY: The caller guarantees that `mask` includes this lane, and that every live lane in it
    // votes with the same mask.
    unsafe { arch::ballot(mask, predicate) }
}

/// Returns whether `predicate` is true in every lane of `mask`.
///
/// # Safety
/// `mask` must meet the [module's requirements](self#requirements-on-mask).
#[inline(always)]
#[track_caller]
pub unsafe fn warp_vote_all(mask: u32, predicate: bool) -> bool {
    // SAFETY: The caller guarantees that every live lane in `mask`, including this one, calls this
    // function with the same mask, so they all join the ballot.
    unsafe { warp_vote_ballot(mask, !predicate) == 0 }
}

/// Returns whether `predicate` is true in any lane of `mask`.
///
/// # Safety
/// `mask` must meet the [module's requirements](self#requirements-on-mask).
#[inline(always)]
#[track_caller]
pub unsafe fn warp_vote_any(mask: u32, predicate: bool) -> bool {
    // SAFETY: The caller guarantees that every live lane in `mask`, including this one, calls this
    // function with the same mask, so they all join the ballot.
    unsafe { warp_vote_ballot(mask, predicate) != 0 }
}

/// Returns the mask of the lanes in `mask` whose `value` has the same bits as this lane's.
///
/// # Safety
/// `mask` must meet the [module's requirements](self#requirements-on-mask).
#[inline(always)]
#[track_caller]
pub unsafe fn warp_match_any<T: Number>(mask: u32, value: T) -> u32 {
    arch::note_caller();
    // SAFETY: The caller guarantees that `mask` includes this lane, and that every live lane in it
    // matches a value of the same type with the same mask.
    unsafe { arch::match_any(mask, value) }
}

/// Returns `Some(mask)` if `value` has the same bits in every lane of `mask`.
///
/// # Safety
/// `mask` must meet the [module's requirements](self#requirements-on-mask).
#[inline(always)]
#[track_caller]
pub unsafe fn warp_match_all<T: Number>(mask: u32, value: T) -> Option<u32> {
    // SAFETY: The caller guarantees that every live lane in `mask`, including this one, calls this
    // function with the same mask, so they all join the match and then the ballot.
    unsafe { (warp_match_any(mask, value) == warp_vote_ballot(mask, true)).then_some(mask) }
}

/// Returns the `value` of lane `lane_id() - delta`. `delta` must be less than 32.
///
/// # Safety
/// `mask` must meet the [module's requirements](self#requirements-on-mask).
#[inline(always)]
#[track_caller]
pub unsafe fn warp_shuffle_up<T: Pod>(mask: u32, value: T, delta: u32, width: u32) -> (T, bool) {
    // SAFETY: The caller guarantees that every live lane in `mask` shuffles up with the same mask,
    // and that this lane and the one `delta` below it, if in the group, are among them.
    unsafe { shuffle(ShuffleMode::Up, mask, value, delta, width) }
}

/// Returns the `value` of lane `lane_id() + delta`. `delta` must be less than 32.
///
/// # Safety
/// `mask` must meet the [module's requirements](self#requirements-on-mask).
#[inline(always)]
#[track_caller]
pub unsafe fn warp_shuffle_down<T: Pod>(mask: u32, value: T, delta: u32, width: u32) -> (T, bool) {
    // SAFETY: The caller guarantees that every live lane in `mask` shuffles down with the same
    // mask, and that this lane and the one `delta` above it, if in the group, are among them.
    unsafe { shuffle(ShuffleMode::Down, mask, value, delta, width) }
}

/// Returns the `value` of lane `lane % width` within the caller's group.
///
/// # Safety
/// `mask` must meet the [module's requirements](self#requirements-on-mask).
#[inline(always)]
#[track_caller]
pub unsafe fn warp_shuffle_idx<T: Pod>(mask: u32, value: T, lane: u32, width: u32) -> (T, bool) {
    // SAFETY: The caller guarantees that every live lane in `mask` shuffles by index with the same
    // mask, and that this lane and the indexed one are among them.
    unsafe { shuffle(ShuffleMode::Idx, mask, value, lane, width) }
}

/// Returns the `value` of lane `lane_id() ^ flip`. That lane may be in an earlier group, but one in
/// a later group counts as out of range.
///
/// # Safety
/// `mask` must meet the [module's requirements](self#requirements-on-mask).
#[inline(always)]
#[track_caller]
pub unsafe fn warp_shuffle_xor<T: Pod>(mask: u32, value: T, flip: u32, width: u32) -> (T, bool) {
    // SAFETY: The caller guarantees that every live lane in `mask` shuffles by XOR with the same
    // mask, and that this lane and its partner, if in range, are among them.
    unsafe { shuffle(ShuffleMode::Xor, mask, value, flip, width) }
}

#[derive(Clone, Copy)]
pub(crate) enum ShuffleMode {
    Up,
    Down,
    Idx,
    Xor,
}

impl ShuffleMode {
    /// Returns the lane that this lane reads from, or `None` if it is out of range, following PTX's
    /// definition of `shfl.sync`.
    #[inline(always)]
    pub(crate) fn source_lane(self, operand: u32, width: u32) -> Option<u32> {
        let lane = lane_id();
        let operand = operand % WARP_SIZE;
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
    mode: ShuffleMode,
    mask: u32,
    mut value: T,
    operand: u32,
    width: u32,
) -> (T, bool) {
    debug_assert!(
        width.is_power_of_two() && width <= WARP_SIZE,
        "invalid shuffle width {width}: use a power of two up to 32"
    );
    arch::note_caller();
    for bytes in bytemuck::bytes_of_mut(&mut value).chunks_mut(4) {
        let mut word = [0; 4];
        word[..bytes.len()].copy_from_slice(bytes);
        // SAFETY: The caller guarantees that every live lane in `mask` makes this call with the
        // same mode and type, so they all shuffle the same number of words.
        let word = unsafe { arch::shuffle(mode, mask, u32::from_le_bytes(word), operand, width) };
        bytes.copy_from_slice(&word.to_le_bytes()[..bytes.len()]);
    }
    (value, mode.source_lane(operand, width).is_some())
}

/// The operation with which [`warp_reduce`] combines two integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WarpReductionOp {
    /// Wrapping addition.
    Add,
    /// Minimum.
    Min,
    /// Maximum.
    Max,
    /// Bitwise AND.
    And,
    /// Bitwise OR.
    Or,
    /// Bitwise XOR.
    Xor,
}

/// A 32-bit integer type that [`warp_reduce`] accepts.
pub trait WarpReduceValue: Pod {
    /// The bits to flip so that values of this type compare correctly as `u32`s.
    #[doc(hidden)]
    const SIGN: u32;
}

impl WarpReduceValue for u32 {
    const SIGN: u32 = 0;
}

impl WarpReduceValue for i32 {
    const SIGN: u32 = 1 << 31;
}

/// Reduces the `value`s of all lanes in `mask`, and returns the result to each of them.
///
/// This is a single instruction when compiled for `sm_80` or later. Otherwise it falls back to
/// [`warp_reduce_by`].
///
/// # Safety
/// The requirements of [`warp_reduce_by`] apply.
#[inline(always)]
#[track_caller]
pub unsafe fn warp_reduce<T: WarpReduceValue>(mask: u32, value: T, op: WarpReductionOp) -> T {
    use WarpReductionOp::*;
    let flip = if matches!(op, Min | Max) { T::SIGN } else { 0 };
    let value = bytemuck::must_cast::<T, u32>(value) ^ flip;
    // SAFETY: The caller guarantees that every lane in `mask`, including this one, makes this call
    // with the same mask, as `redux.sync` requires.
    #[cfg(all(target_arch = "nvptx64", target_feature = "sm_80"))]
    let result = unsafe { arch::reduce(mask, value, op) };
    // SAFETY: The caller guarantees that every lane in `mask`, including this one, makes this call
    // with the same mask, so each lane that the shuffles read takes part in them.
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

/// Reduces the `value`s of all lanes in `mask` with the commutative `op`, and returns the result to
/// each of them.
///
/// The order in which values are combined depends only on `mask`, so float results are
/// bit-identical from run to run. A full warp takes five shuffles. Any other mask takes one shuffle
/// per lane.
///
/// # Safety
/// `mask` must meet the [module's requirements](self#requirements-on-mask), and every lane in it
/// must make the call: it cannot include lanes that have exited or do not exist.
#[inline(always)]
#[track_caller]
pub unsafe fn warp_reduce_by<T: Pod>(mask: u32, value: T, op: impl Fn(T, T) -> T) -> T {
    // SAFETY: The caller guarantees that every lane in `mask` makes this call. Control flow depends
    // only on `mask`, so they all run the same shuffles, which read only lanes in `mask`.
    unsafe {
        if mask == FULL_MASK {
            let mut result = value;
            crate::unroll!(for FLIP in [16, 8, 4, 2, 1] {
                result = op(result, warp_shuffle_xor(FULL_MASK, result, FLIP as u32, WARP_SIZE).0);
            });
            return result;
        }
        let mut result = warp_shuffle_idx(mask, value, mask.trailing_zeros(), WARP_SIZE).0;
        let mut remaining = mask & (mask - 1);
        while remaining != 0 {
            result =
                op(result, warp_shuffle_idx(mask, value, remaining.trailing_zeros(), WARP_SIZE).0);
            remaining &= remaining - 1;
        }
        result
    }
}
