//! Implements [`Machine`]: the GPU as seen by the running thread.

use std::cell::{Cell, RefCell, RefMut};
use std::collections::HashMap;
use std::{ptr, thread};

use corosensei::Yielder;
use oxel_std::machine::{self, Exchange, Machine, Position, Space};

use crate::fault::raise;
use crate::memory::CheckedMemory;
use crate::{MAX_SHARED_BYTES, RESIDENT_BLOCKS};

/// The maximum total size of a kernel's shared arrays, on any GPU.
const MAX_ARRAY_BYTES: usize = 48 << 10;
/// A thread that rereads the same few addresses this many times without yielding is assumed to be
/// spinning until they change.
const MAX_REREADS: u32 = 1 << 22;

/// The reason why a thread yielded to the scheduler.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaitReason {
    Barrier { vote: bool },
    Exchange { mask: u32, exchange: Exchange },
    ActiveMask,
    Poll,
}

/// Suspends a thread's coroutine. The thread is resumed with the result of its wait.
pub type ThreadYielder = Yielder<u32, WaitReason>;

pub struct EmulatedGpu {
    pub global: RefCell<CheckedMemory>,
    /// The shared memory of each resident block.
    shared: [RefCell<SharedMemory>; RESIDENT_BLOCKS as usize],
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

#[derive(Clone, Copy, Default)]
pub struct ThreadContext {
    pub position: Position,
    /// The index of the thread's block among the resident blocks.
    pub slot: usize,
}

#[derive(Default)]
struct SharedMemory {
    memory: CheckedMemory,
    dynamic: u32,
    /// The address of each shared array, keyed by the ID of its declaration.
    arrays: HashMap<u64, u32>,
    /// The number of bytes still available for more arrays.
    free_bytes: usize,
}

impl EmulatedGpu {
    pub fn new(global: CheckedMemory) -> Self {
        Self {
            global: RefCell::new(global),
            shared: Default::default(),
            running: Cell::default(),
            progress: Cell::new(false),
            recent_reads: Cell::default(),
            rereads: Cell::new(0),
            yielder: Cell::new(ptr::null()),
            host_was_unwinding: thread::panicking(),
        }
    }

    /// Creates fresh, uninitialised shared memory for the block that is starting in `slot`.
    pub fn reset_shared(&self, slot: usize, dynamic_bytes: usize) -> Result<(), String> {
        let mut memory = CheckedMemory::shared();
        let dynamic = memory.alloc(dynamic_bytes)? as u32;
        let free_bytes = MAX_ARRAY_BYTES.min(MAX_SHARED_BYTES - dynamic_bytes);
        self.shared[slot].replace(SharedMemory {
            memory,
            dynamic,
            arrays: HashMap::new(),
            free_bytes,
        });
        Ok(())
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

    fn shared(&self) -> RefMut<'_, SharedMemory> {
        self.shared[self.running.get().slot].borrow_mut()
    }

    fn memory(&self, space: Space) -> RefMut<'_, CheckedMemory> {
        match space {
            Space::Global => self.global.borrow_mut(),
            Space::Shared => RefMut::map(self.shared(), |shared| &mut shared.memory),
        }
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
        self.memory(space).load(address, bytes).unwrap_or_else(|fault| self.fault(fault));
        let recent_reads @ [a, b, c, _] = self.recent_reads.get();
        if !recent_reads.contains(&address) {
            self.recent_reads.set([address, a, b, c]);
            self.note_progress();
        } else if self.rereads.replace(self.rereads.get() + 1) >= MAX_REREADS {
            self.fault::<()>(
                "deadlock: this thread spins on a non-atomic load (use `atomic::load`)".into(),
            );
            // This is reached only while unwinding, when no other thread will end the spin.
            // Alternate between all zeros and all ones: one of them opens a grid barrier or a lock.
            bytes.fill(if self.rereads.get().is_multiple_of(2) { 0 } else { u8::MAX });
        }
    }

    fn store(&self, space: Space, address: u64, bytes: &[u8]) {
        if self.memory(space).store(address, bytes).unwrap_or_else(|fault| self.fault(fault)) {
            self.note_progress();
        }
    }

    fn shared_array(&self, site: u64, bytes: usize) -> u32 {
        let SharedMemory { memory, arrays, free_bytes, .. } = &mut *self.shared();
        *arrays.entry(site).or_insert_with(|| {
            *free_bytes = free_bytes.checked_sub(bytes.next_multiple_of(16)).unwrap_or_else(|| {
                self.fault(format!(
                    "a shared array of {bytes} bytes does not fit in the remaining {free_bytes} \
                     bytes of shared memory"
                ))
            });
            memory.alloc(bytes).unwrap_or_else(|fault| self.fault(fault)) as u32
        })
    }

    fn dynamic_shared(&self) -> u32 {
        self.shared().dynamic
    }

    fn sync_threads(&self, vote: bool) -> u32 {
        self.wait(WaitReason::Barrier { vote })
    }

    fn exchange(&self, mask: u32, exchange: Exchange) -> u32 {
        let lane = oxel_std::warp::lane_id();
        let source = if let Exchange::Shuffle { from, .. } = exchange { from } else { lane };
        for (lane, role) in [(lane, "the calling lane"), (source, "the source lane")] {
            if mask & (1 << lane) == 0 {
                return self.fault(format!("the mask {mask:#010x} must include {role} ({lane})"));
            }
        }
        self.wait(WaitReason::Exchange { mask, exchange })
    }

    fn activemask(&self) -> u32 {
        self.wait(WaitReason::ActiveMask)
    }

    fn poll(&self) {
        self.wait(WaitReason::Poll);
    }
}
