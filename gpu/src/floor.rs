//! The GPU kernel for [`oxel_shared::resample::floor`].
//!
//! Few texels are negative, and finding them would take a second pass over the whole result. So the
//! resampler marks them as it stores them, in a buffer with one byte per texel.

use glam::UVec2;
use oxel_shared::resample::floor::{Floor, is_negative};
use oxel_std::thread::{grid_dim_x, index_1d};
use oxel_std::{Global, kernel};

use crate::surface::Surface;

/// The number of threads per block.
pub const THREADS: u32 = 128;
/// The number of marks that a thread reads at once.
pub const MARKS_IN_WORD: u64 = size_of::<u64>() as u64;

/// Raises the marked texels to their floor, and clears the marks for the next run.
///
/// # Safety
/// `source` and `target` must have the sizes and layouts that `floor` gives, with rows
/// `source_pitch` and `target_pitch` bytes apart. They must be aligned to a texel and must not
/// overlap. `marks` must hold one byte, 0 or 1, per target texel in row-major order, padded with
/// zeros to a whole `u64`.
#[kernel(threads = THREADS)]
pub unsafe fn raise_to_floor(
    floor: Floor,
    source: Global<u8>,
    source_pitch: u64,
    target: Global<u8>,
    target_pitch: u64,
    marks: Global<u64>,
) {
    let source = Surface::new(source, source_pitch, floor.source.bytes());
    let target = Surface::new(target, target_pitch, floor.target.bytes());
    let width = u64::from(floor.to.x).max(1);
    let mut word = u64::from(index_1d());
    while word * MARKS_IN_WORD < width * u64::from(floor.to.y) {
        let mut marked = marks.offset(word).load();
        if marked != 0 {
            marks.offset(word).store(0);
        }
        while marked != 0 {
            let index = word * MARKS_IN_WORD + u64::from(marked.trailing_zeros() / 8);
            let at = UVec2::new((index % width) as u32, (index / width) as u32);
            let output = target.at(at.x, at.y);
            let load = |x, y| source.at(x, y).load_read_only();
            let texel = floor.target.unpack(output.load());
            if is_negative(texel) {
                output.store(floor.raise(at, texel, load));
            }
            marked &= marked - 1;
        }
        word += u64::from(grid_dim_x() * THREADS);
    }
}
