//! Typed device memory.

use std::marker::PhantomData;
use std::ops::RangeBounds;

use bytemuck::Pod;

use super::{Error, Result, Slice, SliceMut, Stream};
use crate::{Global, Span};

/// The alignment of every allocation, in bytes.
pub(super) const ALIGNMENT: usize = 256;

/// Fails to compile for a type to which a reference into an allocation could be misaligned.
pub(super) fn check_alignment<T>() {
    const { assert!(align_of::<T>() <= ALIGNMENT, "an element can be aligned to at most 256 bytes") }
}

pub(super) fn bytes_of_array<T>(length: usize) -> Result<usize> {
    length.checked_mul(size_of::<T>()).ok_or_else(|| {
        Error(format!("cannot allocate {length} elements: their size in bytes overflows a usize"))
    })
}

/// An array in device memory. Dropping it waits for the device and then frees the memory.
pub struct Buffer<T, S: Stream> {
    stream: S,
    address: u64,
    length: usize,
    element: PhantomData<T>,
}

impl<T: Pod, S: Stream> Buffer<T, S> {
    /// Allocates `length` uninitialised elements.
    pub fn new(stream: &S, length: usize) -> Result<Self> {
        let bytes = bytes_of_array::<T>(length)?;
        // `Clone` is a safe trait, so a clone could be a stream on any device. Allocate through the
        // clone that is stored, because that one will access and free the memory.
        let stream = stream.clone();
        let address = stream.alloc(bytes as u64)?;
        Ok(Self { stream, address, length, element: PhantomData })
    }

    /// Allocates `length` zeros.
    pub fn zeroed(stream: &S, length: usize) -> Result<Self> {
        let buffer = Self::new(stream, length)?;
        buffer.as_slice().zero()?;
        Ok(buffer)
    }

    /// Allocates a copy of `values`.
    pub fn from_slice(stream: &S, values: &[T]) -> Result<Self> {
        let buffer = Self::new(stream, values.len())?;
        buffer.write(values)?;
        Ok(buffer)
    }

    /// Returns the number of elements.
    pub fn len(&self) -> usize {
        self.length
    }

    /// Returns whether the buffer has no elements.
    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    /// Returns the address of the first element, to pass as a kernel argument.
    pub fn global(&self) -> Global<T> {
        Global::at(self.address)
    }

    /// Returns the address and the length, to pass as a slice in an unsafe launch.
    pub fn span(&self) -> Span<T> {
        Span { start: self.global(), length: self.length as u64 }
    }

    /// Borrows the whole buffer. A [`Slice`] has the operations that queue copies.
    pub fn as_slice(&self) -> Slice<'_, T, S> {
        Slice { stream: &self.stream, span: self.span() }
    }

    /// Borrows the whole buffer as an output of a safe launch.
    pub fn as_mut_slice(&mut self) -> SliceMut<'_, T, S> {
        SliceMut(self.as_slice())
    }

    /// Borrows a range of the elements.
    ///
    /// # Panics
    /// Panics if the range is out of bounds.
    #[track_caller]
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Slice<'_, T, S> {
        self.as_slice().slice(range)
    }

    /// Borrows a range of the elements as an output of a safe launch.
    ///
    /// # Panics
    /// Panics if the range is out of bounds.
    #[track_caller]
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> SliceMut<'_, T, S> {
        SliceMut(self.slice(range))
    }

    /// Overwrites the whole buffer with `values`. The copy runs after the work already queued on
    /// the buffer's stream, and this call waits for it.
    pub fn write(&self, values: &[T]) -> Result<()> {
        self.as_slice().write(values)
    }

    /// Copies the buffer to the host, after the work already queued on its stream.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.as_slice().to_vec()
    }
}

impl<T, S: Stream> Drop for Buffer<T, S> {
    fn drop(&mut self) {
        // SAFETY: The address came from this stream's `alloc`, and the buffer is its only owner.
        unsafe { self.stream.free(self.address) }
    }
}
