//! Launches of safe kernels, which take their grid and their bounds from the borrowed buffers.

use std::ops::Range;

use bytemuck::Pod;
use glam::UVec3;

use super::buffer::check_alignment;
use super::handle::{LoadedKernel, MAX_BLOCKS};
use super::slice::overlap;
use super::{Block, Buffer, Error, Function, Kernel, NoGrid, Result, Stream};
use super::{Rows, RowsMut, Slice, SliceMut};
use crate::parameter::Parameter;
use crate::{Element, Region, Span, Tile, View};

/// The default block size for an output of several rows. It has as many threads as the default for
/// one row, so it fits wherever that does.
const DEFAULT_2D_THREADS: UVec3 = UVec3::new(32, 8, 1);

/// A handle to a safe kernel.
pub struct Safe<K, S> {
    loaded: LoadedKernel<K, S>,
}

impl<K: Kernel<Grid = NoGrid>, S: Stream> Safe<K, S> {
    /// Loads `K` from the PTX module that it was compiled into.
    pub fn new(stream: &S, ptx: &'static str) -> Result<Self> {
        Ok(Self { loaded: LoadedKernel::new_with_signature(stream, ptx)? })
    }

    /// Queues one thread for each [`Element`] or [`Tile`] of the outputs. `arguments` is a tuple:
    ///
    /// | The kernel takes | Pass |
    /// |---|---|
    /// | `&[T]` | `&buffer`, or a [`Slice`] |
    /// | [`View<T>`] | [`Rows`] |
    /// | [`Element<T>`] | `&mut buffer`, or a [`SliceMut`] |
    /// | [`Tile<T, W, H>`] | [`RowsMut`], or what an `Element` takes, as one row |
    /// | Plain data | The value |
    ///
    /// Every buffer must be on the kernel's stream. The borrows can then end when this call
    /// returns, because whatever uses a buffer next is queued behind the kernel, and dropping one
    /// waits.
    pub fn launch<A>(&self, arguments: A) -> Result<()>
    where
        K: Accepts<A, S>,
    {
        let LoadedKernel { stream, function, .. } = &self.loaded;
        let mut bindings = Bindings { stream, borrows: Vec::new() };
        let arguments = K::bind(arguments, &mut bindings);
        let (blocks, threads) = bindings
            .check()
            .and_then(|items| bindings.shape(items, K::THREADS, function.block.threads))
            .map_err(|problem| Error(format!("cannot launch `{}`: {problem}", K::NAME)))?;
        if blocks.min_element() == 0 {
            return Ok(());
        }
        let function = Function { block: Block { threads, ..function.block }, ..*function };
        // SAFETY: The PTX has this kernel's signature, and the kernel is safe. Its memory is on
        // this queue, no output overlaps another argument, and the launch has no more dimensions
        // than the outputs, so each thread gets a different part.
        unsafe { stream.launch::<K>(function, blocks, NoGrid, arguments) }
    }
}

/// A safe kernel that can be launched with the tuple `A`. [`#[kernel]`](crate::kernel) implements
/// it.
///
/// # Safety
/// The kernel must have no safety requirements of its own, and `bind` must lend it every argument
/// that borrows memory.
#[diagnostic::on_unimplemented(
    message = "the kernel `{Self}` cannot be launched with `{A}`",
    label = "expected a tuple with one value for each of the kernel's arguments"
)]
pub unsafe trait Accepts<A, S>: Kernel {
    #[doc(hidden)]
    fn bind(arguments: A, bindings: &mut Bindings<S>) -> Self::Args;
}

/// The memory that a launch borrows.
pub struct Bindings<'a, S> {
    stream: &'a S,
    borrows: Vec<Borrow>,
}

struct Borrow {
    /// The argument's position, counted from 1.
    position: usize,
    addresses: Range<u64>,
    is_on_stream: bool,
    role: Role,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Input,
    Elements(usize),
    Tiles([usize; 2]),
}

impl Role {
    /// Returns the number of threads that an output needs along x and y.
    fn items(self) -> Option<[usize; 2]> {
        match self {
            Self::Input => None,
            Self::Elements(count) => Some([count, 1]),
            Self::Tiles(counts) => Some(counts),
        }
    }
}

type Checked<T> = std::result::Result<T, String>;

