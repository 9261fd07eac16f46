//! The device's memory.

use core::marker::PhantomData;

use bytemuck::{Pod, Zeroable};

use crate::access::{self, Caching, Space};

/// The address of a `T`, or of the first of many, in global memory.
///
/// A `T` moves in the widest pieces that divide its size, of up to 16 bytes, and the address must
/// be a multiple of a piece, whatever `T`'s own alignment. Every element of a buffer is. So a
/// `[f32; 4]` is one vector instruction, and a `[f32; 3]` is three plain ones.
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

    /// The element `count` further on, or back if it is negative.
    #[inline(always)]
    pub fn offset(self, count: impl Count) -> Self {
        Self::at(self.0.wrapping_add(count.widen().wrapping_mul(size_of::<T>() as u64)))
    }

    /// The same address, as another type's.
    #[inline(always)]
    pub const fn cast<U: Pod>(self) -> Global<U> {
        Global::at(self.0)
    }

    /// The same address, as that of vectors of `N` elements, which move in one instruction for each
    /// 16 bytes. Offsets then count vectors.
    #[inline(always)]
    pub const fn vectors<const N: usize>(self) -> Global<[T; N]> {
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
        unsafe { access::load(Space::Global, Caching::Normal, self.0) }
    }

    /// Reads an element that nothing writes during the launch, as CUDA C's `__ldg` does. The
    /// assembler may then move the read ahead of writes.
    ///
    /// # Safety
    /// As for [`Global::load`], and no thread of the launch may write it.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn load_read_only(self) -> T {
        // SAFETY: The contract is the same.
        unsafe { access::load(Space::Global, Caching::ReadOnly, self.0) }
    }

    /// Reads an element that will not be needed again soon, so that the caches drop it first.
    ///
    /// # Safety
    /// As for [`Global::load`].
    #[inline(always)]
    #[track_caller]
    pub unsafe fn load_streaming(self) -> T {
        // SAFETY: The contract is the same.
        unsafe { access::load(Space::Global, Caching::Streaming, self.0) }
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
        unsafe { access::store(Space::Global, self.0, value) }
    }

    /// Writes an element that will not be needed again soon, if `condition` holds.
    ///
    /// It has no branch. LLVM would move the making of `value` into one, and the assembler does not
    /// overlap work across branches.
    ///
    /// # Safety
    /// As for [`Global::store`], if `condition` holds.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn store_streaming_if(self, condition: bool, value: T) {
        // SAFETY: The contract is the same.
        unsafe { access::store_streaming_if(condition, self.0, value) }
    }
}

/// An integer that counts elements.
pub trait Count {
    /// Its value, in two's complement.
    fn widen(self) -> u64;
}

macro_rules! counts {
    ($($integer:ty),*) => {$(
        impl Count for $integer {
            #[inline(always)]
            fn widen(self) -> u64 {
                self as u64
            }
        }
    )*};
}

counts!(u32, u64, usize, i32, i64, isize);
