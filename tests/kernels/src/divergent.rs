//! Each operation that threads must reach together, amid each kind of control flow that tempts the
//! compiler to copy it into the arms of a divergent branch.
//!
//! The kernel `OPERATION_SHAPE` gives every thread the result of one operation on a value, which is
//! `n` plus the thread's index where that index is under `n`, and otherwise 0.

use oxel_std::prelude::*;
use oxel_std::thread::{index_1d, sync_threads, sync_threads_count, thread_idx_x};
use oxel_std::warp::{FULL_MASK, WARP_SIZE, WarpReductionOp};

/// The threads of a block.
pub const THREADS: u32 = 64;

/// Returns `value` by way of memory, so that the compiler keeps the branch around the call.
#[device]
unsafe fn through(own: Global<u32>, value: u32) -> u32 {
    own.store(value);
    own.load()
}

#[device]
unsafe fn barrier(_: Grid, value: u32) -> u32 {
    sync_threads();
    value
}

#[device]
unsafe fn count(_: Grid, value: u32) -> u32 {
    sync_threads_count(value)
}

#[device]
unsafe fn grid_barrier(grid: Grid, value: u32) -> u32 {
    grid.sync();
    value
}

#[device]
unsafe fn scan(_: Grid, value: u32) -> u32 {
    block::inclusive_scan(value, u32::wrapping_add)
}

#[device]
unsafe fn warp_barrier(_: Grid, value: u32) -> u32 {
    warp::sync_warp(FULL_MASK);
    value
}

#[device]
unsafe fn shuffle(_: Grid, value: u32) -> u32 {
    warp::warp_shuffle_xor(FULL_MASK, value, 31, WARP_SIZE).0
}

#[device]
unsafe fn ballot(_: Grid, value: u32) -> u32 {
    warp::warp_vote_ballot(FULL_MASK, value != 0)
}

#[device]
unsafe fn warp_sum(_: Grid, value: u32) -> u32 {
    warp::warp_reduce(FULL_MASK, value, WarpReductionOp::Add)
}

