//! The GPU as a running thread sees it.

use std::cell::{Cell, RefCell, RefMut};
use std::collections::HashMap;
use std::{ptr, thread};

use corosensei::Yielder;
use oxel_std::machine::{self, Exchange, Machine, Position, Space};

use crate::fault::raise;
use crate::memory::Memory;
use crate::{RESIDENT_BLOCKS, SHARED_BYTES};

/// What a kernel's shared arrays may come to, on any card.
const ARRAY_BYTES: usize = 48 << 10;
/// A thread that reads the same few places this often, with no pause, waits for them to change.
const SPIN_READS: u32 = 1 << 22;

/// What a thread stopped for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    Barrier { vote: bool },
    Exchange { mask: u32, exchange: Exchange },
    ActiveMask,
    Poll,
}

/// A thread is resumed with the outcome of its wait.
pub type Switch = Yielder<u32, Wait>;

pub struct Gpu {
    pub global: RefCell<Memory>,
    /// One for each block that is resident.
    shared: [RefCell<SharedMemory>; RESIDENT_BLOCKS as usize],
    /// The thread that is running. The scheduler sets it.
    pub running: Cell<Running>,
    /// Whether a thread has changed memory or read a new place since the scheduler cleared this.
    pub progress: Cell<bool>,
    /// The last places that the running thread read, and how often it has only read them again.
    recent: Cell<[u64; 4]>,
    rereads: Cell<u32>,
    /// That thread's way back to the scheduler. The thread sets it.
    switch: Cell<*const Switch>,
    /// Whether the host's thread was already unwinding when it launched the kernel.
    host_was_unwinding: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Running {
    pub position: Position,
    /// Which of the resident blocks it is in.
    pub slot: usize,
}

#[derive(Default)]
struct SharedMemory {
    memory: Memory,
    dynamic: u32,
    /// By the site of each one's declaration.
    arrays: HashMap<u64, u32>,
    /// The bytes that further arrays may have.
    room: usize,
}

impl Gpu {
    pub fn new(global: Memory) -> Self {
        Self {
            global: RefCell::new(global),
            shared: Default::default(),
            running: Cell::default(),
            progress: Cell::new(false),
            recent: Cell::default(),
            rereads: Cell::new(0),
            switch: Cell::new(ptr::null()),
            host_was_unwinding: thread::panicking(),
        }
    }

    /// Gives the block that starts in `slot` unwritten shared memory.
    pub fn reset_shared(&self, slot: usize, dynamic_bytes: usize) -> Result<(), String> {
        let mut memory = Memory::shared();
        let dynamic = memory.alloc(dynamic_bytes)? as u32;
        let room = ARRAY_BYTES.min(SHARED_BYTES - dynamic_bytes);
        self.shared[slot].replace(SharedMemory { memory, dynamic, arrays: HashMap::new(), room });
        Ok(())
    }

    /// The body of a thread's coroutine.
    pub fn run_thread(&self, switch: &Switch, kernel: impl FnOnce()) {
        self.switch.set(switch);
        self.rereads.set(0);
        kernel();
    }

    /// Whether the running thread is dropping its values, after a fault in it or in another.
    ///
    /// The launch has failed by then. Waiting or raising a second fault would abort the process, so
    /// the thread carries on as if it were alone.
    fn is_unwinding(&self) -> bool {
        thread::panicking() && !self.host_was_unwinding
    }

    fn fault<T: Default>(&self, fault: String) -> T {
        if self.is_unwinding() { T::default() } else { raise(fault) }
    }

    /// The thread's own state waits on its stack while others run.
    fn wait(&self, wait: Wait) -> u32 {
        if self.is_unwinding() {
            return if let Wait::Exchange { exchange: Exchange::Shuffle { value, .. }, .. } = wait {
                value
            } else {
                0
            };
        }
        let (switch, recent, site) = (self.switch.get(), self.recent.get(), machine::site());
        // SAFETY: Only kernel code calls this, from within `run_thread`, which keeps the switch
        // alive. Each thread sets its own again whenever it takes over.
        let outcome = unsafe { &*switch }.suspend(wait);
        self.switch.set(switch);
        self.recent.set(recent);
        self.rereads.set(0);
        machine::set_site(site);
        outcome
    }

    fn shared(&self) -> RefMut<'_, SharedMemory> {
        self.shared[self.running.get().slot].borrow_mut()
    }

    fn memory(&self, space: Space) -> RefMut<'_, Memory> {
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

impl Machine for Gpu {
    fn position(&self) -> Position {
        self.running.get().position
    }

    fn load(&self, space: Space, address: u64, bytes: &mut [u8]) {
        self.memory(space).load(address, bytes).unwrap_or_else(|fault| self.fault(fault));
        let recent @ [a, b, c, _] = self.recent.get();
        if !recent.contains(&address) {
            self.recent.set([address, a, b, c]);
            self.note_progress();
        } else if self.rereads.replace(self.rereads.get() + 1) >= SPIN_READS {
            self.fault::<()>(
                "deadlock: it waits on a plain load, which needs to be `atomic::load`".into(),
            );
            // No other thread will end the wait of one that is unwinding. One of these two values
            // opens the grid barrier, or a lock.
            bytes.fill(if self.rereads.get().is_multiple_of(2) { 0 } else { u8::MAX });
        }
    }

    fn store(&self, space: Space, address: u64, bytes: &[u8]) {
        if self.memory(space).store(address, bytes).unwrap_or_else(|fault| self.fault(fault)) {
            self.note_progress();
        }
    }

    fn shared_array(&self, site: u64, bytes: usize) -> u32 {
        let SharedMemory { memory, arrays, room, .. } = &mut *self.shared();
        *arrays.entry(site).or_insert_with(|| {
            *room = room.checked_sub(bytes.next_multiple_of(16)).unwrap_or_else(|| {
                self.fault(format!(
                    "a shared array of {bytes} bytes does not fit the {room} that are left"
                ))
            });
            memory.alloc(bytes).unwrap_or_else(|fault| self.fault(fault)) as u32
        })
    }

    fn dynamic_shared(&self) -> u32 {
        self.shared().dynamic
    }

    fn sync_threads(&self, vote: bool) -> u32 {
        self.wait(Wait::Barrier { vote })
    }

    fn exchange(&self, mask: u32, exchange: Exchange) -> u32 {
        let lane = oxel_std::warp::lane_id();
        let source = if let Exchange::Shuffle { from, .. } = exchange { from } else { lane };
        for (lane, role) in [(lane, "its own lane"), (source, "the lane that it reads")] {
            if mask & (1 << lane) == 0 {
                return self.fault(format!("the mask {mask:#010x} lacks {role}, {lane}"));
            }
        }
        self.wait(Wait::Exchange { mask, exchange })
    }

    fn activemask(&self) -> u32 {
        self.wait(Wait::ActiveMask)
    }

    fn poll(&self) {
        self.wait(Wait::Poll);
    }
}
