//! Twenty kernels, each of which has a data race if `bug` is set. Without it, each leaves a known
//! sum in its first word.

use oxel_std::async_copy;
use oxel_std::atomic::Ordering::{Acquire, Relaxed, Release};
use oxel_std::atomic::{BlockScope, compare_exchange, fetch_add};
use oxel_std::prelude::*;
use oxel_std::thread::{block_idx_x, first, index, sync_threads, thread_idx_x};
use oxel_std::warp::{FULL_MASK, sync_warp};

/// The number of blocks to launch.
pub const BLOCKS: u32 = 3;
const THREADS: u32 = 64;
/// The size of the zeroed buffer that each kernel takes.
pub const WORDS: usize = 512;

/// The zeroed buffer.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct Words(pub Global<u32>);

impl Words {
    fn flag(self) -> Global<u32> {
        self.0.offset(1)
    }

    fn data(self, index: u32) -> Global<u32> {
        self.0.offset(4 + index)
    }

    unsafe fn report(self, value: u32) {
        fetch_add(self.0, value, Relaxed);
    }
}

/// Returns a shared array in which each thread has stored its index, with no barrier since.
#[device]
#[track_caller]
unsafe fn indices() -> Shared<u32> {
    let tile = shared_array![u32; THREADS];
    tile.offset(thread_idx_x()).store(thread_idx_x());
    tile
}

/// Increments a global counter without an atomic.
#[kernel(cooperative, threads = THREADS)]
pub unsafe fn counter(_: Grid, words: Words, bug: bool) {
    if bug { words.0.store(words.0.load() + 1) } else { words.report(1) }
}

/// Fills a histogram in shared memory without atomics.
#[kernel(cooperative, threads = THREADS)]
pub unsafe fn histogram(_: Grid, words: Words, bug: bool) {
    let bins = indices();
    sync_threads();
    let bin = bins.offset(thread_idx_x() % 5);
    if bug {
        bin.store(bin.load() + 1)
    } else {
        _ = fetch_add(bin, 1, Relaxed)
    }
    sync_threads();
    words.report(bins.offset(thread_idx_x()).load());
}

/// Reads what another warp wrote, with no barrier.
#[kernel(cooperative, threads = THREADS)]
pub unsafe fn read_after_write(_: Grid, words: Words, bug: bool) {
    let tile = indices();
    if !bug {
        sync_threads();
    }
    words.report(tile.offset(63 - thread_idx_x()).load());
}

/// Overwrites a tile that another warp may still be reading.
#[kernel(cooperative, threads = THREADS)]
pub unsafe fn write_after_read(_: Grid, words: Words, bug: bool) {
    let tile = indices();
    sync_threads();
    let value = tile.offset(thread_idx_x() ^ 32).load();
    if !bug {
        sync_threads();
    }
    tile.offset(thread_idx_x()).store(value + 1);
    sync_threads();
    words.report(tile.offset(thread_idx_x() ^ 1).load());
}

/// Relies on the lanes of a warp running in step.
#[kernel(cooperative, threads = THREADS)]
pub unsafe fn lockstep(_: Grid, words: Words, bug: bool) {
    let tile = indices();
    if !bug {
        sync_warp(FULL_MASK);
    }
    words.report(tile.offset(thread_idx_x() ^ 1).load());
}

/// Synchronises each half of a warp, and then reads from the other half.
#[kernel(cooperative, threads = THREADS)]
pub unsafe fn half_warp(_: Grid, words: Words, bug: bool) {
    let tile = indices();
    sync_warp(0xffff << (thread_idx_x() & 16));
    words.report(tile.offset(thread_idx_x() ^ if bug { 16 } else { 8 }).load());
}

/// Takes a shuffle for a memory barrier.
#[kernel(cooperative, threads = THREADS)]
pub unsafe fn shuffle_as_barrier(_: Grid, words: Words, bug: bool) {
    let tile = indices();
    let (partner, _) = warp::warp_shuffle_xor(FULL_MASK, thread_idx_x(), 1, 32);
    if !bug {
        sync_warp(FULL_MASK);
    }
    words.report(tile.offset(partner).load());
}

/// Uses a warp's barrier where the block's is needed.
#[kernel(cooperative, threads = THREADS)]
pub unsafe fn warp_barrier_for_block(_: Grid, words: Words, bug: bool) {
    let tile = indices();
    if bug {
        sync_warp(FULL_MASK)
    } else {
        sync_threads()
    }
    words.report(tile.offset(thread_idx_x() ^ 32).load());
}

/// Reads a shared counter while others may still be adding to it.
#[kernel(cooperative, threads = THREADS)]
pub unsafe fn read_of_atomic(_: Grid, words: Words, bug: bool) {
    let count = indices();
    sync_threads();
    fetch_add(count, 1, Relaxed);
    if !bug {
        sync_threads();
    }
    if thread_idx_x() == 0 {
        words.report(count.load());
    }
}

