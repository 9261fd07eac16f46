//! An iterator that runs on a thread of its own, so that the steps of a video overlap.

use std::panic::resume_unwind;
use std::sync::mpsc::{self, Receiver};
use std::thread::{self, JoinHandle};

use crate::base::error::Result;

/// Makes each of `items` on another thread, while the one before is in use. That thread ends after
/// an error, or when it has an item that nobody wants.
pub fn prefetch<T: Send + 'static>(
    items: impl Iterator<Item = Result<T>> + Send + 'static,
) -> Result<Prefetch<Result<T>>> {
    let (sender, receiver) = mpsc::sync_channel(0);
    let maker = thread::Builder::new().spawn(move || {
        for item in items {
            let failed = item.is_err();
            if sender.send(item).is_err() || failed {
                break;
            }
        }
    })?;
    Ok(Prefetch { receiver, maker: Some(maker) })
}

/// Dropping it early does not wait for its thread, which may be waiting for input that never comes.
pub struct Prefetch<T> {
    receiver: Receiver<T>,
    maker: Option<JoinHandle<()>>,
}

impl<T> Iterator for Prefetch<T> {
    type Item = T;

    /// A panic on the other thread must not pass for the end of the video.
    fn next(&mut self) -> Option<T> {
        let item = self.receiver.recv().ok();
        if item.is_none() {
            self.maker.take()?.join().unwrap_or_else(|panic| resume_unwind(panic));
        }
        item
    }
}
