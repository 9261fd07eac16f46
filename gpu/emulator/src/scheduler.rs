//! The running of a grid: which blocks are resident, and whose turn it is.

use std::mem;
use std::rc::Rc;
use std::sync::{Mutex, PoisonError};

use corosensei::Coroutine;
use corosensei::stack::DefaultStack;
use fastrand::Rng;
use oxel_std::glam::UVec3;
use oxel_std::launch::Block;
use oxel_std::machine::{self, Position};

use crate::machine::{Gpu, Running};
use crate::memory::Memory;
use crate::warp::{State, Thread};
use crate::{RESIDENT_BLOCKS, block};

/// Room for an unoptimised kernel, and for a panic to print its backtrace.
const STACK_BYTES: usize = 1 << 20;
/// It is a deadlock when, for this many rounds, no thread has ended, changed memory or read a new
/// place.
const IDLE_ROUNDS: u32 = 10_000;
/// More would take hours.
const MAX_BLOCKS: u64 = 1 << 26;

/// Stacks are slow to map, and a process may have only so many mappings. So launches take turns
/// with one set.
static STACKS: Mutex<Vec<DefaultStack>> = Mutex::new(Vec::new());

/// Runs `kernel` once for each thread of a grid.
pub fn run(
    memory: &mut Memory,
    order: &mut Rng,
    blocks: UVec3,
    shape: Block,
    kernel: Rc<dyn Fn()>,
) -> Result<(), String> {
    let count = blocks.to_array().map(u64::from).into_iter().product::<u64>();
    if count > MAX_BLOCKS {
        return Err(format!("{count} blocks are over the emulator's limit of {MAX_BLOCKS}"));
    }
    let mut queue: Vec<_> = (0..count as u32).collect();
    order.shuffle(&mut queue);

    let stacks = &mut STACKS.lock().unwrap_or_else(PoisonError::into_inner);
    let gpu = Rc::new(Gpu::new(mem::take(memory)));
    machine::install(Some(gpu.clone()));
    let mut grid =
        Grid { gpu: &gpu, blocks, shape, kernel, queue, stacks, slots: Default::default() };
    let result = grid.run(order);
    (0..grid.slots.len()).for_each(|slot| grid.vacate(slot));
    machine::install(None);
    *memory = gpu.global.take();
    result
}

struct Grid<'a> {
    gpu: &'a Rc<Gpu>,
    blocks: UVec3,
    shape: Block,
    kernel: Rc<dyn Fn()>,
    /// The numbers of the blocks that have not started.
    queue: Vec<u32>,
    stacks: &'a mut Vec<DefaultStack>,
    /// The threads of each resident block.
    slots: [Vec<Thread>; RESIDENT_BLOCKS as usize],
}

impl Grid<'_> {
    fn run(&mut self, order: &mut Rng) -> Result<(), String> {
        let mut idle_rounds = 0;
        while !self.queue.is_empty() || self.slots.iter().any(|block| !block.is_empty()) {
            let mut turns: [usize; RESIDENT_BLOCKS as usize] = std::array::from_fn(|slot| slot);
            order.shuffle(&mut turns);
            for slot in turns {
                self.take_turn(slot, order)?;
            }
            idle_rounds = if self.gpu.progress.take() { 0 } else { idle_rounds + 1 };
            if idle_rounds == IDLE_ROUNDS {
                return Err(self.deadlock());
            }
        }
        Ok(())
    }

    fn take_turn(&mut self, slot: usize, order: &mut Rng) -> Result<(), String> {
        if self.slots[slot].is_empty() {
            let Some(number) = self.queue.pop() else { return Ok(()) };
            self.start(slot, unflatten(number, self.blocks))?;
        }
        block::run(&mut self.slots[slot], self.gpu, order)?;
        if self.slots[slot].iter().all(|thread| thread.state == State::Done) {
            self.vacate(slot);
        }
        Ok(())
    }

    fn start(&mut self, slot: usize, block: UVec3) -> Result<(), String> {
        let (Block { threads, shared_bytes }, blocks) = (self.shape, self.blocks);
        self.gpu.reset_shared(slot, shared_bytes as usize)?;
        for rank in 0..threads.element_product() {
            let stack = self.stacks.pop().map_or_else(|| DefaultStack::new(STACK_BYTES), Ok);
            let stack = stack.map_err(|error| format!("no stack: {error}"))?;
            let (gpu, kernel) = (Rc::clone(self.gpu), Rc::clone(&self.kernel));
            let body = move |switch: &_, _| gpu.run_thread(switch, &*kernel);
            let position = Position { thread: unflatten(rank, threads), threads, block, blocks };
            self.slots[slot].push(Thread {
                coroutine: Coroutine::with_stack(stack, body),
                place: Running { position, slot },
                state: State::Ready(0),
            });
        }
        Ok(())
    }

    fn vacate(&mut self, slot: usize) {
        for mut thread in self.slots[slot].drain(..) {
            thread.coroutine.force_unwind(); // A fault leaves threads waiting.
            self.stacks.push(thread.coroutine.into_stack());
        }
    }

    fn deadlock(&self) -> String {
        let polling = self.slots.iter().flatten().filter(|thread| block::polls(thread));
        let first = polling.min_by_key(|thread| thread.place.position.block.to_array());
        let Some(thread @ Thread { state: State::Waiting(_, site), .. }) = first else {
            unreachable!("a block's turn ends only when a thread polls")
        };
        let queued = match self.queue.len() {
            0 => String::new(),
            count => format!(", and {count} blocks cannot start until a resident one ends"),
        };
        thread.blame(&format!(
            "deadlock: it waits at {site} for a write that no thread makes{queued}"
        ))
    }
}

fn unflatten(number: u32, size: UVec3) -> UVec3 {
    UVec3::new(number % size.x, number / size.x % size.y, number / size.x / size.y)
}
