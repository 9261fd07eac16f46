//! The per-pixel maths and the plain data of oxel, written once for the CPU and the GPU.
//!
//! Both give the same bytes because everything here is made of correctly rounded operations in a
//! fixed order: rustc never fuses or reorders them, and nothing calls an approximate instruction
//! or the platform's maths library.
//!
//! This crate is a part of `oxel`, and its items may change in any release.

#![cfg_attr(target_arch = "nvptx64", no_std)]
#![cfg_attr(target_arch = "nvptx64", feature(core_intrinsics, f16, link_llvm_intrinsics))]
#![cfg_attr(target_arch = "nvptx64", allow(internal_features))]

pub mod bake;
pub mod bytes;
pub mod codec;
pub mod compress;
pub mod float;
pub mod fractal;
pub mod kuwahara;
pub mod lanes;
pub mod mip;
pub mod resample;
pub mod srgb;
pub mod storage;
pub mod tessellate;
pub mod texel;
pub mod transfer;
