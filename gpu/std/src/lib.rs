//! The device library for CUDA kernels written in Rust.
//!
//! When compiled for `nvptx64-nvidia-cuda`, each function here becomes one or a few PTX
//! instructions. When compiled for the host, it calls into the emulator, so the same kernel source
//! can run in a test. Modules and functions use the same names as those in `cuda_std`. Kernels
//! access memory through the [`Global`] and [`Shared`] handles, which lets the emulator check each
//! access. See `docs/kernels.md` for a guide.

#![cfg_attr(target_arch = "nvptx64", no_std)]
#![cfg_attr(
    target_arch = "nvptx64",
    feature(asm_experimental_arch, core_intrinsics, link_llvm_intrinsics, stdarch_nvptx)
)]
#![cfg_attr(target_arch = "nvptx64", allow(internal_features))]

mod access;
#[cfg_attr(target_arch = "nvptx64", path = "arch/ptx/mod.rs")]
#[cfg_attr(not(target_arch = "nvptx64"), path = "arch/hosted.rs")]
mod arch;
pub mod atomic;
pub mod block;
pub mod float;
mod global;
pub mod grid;
pub mod int;
mod io;
#[cfg(not(target_arch = "nvptx64"))]
pub mod launch;
#[cfg(not(target_arch = "nvptx64"))]
pub mod machine;
pub mod shared;
pub mod thread;
pub mod warp;

pub use float::GpuFloat;
pub use global::{Count, Global};
pub use grid::Grid;
pub use oxel_macros::{device, kernel};
pub use shared::Shared;
pub use {bytemuck, glam};

/// Re-exports the items that most kernels need.
pub mod prelude {
    pub use glam::{UVec2, UVec3};

    pub use crate::{Global, GpuFloat, Grid, Shared, device, kernel, shared_array};
    pub use crate::{atomic, block, grid, shared, thread, warp};
}

/// Implementation details of this crate's macros.
#[doc(hidden)]
pub mod __private {
    pub use oxel_macros::site;

    #[cfg(target_arch = "nvptx64")]
    pub use crate::arch::launch_bounds;
    pub use crate::arch::print;

    /// Rejects a zero-sized kernel argument. rustc emits no PTX parameter for one, so the other
    /// arguments would arrive in the wrong positions.
    pub const fn check_argument<T: bytemuck::NoUninit>() {
        assert!(size_of::<T>() > 0, "a kernel argument cannot be zero-sized: remove it");
    }

    /// Returns whether CUDA allows a block of this size.
    pub const fn is_block(threads: glam::UVec3) -> bool {
        let count = threads.x.saturating_mul(threads.y).saturating_mul(threads.z);
        count > 0 && count <= 1024 && threads.z <= 64
    }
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
