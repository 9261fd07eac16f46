//! Implements [`Machine`]: the GPU as seen by the running thread.

use std::cell::{Cell, RefCell, RefMut};
use std::{ptr, thread};

use corosensei::Yielder;
use oxel_std::machine::{self, Atomic, Collective, Exchange, Exposure, LaneWords, Machine};
use oxel_std::machine::{Position, Scope, Space};
use oxel_std::warp::WARP_SIZE;

use crate::RESIDENT_BLOCKS;
use crate::access::Checked;
use crate::block_state::BlockState;
use crate::fault::{self, raise};
use crate::memory::CheckedMemory;
use crate::position::{ThreadContext, ThreadId, unflatten};
use crate::race::{AccessKind, Order, RaceDetector};

/// A thread that rereads the same few addresses this many times without yielding is assumed to be
/// spinning until they change.
const MAX_REREADS: u32 = 1 << 22;

/// The reason why a thread yielded to the scheduler.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaitReason {
    Barrier { vote: bool },
    Exchange { mask: u32, exchange: Exchange },
    Gather { mask: u32, instruction: Collective },
    ActiveMask,
    Poll,
}

/// Suspends a thread's coroutine. The thread is resumed with the result of its wait.
pub type ThreadYielder = Yielder<u32, WaitReason>;

pub struct EmulatedGpu {
    pub global: RefCell<CheckedMemory>,
    blocks: [RefCell<BlockState>; RESIDENT_BLOCKS as usize],
    pub races: Option<RefCell<RaceDetector>>,
    /// A read of uninitialised memory, to report unless a race explains it.
    pub deferred_fault: RefCell<Option<String>>,
    clock: Cell<u64>,
    /// The currently running thread, as set by the scheduler.
    pub running: Cell<ThreadContext>,
    /// Whether any thread has changed memory or read a new address since the scheduler last cleared
    /// this flag.
    pub progress: Cell<bool>,
    /// The addresses that the running thread read most recently.
    recent_reads: Cell<[u64; 4]>,
    /// How many times in a row the running thread has reread one of those addresses.
    rereads: Cell<u32>,
    /// The yielder through which the running thread returns to the scheduler. Each thread sets its
    /// own.
    yielder: Cell<*const ThreadYielder>,
    /// Whether the host thread was already unwinding when it launched the kernel.
    host_was_unwinding: bool,
}

impl EmulatedGpu {
    pub fn new(global: CheckedMemory, races: Option<RaceDetector>) -> Self {
        Self {
            global: RefCell::new(global),
            blocks: Default::default(),
            races: races.map(RefCell::new),
            deferred_fault: RefCell::default(),
            clock: Cell::new(0),
            running: Cell::default(),
            progress: Cell::new(false),
            recent_reads: Cell::default(),
            rereads: Cell::new(0),
            yielder: Cell::new(ptr::null()),
            host_was_unwinding: thread::panicking(),
        }
    }

    /// Creates fresh, uninitialised shared memory for the block that is starting in `slot`.
    pub fn start_block(&self, slot: usize, threads: usize, dynamic_bytes: usize) -> Checked<()> {
        self.blocks[slot].replace(BlockState::new(dynamic_bytes)?);
        self.synchronise(|order| order.start_block(slot, threads));
        Ok(())
    }

    pub fn end_block(&self, ThreadId { slot, block, .. }: ThreadId) -> Checked<()> {
        if let Some(races) = &self.races {
            races.borrow_mut().end_block(slot, block);
        }
        self.blocks[slot].borrow_mut().memory.allocations().try_for_each(|each| each.end_launch())
    }

    /// Updates the happens-before order, if races are being detected.
    pub fn synchronise(&self, update: impl FnOnce(&mut Order)) {
        if let Some(races) = &self.races {
            update(&mut races.borrow_mut().order);
        }
    }

    pub fn finish_gather(&self, thread: ThreadId, lanes: u32) {
        self.blocks[thread.slot].borrow_mut().finish_gather(thread.rank, lanes);
    }

