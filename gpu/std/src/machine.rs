//! The interface through which kernel code runs on the host. `oxel-emulator` implements it.

use std::cell::{Cell, RefCell};
use std::panic::Location;
use std::rc::Rc;
use std::sync::atomic::Ordering;

use glam::UVec3;

pub use crate::access::Space;
pub use crate::atomic::sealed::Scope;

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

/// A warp-level instruction in which each lane sees the words of all the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Collective {
    /// `match.any.sync`.
    Match,
    /// `mma.sync`.
    MultiplyAdd,
    /// `ldmatrix.sync`.
    LoadMatrices,
}

/// What one lane contributes to a [`Collective`].
pub type LaneWords = [u32; 6];

/// An atomic operation, apart from its arithmetic.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Atomic {
    /// The memory that the operation accesses.
    pub address: AtomicAddress,
    /// The size of the value: 4 or 8 bytes.
    pub bytes: usize,
    /// The threads for which the operation is atomic.
    pub scope: Scope,
    /// The memory ordering.
    pub order: Ordering,
    /// Whether the operation reads the old value. Only a store does not.
    pub reads: bool,
}

/// The memory that an [`Atomic`] operation accesses.
#[derive(Clone, Copy, Debug)]
pub enum AtomicAddress {
    /// The address in a `Global` or a `Shared`.
    Handle(Space, u64),
    /// A host pointer, which came from [`Machine::expose`] or points to a static.
    Pointer(*mut u8),
}

/// What a kernel will do with the pointer that [`Machine::expose`] returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Exposure {
    /// Read the bytes now.
    Read,
    /// Write the bytes now.
    Write,
    /// Read the bytes at any time in the launch, which must never write them.
    Slice,
    /// Read any part of the allocation, at any time.
    ConstPointer,
    /// Read or write any part of the allocation, at any time.
    MutPointer,
}

/// A `static mut` with `#[address_space(shared)]`. The machine must give each block its own
/// contents.
#[derive(Debug)]
pub struct SharedStatic {
    start: *mut u8,
    bytes: usize,
}

// SAFETY: The struct only holds the address, and never accesses it.
unsafe impl Sync for SharedStatic {}

inventory::collect!(SharedStatic);

impl SharedStatic {
    /// Describes the static at `address`.
    ///
    /// # Safety
    /// It must be a `static mut` that only kernels access.
    pub const unsafe fn new<T>(address: *mut T) -> Self {
        Self { start: address.cast(), bytes: size_of::<T>() }
    }

    /// Returns the memory of every such static in the program.
    pub fn all() -> impl Iterator<Item = *mut [u8]> {
        let statics = inventory::iter::<Self>();
        statics.map(|each| std::ptr::slice_from_raw_parts_mut(each.start, each.bytes))
    }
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

    /// Fills `bytes` from global memory that the launch never writes.
    fn load_read_only(&self, address: u64, bytes: &mut [u8]) {
        self.load(Space::Global, address, bytes);
    }

    /// Fills `bytes` from global memory that another thread may be writing.
    fn load_racing(&self, address: u64, bytes: &mut [u8]) {
        self.load(Space::Global, address, bytes);
    }

    /// Performs an atomic operation, and returns the old value's bits. `update` maps those bits and
    /// their memory space to the bits to store, if any.
    ///
    /// # Safety
    /// A pointer must be valid for the access.
    unsafe fn atomic(&self, atomic: Atomic, update: &dyn Fn(u64, Space) -> Option<u64>) -> u64 {
        let AtomicAddress::Handle(space, address) = atomic.address else {
            unsupported("atomic operations through pointers")
        };
        self.poll();
        let mut old = [0; 8];
        if atomic.reads {
            self.load(space, address, &mut old[..atomic.bytes]);
        }
        if let Some(new) = update(u64::from_le_bytes(old), space) {
            self.store(space, address, &new.to_le_bytes()[..atomic.bytes]);
        }
        u64::from_le_bytes(old)
    }

    /// Orders the running thread's earlier accesses before its later ones, as seen within `scope`.
    fn fence(&self, _scope: Scope) {}

    /// Returns a host pointer to `bytes` bytes at `address`. Kernels dereference it, so they are
    /// sound only on a machine that returns a pointer which is valid until the launch ends.
    fn expose(&self, _space: Space, _address: u64, _bytes: usize, _use: Exposure) -> *mut u8 {
        unsupported("slices, views or pointers")
    }

    /// Waits for the lanes in `mask`, and returns the words of each one that has not exited.
    fn gather(
        &self,
        _mask: u32,
        _instruction: Collective,
        _: LaneWords,
    ) -> [Option<LaneWords>; 32] {
        unsupported("matches or matrix instructions")
    }

    /// Starts copying `bytes` bytes, at most 16, from global to shared memory.
    fn copy_async(&self, destination: u32, source: u64, bytes: usize) {
        let value = &mut [0; 16][..bytes];
        self.load(Space::Global, source, value);
        self.store(Space::Shared, destination.into(), value);
    }

    /// Makes a group of the copies that the running thread has started since its last commit.
    fn commit_copies(&self) {}

    /// Completes the running thread's groups of copies, except for the latest `pending`.
    fn wait_for_copies(&self, _pending: usize) {}

    /// Returns a counter that grows with time.
    fn clock(&self) -> u64 {
        unsupported("the clock")
    }
}

fn unsupported(feature: &str) -> ! {
    panic!("this machine does not support {feature}")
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

/// Returns whether this host thread is running a kernel.
pub fn is_installed() -> bool {
    MACHINE.with_borrow(Option::is_some)
}

pub(crate) fn with<R>(call: impl FnOnce(&dyn Machine) -> R) -> R {
    MACHINE.with_borrow(|machine| {
        call(machine.as_deref().expect("kernel code must run on a GPU or in the emulator"))
    })
}
