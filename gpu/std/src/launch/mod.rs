//! The host side of running a kernel: device memory and typed launches, which work the same way on
//! a GPU and on the emulator.

mod buffer;
mod event;
mod handle;
mod pinned;
mod rows;
pub(crate) mod safe;
mod slice;
mod stream;

use std::fmt;

use glam::UVec3;

pub use self::buffer::Buffer;
pub use self::event::{Event, Marker};
pub use self::handle::{Cooperative, Extent, Plain};
pub use self::pinned::{HostMemory, Pinned};
pub use self::rows::{Rows, RowsMut};
pub use self::safe::{Accepts, Safe};
pub use self::slice::{Slice, SliceMut};
pub use self::stream::Stream;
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

    /// Describes the arguments' types. Loading fails if the PTX describes them differently.
    fn signature() -> Option<String> {
        None
    }

    /// Returns the bytes of each of the entry point's parameters. A slice, a view or an output has
    /// two.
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

/// The maximum number of arguments that a kernel can have, not counting its [`Grid`]. A slice, a
/// view or an output counts as two.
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
