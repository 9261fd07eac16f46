//! The outputs of a safe kernel. Each thread gets a part that no other thread can reach.

use core::marker::PhantomData;
use core::ops::{Deref, DerefMut, Index, IndexMut, Range};

use bytemuck::Pod;

use crate::parameter::{Parameter, Receive};
use crate::thread::{block_dim, block_idx, thread_idx};
use crate::{Global, Region, Span, arch};

/// This thread's own element of an output. The kernel runs once for each element.
///
/// ```
/// # use oxel_std::prelude::*;
/// #[kernel]
/// pub fn reverse(values: &[u32], mut reversed: Element<u32>) {
///     *reversed = values[values.len() - 1 - reversed.index()];
/// }
/// ```
#[derive(Debug)]
pub struct Element<'a, T> {
    start: Global<T>,
    index: usize,
    borrow: PhantomData<&'a mut T>,
}

impl<T> Element<'_, T> {
    /// Returns the element's index in the output.
    #[inline(always)]
    pub fn index(&self) -> usize {
        self.index
    }
}

impl<T: Pod> Deref for Element<'_, T> {
    type Target = T;

    #[inline(always)]
    #[track_caller]
    fn deref(&self) -> &T {
        arch::note_caller();
        // SAFETY: `receive` checked the bounds, and only `self` can reach the element.
        unsafe { &*arch::pointer_to_read(self.start, self.index) }
    }
}

impl<T: Pod> DerefMut for Element<'_, T> {
    #[inline(always)]
    #[track_caller]
    fn deref_mut(&mut self) -> &mut T {
        arch::note_caller();
        // SAFETY: `receive` checked the bounds, and only `self`, which is borrowed mutably, can
        // reach the element.
        unsafe { &mut *arch::pointer_to_write(self.start, self.index) }
    }
}

impl<T: Pod> Parameter for Element<'_, T> {
    type Item = T;
    type Raw = Span<T>;
}

impl<'a, T: Pod> Receive<'a> for Element<'a, T> {
    #[inline(always)]
    unsafe fn receive(span: &'a Span<T>) -> Option<Self> {
        let [index, _] = wide_index();
        (index < span.length as usize).then_some(Self {
            start: span.start,
            index,
            borrow: PhantomData,
        })
    }
}

/// This thread's own tile of an output: `WIDTH` × `HEIGHT` elements, or fewer at the right and
/// bottom edges. The kernel runs once for each tile.
///
/// Index it as `tile[[x, y]]`, with positions in the whole output. In an output of one row,
/// `tile[x]` is the same as `tile[[x, 0]]`. A position outside the tile panics.
///
/// ```
/// # use oxel_std::prelude::*;
/// #[kernel]
/// pub fn transpose(image: View<f32>, mut transposed: Tile<f32, 2, 2>) {
///     for y in transposed.rows() {
///         for x in transposed.columns() {
///             transposed[[x, y]] = image[[y, x]];
///         }
///     }
/// }
/// ```
#[derive(Debug)]
pub struct Tile<'a, T, const WIDTH: usize = 1, const HEIGHT: usize = 1> {
    output: &'a Region<T>,
    corner: [usize; 2],
}

impl<T: Pod, const WIDTH: usize, const HEIGHT: usize> Tile<'_, T, WIDTH, HEIGHT> {
    /// Returns the position of the tile's top-left element.
    #[inline(always)]
    pub fn corner(&self) -> [usize; 2] {
        self.corner
    }

    /// Returns the columns that the tile covers.
    #[inline(always)]
    pub fn columns(&self) -> Range<usize> {
        self.corner[0]..self.output.width().min(self.corner[0] + WIDTH)
    }

    /// Returns the rows that the tile covers.
    #[inline(always)]
    pub fn rows(&self) -> Range<usize> {
        self.corner[1]..self.output.height().min(self.corner[1] + HEIGHT)
    }

    #[inline(always)]
    #[track_caller]
    fn index_of(&self, [x, y]: [usize; 2]) -> usize {
        arch::note_caller();
        let (columns, rows) = (self.columns(), self.rows());
        assert!(
            columns.contains(&x) && rows.contains(&y),
            "[{x}, {y}] is outside this thread's tile, which is [{columns:?}, {rows:?}]"
        );
        y * self.output.pitch() + x
    }
}

macro_rules! indexing {
    ($($index:ident: $type:ty => $position:expr;)*) => {$(
        impl<T: Pod, const W: usize, const H: usize> Index<$type> for Tile<'_, T, W, H> {
            type Output = T;

            #[inline(always)]
            #[track_caller]
            fn index(&self, $index: $type) -> &T {
                // SAFETY: `index_of` checks that the element is in the tile, which only `self` can
                // reach.
                unsafe { &*arch::pointer_to_read(self.output.start, self.index_of($position)) }
            }
        }

        impl<T: Pod, const W: usize, const H: usize> IndexMut<$type> for Tile<'_, T, W, H> {
            #[inline(always)]
            #[track_caller]
            fn index_mut(&mut self, $index: $type) -> &mut T {
                // SAFETY: `index_of` checks that the element is in the tile, which only `self` can
                // reach, and `self` is borrowed mutably.
                unsafe { &mut *arch::pointer_to_write(self.output.start, self.index_of($position)) }
            }
        }
    )*};
}

indexing! {
    position: [usize; 2] => position;
    x: usize => [x, 0];
}

impl<T: Pod, const WIDTH: usize, const HEIGHT: usize> Parameter for Tile<'_, T, WIDTH, HEIGHT> {
    type Item = T;
    type Raw = Region<T>;
}

impl<'a, T: Pod, const WIDTH: usize, const HEIGHT: usize> Receive<'a>
    for Tile<'a, T, WIDTH, HEIGHT>
{
    #[inline(always)]
    unsafe fn receive(output: &'a Region<T>) -> Option<Self> {
        // A thread's index is below 2⁴¹, so with this limit no position overflows.
        const {
            assert!(
                matches!((WIDTH, HEIGHT), (1..=0x10_0000, 1..=0x10_0000)),
                "each side of a `Tile` must be 1 to 1048576 elements"
            )
        };
        let [x, y] = wide_index();
        let corner @ [left, top] = [x * WIDTH, y * HEIGHT];
        (left < output.width() && top < output.height()).then_some(Self { output, corner })
    }
}

/// Returns the thread's global index along x and y. A 32-bit index could wrap around, and give two
/// threads the same element.
#[inline(always)]
fn wide_index() -> [usize; 2] {
    let (block, size, thread) = (block_idx(), block_dim(), thread_idx());
    [0, 1].map(|axis| block[axis] as usize * size[axis] as usize + thread[axis] as usize)
}
