//! How a kernel's borrowed arguments travel from a launch to a thread.

use bytemuck::Pod;

use crate::Span;

/// A kernel argument that borrows device memory.
#[diagnostic::on_unimplemented(
    message = "a safe kernel cannot take `{Self}`, because its elements are not plain data",
    note = "add `#[repr(C)]` and `#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]`"
)]
pub trait Parameter {
    /// The type of the elements.
    type Item: Pod;
    /// The value that the launch passes.
    type Raw: Pod;
}

#[diagnostic::do_not_recommend]
impl<T: Pod> Parameter for &[T] {
    type Item = T;
    type Raw = Span<T>;
}

/// Builds a thread's argument. It borrows `raw`, so that a kernel cannot ask for a `'static`
/// lifetime and keep the argument in a static.
pub trait Receive<'a>: Parameter + Sized {
    /// Returns `None` if the thread has no part of an output.
    ///
    /// # Safety
    /// `raw` must describe aligned memory that stays allocated during the launch. Nothing may write
    /// an input, and nothing else may access an output. A thread may receive each output only once,
    /// in a launch that has no more dimensions than the output.
    unsafe fn receive(raw: &'a Self::Raw) -> Option<Self>;
}

/// Builds a thread's slice argument, which borrows `start` for the reason given at [`Receive`].
///
/// # Safety
/// `start` must point to `length` elements that nothing writes during the launch.
#[inline(always)]
pub unsafe fn slice<T>(start: &*const T, length: usize) -> &[T] {
    // SAFETY: The caller guarantees that the elements exist and do not change.
    unsafe { core::slice::from_raw_parts(*start, length) }
}

/// Rebuilds a `Span` or a `Region` from its start and its other fields. The start is a parameter of
/// its own because LLVM knows that a kernel's pointer parameter is global, and then uses the
/// instructions for global memory.
#[inline(always)]
pub fn join<Raw: Pod, const N: usize>(start: *mut u8, bounds: [u64; N]) -> Raw {
    let mut raw = Raw::zeroed();
    let fields: &mut [u64] = bytemuck::must_cast_slice_mut(core::slice::from_mut(&mut raw));
    fields[0] = start.expose_provenance() as u64;
    fields[1..].copy_from_slice(&bounds);
    raw
}
