//! Kernels that use atomics, 128-bit integers, the heap and a struct that is only `Copy`.

#![allow(clippy::missing_safety_doc, unexpected_cfgs)]

use core::sync::atomic::Ordering::Relaxed;

use cuda_std::atomic::{AtomicF32, mid};
use cuda_std::prelude::*;

/// Adds up `values`, and finds the index of the last.
#[kernel]
pub unsafe fn accumulate(values: &[f32], sum: &AtomicF32, last: *mut u32) {
    let i = thread::index_1d();
    if let Some(&value) = values.get(i as usize) {
        sum.fetch_add(value, Relaxed);
        unsafe { mid::atomic_fetch_max_u32_device(last, Relaxed, i) };
    }
}

/// Divides the first of `operands` by the second, as unsigned and as signed numbers.
#[kernel]
pub unsafe fn wide_division(operands: &[u128], out: *mut [u128; 3]) {
    let (a, b) = (operands[0], operands[1]);
    unsafe { *out = [a / b, a % b, (a as i128 / b as i128) as u128] };
}

/// Writes the values that are greater than the thread's index, in order, as the digits of a number.
#[kernel]
pub unsafe fn sorted(digits: &[u32], out: *mut u32) {
    let i = thread::index_1d();
    let mut kept: Vec<u32> = digits.iter().copied().filter(|&digit| digit > i).collect();
    kept.sort_unstable();
    unsafe { *out.add(i as usize) = kept.iter().fold(0, |number, digit| 10 * number + digit) };
}

/// A struct with padding, which only cust's `launch!` can pass.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Padded {
    pub small: u8,
    pub large: u64,
}

/// Adds the fields.
#[kernel]
pub unsafe fn padded(fields: Padded, out: *mut u64) {
    assert_ne!(fields.small, 0);
    #[cfg(target_feature = "compute_70")]
    unsafe {
        *out = u64::from(fields.small) + fields.large
    };
    let _ = out;
}
