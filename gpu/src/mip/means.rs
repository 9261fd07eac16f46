//! The kernels that average.

use oxel_shared::codec::{General, Rgba8};
use oxel_shared::mip::schedule::{Extras, Job, THREADS};
use oxel_shared::storage::{Sample, Storage};
use oxel_shared::texel::Texel;
use oxel_std::thread::sync_threads;
use oxel_std::warp::WARP_SIZE;
use oxel_std::{Grid, device, kernel, shared_array};

use super::Buffers;
use super::work::Work;
use crate::srgb::{DECODING_BYTES, LaneTables, NoTables, TABLE_BYTES};

/// 8-bit sRGB RGBA. See the [module](super) for its contract.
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

/// 8-bit linear RGBA. See the [module](super) for its contract.
#[kernel(cooperative, threads = THREADS, min_blocks = 1)]
pub unsafe fn mip_rgba8(grid: Grid, job: Job, buffers: Buffers) {
    let codec = Rgba8::<_, false> { tables: NoTables, weighting: job.conversion.weighting };
    Work { grid, codec, job: &job, buffers }.run(Extras::All, shared_array![Texel; THREADS], || ());
}

/// Linear RGBA in half floats. See the [module](super) for its contract.
#[kernel(cooperative, threads = THREADS, min_blocks = 1)]
pub unsafe fn mip_rgba16f(grid: Grid, job: Job, buffers: Buffers) {
    linear(grid, &job, buffers, Storage { sample: Sample::F16, channels: 4 });
}

/// Linear RGBA in floats. See the [module](super) for its contract.
#[kernel(cooperative, threads = THREADS, min_blocks = 1)]
pub unsafe fn mip_rgba32f(grid: Grid, job: Job, buffers: Buffers) {
    linear(grid, &job, buffers, Storage { sample: Sample::F32, channels: 4 });
}

/// One linear channel of 8 bits: masks. See the [module](super) for its contract.
#[kernel(cooperative, threads = THREADS, min_blocks = 1)]
pub unsafe fn mip_r8(grid: Grid, job: Job, buffers: Buffers) {
    linear(grid, &job, buffers, Storage { sample: Sample::U8, channels: 1 });
}

/// One linear channel of 16 bits: heights. See the [module](super) for its contract.
#[kernel(cooperative, threads = THREADS, min_blocks = 1)]
pub unsafe fn mip_r16(grid: Grid, job: Job, buffers: Buffers) {
    linear(grid, &job, buffers, Storage { sample: Sample::U16, channels: 1 });
}

/// One linear channel of floats: depths. See the [module](super) for its contract.
#[kernel(cooperative, threads = THREADS, min_blocks = 1)]
pub unsafe fn mip_r32f(grid: Grid, job: Job, buffers: Buffers) {
    linear(grid, &job, buffers, Storage { sample: Sample::F32, channels: 1 });
}

/// Every other format and conversion, with only the stages that it cannot do without. See
/// the [module](super) for its contract.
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
