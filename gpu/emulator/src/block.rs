//! Runs the threads of one block, and implements the block barrier.

use fastrand::Rng;
use oxel_std::machine::Site;
use oxel_std::warp::WARP_SIZE;

use crate::fault;
use crate::machine::{EmulatedGpu, WaitReason};
use crate::warp::{self, Thread, ThreadState};

/// Runs the block until all of its threads have exited, or until one has yielded before an atomic
/// operation.
pub fn run(block: &mut [Thread], gpu: &EmulatedGpu, rng: &mut Rng) -> Result<(), String> {
    for thread in block.iter_mut().filter(|thread| is_polling(thread)) {
        thread.state = ThreadState::Ready(0);
    }
    loop {
        let mut warps: Vec<_> = block.chunks_mut(WARP_SIZE as usize).collect();
        rng.shuffle(&mut warps);
        for lanes in warps {
            warp::run(lanes, gpu, rng)?;
        }
        if block.iter().any(is_polling)
            || block.iter().all(|thread| thread.state == ThreadState::Done)
        {
            return Ok(());
        }
        release_barrier(block)?;
        gpu.synchronise(|order| order.sync_block(block[0].context.id.slot));
    }
}

pub fn is_polling(thread: &Thread) -> bool {
    matches!(thread.state, ThreadState::Waiting(WaitReason::Poll, _))
}

fn barrier_site(thread: &Thread) -> Option<Site> {
    if let ThreadState::Waiting(WaitReason::Barrier { .. }, site) = thread.state {
        Some(site)
    } else {
        None
    }
}

/// Releases the block from its barrier. This is called when no thread can continue on its own, so
/// it is a deadlock unless all threads are waiting at the same barrier.
fn release_barrier(block: &mut [Thread]) -> Result<(), String> {
    let Some(site) = barrier_site(&block[0])
        .filter(|&site| block.iter().all(|thread| barrier_site(thread) == Some(site)))
    else {
        return Err(describe_deadlock(block));
    };
    let voted_true = ThreadState::Waiting(WaitReason::Barrier { vote: true }, site);
    let votes = block.iter().filter(|thread| thread.state == voted_true).count() as u32;
    block.iter_mut().for_each(|thread| thread.state = ThreadState::Ready(votes));
    Ok(())
}

/// Builds the error message for a stuck block. It names a lane that a warp exchange is waiting for
/// or, if there is none, a thread that is not at the barrier where most threads are waiting.
fn describe_deadlock(block: &[Thread]) -> String {
    for warp in block.chunks(WARP_SIZE as usize) {
        for waiting in warp {
            let ThreadState::Waiting(_, site) = waiting.state else { continue };
            if let Some((mask, absent)) = warp::missing_lane(warp, waiting) {
                let name = fault::format_index(
                    waiting.context.position.thread,
                    waiting.context.position.threads,
                );
                return absent.describe_fault(&format!(
                    "deadlock: this thread {}, while thread {name} is waiting at {site} for the \
                     lanes in mask {mask:#010x}",
                    describe_state(absent)
                ));
            }
        }
    }
    let waiters_at =
        |site: &Site| block.iter().filter(|thread| barrier_site(thread) == Some(site)).count();
    let site = block
        .iter()
        .filter_map(barrier_site)
        .max_by_key(waiters_at)
        .expect("a thread is at a barrier");
    let stray = block
        .iter()
        .find(|thread| barrier_site(thread) != Some(site))
        .expect("a thread is not at that barrier");
    stray.describe_fault(&format!(
        "this thread skipped the barrier at {site}, and {}",
        describe_state(stray)
    ))
}

fn describe_state(thread: &Thread) -> String {
    match thread.state {
        ThreadState::Waiting(_, site) => format!("is waiting at {site}"),
        _ => "has exited".into(),
    }
}
