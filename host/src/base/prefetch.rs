//! An iterator that runs on its own thread, so that the stages of video processing overlap.

use std::panic::resume_unwind;
use std::sync::mpsc::{self, Receiver};
use std::thread::{self, JoinHandle};

use super::threads::cannot_start;
use crate::base::error::Result;

/// Produces each item on another thread while the caller uses the previous one. The thread stops
/// after an error, or when it finds that the returned iterator has been dropped.
pub fn prefetch<T: Send + 'static>(
    items: impl Iterator<Item = Result<T>> + Send + 'static,
) -> Result<Prefetch<Result<T>>> {
    let (sender, receiver) = mpsc::sync_channel(0);
    let producer = thread::Builder::new().spawn(move || {
        for item in items {
            let failed = item.is_err();
            if sender.send(item).is_err() || failed {
                break;
            }
        }
    });
    Ok(Prefetch { receiver, producer: Some(producer.map_err(cannot_start)?) })
}

/// The iterator that [`prefetch`] returns. Dropping it early does not join the producer thread,
/// which may be blocked on input that never arrives.
pub struct Prefetch<T> {
    receiver: Receiver<T>,
    producer: Option<JoinHandle<()>>,
}

impl<T> Iterator for Prefetch<T> {
    type Item = T;

    /// Re-raises a panic of the producer thread, so that it is not mistaken for the end of the
    /// video.
    fn next(&mut self) -> Option<T> {
        let item = self.receiver.recv().ok();
        if item.is_none() {
            self.producer.take()?.join().unwrap_or_else(|panic| resume_unwind(panic));
        }
        item
    }
}
