//! The stages of a launch, in their order.

use glam::UVec2;
use oxel_shared::codec::{Codec, Decoded};
use oxel_shared::mip::schedule::{Base, Extras, Job, Pass};
use oxel_shared::texel::Texel;
use oxel_std::grid::{Stride, warp_stride};
use oxel_std::warp::{WARP_SIZE, lane_id};
use oxel_std::{Global, Grid, Shared, device};

use super::Buffers;
use super::strips::Sweep;
use crate::surface::Surface;

/// A launch, as each thread sees it. Its methods rely on the contract of [`super`], and every
/// thread of the grid calls them.
#[derive(Clone, Copy)]
pub struct Work<'a, C> {
    pub grid: Grid,
    pub codec: C,
    pub job: &'a Job,
    pub buffers: Buffers,
}

impl<C: Codec> Work<'_, C> {
    /// Writes the chain, with a texel of `memory` for each thread. `prepare` makes the codec ready.
    #[device]
    pub unsafe fn run(self, extras: Extras, memory: Shared<Texel>, prepare: impl FnOnce()) {
        let (Self { grid, codec, job, .. }, levels) = (self, self.job.pyramid.levels);
        let Buffers { chain, mut carry, .. } = self.buffers;
        if extras >= Extras::Tiles && job.pass == Pass::Tiles {
            self.reduce_tiles(prepare);
        } else {
            prepare();
            if levels > 1 {
                Sweep {
                    codec,
                    strips: &job.source_strips,
                    source: self.source(),
                    chain,
                    carry,
                    levels,
                    layer: 0,
                    is_crowded: extras == Extras::None,
                }
                .run(job.pyramid.layers);
            }
        }
        if job.base != Base::Keep {
            self.write_base();
        }
        if extras == Extras::All && job.patches_top != job.depth {
            let (codec, strips) = (Decoded(codec), &job.carry_strips);
            let source =
                Surface::packed(carry.cast(), strips.halvings[0][0].from, codec.source_bytes());
            carry = carry.offset(job.pyramid.texels(job.depth));
            grid.sync(); // The stage reads what other blocks carried.
            Sweep { codec, strips, source, chain, carry, levels, layer: 0, is_crowded: true }
                .run(job.pyramid.layers);
        }
        self.reduce_patches(carry, memory);
    }

    /// Writes level 0, a warp taking `RUN` texels for each lane from a row.
    #[device]
    unsafe fn write_base(self) {
        const RUN: u32 = 4;
        let size = self.job.stacked;
        let across = size.x.div_ceil(RUN * WARP_SIZE);
        for piece in warp_stride(across * size.y) {
            let (x, y) = (piece % across * RUN * WARP_SIZE + lane_id(), piece / across);
            let load = |run: u32| self.source().at((x + run * WARP_SIZE).min(size.x - 1), y).load();
            // The texels move up a queue, which keeps the indices constant and the body single.
            let mut queue = [load(0), load(1), load(2), load(3)];
            for x in Stride::new(x, size.x.min(x + RUN * WARP_SIZE), WARP_SIZE) {
                let mut raw = queue[0];
                queue = [queue[1], queue[2], queue[3], queue[3]];
                if self.job.base == Base::Convert {
                    raw = self.codec.encode(self.codec.decode(raw), 0);
                }
                self.level(0, size.x).at(x, y).store(raw);
            }
        }
    }

    #[device]
    pub(super) fn source(self) -> Surface {
        Surface::new(self.buffers.source, self.job.source_pitch, self.codec.source_bytes())
    }

    /// One of the first stage's levels. `level` must be a constant.
    #[device]
    pub(super) fn level(self, level: usize, width: u32) -> Surface {
        let start = self.buffers.chain.offset(self.job.offsets[level]);
        Surface::packed(start, width, self.codec.target_bytes())
    }
}

/// Where texel `x`, `y` of a carry `width` texels wide lies.
#[device]
pub(super) fn carried(carry: Global<Texel>, width: u32, x: u32, y: u32) -> Global<Texel> {
    carry.offset(u64::from(y) * u64::from(width) + u64::from(x))
}

/// The column and row of item `index` in rows of `width` items.
#[device]
pub(super) fn place(index: u32, width: u32) -> UVec2 {
    UVec2::new(index % width, index / width)
}
