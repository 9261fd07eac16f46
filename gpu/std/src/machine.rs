//! The interface through which kernel code runs on the host. `oxel-emulator` implements it.

use std::cell::{Cell, RefCell};
use std::panic::Location;
use std::rc::Rc;

use glam::UVec3;

pub use crate::access::Space;

/// A thread's position in its block and grid.
#[derive(Clone, Copy, Debug, Default)]
pub struct Position {
    /// The thread's index in its block.
    pub thread: UVec3,
    /// The size of a block, in threads.
    pub threads: UVec3,
    /// The block's index in the grid.
    pub block: UVec3,
    /// The size of the grid, in blocks.
    pub blocks: UVec3,
}

/// A warp-level operation that all lanes of a mask perform together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exchange {
    /// A warp barrier, which exchanges no data.
    Sync,
    /// A ballot, with this lane's vote. The result has a bit set for each lane that voted `true`.
    Ballot(bool),
    /// A shuffle. The result is another lane's value.
    Shuffle {
        /// Identifies which of the four shuffle instructions this is.
        mode: u8,
        /// The value that this lane contributes.
        value: u32,
        /// The lane whose value this lane reads.
        from: u32,
    },
}

/// A GPU, as seen by the currently running thread. It switches threads only in calls that wait.
pub trait Machine {
    /// Returns the running thread's position.
    fn position(&self) -> Position;
    /// Fills `bytes` from memory at `address`.
    fn load(&self, space: Space, address: u64, bytes: &mut [u8]);
    /// Writes `bytes` to memory at `address`.
    fn store(&self, space: Space, address: u64, bytes: &[u8]);
    /// Returns the address of this block's shared array for the declaration identified by `site`.
    fn shared_array(&self, site: u64, bytes: usize) -> u32;
    /// Returns the address of this block's dynamic shared memory.
    fn dynamic_shared(&self) -> u32;
    /// Waits for the rest of the block, and returns the number of threads that voted `true`.
    fn sync_threads(&self, vote: bool) -> u32;
    /// Waits for the lanes in `mask`, and returns this lane's result of the exchange.
    fn exchange(&self, mask: u32, exchange: Exchange) -> u32;
    /// Returns the mask of the lanes that are executing this call together.
    fn activemask(&self) -> u32;
    /// Yields to other threads before an atomic operation, because this thread may be spinning
    /// until one of them writes.
    fn poll(&self);
}

/// A location in a kernel's source code.
pub type Site = &'static Location<'static>;

thread_local! {
    static MACHINE: RefCell<Option<Rc<dyn Machine>>> = const { RefCell::new(None) };
    static SITE: Cell<Site> = const { Cell::new(Location::caller()) };
}

/// Sets the machine that kernel code on this host thread calls into.
pub fn install(machine: Option<Rc<dyn Machine>>) {
    MACHINE.set(machine);
}

/// Returns the source location of the latest memory access, barrier or warp exchange on this host
/// thread.
pub fn site() -> Site {
    SITE.get()
}

/// Sets the location that [`site`] returns. A machine calls this whenever it resumes a thread.
#[inline]
pub fn set_site(site: Site) {
    SITE.set(site);
}

pub(crate) fn with<R>(call: impl FnOnce(&dyn Machine) -> R) -> R {
    MACHINE.with_borrow(|machine| {
        call(machine.as_deref().expect("kernel code must run on a GPU or in the emulator"))
    })
}
