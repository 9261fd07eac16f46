//! What a kernel needs from whatever runs it on the host. `oxel-emulator` implements it.

use std::cell::RefCell;
use std::rc::Rc;

/// A kind of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    /// The device's.
    Global,
    /// The block's.
    Shared,
}

/// Where a thread is in its grid.
#[derive(Clone, Copy, Debug)]
pub struct Position {
    /// Its index in its block.
    pub thread: u32,
    /// The size of a block.
    pub threads: u32,
    /// Its block's index.
    pub block: u32,
    /// The size of the grid, in blocks.
    pub blocks: u32,
}

/// A GPU, as the thread that is running sees it.
pub trait Machine {
    /// Where the thread is.
    fn position(&self) -> Position;
    /// Reads memory.
    fn load(&self, space: Space, address: u64, bytes: &mut [u8]);
    /// Writes memory.
    fn store(&self, space: Space, address: u64, bytes: &[u8]);
    /// The address of the block's shared array that is declared at `site`.
    fn declare_shared(&self, site: u64, bytes: usize) -> u32;
    /// Waits for the rest of the block.
    fn sync_threads(&self);
    /// Waits for the lanes of `mask`, and returns the value that lane `from` gave.
    fn shuffle(&self, mask: u32, value: u32, from: u32) -> u32;
    /// Lets others run, as the thread may be waiting for one of them to write.
    fn poll(&self);
}

thread_local! {
    static MACHINE: RefCell<Option<Rc<dyn Machine>>> = const { RefCell::new(None) };
}

/// Makes `machine` the one that kernel code on this host thread talks to.
pub fn install(machine: Option<Rc<dyn Machine>>) {
    MACHINE.set(machine);
}

pub(crate) fn with<R>(call: impl FnOnce(&dyn Machine) -> R) -> R {
    MACHINE.with_borrow(|machine| {
        call(machine.as_deref().expect("kernel code runs on a GPU or in the emulator"))
    })
}
