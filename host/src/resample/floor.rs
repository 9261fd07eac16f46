//! The pass of [`oxel_shared::resample::floor`]: when it is needed, and running it.

use glam::UVec2;
use oxel_gpu::floor::{MARKS_IN_WORD, THREADS, raise_to_floor};
pub use oxel_shared::resample::floor::Floor;
use oxel_shared::resample::floor::is_negative;
use oxel_shared::storage::Sample;
use oxel_shared::texel::Texel;
use oxel_std::launch::{Buffer, Plain};
use rayon::prelude::*;

use super::Filter;
use super::cuda::{PTX, Rows};
use crate::buffer::zeroed;
use crate::gpu::Gpu;
use crate::{ImageInfo, Result, simd};

/// The texels that the CPU unpacks at a time.
const CHUNK: usize = 512;

/// The pass that follows `filter` from `source` to `target`, if colour needs one.
pub fn after(filter: Filter, source: &ImageInfo, target: &ImageInfo) -> Option<Floor> {
    let is_needed = filter.is_sharp() && target.format.is_float();
    let is_alike =
        source.color == target.color && (source.alpha == target.alpha || !source.has_alpha());
    is_needed.then(|| Floor {
        from: UVec2::new(source.width, source.height),
        to: UVec2::new(target.width, target.height),
        source: source.format.storage(),
        target: target.format.storage(),
        gain: if is_alike { 1.0 } else { f32::INFINITY },
    })
}

/// The source is its bytes and their pitch, and `target` is packed.
pub fn on_cpu(floor: &Floor, (source, pitch): (&[u8], usize), target: &mut [u8]) {
    let [from, to] = [floor.source, floor.target].map(|storage| storage.bytes() as usize);
    let load = |x: u32, y: u32| {
        let mut raw = [0; 4];
        let texel = &source[y as usize * pitch + x as usize * from..][..from];
        bytemuck::bytes_of_mut(&mut raw)[..from].copy_from_slice(texel);
        raw
    };
    let rows = target.par_chunks_mut(floor.to.x as usize * to).enumerate();
    rows.for_each_init(
        || [Texel::ZERO; CHUNK],
        |texels, (y, row)| {
            for (left, stored) in (0..).step_by(CHUNK).zip(row.chunks_mut(CHUNK * to)) {
                simd::unpack(floor.target, stored, texels);
                for ((x, stored), &texel) in (left..).zip(stored.chunks_mut(to)).zip(&*texels) {
                    if is_negative(texel) {
                        let raw = floor.raise(UVec2::new(x, y as u32), texel, load);
                        stored.copy_from_slice(&bytemuck::bytes_of(&raw)[..to]);
                    }
                }
            }
        },
    );
}

/// The pass, with its kernel loaded.
pub struct GpuFloor {
    floor: Floor,
    kernel: Plain<raise_to_floor, Gpu>,
    marks: Buffer<u64, Gpu>,
}

impl GpuFloor {
    pub fn new(gpu: &Gpu, floor: Floor) -> Result<Self> {
        let words = (u64::from(floor.to.x) * u64::from(floor.to.y)).div_ceil(MARKS_IN_WORD);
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
