//! The handle to a GPU.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use glam::UVec3;
#[cfg(feature = "cuda")]
use oxel_cuda::{Card, CudaStream};
use oxel_std::launch::{self, Block, Event, Function, HostMemory, Kernel, Stream};

use super::cache::MemoryCache;
use super::plans::KeptPlans;
use super::speed::GpuSpeed;
use super::staging::{CHUNK_BYTES, Staging};
use super::stream::{AnyStream, on};
use super::turns::Turns;
use crate::base::Result;

/// Lists the NVIDIA GPUs, or returns an error that says why there are none.
#[cfg(feature = "cuda")]
pub fn cards() -> Result<Vec<Card>> {
    Ok(oxel_cuda::cards()?)
}

/// A stream in a GPU's primary context. Clones share the stream.
///
/// It displays as `cuda:N` or `emulator`.
#[derive(Clone)]
pub struct Gpu {
    pub(super) stream: AnyStream,
    pooled: Option<Arc<Pooled>>,
}

/// What the streams of a [`StreamPool`](super::StreamPool) have in common.
pub(super) struct Shared {
    pub cache: Arc<MemoryCache>,
    pub turns: Turns,
}

/// What a stream of a [`StreamPool`](super::StreamPool) keeps from one job to the next.
struct Pooled {
    shared: Arc<Shared>,
    /// Allocated by the first large copy.
    staging: Mutex<Option<Staging>>,
    /// Each plan has a handle to this stream, so the pool must clear them for it to be dropped.
    plans: KeptPlans,
}

impl Pooled {
    fn with_staging(
        &self,
        gpu: &Gpu,
        copy: impl FnOnce(&mut Staging) -> launch::Result<()>,
    ) -> launch::Result<()> {
        match &mut *self.staging.lock().unwrap_or_else(PoisonError::into_inner) {
            Some(staging) => copy(staging),
            none => copy(none.insert(Staging::new(gpu)?)),
        }
    }
}

#[cfg(feature = "cuda")]
impl Gpu {
    /// Opens the GPU with the fastest memory.
    pub fn fastest() -> Result<Self> {
        Ok(Self::on(AnyStream::Cuda(CudaStream::fastest()?)))
    }

    /// Opens the GPU with this [index](Card::index).
    pub fn open(index: u32) -> Result<Self> {
        Ok(Self::on(AnyStream::Cuda(CudaStream::open(Card::numbered(index)?)?)))
    }

    /// Returns a handle to the same GPU that uses the caller's `CUstream` or `cudaStream_t`.
    ///
    /// # Safety
    /// `stream` must belong to this GPU's primary context, or be null for the legacy default
    /// stream. It must outlive the result and everything created from the result. The per-thread
    /// default stream is not allowed.
    pub unsafe fn with_raw_stream(&self, stream: *mut std::ffi::c_void) -> Result<Self> {
        // SAFETY: The caller guarantees that the stream is in this GPU's primary context, and that
        // it outlives the wrapper.
        let wrapped = unsafe { self.stream.cuda("CUDA stream")?.wrap(stream) };
        Ok(Self::on(AnyStream::Cuda(wrapped)))
    }
}

impl Gpu {
    fn on(stream: AnyStream) -> Self {
        Self { stream, pooled: None }
    }

    /// Makes this handle allocate from the shared cache, and stage its large copies. Its buffers
    /// must then be used on no other stream. Its plans may hold `plan_bytes` between jobs.
    pub(super) fn pooled(self, shared: &Arc<Shared>, plan_bytes: u64) -> Self {
        let plans = KeptPlans::new(shared.cache.clone(), plan_bytes);
        let pooled = Pooled { shared: shared.clone(), staging: Mutex::default(), plans };
        Self { pooled: Some(Arc::new(pooled)), ..self }
    }

    /// Creates an emulated GPU for tests, which runs the kernels' source on the CPU and checks
    /// every memory access. `seed` sets the order in which blocks and warps run.
    #[cfg(feature = "emulator")]
    pub fn emulator(seed: u64) -> Self {
        Self::on(AnyStream::Emulator(oxel_emulator::Emulator::new(seed)))
    }

