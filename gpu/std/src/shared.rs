//! Typed addresses in a block's shared memory.

use core::marker::PhantomData;

use bytemuck::Pod;

use crate::access::{self, Caching, Space};
use crate::{Count, arch};

/// Declares an uninitialised array in shared memory, aligned to 16 bytes: `shared_array![T; N]`.
///
/// Each use of the macro in the source declares one array for the whole block, no matter how often
/// it is executed. In generic code, it declares one for each element type and length. A kernel's
/// arrays can total at most 48 KiB.
#[macro_export]
macro_rules! shared_array {
    ($element:ty; $count:expr) => {
        $crate::Shared::<$element>::at($crate::__shared_address!(
            $element,
            $crate::shared::mix($crate::__private::site!(), module_path!()),
            $crate::shared::array_bytes::<$element>(($count) as usize)
        ))
    };
}

#[doc(hidden)]
pub const fn array_bytes<T: Pod>(count: usize) -> usize {
    let bytes = size_of::<T>() * count;
    assert!(bytes > 0, "a shared array cannot be empty: give it at least one byte");
    bytes
}

/// Hashes `text` into `number`. A declaration's program-wide ID is its number within its crate,
/// mixed with its module path.
#[doc(hidden)]
pub const fn mix(mut number: u64, text: &str) -> u64 {
    let mut rest = text.as_bytes();
    while let [byte, tail @ ..] = rest {
        number = number.wrapping_mul(0x100_0000_01b3).wrapping_add(*byte as u64);
        rest = tail;
    }
    number
}

/// Returns the start of the block's dynamic shared memory, whose size is set at launch. The memory
/// is uninitialised and aligned to 16 bytes. Every call returns the same address.
#[inline(always)]
pub fn dynamic_shared_mem<T: Pod>() -> Shared<T> {
    Shared::at(arch::dynamic_shared())
}

/// The address of a `T`, or of an array of `T`, in shared memory.
///
/// The address is 32 bits wide. A Rust pointer would need 64-bit arithmetic and a slower, generic
/// load. Chunk sizes and alignment follow the same rules as for [`Global`](crate::Global).
#[derive(Clone, Copy, Debug)]
pub struct Shared<T>(u32, PhantomData<T>);

impl<T: Pod> Shared<T> {
    /// Creates a handle from a shared-memory address.
    #[inline(always)]
    pub const fn at(address: u32) -> Self {
        Self(address, PhantomData)
    }

    /// Returns the shared-memory address.
    #[inline(always)]
    pub const fn address(self) -> u32 {
        self.0
    }

    /// Returns the address offset by `count` elements. `count` may be negative.
    #[inline(always)]
    pub fn offset(self, count: impl Count) -> Self {
        Self::at(self.0.wrapping_add((count.widen() as u32).wrapping_mul(size_of::<T>() as u32)))
    }

    /// Reinterprets the address as that of a `U`.
    #[inline(always)]
    pub const fn cast<U: Pod>(self) -> Shared<U> {
        Shared::at(self.0)
    }

    /// Reinterprets the address as that of `N`-element vectors. Offsets on the result count whole
    /// vectors.
    #[inline(always)]
    pub const fn vectors<const N: usize>(self) -> Shared<[T; N]> {
        self.cast()
    }

    /// Returns a raw pointer to the element at index `count`, as rust-cuda's `dynamic_shared_mem`
    /// allows. The emulator cannot check accesses through it.
    ///
    /// # Safety
    /// The element must be in bounds, or just past the end.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn add(self, count: usize) -> *mut T {
        arch::note_caller();
        arch::shared_pointer(self.offset(count).0)
    }

    /// Loads the element.
    ///
    /// # Safety
    /// The element must be in bounds, aligned and initialised. Any write to it by another thread
    /// must be separated from this load by a barrier.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn load(self) -> T {
        // SAFETY: The caller guarantees that the element lies in this block's shared memory, is
        // aligned and initialised, and that no other thread's write races with this load.
        unsafe { access::load(Space::Shared, Caching::Normal, self.0.into()) }
    }

    /// Stores `value` in the element.
    ///
    /// # Safety
    /// The element must be in bounds and aligned. Any access to it by another thread must be
    /// separated from this store by a barrier.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn store(self, value: T) {
        // SAFETY: The caller guarantees that the element lies in this block's shared memory and is
        // aligned, and that no other thread's access races with this store.
        unsafe { access::store(Space::Shared, self.0.into(), value) }
    }
}
