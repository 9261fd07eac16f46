//! rust-cuda's atomic float types. Like `core`'s atomics, they can be shared through references.

use core::convert::identity;
use core::sync::atomic::{AtomicU32, AtomicU64};

use super::{BlockScope, Ordering, SystemScope};
use crate::arch::is_kernel;

/// Defines a method that updates the cell. Outside a kernel, where the host's own threads share the
/// cell, it applies `$update` to the value's bits in a compare-exchange loop.
macro_rules! update {
    (
        $doc:literal, [$($unsafe:ident)?] $name:ident, $float:ty, $scope:path,
        $operand:expr, $update:expr
    ) => {
        #[doc = $doc]
        #[inline(always)]
        #[track_caller]
        pub $($unsafe)? fn $name(&self, value: $float, order: Ordering) -> $float {
            if !is_kernel() {
                let new = |old| Some($update(old, value));
                let old = self.0.try_update(order, Ordering::Relaxed, new);
                return <$float>::from_bits(old.unwrap_or_else(identity));
            }
            // SAFETY: The cell is aligned and initialised, and all shared access to it is atomic.
            let old = unsafe { super::$name($scope(self.0.as_ptr().cast()), $operand(value), order) };
            bytemuck::must_cast(old)
        }
    };
}

macro_rules! cells {
    ($($name:ident: $float:ty, $atomic:ident, $scope:path, $who:literal $(, $unsafe:ident)?;)*) => {$(
        #[doc = concat!("A float whose operations are atomic across ", $who)]
        #[repr(transparent)]
        pub struct $name($atomic);

        #[allow(clippy::missing_safety_doc, reason = "the type's documentation has it")]
        impl $name {
            /// Creates a cell that holds `value`.
            pub const fn new(value: $float) -> Self {
                Self($atomic::new(value.to_bits()))
            }

            /// Returns the value.
            pub fn into_inner(self) -> $float {
                <$float>::from_bits(self.0.into_inner())
            }

            /// Loads the value.
            #[inline(always)]
            #[track_caller]
            pub $($unsafe)? fn load(&self, order: Ordering) -> $float {
                if !is_kernel() {
                    return <$float>::from_bits(self.0.load(order));
                }
                // SAFETY: The cell is aligned and initialised, and no plain write can race.
                unsafe { super::load($scope(self.0.as_ptr().cast()), order) }
            }

            /// Stores `value`.
            #[inline(always)]
            #[track_caller]
            pub $($unsafe)? fn store(&self, value: $float, order: Ordering) {
                if !is_kernel() {
                    return self.0.store(value.to_bits(), order);
                }
                // SAFETY: The cell is aligned, and no plain access can race.
                unsafe { super::store($scope(self.0.as_ptr().cast()), value, order) }
            }

            update!("Adds `value`, and returns the previous value.",
                [$($unsafe)?] fetch_add, $float, $scope, identity,
                |old, value: $float| (<$float>::from_bits(old) + value).to_bits());
            update!("Subtracts `value`, and returns the previous value.",
                [$($unsafe)?] fetch_sub, $float, $scope, identity,
                |old, value: $float| (<$float>::from_bits(old) - value).to_bits());
            update!("Stores the bitwise AND with `value`, and returns the previous value.",
                [$($unsafe)?] fetch_and, $float, $scope, <$float>::to_bits,
                |old, value: $float| old & value.to_bits());
            update!("Stores the bitwise OR with `value`, and returns the previous value.",
                [$($unsafe)?] fetch_or, $float, $scope, <$float>::to_bits,
                |old, value: $float| old | value.to_bits());
            update!("Stores the bitwise XOR with `value`, and returns the previous value.",
                [$($unsafe)?] fetch_xor, $float, $scope, <$float>::to_bits,
                |old, value: $float| old ^ value.to_bits());
        }
    )*};
}

cells! {
    AtomicF32: f32, AtomicU32, identity, "the device.";
    AtomicF64: f64, AtomicU64, identity, "the device.";
    SystemAtomicF32: f32, AtomicU32, SystemScope, "the host and every device.";
    SystemAtomicF64: f64, AtomicU64, SystemScope, "the host and every device.";
    BlockAtomicF32: f32, AtomicU32, BlockScope, "a block. No other block may access it.", unsafe;
    BlockAtomicF64: f64, AtomicU64, BlockScope, "a block. No other block may access it.", unsafe;
}
