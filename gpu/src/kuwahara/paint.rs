//! The painting kernels. A thread block paints one tile, and each thread paints one pixel at a
//! time.
//!
//! The lanes of a warp step through their ellipses' rows together, each starting a row at its own
//! left end. They diverge only as much as their ellipses differ, which is little within a roughly
//! square patch of pixels.

use core::array::from_fn;

use bytemuck::must_cast;
use glam::{IVec2, UVec2};
use oxel_shared::kuwahara::{Brush, Ellipse, PAINT_TILE, SectorSums, THREADS, Tensor};
use oxel_shared::texel::Texel;
use oxel_std::shared::dynamic_shared_mem;
use oxel_std::thread::{block_idx_x, sync_threads_and, thread_idx_x};
use oxel_std::{GpuFloat, device, unroll};

use super::{KuwaharaJob, PaintSlice};

/// The patch of pixels that a warp paints at once.
const PATCH: UVec2 = UVec2::new(8, 4);
const WARPS: u32 = THREADS / 32;
/// The number of loads that a thread has in flight. At the default reach, this covers all of its
/// loads for one column.
const LOADS: usize = 5;

/// Paints a tile from a copy in shared memory. If the tile and its border are fully opaque, the
/// sums skip alpha.
#[device]
pub unsafe fn near<const AXES: usize>(job: &KuwaharaJob, brush: &Brush, slice: PaintSlice) {
    let corner = job.corner(PAINT_TILE, slice.first + block_idx_x());
    let tile = dynamic_shared_mem::<Texel>();
    let size = PAINT_TILE + 2 * brush.reach;
    let origin = corner.as_ivec2() - brush.reach as i32;
    let [horizontal, vertical] = job.level.sides;
    let color = job.own.color.reader();
    let mut opaque = true;
    for x in (thread_idx_x() % 32..size.x).step_by(32) {
        let column = horizontal.texel(origin.x + x as i32);
        for top in (thread_idx_x() / 32..size.y).step_by(LOADS * WARPS as usize) {
            let mut texels = [Texel::ZERO; LOADS];
            let row = |load| top + load as u32 * WARPS;
            unroll!(for LOAD in [0, 1, 2, 3, 4] {
                texels[LOAD] = color(column, vertical.texel(origin.y + row(LOAD) as i32));
            });
            unroll!(for LOAD in [0, 1, 2, 3, 4] {
                if row(LOAD) < size.y {
                    opaque &= texels[LOAD].alpha == 1.0;
                    tile.offset(row(LOAD) * size.x + x).store(texels[LOAD]);
                }
            });
        }
    }
    let walk = |at: IVec2, step: IVec2| {
        let centre = tile.offset((at.y - origin.y) * size.x as i32 + (at.x - origin.x));
        let step = step.y * size.x as i32 + step.x;
        let (mut ahead, mut behind) = (centre.offset(step), centre.offset(-step));
        move || {
            let pair = [ahead.load(), behind.load()];
            (ahead, behind) = (ahead.offset(1), behind.offset(-1));
            pair
        }
    };
    if sync_threads_and(opaque.into()) != 0 {
        paint_tile::<AXES, 3, _>(job, brush, slice, corner, walk);
    } else {
        paint_tile::<AXES, 4, _>(job, brush, slice, corner, walk);
    }
}

/// Paints a tile straight from global memory, relying on the L1 cache.
#[device]
pub unsafe fn far<const AXES: usize>(job: &KuwaharaJob, brush: &Brush, slice: PaintSlice) {
    let corner = job.corner(PAINT_TILE, slice.first + block_idx_x());
    let [horizontal, vertical] = job.level.sides;
    let color = job.own.color;
    let walk = |at: IVec2, step: IVec2| {
        let row = |y| color.at(0, vertical.texel(y));
        let (lower, upper) = (row(at.y + step.y), row(at.y - step.y));
        let mut x = step.x;
        move || {
            let (ahead, behind) = (horizontal.texel(at.x + x), horizontal.texel(at.x - x));
            x += 1;
            [lower.offset(ahead).load_read_only(), upper.offset(behind).load_read_only()]
        }
    };
    paint_tile::<AXES, 4, _>(job, brush, slice, corner, walk);
}

/// Paints this thread's pixels of the tile at `corner`.
///
/// `walk` takes a pixel and an offset from it, and returns a cursor. Each call of the cursor
/// returns the colours at that offset and at its opposite, then moves the offset one pixel to the
/// right.
#[device]
unsafe fn paint_tile<const AXES: usize, const CHANNELS: usize, W: FnMut() -> [Texel; 2]>(
    job: &KuwaharaJob,
    brush: &Brush,
    slice: PaintSlice,
    corner: UVec2,
    walk: impl Fn(IVec2, IVec2) -> W,
) {
    let (lane, warp) = (thread_idx_x() % 32, thread_idx_x() / 32);
    let patches = PAINT_TILE / PATCH;
    let patch = UVec2::new(warp % patches.x, warp / patches.x);
    let first = corner + patch * PATCH + UVec2::new(lane % PATCH.x, lane / PATCH.x);
    let mut at = first;
    let size = job.level.size();
    while at.x < size.x && at.y < size.y.min(corner.y + PAINT_TILE.y) {
        paint_pixel::<AXES, CHANNELS, W>(job, brush, slice, at, |step| walk(at.as_ivec2(), step));
        at.y += THREADS / PAINT_TILE.x;
    }
}

#[device]
unsafe fn paint_pixel<const AXES: usize, const CHANNELS: usize, W: FnMut() -> [Texel; 2]>(
    job: &KuwaharaJob,
    brush: &Brush,
    slice: PaintSlice,
    at: UVec2,
    walk: impl Fn(IVec2) -> W,
) {
    let flow = job.own.flow.at(at.x, at.y);
    let keeps_flow = slice.keeps_flow != 0;
    let mut tensor = Tensor(flow.load().rgb.into());
    if job.level.has_coarse() {
        tensor = tensor.merge(Tensor(job.level.upsample(at, job.coarse.flow.reader()).rgb.into()));
    }
    if keeps_flow {
        flow.store(Texel { rgb: tensor.0.into(), alpha: 0.0 });
    }

    let ellipse = Ellipse::<f32, AXES>::new(brush, tensor);
    let channels = |color: Texel| from_fn::<_, CHANNELS, _>(|c| must_cast::<_, [f32; 4]>(color)[c]);
    let mut sums = SectorSums::new(channels(walk(IVec2::ZERO)()[0]));
    for y in 0.. {
        let row = ellipse.row(y as f32);
        if y > 0 && row.right < row.left {
            break;
        }
        let mut x = GpuFloat::ceil(row.left);
        let mut next = walk(IVec2::new(x.to_int_unchecked(), y));
        while x <= row.right {
            let [ahead, behind] = next();
            sums.add::<false>(brush, &row, x, [channels(ahead), channels(behind)]);
            x += 1.0;
        }
    }

    let (color, deviation_sum) = sums.finish(brush, keeps_flow);
    let alpha = color.get(3).copied().unwrap_or(1.0);
    job.own.paint.at(at.x, at.y).store(Texel::new(color[0], color[1], color[2], alpha));
    if keeps_flow {
        flow.cast::<f32>().offset(3).store(deviation_sum);
    }
}
