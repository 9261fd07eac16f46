//! The pass of [`oxel_shared::resample::floor`].

use glam::UVec2;
use oxel_shared::resample::floor::{Floor, is_negative};
use oxel_std::thread::{block_idx_x, grid_dim_x, thread_idx_x};
use oxel_std::{Global, kernel, unroll};

use crate::surface::Surface;

/// The threads of a block.
pub const THREADS: u32 = 128;
/// The texels of a row that a block takes at a time.
pub const RUN: u32 = 4 * THREADS;

/// Blocks take the runs of the result in turn.
///
/// # Safety
/// The two images have the sizes and layouts of `floor`, with rows that many bytes apart. They are
/// aligned to a texel, and do not overlap.
#[kernel(threads = THREADS)]
pub unsafe fn raise_to_floor(
    floor: Floor,
    source: Global<u8>,
    source_pitch: u64,
    target: Global<u8>,
    target_pitch: u64,
) {
    let source = Surface::new(source, source_pitch, floor.source.bytes());
    let target = Surface::new(target, target_pitch, floor.target.bytes());
    let (runs, mut run) = (floor.to.x.div_ceil(RUN), block_idx_x());
    while run < runs * floor.to.y {
        let first = UVec2::new(run % runs * RUN + thread_idx_x(), run / runs);
        // Nearly every texel is only read, so a thread has its four loads in flight together.
        let mut texels = [[0; 4]; 4];
        unroll!(for PART in [0, 1, 2, 3] {
            let x = first.x + PART as u32 * THREADS;
            if x < floor.to.x {
                texels[PART] = target.at(x, first.y).load();
            }
        });
        let mut negative = 0_u32;
        unroll!(for PART in [0, 1, 2, 3] {
            negative |= u32::from(is_negative(floor.target.unpack(texels[PART]))) << PART;
        });
        while negative != 0 {
            let at = first + UVec2::new(negative.trailing_zeros() * THREADS, 0);
            let (place, load) = (target.at(at.x, at.y), |x, y| source.at(x, y).load_read_only());
            place.store(floor.raise(at, floor.target.unpack(place.load()), load));
            negative &= negative - 1;
        }
        run += grid_dim_x();
    }
}
