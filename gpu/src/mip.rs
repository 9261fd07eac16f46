//! A whole mip chain from one cooperative launch.
//!
//! [`oxel_shared::mip::schedule`] describes the stages. The common formats have a kernel each, in
//! which the format is a constant, and [`mip_any`] takes the rest.
//!
//! # Safety
//! Every kernel here has one contract. `job` comes from [`Job::new`], with that kernel's formats
//! and [`Extras`].
//! `source` holds the rows that it describes, aligned to a texel. `chain` has room for the packed
//! levels and is aligned to 16 bytes. `carry` has room for [`Job::carry_texels`]. Nothing else
//! touches `chain` or `carry` during the launch, and they overlap `source` only in a level 0 that
//! the job keeps.

mod patches;
mod strips;
mod tiles;

use glam::UVec2;
use oxel_shared::codec::{Codec, Decoded, General, Rgba8};
use oxel_shared::mip::schedule::{Base, Extras, Job, LevelRecord, Pass, THREADS};
use oxel_shared::srgb::Tables;
use oxel_shared::storage::{Sample, Storage};
use oxel_shared::texel::Texel;
use oxel_std::grid::{Stride, warp_stride};
use oxel_std::thread::sync_threads;
use oxel_std::warp::{WARP_SIZE, lane_id};
use oxel_std::{Global, Grid, Shared, device, kernel, shared_array};

use self::strips::Sweep;
use crate::srgb::{DECODING_BYTES, LaneTables, NoTables, TABLE_BYTES};
use crate::surface::Surface;

/// The memory that a launch works on.
#[derive(Clone, Copy, bytemuck::NoUninit)]
#[repr(C)]
pub struct Buffers {
    /// The first row of the image.
    pub source: Global<u8>,
    /// The packed levels.
    pub chain: Global<u8>,
    /// Scratch for the carries.
    pub carry: Global<Texel>,
    /// [`LevelRecord::all`].
    pub levels: Global<LevelRecord>,
    /// The sRGB tables.
    pub tables: Global<Tables>,
}

/// 8-bit sRGB RGBA. See the [module](self) for its contract.
#[kernel(cooperative, threads = THREADS, min_blocks = 1)]
pub unsafe fn mip_srgba8(grid: Grid, job: Job, buffers: Buffers) {
    let memory = shared_array![u8; WARP_SIZE * TABLE_BYTES];
    let weighting = job.conversion.weighting;
    let codec = Rgba8::<_, true> { tables: LaneTables::new(memory, WARP_SIZE), weighting };
    // Only the first stage decodes, so the later ones take over that table's memory.
    const { assert!(THREADS * size_of::<Texel>() as u32 <= WARP_SIZE * DECODING_BYTES) };
    let fill = || {
        LaneTables::fill::<THREADS>(memory, WARP_SIZE, buffers.tables);
        sync_threads();
    };
    Work { grid, codec, job: &job, buffers }.run(Extras::All, memory.cast(), fill);
}

/// 8-bit linear RGBA. See the [module](self) for its contract.
#[kernel(cooperative, threads = THREADS, min_blocks = 1)]
pub unsafe fn mip_rgba8(grid: Grid, job: Job, buffers: Buffers) {
    let codec = Rgba8::<_, false> { tables: NoTables, weighting: job.conversion.weighting };
    Work { grid, codec, job: &job, buffers }.run(Extras::All, shared_array![Texel; THREADS], || ());
}

/// Linear RGBA in half floats. See the [module](self) for its contract.
#[kernel(cooperative, threads = THREADS, min_blocks = 1)]
pub unsafe fn mip_rgba16f(grid: Grid, job: Job, buffers: Buffers) {
    linear(grid, &job, buffers, Storage { sample: Sample::F16, channels: 4 });
}

/// Linear RGBA in floats. See the [module](self) for its contract.
#[kernel(cooperative, threads = THREADS, min_blocks = 1)]
pub unsafe fn mip_rgba32f(grid: Grid, job: Job, buffers: Buffers) {
    linear(grid, &job, buffers, Storage { sample: Sample::F32, channels: 4 });
}

/// One linear channel of 8 bits: masks. See the [module](self) for its contract.
#[kernel(cooperative, threads = THREADS, min_blocks = 1)]
pub unsafe fn mip_r8(grid: Grid, job: Job, buffers: Buffers) {
    linear(grid, &job, buffers, Storage { sample: Sample::U8, channels: 1 });
}

/// One linear channel of 16 bits: heights. See the [module](self) for its contract.
#[kernel(cooperative, threads = THREADS, min_blocks = 1)]
pub unsafe fn mip_r16(grid: Grid, job: Job, buffers: Buffers) {
    linear(grid, &job, buffers, Storage { sample: Sample::U16, channels: 1 });
}

/// One linear channel of floats: depths. See the [module](self) for its contract.
#[kernel(cooperative, threads = THREADS, min_blocks = 1)]
pub unsafe fn mip_r32f(grid: Grid, job: Job, buffers: Buffers) {
    linear(grid, &job, buffers, Storage { sample: Sample::F32, channels: 1 });
}

/// Every other format and conversion, with only the stages that it cannot do without. See
/// the [module](self) for its contract.
#[kernel(cooperative, threads = THREADS, min_blocks = 1)]
pub unsafe fn mip_any(grid: Grid, job: Job, buffers: Buffers) {
    let codec = General(job.conversion);
    Work { grid, codec, job: &job, buffers }.run(
        Extras::None,
        shared_array![Texel; THREADS],
        || (),
    );
}

#[device]
unsafe fn linear(grid: Grid, job: &Job, buffers: Buffers, storage: Storage) {
    let codec = General::linear(storage, job.conversion.weighting);
    Work { grid, codec, job, buffers }.run(Extras::Tiles, shared_array![Texel; THREADS], || ());
}

/// A launch, as each thread sees it. Its methods rely on the module's contract, and every thread of
/// the grid calls them.
#[derive(Clone, Copy)]
struct Work<'a, C> {
    grid: Grid,
    codec: C,
    job: &'a Job,
    buffers: Buffers,
}

impl<C: Codec> Work<'_, C> {
    /// Writes the chain, with a texel of `memory` for each thread. `prepare` makes the codec ready.
    #[device]
    unsafe fn run(self, extras: Extras, memory: Shared<Texel>, prepare: impl FnOnce()) {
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
                }
                .run();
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
            Sweep { codec, strips, source, chain, carry, levels }.run();
        }
        self.reduce_patches(carry, memory);
    }

    /// Writes level 0, a warp taking `RUN` texels for each lane from a row.
    #[device]
    unsafe fn write_base(self) {
        const RUN: u32 = 4;
        let size = self.job.pyramid.base;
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
    fn source(self) -> Surface {
        Surface::new(self.buffers.source, self.job.source_pitch, self.codec.source_bytes())
    }

    /// One of the first stage's levels. `level` must be a constant.
    #[device]
    fn level(self, level: usize, width: u32) -> Surface {
        let start = self.buffers.chain.offset(self.job.offsets[level]);
        Surface::packed(start, width, self.codec.target_bytes())
    }
}

/// Where texel `x`, `y` of a carry `width` texels wide lies.
#[device]
fn carried(carry: Global<Texel>, width: u32, x: u32, y: u32) -> Global<Texel> {
    carry.offset(u64::from(y) * u64::from(width) + u64::from(x))
}

/// The column and row of item `index` in rows of `width` items.
#[device]
fn place(index: u32, width: u32) -> UVec2 {
    UVec2::new(index % width, index / width)
}
