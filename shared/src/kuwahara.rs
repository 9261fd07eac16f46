//! The multi-scale anisotropic Kuwahara filter, after Kyprianidis (2011), with the polynomial
//! sector weights of Kyprianidis, Semmo, Kang and Döllner (2010). `docs/kuwahara.md` has the
//! symbols.
//!
//! Each level of a pyramid has three pictures of [`Texel`](crate::texel::Texel)s. From the coarsest
//! level to the finest, each step fills or overwrites one:
//!
//! | Step | Reads | Writes |
//! |---|---|---|
//! | [`Level::blend`] | *colour*, and the coarser *paint* and *flow* | *colour* |
//! | [`Level::gradients`] | *colour* | *paint* |
//! | A Gaussian, by the resampler | *paint* | *flow* |
//! | [`Tensor::merge`], [`Ellipse`] and [`Sums`] | *colour*, *flow*, and the coarser *flow* | *paint* and *flow* |
//!
//! In the end a texel of *flow* is a [`Tensor`], and in its alpha the sum of the sectors'
//! deviations. [`Ends`] bounds every colour, so no step meets an infinity or a NaN.

mod brush;
mod ends;
mod level;
mod sectors;
mod tensor;

pub use brush::{Brush, Ellipse, Row};
pub use ends::{End, Ends};
use glam::UVec2;
pub use level::{Level, Side};
pub use sectors::Sums;
pub use tensor::Tensor;

/// The threads of every block.
pub const THREADS: u32 = 256;
/// The pixels of a block that has a thread for each.
pub const PIXEL_TILE: UVec2 = UVec2::new(32, 8);
/// The pixels that a block paints.
pub const PAINT_TILE: UVec2 = UVec2::new(32, 16);
/// Up to this [reach](Brush::reach), all that such a block reads fits in 64 KiB of shared memory.
pub const NEAR_REACH: u32 = 20;
