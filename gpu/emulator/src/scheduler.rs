//! Runs a grid: decides which blocks are resident and which of them runs next.

use std::mem;
use std::rc::Rc;
use std::sync::{Mutex, PoisonError};

use corosensei::Coroutine;
use corosensei::stack::DefaultStack;
use fastrand::Rng;
use oxel_std::Grid;
use oxel_std::glam::UVec3;
use oxel_std::launch::Block;
use oxel_std::machine::{self, Position, Space};

use crate::machine::EmulatedGpu;
use crate::memory::CheckedMemory;
use crate::position::{ThreadContext, ThreadId, unflatten};
use crate::race::RaceDetector;
use crate::statics::SharedStatics;
use crate::warp::{Thread, ThreadState};
use crate::{DeviceState, RESIDENT_BLOCKS, block};

/// The stack size of each thread: enough for an unoptimised kernel, and for a panic to print its
/// backtrace.
const STACK_BYTES: usize = 1 << 20;
/// A deadlock is reported after this many rounds in which no thread exits, changes memory or reads
/// a new address.
const MAX_IDLE_ROUNDS: u32 = 10_000;
/// The maximum number of blocks in a grid. More would take hours to emulate.
const MAX_BLOCKS: u64 = 1 << 26;

/// The pool of coroutine stacks. Stacks are slow to map, and a process has a limited number of
/// mappings, so all launches share this pool and hold its lock while they run.
static STACKS: Mutex<Vec<DefaultStack>> = Mutex::new(Vec::new());

/// Runs `kernel` once for each thread of a grid.
pub fn run(
    DeviceState { memory, rng, detects_races }: &mut DeviceState,
    blocks: UVec3,
    block_config: Block,
    grid: Option<Grid>,
    kernel: Rc<dyn Fn()>,
) -> Result<(), String> {
    let count = blocks.to_array().map(u64::from).into_iter().product::<u64>();
    if count > MAX_BLOCKS {
        return Err(format!("cannot emulate {count} blocks: launch at most {MAX_BLOCKS}"));
    }
    let mut queue: Vec<_> = (0..count as u32).collect();
    rng.shuffle(&mut queue);

    let stacks = &mut STACKS.lock().unwrap_or_else(PoisonError::into_inner);
    let global = mem::replace(memory, CheckedMemory::new(Space::Global));
    let races = detects_races.then(|| RaceDetector::new(grid.map(Grid::counter_address)));
    let gpu = Rc::new(EmulatedGpu::new(global, races));
    machine::install(Some(gpu.clone()));
    let mut grid = GridScheduler {
        gpu: &gpu,
        blocks,
        block_config,
        kernel,
        queue,
        stacks,
        slots: Default::default(),
        statics: SharedStatics::default(),
    };
    let result = grid.run(rng);
    let result = gpu.deferred_fault.take().map_or(result, Err);
    (0..grid.slots.len()).for_each(|slot| grid.free_slot(slot));
    machine::install(None);
    mem::swap(memory, &mut gpu.global.borrow_mut());
    memory.allocations().map(|allocation| allocation.end_launch()).fold(result, Result::and)
}

struct GridScheduler<'a> {
    gpu: &'a Rc<EmulatedGpu>,
    blocks: UVec3,
    block_config: Block,
    kernel: Rc<dyn Fn()>,
    /// The linear indices of the blocks that have not started yet.
    queue: Vec<u32>,
    stacks: &'a mut Vec<DefaultStack>,
    /// The threads of each resident block.
    slots: [Vec<Thread>; RESIDENT_BLOCKS as usize],
    statics: SharedStatics,
}

impl GridScheduler<'_> {
    fn run(&mut self, rng: &mut Rng) -> Result<(), String> {
        let mut idle_rounds = 0;
        while !self.queue.is_empty() || self.slots.iter().any(|block| !block.is_empty()) {
            let mut turns: [usize; RESIDENT_BLOCKS as usize] = std::array::from_fn(|slot| slot);
            rng.shuffle(&mut turns);
            for slot in turns {
                self.run_slot(slot, rng)?;
            }
            idle_rounds = if self.gpu.progress.take() { 0 } else { idle_rounds + 1 };
            if idle_rounds == MAX_IDLE_ROUNDS {
                return Err(self.describe_deadlock());
            }
        }
        Ok(())
    }

    fn run_slot(&mut self, slot: usize, rng: &mut Rng) -> Result<(), String> {
        if self.slots[slot].is_empty() {
            let Some(linear_index) = self.queue.pop() else { return Ok(()) };
            self.start(slot, linear_index)?;
        }
        self.statics.restore(slot);
        block::run(&mut self.slots[slot], self.gpu, rng)?;
        if self.slots[slot].iter().all(|thread| thread.state == ThreadState::Done) {
            self.gpu.end_block(self.slots[slot][0].context.id)?;
            self.free_slot(slot);
        } else {
            self.statics.save(slot);
        }
        Ok(())
    }

    fn start(&mut self, slot: usize, linear_index: u32) -> Result<(), String> {
        let Block { threads, shared_bytes } = self.block_config;
        let blocks = self.blocks;
        let block = unflatten(linear_index, blocks);
        self.gpu.start_block(slot, threads.element_product() as usize, shared_bytes as usize)?;
        for rank in 0..threads.element_product() {
            let stack = self.stacks.pop().map_or_else(|| DefaultStack::new(STACK_BYTES), Ok);
            let stack =
                stack.map_err(|error| format!("cannot allocate a stack for a thread: {error}"))?;
            let gpu = Rc::clone(self.gpu);
            let kernel = Rc::clone(&self.kernel);
            let body = move |yielder: &_, _| gpu.run_thread(yielder, &*kernel);
            let position = Position { thread: unflatten(rank, threads), threads, block, blocks };
            self.slots[slot].push(Thread {
                coroutine: Coroutine::with_stack(stack, body),
                context: ThreadContext {
                    position,
                    id: ThreadId { slot, block: linear_index, rank },
                },
                state: ThreadState::Ready(0),
            });
        }
        Ok(())
    }

    fn free_slot(&mut self, slot: usize) {
        for mut thread in self.slots[slot].drain(..) {
            // After a fault, some threads are still suspended.
            thread.coroutine.force_unwind();
            self.stacks.push(thread.coroutine.into_stack());
        }
    }

    fn describe_deadlock(&self) -> String {
        let polling = self.slots.iter().flatten().filter(|thread| block::is_polling(thread));
        let first = polling.min_by_key(|thread| thread.context.position.block.to_array());
        let Some(thread @ Thread { state: ThreadState::Waiting(_, site), .. }) = first else {
            unreachable!("an unfinished block yields only when one of its threads is polling")
        };
        let queued = match self.queue.len() {
            0 => String::new(),
            count => format!(", and {count} blocks cannot start until a resident block exits"),
        };
        thread.describe_fault(&format!(
            "deadlock: this thread is waiting at {site} for a write that no thread makes{queued}"
        ))
    }
}
