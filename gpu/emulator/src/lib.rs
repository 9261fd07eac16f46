//! Runs the source of `oxel-std` kernels on the CPU, a coroutine for each GPU thread.
//!
//! An access that is out of bounds or misaligned, a read of memory that nothing wrote, a barrier
//! that some threads skip, a deadlock and a panic each fail the launch, and name the kernel, block
//! and thread. Blocks and warps run in a seeded order, each as far as it can go, so a missing barrier
//! shows as well.

mod machine;
mod memory;
mod scheduler;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use oxel_std::Grid;
use oxel_std::launch::{Error, Function, Kernel, Result, Stream};

use crate::memory::Memory;

/// Enough that blocks must wait for each other, and odd so that work does not divide evenly.
const RESIDENT_BLOCKS: u32 = 3;

/// An emulated GPU. It does each piece of work at once, so it is its own one [`Stream`].
#[derive(Clone)]
pub struct Emulator(Arc<Mutex<State>>);

struct State {
    memory: Memory,
    order: fastrand::Rng,
}

impl Emulator {
    /// A device whose order of blocks and warps follows from `seed`.
    pub fn new(seed: u64) -> Self {
        let state = State { memory: Memory::global(), order: fastrand::Rng::with_seed(seed) };
        Self(Arc::new(Mutex::new(state)))
    }

    /// Whether both are clones of one device.
    pub fn same_device(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Stream for Emulator {
    fn alloc(&self, bytes: u64) -> Result<u64> {
        Ok(self.state().memory.alloc(bytes as usize))
    }

    unsafe fn free(&self, address: u64) {
        self.state().memory.free(address);
    }

    unsafe fn write(&self, address: u64, bytes: &[u8]) -> Result<()> {
        self.state().memory.write(address, bytes).map_err(Error)
    }

    unsafe fn read(&self, address: u64, bytes: &mut [u8]) -> Result<()> {
        self.state().memory.read(address, bytes).map(drop).map_err(Error)
    }

    fn synchronize(&self) -> Result<()> {
        Ok(())
    }

    fn load<K: Kernel>(&self, _ptx: &'static str) -> Result<Function> {
        Ok(Function { handle: 0, resident_blocks: RESIDENT_BLOCKS })
    }

    unsafe fn launch<K: Kernel>(
        &self,
        _: Function,
        blocks: u32,
        grid: Grid,
        args: K::Args,
    ) -> Result<()> {
        let state = &mut *self.state();
        // SAFETY: The caller upholds the kernel's contract.
        let thread = move || unsafe { K::run_thread(grid, args) };
        scheduler::run(&mut state.memory, &mut state.order, blocks, K::THREADS, thread)
            .map_err(|fault| Error(format!("kernel `{}`, {fault}", K::NAME)))
    }
}
