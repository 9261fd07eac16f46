//! Atomic operations.

use oxel_std::atomic::Ordering::*;
use oxel_std::atomic::*;
use oxel_std::prelude::*;

/// What each operation leaves of `a` when it is given `b`: swap, an exchange that succeeds and one
/// that fails, add, sub, min and max.
#[inline(always)]
unsafe fn arithmetic<T: Number>(place: impl Place<T>, [a, b]: [T; 2], order: Ordering) -> [T; 7] {
    [
        after(place, a, || swap(place, b, order)),
        after(place, a, || compare_exchange(place, a, b, order).unwrap_or(b)),
        after(place, a, || compare_exchange(place, b, b, order).err().unwrap_or(b)),
        after(place, a, || fetch_add(place, b, order)),
        after(place, a, || fetch_sub(place, b, order)),
        after(place, a, || fetch_min(place, b, order)),
        after(place, a, || fetch_max(place, b, order)),
    ]
}

#[inline(always)]
unsafe fn bitwise<T: Integer>(place: impl Place<T>, [a, b]: [T; 2], order: Ordering) -> [T; 3] {
    [
        after(place, a, || fetch_and(place, b, order)),
        after(place, a, || fetch_or(place, b, order)),
        after(place, a, || fetch_xor(place, b, order)),
    ]
}

/// The operation must return what was there.
#[inline(always)]
unsafe fn after<T: Number>(place: impl Place<T>, start: T, operation: impl Fn() -> T) -> T {
    store(place, start, Release);
    assert!(bytemuck::bytes_of(&operation()) == bytemuck::bytes_of(&start));
    load(place, Acquire)
}

macro_rules! probes {
    ($($name:ident: $operations:ident, $number:ty, $count:literal;)*) => {$(
        /// The results in global and in shared memory, for one thread for each order.
        #[kernel(threads = 5)]
        pub unsafe fn $name(out: Global<[[$number; $count]; 2]>, operands: [$number; 2]) {
            let (mine, order) = (out.offset(thread::index()), thread::index() as usize);
            let order = [Relaxed, Acquire, Release, AcqRel, SeqCst][order];
            let shared = shared_array![$number; 5].offset(thread::index());
            mine.store([$operations(mine.cast(), operands, order), $operations(shared, operands, order)]);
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

/// Every thread adds to a count, offers its index as the greatest, and counts again under a lock.
#[kernel]
pub unsafe fn contend(words: Global<u32>) {
    let [count, greatest, lock, guarded] = [0, 1, 2, 3].map(|word| words.offset(word));
    fetch_add(count, 1, Relaxed);
    fetch_max(greatest.cast(), thread::index() as f32, Relaxed);
    while compare_exchange(lock, 0, 1, Acquire).is_err() {}
    guarded.store(guarded.load() + 1);
    store(lock, 0, SeqCst);
}
