//! Borrowed ranges of a buffer, and the copies between them and the host.

use std::ops::{Bound, Range, RangeBounds};

use bytemuck::Pod;

use super::{Error, Pinned, Result, Rows, RowsMut, Stream};
use crate::{Global, Region, Span};

/// A range of a [`Buffer`](super::Buffer). Its operations run in order on the buffer's stream.
pub struct Slice<'a, T, S> {
    pub(super) stream: &'a S,
    pub(super) span: Span<T>,
}

impl<T, S> Clone for Slice<'_, T, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, S> Copy for Slice<'_, T, S> {}

impl<'a, T: Pod, S: Stream> Slice<'a, T, S> {
    /// Returns the number of elements.
    pub fn len(self) -> usize {
        self.span.length as usize
    }

    /// Returns whether the slice has no elements.
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// Returns the address of the first element, to pass in an unsafe launch.
    pub fn global(self) -> Global<T> {
        self.span.start
    }

    /// Returns the address and the length, to pass as a slice in an unsafe launch.
    pub fn span(self) -> Span<T> {
        self.span
    }

    /// Returns a range of the elements.
    ///
    /// # Panics
    /// Panics if the range is out of bounds.
    #[track_caller]
    pub fn slice(self, range: impl RangeBounds<usize>) -> Self {
        let bounds: (Bound<_>, Bound<_>) =
            (range.start_bound().cloned(), range.end_bound().cloned());
        // An array of `()` takes no memory, and has the standard checks and messages.
        let elements = vec![(); self.len()];
        let length = elements[bounds].len() as u64;
        let start = self.len() - elements[(bounds.0, Bound::Unbounded)].len();
        Self { span: Span { start: self.global().offset(start), length }, ..self }
    }

    /// Divides the elements into rows of `width`, to pass as a [`View`](crate::View).
    ///
    /// # Panics
    /// Panics if the length is not a multiple of `width`.
    #[track_caller]
    pub fn rows(self, width: usize) -> Rows<'a, T, S> {
        let length = self.len();
        assert!(length.is_multiple_of(width), "{length} elements do not make rows of {width}");
        let size = [width, length.checked_div(width).unwrap_or(0)];
        Rows { stream: self.stream, region: Region::new(self.global(), size, width) }
    }

    /// Overwrites the elements with `values`, and waits for the copy.
    pub fn write(self, values: &[T]) -> Result<()> {
        self.check_length("write", values.len(), "to")?;
        // SAFETY: The range lies in a live allocation of this stream, and `values` was just checked
        // to have the same length.
        unsafe { self.stream.write(self.addresses().start, bytemuck::cast_slice(values)) }
    }

    /// Copies the elements to the host, and waits for the copy.
    pub fn to_vec(self) -> Result<Vec<T>> {
        let mut values = vec![T::zeroed(); self.len()];
        // SAFETY: The range lies in a live allocation of this stream, and `values` has the same
        // length.
        unsafe { self.stream.read(self.addresses().start, bytemuck::cast_slice_mut(&mut values))? };
        Ok(values)
    }

    /// Queues setting every byte to zero.
    pub fn zero(self) -> Result<()> {
        // SAFETY: The range lies in a live allocation of this stream.
        unsafe { self.stream.zero(self.addresses().start, self.bytes()) }
    }

    /// Queues a copy of `source`, which must be on the same stream and must not overlap this slice.
    pub fn copy_from(self, source: Slice<T, S>) -> Result<()> {
        self.check_length("copy", source.len(), "to")?;
        if !self.stream.is_same_queue(source.stream) {
            return Err(Error("cannot copy between buffers of two streams: use one stream".into()));
        }
        if overlap(&self.addresses(), &source.addresses()) {
            return Err(Error("cannot copy between slices that overlap".into()));
        }
        // SAFETY: Both ranges lie in live allocations of this queue. They were just checked to have
        // the same length and not to overlap.
        unsafe { self.stream.copy(self.addresses().start, source.addresses().start, self.bytes()) }
    }

    /// Queues a copy of `values` to the device, and returns without waiting for it.
    pub fn write_async(self, values: &mut Pinned<T>) -> Result<()> {
        self.check_length("write", values.len(), "to")?;
        // SAFETY: The range lies in a live allocation of this stream and has the length of
        // `values`, which gives no access to its memory until the copy has finished.
        values.copy_on(self.stream, |bytes| unsafe {
            self.stream.write_async(self.addresses().start, bytes)
        })
    }

    /// Queues a copy of the elements into `values`, and returns without waiting for it.
    pub fn read_async(self, values: &mut Pinned<T>) -> Result<()> {
        self.check_length("read", values.len(), "from")?;
        // SAFETY: The range lies in a live allocation of this stream and has the length of
        // `values`, which is initialised and gives no access to its memory until the copy has
        // finished.
        values.copy_on(self.stream, |bytes| unsafe {
            self.stream.read_async(self.addresses().start, bytes)
        })
    }

    fn bytes(self) -> usize {
        self.len() * size_of::<T>()
    }

    fn addresses(self) -> Range<u64> {
        self.global().address()..self.global().offset(self.len()).address()
    }

    fn check_length(self, verb: &str, given: usize, preposition: &str) -> Result<()> {
        let length = self.len();
        if given == length {
            return Ok(());
        }
        Err(Error(format!(
            "cannot {verb} {given} values {preposition} a buffer of {length} elements: the lengths \
             must match"
        )))
    }
}

pub(super) fn overlap(a: &Range<u64>, b: &Range<u64>) -> bool {
    a.start.max(b.start) < a.end.min(b.end)
}

/// A range of a [`Buffer`](super::Buffer), borrowed as an output of a safe launch.
pub struct SliceMut<'a, T, S>(pub(super) Slice<'a, T, S>);

impl<'a, T: Pod, S: Stream> SliceMut<'a, T, S> {
    /// Splits the slice into the elements before `index` and the rest.
    ///
    /// # Panics
    /// Panics if `index` is greater than the length.
    #[track_caller]
    pub fn split_at(self, index: usize) -> (Self, Self) {
        (Self(self.0.slice(..index)), Self(self.0.slice(index..)))
    }

    /// Divides the elements into rows of `width`, to pass as a [`Tile`](crate::Tile).
    ///
    /// # Panics
    /// Panics if the length is not a multiple of `width`.
    #[track_caller]
    pub fn rows(self, width: usize) -> RowsMut<'a, T, S> {
        RowsMut(self.0.rows(width))
    }

    /// Turns the output into an input.
    pub fn into_slice(self) -> Slice<'a, T, S> {
        self.0
    }
}
