//! A picture, texel by texel, into another.

use bytemuck::NoUninit;
use glam::UVec2;
use oxel_shared::bake::arrange::{Arrangement, RowOrder};
use oxel_std::grid::{Stride, warp_stride};
use oxel_std::warp::{WARP_SIZE, lane_id};
use oxel_std::{Global, kernel};

use crate::surface::Surface;

/// The threads of a block.
pub const THREADS: u32 = 256;
/// The texels of a row that a warp takes at a time.
pub const RUN: u32 = 4 * WARP_SIZE;

/// What a launch reads and writes.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Pictures {
    /// The first row that is read.
    pub source: Global<u8>,
    /// The bytes from it to the next.
    pub pitch: u64,
    /// The packed rows that are written.
    pub target: Global<u8>,
    /// Their size, with all their layers.
    pub size: UVec2,
    /// The last column that is read. Any past it repeat it.
    pub last_column: u32,
    /// Which row each comes from.
    pub rows: RowOrder,
}

/// # Safety
/// Both pictures have those texels in their formats, aligned to a texel, and do not overlap.
#[kernel(threads = THREADS)]
pub unsafe fn arrange(arrangement: Arrangement, pictures: Pictures) {
    let Pictures { source, pitch, target, size, last_column, rows } = pictures;
    let source = Surface::new(source, pitch, arrangement.source.bytes());
    let target = Surface::packed(target, size.x, arrangement.target_bytes());
    let across = size.x.div_ceil(RUN);
    for piece in warp_stride(across * size.y) {
        let (first, y) = (piece % across * RUN, piece / across);
        let row = source.at(0, rows.source(y));
        for x in Stride::new(first + lane_id(), size.x.min(first + RUN), WARP_SIZE) {
            let mut texel = arrangement.source.unpack(row.at(x.min(last_column), 0).load());
            arrangement.apply(&mut texel);
            target.at(x, y).store(arrangement.pack(texel));
        }
    }
}
