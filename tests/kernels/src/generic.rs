//! Kernels that test shared arrays in generic code.

use bytemuck::Pod;
use oxel_std::prelude::*;

/// Stores `value` in this instance's array, and returns the slot of the thread at the other end.
#[device]
unsafe fn offer<T: Pod, const SIDE: usize>(value: T) -> Shared<T> {
    let slots = shared_array![T; SIDE * SIDE];
    slots.offset(thread::thread_rank()).store(value);
    slots.offset(SIDE * SIDE - 1 - thread::thread_rank() as usize)
}

/// Mirrors a value of each of two types that have the same size, and so need separate arrays.
#[kernel(threads = [SIDE, SIDE], instances(mirror_2 = <2>, mirror_8 = <8>))]
pub unsafe fn mirror<const SIDE: usize>(out: Global<[i32; 2]>) {
    let rank = thread::thread_rank();
    let unsigned = offer::<u32, SIDE>(rank);
    let signed = offer::<i32, SIDE>(-(rank as i32));
    thread::sync_threads();
    out.offset(rank).store([unsigned.load() as i32, signed.load()]);
}
