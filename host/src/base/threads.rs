//! Work that waits for the GPU's driver, and so runs outside rayon's pools.

use std::io;
use std::panic::resume_unwind;
use std::sync::mpsc;
use std::thread::{self, Scope, ScopedJoinHandle};

/// Runs `work` on a new thread, and returns once that thread is running.
///
/// A thread allocates as it starts, and panics if that fails. So the caller must not go on to use
/// up the memory first.
pub fn start<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    work: impl FnOnce() -> T + Send + 'scope,
) -> io::Result<ScopedJoinHandle<'scope, T>> {
    once_running(work, |work| thread::Builder::new().spawn_scoped(scope, work))
        .map_err(cannot_start)
}

/// Gives `work` to `spawn`, which starts a thread, and returns once that thread is running.
pub fn once_running<'a, T, H>(
    work: impl FnOnce() -> T + Send + 'a,
    spawn: impl FnOnce(Box<dyn FnOnce() -> T + Send + 'a>) -> io::Result<H>,
) -> io::Result<H> {
    let (starting, started) = mpsc::channel::<()>();
    let handle = spawn(Box::new(move || {
        drop(starting);
        work()
    }))?;
    // Nothing is sent, so this returns when the sender is dropped.
    let _ = started.recv();
    Ok(handle)
}

/// Adds what failed to the system's error, which says only that a resource is unavailable.
pub fn cannot_start(error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot start a thread: {error}"))
}

/// Calls `here` on this thread while a new thread calls `there`, and returns both results.
#[cfg(feature = "cli")]
pub fn alongside<A, B: Send>(
    here: impl FnOnce() -> A,
    there: impl FnOnce() -> B + Send,
) -> io::Result<(A, B)> {
    thread::scope(|scope| {
        let other = start(scope, there)?;
        Ok((here(), other.join().unwrap_or_else(|panic| resume_unwind(panic))))
    })
}

/// Calls `work` for each item on a new thread of its own, and returns the results in order.
pub fn in_parallel<I: Send, T: Send>(
    items: impl Iterator<Item = I>,
    work: impl Fn(I) -> T + Sync,
) -> io::Result<Vec<T>> {
    thread::scope(|scope| {
        let threads = items.map(|item| start(scope, || work(item)));
        let results =
            threads.collect::<io::Result<Vec<_>>>()?.into_iter().map(|other| other.join());
        Ok(results.map(|result| result.unwrap_or_else(|panic| resume_unwind(panic))).collect())
    })
}
