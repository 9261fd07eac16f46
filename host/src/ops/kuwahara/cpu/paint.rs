//! Paints a level, with one pixel of a row in each SIMD lane.
//!
//! All lanes sample at the same offset, so fetching their colours takes one load from each plane of
//! the tile. The loop covers the union of the lanes' ellipses, and each lane masks out the samples
//! outside its own.

use glam::UVec2;
use oxel_shared::kuwahara::{Brush, Deviation, Ellipse, MID_GREY, PyramidLevel};
use oxel_shared::kuwahara::{SectorSums, Tensor};
use oxel_shared::texel::Texel;
use pulp::{Simd, WithSimd};
use rayon::prelude::*;

use super::planes::Planes;
use super::{CpuLevel, Recipe, TexelImage};
use crate::base::vector::{MAX_LANES, Vector};
use crate::base::{ProgressCounter, Result, simd};

/// The size of a tile. With the default reach, all the rows that are read to paint one row of the
/// tile fit in the L1 cache.
const TILE: UVec2 = UVec2::new(128, 16);

pub fn run(
    recipe: &Recipe,
    k: usize,
    own: &mut CpuLevel,
    coarse: Option<&CpuLevel>,
    shares_reference: bool,
    meter: &ProgressCounter,
) -> Result<()> {
    let job = PaintJob {
        level: &recipe.stages[k].level,
        brush: &recipe.brush,
        color: &own.color,
        coarse_flow: coarse.map(|coarse| &coarse.flow),
        keeps_flow: recipe.keeps_flow(k),
    };
    let width = own.color.width as u32;
    let band = own.color.width * TILE.y as usize;
    let bands = own.paint.texels.par_chunks_mut(band).zip(own.flow.texels.par_chunks_mut(band));
    bands.enumerate().with_max_len(1).try_for_each(|(number, (paint, flow))| {
        let top = number as u32 * TILE.y;
        let height = (paint.len() / width as usize) as u32;
        let mut planes = Planes::new(job.brush.reach);
        for left in (0..width).step_by(TILE.x as usize) {
            let corner = UVec2::new(left, top);
            let size = UVec2::new(TILE.x.min(width - left), height);
            let opaque = planes.fill(job.level, job.color, corner, size);
            if shares_reference {
                planes.subtract_mid_grey();
            }
            let tile = Tile { job: &job, planes: &planes, corner, size, paint, flow };
            let arch = simd::arch();
            match (job.brush.axes, shares_reference, opaque) {
                (4, true, _) => arch.dispatch(Painter::<4, 3, true>(tile)),
                (4, false, true) => arch.dispatch(Painter::<4, 3, false>(tile)),
                (4, false, false) => arch.dispatch(Painter::<4, 4, false>(tile)),
                (_, true, _) => arch.dispatch(Painter::<2, 3, true>(tile)),
                (_, false, true) => arch.dispatch(Painter::<2, 3, false>(tile)),
                (_, false, false) => arch.dispatch(Painter::<2, 4, false>(tile)),
            }
        }
        meter.add(paint.len() as u64)
    })
}

struct PaintJob<'a> {
    level: &'a PyramidLevel,
    brush: &'a Brush,
    color: &'a TexelImage,
    coarse_flow: Option<&'a TexelImage>,
    keeps_flow: bool,
}

/// One tile to paint. `paint` and `flow` are the full-width rows that contain it.
struct Tile<'a> {
    job: &'a PaintJob<'a>,
    planes: &'a Planes,
    corner: UVec2,
    size: UVec2,
    paint: &'a mut [Texel],
    flow: &'a mut [Texel],
}

/// Paints a tile. With `SHARED`, its planes hold deviations from mid-grey, and otherwise colours.
struct Painter<'a, const AXES: usize, const CHANNELS: usize, const SHARED: bool>(Tile<'a>);

