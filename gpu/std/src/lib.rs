//! The device library for CUDA kernels written in Rust.
//!
//! When compiled for `nvptx64-nvidia-cuda`, each function here becomes one or a few PTX
//! instructions. When compiled for the host, it calls into the emulator, so the same kernel source
//! can run in a test. Modules and functions use the same names as those in rust-cuda's `cuda_std`.
//!
//! A safe kernel reads slices and [`View`]s, and writes its own [`Element`] or [`Tile`]. An unsafe
//! kernel can also access memory through the [`Global`] and [`Shared`] handles, which lets the
//! emulator check each access. See `docs/kernels.md` for a guide.

#![cfg_attr(target_arch = "nvptx64", no_std)]
#![cfg_attr(
    target_arch = "nvptx64",
    feature(allow_internal_unstable, asm_experimental_arch, const_type_name, core_intrinsics),
    feature(link_llvm_intrinsics, stdarch_nvptx)
)]
#![cfg_attr(target_arch = "nvptx64", allow(internal_features))]

#[cfg(any(oxel_heap, not(target_arch = "nvptx64")))]
extern crate alloc;

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;
mod access;
#[cfg_attr(target_arch = "nvptx64", path = "arch/ptx/mod.rs")]
#[cfg_attr(not(target_arch = "nvptx64"), path = "arch/hosted/mod.rs")]
mod arch;
pub mod async_copy;
pub mod atomic;
pub mod block;
pub mod fast;
pub mod float;
mod global;
pub mod grid;
pub mod half;
pub mod int;
mod io;
#[cfg(not(target_arch = "nvptx64"))]
pub mod launch;
#[cfg(not(target_arch = "nvptx64"))]
pub mod machine;
pub mod misc;
pub mod mma;
mod output;
mod parameter;
pub mod shared;
mod signature;
pub mod thread;
mod view;
pub mod warp;

pub use float::GpuFloat;
pub use global::{Count, Global};
pub use grid::Grid;
pub use output::{Element, Tile};
pub use oxel_macros::{address_space, device, gpu_only, kernel};
pub use shared::Shared;
pub use view::{Region, Span, View};
pub use {bytemuck, glam};

pub use self::half::{bf16, bf16x2, f16, f16x2};

/// Re-exports the items that most kernels need.
pub mod prelude {
    #[cfg(any(oxel_heap, not(target_arch = "nvptx64")))]
    #[doc(no_inline)]
    pub use alloc::{
        borrow::ToOwned, boxed::Box, format, rc::Rc, string::String, string::ToString, vec::Vec,
    };
    // On the host these must be the standard macros, or a glob import would make them ambiguous.
    #[cfg(not(target_arch = "nvptx64"))]
    #[doc(no_inline)]
    pub use std::{print, println};

    pub use glam::{UVec2, UVec3};

    pub use crate::{Element, Global, GpuFloat, Grid, Shared, Tile, View, f16};
    pub use crate::{atomic, block, fast, grid, shared, thread, warp};
    pub use crate::{device, kernel, shared_array};
    #[cfg(target_arch = "nvptx64")]
    pub use crate::{print, println};
}

/// Unrolls a loop by repeating its body once for each listed value, with the value as a constant.
///
/// An array stays in registers only if every index into it is a constant, and LLVM does not unroll
/// a loop with a long body by itself.
///
/// ```
/// let mut squares = [0; 3];
/// oxel_std::unroll!(for I in [0, 1, 2] { squares[I] = I * I });
/// assert_eq!(squares, [0, 1, 4]);
/// ```
#[macro_export]
macro_rules! unroll {
    (for $name:ident in [$($value:expr),*] $body:block) => {
        $({
            const $name: usize = $value;
            $body
        })*
    };
}
