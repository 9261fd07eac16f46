//! The kernels for [`oxel_shared::material`]. Each thread makes one texel at a time.

use bytemuck::NoUninit;
use glam::UVec2;
use oxel_shared::material::heights::{HeightsToNormals, neighbours};
use oxel_shared::material::roughness::{Footprint, NormalReduction, RoughnessChannels};
use oxel_shared::texel::Texel;
use oxel_std::grid::warp_stride;
use oxel_std::warp::{WARP_SIZE, lane_id};
use oxel_std::{Global, kernel};

use crate::surface::Surface;

/// The number of threads per block.
pub const THREADS: u32 = 256;

/// Calls `work` for each texel of an image of `size`. A warp takes 32 consecutive texels of a row.
///
/// # Safety
/// It must be called from a kernel whose blocks have whole warps.
#[inline(always)]
unsafe fn for_each_texel(size: UVec2, work: impl Fn(UVec2)) {
    let runs_per_row = size.x.div_ceil(WARP_SIZE).max(1);
    for run in warp_stride(runs_per_row * size.y) {
        let at = UVec2::new(run % runs_per_row * WARP_SIZE + lane_id(), run / runs_per_row);
        if at.x < size.x {
            work(at);
        }
    }
}

/// Makes a normal map from a height map.
///
/// # Safety
/// Both images must have the size and formats that `job` gives, with tightly packed rows. They must
/// be aligned to a texel and must not overlap.
#[kernel(threads = THREADS)]
pub unsafe fn normals_from_heights(
    job: HeightsToNormals,
    heights: Global<u8>,
    normals: Global<u8>,
) {
    let size = UVec2::new(job.sides[0].length, job.sides[1].length);
    let heights = Surface::packed(heights, size.x, job.source.bytes());
    let normals = Surface::packed(normals, size.x, job.target.bytes());
    for_each_texel(size, |at| {
        let [above, level, below] = neighbours(job.sides[1], at.y);
        let normal = job.normal(
            at,
            #[inline(always)]
            |x, row| {
                let y = if row == 0 {
                    above
                } else if row == 1 {
                    level
                } else {
                    below
                };
                job.source.unpack(heights.at(x, y).load_read_only()).rgb.x
            },
        );
        normals.at(at.x, at.y).store(job.target.pack(normal));
    });
}

/// The images of [`roughen`], each with tightly packed rows.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct RoughenImages {
    /// The normals, or the moments of the step before.
    pub source: Global<u8>,
    /// The moments that this step makes.
    pub moments: Global<Texel>,
    /// The level whose roughness is raised, or null if no level has the size of `moments`.
    pub level: Global<u8>,
}

/// Runs one reduction of the normals, and raises the roughness of the level of that size.
///
/// # Safety
/// The images must have the sizes and formats that `reduction` and `channels` give. They must be
/// aligned to a texel and must not overlap.
#[kernel(threads = THREADS)]
pub unsafe fn roughen(
    reduction: NormalReduction,
    channels: RoughnessChannels,
    images: RoughenImages,
) {
    let NormalReduction { storage, from, to, .. } = reduction;
    let source = Surface::packed(images.source, from.x, storage.bytes());
    let level = Surface::packed(images.level, to.x, channels.storage.bytes());
    for_each_texel(to, |at| {
        let moments = NormalReduction::gather(
            Footprint::new(at.x, from.x, to.x),
            Footprint::new(at.y, from.y, to.y),
            #[inline(always)]
            |x, y| {
                let raw = source.at(x, reduction.stored_row(y)).load_read_only();
                reduction.moments_of(storage.unpack(raw))
            },
        );
        images.moments.offset(u64::from(at.y) * u64::from(to.x) + u64::from(at.x)).store(moments);
        if images.level.address() != 0 {
            let stored = level.at(at.x, at.y);
            let texel = channels.widen(channels.storage.unpack(stored.load()), moments.alpha);
            stored.store(channels.storage.pack(texel));
        }
    });
}
