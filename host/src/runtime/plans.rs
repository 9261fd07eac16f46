//! Plans that a stream keeps for later jobs of the same kind.
//!
//! A plan is bound to its stream, and dropping it waits for that stream. So each stream has its own
//! plans, and drops the old ones when it starts a job, while it is idle.

use std::any::Any;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::cache::{MemoryCache, Reservation};
use crate::base::Result;

/// The most plans to keep. This bounds their host memory and their small tables.
const MAX_PLANS: usize = 16;

pub struct KeptPlans {
    cache: Arc<MemoryCache>,
    /// The most GPU memory that the plans may hold.
    limit: u64,
    /// The plans that are not in use, least recently used first.
    idle: Mutex<VecDeque<Entry>>,
}

struct Entry {
    /// It is declared first so that it ends before the plan's memory returns to the cache.
    reservation: Reservation,
    /// A key and its plan, as a pair.
    keyed_plan: Box<dyn Any + Send>,
}

impl KeptPlans {
    /// Creates an empty set, whose memory counts against the limit of `cache`.
    pub fn new(cache: Arc<MemoryCache>, limit: u64) -> Self {
        Self { cache, limit, idle: Mutex::default() }
    }

    fn idle(&self) -> MutexGuard<'_, VecDeque<Entry>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Calls `run` with the plan for `key`. If there is none, `make` creates one that holds `bytes`
    /// of GPU memory.
    ///
    /// A plan is kept only if `run` succeeds, because a failed run may leave its scratch memory in
    /// any state.
    pub fn with<K: PartialEq + Send + 'static, P: Send + 'static, T>(
        &self,
        key: K,
        bytes: u64,
        make: impl FnOnce() -> Result<P>,
        run: impl FnOnce(&P) -> Result<T>,
    ) -> Result<T> {
        if bytes > self.limit {
            return run(&make()?);
        }
        let mut idle = self.idle();
        let is_match = |entry: &Entry| {
            entry.keyed_plan.downcast_ref::<(K, P)>().is_some_and(|(kept, _)| *kept == key)
        };
        let found = idle.iter().position(is_match).and_then(|index| idle.remove(index));
        // The old plans go first, so that a new one can reuse their memory.
        let held = |idle: &VecDeque<Entry>| idle.iter().map(|entry| entry.reservation.bytes).sum();
        while idle.len() >= MAX_PLANS || self.limit - bytes < held(&idle) {
            idle.pop_front();
        }
        drop(idle);
        let entry = match found {
            Some(entry) => entry,
            None => Entry {
                keyed_plan: Box::new((key, make()?)),
                reservation: self.cache.reserve(bytes),
            },
        };
        let (_, plan) = entry.keyed_plan.downcast_ref::<(K, P)>().expect("it has this type");
        let output = run(plan)?;
        self.idle().push_back(entry);
        Ok(output)
    }

    /// Drops every plan that is not in use.
    pub fn clear(&self) {
        self.idle().clear();
    }
}
