//! Decides whose kernels run, among the jobs that share a GPU.
//!
//! Most kernels fill the GPU, so a job has it to itself. A *serial* kernel keeps a few warps busy
//! for a long time, so those of several jobs run side by side. They cannot run beside the others,
//! because a cooperative launch waits until the whole GPU is free.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

/// The most other jobs that may use the GPU while serial kernels wait to start as a group.
const MAX_OVERTAKING: usize = 64;

#[derive(Default)]
pub struct Turns {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    /// The jobs whose kernels may run: one, or a whole group.
    running: usize,
    /// The jobs that wait to have the GPU to themselves.
    queued: usize,
    /// The jobs that wait to run as the next group.
    gathered: usize,
    /// The turns that other jobs have taken while that group has waited.
    overtaking: usize,
    groups_started: u64,
    /// The jobs of the running group that have yet to launch.
    launching: usize,
}

/// Ends the running job's turn when it is dropped.
pub struct Turn<'a>(&'a Turns);

/// Counts a job's launch as done when it is dropped, even by a panic.
struct Launch<'a>(&'a Turns);

impl Turns {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits until the caller has the GPU to itself.
    pub fn take(&self) -> Turn<'_> {
        self.wait_alone(self.state());
        Turn(self)
    }

    /// Calls `launch` and then `wait` beside the other jobs that do so, and waits to be alone
    /// again. The caller must hold a [`Turn`].
    ///
    /// The whole group launches before any of it waits. Streams share a few hardware queues, and
    /// the event that a wait records would hold up the launches behind it.
    pub fn share<L, T>(&self, launch: impl FnOnce() -> L, wait: impl FnOnce(L) -> T) -> T {
        let mut state = self.state();
        let group = state.groups_started;
        state.gathered += 1;
        self.leave(&mut state);
        drop(self.changed.wait_while(state, |state| state.groups_started == group));
        let launched = {
            let _launch = Launch(self);
            launch()
        };
        drop(self.changed.wait_while(self.state(), |state| state.launching > 0));
        let output = wait(launched);
        let mut state = self.state();
        self.leave(&mut state);
        self.wait_alone(state);
        output
    }

    fn wait_alone(&self, mut state: MutexGuard<State>) {
        state.queued += 1;
        let waited = self.changed.wait_while(state, |state| state.running > 0);
        let mut state = waited.unwrap_or_else(PoisonError::into_inner);
        state.queued -= 1;
        state.running = 1;
        state.overtaking += usize::from(state.gathered > 0);
    }

    /// Passes the GPU on. A group starts once no other job could still join it.
    fn leave(&self, state: &mut State) {
        state.running -= 1;
        if state.gathered > 0 && (state.queued == 0 || state.overtaking >= MAX_OVERTAKING) {
            state.launching = std::mem::take(&mut state.gathered);
            state.running = state.launching;
            state.overtaking = 0;
            state.groups_started += 1;
        }
        self.changed.notify_all();
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.0.leave(&mut self.0.state());
    }
}

impl Drop for Launch<'_> {
    fn drop(&mut self) {
        self.0.state().launching -= 1;
        self.0.changed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;
    use std::sync::atomic::AtomicUsize;
    use std::sync::atomic::Ordering::SeqCst;
    use std::thread;

    use super::*;

    /// The barrier opens only if all three serial parts run at once.
    #[test]
    fn queued_jobs_run_their_serial_parts_as_one_group_and_the_rest_alone() {
        let turns = Turns::default();
        let (barrier, inside) = (Barrier::new(3), AtomicUsize::new(0));
        let alone = || {
            assert_eq!(inside.fetch_add(1, SeqCst), 0);
            thread::yield_now();
            inside.fetch_sub(1, SeqCst);
        };
        thread::scope(|scope| {
            let first = turns.take();
            for _ in 0..3 {
                scope.spawn(|| {
                    let _turn = turns.take();
                    alone();
                    let launch = || inside.fetch_add(1, SeqCst);
                    let launched_before_waiting = turns.share(launch, |_| {
                        let launched = inside.load(SeqCst);
                        barrier.wait();
                        inside.fetch_sub(1, SeqCst);
                        launched
                    });
                    assert_eq!(launched_before_waiting, 3);
                    alone();
                });
            }
            while turns.state().queued < 3 {
                thread::yield_now();
            }
            drop(first);
        });
        let state = turns.state();
        assert_eq!((state.running, state.groups_started), (0, 1));
    }

    #[test]
    fn a_queue_that_never_empties_delays_a_group_only_so_long() {
        let turns = Turns::default();
        *turns.state() = State { queued: 1, gathered: 1, ..State::default() };
        for _ in 0..MAX_OVERTAKING {
            assert_eq!(turns.state().groups_started, 0);
            drop(turns.take());
        }
        assert_eq!(turns.state().groups_started, 1);
    }
}
