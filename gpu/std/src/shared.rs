//! A block's shared memory.

use core::marker::PhantomData;

use bytemuck::Pod;

use crate::arch;

/// Declares `N` unwritten elements of shared memory, aligned to 16 bytes: `shared_array![T; N]`.
///
/// Each place where this stands is one array, and a kernel may reach each place once.
#[macro_export]
macro_rules! shared_array {
    ($element:ty; $count:expr) => {
        $crate::shared::declare::<
            $element,
            { $crate::shared::site(module_path!(), line!(), column!()) },
            { size_of::<$element>() * ($count) as usize },
        >()
    };
}

#[doc(hidden)]
#[inline(always)]
pub fn declare<T: Pod, const SITE: u64, const BYTES: usize>() -> Shared<T> {
    Shared::at(arch::declare_shared::<SITE, BYTES>())
}

/// A number for a place in the source.
#[doc(hidden)]
pub const fn site(module: &str, line: u32, column: u32) -> u64 {
    let mut number = (line as u64) << 32 | column as u64;
    let mut rest = module.as_bytes();
    while let [byte, tail @ ..] = rest {
        number = number.wrapping_mul(257).wrapping_add(*byte as u64);
        rest = tail;
    }
    number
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

    /// The element `count` further on.
    #[inline(always)]
    pub const fn offset(self, count: u32) -> Self {
        Self::at(self.0.wrapping_add(count.wrapping_mul(size_of::<T>() as u32)))
    }

    /// The same address, as another type's.
    #[inline(always)]
    pub const fn cast<U: Pod>(self) -> Shared<U> {
        Shared::at(self.0)
    }

    /// Reads the element.
    ///
    /// # Safety
    /// It must be in bounds, aligned and written, and a barrier must stand between this and any
    /// other thread's write to it.
    #[inline(always)]
    pub unsafe fn load(self) -> T {
        // SAFETY: The contract is the same.
        unsafe { arch::load_shared(self.0) }
    }

    /// Writes the element.
    ///
    /// # Safety
    /// It must be in bounds and aligned, and a barrier must stand between this and any other
    /// thread's access to it.
    #[inline(always)]
    pub unsafe fn store(self, value: T) {
        // SAFETY: The contract is the same.
        unsafe { arch::store_shared(self.0, value) }
    }
}
