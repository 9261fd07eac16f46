//! The host's side of a kernel: memory and typed launches, over a GPU or the emulator alike.

mod buffer;
mod handle;

use std::fmt;

use glam::UVec3;

pub use self::buffer::Buffer;
pub use self::handle::{Cooperative, Extent, Plain};
use crate::Grid;

/// Why a device could not do something.
#[derive(Clone, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub String);

/// `unwrap` and `main` print this.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The result of a call to a device.
pub type Result<T> = std::result::Result<T, Error>;

/// A kernel, as [`#[kernel]`](crate::kernel) describes it to the host.
///
/// # Safety
/// Every item must match the entry point.
pub unsafe trait Kernel: 'static {
    /// The entry point's name.
    const NAME: &'static str;
    /// The size of its blocks, if it was compiled for one.
    const THREADS: Option<UVec3>;
    /// [`Grid`] if it is cooperative, and otherwise [`NoGrid`].
    type Grid: Copy + Into<Option<Grid>> + 'static;
    /// Its other arguments, as a tuple.
    type Args: Copy + 'static;

    /// The bytes of each of those.
    fn bytes(args: &Self::Args) -> impl AsRef<[&[u8]]>;

    /// Runs the kernel's source as one thread of the installed
    /// [`Machine`](crate::machine::Machine).
    ///
    /// `Runner` is any type. Being generic, the source is compiled only where it is run, and apart
    /// from other modules' kernels, so that an edit to one does not compile them all again.
    ///
    /// # Safety
    /// The kernel's own contract.
    unsafe fn run_thread<Runner>(grid: Self::Grid, args: Self::Args);
}

/// The most arguments that a kernel may have, besides its [`Grid`].
pub const MAX_ARGUMENTS: usize = 32;

/// What a kernel that is not cooperative has in place of a [`Grid`].
#[derive(Clone, Copy, Debug)]
pub struct NoGrid;

impl From<NoGrid> for Option<Grid> {
    fn from(_: NoGrid) -> Self {
        None
    }
}

/// What each block of a launch has.
#[derive(Clone, Copy, Debug)]
pub struct Block {
    /// Its size.
    pub threads: UVec3,
    /// The size of its dynamic shared memory.
    pub shared_bytes: u32,
}

/// A kernel that a [`Stream`] has made ready. It is valid while the stream's device is open.
#[derive(Clone, Copy, Debug)]
pub struct Function {
    /// The device's own handle.
    pub handle: usize,
    /// What it was made ready for.
    pub block: Block,
    /// How many such blocks the device holds at once.
    pub resident_blocks: u32,
}

/// A queue of work on a device. A clone is the same queue.
///
/// [`Buffer`], [`Plain`] and [`Cooperative`] call its methods, and check what they pass.
///
/// Implementing it is safe, because its unsafe methods may assume nothing of an address except that
/// the stream's own [`alloc`](Self::alloc) returned it. An implementation that passes addresses on
/// to another stream or a driver must therefore return only addresses that are valid there.
pub trait Stream: Clone {
    /// Allocates unwritten memory, aligned to 256 bytes, and returns its address.
    fn alloc(&self, bytes: u64) -> Result<u64>;

    /// Waits for the device, and frees memory.
    ///
    /// # Safety
    /// `address` must come from [`Stream::alloc`] on this device, and never be used again. Code
    /// that is generic over the stream cannot trust a clone to be on the same device.
    unsafe fn free(&self, address: u64);

    /// Copies to the device after the queued work, and waits.
    ///
    /// # Safety
    /// The device's range must lie in memory from [`Stream::alloc`] that is not yet freed, or be
    /// otherwise known to be allocated on this device.
    unsafe fn write(&self, address: u64, bytes: &[u8]) -> Result<()>;

    /// Copies from the device after the queued work, and waits.
    ///
    /// # Safety
    /// The device's range must lie in memory from [`Stream::alloc`] that is not yet freed, or be
    /// otherwise known to be allocated on this device.
    unsafe fn read(&self, address: u64, bytes: &mut [u8]) -> Result<()>;

    /// Waits for the queued work.
    fn synchronize(&self) -> Result<()>;

    /// Makes `K` ready, from the PTX module that holds it.
    fn load<K: Kernel>(&self, ptx: &'static str, block: Block) -> Result<Function>;

    /// Queues `blocks` blocks of `K`, all resident at once if it is cooperative.
    ///
    /// # Safety
    /// `function` must be `K`'s, and the kernel's own contract must hold.
    unsafe fn launch<K: Kernel>(
        &self,
        function: Function,
        blocks: UVec3,
        grid: K::Grid,
        args: K::Args,
    ) -> Result<()>;
}
