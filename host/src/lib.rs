//! GPU imaging with every kernel written in Rust, and the same bytes on the CPU.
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
//! [`Device::resample`] resizes, blurs and convolves, [`Device::kuwahara`] paints,
//! [`Device::fractal`] draws Mandelbrot and Julia sets, and [`Device::tessellate`] turns curves
//! into lines. [`Image::borrowed`] takes a renderer's own pixels, and [`Chain::levels`] gives what
//! an upload to wgpu, Vulkan or Direct3D needs. The [`gpu`] module keeps everything on the card.

mod ahead;
mod auto;
mod bake;
mod buffer;
mod chain;
mod clipping;
mod compress;
mod device;
#[cfg(feature = "svg")]
mod drawing;
mod error;
mod file;
mod format;
mod fractal;
pub mod gpu;
mod image;
mod inspect;
mod kuwahara;
mod layers;
mod mip;
mod options;
mod profile;
mod progress;
mod resample;
mod simd;
mod tags;
mod tessellate;
mod vector;

pub use bake::Swizzle;
#[doc(hidden)]
pub use buffer::allocation_is_fallible;
pub use chain::{Chain, ChainInfo, Level, LevelInfo};
pub use clipping::Clipping;
pub use compress::{Fit, Quality};
pub use device::Device;
#[cfg(feature = "svg")]
pub use drawing::Drawing;
pub use error::{Error, Result};
pub use file::{
    Container, DEFAULT_MAX_PIXELS, DdsHeader, FileFormat, FileInfo, SaveOptions, StoredLevel,
};
pub use format::{Alpha, Color, Format};
pub use fractal::{FractalOptions, Palette, Precision};
pub use glam::Vec2;
pub use image::{Image, ImageInfo};
pub use inspect::Difference;
pub use kuwahara::{KuwaharaLevel, KuwaharaOptions};
pub use layers::Layers;
pub use mip::{MipOptions, Normal, Round};
pub use oxel_shared::tessellate::Curve;
pub use resample::{Filter, ResampleOptions, Size, Wrap};
pub use tessellate::{Polylines, Rule, TessellateOptions};

#[cfg(doctest)]
#[doc = include_str!("../../docs/library.md")]
struct ManualExamples;
