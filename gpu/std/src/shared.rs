//! A block's shared memory.

use core::marker::PhantomData;

use bytemuck::Pod;

use crate::access::{self, Caching, Space};
use crate::{Count, arch};

/// Declares `N` unwritten elements of shared memory, aligned to 16 bytes: `shared_array![T; N]`.
///
/// Each place where this stands is one array for the whole block, however often it is reached. A
/// kernel's arrays come to at most 48 KiB.
#[macro_export]
macro_rules! shared_array {
    ($element:ty; $count:expr) => {
        $crate::shared::declare::<
            $element,
            { $crate::shared::site(module_path!(), $crate::__private::site!()) },
            { size_of::<$element>() * ($count) as usize },
        >()
    };
}

#[doc(hidden)]
#[inline(always)]
#[track_caller]
pub fn declare<T: Pod, const SITE: u64, const BYTES: usize>() -> Shared<T> {
    const { assert!(BYTES > 0, "a shared array cannot be empty") };
    arch::note_caller();
    Shared::at(arch::shared_array::<SITE, BYTES>())
}

/// A number for a place in the program, from one that is unique within its crate.
#[doc(hidden)]
pub const fn site(module: &str, mut number: u64) -> u64 {
    let mut rest = module.as_bytes();
    while let [byte, tail @ ..] = rest {
        number = number.wrapping_mul(0x100_0000_01b3).wrapping_add(*byte as u64);
        rest = tail;
    }
    number
}

/// The start of the unwritten memory that the launch sizes, aligned to 16 bytes. Every call gives
/// the same address.
#[inline(always)]
pub fn dynamic_shared_mem<T: Pod>() -> Shared<T> {
    Shared::at(arch::dynamic_shared())
}

/// The address of a `T`, or of the first of many, in shared memory.
///
/// It is 32 bits, where a Rust pointer would cost 64-bit sums and a slower, generic load. Sizes and
/// alignment are as for [`Global`](crate::Global).
#[derive(Clone, Copy, Debug)]
pub struct Shared<T>(u32, PhantomData<T>);

impl<T: Pod> Shared<T> {
    /// The handle for a shared address.
    #[inline(always)]
    pub const fn at(address: u32) -> Self {
        Self(address, PhantomData)
    }

    /// Its shared address.
    #[inline(always)]
    pub const fn address(self) -> u32 {
        self.0
    }

    /// The element `count` further on, or back if it is negative.
    #[inline(always)]
    pub fn offset(self, count: impl Count) -> Self {
        Self::at(self.0.wrapping_add((count.widen() as u32).wrapping_mul(size_of::<T>() as u32)))
    }

    /// The same address, as another type's.
    #[inline(always)]
    pub const fn cast<U: Pod>(self) -> Shared<U> {
        Shared::at(self.0)
    }

    /// The same address, as that of vectors of `N` elements. Offsets then count vectors.
    #[inline(always)]
    pub const fn vectors<const N: usize>(self) -> Shared<[T; N]> {
        self.cast()
    }

    /// Reads the element.
    ///
    /// # Safety
    /// It must be in bounds, aligned and written, and a barrier must stand between this and any
    /// other thread's write to it.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn load(self) -> T {
        // SAFETY: The contract is the same.
        unsafe { access::load(Space::Shared, Caching::Normal, self.0.into()) }
    }

    /// Writes the element.
    ///
    /// # Safety
    /// It must be in bounds and aligned, and a barrier must stand between this and any other
    /// thread's access to it.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn store(self, value: T) {
        // SAFETY: The contract is the same.
        unsafe { access::store(Space::Shared, self.0.into(), value) }
    }
}
