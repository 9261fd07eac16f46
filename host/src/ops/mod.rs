//! The operations. Each has its options, its CPU loops and its GPU launches.

pub mod arrange;
pub mod clipping;
pub mod compare;
pub mod compress;
pub mod cube;
pub mod cutout;
pub mod env;
pub mod fallback;
pub mod fractal;
pub mod kuwahara;
pub mod material;
pub mod mip;
mod ptx;
pub mod resample;
mod save;
pub mod stage;
pub mod tessellate;
mod watchdog;
