//! The host side of running a kernel: device memory and typed launches, which work the same way on
//! a GPU and on the emulator.

mod buffer;
mod handle;

use std::fmt;

use glam::UVec3;

pub use self::buffer::Buffer;
pub use self::handle::{Cooperative, Extent, Plain};
use crate::Grid;

/// An error from a device operation.
#[derive(Clone, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub String);

/// Shows the plain message, because `unwrap` and a failing `main` print errors with `Debug`.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The result of a device operation.
pub type Result<T> = std::result::Result<T, Error>;

/// The host-side description of a kernel, which [`#[kernel]`](crate::kernel) generates.
///
/// # Safety
/// Every associated item must match the kernel's PTX entry point.
pub unsafe trait Kernel: 'static {
    /// The entry point's name.
    const NAME: &'static str;
    /// The block size, if the kernel was compiled for a fixed one.
    const THREADS: Option<UVec3>;
    /// [`Grid`] for a cooperative kernel, and [`NoGrid`] otherwise.
    type Grid: Copy + Into<Option<Grid>> + 'static;
    /// The kernel's arguments other than the [`Grid`], as a tuple.
    type Args: Copy + 'static;

    /// Returns the bytes of each argument.
    fn bytes(args: &Self::Args) -> impl AsRef<[&[u8]]>;

    /// Runs the kernel's source as one thread of the installed
    /// [`Machine`](crate::machine::Machine).
    ///
    /// `Runner` can be any type. Its only purpose is to make the function generic, so that the
    /// kernel's source is compiled only by code that runs it, and separately from the kernels of
    /// other modules. Editing one kernel then does not recompile them all.
    ///
    /// # Safety
    /// The kernel's own safety requirements must hold.
    unsafe fn run_thread<Runner>(grid: Self::Grid, args: Self::Args);
}

/// The maximum number of arguments that a kernel can have, not counting its [`Grid`].
pub const MAX_ARGUMENTS: usize = 32;

/// The placeholder for a [`Grid`] in a kernel that is not cooperative.
#[derive(Clone, Copy, Debug)]
pub struct NoGrid;

impl From<NoGrid> for Option<Grid> {
    fn from(_: NoGrid) -> Self {
        None
    }
}

/// The configuration of each block in a launch.
#[derive(Clone, Copy, Debug)]
pub struct Block {
    /// The size of the block, in threads.
    pub threads: UVec3,
    /// The size of the block's dynamic shared memory, in bytes.
    pub shared_bytes: u32,
}

/// A kernel that a [`Stream`] has loaded. It stays valid while the stream's device is open.
#[derive(Clone, Copy, Debug)]
pub struct Function {
    /// The device's own handle to the kernel.
    pub handle: usize,
    /// The block configuration that the kernel was loaded for.
    pub block: Block,
    /// The number of such blocks that can be resident on the device at once.
    pub resident_blocks: u32,
}

/// A queue of work on a device. A clone refers to the same queue.
///
/// [`Buffer`], [`Plain`] and [`Cooperative`] wrap these methods, and validate what they pass to
/// them.
///
/// The trait is safe to implement, because its unsafe methods may assume only one thing about an
/// address: that the stream's own [`alloc`](Self::alloc) returned it. An implementation that
/// forwards addresses to another stream or to a driver must therefore return only addresses that
/// are valid there.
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
}
