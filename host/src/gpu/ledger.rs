//! The memory that one job asks a card for.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use oxel_std::launch::{Error, Result};

/// No card has an address with this bit.
const PRETEND: u64 = 1 << 62;
/// That of the driver's allocations.
const ALIGNMENT: u64 = 256;

/// Once the card refuses an allocation, the job is only rehearsed: it gets addresses that lead
/// nowhere and queues nothing, and fails when it first waits. By then it has asked for all it
/// needs.
#[derive(Default)]
pub struct Ledger {
    asked: AtomicU64,
    refusal: OnceLock<Error>,
}

impl Ledger {
    /// Counts `bytes`, and has `alloc` allocate them unless this is a rehearsal.
    pub fn alloc(&self, bytes: u64, alloc: impl FnOnce() -> Result<u64>) -> u64 {
        let before = self.asked.fetch_add(bytes.next_multiple_of(ALIGNMENT), Relaxed);
        let keep = |refusal| drop(self.refusal.set(refusal));
        let real = (!self.is_rehearsal()).then(|| alloc().map_err(keep).ok());
        real.flatten().unwrap_or(PRETEND + before)
    }

    pub fn is_real(address: u64) -> bool {
        address & PRETEND == 0
    }

    pub fn is_rehearsal(&self) -> bool {
        self.refusal.get().is_some()
    }

    /// Fails in a rehearsal, with the size of the whole job.
    pub fn check(&self) -> Result<()> {
        let Some(refusal) = self.refusal.get() else { return Ok(()) };
        let mebibytes = self.asked.load(Relaxed).div_ceil(1 << 20);
        Err(Error(format!("the job needs at least {mebibytes} MiB of GPU memory: {refusal}")))
    }
}
