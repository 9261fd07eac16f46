//! Memory and launches on a CUDA stream.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use cust::stream::StreamFlags;
use cust::sys;
use oxel_std::glam::UVec3;
use oxel_std::launch::{Block, Function, Kernel, MAX_ARGUMENTS, Result, Stream};

use crate::Card;
use crate::context::{Context, Entered};
use crate::driver::Check;

/// A stream in a card's primary context. Any thread may use it, and keeps its own current context.
#[derive(Clone)]
pub struct CudaStream(Arc<Inner>);

struct Inner {
    raw: sys::CUstream,
    /// Absent if the stream is someone else's. It is dropped before the context.
    _owned: Option<cust::stream::Stream>,
    context: Arc<Context>,
}

// SAFETY: The driver's calls are thread-safe, and a stream belongs to no thread.
unsafe impl Send for Inner {}
// SAFETY: As above.
unsafe impl Sync for Inner {}

impl CudaStream {
    /// Opens the card with the fastest memory, or says why there is none.
    pub fn fastest() -> Result<Self> {
        Self::open(Card::fastest()?)
    }

    /// Opens `card`, with a new stream.
    pub fn open(card: Card) -> Result<Self> {
        Self::create(Arc::new(Context::new(card)?))
    }

    /// A new stream on the same card.
    pub fn sibling(&self) -> Result<Self> {
        Self::create(self.0.context.clone())
    }

    /// The caller's own stream on the same card.
    ///
    /// # Safety
    /// `raw` must be a stream of the card's primary context, or null for the legacy default stream,
    /// and outlive the result. The per-thread stream will not do: it is many streams.
    pub unsafe fn wrap(&self, raw: *mut c_void) -> Self {
        Self(Arc::new(Inner { raw: raw.cast(), _owned: None, context: self.0.context.clone() }))
    }

    fn create(context: Arc<Context>) -> Result<Self> {
        let _entered = context.enter()?;
        let stream =
            cust::stream::Stream::new(StreamFlags::DEFAULT, None).check("create a stream")?;
        Ok(Self(Arc::new(Inner { raw: stream.as_inner(), _owned: Some(stream), context })))
    }

    pub(crate) fn enter(&self) -> Result<Entered> {
        self.0.context.enter()
    }

    /// The `CUstream`.
    pub fn as_raw(&self) -> *mut c_void {
        self.0.raw.cast()
    }

    /// The card that it is on.
    pub fn card(&self) -> &Card {
        &self.0.context.card
    }
}

impl Stream for CudaStream {
    fn alloc(&self, bytes: u64) -> Result<u64> {
        let _entered = self.enter()?;
        let mut address = 0;
        // SAFETY: It writes one address. The driver refuses a size of 0.
        unsafe { sys::cuMemAlloc_v2(&mut address, bytes.max(1) as usize) }
            .check(format_args!("allocate {bytes} bytes on the GPU"))?;
        Ok(address)
    }

    unsafe fn free(&self, address: u64) {
        let _entered = self.enter();
        // SAFETY: The caller gives the memory up, and work on any stream is done with it.
        unsafe {
            sys::cuCtxSynchronize();
            sys::cuMemFree_v2(address);
        }
    }

    unsafe fn write(&self, address: u64, bytes: &[u8]) -> Result<()> {
        let _entered = self.enter()?;
        // SAFETY: The caller vouches for the range, and `bytes` is borrowed until the copy is done.
        unsafe {
            sys::cuMemcpyHtoDAsync_v2(address, bytes.as_ptr().cast(), bytes.len(), self.0.raw)
        }
        .check("copy to the GPU")?;
        self.synchronize()
    }

    unsafe fn read(&self, address: u64, bytes: &mut [u8]) -> Result<()> {
        let _entered = self.enter()?;
        // SAFETY: The caller vouches for the range, and `bytes` is borrowed until the copy is done.
        unsafe {
            sys::cuMemcpyDtoHAsync_v2(bytes.as_mut_ptr().cast(), address, bytes.len(), self.0.raw)
        }
        .check("copy from the GPU")?;
        self.synchronize()
    }

    fn synchronize(&self) -> Result<()> {
        let _entered = self.enter()?;
        // SAFETY: The stream is alive.
        unsafe { sys::cuStreamSynchronize(self.0.raw) }.check("finish the GPU's work")
    }

    fn load<K: Kernel>(&self, ptx: &'static str, block: Block) -> Result<Function> {
        self.0.context.load(ptx, K::NAME, block)
    }

    unsafe fn launch<K: Kernel>(
        &self,
        Function { handle, block, .. }: Function,
        blocks: UVec3,
        grid: K::Grid,
        args: K::Args,
    ) -> Result<()> {
        let _entered = self.enter()?;
        let grid = grid.into();
        let mut pointers = [ptr::null_mut::<c_void>(); 1 + MAX_ARGUMENTS];
        for (index, bytes) in K::bytes(&args).as_ref().iter().enumerate() {
            pointers[1 + index] = bytes.as_ptr().cast_mut().cast();
        }
        let (function, stream, shared) =
            (handle as sys::CUfunction, self.0.raw, block.shared_bytes);
        let ([bx, by, bz], [tx, ty, tz]) = (blocks.to_array(), block.threads.to_array());
        // SAFETY: The driver copies each argument during the call, and `Kernel` vouches for their
        // types. The caller answers for their values.
        unsafe {
            if let Some(grid) = &grid {
                pointers[0] = ptr::from_ref(grid).cast_mut().cast();
                let args = pointers.as_mut_ptr();
                sys::cuLaunchCooperativeKernel(
                    function, bx, by, bz, tx, ty, tz, shared, stream, args,
                )
            } else {
                let (args, none) = (pointers[1..].as_mut_ptr(), ptr::null_mut());
                sys::cuLaunchKernel(function, bx, by, bz, tx, ty, tz, shared, stream, args, none)
            }
        }
        .check(format_args!("launch `{}`", K::NAME))
    }
}
