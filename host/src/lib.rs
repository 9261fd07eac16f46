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
//! [`Device::resample`] resizes, blurs and convolves, [`Device::kuwahara`] paints, and
//! [`Device::fractal`] draws Mandelbrot and Julia sets.
//! [`Image::borrowed`] takes a renderer's own pixels, and [`Chain::levels`] gives what an upload to
//! wgpu, Vulkan or Direct3D needs. The [`gpu`] module keeps everything on the card.

mod ahead;
mod buffer;
mod chain;
mod device;
mod error;
mod file;
mod format;
mod fractal;
pub mod gpu;
mod image;
mod kuwahara;
mod mip;
mod options;
mod progress;
mod resample;
mod simd;
mod vector;

pub use chain::{Chain, ChainInfo, Level, LevelInfo};
pub use device::Device;
pub use error::{Error, Result};
pub use file::{Container, DEFAULT_MAX_PIXELS, FileFormat};
pub use format::{Alpha, Color, Format};
pub use fractal::{FractalOptions, Palette, Precision};
pub use image::{Image, ImageInfo};
pub use kuwahara::{KuwaharaLevel, KuwaharaOptions};
pub use mip::{MipOptions, Round};
pub use resample::{Filter, ResampleOptions, Size, Wrap};

#[cfg(doctest)]
#[doc = include_str!("../../docs/library.md")]
struct ManualExamples;
