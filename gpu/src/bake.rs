//! The kernels that a plain mip chain has no need of, and so does not wait for the driver to
//! compile.

pub mod arrange;
pub mod cutout;

use oxel_shared::codec::{Extreme, General, Normals, Weighting};
use oxel_shared::mip::schedule::{Extras, Job, THREADS};
use oxel_shared::storage::{Sample, Storage};
use oxel_shared::texel::Texel;
use oxel_std::{Grid, kernel, shared_array};

use crate::mip::Buffers;
use crate::mip::work::Work;

/// 8-bit normals. It has the contract of [`crate::mip`].
#[kernel(cooperative, threads = THREADS, min_blocks = 1)]
pub unsafe fn mip_normals(grid: Grid, job: Job, buffers: Buffers) {
    Work { grid, codec: Normals, job: &job, buffers }.run(
        Extras::All,
        shared_array![Texel; THREADS],
        || (),
    );
}

/// The least or greatest of one channel of floats. It has the contract of [`crate::mip`].
#[kernel(cooperative, threads = THREADS, min_blocks = 1)]
pub unsafe fn mip_extreme_r32f(grid: Grid, job: Job, buffers: Buffers) {
    let plain = General::linear(Storage { sample: Sample::F32, channels: 1 }, Weighting::None);
    let codec = Extreme { plain, is_max: job.is_max != 0 };
    Work { grid, codec, job: &job, buffers }.run(
        Extras::Tiles,
        shared_array![Texel; THREADS],
        || (),
    );
}

/// The same, of any other format. It has the contract of [`crate::mip`].
#[kernel(cooperative, threads = THREADS, min_blocks = 1)]
pub unsafe fn mip_extreme_any(grid: Grid, job: Job, buffers: Buffers) {
    let codec = Extreme { plain: General(job.conversion), is_max: job.is_max != 0 };
    Work { grid, codec, job: &job, buffers }.run(
        Extras::None,
        shared_array![Texel; THREADS],
        || (),
    );
}
