//! The floor pass of [`oxel_shared::resample::floor`]: when it is needed, and its CPU
//! implementation.

use glam::UVec2;
pub use oxel_shared::resample::floor::Floor;
use oxel_shared::resample::floor::is_negative;
use oxel_shared::texel::Texel;
use rayon::prelude::*;

use crate::base::simd;
use crate::types::{Filter, ImageInfo};

/// The number of texels that the CPU unpacks at a time.
const CHUNK: usize = 512;

/// Returns the floor pass to run after `filter` has resampled colour from `source` to `target`, or
/// `None` if none is needed.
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

/// Runs the floor pass on `target`, whose rows are packed. The rows of `source` are `pitch` bytes
/// apart.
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
