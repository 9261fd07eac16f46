//! GPU imaging with every kernel written in Rust, and bit-identical results on the CPU.
//!
//! ```no_run
//! use oxel::{Device, Image, MipOptions};
//!
//! let image = Image::open("leaves.png")?;
//! let chain = Device::auto().mip(&image, &MipOptions::new())?;
//! chain.save("leaves.ktx2")?;
//! # Ok::<(), oxel::Error>(())
//! ```
//!
//! [`Device::env`] makes skyboxes and lighting from a panorama. [`Device::resample`] resizes, blurs
//! and convolves. [`Device::kuwahara`] applies a painterly
//! filter, [`Device::fractal`] draws Mandelbrot and Julia sets, and [`Device::tessellate`] turns
//! curves into polylines. [`Image::borrowed`] wraps pixels that your renderer owns, and
//! [`Chain::levels`] returns what you need to upload a texture to wgpu, Vulkan or Direct3D. Use the
//! [`gpu`] module to keep the data on the GPU between operations.

// With neither feature there is no way to make a `Gpu`, so the code that takes one is dead.
#![cfg_attr(not(any(feature = "cuda", feature = "emulator")), allow(unused))]

// The modules are layers, listed lowest first. Each imports only from those listed before it.
mod base;

mod types;

mod io;
mod runtime;

mod ops;

mod texture;

mod device;

#[cfg(feature = "batch")]
pub mod batch;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;

#[cfg(feature = "python")]
#[doc(hidden)]
pub mod python;

pub mod gpu;

#[doc(hidden)]
pub use base::buffer::allocation_is_fallible;
pub use base::{Error, Result};
pub use device::Device;
pub use glam::Vec2;
pub use io::apng::save_animated_png;
pub use io::container::{Container, DdsHeader, SaveOptions};
#[cfg(feature = "svg")]
pub use io::drawing::{Drawing, PolylineFormat};
pub use io::info::{FileInfo, StoredLevel};
pub use ops::clipping::Clipping;
pub use ops::compare::Difference;
pub use ops::compress::{CompressOptions, DEFAULT_RDO, Quality};
pub use ops::env::EnvOptions;
pub use ops::env::harmonics::Harmonics;
pub use ops::fractal::animation::Animation;
pub use ops::fractal::{FractalOptions, Palette, Precision};
pub use ops::kuwahara::{KuwaharaLevel, KuwaharaOptions};
pub use ops::material::heights::NormalMapOptions;
pub use ops::material::pack::ChannelSource;
pub use ops::resample::{ResampleOptions, Size};
pub use ops::tessellate::{Rule, TessellateOptions};
pub use oxel_shared::tessellate::Curve;
pub use texture::options::{Fit, MipOptions, Normal, Round};
pub use types::{
    Alpha, Chain, ChainInfo, Channel, Color, DEFAULT_MAX_PIXELS, FileFormat, Filter, Format, Image,
    ImageInfo, Layers, Level, LevelInfo, Polylines, Prefilter, Swizzle, Wrap,
};

#[cfg(doctest)]
#[doc = include_str!("../../docs/library.md")]
struct ManualExamples;
