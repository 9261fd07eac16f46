//! Runs the source of `oxel-std` kernels on the CPU, with one coroutine per GPU thread.
//!
//! Each of these faults fails the launch, with an error that names the kernel, the block, the
//! thread and the source line:
//!
//! - a data race, on any seed, with the threads and lines of both accesses;
//! - an out-of-bounds or misaligned access, or a read of uninitialised memory;
//! - an access to a freed buffer, to another emulator's buffer, or to the destination of an
//!   unfinished asynchronous copy;
//! - a write to memory that the launch reads with `load_read_only` or takes as a slice;
//! - a barrier that some threads skip, or a warp shuffle, vote or barrier with a wrong mask;
//! - a deadlock, or a loop that spins on a non-atomic load;
//! - a panic.
//!
//! The emulator does not see accesses through raw pointers or to statics, except atomic ones. It
//! only checks afterwards that nothing was written just outside an allocation. Blocks, warps and
//! lanes run in a seeded random order, and each runs until it has to wait, so a race among such
//! accesses usually gives a wrong result on some seeds.
//!
//! The emulated device has the limits of the oldest supported GPU, and three blocks can be resident
//! at once. An infinite loop that does not spin on memory runs forever, as it does on a GPU.

mod access;
mod allocation;
mod block;
mod block_state;
mod fault;
mod machine;
mod memory;
mod position;
mod race;
mod scheduler;
mod statics;
mod warp;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use oxel_std::glam::UVec3;
use oxel_std::launch::{Block, Error, Function, Kernel, Result, Stream};
use oxel_std::machine::Space;

use crate::memory::CheckedMemory;

/// The number of blocks that are resident at once. It is large enough that blocks must wait for
/// each other, and odd so that work does not divide evenly.
const RESIDENT_BLOCKS: u32 = 3;
/// The maximum shared memory per block on sm_75.
const MAX_SHARED_BYTES: usize = 64 << 10;

/// An emulated GPU. It runs all work synchronously, so the device also acts as its only [`Stream`].
#[derive(Clone)]
pub struct Emulator(Arc<Mutex<DeviceState>>);

struct DeviceState {
    memory: CheckedMemory,
    rng: fastrand::Rng,
    detects_races: bool,
}

impl Emulator {
    /// Creates a device. `seed` determines the order in which blocks, warps and lanes run.
    pub fn new(seed: u64) -> Self {
        let memory = CheckedMemory::new(Space::Global);
        let rng = fastrand::Rng::with_seed(seed);
        Self(Arc::new(Mutex::new(DeviceState { memory, rng, detects_races: true })))
    }

    /// Turns race detection off for this device, which saves time and memory.
    pub fn without_race_detection(self) -> Self {
        self.state().detects_races = false;
        self
    }

    /// Returns whether `self` and `other` are clones of the same device.
    pub fn same_device(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    fn state(&self) -> MutexGuard<'_, DeviceState> {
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
        let memory = &mut self.state().memory;
        let located = memory.locate(address, bytes.len()).map_err(Error)?;
        memory.allocation(&located).write(located.bytes.start, bytes);
        Ok(())
    }

    unsafe fn read(&self, address: u64, bytes: &mut [u8]) -> Result<()> {
        let memory = &mut self.state().memory;
        let located = memory.locate(address, bytes.len()).map_err(Error)?;
        memory.allocation(&located).read(located.bytes.start, bytes);
        Ok(())
    }

    fn is_same_queue(&self, other: &Self) -> bool {
        self.same_device(other)
    }

    fn synchronize(&self) -> Result<()> {
        Ok(())
    }

    fn load<K: Kernel>(&self, _ptx: &'static str, block: Block) -> Result<Function> {
        let fits = block.shared_bytes as usize <= MAX_SHARED_BYTES;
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
        // SAFETY: The caller of `launch` guarantees that the arguments meet the kernel's safety
        // requirements.
        let thread = std::rc::Rc::new(move || unsafe { K::run_thread::<Self>(grid, args) });
        scheduler::run(state, blocks, function.block, grid.into(), thread)
            .map_err(|fault| Error(format!("kernel `{}`, {fault}", K::NAME)))
    }
}
