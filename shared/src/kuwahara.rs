//! The multi-scale anisotropic Kuwahara filter of Kyprianidis (2011), with the polynomial sector
//! weights of Kyprianidis, Semmo, Kang and Döllner (2010). `docs/kuwahara.md` defines the symbols.
//!
//! Each pyramid level has three images of [`Texel`](crate::texel::Texel)s: *colour* is the filter's
//! input, *paint* is its output, and *flow* holds the structure tensors. The levels are processed
//! from coarsest to finest, each in these steps:
//!
//! | Step | Reads | Writes |
//! |---|---|---|
//! | [`PyramidLevel::blend`] | *colour*, and the coarser *paint* and *flow* | *colour* |
//! | [`PyramidLevel::gradients`] | *colour* | *paint*, as scratch |
//! | A Gaussian blur, by the resampler | *paint* | *flow* |
//! | [`Tensor::merge`], [`Ellipse`] and [`SectorSums`] | *colour*, *flow*, and the coarser *flow* | *paint* and *flow* |
//!
//! After the last step, a *flow* texel holds a [`Tensor`] in RGB, and the sum of the sectors'
//! standard deviations in alpha. [`KuwaharaConversion`] clamps every input colour, so no step sees
//! an infinity or a NaN.

mod brush;
mod conversion;
mod level;
mod sectors;
mod tensor;

pub use brush::{Brush, Ellipse, EllipseRow};
pub use conversion::{KuwaharaConversion, PixelEncoding};
use glam::UVec2;
pub use level::{PyramidLevel, Side};
pub use sectors::SectorSums;
pub use tensor::Tensor;

/// The number of threads per block, in every kernel.
pub const THREADS: u32 = 256;
/// The tile of a thread block in the kernels that run one thread per pixel.
pub const PIXEL_TILE: UVec2 = UVec2::new(32, 8);
/// The tile of a thread block in the painting kernels.
pub const PAINT_TILE: UVec2 = UVec2::new(32, 16);
/// The largest [reach](Brush::reach) at which a painting tile and its border fit in 64 KiB of
/// shared memory.
pub const NEAR_REACH: u32 = 20;
