//! Typed device memory.

use std::marker::PhantomData;

use bytemuck::Pod;

use super::{Error, Result, Stream};
use crate::Global;

/// Elements in a device's memory, which is freed on drop. Dropping it waits for the device.
pub struct Buffer<T, S: Stream> {
    stream: S,
    address: u64,
    length: usize,
    element: PhantomData<T>,
}

impl<T: Pod, S: Stream> Buffer<T, S> {
    /// Allocates `length` unwritten elements.
    pub fn new(stream: &S, length: usize) -> Result<Self> {
        let too_many = || Error(format!("{length} elements do not fit in any memory"));
        let bytes = length.checked_mul(size_of::<T>()).ok_or_else(too_many)?;
        // `clone` is safe code that may return any stream, so the one that is kept allocates.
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

    /// How many elements it has.
    pub fn len(&self) -> usize {
        self.length
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    /// Its start, for a kernel's argument.
    pub fn global(&self) -> Global<T> {
        Global::at(self.address)
    }

    /// Overwrites all of it, after the work on its stream, and waits.
    pub fn write(&self, values: &[T]) -> Result<()> {
        let (given, length) = (values.len(), self.length);
        if given != length {
            return Err(Error(format!("a buffer of {length} elements cannot take {given}")));
        }
        // SAFETY: The buffer has that size.
        unsafe { self.stream.write(self.address, bytemuck::cast_slice(values)) }
    }

    /// Copies it to the host, after the work on its stream.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut values = vec![T::zeroed(); self.length];
        // SAFETY: The buffer has that size.
        unsafe { self.stream.read(self.address, bytemuck::cast_slice_mut(&mut values))? };
        Ok(values)
    }
}

impl<T, S: Stream> Drop for Buffer<T, S> {
    fn drop(&mut self) {
        // SAFETY: The address came from `alloc`, and this is its one owner.
        unsafe { self.stream.free(self.address) }
    }
}
