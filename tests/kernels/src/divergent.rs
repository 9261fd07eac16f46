//! Kernels that combine each convergent operation (one that threads must reach together) with each
//! shape of control flow that could make the compiler duplicate it into the arms of a divergent
//! branch.
//!
//! In the kernel `OPERATION_SHAPE`, every thread runs the operation once and outputs the result.
//! The operand is `n` plus the thread's index if that index is less than `n`, and 0 otherwise.

use oxel_std::prelude::*;
use oxel_std::thread::{index_1d, sync_threads, sync_threads_count, thread_idx_x};
use oxel_std::warp::{FULL_MASK, WARP_SIZE, WarpReductionOp};

/// The number of threads in a block.
pub const THREADS: u32 = 64;

/// Returns `value` after a round trip through memory, so that the compiler cannot remove the branch
/// around the call.
#[device]
unsafe fn via_memory(own: Global<u32>, value: u32) -> u32 {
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
        /// Has no branch, so it gives the baseline number of instructions for the operation.
        #[kernel(cooperative, threads = THREADS)]
        pub unsafe fn [<$operation _straight>](grid: Grid, out: Global<u32>, n: u32) {
            let t = thread_idx_x();
            let out = out.offset(index_1d());
            out.store($operation(grid, u32::from(t < n) * (n + t)));
        }

        /// Tests the same condition before and after the operation, which invites jump threading.
        #[kernel(cooperative, threads = THREADS)]
        pub unsafe fn [<$operation _guarded>](grid: Grid, out: Global<u32>, n: u32) {
            let t = thread_idx_x();
            let out = out.offset(index_1d());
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

        /// Carries the condition past the operation in an `Option`.
        #[kernel(cooperative, threads = THREADS)]
        pub unsafe fn [<$operation _optional>](grid: Grid, out: Global<u32>, n: u32) {
            let t = thread_idx_x();
            let out = out.offset(index_1d());
            let own = if t < n { Some(via_memory(out, n + t)) } else { None };
            let result = $operation(grid, own.unwrap_or(0));
            match own {
                Some(_) => out.store(result),
                None => out.store_streaming_if(true, result),
            }
        }

        /// Has a three-way branch before and after the operation.
        #[kernel(cooperative, threads = THREADS)]
        pub unsafe fn [<$operation _matched>](grid: Grid, out: Global<u32>, n: u32) {
            let t = thread_idx_x();
            let out = out.offset(index_1d());
            let (arm, value) = match t {
                _ if t >= n => (0, 0),
                0 => (1, via_memory(out, n)),
                _ => (2, via_memory(out, t) + n),
            };
            let result = $operation(grid, value);
            match arm {
                0 => out.store(result),
                1 => out.store_streaming_if(true, result),
                _ => out.store(via_memory(out, result)),
            }
        }

        /// Puts the operation alone in a basic block that both arms jump to, which invites tail
        /// duplication.
        #[kernel(cooperative, threads = THREADS)]
        pub unsafe fn [<$operation _tail>](grid: Grid, out: Global<u32>, n: u32) {
            let t = thread_idx_x();
            let out = out.offset(index_1d());
            let value = if t < n { via_memory(out, n + t) } else { via_memory(out, n) - n };
            let result = $operation(grid, value);
            while via_memory(out, result) != result {}
        }

        /// Tests a value and then passes it to a function, which invites call-site splitting.
        #[kernel(cooperative, threads = THREADS)]
        pub unsafe fn [<$operation _called>](grid: Grid, out: Global<u32>, n: u32) {
            unsafe fn finish(grid: Grid, out: Global<u32>, value: u32) {
                out.store($operation(grid, value));
                // The loop body never runs. It stops rustc from inlining the function before LLVM
                // sees it.
                (0..value / 1000).for_each(|index| out.store(via_memory(out, index)));
            }
            let t = thread_idx_x();
            let out = out.offset(index_1d());
            let value = u32::from(t < n) * (n + t);
            if value == 0 {
                out.store(0);
            }
            finish(grid, out, value);
        }

        /// Calls a function that is never inlined, between two tests of the same condition.
        #[kernel(cooperative, threads = THREADS)]
        pub unsafe fn [<$operation _outlined>](grid: Grid, out: Global<u32>, n: u32) {
            #[inline(never)]
            unsafe fn never_inlined(grid: Grid, value: u32) -> u32 {
                $operation(grid, value)
            }
            let t = thread_idx_x();
            let out = out.offset(index_1d());
            let value = if t < n { via_memory(out, n + t) } else { 0 };
            let result = never_inlined(grid, value);
            if t < n {
                out.store(result);
            } else {
                out.store_streaming_if(true, result);
            }
        }

        /// Runs the operation after a loop that threads leave at different times, or never enter.
        #[kernel(cooperative, threads = THREADS)]
        pub unsafe fn [<$operation _after_loop>](grid: Grid, out: Global<u32>, n: u32) {
            let t = thread_idx_x();
            let out = out.offset(index_1d());
            let mut value = 0;
            while t < n && value != n + t {
                value = via_memory(out, value + 1);
            }
            out.store($operation(grid, value));
        }

        /// Runs the operation in a branch-free loop whose trip count the compiler cannot know.
        #[kernel(cooperative, threads = THREADS)]
        pub unsafe fn [<$operation _looped>](grid: Grid, out: Global<u32>, n: u32) {
            let t = thread_idx_x();
            let out = out.offset(index_1d());
            let mut round = 0;
            let mut result = 0;
            while round < 2 {
                result = $operation(grid, u32::from(t < n) * (n + t));
                round = via_memory(out, round + 1);
            }
            out.store(result);
        }

        /// Runs the operation in a loop with an invariant branch, which invites loop unswitching.
        #[kernel(cooperative, threads = THREADS)]
        pub unsafe fn [<$operation _unswitched>](grid: Grid, out: Global<u32>, n: u32) {
            let t = thread_idx_x();
            let out = out.offset(index_1d());
            let mut round = 0;
            let mut result = 0;
            while round < 2 {
                let value = if t < n { via_memory(out, n + t) } else { 0 };
                result = $operation(grid, value);
                round = via_memory(out, round + 1);
            }
            out.store(result);
        }

        /// Runs the operation in a loop whose first iteration differs for some threads, which
        /// invites loop peeling.
        #[kernel(cooperative, threads = THREADS)]
        pub unsafe fn [<$operation _peeled>](grid: Grid, out: Global<u32>, n: u32) {
            let t = thread_idx_x();
            let out = out.offset(index_1d());
            let mut round = 0;
            let mut result = 0;
            let mut value = 0;
            let mut is_pending = t < n;
            while round < 2 {
                if is_pending {
                    value = via_memory(out, n + t);
                    is_pending = false;
                }
                result = $operation(grid, value);
                round = via_memory(out, round + 1);
            }
            out.store(result);
        }
    )*}};
}

shapes!(barrier count grid_barrier scan warp_barrier shuffle ballot warp_sum);

/// Calls `activemask` at the start of both arms of a branch, which invites the compiler to hoist
/// the call above the branch.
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
    while via_memory(out, n) != n {}
}
