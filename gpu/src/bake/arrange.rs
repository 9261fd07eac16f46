//! The kernel for the swizzle pass, which converts one image to another texel by texel.

use bytemuck::NoUninit;
use glam::UVec2;
use oxel_shared::bake::arrange::{RowOrder, SwizzlePass};
use oxel_std::grid::{Stride, warp_stride};
use oxel_std::warp::{WARP_SIZE, lane_id};
use oxel_std::{Global, kernel};

use crate::surface::Surface;

/// The number of threads per block.
pub const THREADS: u32 = 256;
/// The number of consecutive texels of a row that a warp processes at a time.
pub const RUN: u32 = 4 * WARP_SIZE;

/// The images that [`arrange`] reads and writes.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct SwizzleImages {
    /// The first row of the input.
    pub source: Global<u8>,
    /// The distance in bytes between input rows.
    pub pitch: u64,
    /// The output, with tightly packed rows.
    pub target: Global<u8>,
    /// The size of the output, with its layers stacked vertically.
    pub size: UVec2,
    /// The last column of the input. Output columns beyond it repeat it.
    pub last_column: u32,
    /// The input row of each output row.
    pub rows: RowOrder,
}

/// Applies `pass` to every texel.
///
/// # Safety
/// Both images must hold the texels that `images` describes, in the formats that `pass` gives. They
/// must be aligned to a texel and must not overlap.
#[kernel(threads = THREADS)]
pub unsafe fn arrange(pass: SwizzlePass, images: SwizzleImages) {
    let SwizzleImages { source, pitch, target, size, last_column, rows } = images;
    let source = Surface::new(source, pitch, pass.source.bytes());
    let target = Surface::packed(target, size.x, pass.target_bytes());
    let runs_per_row = size.x.div_ceil(RUN);
    for run in warp_stride(runs_per_row * size.y) {
        let first = run % runs_per_row * RUN;
        let y = run / runs_per_row;
        let row = source.at(0, rows.source(y));
        for x in Stride::new(first + lane_id(), size.x.min(first + RUN), WARP_SIZE) {
            let mut texel = pass.source.unpack(row.at(x.min(last_column), 0).load());
            pass.decode(&mut texel);
            pass.apply(&mut texel);
            target.at(x, y).store(pass.pack(texel));
        }
    }
}
