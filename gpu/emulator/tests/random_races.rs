//! Compares the race detector with plain vector clocks, on random programs.

use fastrand::Rng;
use oxel_emulator::Emulator;
use oxel_std::atomic::{BlockScope, Ordering::Relaxed};
use oxel_std::bytemuck::{Pod, Zeroable};
use oxel_std::launch::Buffer;
use oxel_std::prelude::*;

const THREADS: u32 = 40;

const READ: u32 = 0;
const WRITE: u32 = 1;
const ATOMIC: u32 = 2;
const BLOCK_ATOMIC: u32 = 3;
const SYNC_WARP: u32 = 4;
const SYNC_BLOCK: u32 = 5;
const SYNC_GRID: u32 = 6;

/// One instruction of a program, which the threads from `first` to `last` run.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[bytemuck(crate = "oxel_std::bytemuck")]
#[repr(C)]
struct Step {
    kind: u32,
    first: u32,
    last: u32,
    offset: u32,
    bytes: u32,
}

unsafe fn interpret(grid: Option<Grid>, steps: &[Step], memory: Global<u8>) {
    for step in steps.iter().filter(|step| (step.first..=step.last).contains(&thread::index())) {
        let at = memory.offset(step.offset);
        let [first, last] = [step.first, step.last].map(|index| index % THREADS % 32);
        // SAFETY: The emulator checks every access and barrier.
        unsafe {
            match (step.kind, step.bytes) {
                (READ, 1) => _ = at.load(),
                (READ, 4) => _ = at.cast::<u32>().load(),
                (READ, _) => _ = at.cast::<[u32; 4]>().load(),
                (WRITE, 1) => at.store(0),
                (WRITE, 4) => at.cast().store(0_u32),
                (WRITE, _) => at.cast().store([0_u32; 4]),
                (ATOMIC, _) => _ = atomic::fetch_add(at.cast(), 1_u32, Relaxed),
                (BLOCK_ATOMIC, _) => _ = atomic::fetch_add(BlockScope(at.cast()), 1_u32, Relaxed),
                (SYNC_WARP, _) => warp::sync_warp(u32::MAX << first & u32::MAX >> (31 - last)),
                (SYNC_BLOCK, _) => thread::sync_threads(),
                _ => grid.unwrap().sync(),
            }
        }
    }
}

#[kernel(cooperative, threads = THREADS)]
unsafe fn together(grid: Grid, steps: &[Step], memory: Global<u8>) {
    interpret(Some(grid), steps, memory);
}

#[kernel(threads = THREADS)]
unsafe fn apart(steps: &[Step], memory: Global<u8>) {
    interpret(None, steps, memory);
}

fn random_step(random: &mut Rng, blocks: u32, kinds: u32) -> Step {
    let kind = random.u32(..kinds);
    // Most steps are in the first block's first lanes, so that they meet.
    let block = if random.u8(..4) == 0 { random.u32(..blocks) } else { 0 } * THREADS;
    let thread = block + if random.bool() { random.u32(..4) } else { random.u32(..THREADS) };
    let warp = if thread - block < 32 { block..=block + 31 } else { block + 32..=block + 39 };
    let (first, last) = match (kind, random.u8(..4)) {
        (SYNC_GRID, _) | (READ | ATOMIC, 0) => (0, blocks * THREADS - 1),
        (SYNC_BLOCK, _) | (READ | ATOMIC | BLOCK_ATOMIC, 1) => (block, block + THREADS - 1),
        (SYNC_WARP, 0) => warp.into_inner(),
        (SYNC_WARP, _) => (random.u32(*warp.start()..=thread), random.u32(thread..=*warp.end())),
        _ => (thread, thread),
    };
    let bytes = if kind <= WRITE { [1, 4, 16][random.usize(..3)] } else { 4 };
    Step { kind, first, last, offset: random.u32(..32 / bytes) * bytes, bytes }
}

/// The reference: a vector clock for each thread, and every access so far.
struct Clocks {
    known: Vec<Vec<usize>>,
    /// The thread, the time and the step of each access.
    accesses: Vec<(usize, usize, Step)>,
}

impl Clocks {
    /// Applies a step at `time`, unless it races. Returns whether it does.
    fn races(&mut self, step: Step, time: usize) -> bool {
        let threads = step.first as usize..=step.last as usize;
        if step.kind >= SYNC_WARP {
            let known = &self.known[threads.clone()];
            let latest = |other| known.iter().map(|clock: &Vec<usize>| clock[other]).max().unwrap();
            let mut all = Vec::from_iter((0..self.known.len()).map(latest));
            all[threads.clone()].fill(time);
            self.known[threads].fill(all);
            return false;
        }
        let conflicts = |thread: usize, &(other, then, old): &(usize, usize, Step)| {
            let is_same_block = thread / THREADS as usize == other / THREADS as usize;
            let is_atomic = |kind| kind == ATOMIC || kind == BLOCK_ATOMIC && is_same_block;
            let overlaps =
                old.offset < step.offset + step.bytes && step.offset < old.offset + old.bytes;
            let is_ordered = thread == other || then < self.known[thread][other];
            let are_compatible =
                [old.kind, step.kind] == [READ; 2] || is_atomic(old.kind) && is_atomic(step.kind);
            overlaps && !is_ordered && !are_compatible
        };
        let races =
            threads.clone().any(|thread| self.accesses.iter().any(|old| conflicts(thread, old)));
        if !races {
            self.accesses.extend(threads.map(|thread| (thread, time, step)));
        }
        races
    }
}

#[test]
fn the_verdict_is_that_of_vector_clocks() {
    let mut racy_programs = 0;
    for seed in 0..600 {
        let random = &mut Rng::with_seed(seed);
        let is_cooperative = seed % 2 == 0;
        let (blocks, kinds) = if is_cooperative { (3, SYNC_GRID + 1) } else { (5, SYNC_GRID) };
        let count = (blocks * THREADS) as usize;
        let mut clocks = Clocks { known: vec![vec![0; count]; count], accesses: Vec::new() };
        // Steps that would race are left out, and the last of them is then put back.
        let mut steps = Vec::new();
        let mut racy_step = None;
        for time in 0..random.usize(2..40) {
            let step = random_step(random, blocks, kinds);
            if clocks.races(step, time) {
                racy_step = Some((steps.len(), step));
            } else {
                steps.push(step);
            }
        }
        let gpu = Emulator::new(seed);
        let launch = |steps: &[Step]| {
            let steps = Buffer::from_slice(&gpu, steps).unwrap();
            let memory = Buffer::zeroed(&gpu, 32).unwrap();
            let arguments = (steps.span(), memory.global());
            // SAFETY: The emulator checks every access and barrier.
            unsafe {
                match is_cooperative {
                    true => together::load(&gpu, "")?.launch(blocks, arguments),
                    false => apart::load(&gpu, "")?.launch(blocks, arguments),
                }
            }
        };
        launch(&steps).unwrap_or_else(|error| panic!("seed {seed}: {error} in {steps:?}"));
        if let Some((index, step)) = racy_step {
            steps.insert(index, step);
            let error = launch(&steps).err().unwrap_or_else(|| panic!("seed {seed}: {steps:?}"));
            assert!(error.0.contains("data race"), "{error}");
            racy_programs += 1;
        }
    }
    assert!(racy_programs > 400, "{racy_programs}");
}