macro_rules! shapes {
    ($($operation:ident)*) => {paste::paste! {$(
        /// Has no branch, and so shows how many instructions the operation is.
        #[kernel(cooperative, threads = THREADS)]
        pub unsafe fn [<$operation _straight>](grid: Grid, out: Global<u32>, n: u32) {
            let (t, out) = (thread_idx_x(), out.offset(index_1d()));
            out.store($operation(grid, u32::from(t < n) * (n + t)));
        }

        /// Tests one condition before and after, which tempts jump threading.
        #[kernel(cooperative, threads = THREADS)]
        pub unsafe fn [<$operation _guarded>](grid: Grid, out: Global<u32>, n: u32) {
            let (t, out) = (thread_idx_x(), out.offset(index_1d()));
            let inside = t < n;
            let mut value = 0;
            if inside {
                out.store(n + t);
                value = out.load();
            }
            let result = $operation(grid, value);
            if inside {
                out.store(result);
            } else {
                out.store_streaming_if(true, result);
            }
        }

        /// Carries the condition in an `Option`.
        #[kernel(cooperative, threads = THREADS)]
        pub unsafe fn [<$operation _optional>](grid: Grid, out: Global<u32>, n: u32) {
            let (t, out) = (thread_idx_x(), out.offset(index_1d()));
            let own = if t < n { Some(through(out, n + t)) } else { None };
            let result = $operation(grid, own.unwrap_or(0));
            match own {
                Some(_) => out.store(result),
                None => out.store_streaming_if(true, result),
            }
        }

        /// Has three arms before and after.
        #[kernel(cooperative, threads = THREADS)]
        pub unsafe fn [<$operation _matched>](grid: Grid, out: Global<u32>, n: u32) {
            let (t, out) = (thread_idx_x(), out.offset(index_1d()));
            let (arm, value) = match t {
                _ if t >= n => (0, 0),
                0 => (1, through(out, n)),
                _ => (2, through(out, t) + n),
            };
            let result = $operation(grid, value);
            match arm {
                0 => out.store(result),
                1 => out.store_streaming_if(true, result),
                _ => out.store(through(out, result)),
            }
        }

        /// Is alone in a block that both arms jump to, which tempts tail duplication.
        #[kernel(cooperative, threads = THREADS)]
        pub unsafe fn [<$operation _tail>](grid: Grid, out: Global<u32>, n: u32) {
            let (t, out) = (thread_idx_x(), out.offset(index_1d()));
            let value = if t < n { through(out, n + t) } else { through(out, n) - n };
            let result = $operation(grid, value);
            while through(out, result) != result {}
        }

        /// Passes a tested value to a function, which tempts call-site splitting.
        #[kernel(cooperative, threads = THREADS)]
        pub unsafe fn [<$operation _called>](grid: Grid, out: Global<u32>, n: u32) {
            unsafe fn finish(grid: Grid, out: Global<u32>, value: u32) {
                out.store($operation(grid, value));
                // This never runs, and keeps rustc from inlining the function before LLVM sees it.
                (0..value / 1000).for_each(|index| out.store(through(out, index)));
            }
            let (t, out) = (thread_idx_x(), out.offset(index_1d()));
            let value = u32::from(t < n) * (n + t);
            if value == 0 {
                out.store(0);
            }
            finish(grid, out, value);
        }

        /// Calls a function that is never inlined, between two tests of one condition.
        #[kernel(cooperative, threads = THREADS)]
        pub unsafe fn [<$operation _outlined>](grid: Grid, out: Global<u32>, n: u32) {
            #[inline(never)]
            unsafe fn apart(grid: Grid, value: u32) -> u32 {
                $operation(grid, value)
            }
            let (t, out) = (thread_idx_x(), out.offset(index_1d()));
            let value = if t < n { through(out, n + t) } else { 0 };
            let result = apart(grid, value);
            if t < n {
                out.store(result);
            } else {
                out.store_streaming_if(true, result);
            }
        }

        /// Follows a loop that threads leave at different times, or never enter.
        #[kernel(cooperative, threads = THREADS)]
        pub unsafe fn [<$operation _after_loop>](grid: Grid, out: Global<u32>, n: u32) {
            let (t, out) = (thread_idx_x(), out.offset(index_1d()));
            let mut value = 0;
            while t < n && value != n + t {
                value = through(out, value + 1);
            }
            out.store($operation(grid, value));
        }

        /// Runs in a loop with no branch, whose length the compiler cannot know.
        #[kernel(cooperative, threads = THREADS)]
        pub unsafe fn [<$operation _looped>](grid: Grid, out: Global<u32>, n: u32) {
            let (t, out) = (thread_idx_x(), out.offset(index_1d()));
            let (mut round, mut result) = (0, 0);
            while round < 2 {
                result = $operation(grid, u32::from(t < n) * (n + t));
                round = through(out, round + 1);
            }
            out.store(result);
        }

        /// Runs in a loop with a branch that never changes, which tempts loop unswitching.
        #[kernel(cooperative, threads = THREADS)]
        pub unsafe fn [<$operation _unswitched>](grid: Grid, out: Global<u32>, n: u32) {
            let (t, out) = (thread_idx_x(), out.offset(index_1d()));
            let (mut round, mut result) = (0, 0);
            while round < 2 {
                let value = if t < n { through(out, n + t) } else { 0 };
                result = $operation(grid, value);
                round = through(out, round + 1);
            }
            out.store(result);
        }

        /// Runs in a loop whose first round differs for some threads, which tempts peeling.
        #[kernel(cooperative, threads = THREADS)]
        pub unsafe fn [<$operation _peeled>](grid: Grid, out: Global<u32>, n: u32) {
            let (t, out) = (thread_idx_x(), out.offset(index_1d()));
            let (mut round, mut result) = (0, 0);
            let (mut value, mut is_due) = (0, t < n);
            while round < 2 {
                if is_due {
                    value = through(out, n + t);
                    is_due = false;
                }
                result = $operation(grid, value);
                round = through(out, round + 1);
            }
            out.store(result);
        }
    )*}};
}

shapes!(barrier count grid_barrier scan warp_barrier shuffle ballot warp_sum);

/// Asks for the active lanes at the start of both arms of a branch, which tempts the compiler to
/// ask once, before the branch.
#[kernel(threads = WARP_SIZE)]
pub unsafe fn active_in_both_arms(out: Global<u32>, n: u32) {
    let out = out.offset(thread_idx_x());
    if thread_idx_x() < n {
        out.store(warp::activemask());
    } else {
        out.store_streaming_if(true, warp::activemask());
    }
}

/// Has a single instruction between a branch and a loop, which is short enough to be duplicated.
#[kernel(threads = WARP_SIZE)]
pub unsafe fn shortest_tail(out: Global<u32>, n: u32, mask: u32) {
    let out = out.offset(thread_idx_x());
    if thread_idx_x() < n {
        out.store(n);
    } else {
        out.store_streaming_if(true, mask);
    }
    warp::sync_warp(mask);
    while through(out, n) != n {}
}
