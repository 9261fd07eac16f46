//! Ranges of global memory that carry their bounds.

use core::ops::Index;

use bytemuck::{Pod, Zeroable};

use crate::parameter::{Parameter, Receive};
use crate::{Global, arch};

/// An array in global memory. An unsafe launch passes one for each `&[T]` that the kernel takes.
#[derive(Debug)]
#[repr(C)]
pub struct Span<T> {
    /// The first element.
    pub start: Global<T>,
    /// The number of elements.
    pub length: u64,
}

/// Rows of elements in global memory. It is what an unsafe kernel takes in place of a [`View`] or
/// a [`Tile`](crate::Tile).
#[derive(Debug)]
#[repr(C)]
pub struct Region<T> {
    pub(crate) start: Global<T>,
    width: u64,
    height: u64,
    pitch: u64,
}

macro_rules! plain_data {
    ($($name:ident),*) => {$(
        impl<T> Clone for $name<T> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T> Copy for $name<T> {}

        // SAFETY: Every field is an integer.
        unsafe impl<T> Zeroable for $name<T> {}

        // SAFETY: The struct is `repr(C)` and every field is a `u64`, so it has no padding.
        unsafe impl<T: 'static> Pod for $name<T> {}
    )*};
}

plain_data!(Span, Region);

impl<T> Region<T> {
    /// Describes `height` rows of `width` elements, which start `pitch` elements apart.
    pub fn new(start: Global<T>, [width, height]: [usize; 2], pitch: usize) -> Self {
        Self { start, width: width as u64, height: height as u64, pitch: pitch as u64 }
    }

    /// Returns the number of elements in a row.
    #[inline(always)]
    pub fn width(self) -> usize {
        self.width as usize
    }

    /// Returns the number of rows.
    #[inline(always)]
    pub fn height(self) -> usize {
        self.height as usize
    }

    /// Returns the distance between rows, in elements.
    #[inline(always)]
    pub fn pitch(self) -> usize {
        self.pitch as usize
    }

    /// Returns the address of the element in column `x` of row `y`.
    ///
    /// # Panics
    /// Panics if the position is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn at(self, position: [usize; 2]) -> Global<T> {
        self.start.offset(self.index_of(position))
    }

    #[inline(always)]
    #[track_caller]
    fn index_of(self, [x, y]: [usize; 2]) -> usize {
        let (width, height) = (self.width(), self.height());
        assert!(x < width && y < height, "[{x}, {y}] is outside a view of {width}×{height}");
        y * self.pitch() + x
    }
}

/// A read-only image or matrix that a kernel indexes as `view[[x, y]]`. An index that is out of
/// bounds panics.
#[derive(Clone, Copy, Debug)]
pub struct View<'a, T>(&'a Region<T>);

impl<T: Pod> View<'_, T> {
    /// Returns the number of elements in a row.
    #[inline(always)]
    pub fn width(self) -> usize {
        self.0.width()
    }

    /// Returns the number of rows.
    #[inline(always)]
    pub fn height(self) -> usize {
        self.0.height()
    }

    /// Returns the element in column `x` of row `y`, or `None` if that is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn get(self, [x, y]: [usize; 2]) -> Option<T> {
        if x < self.width() && y < self.height() { Some(self[[x, y]]) } else { None }
    }
}

impl<T: Pod> Index<[usize; 2]> for View<'_, T> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, position: [usize; 2]) -> &T {
        arch::note_caller();
        // SAFETY: `index_of` checks the bounds, and `receive` requires that nothing writes the
        // region.
        unsafe { &*arch::pointer_to_read(self.0.start, self.0.index_of(position)) }
    }
}

impl<T: Pod> Parameter for View<'_, T> {
    type Item = T;
    type Raw = Region<T>;
}

impl<'a, T: Pod> Receive<'a> for View<'a, T> {
    #[inline(always)]
    unsafe fn receive(region: &'a Region<T>) -> Option<Self> {
        Some(Self(region))
    }
}