impl<S: Stream> Bindings<'_, S> {
    fn add<T>(&mut self, position: usize, rows: Rows<T, S>, role: Role) {
        check_alignment::<T>();
        let is_on_stream = self.stream.is_same_queue(rows.stream);
        self.borrows.push(Borrow { position, addresses: rows.addresses(), is_on_stream, role });
    }

    /// Checks the borrows, and returns the number of threads that the outputs need.
    fn check(&self) -> Checked<[usize; 2]> {
        if let Some(Borrow { position, .. }) = self.borrows.iter().find(|each| !each.is_on_stream) {
            return Err(format!(
                "argument {position} is on another stream: allocate it on the kernel's stream"
            ));
        }
        let mut first = None;
        for Borrow { position, addresses, role, .. } in &self.borrows {
            let Some(items @ [x, y]) = role.items() else { continue };
            let (first, expected @ [first_x, first_y]) = *first.get_or_insert((position, items));
            if items != expected {
                return Err(format!(
                    "argument {first} needs {first_x}×{first_y} threads and argument {position} \
                     needs {x}×{y}: each thread must have a part of every output"
                ));
            }
            let mut others = self.borrows.iter().filter(|other| other.position != *position);
            if let Some(other) = others.find(|other| overlap(addresses, &other.addresses)) {
                let other = other.position;
                return Err(format!(
                    "argument {position} is an output, and overlaps argument {other}"
                ));
            }
        }
        Ok(first.map_or([0; 2], |(_, items)| items))
    }

    /// Returns the sizes of the grid and of a block.
    fn shape(
        &self,
        items @ [x, y]: [usize; 2],
        fixed: Option<UVec3>,
        default: UVec3,
    ) -> Checked<(UVec3, UVec3)> {
        let threads = fixed.unwrap_or(if y > 1 { DEFAULT_2D_THREADS } else { default });
        let has_elements = self.borrows.iter().any(|each| matches!(each.role, Role::Elements(_)));
        if threads.z > 1 || has_elements && threads.y > 1 {
            return Err(format!(
                "its blocks of {threads} threads have more dimensions than its outputs: change the \
                 kernel's `threads` option"
            ));
        }
        let blocks = [0, 1].map(|axis| items[axis].div_ceil(threads[axis] as usize));
        if blocks[0] > MAX_BLOCKS.x as usize || blocks[1] > MAX_BLOCKS.y as usize {
            return Err(format!(
                "{x}×{y} threads need more than {MAX_BLOCKS} blocks: use larger blocks or tiles"
            ));
        }
        Ok((UVec3::new(blocks[0] as u32, blocks[1] as u32, 1), threads))
    }
}

/// Device memory that a launch can pass as the kernel argument `P`.
///
/// # Safety
/// `lend` must return memory that it has added to `bindings`, in the role that `P` gives it.
#[diagnostic::on_unimplemented(
    message = "a launch cannot pass `{Self}` as `{P}`",
    note = "pass `&buffer` as a slice, `&mut buffer` as an `Element`, and rows as a `View` or `Tile`"
)]
pub unsafe trait Lend<P: Parameter, S> {
    /// Records the borrow of the argument at `position`, and returns what the launch passes.
    fn lend(self, position: usize, bindings: &mut Bindings<S>) -> P::Raw;
}

macro_rules! lenders {
    ($(
        [$($constant:ident),*] $lender:ty as $parameter:ty:
        |$self:ident, $position:ident, $bindings:ident| -> $raw:ty $body:block
    )*) => {$(
        // SAFETY: Each body adds the memory that it returns, or forwards to one that does.
        #[diagnostic::do_not_recommend]
        unsafe impl<T: Pod, S: Stream, $(const $constant: usize),*> Lend<$parameter, S> for $lender {
            fn lend($self, $position: usize, $bindings: &mut Bindings<S>) -> $raw $body
        }
    )*};
}

lenders! {
    [] Slice<'_, T, S> as &[T]: |self, position, bindings| -> Span<T> {
        bindings.add(position, self.rows(self.len()), Role::Input);
        self.span
    }
    [] Rows<'_, T, S> as View<'_, T>: |self, position, bindings| -> Region<T> {
        bindings.add(position, self, Role::Input);
        self.region
    }
    [] SliceMut<'_, T, S> as Element<'_, T>: |self, position, bindings| -> Span<T> {
        bindings.add(position, self.0.rows(self.0.len()), Role::Elements(self.0.len()));
        self.0.span
    }
    [W, H] RowsMut<'_, T, S> as Tile<'_, T, W, H>: |self, position, bindings| -> Region<T> {
        let region = self.0.region;
        let counts = [region.width().div_ceil(W), region.height().div_ceil(H)];
        bindings.add(position, self.0, Role::Tiles(counts));
        region
    }
    [] &Buffer<T, S> as &[T]: |self, position, bindings| -> Span<T> {
        Lend::<&[T], S>::lend(self.as_slice(), position, bindings)
    }
    [] &mut Buffer<T, S> as Element<'_, T>: |self, position, bindings| -> Span<T> {
        Lend::<Element<T>, S>::lend(self.as_mut_slice(), position, bindings)
    }
    [W, H] SliceMut<'_, T, S> as Tile<'_, T, W, H>: |self, position, bindings| -> Region<T> {
        let width = self.0.len();
        Lend::<Tile<T, W, H>, S>::lend(self.rows(width), position, bindings)
    }
    [W, H] &mut Buffer<T, S> as Tile<'_, T, W, H>: |self, position, bindings| -> Region<T> {
        Lend::<Tile<T, W, H>, S>::lend(self.as_mut_slice(), position, bindings)
    }
}
