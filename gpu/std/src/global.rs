//! The device's memory.

use core::marker::PhantomData;

use bytemuck::{Pod, Zeroable};

use crate::arch;

/// The address of a `T`, or of the first of many, in global memory.
///
/// An access is one instruction, so `T` has 1, 2, 4, 8 or 16 bytes, and the address must be a
/// multiple of that size, whatever `T`'s own alignment.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(transparent)]
pub struct Global<T>(u64, PhantomData<T>);

impl<T: Pod> Global<T> {
    /// The handle for a device address.
    #[inline(always)]
    pub const fn at(address: u64) -> Self {
        Self(address, PhantomData)
    }

    /// Its device address.
    #[inline(always)]
    pub const fn address(self) -> u64 {
        self.0
    }

    /// The element `count` further on.
    #[inline(always)]
    pub const fn offset(self, count: u64) -> Self {
        Self::at(self.0.wrapping_add(count.wrapping_mul(size_of::<T>() as u64)))
    }

    /// The same address, as another type's.
    #[inline(always)]
    pub const fn cast<U: Pod>(self) -> Global<U> {
        Global::at(self.0)
    }

    /// Reads the element.
    ///
    /// # Safety
    /// It must be in bounds and aligned, and a barrier must stand between this and any other
    /// thread's write to it.
    #[inline(always)]
    pub unsafe fn load(self) -> T {
        // SAFETY: The contract is the same.
        unsafe { arch::load_global(self.0) }
    }

    /// Reads an element that will not be needed again soon, so that the caches drop it first.
    ///
    /// # Safety
    /// As for [`Global::load`].
    #[inline(always)]
    pub unsafe fn load_streaming(self) -> T {
        // SAFETY: The contract is the same.
        unsafe { arch::load_streaming(self.0) }
    }

    /// Writes the element.
    ///
    /// # Safety
    /// It must be in bounds and aligned, and a barrier must stand between this and any other
    /// thread's access to it.
    #[inline(always)]
    pub unsafe fn store(self, value: T) {
        // SAFETY: The contract is the same.
        unsafe { arch::store_global(self.0, value) }
    }

    /// Writes an element that will not be needed again soon, if `condition` holds.
    ///
    /// It has no branch. LLVM would move the making of `value` into one, and the assembler does not
    /// overlap work across branches.
    ///
    /// # Safety
    /// As for [`Global::store`], if `condition` holds.
    #[inline(always)]
    pub unsafe fn store_streaming_if(self, condition: bool, value: T) {
        // SAFETY: The contract is the same.
        unsafe { arch::store_streaming_if(condition, self.0, value) }
    }
}
