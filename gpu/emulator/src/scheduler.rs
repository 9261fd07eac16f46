//! Decides which thread runs next, and lets waiting threads go on.

use std::any::Any;
use std::mem;
use std::panic::{self, AssertUnwindSafe};
use std::rc::Rc;
use std::sync::{Mutex, PoisonError};

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult};
use fastrand::Rng;
use oxel_std::machine::{self, Position};
use oxel_std::warp::WARP_SIZE;

use crate::machine::{Gpu, Wait};
use crate::memory::Memory;

/// Room for an unoptimised kernel, and for a panic to print its backtrace.
const STACK_BYTES: usize = 1 << 20;
/// It is a deadlock when threads have done nothing but poll for this many rounds.
const IDLE_ROUNDS: u32 = 1000;

/// Stacks are slow to map, and a process may have only so many mappings. So launches take turns
/// with one set.
static STACKS: Mutex<Vec<DefaultStack>> = Mutex::new(Vec::new());

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    /// It can go on, with this result if it was in a shuffle.
    Ready(u32),
    Waiting(Wait),
    Done,
}

struct Thread {
    coroutine: Coroutine<u32, Wait, (), DefaultStack>,
    position: Position,
    state: State,
}

/// Runs `kernel` once for each thread of a grid.
pub fn run(
    memory: &mut Memory,
    order: &mut Rng,
    blocks: u32,
    threads: u32,
    kernel: impl Fn() + Copy + 'static,
) -> Result<(), String> {
    let mut stacks = STACKS.lock().unwrap_or_else(PoisonError::into_inner);
    while stacks.len() < (blocks * threads) as usize {
        stacks.push(DefaultStack::new(STACK_BYTES).map_err(|error| format!("no stack: {error}"))?);
    }
    let gpu = Rc::new(Gpu::new(mem::take(memory), blocks, threads));
    let spawn = |(index, stack)| {
        let gpu = Rc::clone(&gpu);
        let body = move |switch: &_, _| gpu.run_thread(switch, kernel);
        let position =
            Position { thread: index % threads, threads, block: index / threads, blocks };
        Thread { coroutine: Coroutine::with_stack(stack, body), position, state: State::Ready(0) }
    };
    let mut grid: Vec<_> =
        (0..blocks * threads).zip(std::iter::from_fn(|| stacks.pop())).map(spawn).collect();

    machine::install(Some(gpu.clone()));
    let result = Scheduler { gpu: &gpu, order, idle_rounds: 0 }.run_grid(&mut grid, threads);
    for mut thread in grid {
        thread.coroutine.force_unwind(); // A fault leaves threads waiting.
        stacks.push(thread.coroutine.into_stack());
    }
    machine::install(None);
    *memory = gpu.global.take();
    result
}

struct Scheduler<'a> {
    gpu: &'a Gpu,
    order: &'a mut Rng,
    idle_rounds: u32,
}

impl Scheduler<'_> {
    fn run_grid(&mut self, grid: &mut [Thread], threads: u32) -> Result<(), String> {
        while let Some(waiting) = grid.iter().find(|thread| thread.state != State::Done) {
            if self.idle_rounds == IDLE_ROUNDS {
                return Err(waiting.blame("deadlock: every thread that is left waits"));
            }
            self.idle_rounds += 1;
            for block in self.shuffled(grid, threads) {
                self.run_block(block)?;
            }
        }
        Ok(())
    }

    fn run_block(&mut self, block: &mut [Thread]) -> Result<(), String> {
        let at_barrier = |thread: &Thread| thread.state == State::Waiting(Wait::Barrier);
        loop {
            for warp in self.shuffled(block, WARP_SIZE) {
                self.run_warp(warp)?;
            }
            if !block.iter().all(at_barrier) {
                break;
            }
            block.iter_mut().for_each(|thread| thread.state = State::Ready(0));
        }
        match block.iter().find(|thread| thread.state == State::Done) {
            Some(gone) if block.iter().any(at_barrier) => {
                Err(gone.blame("it ended without reaching a barrier that others wait at"))
            }
            _ => Ok(()),
        }
    }

    fn run_warp(&mut self, warp: &mut [Thread]) -> Result<(), String> {
        loop {
            for thread in warp.iter_mut() {
                self.resume(thread)?;
            }
            if !finish_shuffles(warp) {
                return Ok(());
            }
        }
    }

    fn resume(&mut self, thread: &mut Thread) -> Result<(), String> {
        let answer = match thread.state {
            State::Ready(answer) => answer,
            State::Waiting(Wait::Poll) => 0,
            _ => return Ok(()),
        };
        self.gpu.position.set(thread.position);
        let state = match panic::catch_unwind(AssertUnwindSafe(|| thread.coroutine.resume(answer)))
        {
            Ok(CoroutineResult::Yield(wait)) => State::Waiting(wait),
            Ok(CoroutineResult::Return(())) => State::Done,
            Err(payload) => return Err(thread.blame(message(&*payload))),
        };
        if mem::replace(&mut thread.state, state) != state {
            self.idle_rounds = 0;
        }
        Ok(())
    }

    fn shuffled<'t, T>(&mut self, threads: &'t mut [T], size: u32) -> Vec<&'t mut [T]> {
        let mut groups: Vec<_> = threads.chunks_mut(size as usize).collect();
        self.order.shuffle(&mut groups);
        groups
    }
}

/// Completes each shuffle that all its lanes have reached, and returns whether there was one.
fn finish_shuffles(warp: &mut [Thread]) -> bool {
    let mut offers = [(0, 0); WARP_SIZE as usize];
    let mut arrived = 0;
    for (lane, thread) in warp.iter().enumerate() {
        if let State::Waiting(Wait::Shuffle { mask, value, .. }) = thread.state {
            offers[lane] = (mask, value);
            arrived |= 1 << lane;
        }
    }
    let mut finished = false;
    for thread in warp {
        if let State::Waiting(Wait::Shuffle { mask, from, .. }) = thread.state
            && arrived & mask == mask
            && offers[from as usize].0 == mask
        {
            thread.state = State::Ready(offers[from as usize].1);
            finished = true;
        }
    }
    finished
}

impl Thread {
    fn blame(&self, fault: &str) -> String {
        format!("block {}, thread {}: {fault}", self.position.block, self.position.thread)
    }
}

fn message(payload: &(dyn Any + Send)) -> &str {
    let owned = payload.downcast_ref::<String>().map(String::as_str);
    owned.or_else(|| payload.downcast_ref::<&str>().copied()).unwrap_or("it panicked")
}