    /// Returns the speed of the fastest GPU without opening it, or `None` if no GPU is usable.
    pub(crate) fn best_speed() -> Option<GpuSpeed> {
        #[cfg(feature = "cuda")]
        return Card::fastest()
            .ok()
            .filter(|card| card.problem.is_none())
            .map(|card| GpuSpeed::of(&card));
        #[cfg(not(feature = "cuda"))]
        None
    }

    /// Opens the GPU that [`Self::best_speed`] describes.
    pub(crate) fn open_best() -> Result<Self> {
        #[cfg(feature = "cuda")]
        return Self::fastest();
        #[cfg(not(feature = "cuda"))]
        unreachable!("without the `cuda` feature, no GPU is usable")
    }

    /// Returns a handle to the same GPU with a new stream.
    pub fn with_new_stream(&self) -> Result<Self> {
        Ok(Self::on(self.stream.sibling()?))
    }

    /// Calls `launch` to queue a job's kernels. In a pool, it first waits for the kernels of other
    /// jobs, and then sleeps until its own have finished.
    ///
    /// Jobs that shared the GPU would all finish late and together, and leave it idle during their
    /// copies.
    pub(crate) fn in_turn(&self, launch: impl FnOnce() -> Result<()>) -> Result<()> {
        let Some(pooled) = &self.pooled else { return launch() };
        let _turn = pooled.shared.turns.take();
        launch()?;
        self.sleep_until_idle()
    }

    /// Calls `launch` to queue one kernel that is long and leaves most of the GPU idle. In a pool,
    /// where it must be called within [`Self::in_turn`], it runs beside those of other jobs.
    pub(crate) fn side_by_side(&self, launch: impl FnOnce() -> Result<()>) -> Result<()> {
        let Some(pooled) = &self.pooled else { return launch() };
        self.sleep_until_idle()?;
        pooled.shared.turns.share(launch, |launched| launched.and(self.sleep_until_idle()))
    }

    fn sleep_until_idle(&self) -> Result<()> {
        on!(&self.stream, cuda => Ok(cuda.sleep_until_idle()?), _ => Ok(()))
    }

    /// Calls `run` with a plan from `make`, which holds `bytes` of GPU memory. In a pool, the plan
    /// may be that of an earlier job on this stream, so equal keys must give equal plans.
    pub(crate) fn with_plan<P: Send + 'static, T>(
        &self,
        key: impl PartialEq + Send + 'static,
        bytes: u64,
        make: impl FnOnce() -> Result<P>,
        run: impl FnOnce(&P) -> Result<T>,
    ) -> Result<T> {
        match &self.pooled {
            Some(pooled) => pooled.plans.with(key, bytes, make, run),
            None => run(&make()?),
        }
    }

    /// Drops the plans that this stream keeps.
    pub(super) fn drop_plans(&self) {
        self.pooled.iter().for_each(|pooled| pooled.plans.clear());
    }

    pub(crate) fn speed(&self) -> GpuSpeed {
        self.stream.speed()
    }

    /// Waits until all work queued on the stream has finished.
    pub fn synchronize(&self) -> Result<()> {
        Ok(Stream::synchronize(self)?)
    }
}

/// Your own kernels can run on a `Gpu`, in order with oxel's.
impl Stream for Gpu {
    fn alloc(&self, bytes: u64) -> launch::Result<u64> {
        match &self.pooled {
            Some(pooled) => pooled.shared.cache.alloc(bytes),
            None => self.stream.alloc(bytes),
        }
    }

    unsafe fn free(&self, address: u64) {
        if let Some(pooled) = &self.pooled {
            // Waiting fails only on a GPU that has stopped, and so no longer uses the memory.
            let _ = Stream::synchronize(self);
            // SAFETY: The caller gives up an address from `alloc`, which the cache lent. Only this
            // stream has used it, and its work has finished.
            return unsafe { pooled.shared.cache.free(address) };
        }
        // SAFETY: The caller gives up an address from `alloc`, which the inner stream allocated.
        unsafe { self.stream.free(address) }
    }

