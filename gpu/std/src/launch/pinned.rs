//! Page-locked host memory, for copies that overlap with other work.

use std::alloc::{self, Layout};
use std::marker::PhantomData;
use std::ptr::{self, NonNull};

use bytemuck::Pod;

use super::buffer::{ALIGNMENT, bytes_of_array, check_alignment};
use super::{Error, Event, Result, Stream};

/// An allocation from [`Stream::alloc_pinned`].
pub struct HostMemory {
    start: NonNull<u8>,
    bytes: usize,
    free: Box<dyn Fn(*mut u8) + Send + Sync>,
}

// SAFETY: The struct owns its memory, as a `Box<[u8]>` does.
unsafe impl Send for HostMemory {}
// SAFETY: A shared reference gives no access to the memory.
unsafe impl Sync for HostMemory {}

impl HostMemory {
    /// Takes ownership of an allocation. Dropping the result calls `free` with `start`.
    ///
    /// # Safety
    /// `start` must be aligned to 256 bytes, and be the only pointer to `bytes` writable bytes that
    /// stay allocated until `free` is called.
    pub unsafe fn new(
        start: NonNull<u8>,
        bytes: usize,
        free: impl Fn(*mut u8) + Send + Sync + 'static,
    ) -> Self {
        Self { start, bytes, free: Box::new(free) }
    }

    pub(super) fn on_heap(bytes: usize) -> Result<Self> {
        let too_large = || Error(format!("cannot allocate {bytes} bytes on the host"));
        let layout = Layout::from_size_align(bytes.max(1), ALIGNMENT).map_err(|_| too_large())?;
        // SAFETY: The layout is not empty, and the new allocation is freed once, with that layout.
        unsafe {
            let start = NonNull::new(alloc::alloc(layout)).ok_or_else(too_large)?;
            Ok(Self::new(start, bytes, move |start| alloc::dealloc(start, layout)))
        }
    }
}

impl Drop for HostMemory {
    fn drop(&mut self) {
        (self.free)(self.start.as_ptr());
    }
}

/// An array in page-locked host memory. A device copies to and from it at full speed, while the
/// host runs: see [`Slice::write_async`](super::Slice::write_async).
///
/// The values can be reached only through [`Pinned::wait`], so a copy cannot race with the host.
pub struct Pinned<T> {
    memory: HostMemory,
    length: usize,
    /// The end of the latest copy, until the host has waited for it.
    copy: Option<Event>,
    element: PhantomData<T>,
}

impl<T: Pod> Pinned<T> {
    /// Allocates `length` zeros.
    pub fn zeroed(stream: &impl Stream, length: usize) -> Result<Self> {
        check_alignment::<T>();
        let bytes = bytes_of_array::<T>(length)?;
        let memory = stream.alloc_pinned(bytes)?;
        assert!(memory.bytes >= bytes, "the stream allocated too little pinned memory");
        // SAFETY: `memory` owns at least this many writable bytes.
        unsafe { memory.start.write_bytes(0, bytes) };
        Ok(Self { memory, length, copy: None, element: PhantomData })
    }

    /// Allocates a copy of `values`.
    pub fn from_slice(stream: &impl Stream, values: &[T]) -> Result<Self> {
        let mut pinned = Self::zeroed(stream, values.len())?;
        pinned.wait()?.copy_from_slice(values);
        Ok(pinned)
    }

    /// Returns the number of elements.
    pub fn len(&self) -> usize {
        self.length
    }

    /// Returns whether the array has no elements.
    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    /// Waits for any copy to or from the array, and returns its values.
    pub fn wait(&mut self) -> Result<&mut [T]> {
        self.copy.as_ref().map_or(Ok(()), Event::wait)?;
        self.copy = None;
        // SAFETY: The memory is aligned and holds `length` initialised elements. No copy is
        // running, and none can start while `self` is borrowed.
        Ok(unsafe {
            std::slice::from_raw_parts_mut(self.memory.start.cast().as_ptr(), self.length)
        })
    }

    /// Calls `queue` to queue a copy on `stream`, after any earlier copy of this array.
    pub(super) fn copy_on(
        &mut self,
        stream: &impl Stream,
        queue: impl FnOnce(*mut [u8]) -> Result<()>,
    ) -> Result<()> {
        self.copy.as_ref().map_or(Ok(()), |copy| stream.wait_for(copy))?;
        let bytes = self.length * size_of::<T>();
        queue(ptr::slice_from_raw_parts_mut(self.memory.start.as_ptr(), bytes))?;
        // Without an event, nothing else would wait for the copy.
        self.copy = Some(stream.record().inspect_err(|_| _ = stream.synchronize())?);
        Ok(())
    }
}

impl<T> Drop for Pinned<T> {
    fn drop(&mut self) {
        // Waiting fails only on a device that has stopped, and so no longer copies.
        let _ = self.copy.as_ref().map(Event::wait);
    }
}
