//! oxel's GPU kernels, with one module per operation. They only schedule the work: the maths is in
//! `oxel-shared`.
//!
//! This crate is internal to `oxel`, and its items may change in any release.

#![cfg_attr(target_arch = "nvptx64", no_std)]
// Nearly every line of a kernel accesses memory or synchronises with other threads. Each
// `unsafe fn` states what it relies on, and the emulator checks those conditions.
#![allow(unsafe_op_in_unsafe_fn)]
// A build of a single PTX module uses only part of the code that the modules share.
#![cfg_attr(
    not(all(
        feature = "bake",
        feature = "compress",
        feature = "fractal",
        feature = "kuwahara",
        feature = "mip",
        feature = "resample",
        feature = "tessellate"
    )),
    allow(dead_code)
)]

#[cfg(feature = "bake")]
pub mod bake;
#[cfg(any(
    feature = "astc_divide",
    feature = "astc_divide_alpha",
    feature = "astc_fit",
    feature = "astc_fit_alpha",
    feature = "astc_survey",
    feature = "astc_survey_alpha",
    feature = "compress",
    feature = "compress_bc6h",
    feature = "compress_bc7",
    feature = "compress_eac",
    feature = "etc1s_link",
    feature = "etc1s_select",
    feature = "etc1s_start",
    feature = "rdo_bc1",
    feature = "rdo_bc4",
    feature = "rdo_bc7",
    feature = "rdo_uastc",
    feature = "compress_etc",
    feature = "uastc_fit",
    feature = "uastc_fit_alpha",
    feature = "uastc_hints"
))]
pub mod compress;
#[cfg(feature = "cube")]
pub mod cube;
#[cfg(feature = "env")]
pub mod env;
#[cfg(feature = "resample_small")]
pub mod floor;
#[cfg(feature = "fractal")]
pub mod fractal;
#[cfg(feature = "kuwahara")]
pub mod kuwahara;
#[cfg(feature = "material")]
pub mod material;
#[cfg(any(feature = "bake", feature = "mip"))]
pub mod mip;
#[cfg(any(
    feature = "resample",
    feature = "resample_blur",
    feature = "resample_shrink",
    feature = "resample_small",
    feature = "resample_9_taps",
    feature = "resample_31_taps",
    feature = "resample_33_taps",
    feature = "resample_halving"
))]
pub mod resample;
mod srgb;
mod surface;
#[cfg(feature = "tessellate")]
pub mod tessellate;
