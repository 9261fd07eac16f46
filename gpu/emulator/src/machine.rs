//! The GPU as a running thread sees it.

use std::cell::{Cell, RefCell, RefMut};
use std::collections::HashMap;
use std::{panic, ptr};

use corosensei::Yielder;
use oxel_std::machine::{Machine, Position, Space};

use crate::memory::Memory;

/// What a thread stopped for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    Barrier,
    Shuffle { mask: u32, value: u32, from: u32 },
    Poll,
}

/// A thread is resumed with its shuffle's result.
pub type Switch = Yielder<u32, Wait>;

pub struct Gpu {
    pub global: RefCell<Memory>,
    shared: Vec<RefCell<Memory>>,
    arrays: RefCell<HashMap<(u32, u64), u32>>,
    /// The thread that is running. The scheduler sets it.
    pub position: Cell<Position>,
    /// That thread's way back to the scheduler. The thread sets it.
    switch: Cell<*const Switch>,
}

impl Gpu {
    pub fn new(global: Memory, blocks: u32, threads: u32) -> Self {
        Self {
            global: RefCell::new(global),
            shared: (0..blocks).map(|_| RefCell::new(Memory::shared())).collect(),
            arrays: RefCell::default(),
            position: Cell::new(Position { thread: 0, threads, block: 0, blocks }),
            switch: Cell::new(ptr::null()),
        }
    }

    /// The body of a thread's coroutine.
    pub fn run_thread(&self, switch: &Switch, kernel: impl FnOnce()) {
        self.switch.set(switch);
        kernel();
    }

    fn wait(&self, wait: Wait) -> u32 {
        let switch = self.switch.get();
        // SAFETY: Only kernel code calls this, from within `run_thread`, which keeps the switch alive.
        // Each thread sets its own again whenever it takes over.
        let answer = unsafe { &*switch }.suspend(wait);
        self.switch.set(switch);
        answer
    }

    fn memory(&self, space: Space) -> RefMut<'_, Memory> {
        match space {
            Space::Global => self.global.borrow_mut(),
            Space::Shared => self.shared[self.position.get().block as usize].borrow_mut(),
        }
    }
}

/// Ends the thread, as a panic does but without printing.
fn fault(message: String) {
    panic::resume_unwind(Box::new(message))
}

impl Machine for Gpu {
    fn position(&self) -> Position {
        self.position.get()
    }

    fn load(&self, space: Space, address: u64, bytes: &mut [u8]) {
        self.memory(space).load(address, bytes).unwrap_or_else(fault);
    }

    fn store(&self, space: Space, address: u64, bytes: &[u8]) {
        self.memory(space).store(address, bytes).unwrap_or_else(fault);
    }

    fn declare_shared(&self, site: u64, bytes: usize) -> u32 {
        let mut arrays = self.arrays.borrow_mut();
        let array = arrays.entry((self.position.get().block, site));
        *array.or_insert_with(|| self.memory(Space::Shared).alloc(bytes) as u32)
    }

    fn sync_threads(&self) {
        self.wait(Wait::Barrier);
    }

    fn shuffle(&self, mask: u32, value: u32, from: u32) -> u32 {
        let lane = oxel_std::warp::lane_id();
        if (mask >> lane) & (mask >> from) & 1 == 0 {
            fault(format!(
                "a shuffle's mask {mask:#010x} lacks lane {lane} or its source, lane {from}"
            ));
        }
        self.wait(Wait::Shuffle { mask, value, from })
    }

    fn poll(&self) {
        self.wait(Wait::Poll);
    }
}
