//! GPU allocations that are kept for later jobs.
//!
//! Freeing GPU memory waits for every stream, so jobs that free their buffers cannot overlap. An
//! allocation is reused only for the same size, so that `compute-sanitizer` still sees any access
//! past a buffer's end.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use oxel_std::launch::Result;

use super::stream::AnyStream;

/// The most allocations to keep, which bounds the time of a search.
const MAX_IDLE: usize = 512;

pub struct MemoryCache {
    stream: AnyStream,
    /// The most bytes to keep, including those that are reserved.
    limit: u64,
    allocations: Mutex<Allocations>,
}

#[derive(Default)]
struct Allocations {
    /// The size of each allocation that is in use, by its address.
    lent: HashMap<u64, u64>,
    /// The address and size of each other allocation, least recently used first.
    idle: VecDeque<(u64, u64)>,
    /// The sum of all reservations.
    reserved: u64,
}

/// A part of a cache's limit, set aside for memory that is kept elsewhere.
pub struct Reservation {
    cache: Arc<MemoryCache>,
    pub bytes: u64,
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.cache.allocations().reserved -= self.bytes;
    }
}

impl MemoryCache {
    pub fn new(stream: AnyStream, limit: u64) -> Self {
        Self { stream, limit, allocations: Mutex::default() }
    }

    fn allocations(&self) -> MutexGuard<'_, Allocations> {
        self.allocations.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn alloc(&self, bytes: u64) -> Result<u64> {
        let kept = {
            let idle = &mut self.allocations().idle;
            idle.iter().rposition(|&(_, size)| size == bytes).and_then(|index| idle.remove(index))
        };
        let address = kept.map_or_else(|| self.stream.alloc(bytes), |(address, _)| Ok(address))?;
        self.allocations().lent.insert(address, bytes);
        Ok(address)
    }

    /// Lowers the limit by `bytes` until the result is dropped. It applies from the next
    /// [`Self::free`] on.
    pub fn reserve(self: &Arc<Self>, bytes: u64) -> Reservation {
        self.allocations().reserved += bytes;
        Reservation { cache: self.clone(), bytes }
    }

    /// Keeps an allocation for reuse, and frees the oldest ones if too many are kept.
    ///
    /// # Safety
    /// `address` must come from [`Self::alloc`]. No queued work may use it, now or later.
    pub unsafe fn free(&self, address: u64) {
        let mut allocations = self.allocations();
        let bytes = allocations.lent.remove(&address).expect("the cache lent this address");
        allocations.idle.push_back((address, bytes));
        let idle = &allocations.idle;
        let limit = self.limit.saturating_sub(allocations.reserved);
        let is_full =
            idle.len() > MAX_IDLE || idle.iter().map(|&(_, bytes)| bytes).sum::<u64>() > limit;
        drop(allocations);
        if is_full {
            // Only the first of several frees has to wait for the GPU, so make plenty of room.
            self.shrink_to(MAX_IDLE / 2, limit / 2);
        }
    }

    /// Frees every allocation that is not in use.
    pub fn clear(&self) {
        self.shrink_to(0, 0);
    }

    fn shrink_to(&self, count: usize, bytes: u64) {
        let evicted = {
            let idle = &mut self.allocations().idle;
            let mut total = 0;
            let newest = idle.iter().rev().take(count);
            let kept = newest.take_while(|&&(_, size)| {
                total += size;
                total <= bytes
            });
            let surplus = idle.len() - kept.count();
            Vec::from_iter(idle.drain(..surplus))
        };
        for (address, _) in evicted {
            // SAFETY: This stream allocated the address, which was idle and has left the cache.
            unsafe { self.stream.free(address) }
        }
    }
}

impl Drop for MemoryCache {
    fn drop(&mut self) {
        self.clear();
    }
}
