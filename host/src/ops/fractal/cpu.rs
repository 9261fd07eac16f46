//! Fractals on the CPU. Each thread takes a band of rows, and iterates a batch of its pixels at
//! once.

use std::iter::zip;
use std::mem;

use glam::UVec2;
use oxel_shared::fractal::refine::{self, SINGLE_SAMPLE};
use oxel_shared::fractal::{PATCH, Real, Scene};
use oxel_shared::srgb::TABLES;
use oxel_shared::texel::Texel;
use rayon::prelude::*;

use super::{Recipe, gradient};
use crate::base::buffer::zeroed;
use crate::base::simd::vectorised;
use crate::base::{ProgressCounter, Result};
use crate::types::Image;

/// The number of pixels that are iterated together. It spans several vectors, to hide the latency
/// of each iteration's dependence on the previous one.
const BATCH: usize = (PATCH.x * PATCH.y) as usize;
const BAND: usize = PATCH.y as usize;

type Pixel = [u8; 4];

/// The state of one image, from its first pass to its last.
pub struct Canvas {
    recipe: Recipe,
    current: Vec<Pixel>,
    /// The image after the previous pass. This and `sums` are empty if there is only one pass.
    previous: Vec<Pixel>,
    sums: Vec<Texel>,
    passes_drawn: u32,
}

impl Canvas {
    pub fn new(recipe: &Recipe) -> Result<Self> {
        let refined = if recipe.passes > 1 { recipe.pixels() } else { 0 };
        let current = zeroed(recipe.pixels())?;
        let previous = zeroed(refined)?;
        Ok(Self { recipe: *recipe, current, previous, sums: zeroed(refined)?, passes_drawn: 0 })
    }

    /// Draws the passes before `end` that have not been drawn yet.
    pub fn draw_until(&mut self, end: u32, meter: &ProgressCounter) -> Result<()> {
        for pass in mem::replace(&mut self.passes_drawn, end)..end {
            if self.recipe.is_f64 {
                self.draw_in::<f64>(pass, meter)
            } else {
                self.draw_in::<f32>(pass, meter)
            }?;
        }
        Ok(())
    }

    fn draw_in<T: Real>(&mut self, pass: u32, meter: &ProgressCounter) -> Result<()> {
        let scene = self.recipe.scene::<T>(pass);
        let size = self.recipe.size();
        let width = size.x as usize;
        let tolerance = self.recipe.tolerance;
        let index_of = |at: UVec2| at.y as usize % BAND * width + at.x as usize;
        if pass == 0 {
            let bands = self.current.par_chunks_mut(BAND * width).with_max_len(1).enumerate();
            return bands.try_for_each(|(band, pixels)| {
                sample_band(
                    &scene,
                    size,
                    band,
                    |_| true,
                    |at, word| pixels[index_of(at)] = word.to_le_bytes(),
                    drop,
                );
                meter.add(pixels.len() as u64)
            });
        }

        mem::swap(&mut self.current, &mut self.previous);
        let row = |y: usize| &self.previous[y.min(size.y as usize - 1) * width..][..width];
        let sums = self.sums.par_chunks_mut(BAND * width);
        let bands = self.current.par_chunks_mut(BAND * width).zip(sums).with_max_len(1);
        bands.enumerate().try_for_each(|(band, (pixels, sums))| {
            let mut marks = vec![false; pixels.len()];
            for (y, (pixels, marks)) in
                (band * BAND..).zip(zip(pixels.chunks_mut(width), marks.chunks_mut(width)))
            {
                pixels.copy_from_slice(row(y));
                mark([row(y.saturating_sub(1)), row(y), row(y + 1)], tolerance, marks);
            }
            sample_band(
                &scene,
                size,
                band,
                |at| marks[index_of(at)],
                |at, sample| {
                    let index = index_of(at);
                    let pixel = u32::from_le_bytes(pixels[index]);
                    let (mean, sum) = refine::add(&*TABLES, pixel, || sums[index], sample);
                    (pixels[index], sums[index]) = (mean.to_le_bytes(), sum);
                },
                drop,
            );
            meter.add(pixels.len() as u64)
        })
    }

