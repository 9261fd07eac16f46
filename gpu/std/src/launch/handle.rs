//! Handles that bind a kernel to a stream. A handle's type encodes the kernel's argument types and
//! whether its launch is cooperative.

use std::marker::PhantomData;

use glam::{UVec2, UVec3};

use super::{Block, Buffer, Error, Function, Kernel, NoGrid, Result, Stream};
use crate::Grid;

/// The default block size of a kernel that has no `threads` option.
const DEFAULT_THREADS: UVec3 = UVec3::new(256, 1, 1);
/// CUDA's limit on the size of a grid.
pub(super) const MAX_BLOCKS: UVec3 = UVec3::new((1 << 31) - 1, 65535, 65535);

/// A size in one, two or three dimensions.
pub trait Extent {
    /// Returns the size in three dimensions, with 1 for any missing axis.
    fn into_3d(self) -> UVec3;
}

macro_rules! extents {
    ($($size:ident: $type:ty => $whole:expr;)*) => {$(
        impl Extent for $type {
            fn into_3d(self) -> UVec3 {
                let $size = self;
                $whole
            }
        }
    )*};
}

extents! {
    x: u32 => UVec3::new(x, 1, 1);
    size: [u32; 2] => UVec2::from(size).extend(1);
    size: UVec2 => size.extend(1);
    size: [u32; 3] => size.into();
    size: UVec3 => size;
}

pub(super) struct LoadedKernel<K, S> {
    pub stream: S,
    ptx: &'static str,
    pub function: Function,
    kernel: PhantomData<fn(K)>,
}

/// Returns the signature that `oxel-builder` has recorded for a kernel, in the comments at the top
/// of the PTX.
fn recorded_signature<'a>(ptx: &'a str, name: &str) -> Option<&'a str> {
    let mut comments = ptx.lines().map_while(|line| line.strip_prefix("// "));
    comments.find_map(|comment| comment.strip_prefix(name)?.strip_prefix(": "))
}

impl<K: Kernel, S: Stream> LoadedKernel<K, S> {
    /// Loads a kernel from PTX that must record its signature. Empty PTX is allowed, because only
    /// the emulator can load that.
    pub fn new_with_signature(stream: &S, ptx: &'static str) -> Result<Self> {
        let name = K::NAME;
        if !ptx.is_empty() && recorded_signature(ptx, name).is_none() {
            return Err(Error(format!(
                "cannot load `{name}`: the PTX has no safe kernel of that name; rebuild it with \
                 oxel-builder"
            )));
        }
        Self::new(stream, ptx)
    }

    fn new(stream: &S, ptx: &'static str) -> Result<Self> {
        let name = K::NAME;
        if let (Some(compiled), Some(expected)) = (recorded_signature(ptx, name), K::signature())
            && compiled != expected
        {
            return Err(Error(format!(
                "cannot load `{name}`: it is `{expected}` on the host, but `{compiled}` in the \
                 PTX; rebuild the PTX from this source, with the cargo features that the host uses"
            )));
        }
        let threads = K::THREADS.unwrap_or(DEFAULT_THREADS);
        let stream = stream.clone();
        let function = Self::load(&stream, ptx, Block { threads, shared_bytes: 0 })?;
        Ok(Self { stream, ptx, function, kernel: PhantomData })
    }

    fn load(stream: &S, ptx: &'static str, block: Block) -> Result<Function> {
        let name = K::NAME;
        let Block { threads, shared_bytes } = block;
        let problem = match K::THREADS {
            Some(fixed) if fixed != threads => {
                format!("its `threads` option fixes the size at {fixed}")
            }
            _ if !crate::__private::is_block(threads) => {
                "a block must have 1 to 1024 threads, and at most 64 along z".into()
            }
            _ => match stream.load::<K>(ptx, block)? {
                function if function.resident_blocks > 0 => return Ok(function),
                _ => format!(
                    "with {shared_bytes} bytes of dynamic shared memory, a block does not fit on \
                     this GPU; use fewer threads or less shared memory"
                ),
            },
        };
        Err(Error(format!("`{name}` cannot have blocks of {threads} threads: {problem}")))
    }
}

