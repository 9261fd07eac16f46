//! oxel's per-pixel maths and plain data types, written once for the CPU and the GPU.
//!
//! Both processors produce the same bytes because this crate uses only correctly rounded
//! operations, in a fixed order. rustc never fuses or reorders them, and nothing here calls an
//! approximate instruction or the platform's maths library.
//!
//! This crate is internal to `oxel`, and its items may change in any release.

#![cfg_attr(target_arch = "nvptx64", no_std)]
#![cfg_attr(target_arch = "nvptx64", feature(core_intrinsics, f16, link_llvm_intrinsics))]
#![cfg_attr(target_arch = "nvptx64", allow(internal_features))]

pub mod alpha;
pub mod bake;
pub mod bytes;
pub mod compress;
pub mod convert;
pub mod cube;
pub mod env;
pub mod float;
pub mod fractal;
pub mod kuwahara;
pub mod lanes;
pub mod material;
#[cfg(all(windows, target_env = "gnu"))]
mod mingw;
pub mod mip;
pub mod resample;
pub mod srgb;
pub mod storage;
pub mod tessellate;
pub mod texel;
pub mod transfer;
