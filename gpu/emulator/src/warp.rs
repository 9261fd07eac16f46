//! Emulated threads, and the scheduling of the lanes in one warp.

use std::panic::{self, AssertUnwindSafe};

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult};
use fastrand::Rng;
use oxel_std::machine::{self, Collective, Exchange, Site};

use crate::fault;
use crate::machine::{EmulatedGpu, WaitReason};
use crate::position::ThreadContext;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ThreadState {
    /// The thread can continue, and receives this value as the result of its wait.
    Ready(u32),
    Waiting(WaitReason, Site),
    Done,
}

pub struct Thread {
    pub coroutine: Coroutine<u32, WaitReason, (), DefaultStack>,
    pub context: ThreadContext,
    pub state: ThreadState,
}

impl Thread {
    pub fn describe_fault(&self, fault: &str) -> String {
        fault::describe(self.context.position, fault)
    }

    /// Runs the thread until it next waits or exits. Does nothing unless the thread is ready.
    fn resume(&mut self, gpu: &EmulatedGpu) -> Result<(), String> {
        let ThreadState::Ready(outcome) = self.state else { return Ok(()) };
        gpu.running.set(self.context);
        self.state = match panic::catch_unwind(AssertUnwindSafe(|| self.coroutine.resume(outcome)))
        {
            Ok(CoroutineResult::Yield(wait)) => ThreadState::Waiting(wait, machine::site()),
            Ok(CoroutineResult::Return(())) => {
                gpu.progress.set(true);
                ThreadState::Done
            }
            Err(payload) => return Err(self.describe_fault(fault::payload_message(&*payload))),
        };
        Ok(())
    }
}

/// Runs the warp until every lane has exited or is waiting for something that the warp cannot
/// resolve by itself.
pub fn run(warp: &mut [Thread], gpu: &EmulatedGpu, rng: &mut Rng) -> Result<(), String> {
    loop {
        // An odd step visits each of the 32 lanes exactly once.
        let first = rng.usize(..32);
        let step = rng.usize(..32) | 1;
        for turn in 0..32 {
            if let Some(thread) = warp.get_mut((first + turn * step) % 32) {
                thread.resume(gpu)?;
            }
        }
        // Answer `activemask` only when no exchange can complete, so that lanes have every chance
        // to reconverge first.
        if !finish_exchanges(warp, gpu)? && !finish_active_masks(warp) {
            return Ok(());
        }
    }
}

/// Returns the mask of the lanes whose state satisfies `predicate`.
fn lane_mask(warp: &[Thread], predicate: impl Fn(ThreadState) -> bool) -> u32 {
    warp.iter().rev().fold(0, |mask, thread| mask << 1 | u32::from(predicate(thread.state)))
}

/// Completes every exchange that all of its live lanes have reached, and returns whether there were
/// any.
fn finish_exchanges(warp: &mut [Thread], gpu: &EmulatedGpu) -> Result<bool, String> {
    let live = lane_mask(warp, |state| state != ThreadState::Done);
    let mut waiting = lane_mask(warp, |state| ExchangeKey::of(state).is_some());
    let mut finished = false;
    while waiting != 0 {
        let key = ExchangeKey::of(warp[waiting.trailing_zeros() as usize].state);
        let arrived = lane_mask(warp, |state| ExchangeKey::of(state) == key);
        waiting &= !arrived;
        let Some(key) = key.filter(|key| key.mask & live == arrived) else { continue };
        let thread = warp[0].context.id;
        match key.instruction {
            Instruction::Sync => gpu.synchronise(|order| order.sync_warp(thread, arrived)),
            Instruction::Gather(_) => gpu.finish_gather(thread, arrived),
            Instruction::Ballot | Instruction::Shuffle(_) => {}
        }
        finish_exchange(warp, arrived)?;
        finished = true;
    }
    Ok(finished)
}

/// Returns the mask of `waiting`'s exchange, and a live lane in it that has not reached the
/// exchange.
pub fn missing_lane<'a>(warp: &'a [Thread], waiting: &Thread) -> Option<(u32, &'a Thread)> {
    let key = ExchangeKey::of(waiting.state)?;
    let elsewhere =
        lane_mask(warp, |state| state != ThreadState::Done && ExchangeKey::of(state) != Some(key));
    Some((key.mask, warp.get((key.mask & elsewhere).trailing_zeros() as usize)?))
}

/// The properties that must match for lanes to be in the same exchange. As on a GPU, the lanes do
/// not have to be at the same source location.
#[derive(Clone, Copy, PartialEq)]
struct ExchangeKey {
    mask: u32,
    instruction: Instruction,
}

#[derive(Clone, Copy, PartialEq)]
enum Instruction {
    Sync,
    Ballot,
    Shuffle(u8),
    Gather(Collective),
}

impl ExchangeKey {
    fn of(state: ThreadState) -> Option<Self> {
        let ThreadState::Waiting(reason, _) = state else { return None };
        let (mask, instruction) = match reason {
            WaitReason::Exchange { mask, exchange } => match exchange {
                Exchange::Sync => (mask, Instruction::Sync),
                Exchange::Ballot(_) => (mask, Instruction::Ballot),
                Exchange::Shuffle { mode, .. } => (mask, Instruction::Shuffle(mode)),
            },
            WaitReason::Gather { mask, instruction } => (mask, Instruction::Gather(instruction)),
            _ => return None,
        };
        Some(Self { mask, instruction })
    }
}

fn finish_exchange(warp: &mut [Thread], arrived: u32) -> Result<(), String> {
    let mut values = [0; 32];
    let mut votes = 0;
    for (lane, thread) in warp.iter().enumerate().filter(|(lane, _)| arrived & (1 << lane) != 0) {
        match thread.state {
            ThreadState::Waiting(
                WaitReason::Exchange { exchange: Exchange::Ballot(true), .. },
                _,
            ) => votes |= 1 << lane,
            ThreadState::Waiting(
                WaitReason::Exchange { exchange: Exchange::Shuffle { value, .. }, .. },
                _,
            ) => values[lane] = value,
            _ => {}
        }
    }
    for (_, thread) in warp.iter_mut().enumerate().filter(|(lane, _)| arrived & (1 << lane) != 0) {
        thread.state = ThreadState::Ready(match thread.state {
            ThreadState::Waiting(
                WaitReason::Exchange { exchange: Exchange::Shuffle { from, .. }, .. },
                site,
            ) => {
                if arrived & (1 << from) == 0 {
                    let fault = format!(
                        "the shuffle reads lane {from}, which has exited or does not exist, \
                         at {site}"
                    );
                    return Err(thread.describe_fault(&fault));
                }
                values[from as usize]
            }
            ThreadState::Waiting(WaitReason::Gather { .. }, _) => arrived,
            _ => votes,
        });
    }
    Ok(())
}

/// Answers the first lane that is waiting in `activemask`, together with all lanes at the same
/// call. Returns whether any lane was waiting.
fn finish_active_masks(warp: &mut [Thread]) -> bool {
    let mut states = warp.iter().map(|thread| thread.state);
    let Some(query) =
        states.find(|state| matches!(state, ThreadState::Waiting(WaitReason::ActiveMask, _)))
    else {
        return false;
    };
    let together = lane_mask(warp, |state| state == query);
    for thread in warp.iter_mut().filter(|thread| thread.state == query) {
        thread.state = ThreadState::Ready(together);
    }
    true
}
