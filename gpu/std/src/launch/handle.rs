//! A kernel, bound to a stream. Its type holds the kernel's arguments and the kind of its launch.

use std::marker::PhantomData;

use glam::{UVec2, UVec3};

use super::{Block, Buffer, Error, Function, Kernel, NoGrid, Result, Stream};
use crate::Grid;

/// The block of a kernel that was not compiled for one.
const DEFAULT_THREADS: UVec3 = UVec3::new(256, 1, 1);
/// CUDA's limit.
const MAX_BLOCKS: UVec3 = UVec3::new((1 << 31) - 1, 65535, 65535);

/// A size along x, along x and y, or along all three.
pub trait Extent {
    /// It, with 1 along the axes that it lacks.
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

struct Loaded<K, S> {
    stream: S,
    ptx: &'static str,
    function: Function,
    kernel: PhantomData<fn(K)>,
}

impl<K: Kernel, S: Stream> Loaded<K, S> {
    fn new(stream: &S, ptx: &'static str) -> Result<Self> {
        let threads = K::THREADS.unwrap_or(DEFAULT_THREADS);
        let stream = stream.clone();
        let function = Self::load(&stream, ptx, Block { threads, shared_bytes: 0 })?;
        Ok(Self { stream, ptx, function, kernel: PhantomData })
    }

    fn load(stream: &S, ptx: &'static str, block: Block) -> Result<Function> {
        let (name, Block { threads, shared_bytes }) = (K::NAME, block);
        let problem = match K::THREADS {
            Some(fixed) if fixed != threads => format!("it was compiled for {fixed}"),
            _ if !crate::__private::is_block(threads) => {
                "a block has 1 to 1024 threads, and at most 64 along z".into()
            }
            _ => match stream.load::<K>(ptx, block)? {
                function if function.resident_blocks > 0 => return Ok(function),
                _ => format!(
                    "with {shared_bytes} bytes of dynamic shared memory, none fits this GPU"
                ),
            },
        };
        Err(Error(format!("`{name}` cannot have blocks of {threads} threads: {problem}")))
    }
}

/// What both kinds of handle have.
macro_rules! block_settings {
    () => {
        /// Sets the size of its blocks, unless it was compiled for one. The default is 256 threads.
        pub fn with_threads(self, threads: impl Extent) -> Result<Self> {
            let block = Block { threads: threads.into_3d(), ..self.loaded.function.block };
            self.with_block(block)
        }

        /// Sets the size of each block's [dynamic shared
        /// memory](crate::shared::dynamic_shared_mem). With its arrays, a block can have 64 KiB on
        /// every card, and more on most.
        pub fn with_shared_bytes(self, shared_bytes: u32) -> Result<Self> {
            let block = Block { shared_bytes, ..self.loaded.function.block };
            self.with_block(block)
        }

        fn with_block(mut self, block: Block) -> Result<Self> {
            self.loaded.function =
                Loaded::<K, S>::load(&self.loaded.stream, self.loaded.ptx, block)?;
            Ok(self)
        }

        /// How many of its blocks the device holds at once.
        pub fn resident_blocks(&self) -> u32 {
            self.loaded.function.resident_blocks
        }
    };
}

/// A kernel whose blocks run in any order, and so cannot wait for each other.
pub struct Plain<K, S> {
    loaded: Loaded<K, S>,
}

impl<K: Kernel<Grid = NoGrid>, S: Stream> Plain<K, S> {
    /// Loads `K` from the PTX module that it was compiled into.
    pub fn new(stream: &S, ptx: &'static str) -> Result<Self> {
        Ok(Self { loaded: Loaded::new(stream, ptx)? })
    }

    block_settings!();

    /// Queues a grid of `blocks` blocks. An empty grid does nothing.
    ///
    /// # Safety
    /// The kernel's own contract, and its PTX must come from its present source.
    pub unsafe fn launch(&self, blocks: impl Extent, args: K::Args) -> Result<()> {
        let (Loaded { stream, function, .. }, blocks) = (&self.loaded, blocks.into_3d());
        if blocks.min_element() == 0 {
            return Ok(());
        }
        if blocks.cmpgt(MAX_BLOCKS).any() {
            let name = K::NAME;
            return Err(Error(format!(
                "`{name}` cannot have {blocks} blocks: the most is {MAX_BLOCKS}"
            )));
        }
        // SAFETY: The function is `K`'s, and the caller answers for the arguments.
        unsafe { stream.launch::<K>(*function, blocks, NoGrid, args) }
    }

    /// Queues enough blocks to give each of `items` a thread. The last may have threads to spare.
    ///
    /// # Safety
    /// As for [`Plain::launch`].
    pub unsafe fn launch_over(&self, items: impl Extent, args: K::Args) -> Result<()> {
        let (items, threads) = (items.into_3d(), self.loaded.function.block.threads);
        // SAFETY: The contract is the same.
        unsafe { self.launch([0, 1, 2].map(|axis| items[axis].div_ceil(threads[axis])), args) }
    }
}

/// A kernel whose blocks are all resident at once, with a grid barrier of its own.
///
/// A stream runs one launch at a time, so no two grids ever share the barrier.
pub struct Cooperative<K, S: Stream> {
    loaded: Loaded<K, S>,
    barrier: Buffer<u32, S>,
}

impl<K: Kernel<Grid = Grid>, S: Stream> Cooperative<K, S> {
    /// Loads `K` from the PTX module that it was compiled into.
    pub fn new(stream: &S, ptx: &'static str) -> Result<Self> {
        Ok(Self { loaded: Loaded::new(stream, ptx)?, barrier: Buffer::from_slice(stream, &[0])? })
    }

    block_settings!();

    /// Queues a row of `blocks` blocks. More than [`Cooperative::resident_blocks`] is an error, and
    /// none does nothing.
    ///
    /// # Safety
    /// The kernel's own contract, and its PTX must come from its present source.
    pub unsafe fn launch(&self, blocks: u32, args: K::Args) -> Result<()> {
        let (name, most) = (K::NAME, self.resident_blocks());
        if blocks == 0 {
            return Ok(());
        }
        if blocks > most {
            return Err(Error(format!(
                "`{name}` cannot have {blocks} blocks: only {most} can be resident"
            )));
        }
        let grid = Grid { barrier: self.barrier.global() };
        // SAFETY: The function is `K`'s, and the caller answers for the arguments.
        unsafe {
            self.loaded.stream.launch::<K>(self.loaded.function, blocks.into_3d(), grid, args)
        }
    }
}
