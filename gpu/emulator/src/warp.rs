//! Threads, and the running of a warp of them.

use std::panic::{self, AssertUnwindSafe};

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult};
use fastrand::Rng;
use oxel_std::machine::{self, Exchange, Site};

use crate::fault;
use crate::machine::{Gpu, Running, Wait};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    /// It can go on, with this outcome of its wait.
    Ready(u32),
    Waiting(Wait, Site),
    Done,
}

pub struct Thread {
    pub coroutine: Coroutine<u32, Wait, (), DefaultStack>,
    pub place: Running,
    pub state: State,
}

impl Thread {
    pub fn blame(&self, fault: &str) -> String {
        fault::blame(self.place.position, fault)
    }

    /// Runs it until it next waits, if it can go on.
    fn resume(&mut self, gpu: &Gpu) -> Result<(), String> {
        let State::Ready(outcome) = self.state else { return Ok(()) };
        gpu.running.set(self.place);
        self.state = match panic::catch_unwind(AssertUnwindSafe(|| self.coroutine.resume(outcome)))
        {
            Ok(CoroutineResult::Yield(wait)) => State::Waiting(wait, machine::site()),
            Ok(CoroutineResult::Return(())) => {
                gpu.progress.set(true);
                State::Done
            }
            Err(payload) => return Err(self.blame(fault::text(&*payload))),
        };
        Ok(())
    }
}

/// Runs the lanes until all have ended, or wait for something beyond the warp.
pub fn run(warp: &mut [Thread], gpu: &Gpu, order: &mut Rng) -> Result<(), String> {
    loop {
        // An odd step visits each of 32 lanes once.
        let (first, step) = (order.usize(..32), order.usize(..32) | 1);
        for turn in 0..32 {
            if let Some(thread) = warp.get_mut((first + turn * step) % 32) {
                thread.resume(gpu)?;
            }
        }
        // Lanes get every chance to come together before they learn which of them have.
        if !finish_exchanges(warp)? && !finish_active_masks(warp) {
            return Ok(());
        }
    }
}

/// A bit for each lane that is in such a state.
fn lanes(warp: &[Thread], is: impl Fn(State) -> bool) -> u32 {
    warp.iter().rev().fold(0, |lanes, thread| lanes << 1 | u32::from(is(thread.state)))
}

/// Completes each exchange that all its living lanes have reached, and returns whether there was
/// one.
fn finish_exchanges(warp: &mut [Thread]) -> Result<bool, String> {
    let living = lanes(warp, |state| state != State::Done);
    let mut waiting =
        lanes(warp, |state| matches!(state, State::Waiting(Wait::Exchange { .. }, _)));
    let mut finished = false;
    while waiting != 0 {
        let meeting = Meeting::of(warp[waiting.trailing_zeros() as usize].state);
        let met = lanes(warp, |state| Meeting::of(state) == meeting);
        waiting &= !met;
        if meeting.is_some_and(|meeting| meeting.mask & living == met) {
            finish_exchange(warp, met)?;
            finished = true;
        }
    }
    Ok(finished)
}

/// A lane that `waiting`'s exchange waits for.
pub fn awaited<'a>(warp: &'a [Thread], waiting: &Thread) -> Option<&'a Thread> {
    let meeting = Meeting::of(waiting.state)?;
    let elsewhere =
        lanes(warp, |state| state != State::Done && Meeting::of(state) != Some(meeting));
    warp.get((meeting.mask & elsewhere).trailing_zeros() as usize)
}

/// What lanes must agree on to meet. As on a GPU, they need not be at one place in the source.
#[derive(Clone, Copy, PartialEq)]
struct Meeting {
    mask: u32,
    instruction: u8,
}

impl Meeting {
    fn of(state: State) -> Option<Self> {
        let State::Waiting(Wait::Exchange { mask, exchange }, _) = state else { return None };
        let instruction = match exchange {
            Exchange::Sync => 0,
            Exchange::Ballot(_) => 1,
            Exchange::Shuffle { mode, .. } => 2 + mode,
        };
        Some(Self { mask, instruction })
    }
}

fn finish_exchange(warp: &mut [Thread], met: u32) -> Result<(), String> {
    let (mut values, mut votes) = ([0; 32], 0);
    for (lane, thread) in warp.iter().enumerate().filter(|(lane, _)| met & (1 << lane) != 0) {
        match thread.state {
            State::Waiting(Wait::Exchange { exchange: Exchange::Ballot(true), .. }, _) => {
                votes |= 1 << lane
            }
            State::Waiting(Wait::Exchange { exchange: Exchange::Shuffle { value, .. }, .. }, _) => {
                values[lane] = value
            }
            _ => {}
        }
    }
    for (_, thread) in warp.iter_mut().enumerate().filter(|(lane, _)| met & (1 << lane) != 0) {
        thread.state = State::Ready(match thread.state {
            State::Waiting(
                Wait::Exchange { exchange: Exchange::Shuffle { from, .. }, .. },
                site,
            ) => {
                if met & (1 << from) == 0 {
                    let fault = format!(
                        "it reads lane {from}, which has ended or does not exist, at {site}"
                    );
                    return Err(thread.blame(&fault));
                }
                values[from as usize]
            }
            _ => votes,
        });
    }
    Ok(())
}

/// Tells the first lane that asks, and those at the same call, of each other.
fn finish_active_masks(warp: &mut [Thread]) -> bool {
    let mut states = warp.iter().map(|thread| thread.state);
    let Some(asking) = states.find(|state| matches!(state, State::Waiting(Wait::ActiveMask, _)))
    else {
        return false;
    };
    let together = lanes(warp, |state| state == asking);
    for thread in warp.iter_mut().filter(|thread| thread.state == asking) {
        thread.state = State::Ready(together);
    }
    true
}
