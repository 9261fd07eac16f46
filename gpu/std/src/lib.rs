//! The device library for CUDA kernels written in Rust.
//!
//! Compiled for `nvptx64-nvidia-cuda`, each function here is a PTX instruction or a few. Compiled
//! for the host, it calls into the emulator, so the same kernel source runs in a test. Modules and
//! functions have the names of `cuda_std`'s. Memory is reached through the handles [`Global`] and
//! [`Shared`], which the emulator can check.

#![cfg_attr(target_arch = "nvptx64", no_std)]
#![cfg_attr(target_arch = "nvptx64", feature(asm_experimental_arch, stdarch_nvptx))]

#[cfg_attr(target_arch = "nvptx64", path = "arch/ptx.rs")]
#[cfg_attr(not(target_arch = "nvptx64"), path = "arch/hosted.rs")]
mod arch;
pub mod atomic;
pub mod global;
pub mod grid;
pub mod int;
#[cfg(not(target_arch = "nvptx64"))]
pub mod launch;
#[cfg(not(target_arch = "nvptx64"))]
pub mod machine;
pub mod shared;
pub mod thread;
pub mod warp;

#[cfg(target_arch = "nvptx64")]
#[doc(hidden)]
pub use arch::launch_bounds;
pub use global::Global;
pub use grid::Grid;
pub use oxel_macros::kernel;
pub use shared::Shared;

/// Repeats a block with a constant for each of the listed values.
///
/// An array stays in registers only while every index into it is a constant, and LLVM does not
/// unroll a loop with a long body.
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

/// One memory access moves 1, 2, 4, 8 or 16 bytes.
const fn access_bytes<T>() -> usize {
    assert!(size_of::<T>().is_power_of_two() && size_of::<T>() <= 16, "no access has this size");
    size_of::<T>()
}