    #[inline]
    pub fn thread(&self) -> ThreadId {
        self.running.get().id
    }

    pub fn name_thread(&self, block: u32, rank: u32) -> String {
        let position = self.running.get().position;
        let (block, thread) =
            (unflatten(block, position.blocks), unflatten(rank, position.threads));
        fault::name_thread(Position { block, thread, ..position })
    }

    /// Runs `kernel` as the body of a thread's coroutine.
    pub fn run_thread(&self, yielder: &ThreadYielder, kernel: impl FnOnce()) {
        self.yielder.set(yielder);
        self.rereads.set(0);
        kernel();
    }

    /// Returns whether the running thread is running destructors after a fault in it or in another
    /// thread.
    ///
    /// The launch has already failed at that point. Yielding or raising a second fault would abort
    /// the process, so the thread continues as if it were the only one.
    fn is_unwinding(&self) -> bool {
        thread::panicking() && !self.host_was_unwinding
    }

    fn fault<T: Default>(&self, fault: String) -> T {
        if self.is_unwinding() { T::default() } else { raise(fault) }
    }

    /// Yields to the scheduler, and returns the result of the wait. The thread's own state is saved
    /// on its stack while other threads run.
    fn wait(&self, wait: WaitReason) -> u32 {
        if self.is_unwinding() {
            return if let WaitReason::Exchange {
                exchange: Exchange::Shuffle { value, .. }, ..
            } = wait
            {
                value
            } else {
                0
            };
        }
        let yielder = self.yielder.get();
        let recent_reads = self.recent_reads.get();
        let site = machine::site();
        // SAFETY: Only kernel code calls this, from within `run_thread`, which keeps the yielder
        // alive. Each thread restores its own pointer whenever it resumes, so the pointer belongs
        // to the running thread.
        let outcome = unsafe { &*yielder }.suspend(wait);
        self.yielder.set(yielder);
        self.recent_reads.set(recent_reads);
        self.rereads.set(0);
        machine::set_site(site);
        outcome
    }

    /// Returns the state of the running thread's block.
    #[inline]
    pub fn block(&self) -> RefMut<'_, BlockState> {
        self.blocks[self.thread().slot].borrow_mut()
    }

    fn is_in_mask(&self, mask: u32, lane: u32, role: &str) -> bool {
        mask & (1 << lane) != 0
            || self
                .fault(fault::here(format!("the mask {mask:#010x} must include {role} ({lane})")))
    }

    fn lane(&self) -> u32 {
        self.thread().rank % WARP_SIZE
    }

    /// Counts a read of `address` as progress if it is new. Returns whether the thread has been
    /// rereading the same few addresses for so long that it must be spinning.
    #[inline]
    fn is_spinning(&self, address: u64) -> bool {
        let recent_reads @ [a, b, c, _] = self.recent_reads.get();
        if recent_reads.contains(&address) {
            return self.rereads.replace(self.rereads.get() + 1) >= MAX_REREADS;
        }
        self.recent_reads.set([address, a, b, c]);
        self.note_progress();
        false
    }

    #[inline]
    fn load_as(&self, space: Space, address: u64, bytes: &mut [u8], kind: AccessKind) {
        self.read(space, address, bytes, kind).unwrap_or_else(|fault| self.fault(fault));
        if self.is_spinning(address) {
            let fault = "deadlock: this thread spins on a non-atomic load (use `atomic::load`)";
            self.fault::<()>(fault::here(fault.into()));
            bytes.fill(self.escape_byte());
        }
    }

    /// Returns what a spinning thread reads while it unwinds, when no other thread will end the
    /// spin. It alternates between all zeros and all ones: one of them opens a grid barrier or a
    /// lock.
    fn escape_byte(&self) -> u8 {
        if self.rereads.get().is_multiple_of(2) { 0 } else { u8::MAX }
    }

    fn note_progress(&self) {
        self.progress.set(true);
        self.rereads.set(0);
    }
}

impl Machine for EmulatedGpu {
    fn position(&self) -> Position {
        self.running.get().position
    }

