//! The host's side of a kernel: memory and typed launches, over a GPU or the emulator alike.

use std::marker::PhantomData;

#[doc(hidden)]
pub use bytemuck::bytes_of;
use bytemuck::{NoUninit, Pod};

use crate::{Global, Grid};

/// Why a device could not do something.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub String);

/// The result of a call to a device.
pub type Result<T> = std::result::Result<T, Error>;

/// A kernel, as [`#[kernel]`](crate::kernel) describes it to the host.
///
/// # Safety
/// Every item must match the entry point.
pub unsafe trait Kernel: 'static {
    /// The entry point's name.
    const NAME: &'static str;
    /// The size of its blocks.
    const THREADS: u32;
    /// Its arguments after the [`Grid`], as a tuple.
    type Args: Copy + 'static;

    /// The bytes of each argument.
    fn bytes(args: &Self::Args) -> impl AsRef<[&[u8]]>;

    /// Runs the kernel's source as one thread of the installed [`Machine`](crate::machine::Machine).
    ///
    /// # Safety
    /// The kernel's own contract.
    unsafe fn run_thread(grid: Grid, args: Self::Args);
}

/// A kernel that a [`Stream`] has made ready. It is valid while the stream's device is open.
#[derive(Clone, Copy, Debug)]
pub struct Function {
    /// The device's own handle.
    pub handle: usize,
    /// How many of its blocks the device holds at once.
    pub resident_blocks: u32,
}

/// A queue of work on a device. A clone is the same queue.
pub trait Stream: Clone {
    /// Allocates unwritten memory, aligned to 256 bytes, and returns its address.
    fn alloc(&self, bytes: u64) -> Result<u64>;

    /// Waits for the device, and frees memory.
    ///
    /// # Safety
    /// `address` must come from [`Stream::alloc`] on this device, and never be used again.
    unsafe fn free(&self, address: u64);

    /// Copies to the device after the queued work, and waits.
    ///
    /// # Safety
    /// The device's range must be allocated.
    unsafe fn write(&self, address: u64, bytes: &[u8]) -> Result<()>;

    /// Copies from the device after the queued work, and waits.
    ///
    /// # Safety
    /// The device's range must be allocated.
    unsafe fn read(&self, address: u64, bytes: &mut [u8]) -> Result<()>;

    /// Waits for the queued work.
    fn synchronize(&self) -> Result<()>;

    /// Makes `K` ready, from the PTX module that holds it.
    fn load<K: Kernel>(&self, ptx: &'static str) -> Result<Function>;

    /// Queues `blocks` blocks of `K`, all resident at once.
    ///
    /// # Safety
    /// `function` must be `K`'s, and the kernel's own contract must hold.
    unsafe fn launch<K: Kernel>(
        &self,
        function: Function,
        blocks: u32,
        grid: Grid,
        args: K::Args,
    ) -> Result<()>;
}

/// Device memory that is freed on drop.
pub struct Buffer<S: Stream> {
    stream: S,
    address: u64,
}

impl<S: Stream> Buffer<S> {
    /// Allocates unwritten memory.
    pub fn new(stream: &S, bytes: u64) -> Result<Self> {
        Ok(Self { stream: stream.clone(), address: stream.alloc(bytes.max(1))? })
    }

    /// Allocates a copy of `values`.
    pub fn with<T: NoUninit>(stream: &S, values: &[T]) -> Result<Self> {
        let bytes: &[u8] = bytemuck::cast_slice(values);
        let buffer = Self::new(stream, bytes.len() as u64)?;
        // SAFETY: The buffer has that size.
        unsafe { stream.write(buffer.address, bytes)? };
        Ok(buffer)
    }

    /// Its start, for a kernel's argument.
    pub fn global<T: Pod>(&self) -> Global<T> {
        Global::at(self.address)
    }
}

impl<S: Stream> Drop for Buffer<S> {
    fn drop(&mut self) {
        // SAFETY: The address came from `alloc`, and this is its one owner.
        unsafe { self.stream.free(self.address) }
    }
}

/// The kernel `K`, bound to a stream, with a grid barrier of its own.
///
/// A stream runs one launch at a time, so no two grids ever share the barrier.
pub struct Cooperative<K, S: Stream> {
    function: Function,
    barrier: Buffer<S>,
    kernel: PhantomData<fn(K)>,
}

impl<K: Kernel, S: Stream> Cooperative<K, S> {
    /// Loads `K` from the PTX module that holds it.
    pub fn new(stream: &S, ptx: &'static str) -> Result<Self> {
        let function = stream.load::<K>(ptx)?;
        if function.resident_blocks == 0 {
            let (name, threads) = (K::NAME, K::THREADS);
            return Err(Error(format!(
                "a block of {threads} threads of `{name}` does not fit this GPU"
            )));
        }
        Ok(Self { function, barrier: Buffer::with(stream, &[0_u32])?, kernel: PhantomData })
    }

    /// The largest grid that the device holds at once.
    pub fn resident_blocks(&self) -> u32 {
        self.function.resident_blocks
    }

    /// Queues a grid of `blocks` blocks, or as near to that as can be resident.
    ///
    /// # Safety
    /// The kernel's own contract.
    pub unsafe fn launch(&self, blocks: u32, args: K::Args) -> Result<()> {
        let grid = Grid { barrier: self.barrier.global() };
        let blocks = blocks.clamp(1, self.resident_blocks());
        // SAFETY: The function is `K`'s, and the caller answers for the arguments.
        unsafe { self.barrier.stream.launch::<K>(self.function, blocks, grid, args) }
    }
}