    unsafe fn write(&self, address: u64, bytes: &[u8]) -> launch::Result<()> {
        if let Some(pooled) = self.pooled.as_ref().filter(|_| bytes.len() > CHUNK_BYTES) {
            // SAFETY: The caller guarantees that the range is allocated on this GPU.
            let write = |staging: &mut Staging| unsafe { staging.write(self, address, bytes) };
            return pooled.with_staging(self, write);
        }
        // SAFETY: The caller guarantees that the range is allocated on the inner stream's device.
        unsafe { on!(&self.stream, stream => stream.write(address, bytes)) }
    }

    unsafe fn read(&self, address: u64, bytes: &mut [u8]) -> launch::Result<()> {
        if let Some(pooled) = self.pooled.as_ref().filter(|_| bytes.len() > CHUNK_BYTES) {
            // SAFETY: The caller guarantees that the range is allocated on this GPU.
            let read = |staging: &mut Staging| unsafe { staging.read(self, address, bytes) };
            return pooled.with_staging(self, read);
        }
        // SAFETY: The caller guarantees that the range is allocated on the inner stream's device.
        unsafe { on!(&self.stream, stream => stream.read(address, bytes)) }
    }

    fn synchronize(&self) -> launch::Result<()> {
        on!(&self.stream, stream => stream.synchronize())
    }

    unsafe fn write_async(&self, address: u64, bytes: *const [u8]) -> launch::Result<()> {
        // SAFETY: The caller guarantees that the range is allocated and `bytes` outlives the copy.
        unsafe { on!(&self.stream, stream => stream.write_async(address, bytes)) }
    }

    unsafe fn read_async(&self, address: u64, bytes: *mut [u8]) -> launch::Result<()> {
        // SAFETY: The caller guarantees that the range is allocated and `bytes` outlives the copy.
        unsafe { on!(&self.stream, stream => stream.read_async(address, bytes)) }
    }

    unsafe fn zero(&self, address: u64, bytes: usize) -> launch::Result<()> {
        // SAFETY: The caller guarantees that the range is allocated on the inner stream's device.
        unsafe { on!(&self.stream, stream => stream.zero(address, bytes)) }
    }

    unsafe fn copy(&self, destination: u64, source: u64, bytes: usize) -> launch::Result<()> {
        // SAFETY: The caller guarantees that the ranges are allocated there, and do not overlap.
        unsafe { on!(&self.stream, stream => stream.copy(destination, source, bytes)) }
    }

    fn alloc_pinned(&self, bytes: usize) -> launch::Result<HostMemory> {
        on!(&self.stream, stream => stream.alloc_pinned(bytes))
    }

    fn is_same_queue(&self, other: &Self) -> bool {
        self.stream.is_same_queue(&other.stream)
    }

    fn record(&self) -> launch::Result<Event> {
        on!(&self.stream, stream => stream.record())
    }

    fn wait_for(&self, event: &Event) -> launch::Result<()> {
        on!(&self.stream, stream => stream.wait_for(event))
    }

    fn load<K: Kernel>(&self, ptx: &'static str, block: Block) -> launch::Result<Function> {
        on!(&self.stream, stream => stream.load::<K>(ptx, block))
    }

    unsafe fn launch<K: Kernel>(
        &self,
        function: Function,
        blocks: UVec3,
        grid: K::Grid,
        args: K::Args,
    ) -> launch::Result<()> {
        // SAFETY: `function` came from `load`, and so from the inner stream. The caller guarantees
        // that the arguments meet the kernel's requirements.
        unsafe { on!(&self.stream, stream => stream.launch::<K>(function, blocks, grid, args)) }
    }
}

impl fmt::Display for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.stream.name())
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Gpu({self})")
    }
}