    /// Returns a copy of the image as drawn so far.
    pub fn image(&self) -> Result<Image<'static>> {
        to_image(&self.recipe, self.current.clone())
    }

    pub fn into_image(self) -> Result<Image<'static>> {
        to_image(&self.recipe, self.current)
    }
}

fn to_image(recipe: &Recipe, mut current: Vec<Pixel>) -> Result<Image<'static>> {
    if recipe.passes > 1 {
        for pixel in &mut current {
            *pixel = (u32::from_le_bytes(*pixel) | SINGLE_SAMPLE).to_le_bytes();
        }
    }
    Ok(Image::new(recipe.info, current.into_flattened())?.made_by("cpu"))
}

/// Samples each pixel of `band` for which `wanted` is true, and passes the result to `take`. It
/// goes column by column, so that the pixels of a batch are close together. `count_steps` receives
/// the number of iterations that each batch takes.
#[inline(always)]
pub(super) fn sample_band<T: Real>(
    scene: &Scene<T>,
    size: UVec2,
    band: usize,
    wanted: impl Fn(UVec2) -> bool,
    mut take: impl FnMut(UVec2, u32),
    mut count_steps: impl FnMut(u32),
) {
    let top = (band * BAND) as u32;
    let mut columns = [0; BATCH];
    let mut rows = [0; BATCH];
    let mut count = 0;
    let mut flush = |columns: &[u32; BATCH], rows: &[u32; BATCH], count: usize| {
        let (words, steps) = sample(scene, columns, rows);
        count_steps(steps);
        for (lane, word) in words.into_iter().enumerate().take(count) {
            take(UVec2::new(columns[lane], rows[lane]), word);
        }
    };
    for x in 0..size.x {
        for y in (top..size.y.min(top + PATCH.y)).filter(|&y| wanted(UVec2::new(x, y))) {
            (columns[count], rows[count], count) = (x, y, count + 1);
            if count == BATCH {
                flush(&columns, &rows, mem::take(&mut count));
            }
        }
    }
    if count > 0 {
        let first = (columns[0], rows[0]);
        columns[count..].fill(first.0);
        rows[count..].fill(first.1);
        flush(&columns, &rows, count);
    }
}

/// Marks the pixels of a row that differ enough from a neighbour to need another sample.
fn mark([above, row, below]: [&[Pixel]; 3], tolerance: u32, marks: &mut [bool]) {
    let last = row.len() - 1;
    for run in [0..1, last.min(1)..last, last..last + 1] {
        let x = run.start;
        let neighbours =
            [&row[x.saturating_sub(1)..], &row[last.min(x + 1)..], &above[x..], &below[x..]];
        mark_run(&row[x..], neighbours, tolerance, &mut marks[run]);
    }
}

vectorised! {
    fn mark_run(own: &[Pixel], [a, b, c, d]: [&[Pixel]; 4], tolerance: u32, marks: &mut [bool]) {
        let word = |pixel: &Pixel| u32::from_le_bytes(*pixel);
        for ((mark, own), ((a, b), (c, d))) in zip(zip(marks, own), zip(zip(a, b), zip(c, d))) {
            let neighbours = [word(a), word(b), word(c), word(d)];
            *mark = refine::needs_refinement(word(own), neighbours, tolerance);
        }
    }

    fn sample<T: Real>(
        scene: &Scene<T>,
        columns: &[u32; BATCH],
        rows: &[u32; BATCH],
    ) -> ([u32; BATCH], u32) {
        let gradients = &**gradient::TABLE;
        scene.sample(columns, rows, #[inline(always)] |entry| gradients[entry as usize])
    }
}
