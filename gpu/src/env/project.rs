//! The kernels that project an environment. Each has a thread for each texel that it writes.

use bytemuck::NoUninit;
use glam::{UVec2, Vec2};
use oxel_shared::env::coding::{Decoder, Encoder, mean};
use oxel_shared::env::project::Projection;
use oxel_shared::env::sample::Sampling;
use oxel_shared::env::shrink::{Overlap, WorkingRow};
use oxel_shared::env::sphere::SphereGrid;
use oxel_shared::texel::Texel;
use oxel_std::thread::index_2d;
use oxel_std::{Global, kernel};

use super::{BLOCK, Input, store};

/// The working copy of the input, or an unrounded level.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Radiance {
    /// The texels.
    pub texels: Global<Texel>,
    /// The working copy's rows.
    pub rows: Global<WorkingRow>,
    /// The working copy's longitudes, if it is a panorama.
    pub longitudes: Global<Vec2>,
}

/// Where a projected level goes.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Output {
    /// The level in the chain.
    pub level: Global<u8>,
    /// An unrounded copy for the next level to read. Null if none is needed.
    pub unrounded: Global<Texel>,
}

/// Makes the `working` copy of an input with the given `grid`.
///
/// # Safety
/// The arguments must meet the conditions in [`crate::env`].
#[kernel(threads = [BLOCK.x, BLOCK.y])]
pub unsafe fn env_shrink(
    input: Input,
    decoder: Decoder,
    grid: SphereGrid,
    working: SphereGrid,
    target: Radiance,
) {
    let UVec2 { x, y } = index_2d();
    if y >= working.rows() {
        return;
    }
    let row = target.rows.offset(y).load_read_only();
    if x >= row.width {
        return;
    }
    let texel = if (row.width, working.height) == (grid.width, grid.height) {
        input.radiance(decoder, x, y)
    } else {
        let face = y / working.height.max(1);
        let rows = Overlap::new(y - face * working.height, working.height, grid.height);
        let columns = Overlap::new(x, row.width, grid.width);
        let mut sum = Texel::ZERO;
        for y in rows.texels() {
            let radiance = |x| input.radiance(decoder, x, face * grid.height + y);
            sum = columns.add_row(sum, &grid.row(face, y as f32 + 0.5), rows.length(y), radiance);
        }
        mean(sum)
    };
    target.texels.offset(row.first + x).store(texel);
}

/// Converts the input to a `level` with the same `grid`. Column 0 is the input's column `shift`.
///
/// # Safety
/// The arguments must meet the conditions in [`crate::env`].
#[kernel(threads = [BLOCK.x, BLOCK.y])]
pub unsafe fn env_copy(
    input: Input,
    decoder: Decoder,
    grid: SphereGrid,
    shift: u32,
    encoder: Encoder,
    level: Global<u8>,
) {
    let at = index_2d();
    if at.x < grid.width && at.y < grid.rows() {
        let x = at.x + shift;
        let x = if x >= grid.width { x - grid.width } else { x };
        store(&encoder, level, grid.width, at, input.radiance(decoder, x, at.y));
    }
}

/// Samples the working copy for one `level`.
///
/// # Safety
/// The arguments must meet the conditions in [`crate::env`].
#[kernel(threads = [BLOCK.x, BLOCK.y])]
pub unsafe fn env_sample(
    sampling: Sampling,
    source: Radiance,
    encoder: Encoder,
    level: Global<u8>,
) {
    let at = index_2d();
    let Sampling { target, samples, .. } = sampling;
    if at.x >= target.width || at.y >= target.rows() {
        return;
    }
    let working_row = |y| source.rows.offset(y).load_read_only();
    let radiance = |index| source.texels.offset(index).load_read_only();
    let mut sum = Texel::ZERO;
    for row in 0..samples {
        let row = sampling.row(at.y, row);
        for column in at.x * samples..(at.x + 1) * samples {
            sum = if sampling.source.is_cube() {
                sampling.add::<true>(
                    sum,
                    sampling.position::<true>(&row, column),
                    working_row,
                    radiance,
                )
            } else {
                sampling.add::<false>(
                    sum,
                    sampling.position::<false>(&row, column),
                    working_row,
                    radiance,
                )
            };
        }
    }
    store(&encoder, level, target.width, at, mean(sum));
}

/// Projects `source` to one level.
///
/// # Safety
/// The arguments must meet the conditions in [`crate::env`].
#[kernel(threads = [BLOCK.x, BLOCK.y])]
pub unsafe fn env_project(
    projection: Projection,
    source: Radiance,
    encoder: Encoder,
    output: Output,
) {
    let at = index_2d();
    let width = projection.target.width;
    if at.x >= width || at.y >= projection.target.rows() {
        return;
    }
    let radiance = |index| source.texels.offset(index).load_read_only();
    let texel = if projection.source.is_cube() {
        projection.read_cube(at.x, at.y, radiance)
    } else {
        let row = |y| source.rows.offset(y).load_read_only();
        let longitude = |index| source.longitudes.offset(index).load_read_only();
        projection.read_panorama(at.x, at.y, row, longitude, radiance)
    };
    if output.unrounded.address() != 0 {
        output.unrounded.offset(at.y * width + at.x).store(texel);
    }
    store(&encoder, output.level, width, at, texel);
}
