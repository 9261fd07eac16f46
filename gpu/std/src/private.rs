//! Implementation details of this crate's macros.

#[cfg(not(target_arch = "nvptx64"))]
pub use std::string::String;

use bytemuck::NoUninit;
#[cfg(not(target_arch = "nvptx64"))]
pub use inventory;
pub use oxel_macros::site;

#[cfg(target_arch = "nvptx64")]
pub use crate::arch::launch_bounds;
#[cfg(not(target_arch = "nvptx64"))]
pub use crate::arch::{pointer_argument, shared_array, slice_argument};
pub use crate::arch::{print, type_name};
#[cfg(not(target_arch = "nvptx64"))]
pub use crate::launch::safe::{Bindings, Lend};
pub use crate::parameter::{Parameter, Receive, join, slice};
pub use crate::signature::{ElementSize, OwnSize, Signature};

/// A type that a kernel can take by value.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take `{Self}`, because it is not plain data",
    label = "not plain data",
    note = "pass numbers, arrays, slices and `Global` handles",
    note = "only a safe kernel takes a `View`, an `Element` or a `Tile`; an unsafe one takes a `Region`",
    note = "for a struct, add `#[repr(C)]` and `#[derive(Clone, Copy, bytemuck::Pod, \
            bytemuck::Zeroable)]`, and fill any padding with fields"
)]
pub trait PlainData: NoUninit {}

#[diagnostic::do_not_recommend]
impl<T: NoUninit> PlainData for T {}

/// Rejects a kernel argument that is not plain data, or that is zero-sized.
pub const fn check_argument<T: PlainData>() {
    check_copy_argument::<T>();
}

/// Rejects a zero-sized kernel argument. rustc emits no PTX parameter for one, so the other
/// arguments would arrive in the wrong positions.
pub const fn check_copy_argument<T: Copy>() {
    assert!(size_of::<T>() > 0, "a kernel argument cannot be zero-sized: remove it");
}

/// Returns whether CUDA allows a block of this size.
pub const fn is_block(threads: glam::UVec3) -> bool {
    let count = threads.x.saturating_mul(threads.y).saturating_mul(threads.z);
    count > 0 && count <= 1024 && threads.z <= 64
}

/// Replaces the elided lifetimes of a type with `'static`, through the elision rule for functions:
/// `<fn(&'static ()) -> View<f32> as Returns>::Type` is `View<'static, f32>`.
pub trait Returns {
    type Type;
}

impl<T> Returns for fn(&'static ()) -> T {
    type Type = T;
}

/// The address of a static, which `oxel-builder` reads to move it to another memory space.
#[repr(transparent)]
pub struct StaticAddress(pub *const u8);

// SAFETY: No code reads through the pointer.
unsafe impl Sync for StaticAddress {}
