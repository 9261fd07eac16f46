//! Fractals on the CPU: a thread takes a band of rows, and iterates a batch of its pixels at once.

use std::iter::zip;
use std::mem;
use std::time::Instant;

use glam::UVec2;
use oxel_shared::fractal::refine::{self, SINGLE_SAMPLE};
use oxel_shared::fractal::{PATCH, Real, Scene};
use oxel_shared::srgb::TABLES;
use oxel_shared::texel::Texel;
use rayon::prelude::*;

use super::{Recipe, gradient};
use crate::base::buffer::zeroed;
use crate::base::simd::vectorised;
use crate::base::{Meter, Result};
use crate::types::Image;

/// Several vectors, as each step waits for the last one's results.
const BATCH: usize = (PATCH.x * PATCH.y) as usize;
const BAND: usize = PATCH.y as usize;

type Pixel = [u8; 4];

/// One picture, from its first pass to its last.
pub struct Canvas {
    recipe: Recipe,
    picture: Vec<Pixel>,
    /// These two are empty if there is one pass.
    before: Vec<Pixel>,
    sums: Vec<Texel>,
}

impl Canvas {
    pub fn new(recipe: &Recipe) -> Result<Self> {
        let refined = if recipe.passes > 1 { recipe.pixels() } else { 0 };
        let (picture, before) = (zeroed(recipe.pixels())?, zeroed(refined)?);
        Ok(Self { recipe: *recipe, picture, before, sums: zeroed(refined)? })
    }

    /// Makes pass `pass`, after those before it.
    pub fn draw(&mut self, pass: u32, meter: &Meter) {
        if self.recipe.is_f64 {
            self.draw_in::<f64>(pass, meter)
        } else {
            self.draw_in::<f32>(pass, meter)
        }
    }

    fn draw_in<T: Real>(&mut self, pass: u32, meter: &Meter) {
        let (scene, size) = (self.recipe.scene::<T>(pass), self.recipe.size());
        let (width, tolerance) = (size.x as usize, self.recipe.tolerance);
        let place = |at: UVec2| at.y as usize % BAND * width + at.x as usize;
        if pass == 0 {
            let bands = self.picture.par_chunks_mut(BAND * width).with_max_len(1).enumerate();
            return bands.for_each(|(band, pixels)| {
                sample_band(
                    &scene,
                    size,
                    band,
                    |_| true,
                    |at, word| pixels[place(at)] = word.to_le_bytes(),
                );
                meter.add(pixels.len() as u64);
            });
        }

        mem::swap(&mut self.picture, &mut self.before);
        let row = |y: usize| &self.before[y.min(size.y as usize - 1) * width..][..width];
        let sums = self.sums.par_chunks_mut(BAND * width);
        let bands = self.picture.par_chunks_mut(BAND * width).zip(sums).with_max_len(1);
        bands.enumerate().for_each(|(band, (pixels, sums))| {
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
                |at| marks[place(at)],
                |at, sample| {
                    let (place, pixel) = (place(at), u32::from_le_bytes(pixels[place(at)]));
                    let (mean, sum) = refine::add(&*TABLES, pixel, || sums[place], sample);
                    (pixels[place], sums[place]) = (mean.to_le_bytes(), sum);
                },
            );
            meter.add(pixels.len() as u64);
        });
    }

    /// The picture so far.
    pub fn image(&self) -> Result<Image<'static>> {
        show(&self.recipe, self.picture.clone())
    }

    pub fn into_image(self) -> Result<Image<'static>> {
        show(&self.recipe, self.picture)
    }
}

fn show(recipe: &Recipe, mut picture: Vec<Pixel>) -> Result<Image<'static>> {
    if recipe.passes > 1 {
        for pixel in &mut picture {
            *pixel = (u32::from_le_bytes(*pixel) | SINGLE_SAMPLE).to_le_bytes();
        }
    }
    Ok(Image::new(recipe.info, picture.into_flattened())?.made_by("cpu"))
}

/// Hands `take` a sample of each pixel in band `band` that is `wanted`. It goes column by column,
/// so that a batch holds pixels that are close.
#[inline(always)]
fn sample_band<T: Real>(
    scene: &Scene<T>,
    size: UVec2,
    band: usize,
    wanted: impl Fn(UVec2) -> bool,
    mut take: impl FnMut(UVec2, u32),
) {
    let top = (band * BAND) as u32;
    let (mut columns, mut rows, mut count) = ([0; BATCH], [0; BATCH], 0);
    let mut flush = |columns: &[u32; BATCH], rows: &[u32; BATCH], count: usize| {
        for (lane, word) in sample(scene, columns, rows).into_iter().enumerate().take(count) {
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

/// Marks the pixels of a row that stand out.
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
            *mark = refine::needs_refinement(word(own), [word(a), word(b), word(c), word(d)], tolerance);
        }
    }

    fn sample<T: Real>(scene: &Scene<T>, columns: &[u32; BATCH], rows: &[u32; BATCH]) -> [u32; BATCH] {
        let gradients = &**gradient::TABLE;
        scene.sample(columns, rows, #[inline(always)] |entry| gradients[entry as usize])
    }
}

/// About how long the CPU would take. Nothing but trying tells how soon a view's points escape, so
/// this times a thumbnail, and takes a later pass to cost half of the first.
pub fn seconds(recipe: &Recipe) -> f64 {
    let thumbnail = recipe.thumbnail(48);
    let (scene, size) = (thumbnail.scene::<f64>(0), thumbnail.size());
    let time = |_| {
        let start = Instant::now();
        for band in 0..size.y.div_ceil(PATCH.y) as usize {
            sample_band(&scene, size, band, |_| true, |_, word| _ = std::hint::black_box(word));
        }
        start.elapsed().as_secs_f64()
    };
    let pixel = (0..2).map(time).fold(f64::INFINITY, f64::min) / thumbnail.pixels() as f64;
    let passes = f64::from(recipe.passes + 1) / 2.0;
    pixel * recipe.pixels() as f64 * passes / rayon::current_num_threads() as f64
}
