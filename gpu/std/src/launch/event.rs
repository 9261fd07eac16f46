//! Points in a stream's work, for waiting and timing.

use std::any::Any;
use std::time::{Duration, Instant};

use super::{Error, Result};

/// A point in a stream's work, from [`Stream::record`](super::Stream::record).
pub struct Event(Box<dyn Marker>);

/// A device's own form of an [`Event`].
pub trait Marker: Any + Send + Sync {
    /// Waits until the stream has reached this point.
    fn wait(&self) -> Result<()>;

    /// Returns the time from `start` to this point, once both have been reached. Returns `None` if
    /// `start` is from another kind of device.
    fn since(&self, start: &Event) -> Option<Result<Duration>>;
}

impl Event {
    /// Wraps a device's own event.
    pub fn new(marker: impl Marker) -> Self {
        Self(Box::new(marker))
    }

    /// Returns the device's own event, if it is an `M`.
    pub fn marker<M: Marker>(&self) -> Option<&M> {
        (&*self.0 as &dyn Any).downcast_ref()
    }

    /// Waits until the work before the event has finished.
    pub fn wait(&self) -> Result<()> {
        self.0.wait()
    }

    /// Waits for both events, and returns the time from `start` to this one. That is zero if this
    /// one came first.
    pub fn since(&self, start: &Self) -> Result<Duration> {
        start.wait()?;
        self.wait()?;
        let mismatch = || Err(Error("cannot compare events from two kinds of device".into()));
        self.0.since(start).unwrap_or_else(mismatch)
    }
}

impl Marker for Instant {
    fn wait(&self) -> Result<()> {
        Ok(())
    }

    fn since(&self, start: &Event) -> Option<Result<Duration>> {
        start.marker().map(|start| Ok(self.duration_since(*start)))
    }
}