    fn load(&self, space: Space, address: u64, bytes: &mut [u8]) {
        self.load_as(space, address, bytes, AccessKind::Read);
    }

    fn load_read_only(&self, address: u64, bytes: &mut [u8]) {
        self.load_as(Space::Global, address, bytes, AccessKind::ReadOnly);
    }

    fn load_racing(&self, address: u64, bytes: &mut [u8]) {
        self.load_as(Space::Global, address, bytes, AccessKind::Racing);
    }

    fn store(&self, space: Space, address: u64, bytes: &[u8]) {
        let written = self.write(space, address, bytes, AccessKind::Write);
        if written.unwrap_or_else(|fault| self.fault(fault)) {
            self.note_progress();
        }
    }

    unsafe fn atomic(&self, atomic: Atomic, update: &dyn Fn(u64, Space) -> Option<u64>) -> u64 {
        self.poll();
        // SAFETY: The caller guarantees that a pointer is valid for the access.
        let outcome = unsafe { self.update(atomic, update) };
        let (old, has_changed) = outcome.unwrap_or_else(|fault| self.fault(fault));
        if has_changed {
            self.note_progress();
        }
        let address = match atomic.address {
            machine::AtomicAddress::Handle(_, address) => address,
            machine::AtomicAddress::Pointer(pointer) => pointer.addr() as u64,
        };
        if self.is_spinning(address) { u64::from_le_bytes([self.escape_byte(); 8]) } else { old }
    }

    fn fence(&self, scope: Scope) {
        self.synchronise(|order| order.fence(self.thread(), scope));
    }

    fn expose(&self, space: Space, address: u64, bytes: usize, usage: Exposure) -> *mut u8 {
        // The caller dereferences the pointer, so this cannot carry on even while unwinding.
        self.pointer(space, address, bytes, usage).unwrap_or_else(raise)
    }

    fn copy_async(&self, destination: u32, source: u64, bytes: usize) {
        match self.start_copy(destination, source, bytes) {
            Ok(copy) => self.block().add_copy(self.thread().rank, copy),
            Err(fault) => self.fault(fault),
        }
        self.note_progress();
    }

    fn commit_copies(&self) {
        self.block().commit_copies(self.thread().rank);
    }

    fn wait_for_copies(&self, pending: usize) {
        let copies = self.block().take_copies(self.thread().rank, pending);
        for copy in copies {
            self.finish_copy(&copy).unwrap_or_else(|fault| self.fault(fault));
        }
    }

    fn clock(&self) -> u64 {
        self.clock.replace(self.clock.get() + 1)
    }

    fn shared_array(&self, site: u64, bytes: usize) -> u32 {
        let address = self.block().array(site, bytes);
        address.unwrap_or_else(|fault| self.fault(fault::here(fault)))
    }

    fn dynamic_shared(&self) -> u32 {
        self.block().dynamic
    }

    fn sync_threads(&self, vote: bool) -> u32 {
        self.wait(WaitReason::Barrier { vote })
    }

    fn exchange(&self, mask: u32, exchange: Exchange) -> u32 {
        let lane = self.lane();
        let source = if let Exchange::Shuffle { from, .. } = exchange { from } else { lane };
        let is_valid = self.is_in_mask(mask, lane, "the calling lane")
            && self.is_in_mask(mask, source, "the source lane");
        if is_valid { self.wait(WaitReason::Exchange { mask, exchange }) } else { 0 }
    }

    fn gather(
        &self,
        mask: u32,
        instruction: Collective,
        own: LaneWords,
    ) -> [Option<LaneWords>; 32] {
        if !self.is_in_mask(mask, self.lane(), "the calling lane") || self.is_unwinding() {
            return [Some(own); 32];
        }
        let rank = self.thread().rank;
        self.block().offer(rank, own);
        let arrived = self.wait(WaitReason::Gather { mask, instruction });
        self.block().gathered(rank, arrived)
    }

    fn activemask(&self) -> u32 {
        self.wait(WaitReason::ActiveMask)
    }

    fn poll(&self) {
        self.wait(WaitReason::Poll);
    }
}
