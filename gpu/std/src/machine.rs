//! What a kernel needs from whatever runs it on the host. `oxel-emulator` implements it.

use std::cell::{Cell, RefCell};
use std::panic::Location;
use std::rc::Rc;

use glam::UVec3;

pub use crate::access::Space;

/// Where a thread is in its grid.
#[derive(Clone, Copy, Debug, Default)]
pub struct Position {
    /// Its index in its block.
    pub thread: UVec3,
    /// The size of a block.
    pub threads: UVec3,
    /// Its block's index.
    pub block: UVec3,
    /// The size of the grid, in blocks.
    pub blocks: UVec3,
}

/// What the lanes of a mask meet for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exchange {
    /// Nothing but to wait.
    Sync,
    /// To get a bit for each lane that gave `true`.
    Ballot(bool),
    /// To get another lane's value.
    Shuffle {
        /// Which of the four instructions it is.
        mode: u8,
        /// What this lane gives.
        value: u32,
        /// The lane that it reads.
        from: u32,
    },
}

/// A GPU, as the thread that is running sees it. It switches threads only where they wait.
pub trait Machine {
    /// Where the thread is.
    fn position(&self) -> Position;
    /// Reads memory.
    fn load(&self, space: Space, address: u64, bytes: &mut [u8]);
    /// Writes memory.
    fn store(&self, space: Space, address: u64, bytes: &[u8]);
    /// The address of the block's shared array that is declared at `site`.
    fn shared_array(&self, site: u64, bytes: usize) -> u32;
    /// The address of the block's dynamic shared memory.
    fn dynamic_shared(&self) -> u32;
    /// Waits for the rest of the block, and returns how many threads gave `true`.
    fn sync_threads(&self, vote: bool) -> u32;
    /// Waits for the lanes of `mask`, and returns the outcome.
    fn exchange(&self, mask: u32, exchange: Exchange) -> u32;
    /// The lanes that are at this call together.
    fn activemask(&self) -> u32;
    /// Lets others run before an atomic operation, as the thread may be waiting for one of them.
    fn poll(&self);
}

/// A place in a kernel's source.
pub type Site = &'static Location<'static>;

thread_local! {
    static MACHINE: RefCell<Option<Rc<dyn Machine>>> = const { RefCell::new(None) };
    static SITE: Cell<Site> = const { Cell::new(Location::caller()) };
}

/// Makes `machine` the one that kernel code on this host thread talks to.
pub fn install(machine: Option<Rc<dyn Machine>>) {
    MACHINE.set(machine);
}

/// Where the latest access, barrier or exchange on this host thread was called.
pub fn site() -> Site {
    SITE.get()
}

/// Sets [`site`], which a machine does for each thread that it resumes.
#[inline]
pub fn set_site(site: Site) {
    SITE.set(site);
}

pub(crate) fn with<R>(call: impl FnOnce(&dyn Machine) -> R) -> R {
    MACHINE.with_borrow(|machine| {
        call(machine.as_deref().expect("kernel code runs on a GPU or in the emulator"))
    })
}
