//! Thread and block indices, block barriers and memory fences.

use glam::{UVec2, UVec3};

use crate::arch;
use crate::atomic::sealed::Scope;

/// Returns the thread's index in its block.
#[inline(always)]
pub fn thread_idx() -> UVec3 {
    arch::thread_idx()
}

/// Returns the thread's index in its block, along x.
#[inline(always)]
pub fn thread_idx_x() -> u32 {
    thread_idx().x
}

/// Returns the thread's index in its block, along y.
#[inline(always)]
pub fn thread_idx_y() -> u32 {
    thread_idx().y
}

/// Returns the thread's index in its block, along z.
#[inline(always)]
pub fn thread_idx_z() -> u32 {
    thread_idx().z
}

/// Returns the block's index in the grid.
#[inline(always)]
pub fn block_idx() -> UVec3 {
    arch::block_idx()
}

/// Returns the block's index in the grid, along x.
#[inline(always)]
pub fn block_idx_x() -> u32 {
    block_idx().x
}

/// Returns the block's index in the grid, along y.
#[inline(always)]
pub fn block_idx_y() -> u32 {
    block_idx().y
}

/// Returns the block's index in the grid, along z.
#[inline(always)]
pub fn block_idx_z() -> u32 {
    block_idx().z
}

/// Returns the size of a block, in threads.
#[inline(always)]
pub fn block_dim() -> UVec3 {
    arch::block_dim()
}

/// Returns the size of a block, in threads, along x.
#[inline(always)]
pub fn block_dim_x() -> u32 {
    block_dim().x
}

/// Returns the size of a block, in threads, along y.
#[inline(always)]
pub fn block_dim_y() -> u32 {
    block_dim().y
}

/// Returns the size of a block, in threads, along z.
#[inline(always)]
pub fn block_dim_z() -> u32 {
    block_dim().z
}

/// Returns the size of the grid, in blocks.
#[inline(always)]
pub fn grid_dim() -> UVec3 {
    arch::grid_dim()
}

/// Returns the size of the grid, in blocks, along x.
#[inline(always)]
pub fn grid_dim_x() -> u32 {
    grid_dim().x
}

/// Returns the size of the grid, in blocks, along y.
#[inline(always)]
pub fn grid_dim_y() -> u32 {
    grid_dim().y
}

/// Returns the size of the grid, in blocks, along z.
#[inline(always)]
pub fn grid_dim_z() -> u32 {
    grid_dim().z
}

/// Returns the thread's linear index in the whole grid. Threads are numbered block by block, with x
/// varying fastest.
#[inline(always)]
pub fn index() -> u32 {
    flatten(block_idx(), grid_dim()) * block_dim().element_product() + thread_rank()
}

/// Returns the thread's global index along x.
#[inline(always)]
pub fn index_1d() -> u32 {
    block_idx_x() * block_dim_x() + thread_idx_x()
}

/// Returns the thread's global index along x and y.
#[inline(always)]
pub fn index_2d() -> UVec2 {
    index_3d().truncate()
}

/// Returns the thread's global index along x, y and z.
#[inline(always)]
pub fn index_3d() -> UVec3 {
    block_idx() * block_dim() + thread_idx()
}

/// Returns the thread's linear index in its block, with x varying fastest. Each run of 32
/// consecutive ranks is a warp.
#[inline(always)]
pub fn thread_rank() -> u32 {
    flatten(thread_idx(), block_dim())
}

#[inline(always)]
fn flatten(position: UVec3, size: UVec3) -> u32 {
    (position.z * size.y + position.y) * size.x + position.x
}

/// Returns whether this is the first thread of the first block.
#[inline(always)]
pub fn first() -> bool {
    thread_idx() | block_idx() == UVec3::ZERO
}

/// Waits for every thread of the block, and makes their writes visible to each other.
///
/// # Safety
/// Every thread of the block must reach this same call.
#[inline(always)]
#[track_caller]
pub unsafe fn sync_threads() {
    arch::note_caller();
    // SAFETY: The caller guarantees that every thread of the block reaches this barrier.
    unsafe { arch::sync_threads() }
}

/// Waits like [`sync_threads`], and returns the number of threads whose `predicate` is non-zero.
///
/// # Safety
/// Every thread of the block must reach this same call.
#[inline(always)]
#[track_caller]
pub unsafe fn sync_threads_count(predicate: u32) -> u32 {
    arch::note_caller();
    // SAFETY: The caller guarantees that every thread of the block reaches this counting barrier.
    unsafe { arch::sync_threads_count(predicate) }
}

/// Waits like [`sync_threads`], and returns 1 if every thread's `predicate` is non-zero, or else 0.
///
/// # Safety
/// Every thread of the block must reach this same call.
#[inline(always)]
#[track_caller]
pub unsafe fn sync_threads_and(predicate: u32) -> u32 {
    // SAFETY: The caller guarantees that every thread of the block reaches this call, and the
    // barrier runs whatever the predicate is.
    (unsafe { sync_threads_count((predicate == 0).into()) } == 0).into()
}

/// Waits like [`sync_threads`], and returns 1 if any thread's `predicate` is non-zero, or else 0.
///
/// # Safety
/// Every thread of the block must reach this same call.
#[inline(always)]
#[track_caller]
pub unsafe fn sync_threads_or(predicate: u32) -> u32 {
    // SAFETY: The caller guarantees that every thread of the block reaches this call, and the
    // barrier runs whatever the predicate is.
    (unsafe { sync_threads_count(predicate) } != 0).into()
}

/// Orders this thread's earlier memory accesses before its later ones, as seen by every thread on
/// the device.
#[inline(always)]
pub fn device_fence() {
    arch::fence(Scope::Device);
}

/// Does the same as [`device_fence`], because PTX has no scope between a block and the device.
#[inline(always)]
pub fn grid_fence() {
    device_fence();
}

/// Orders memory accesses like [`device_fence`], but only as seen by the threads of this block.
#[inline(always)]
pub fn block_fence() {
    arch::fence(Scope::Block);
}

/// Orders memory accesses like [`device_fence`], but also as seen by the host and other devices.
#[inline(always)]
pub fn system_fence() {
    arch::fence(Scope::System);
}

/// Suspends the thread for anything from zero to twice `nanoseconds`, and at most a millisecond.
/// The emulator lets other threads run instead.
#[inline(always)]
#[track_caller]
pub fn nanosleep(nanoseconds: u32) {
    arch::note_caller();
    arch::nanosleep(nanoseconds);
}

/// Returns the number of lanes in a warp.
#[inline(always)]
pub fn warp_size() -> u32 {
    crate::warp::WARP_SIZE
}
