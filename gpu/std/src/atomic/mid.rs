//! The functions of rust-cuda's `atomic::mid`. New code should use the generic functions in
//! [`atomic`](super), to which these forward, and whose requirements apply to `pointer`.
//!
//! Each name ends in a scope: `block`, `device` or `system`. For example, `atomic_load_32_block`,
//! `atomic_fetch_add_u32_device` and `atomic_compare_and_swap_f64_system`.

#![allow(missing_docs, clippy::missing_safety_doc, reason = "the module's documentation has it")]

use core::convert::identity;

use paste::paste;

use super::{BlockScope, Ordering, SystemScope};
use crate::thread::{block_fence, device_fence, system_fence};

macro_rules! updates {
    ($scope:ident = $place:path, $name:ident = $function:ident: $($type:ident),*) => {paste! {$(
        #[inline(always)]
        #[track_caller]
        pub unsafe fn [<atomic_fetch_ $name _ $type _ $scope>](
            pointer: *mut $type,
            order: Ordering,
            value: $type,
        ) -> $type {
            // SAFETY: The caller guarantees that `pointer` is valid for an atomic update.
            unsafe { super::$function($place(pointer), value, order) }
        }
    )*}};
}

macro_rules! swaps {
    ($scope:ident = $place:path: $($type:ident),*) => {paste! {$(
        #[inline(always)]
        #[track_caller]
        pub unsafe fn [<atomic_compare_and_swap_ $type _ $scope>](
            pointer: *mut $type,
            current: $type,
            new: $type,
            order: Ordering,
        ) -> $type {
            // SAFETY: The caller guarantees that `pointer` is valid for an atomic exchange.
            unsafe { super::compare_exchange($place(pointer), current, new, order) }
                .unwrap_or_else(identity)
        }
    )*}};
}

macro_rules! loads_and_stores {
    ($scope:ident = $place:path: $($bits:literal),*) => {paste! {$(
        #[inline(always)]
        #[track_caller]
        pub unsafe fn [<atomic_load_ $bits _ $scope>](
            pointer: *mut [<u $bits>],
            order: Ordering,
        ) -> [<u $bits>] {
            // SAFETY: The caller guarantees that `pointer` is valid for an atomic load.
            unsafe { super::load($place(pointer), order) }
        }

        #[inline(always)]
        #[track_caller]
        pub unsafe fn [<atomic_store_ $bits _ $scope>](
            pointer: *mut [<u $bits>],
            order: Ordering,
            value: [<u $bits>],
        ) {
            // SAFETY: The caller guarantees that `pointer` is valid for an atomic store.
            unsafe { super::store($place(pointer), value, order) }
        }
    )*}};
}

macro_rules! scopes {
    ($($scope:ident = $place:path, $fence:ident = $strongest:ident;)*) => {$(
        #[inline(always)]
        pub fn $fence(order: Ordering) {
            if order != Ordering::Relaxed {
                $strongest();
            }
        }

        loads_and_stores!($scope = $place: 32, 64);
        swaps!($scope = $place: u32, u64, i32, i64, f32, f64);
        updates!($scope = $place, add = fetch_add: u32, u64, i32, i64, f32, f64);
        updates!($scope = $place, sub = fetch_sub: u32, u64, i32, i64, f32, f64);
        updates!($scope = $place, exch = swap: u32, u64, i32, i64, f32, f64);
        updates!($scope = $place, min = fetch_min: u32, u64, i32, i64);
        updates!($scope = $place, max = fetch_max: u32, u64, i32, i64);
        updates!($scope = $place, and = fetch_and: u32, u64, i32, i64);
        updates!($scope = $place, or = fetch_or: u32, u64, i32, i64);
        updates!($scope = $place, xor = fetch_xor: u32, u64, i32, i64);
    )*};
}

scopes! {
    block = BlockScope, block_thread_fence = block_fence;
    device = identity, device_thread_fence = device_fence;
    system = SystemScope, system_thread_fence = system_fence;
}
