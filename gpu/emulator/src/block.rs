//! The running of a block, and its barrier.

use fastrand::Rng;
use oxel_std::machine::Site;
use oxel_std::warp::WARP_SIZE;

use crate::fault;
use crate::machine::{Gpu, Wait};
use crate::warp::{self, State, Thread};

/// Runs the threads until all have ended, or one waits for its turn at an atomic operation.
pub fn run(block: &mut [Thread], gpu: &Gpu, order: &mut Rng) -> Result<(), String> {
    for thread in block.iter_mut().filter(|thread| polls(thread)) {
        thread.state = State::Ready(0);
    }
    loop {
        let mut warps: Vec<_> = block.chunks_mut(WARP_SIZE as usize).collect();
        order.shuffle(&mut warps);
        for lanes in warps {
            warp::run(lanes, gpu, order)?;
        }
        if block.iter().any(polls) || block.iter().all(|thread| thread.state == State::Done) {
            return Ok(());
        }
        pass_barrier(block)?;
    }
}

pub fn polls(thread: &Thread) -> bool {
    matches!(thread.state, State::Waiting(Wait::Poll, _))
}

fn barrier(thread: &Thread) -> Option<Site> {
    if let State::Waiting(Wait::Barrier { .. }, site) = thread.state { Some(site) } else { None }
}

/// No thread can go on by itself, so unless all are at one barrier, none ever will.
fn pass_barrier(block: &mut [Thread]) -> Result<(), String> {
    let Some(site) =
        barrier(&block[0]).filter(|&site| block.iter().all(|thread| barrier(thread) == Some(site)))
    else {
        return Err(explain(block));
    };
    let yes = State::Waiting(Wait::Barrier { vote: true }, site);
    let votes = block.iter().filter(|thread| thread.state == yes).count() as u32;
    block.iter_mut().for_each(|thread| thread.state = State::Ready(votes));
    Ok(())
}

/// Blames a lane that an exchange waits for, or else a thread that is not where most others wait.
fn explain(block: &[Thread]) -> String {
    for warp in block.chunks(WARP_SIZE as usize) {
        for waiting in warp {
            let State::Waiting(Wait::Exchange { mask, .. }, site) = waiting.state else { continue };
            if let Some(absent) = warp::awaited(warp, waiting) {
                let name =
                    fault::index(waiting.place.position.thread, waiting.place.position.threads);
                return absent.blame(&format!(
                    "deadlock: it {}, while thread {name} waits for the lanes {mask:#010x} at {site}",
                    doing(absent)
                ));
            }
        }
    }
    let crowd = |site: &Site| block.iter().filter(|thread| barrier(thread) == Some(site)).count();
    let site = block.iter().filter_map(barrier).max_by_key(crowd).expect("a thread waits");
    let stray =
        block.iter().find(|thread| barrier(thread) != Some(site)).expect("one is elsewhere");
    stray.blame(&format!("it skipped the barrier at {site}, and {}", doing(stray)))
}

fn doing(thread: &Thread) -> String {
    match thread.state {
        State::Waiting(_, site) => format!("waits at {site}"),
        _ => "ended".into(),
    }
}
