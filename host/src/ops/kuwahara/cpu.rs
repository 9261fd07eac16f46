//! The Kuwahara filter on the CPU. It runs the same steps on the same intermediate images as the
//! GPU, and divides the rows between threads.

mod convert;
mod flow;
mod paint;
mod planes;

use bytemuck::cast_slice;
use oxel_shared::kuwahara::PyramidLevel;
use oxel_shared::texel::Texel;
use rayon::prelude::*;

use super::recipe::TensorBlur;
use super::{KuwaharaLevel, Recipe};
use crate::base::buffer::zeroed;
use crate::base::{ProgressCounter, Result};
use crate::ops::resample::{self, Resampler};
use crate::types::Image;

/// Estimates the running time on the current thread pool.
pub fn seconds(recipe: &Recipe) -> f64 {
    let nanoseconds = 55.0 + 3.2 * recipe.brush.cost();
    1e-9 * nanoseconds * recipe.pixels() as f64 / rayon::current_num_threads() as f64
}

pub fn make(
    image: &Image,
    recipe: Recipe,
    meter: &ProgressCounter,
) -> Result<(Image<'static>, Vec<KuwaharaLevel>)> {
    let mut plan = CpuKuwaharaPlan::new(recipe)?;
    let made = plan.run(image, meter)?;
    let CpuKuwaharaPlan { recipe, levels } = &plan;
    let level =
        |(stage, CpuLevel { paint, flow, .. }): (&super::recipe::LevelRecipe, &CpuLevel)| {
            KuwaharaLevel::new(recipe, stage.level.size(), &paint.texels, &flow.texels)
        };
    let levels = recipe.stages.iter().zip(levels).filter(|_| recipe.with_levels).map(level);
    Ok((made, levels.collect::<Result<_>>()?))
}

/// A recipe, with the memory for its pyramid.
pub struct CpuKuwaharaPlan {
    recipe: Recipe,
    levels: Vec<CpuLevel>,
}

struct CpuLevel {
    color: TexelImage,
    paint: TexelImage,
    flow: TexelImage,
}

struct TexelImage {
    texels: Vec<Texel>,
    width: usize,
}

impl TexelImage {
    #[inline(always)]
    fn reader(&self) -> impl Fn(u32, u32) -> Texel {
        let texels = &*self.texels;
        let width = self.width;
        #[inline(always)]
        move |x, y| texels[y as usize * width + x as usize]
    }

    #[inline(always)]
    fn row(&self, y: u32) -> &[Texel] {
        &self.texels[y as usize * self.width..][..self.width]
    }

    fn is_opaque(&self) -> bool {
        self.texels.par_chunks(self.width).all(|row| row.iter().all(|texel| texel.alpha == 1.0))
    }

    fn for_rows(&mut self, write: impl Fn(u32, &mut [Texel]) + Sync) {
        let rows = self.texels.par_chunks_mut(self.width).enumerate();
        rows.for_each(|(y, row)| write(y as u32, row));
    }

    fn resample(
        &self,
        resampler: &Resampler,
        target: &mut Self,
        meter: &ProgressCounter,
    ) -> Result<()> {
        let rows = (cast_slice(&self.texels), self.width * size_of::<Texel>());
        resample::cpu::run(resampler, rows, &mut [], &mut target.texels, meter.progress())
    }
}

impl CpuKuwaharaPlan {
    pub fn new(recipe: Recipe) -> Result<Self> {
        let new_level = |level: PyramidLevel| {
            let width = level.size().x as usize;
            let new_image = || zeroed(level.pixels()).map(|texels| TexelImage { texels, width });
            Ok(CpuLevel { color: new_image()?, paint: new_image()?, flow: new_image()? })
        };
        let levels = recipe.stages.iter().map(|stage| new_level(stage.level));
        Ok(Self { levels: levels.collect::<Result<_>>()?, recipe })
    }

    pub fn run(&mut self, image: &Image, meter: &ProgressCounter) -> Result<Image<'static>> {
        let Self { recipe, levels } = self;
        recipe.source.require_shape(&image.info())?;
        levels[0].color.for_rows(|y, row| convert::read(recipe.conversion, image.row(y), row));
        let shares_reference = recipe.brush.shares_reference() && levels[0].color.is_opaque();
        for (k, stage) in recipe.stages.iter().enumerate() {
            if let (Some(reduce), [own, coarse, ..]) = (&stage.reduce, &mut levels[k..]) {
                own.color.resample(reduce, &mut coarse.color, meter)?;
            }
        }
        for (k, stage) in recipe.stages.iter().enumerate().rev() {
            let (own, coarser) = levels[k..].split_first_mut().expect("each level has its images");
            let level = &stage.level;
            let coarse = coarser.first();
            if let Some(coarse) = coarse {
                own.color.for_rows(|y, row| flow::blend(level, coarse, y, row));
            }
            own.paint.for_rows(|y, row| flow::gradients(level, &own.color, y, row));
            match &stage.blur {
                TensorBlur::Short(smoothing) => {
                    own.flow.for_rows(|y, row| flow::smooth(level, smoothing, &own.paint, y, row));
                }
                TensorBlur::Wide(resampler) => {
                    own.paint.resample(resampler, &mut own.flow, meter)?
                }
            }
            paint::run(recipe, k, own, coarse, shares_reference, meter)?;
        }

        let info = recipe.target;
        let paint = &levels[0].paint;
        let mut pixels = zeroed(info.bytes())?;
        let rows =
            pixels.par_chunks_mut(info.row_bytes()).zip(paint.texels.par_chunks(paint.width));
        rows.enumerate().for_each(|(y, (stored, paint))| {
            convert::write(recipe.conversion, paint, image.row(y as u32), stored);
        });
        Ok(Image::new(info, pixels)?.made_by("cpu"))
    }
}
