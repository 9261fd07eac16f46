//! The kernel for [`oxel_shared::cube`], which filters the borders of a cube map's faces.

use bytemuck::NoUninit;
use glam::UVec2;
use oxel_shared::cube::{BorderFilter, PARTS, Support};
use oxel_shared::srgb::Tables;
use oxel_shared::texel::Texel;
use oxel_std::grid::warp_stride;
use oxel_std::warp::{FULL_MASK, WARP_SIZE, lane_id, warp_shuffle_idx};
use oxel_std::{Global, kernel};

use crate::srgb::GlobalTables;
use crate::surface::Surface;

/// The number of threads per block.
pub const THREADS: u32 = 128;

const _: () = assert!(PARTS == WARP_SIZE);

/// The memory that [`filter_borders`] reads and writes. Each image has its layers stacked.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct BorderBuffers {
    /// The image that is filtered.
    pub source: Global<u8>,
    /// The distance in bytes between the rows of `source`.
    pub source_pitch: u64,
    /// The stored form of `source`, which the floor is taken from.
    pub stored: Global<u8>,
    /// The distance in bytes between the rows of `stored`.
    pub stored_pitch: u64,
    /// The result.
    pub target: Global<u8>,
    /// The distance in bytes between the rows of `target`.
    pub target_pitch: u64,
    /// The unrounded result, tightly packed, or null if it is not needed.
    pub carry: Global<Texel>,
    /// The support of each output along an axis.
    pub supports: Global<Support>,
    /// The weights that the supports refer to.
    pub weights: Global<f64>,
    /// The sRGB tables.
    pub tables: Global<Tables>,
}

/// Writes the border of each of `layers` faces, with one warp for each texel.
///
/// # Safety
/// The images must hold `layers` faces, which make whole cubes, in the sizes and formats that
/// `filter` gives. They must be aligned to a texel, and those that are written must overlap nothing.
/// The tables must be complete.
#[kernel(threads = THREADS)]
pub unsafe fn filter_borders(filter: BorderFilter, buffers: BorderBuffers, layers: u32) {
    let source = Surface::new(buffers.source, buffers.source_pitch, filter.decoder.storage.bytes());
    let stored = Surface::new(buffers.stored, buffers.stored_pitch, filter.floor.source.bytes());
    let target = Surface::new(buffers.target, buffers.target_pitch, filter.encoder.storage.bytes());
    let tables = GlobalTables::new(buffers.tables);
    let texels = filter.texels().max(1);
    for index in warp_stride(layers * texels) {
        let layer = index / texels;
        let at = filter.position(index % texels);
        let support = |output: u32| buffers.supports.offset(output).load_read_only();
        let supports = [support(at.x), support(at.y)];
        let weight = |index| buffers.weights.offset(index).load_read_only();
        let load = |at: UVec2| source.at(at.x, at.y).load_read_only();
        let own = filter.partial_sum(tables, layer, supports, lane_id(), weight, load);
        let sums = BorderFilter::total(supports[0], |lane| {
            warp_shuffle_idx(FULL_MASK, own, lane, WARP_SIZE).0
        });
        if lane_id() == 0 {
            let y = layer * filter.to + at.y;
            if buffers.carry.address() != 0 {
                let index = u64::from(y) * u64::from(filter.to) + u64::from(at.x);
                buffers.carry.offset(index).store(sums);
            }
            let face = stored.at(0, layer * filter.from);
            let raw = filter.encode(tables, at, sums, |x, y| face.at(x, y).load_read_only());
            target.at(at.x, y).store(raw);
        }
    }
}