/// Waits for an asynchronous copy after the barrier, instead of before it.
#[kernel(cooperative, threads = THREADS)]
pub unsafe fn late_wait(_: Grid, words: Words, bug: bool) {
    let tile = shared_array![u32; THREADS];
    async_copy::copy(tile.offset(thread_idx_x()), words.data(index()));
    async_copy::commit();
    if !bug {
        async_copy::wait(0);
    }
    sync_threads();
    async_copy::wait(0);
    words.report(tile.offset(thread_idx_x() ^ 32).load() + 1);
}

/// Gives neighbouring blocks one element in common.
#[kernel(cooperative, threads = THREADS)]
pub unsafe fn overlapping_tiles(_: Grid, words: Words, bug: bool) {
    words.data(block_idx_x() * (THREADS - u32::from(bug)) + thread_idx_x()).store(index());
    words.report(1);
}

/// Shifts a block's part of global memory in place.
#[kernel(cooperative, threads = THREADS)]
pub unsafe fn in_place(_: Grid, words: Words, bug: bool) {
    let value = words.data(index() ^ 33).load();
    if !bug {
        sync_threads();
    }
    words.data(index()).store(value + 1);
    words.report(value + 2);
}

/// Uses a block's barrier where the grid's is needed.
#[kernel(cooperative, threads = THREADS)]
pub unsafe fn block_barrier_for_grid(grid: Grid, words: Words, bug: bool) {
    words.data(index()).store(1);
    if bug {
        sync_threads()
    } else {
        grid.sync()
    }
    words.report(words.data((index() + THREADS) % (BLOCKS * THREADS)).load());
}

/// Writes after arriving at the grid barrier, which publishes only earlier writes.
#[kernel(cooperative, threads = THREADS)]
pub unsafe fn write_after_arrival(grid: Grid, words: Words, bug: bool) {
    words.data(index()).store(1);
    let arrival = grid.arrive();
    words.data(index() + if bug { 0 } else { BLOCKS * THREADS }).store(2);
    arrival.wait();
    words.report(words.data((index() + THREADS) % (BLOCKS * THREADS)).load());
}

/// Publishes a value with a relaxed store.
#[kernel(cooperative, threads = THREADS)]
pub unsafe fn relaxed_signal(_: Grid, words: Words, bug: bool) {
    if first() {
        words.data(0).store(7);
        atomic::store(words.flag(), 1, if bug { Relaxed } else { Release });
    } else if thread_idx_x() == 0 {
        while atomic::load(words.flag(), Acquire) == 0 {}
        words.report(words.data(0).load());
    }
}

/// Waits for a value with a relaxed load, and no fence.
#[kernel(cooperative, threads = THREADS)]
pub unsafe fn relaxed_wait(_: Grid, words: Words, bug: bool) {
    if first() {
        words.data(0).store(7);
        atomic::store(words.flag(), 1, Release);
    } else if thread_idx_x() == 0 {
        while atomic::load(words.flag(), Relaxed) == 0 {}
        if !bug {
            thread::device_fence();
        }
        words.report(words.data(0).load());
    }
}

/// Lets the last block to finish add up the others' results, which they publish with no fence.
#[kernel(cooperative, threads = THREADS)]
pub unsafe fn last_block(_: Grid, words: Words, bug: bool) {
    words.data(index()).store(1);
    sync_threads();
    if !bug {
        thread::device_fence();
    }
    let is_last = thread_idx_x() == 0 && fetch_add(words.flag(), 1, Acquire) == BLOCKS - 1;
    if thread::sync_threads_or(is_last.into()) == 1 {
        (0..BLOCKS)
            .for_each(|block| words.report(words.data(block * THREADS + thread_idx_x()).load()));
    }
}

/// Publishes a value to other blocks with a fence that covers only its own.
#[kernel(cooperative, threads = THREADS)]
pub unsafe fn narrow_fence(_: Grid, words: Words, bug: bool) {
    if first() {
        words.data(0).store(7);
        if bug {
            thread::block_fence()
        } else {
            thread::device_fence()
        }
        atomic::store(words.flag(), 1, Relaxed);
    } else if thread_idx_x() == 0 {
        while atomic::load(words.flag(), Acquire) == 0 {}
        words.report(words.data(0).load());
    }
}

/// Shares a block-scoped counter between blocks.
#[kernel(cooperative, threads = THREADS)]
pub unsafe fn narrow_atomic(_: Grid, words: Words, bug: bool) {
    let counter = words.data(if bug { 0 } else { block_idx_x() });
    words.report(fetch_add(BlockScope(counter), 1, Relaxed));
}

/// Releases a lock with a relaxed store.
#[kernel(cooperative, threads = THREADS)]
pub unsafe fn relaxed_unlock(_: Grid, words: Words, bug: bool) {
    if warp::lane_id() == 0 {
        while compare_exchange(words.flag(), 0, 1, Acquire).is_err() {}
        words.0.store(words.0.load() + 1);
        atomic::store(words.flag(), 0, if bug { Relaxed } else { Release });
    }
}
