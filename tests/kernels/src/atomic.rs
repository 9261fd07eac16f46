//! Kernels that test atomic operations.

use oxel_std::atomic::Ordering::*;
use oxel_std::atomic::*;
use oxel_std::prelude::*;

/// Returns the stored value after each operation, starting from `a` with the operand `b`. The
/// operations are swap, a compare-exchange that succeeds, one that fails, add, sub, min and max.
#[inline(always)]
unsafe fn arithmetic<T: Number>(place: impl Place<T>, [a, b]: [T; 2], order: Ordering) -> [T; 7] {
    [
        value_after(place, a, || swap(place, b, order)),
        value_after(place, a, || compare_exchange(place, a, b, order).unwrap_or(b)),
        value_after(place, a, || compare_exchange(place, b, b, order).err().unwrap_or(b)),
        value_after(place, a, || fetch_add(place, b, order)),
        value_after(place, a, || fetch_sub(place, b, order)),
        value_after(place, a, || fetch_min(place, b, order)),
        value_after(place, a, || fetch_max(place, b, order)),
    ]
}

#[inline(always)]
unsafe fn bitwise<T: Integer>(place: impl Place<T>, [a, b]: [T; 2], order: Ordering) -> [T; 3] {
    [
        value_after(place, a, || fetch_and(place, b, order)),
        value_after(place, a, || fetch_or(place, b, order)),
        value_after(place, a, || fetch_xor(place, b, order)),
    ]
}

/// Stores `start`, runs `operation`, checks that it returned `start`, and returns the new value.
#[inline(always)]
unsafe fn value_after<T: Number>(place: impl Place<T>, start: T, operation: impl Fn() -> T) -> T {
    store(place, start, Release);
    assert!(bytemuck::bytes_of(&operation()) == bytemuck::bytes_of(&start));
    load(place, Acquire)
}

macro_rules! probes {
    ($($name:ident: $operations:ident, $number:ty, $count:literal;)*) => {$(
        /// Runs the operations in global and in shared memory, with one thread per ordering.
        #[kernel(threads = 5)]
        pub unsafe fn $name(out: Global<[[$number; $count]; 2]>, operands: [$number; 2]) {
            let slot = out.offset(thread::index());
            let order = [Relaxed, Acquire, Release, AcqRel, SeqCst][thread::index() as usize];
            let shared = shared_array![$number; 5].offset(thread::index());
            slot.store([
                $operations(slot.cast(), operands, order),
                $operations(shared, operands, order),
            ]);
        }
    )*};
}

probes! {
    arithmetic_u32: arithmetic, u32, 7;
    arithmetic_i32: arithmetic, i32, 7;
    arithmetic_u64: arithmetic, u64, 7;
    arithmetic_i64: arithmetic, i64, 7;
    arithmetic_f32: arithmetic, f32, 7;
    arithmetic_f64: arithmetic, f64, 7;
    bitwise_i32: bitwise, i32, 3;
    bitwise_u64: bitwise, u64, 3;
}

/// Has every thread increment a counter, update a maximum with its index, and increment a second
/// counter while holding a lock.
#[kernel]
pub unsafe fn contend(words: Global<u32>) {
    let [count, max_index, lock, guarded] = [0, 1, 2, 3].map(|word| words.offset(word));
    fetch_add(count, 1, Relaxed);
    fetch_max(max_index.cast(), thread::index() as f32, Relaxed);
    while compare_exchange(lock, 0, 1, Acquire).is_err() {}
    guarded.store(guarded.load() + 1);
    store(lock, 0, SeqCst);
}

/// Counts the threads of each block in its own word, and all threads in the word after those.
#[kernel]
pub unsafe fn scoped(words: Global<u32>) {
    fetch_add(BlockScope(words.offset(thread::block_idx_x())), 1, AcqRel);
    fetch_add(SystemScope(words.offset(thread::grid_dim_x())), 1, SeqCst);
}