/// Defines the methods that [`Plain`] and [`Cooperative`] have in common.
macro_rules! block_settings {
    () => {
        /// Sets the block size. The default is 256 threads. A kernel that was compiled with the
        /// `threads` option accepts only that size.
        pub fn with_threads(self, threads: impl Extent) -> Result<Self> {
            let block = Block { threads: threads.into_3d(), ..self.loaded.function.block };
            self.with_block(block)
        }

        /// Sets the size in bytes of each block's
        /// [dynamic shared memory](crate::shared::dynamic_shared_mem). Including its shared arrays,
        /// a block can use 64 KiB on every supported GPU, and more on most.
        pub fn with_shared_bytes(self, shared_bytes: u32) -> Result<Self> {
            let block = Block { shared_bytes, ..self.loaded.function.block };
            self.with_block(block)
        }

        fn with_block(mut self, block: Block) -> Result<Self> {
            self.loaded.function =
                LoadedKernel::<K, S>::load(&self.loaded.stream, self.loaded.ptx, block)?;
            Ok(self)
        }

        /// Returns how many of this kernel's blocks can be resident on the device at once.
        pub fn resident_blocks(&self) -> u32 {
            self.loaded.function.resident_blocks
        }
    };
}

/// A handle to a non-cooperative kernel. Its blocks run in any order, so they cannot wait for each
/// other.
pub struct Plain<K, S> {
    loaded: LoadedKernel<K, S>,
}

impl<K: Kernel<Grid = NoGrid>, S: Stream> Plain<K, S> {
    /// Loads `K` from the PTX module that it was compiled into.
    pub fn new(stream: &S, ptx: &'static str) -> Result<Self> {
        Ok(Self { loaded: LoadedKernel::new(stream, ptx)? })
    }

    block_settings!();

    /// Queues a grid of `blocks` blocks. An empty grid does nothing.
    ///
    /// # Safety
    /// The kernel's own safety requirements must hold, and the PTX must have been compiled from the
    /// kernel's current source.
    pub unsafe fn launch(&self, blocks: impl Extent, args: K::Args) -> Result<()> {
        let LoadedKernel { stream, function, .. } = &self.loaded;
        let blocks = blocks.into_3d();
        if blocks.min_element() == 0 {
            return Ok(());
        }
        if blocks.cmpgt(MAX_BLOCKS).any() {
            let name = K::NAME;
            return Err(Error(format!(
                "cannot launch `{name}` with {blocks} blocks: use at most {MAX_BLOCKS}"
            )));
        }
        // SAFETY: `function` was loaded for `K` on this stream, and the caller guarantees that the
        // grid size and the arguments meet the kernel's requirements.
        unsafe { stream.launch::<K>(*function, blocks, NoGrid, args) }
    }

    /// Queues enough blocks to give each of `items` its own thread. The last block along each axis
    /// may have surplus threads.
    ///
    /// # Safety
    /// The requirements of [`Plain::launch`] apply.
    pub unsafe fn launch_over(&self, items: impl Extent, args: K::Args) -> Result<()> {
        let items = items.into_3d();
        let threads = self.loaded.function.block.threads;
        // SAFETY: The caller guarantees that the PTX is current, and that the arguments meet the
        // kernel's requirements for a grid that covers `items`, rounded up to whole blocks.
        unsafe { self.launch([0, 1, 2].map(|axis| items[axis].div_ceil(threads[axis])), args) }
    }
}

/// A handle to a cooperative kernel, whose blocks are all resident at once. The handle owns the
/// counter for the grid barrier.
///
/// A stream runs one launch at a time, so two grids never use the counter concurrently.
pub struct Cooperative<K, S: Stream> {
    loaded: LoadedKernel<K, S>,
    barrier: Buffer<u32, S>,
}

impl<K: Kernel<Grid = Grid>, S: Stream> Cooperative<K, S> {
    /// Loads `K` from the PTX module that it was compiled into.
    pub fn new(stream: &S, ptx: &'static str) -> Result<Self> {
        Ok(Self {
            loaded: LoadedKernel::new(stream, ptx)?,
            barrier: Buffer::from_slice(stream, &[0])?,
        })
    }

    block_settings!();

    /// Queues a one-dimensional grid of `blocks` blocks. It is an error to ask for more than
    /// [`Cooperative::resident_blocks`]. An empty grid does nothing.
    ///
    /// # Safety
    /// The kernel's own safety requirements must hold, and the PTX must have been compiled from the
    /// kernel's current source.
    pub unsafe fn launch(&self, blocks: u32, args: K::Args) -> Result<()> {
        let name = K::NAME;
        let max_blocks = self.resident_blocks();
        if blocks == 0 {
            return Ok(());
        }
        if blocks > max_blocks {
            return Err(Error(format!(
                "cannot launch `{name}` with {blocks} blocks: at most {max_blocks} can be resident"
            )));
        }
        let grid = Grid { barrier: self.barrier.global() };
        // SAFETY: `function` was loaded for `K` on this stream, all blocks fit on the device, and
        // this handle owns the barrier counter. The caller guarantees that the arguments meet the
        // kernel's requirements.
        unsafe {
            self.loaded.stream.launch::<K>(self.loaded.function, blocks.into_3d(), grid, args)
        }
    }
}