impl<const AXES: usize, const CHANNELS: usize, const SHARED: bool> WithSimd
    for Painter<'_, AXES, CHANNELS, SHARED>
{
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Tile { job, planes, corner, size, paint, flow } = self.0;
        for y in 0..size.y as usize {
            for x in (0..size.x as usize).step_by(S::F32_LANES) {
                let start = y * job.color.width + corner.x as usize + x;
                let pixels = start..start + S::F32_LANES.min(size.x as usize - x);
                let at = corner + UVec2::new(x as u32, y as u32);
                let tensor = job.tensor(simd, at, &flow[pixels.clone()]);
                let (color, spread) =
                    job.paint::<S, AXES, CHANNELS, SHARED>(simd, tensor, planes, [x, y]);
                let alpha = color.get(3).copied().unwrap_or(Vector::splat(simd, 1.0));
                Vector::scatter([color[0], color[1], color[2], alpha], &mut paint[pixels.clone()]);
                if job.keeps_flow {
                    let [e, f, g] = tensor.0;
                    Vector::scatter([e, f, g, spread], &mut flow[pixels]);
                }
            }
        }
    }
}

impl PaintJob<'_> {
    /// Returns the structure tensors of the pixels starting at `at`: their own, in `flow`, merged
    /// with those of the coarser level.
    #[inline(always)]
    fn tensor<S: Simd>(&self, simd: S, at: UVec2, flow: &[Texel]) -> Tensor<Vector<S>> {
        let own = Tensor(Vector::gather(simd, flow));
        let Some(coarse) = self.coarse_flow else { return own };
        let upsampled = &mut [Texel::ZERO; MAX_LANES][..flow.len()];
        for (x, texel) in (at.x..).zip(&mut *upsampled) {
            *texel = self.level.upsample(at.with_x(x), coarse.reader());
        }
        own.merge(Tensor(Vector::gather(simd, upsampled)))
    }

    /// Returns the result of [`SectorSums::finish`] for the pixels starting at `at` in the tile.
    #[inline(always)]
    fn paint<S: Simd, const AXES: usize, const CHANNELS: usize, const SHARED: bool>(
        &self,
        simd: S,
        tensor: Tensor<Vector<S>>,
        planes: &Planes,
        at: [usize; 2],
    ) -> ([Vector<S>; CHANNELS], Vector<S>) {
        let ellipse = Ellipse::<_, AXES>::new(self.brush, tensor);
        let [center, _] = planes.row_pair(simd, at, 0).pair(0);
        let reference = channels(if SHARED { [Vector::splat(simd, MID_GREY); 4] } else { center });
        let mut sums = SectorSums::new(deviation::<S, CHANNELS, SHARED>(center, reference));
        let mut row = ellipse.first_row();
        for y in 0.. {
            let colors = planes.row_pair(simd, at, y);
            let (left, right) = (row.left.reduce_min(), row.right.reduce_max());
            for x in left.ceil() as isize..right.floor() as isize + 1 {
                let [ahead, behind] = colors.pair(x);
                let ahead = deviation::<S, CHANNELS, SHARED>(ahead, reference);
                let behind = deviation::<S, CHANNELS, SHARED>(behind, reference);
                sums.add::<true>(self.brush, &row, Vector::splat(simd, x as f32), [ahead, behind]);
            }
            let below = (y + 1) as f32;
            if !ellipse.reaches(below) {
                break;
            }
            row = ellipse.row(below);
        }
        sums.finish(self.brush, reference, self.keeps_flow)
    }
}

#[inline(always)]
fn channels<S: Simd, const CHANNELS: usize>(planes: [Vector<S>; 4]) -> [Vector<S>; CHANNELS] {
    *planes.first_chunk().expect("there are at most four channels")
}

#[inline(always)]
fn deviation<S: Simd, const CHANNELS: usize, const SHARED: bool>(
    planes: [Vector<S>; 4],
    reference: [Vector<S>; CHANNELS],
) -> Deviation<Vector<S>, CHANNELS> {
    if SHARED {
        Deviation { channels: channels(planes), square: planes[3] }
    } else {
        Deviation::new(channels(planes), reference)
    }
}
