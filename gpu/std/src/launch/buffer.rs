//! Typed device memory.

use std::marker::PhantomData;

use bytemuck::Pod;

use super::{Error, Result, Stream};
use crate::Global;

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
        let too_many = || {
            Error(format!(
                "cannot allocate {length} elements: their size in bytes overflows a usize"
            ))
        };
        let bytes = length.checked_mul(size_of::<T>()).ok_or_else(too_many)?;
        // `Clone` is a safe trait, so a clone could be a stream on any device. Allocate through the
        // clone that is stored, because that one will access and free the memory.
        let stream = stream.clone();
        let address = stream.alloc(bytes as u64)?;
        Ok(Self { stream, address, length, element: PhantomData })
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

    /// Overwrites the whole buffer with `values`. The copy runs after the work already queued on
    /// the buffer's stream, and this call waits for it.
    pub fn write(&self, values: &[T]) -> Result<()> {
        let given = values.len();
        let length = self.length;
        if given != length {
            return Err(Error(format!(
                "cannot write {given} values to a buffer of {length} elements: the lengths must \
                 match"
            )));
        }
        // SAFETY: The address is a live allocation of this stream, and `values` was just checked to
        // have the same length.
        unsafe { self.stream.write(self.address, bytemuck::cast_slice(values)) }
    }

    /// Copies the buffer to the host, after the work already queued on its stream.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut values = vec![T::zeroed(); self.length];
        // SAFETY: The address is a live allocation of this stream, and `values` has the same
        // length.
        unsafe { self.stream.read(self.address, bytemuck::cast_slice_mut(&mut values))? };
        Ok(values)
    }
}

impl<T, S: Stream> Drop for Buffer<T, S> {
    fn drop(&mut self) {
        // SAFETY: The address came from this stream's `alloc`, and the buffer is its only owner.
        unsafe { self.stream.free(self.address) }
    }
}
