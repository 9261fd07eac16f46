//! The mip kernels that average texels with a box filter.

use oxel_shared::convert::{General, Rgba8};
use oxel_shared::mip::schedule::{KernelStages, MipJob, THREADS};
use oxel_shared::storage::{Sample, Storage};
use oxel_shared::texel::Texel;
use oxel_std::thread::sync_threads;
use oxel_std::warp::WARP_SIZE;
use oxel_std::{Grid, device, kernel, shared_array};

use super::Buffers;
use super::launch::MipLaunch;
use crate::srgb::{DECODING_BYTES, LaneTables, NoTables, TABLE_BYTES};

/// Makes the mip chain of an 8-bit sRGB RGBA image, in tiles.
///
/// # Safety
/// The arguments must meet the conditions in [`crate::mip`].
#[kernel(cooperative, threads = THREADS, min_blocks = 1)]
pub unsafe fn mip_srgba8_tiles(grid: Grid, job: MipJob, buffers: Buffers) {
    run_srgba8(grid, &job, buffers, KernelStages::TILES);
}

/// Makes the mip chain of an 8-bit sRGB RGBA image, in strips.
///
/// # Safety
/// The arguments must meet the conditions in [`crate::mip`].
#[kernel(cooperative, threads = THREADS, min_blocks = 1)]
pub unsafe fn mip_srgba8_strips(grid: Grid, job: MipJob, buffers: Buffers) {
    run_srgba8(grid, &job, buffers, KernelStages::STRIPS);
}

/// Makes the mip chain of an 8-bit linear RGBA image, in tiles.
///
/// # Safety
/// The arguments must meet the conditions in [`crate::mip`].
#[kernel(cooperative, threads = THREADS, min_blocks = 1)]
pub unsafe fn mip_rgba8_tiles(grid: Grid, job: MipJob, buffers: Buffers) {
    run_rgba8(grid, &job, buffers, KernelStages::TILES);
}

/// Makes the mip chain of an 8-bit linear RGBA image, in strips.
///
/// # Safety
/// The arguments must meet the conditions in [`crate::mip`].
#[kernel(cooperative, threads = THREADS, min_blocks = 1)]
pub unsafe fn mip_rgba8_strips(grid: Grid, job: MipJob, buffers: Buffers) {
    run_rgba8(grid, &job, buffers, KernelStages::STRIPS);
}

/// Makes the mip chain of a 16-bit linear RGBA image.
///
/// # Safety
/// The arguments must meet the conditions in [`crate::mip`].
#[kernel(cooperative, threads = THREADS, min_blocks = 1)]
pub unsafe fn mip_rgba16(grid: Grid, job: MipJob, buffers: Buffers) {
    run_linear(grid, &job, buffers, Storage { sample: Sample::U16, channels: 4 });
}

/// Makes the mip chain of a linear RGBA image in half floats.
///
/// # Safety
/// The arguments must meet the conditions in [`crate::mip`].
#[kernel(cooperative, threads = THREADS, min_blocks = 1)]
pub unsafe fn mip_rgba16f(grid: Grid, job: MipJob, buffers: Buffers) {
    run_linear(grid, &job, buffers, Storage { sample: Sample::F16, channels: 4 });
}

/// Makes the mip chain of a linear RGBA image in 32-bit floats.
///
/// # Safety
/// The arguments must meet the conditions in [`crate::mip`].
#[kernel(cooperative, threads = THREADS, min_blocks = 1)]
pub unsafe fn mip_rgba32f(grid: Grid, job: MipJob, buffers: Buffers) {
    run_linear(grid, &job, buffers, Storage { sample: Sample::F32, channels: 4 });
}

/// Makes the mip chain of one linear 8-bit channel, such as a mask.
///
/// # Safety
/// The arguments must meet the conditions in [`crate::mip`].
#[kernel(cooperative, threads = THREADS, min_blocks = 1)]
pub unsafe fn mip_r8(grid: Grid, job: MipJob, buffers: Buffers) {
    run_linear(grid, &job, buffers, Storage { sample: Sample::U8, channels: 1 });
}

/// Makes the mip chain of one linear 16-bit channel, such as a height map.
///
/// # Safety
/// The arguments must meet the conditions in [`crate::mip`].
#[kernel(cooperative, threads = THREADS, min_blocks = 1)]
pub unsafe fn mip_r16(grid: Grid, job: MipJob, buffers: Buffers) {
    run_linear(grid, &job, buffers, Storage { sample: Sample::U16, channels: 1 });
}

/// Makes the mip chain of one linear `f32` channel, such as a depth buffer.
///
/// # Safety
/// The arguments must meet the conditions in [`crate::mip`].
#[kernel(cooperative, threads = THREADS, min_blocks = 1)]
pub unsafe fn mip_r32f(grid: Grid, job: MipJob, buffers: Buffers) {
    run_linear(grid, &job, buffers, Storage { sample: Sample::F32, channels: 1 });
}

/// Makes the mip chain for any other format or conversion, with the fewest stages.
///
/// # Safety
/// The arguments must meet the conditions in [`crate::mip`].
#[kernel(cooperative, threads = THREADS, min_blocks = 1)]
pub unsafe fn mip_any(grid: Grid, job: MipJob, buffers: Buffers) {
    let converter = General(job.conversion);
    MipLaunch { grid, converter, job: &job, buffers }.run(
        KernelStages::MINIMAL,
        shared_array![Texel; THREADS],
        || (),
    );
}

#[device]
unsafe fn run_srgba8(grid: Grid, job: &MipJob, buffers: Buffers, stages: KernelStages) {
    let memory = shared_array![u8; WARP_SIZE * TABLE_BYTES];
    let weighting = job.conversion.weighting;
    let tables = LaneTables::new(memory, WARP_SIZE);
    let converter = Rgba8::<_, true> { tables, weighting };
    // Only the first stage decodes, so the later stages reuse the decoding table's shared memory.
    const { assert!(THREADS * size_of::<Texel>() as u32 <= WARP_SIZE * DECODING_BYTES) };
    let fill = || {
        LaneTables::fill::<THREADS>(memory, WARP_SIZE, buffers.tables);
        sync_threads();
    };
    MipLaunch { grid, converter, job, buffers }.run(stages, memory.cast(), fill);
}

#[device]
unsafe fn run_rgba8(grid: Grid, job: &MipJob, buffers: Buffers, stages: KernelStages) {
    let converter = Rgba8::<_, false> { tables: NoTables, weighting: job.conversion.weighting };
    MipLaunch { grid, converter, job, buffers }.run(stages, shared_array![Texel; THREADS], || ());
}

#[device]
unsafe fn run_linear(grid: Grid, job: &MipJob, buffers: Buffers, storage: Storage) {
    let converter = General::linear(storage, job.conversion.weighting);
    MipLaunch { grid, converter, job, buffers }.run(
        KernelStages::COMMON,
        shared_array![Texel; THREADS],
        || (),
    );
}
