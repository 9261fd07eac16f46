//! The pass of [`oxel_shared::resample::floor`].
//!
//! Few texels are negative, and reading the whole result to find them would be a second pass over
//! it. So the resampler marks them as it stores them, in a byte for each texel.

use glam::UVec2;
use oxel_shared::resample::floor::{Floor, is_negative};
use oxel_std::thread::{grid_dim_x, index_1d};
use oxel_std::{Global, kernel};

use crate::surface::Surface;

/// The threads of a block.
pub const THREADS: u32 = 128;
/// The marks that a thread takes at a time.
pub const MARKS_IN_WORD: u64 = size_of::<u64>() as u64;

/// Raises the texels that are marked, and clears the marks for the next run.
///
/// # Safety
/// The two images have the sizes and layouts of `floor`, with rows that many bytes apart. They are
/// aligned to a texel, and do not overlap. `marks` has a byte of 0 or 1 for each texel of the
/// target, row by row, and then zeros to the end of a word.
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
    let (width, mut word) = (u64::from(floor.to.x).max(1), u64::from(index_1d()));
    while word * MARKS_IN_WORD < width * u64::from(floor.to.y) {
        let mut marked = marks.offset(word).load();
        if marked != 0 {
            marks.offset(word).store(0);
        }
        while marked != 0 {
            let index = word * MARKS_IN_WORD + u64::from(marked.trailing_zeros() / 8);
            let at = UVec2::new((index % width) as u32, (index / width) as u32);
            let (place, load) = (target.at(at.x, at.y), |x, y| source.at(x, y).load_read_only());
            let texel = floor.target.unpack(place.load());
            if is_negative(texel) {
                place.store(floor.raise(at, texel, load));
            }
            marked &= marked - 1;
        }
        word += u64::from(grid_dim_x() * THREADS);
    }
}
