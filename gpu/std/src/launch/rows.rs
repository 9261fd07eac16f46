//! Borrowed two-dimensional device memory.

use std::ops::Range;

use crate::Region;

/// Rows of device memory, which a safe launch passes as a [`View`](crate::View).
pub struct Rows<'a, T, S> {
    pub(super) stream: &'a S,
    pub(super) region: Region<T>,
}

impl<T, S> Clone for Rows<'_, T, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, S> Copy for Rows<'_, T, S> {}

impl<'a, T, S> Rows<'a, T, S> {
    /// Borrows memory that no [`Buffer`](super::Buffer) owns.
    ///
    /// # Safety
    /// The rows must be aligned, must not overlap each other, and must stay allocated on `stream`'s
    /// device until all work queued on them has finished. Other streams must not race with that
    /// work.
    pub unsafe fn new(stream: &'a S, region: Region<T>) -> Self {
        Self { stream, region }
    }

    /// Returns the address and the bounds, to pass in an unsafe launch.
    pub fn region(self) -> Region<T> {
        self.region
    }

    /// Returns the address range from the first element to the last.
    pub(super) fn addresses(self) -> Range<u64> {
        let Self { region, .. } = self;
        let rows_above_last = region.height().checked_sub(1);
        let length = rows_above_last.map_or(0, |rows| rows * region.pitch() + region.width());
        region.start.address()..region.start.offset(length).address()
    }
}

/// Rows of device memory, which a safe launch passes as a [`Tile`](crate::Tile).
pub struct RowsMut<'a, T, S>(pub(super) Rows<'a, T, S>);

impl<'a, T, S> RowsMut<'a, T, S> {
    /// Borrows memory that no [`Buffer`](super::Buffer) owns, as an output. A launch fails if an
    /// output overlaps another of its arguments.
    ///
    /// # Safety
    /// The requirements of [`Rows::new`] apply.
    pub unsafe fn new(stream: &'a S, region: Region<T>) -> Self {
        Self(Rows { stream, region })
    }
}
