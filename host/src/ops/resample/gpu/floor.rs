//! The pass of [`oxel_shared::resample::floor`] on a GPU.

use oxel_gpu::floor::{MARKS_IN_WORD, THREADS, raise_to_floor};
use oxel_shared::resample::floor::Floor;
use oxel_shared::storage::Sample;
use oxel_std::launch::{Buffer, Plain};

use super::PTX;
use crate::base::Result;
use crate::base::buffer::zeroed;
use crate::runtime::{Gpu, Rows};

/// The pass, with its kernel loaded.
pub struct GpuFloor {
    floor: Floor,
    kernel: Plain<raise_to_floor, Gpu>,
    marks: Buffer<u64, Gpu>,
}

impl GpuFloor {
    /// Returns the GPU memory that [`Self::new`] allocates: one bit for each texel.
    pub fn bytes(floor: &Floor) -> u64 {
        let texels = u64::from(floor.to.x) * u64::from(floor.to.y);
        texels.div_ceil(MARKS_IN_WORD) * size_of::<u64>() as u64
    }

    pub fn new(gpu: &Gpu, floor: Floor) -> Result<Self> {
        let words = Self::bytes(&floor) / size_of::<u64>() as u64;
        let marks = Buffer::from_slice(gpu, &zeroed(words)?)?;
        Ok(Self { floor, kernel: Plain::new(gpu, PTX)?, marks })
    }

    /// Where the filter marks the texels that this pass is to look at.
    pub fn marks(&self) -> Rows {
        Rows { start: self.marks.global().cast(), pitch: self.floor.to.x.into(), texel_bytes: 1 }
    }

    /// The sign bits in a word of the target.
    pub fn sign_bits(&self) -> u64 {
        if self.floor.target.sample == Sample::F16 { 0x8000_8000 } else { 0x8000_0000 }
    }

    /// # Safety
    /// The images have the pass's sizes and formats, are aligned to a texel, and do not overlap.
    pub unsafe fn run(&self, source: Rows, target: Rows) -> Result<()> {
        let Self { floor, kernel, marks } = self;
        let most = 8 * kernel.resident_blocks() as usize;
        let blocks = marks.len().div_ceil(THREADS as usize).min(most) as u32;
        let arguments =
            (*floor, source.start, source.pitch, target.start, target.pitch, marks.global());
        // SAFETY: The caller vouches for both images. The marks began as zeros, and a filter sets
        // only those of texels.
        Ok(unsafe { kernel.launch(blocks, arguments) }?)
    }
}
