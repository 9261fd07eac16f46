//! A thread's place in its block and grid, the block's barrier, and fences.

use glam::{UVec2, UVec3};

use crate::arch;

/// The thread's index in its block.
#[inline(always)]
pub fn thread_idx() -> UVec3 {
    arch::thread_idx()
}

/// The thread's index in its block, along x.
#[inline(always)]
pub fn thread_idx_x() -> u32 {
    thread_idx().x
}

/// The thread's index in its block, along y.
#[inline(always)]
pub fn thread_idx_y() -> u32 {
    thread_idx().y
}

/// The thread's index in its block, along z.
#[inline(always)]
pub fn thread_idx_z() -> u32 {
    thread_idx().z
}

/// The block's index in the grid.
#[inline(always)]
pub fn block_idx() -> UVec3 {
    arch::block_idx()
}

/// The block's index in the grid, along x.
#[inline(always)]
pub fn block_idx_x() -> u32 {
    block_idx().x
}

/// The block's index in the grid, along y.
#[inline(always)]
pub fn block_idx_y() -> u32 {
    block_idx().y
}

/// The block's index in the grid, along z.
#[inline(always)]
pub fn block_idx_z() -> u32 {
    block_idx().z
}

/// The size of a block, in threads.
#[inline(always)]
pub fn block_dim() -> UVec3 {
    arch::block_dim()
}

/// The size of a block, in threads, along x.
#[inline(always)]
pub fn block_dim_x() -> u32 {
    block_dim().x
}

/// The size of a block, in threads, along y.
#[inline(always)]
pub fn block_dim_y() -> u32 {
    block_dim().y
}

/// The size of a block, in threads, along z.
#[inline(always)]
pub fn block_dim_z() -> u32 {
    block_dim().z
}

/// The size of the grid, in blocks.
#[inline(always)]
pub fn grid_dim() -> UVec3 {
    arch::grid_dim()
}

/// The size of the grid, in blocks, along x.
#[inline(always)]
pub fn grid_dim_x() -> u32 {
    grid_dim().x
}

/// The size of the grid, in blocks, along y.
#[inline(always)]
pub fn grid_dim_y() -> u32 {
    grid_dim().y
}

/// The size of the grid, in blocks, along z.
#[inline(always)]
pub fn grid_dim_z() -> u32 {
    grid_dim().z
}

/// The thread's number in the whole grid, counted a block at a time, with x the fastest.
#[inline(always)]
pub fn index() -> u32 {
    flatten(block_idx(), grid_dim()) * block_dim().element_product() + thread_rank()
}

/// The thread's place in the grid along x.
#[inline(always)]
pub fn index_1d() -> u32 {
    block_idx_x() * block_dim_x() + thread_idx_x()
}

/// The thread's place in the grid along x and y.
#[inline(always)]
pub fn index_2d() -> UVec2 {
    index_3d().truncate()
}

/// The thread's place in the grid along x, y and z.
#[inline(always)]
pub fn index_3d() -> UVec3 {
    block_idx() * block_dim() + thread_idx()
}

/// The thread's number in its block, with x the fastest. Each 32 in a row are a warp.
#[inline(always)]
pub fn thread_rank() -> u32 {
    flatten(thread_idx(), block_dim())
}

#[inline(always)]
fn flatten(place: UVec3, size: UVec3) -> u32 {
    (place.z * size.y + place.y) * size.x + place.x
}

/// Whether this is the first thread of the first block.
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
    // SAFETY: The contract is the same.
    unsafe { arch::sync_threads() }
}

/// [`sync_threads`], which returns how many threads gave a `predicate` other than 0.
///
/// # Safety
/// As for [`sync_threads`].
#[inline(always)]
#[track_caller]
pub unsafe fn sync_threads_count(predicate: u32) -> u32 {
    arch::note_caller();
    // SAFETY: The contract is the same.
    unsafe { arch::sync_threads_count(predicate) }
}

/// [`sync_threads`], which returns 1 if every thread gave a `predicate` other than 0, or else 0.
///
/// # Safety
/// As for [`sync_threads`].
#[inline(always)]
#[track_caller]
pub unsafe fn sync_threads_and(predicate: u32) -> u32 {
    // SAFETY: The contract is the same.
    (unsafe { sync_threads_count((predicate == 0).into()) } == 0).into()
}

/// [`sync_threads`], which returns 1 if any thread gave a `predicate` other than 0, or else 0.
///
/// # Safety
/// As for [`sync_threads`].
#[inline(always)]
#[track_caller]
pub unsafe fn sync_threads_or(predicate: u32) -> u32 {
    // SAFETY: The contract is the same.
    (unsafe { sync_threads_count(predicate) } != 0).into()
}

/// Has every thread of the device see this thread's earlier accesses before its later ones.
#[inline(always)]
pub fn device_fence() {
    arch::device_fence();
}

/// As [`device_fence`], for the host and other devices too.
#[inline(always)]
pub fn system_fence() {
    arch::system_fence();
}
