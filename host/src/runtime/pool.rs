//! Streams for jobs that go from host memory to host memory, on any number of threads.

use std::fmt;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, RwLock};

use super::cache::MemoryCache;
use super::gpu::{Gpu, Shared};
use super::turns::Turns;
use crate::base::{Error, Result};

/// The most jobs that run at once. That is enough for uploads, kernels and downloads to overlap,
/// and more would only take memory and delay the jobs that came first.
const MAX_JOBS: usize = 4;
/// The most [serial](JobKind::Serial) jobs that run at once, in addition to `MAX_JOBS`.
pub const SERIAL_JOBS_AT_ONCE: usize = 16;
/// The most GPU memory to keep between jobs. A small GPU keeps an eighth of its memory. Plans may
/// hold up to half of it.
const MAX_KEPT_BYTES: u64 = 1 << 30;

/// How a job uses the GPU.
#[derive(Clone, Copy)]
pub enum JobKind {
    /// Its kernels fill the GPU, or it takes much memory.
    Wide,
    /// It spends most of its time in [`Gpu::side_by_side`], and takes little memory.
    Serial,
}

/// Gives each job a stream of its own, with the staging buffers, memory and plans of earlier jobs.
pub struct StreamPool {
    gpu: Gpu,
    shared: Arc<Shared>,
    /// The most GPU memory that the plans of one stream for wide jobs may hold between jobs.
    plan_bytes: u64,
    streams: Mutex<Streams>,
    has_room: Condvar,
    /// Jobs share this lock, except for one that needs all the GPU's memory.
    memory_lock: RwLock<()>,
}

#[derive(Default)]
struct Streams {
    /// Every stream that the pool has used. The first is the caller's own.
    all: Vec<Gpu>,
    /// For each kind of job, its idle streams and the number that are running.
    idle: [Vec<Gpu>; 2],
    busy: [usize; 2],
}

/// A running job's place in the pool, which is given up even if the job panics.
struct Lease<'a> {
    pool: &'a StreamPool,
    kind: usize,
    gpu: Option<Gpu>,
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        let mut streams = self.pool.streams();
        streams.idle[self.kind].extend(self.gpu.take());
        streams.busy[self.kind] -= 1;
        self.pool.has_room.notify_all();
    }
}

impl StreamPool {
    pub fn new(gpu: Gpu) -> Self {
        let limit = gpu.stream.memory_bytes().map(|bytes| MAX_KEPT_BYTES.min(bytes / 8));
        // The emulator keeps only plans, so that it still detects a new plan's read of memory that
        // was not written.
        let cache = Arc::new(MemoryCache::new(gpu.stream.clone(), limit.unwrap_or(0)));
        let plan_bytes = limit.unwrap_or(MAX_KEPT_BYTES) / 2 / MAX_JOBS as u64;
        Self {
            shared: Arc::new(Shared { cache, turns: Turns::default() }),
            plan_bytes,
            gpu,
            streams: Mutex::default(),
            has_room: Condvar::new(),
            memory_lock: RwLock::default(),
        }
    }

    /// Returns the GPU for work that keeps its own memory, after freeing what the pool keeps.
    pub fn unpooled(&self) -> &Gpu {
        self.free_kept();
        &self.gpu
    }

    /// Frees the plans and the memory that no job is using.
    fn free_kept(&self) {
        let streams = self.streams().all.clone();
        streams.iter().for_each(Gpu::drop_plans);
        self.shared.cache.clear();
    }

    /// Returns whether no job has started yet.
    #[cfg(feature = "batch")]
    pub fn is_cold(&self) -> bool {
        self.streams().all.is_empty()
    }

    /// Calls `load` outside any job, to load kernels that jobs will need.
    #[cfg(feature = "batch")]
    pub fn warm_up(&self, load: impl FnOnce(&Gpu)) {
        let _sharing = self.memory_lock.read().unwrap_or_else(PoisonError::into_inner);
        load(&self.gpu.clone().pooled(&self.shared, 0));
    }

    /// Runs `job` once a stream is free. If the GPU runs out of memory, runs it again by itself.
    ///
    /// `job` must use its buffers only on the stream that it is given, and drop them before it
    /// returns, except for those of a plan that [`Gpu::with_plan`] keeps.
    pub fn run<T>(&self, kind: JobKind, job: impl Fn(&Gpu) -> Result<T>) -> Result<T> {
        let mut lease = self.lease(kind);
        let gpu = match &mut lease.gpu {
            Some(gpu) => gpu,
            none => {
                let gpu = self.pooled(self.gpu.with_new_stream()?, kind);
                self.streams().all.push(gpu.clone());
                none.insert(gpu)
            }
        };
        let sharing = self.memory_lock.read().unwrap_or_else(PoisonError::into_inner);
        let output = job(gpu);
        drop(sharing);
        if !matches!(output, Err(Error::OutOfGpuMemory { .. })) {
            return output;
        }
        let _alone = self.memory_lock.write().unwrap_or_else(PoisonError::into_inner);
        self.free_kept();
        job(gpu).inspect_err(|_| self.free_kept())
    }

    /// Waits until another job may run. The lease has no stream if a new one is needed.
    fn lease(&self, job: JobKind) -> Lease<'_> {
        let kind = job as usize;
        let is_full =
            |streams: &mut Streams| streams.busy[kind] == [MAX_JOBS, SERIAL_JOBS_AT_ONCE][kind];
        let mut streams = self
            .has_room
            .wait_while(self.streams(), is_full)
            .unwrap_or_else(PoisonError::into_inner);
        streams.busy[kind] += 1;
        if streams.all.is_empty() {
            let first = self.pooled(self.gpu.clone(), job);
            streams.all.push(first.clone());
            streams.idle[kind].push(first);
        }
        Lease { pool: self, kind, gpu: streams.idle[kind].pop() }
    }

    /// Serial jobs keep no plans, as making one is a small part of their time.
    fn pooled(&self, gpu: Gpu, kind: JobKind) -> Gpu {
        match kind {
            JobKind::Wide => gpu.pooled(&self.shared, self.plan_bytes),
            JobKind::Serial => gpu.pooled(&self.shared, 0),
        }
    }

    fn streams(&self) -> MutexGuard<'_, Streams> {
        self.streams.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for StreamPool {
    fn drop(&mut self) {
        self.free_kept();
    }
}

impl fmt::Debug for StreamPool {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.gpu.fmt(f)
    }
}
