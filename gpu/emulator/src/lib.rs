//! Runs the source of `oxel-std` kernels on the CPU, a coroutine for each GPU thread.
//!
//! Each of these fails the launch, and names the kernel, the block, the thread and the source line:
//!
//! - an access that is out of bounds or misaligned, or a read of memory that nothing wrote;
//! - a barrier that some threads skip, or an exchange in a warp with a wrong mask;
//! - a deadlock, or a loop that waits on a plain load;
//! - a panic.
//!
//! Blocks, warps and lanes run in a seeded order, each as far as it can go. So a missing barrier
//! shows too, as a read of unwritten memory or as a wrong result. Try a few seeds.
//!
//! The device has the limits of the oldest card, and holds three blocks at once. It keeps every
//! access in order, so it cannot show a missing fence or too weak an `Ordering`. A loop that
//! never ends and waits on no memory runs for ever, as it does on a GPU.

mod block;
mod fault;
mod machine;
mod memory;
mod scheduler;
mod warp;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use oxel_std::glam::UVec3;
use oxel_std::launch::{Block, Error, Function, Kernel, Result, Stream};

use crate::memory::Memory;

/// Enough that blocks must wait for each other, and odd so that work does not divide evenly.
const RESIDENT_BLOCKS: u32 = 3;
/// The shared memory that a block can have on sm_75.
const SHARED_BYTES: usize = 64 << 10;

/// An emulated GPU. It does each piece of work at once, so it is its own one [`Stream`].
#[derive(Clone)]
pub struct Emulator(Arc<Mutex<State>>);

struct State {
    memory: Memory,
    order: fastrand::Rng,
}

impl Emulator {
    /// A device whose order of blocks, warps and lanes follows from `seed`.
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
        self.state().memory.alloc(bytes as usize).map_err(Error)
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

    fn load<K: Kernel>(&self, _ptx: &'static str, block: Block) -> Result<Function> {
        let fits = block.shared_bytes as usize <= SHARED_BYTES;
        Ok(Function { handle: 0, block, resident_blocks: if fits { RESIDENT_BLOCKS } else { 0 } })
    }

    unsafe fn launch<K: Kernel>(
        &self,
        function: Function,
        blocks: UVec3,
        grid: K::Grid,
        args: K::Args,
    ) -> Result<()> {
        let state = &mut *self.state();
        // SAFETY: The caller upholds the kernel's contract.
        let thread = std::rc::Rc::new(move || unsafe { K::run_thread::<Self>(grid, args) });
        scheduler::run(&mut state.memory, &mut state.order, blocks, function.block, thread)
            .map_err(|fault| Error(format!("kernel `{}`, {fault}", K::NAME)))
    }
}
