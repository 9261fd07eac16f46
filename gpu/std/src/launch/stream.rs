//! The interface that a device implements.

use std::time::{Duration, Instant};

use glam::UVec3;

use super::{Block, Event, Function, HostMemory, Kernel, Result};

/// A queue of work on a device. A clone refers to the same queue.
///
/// [`Buffer`](super::Buffer) and the kernel handles wrap these methods, and validate what they pass
/// to them. The provided methods suit a device that runs all work synchronously.
///
/// The trait is safe to implement, because its unsafe methods may assume only one thing about an
/// address: that the stream's own [`alloc`](Self::alloc) returned it. An implementation that
/// forwards addresses to another stream or to a driver must therefore return only addresses that
/// are valid there. Likewise, its unsafe methods may rely on the order of work only as far as its
/// own [`is_same_queue`](Self::is_same_queue) and [`record`](Self::record) report it.
pub trait Stream: Clone {
    /// Allocates uninitialised memory, aligned to 256 bytes, and returns its address.
    fn alloc(&self, bytes: u64) -> Result<u64>;

    /// Waits for the device, and then frees an allocation.
    ///
    /// # Safety
    /// `address` must come from [`Stream::alloc`] on this device, and must never be used again.
    /// Code that is generic over the stream cannot assume that a clone is on the same device.
    unsafe fn free(&self, address: u64);

    /// Copies `bytes` to the device after the queued work, and waits for the copy.
    ///
    /// # Safety
    /// The device address range must lie within a live allocation from [`Stream::alloc`], or be
    /// otherwise known to be allocated on this device.
    unsafe fn write(&self, address: u64, bytes: &[u8]) -> Result<()>;

    /// Copies from the device into `bytes` after the queued work, and waits for the copy.
    ///
    /// # Safety
    /// The device address range must lie within a live allocation from [`Stream::alloc`], or be
    /// otherwise known to be allocated on this device.
    unsafe fn read(&self, address: u64, bytes: &mut [u8]) -> Result<()>;

    /// Waits for the queued work to finish.
    fn synchronize(&self) -> Result<()>;

    /// Loads `K` from the PTX module that contains it, for blocks with the given configuration.
    fn load<K: Kernel>(&self, ptx: &'static str, block: Block) -> Result<Function>;

    /// Queues a grid of `blocks` blocks of `K`. If `K` is cooperative, they are all resident at
    /// once.
    ///
    /// # Safety
    /// `function` must have been loaded for `K`, and the kernel's own safety requirements must
    /// hold.
    unsafe fn launch<K: Kernel>(
        &self,
        function: Function,
        blocks: UVec3,
        grid: K::Grid,
        args: K::Args,
    ) -> Result<()>;

    /// Returns whether work on `self` and `other` runs in one order. A safe launch requires this of
    /// the kernel's stream and each buffer's, so it needs an implementation of this method.
    fn is_same_queue(&self, _other: &Self) -> bool {
        false
    }

    /// Queues setting `bytes` bytes to zero.
    ///
    /// # Safety
    /// The requirements of [`Stream::write`] apply.
    unsafe fn zero(&self, address: u64, bytes: usize) -> Result<()> {
        // SAFETY: The caller guarantees that the range is allocated.
        unsafe { self.write(address, &vec![0; bytes]) }
    }

    /// Queues a copy of `bytes` bytes within the device.
    ///
    /// # Safety
    /// Both ranges must meet the requirements of [`Stream::write`], and they must not overlap.
    unsafe fn copy(&self, destination: u64, source: u64, bytes: usize) -> Result<()> {
        let mut values = vec![0; bytes];
        // SAFETY: The caller guarantees that both ranges are allocated.
        unsafe { self.read(source, &mut values).and_then(|()| self.write(destination, &values)) }
    }

    /// Allocates host memory that the device can copy to and from while the host runs.
    fn alloc_pinned(&self, bytes: usize) -> Result<HostMemory> {
        HostMemory::on_heap(bytes)
    }

    /// Queues a copy of `bytes` to the device, and does not wait for it.
    ///
    /// # Safety
    /// The requirements of [`Stream::write`] apply, and `bytes` must stay readable and unchanged
    /// until the copy has finished.
    unsafe fn write_async(&self, address: u64, bytes: *const [u8]) -> Result<()> {
        // SAFETY: The caller guarantees that the device range is allocated and `bytes` is readable.
        unsafe { self.write(address, &*bytes) }
    }

    /// Queues a copy from the device into `bytes`, and does not wait for it.
    ///
    /// # Safety
    /// The requirements of [`Stream::read`] apply. `bytes` must be initialised and writable, and
    /// nothing else may access it until the copy has finished.
    unsafe fn read_async(&self, address: u64, bytes: *mut [u8]) -> Result<()> {
        // SAFETY: The caller guarantees that the device range is allocated and `bytes` is ours.
        unsafe { self.read(address, &mut *bytes) }
    }

    /// Returns an event that happens when the work queued so far has finished.
    fn record(&self) -> Result<Event> {
        self.synchronize()?;
        Ok(Event::new(Instant::now()))
    }

    /// Makes the work queued from now on start after `event`, which can be from another stream.
    fn wait_for(&self, event: &Event) -> Result<()> {
        event.wait()
    }

    /// Returns how long the device takes to run what `work` queues, and waits for it.
    fn time(&self, work: impl FnOnce() -> Result<()>) -> Result<Duration> {
        let start = self.record()?;
        work()?;
        self.record()?.since(&start)
    }
}
