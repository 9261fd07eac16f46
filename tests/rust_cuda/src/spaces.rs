//! Kernels with statics in shared and constant memory. Each runs in blocks of 64 threads.

#![allow(clippy::missing_safety_doc)]

use core::mem::MaybeUninit;
use core::sync::atomic::Ordering::Relaxed;

use cuda_std::atomic::mid;
use cuda_std::{address_space, kernel, shared, thread};

#[address_space(shared)]
static mut ARRIVALS: u32 = 0;

#[address_space(constant)]
static COEFFICIENTS: [u32; 5] = [3, 1, 4, 1, 5];

/// Rotates each block's values by one place, and adds the number of threads in the block. The
/// atomic makes the emulator switch between blocks.
#[kernel]
pub unsafe fn rotate_blocks(values: *mut u32) {
    #[address_space(shared)]
    static mut TILE: [MaybeUninit<u32>; 64] = [MaybeUninit::uninit(); 64];

    let own = thread::thread_idx_x() as usize;
    let value = unsafe { values.add(thread::index_1d() as usize) };
    unsafe { TILE[own].write(*value) };
    if own == 0 {
        unsafe { ARRIVALS = 0 };
    }
    thread::sync_threads();
    unsafe { mid::atomic_fetch_add_u32_block(&raw mut ARRIVALS, Relaxed, 1) };
    thread::sync_threads();
    unsafe { *value = TILE[(own + 1) % 64].assume_init() + ARRIVALS };
}

/// Sums each block's values in dynamic shared memory.
#[kernel]
pub unsafe fn block_sums(values: &[u32], sums: *mut u32) {
    let partial = shared::dynamic_shared_mem::<u32>();
    let own = thread::thread_idx_x() as usize;
    unsafe { *partial.add(own) = values[thread::index_1d() as usize] };
    for distance in [32, 16, 8, 4, 2, 1] {
        thread::sync_threads();
        if own < distance {
            unsafe { *partial.add(own) += *partial.add(own + distance) };
        }
    }
    if own == 0 {
        unsafe { *sums.add(thread::block_idx_x() as usize) = *partial.add(0) };
    }
}

/// Evaluates the first `terms` terms of a polynomial at each thread's index.
#[kernel]
pub unsafe fn polynomial(out: *mut u32, terms: usize) {
    let x = thread::index_1d();
    let value = COEFFICIENTS[..terms].iter().rev().fold(0, |sum, term| sum * x + term);
    unsafe { *out.add(x as usize) = value };
}

#[inline(never)]
fn double(value: &mut u32) {
    *value *= 2;
}

/// Writes through a pointer that is shared in odd threads and global in even ones, and passes it to
/// a function.
#[kernel]
pub unsafe fn either_space(out: *mut u32) {
    #[address_space(shared)]
    static mut TILE: [u32; 64] = [0; 64];

    let own = thread::thread_idx_x() as usize;
    let slot = if own % 2 == 1 { (&raw mut TILE).cast() } else { out };
    unsafe {
        *slot.add(own) = own as u32;
        double(&mut *slot.add(own));
        thread::sync_threads();
        if own.is_multiple_of(2) {
            *out.add(own + 1) = TILE[own + 1] + 1000;
        }
    }
}
