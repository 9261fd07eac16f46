//! Environment maps on the CPU.

use std::ops::Range;

use glam::Vec3;
use oxel_shared::env::coding::{Decoder, accumulate, mean};
use oxel_shared::env::lights::{Light, LobeTile, Rectangle, TILE, TILE_SAMPLES};
use oxel_shared::env::project::Projection;
use oxel_shared::env::sample::{Position, Sampling};
use oxel_shared::env::shrink::{Overlap, WorkingRow};
use oxel_shared::env::sphere::{GridRow, Rotation};
use oxel_shared::texel::Texel;
use rayon::prelude::*;

use super::light_tree::LightTree;
use super::lighting::{Lighting, instructions};
use super::projecting::{Step, WorkingCopy};
use super::recipe::{Recipe, Source};
use crate::base::buffer::{take, zeroed};
use crate::base::progress::ProgressCounter;
use crate::base::simd::{self, vectorised};
use crate::base::{Progress, Result};
use crate::types::{Chain, Image};

/// One core's time for each texel of the input, in each pass over it.
const INPUT_SECONDS: f64 = 12e-9;
/// One core's time for each texel that is projected.
const OUTPUT_SECONDS: f64 = 120e-9;
/// One core's time for each bilinear sample.
const SAMPLE_SECONDS: f64 = 20e-9;
/// One core's time for what is one instruction on a GPU, when prefiltering.
const INSTRUCTION_SECONDS: f64 = 2e-11;

/// Estimates the time of [`make`] in the current thread pool.
pub fn seconds(recipe: &Recipe) -> f64 {
    let input = INPUT_SECONDS * f64::from(recipe.source.grid.texels());
    let projecting = recipe.projecting.steps.iter().map(|step| match step {
        Step::Copy { .. } => input,
        Step::Sample(Sampling { target, samples, .. }) => {
            input + SAMPLE_SECONDS * f64::from(target.texels()) * f64::from(samples * samples)
        }
        Step::FromInput(projection) => {
            input + OUTPUT_SECONDS * f64::from(projection.target.texels())
        }
        Step::FromAbove(projection) => OUTPUT_SECONDS * f64::from(projection.target.texels()),
    });
    let lighting = recipe.lighting.iter().map(|lighting| {
        input + INSTRUCTION_SECONDS * lighting.tiles.iter().map(instructions).sum::<f64>()
    });
    projecting.chain(lighting).sum::<f64>() / rayon::current_num_threads() as f64
        + recipe.output.cpu_seconds()
}

pub fn make(image: &Image, recipe: &Recipe, progress: &Progress) -> Result<Chain> {
    let input = Input { image, source: &recipe.source };
    recipe.output.make_on_cpu(seconds(recipe), progress, |mut levels, counter| {
        project(&input, recipe, &mut levels, counter)?;
        if let Some(lighting) = &recipe.lighting {
            prefilter(&input.lights(&lighting.tree), lighting, recipe, &mut levels, counter)?;
        }
        Ok(())
    })
}

/// An image, and how to read it as an environment.
pub(super) struct Input<'a> {
    pub image: &'a Image<'a>,
    pub source: &'a Source,
}

impl Input<'_> {
    /// Fills `radiance` from row `y`, starting at column `x`.
    pub fn read(&self, x: u32, y: u32, radiance: &mut [Texel]) {
        let decoder = self.source.decoder;
        let stored = &self.image.row(y)[(x * decoder.storage.bytes()) as usize..];
        simd::unpack(decoder.storage, stored, radiance);
        decode(decoder, radiance);
    }

    fn shrink(&self, working: &WorkingCopy) -> Result<Vec<Texel>> {
        let grid = self.source.grid;
        let height = working.grid.height;
        let mut texels = zeroed(working.texels.into())?;
        let mut rest = &mut texels[..];
        let rows =
            Vec::from_iter(working.rows.iter().map(|row| take(&mut rest, row.width as usize)));
        let scratch = || vec![Texel::ZERO; grid.width as usize];
        rows.into_par_iter().enumerate().for_each_init(scratch, |radiance, (y, sums)| {
            let y = y as u32;
            if (sums.len() as u32, height) == (grid.width, grid.height) {
                return self.read(0, y, sums);
            }
            let face = y / height;
            let rows = Overlap::new(y % height, height, grid.height);
            for y in rows.texels() {
                self.read(0, face * grid.height + y, radiance);
                add_to_means(&grid.row(face, y as f32 + 0.5), rows.length(y), radiance, sums);
            }
            sums.iter_mut().for_each(|sum| *sum = mean(*sum));
        });
        Ok(texels)
    }

    fn lights(&self, tree: &LightTree) -> Vec<Light> {
        let bits = tree.division_bits;
        let integrate = |radiance: &mut Vec<Texel>, rectangle: &Rectangle| {
            let Rectangle { corner, size, face } = *rectangle;
            let first = corner.x >> bits;
            radiance.resize((((corner.x + size.x - 1) >> bits) + 1 - first) as usize, Texel::ZERO);
            let mut light = Light::ZERO;
            for y in corner.y..corner.y + size.y {
                self.read(first, (face * tree.grid.height + y) >> bits, radiance);
                light = add_to_light(light, tree, rectangle, y, radiance);
            }
            light
        };
        let parts = Vec::from_par_iter(tree.rectangles.par_iter().map_init(Vec::new, integrate));
        let spans = tree.spans.par_iter();
        spans.map(|span| Light::finished(span.y, |part| parts[(span.x + part) as usize])).collect()
    }
}

fn project(
    input: &Input,
    recipe: &Recipe,
    levels: &mut [&mut [u8]],
    counter: &ProgressCounter,
) -> Result<()> {
    let Recipe { projecting, output, source, .. } = recipe;
    let working = projecting.working.as_ref();
    // This is the working copy, until a step leaves its unrounded level here for the next.
    let mut texels = working.map(|working| input.shrink(working)).transpose()?.unwrap_or_default();
    for (number, (step, level)) in projecting.steps.iter().zip(levels).enumerate() {
        let projection = match step {
            Step::Copy { shift } => {
                output.store_rows(level, source.grid.width, counter, |y, row| {
                    input.read(0, y, row);
                    row.rotate_left(*shift as usize);
                })?;
                continue;
            }
            Step::Sample(sampling) => {
                let rows = working.map_or(&[][..], |working| &working.rows);
                let fill = |y, row: &mut [Texel]| sample_row(sampling, rows, &texels, y, row);
                output.store_rows(level, sampling.target.width, counter, fill)?;
                continue;
            }
            Step::FromInput(projection) | Step::FromAbove(projection) => projection,
        };
        let width = projection.target.width;
        let fill = |y, row: &mut [Texel]| match working.filter(|_| !projection.source.is_cube()) {
            Some(working) => read_panorama(projection, working, &texels, y, row),
            None => read_cube(projection, &texels, y, row),
        };
        if Step::keeps_unrounded(&projecting.steps, number) {
            let mut unrounded = zeroed(projection.target.texels().into())?;
            let rows = unrounded.par_chunks_mut(width as usize).enumerate();
            rows.try_for_each(|(y, row)| counter.progress().check().map(|()| fill(y as u32, row)))?;
            texels = unrounded;
            output.store_rows(level, width, counter, |y, row| {
                row.copy_from_slice(&texels[(y * width) as usize..][..row.len()]);
            })?;
        } else {
            output.store_rows(level, width, counter, fill)?;
        }
    }
    Ok(())
}

fn prefilter(
    lights: &[Light],
    lighting: &Lighting,
    recipe: &Recipe,
    levels: &mut [&mut [u8]],
    counter: &ProgressCounter,
) -> Result<()> {
    // A band is a row of tiles. It makes whole rows of its level.
    let mut bands = Vec::new();
    for band in lighting.tiles.chunk_by(|_, next| next.corner.x > 0) {
        let LobeTile { grid, corner, sample_bits, level, .. } = band[0];
        let rows = TILE.min(grid.height - corner.y) >> sample_bits;
        let pitch = recipe.output.written.level(level).pitch;
        bands.push((band, rows, take(&mut levels[level as usize], rows as usize * pitch)));
    }
    bands.into_par_iter().try_for_each(|(band, rows, target)| {
        let width = band[0].grid.width >> band[0].sample_bits;
        let top = band[0].texel_at(0).expect("a tile starts at a texel").y;
        let mut radiance = vec![Texel::ZERO; (width * rows) as usize];
        for tile in band {
            counter.progress().check()?;
            let list = &lighting.lists[span(tile.first_light, tile.lights)];
            let samples = sum_lights(tile, recipe.source.rotation, list, lights);
            for sample in 0..TILE_SAMPLES {
                if let Some(at) = tile.texel_at(sample) {
                    radiance[((at.y - top) * width + at.x) as usize] =
                        tile.texel(sample, |sample| samples[sample as usize]);
                }
            }
        }
        recipe.output.store(&mut radiance, target);
        counter.add(target.len() as u64)
    })
}

fn span(first: u32, count: u32) -> Range<usize> {
    first as usize..(first + count) as usize
}

/// One value for each sample of a tile. Separate arrays for each component let the loops vectorise.
type Plane = [f32; TILE_SAMPLES as usize];

#[inline(always)]
fn add_light<const CHARLIE: bool>(
    tile: &LobeTile,
    light: &Light,
    [x, y, z]: &[Plane; 3],
    [red, green, blue, weights]: &mut [Plane; 4],
) {
    for i in 0..TILE_SAMPLES as usize {
        let weight = tile.lobe.weight::<CHARLIE>(Vec3::new(x[i], y[i], z[i]), light);
        let sum =
            accumulate(Texel::new(red[i], green[i], blue[i], weights[i]), weight, light.power);
        (red[i], green[i], blue[i], weights[i]) = (sum.rgb.x, sum.rgb.y, sum.rgb.z, sum.alpha);
    }
}

#[inline(always)]
fn sample_from<const CUBE: bool>(
    sampling: &Sampling,
    rows: &[WorkingRow],
    texels: &[Texel],
    y: u32,
    sums: &mut [Texel],
) {
    const RUN: usize = 32;
    let samples = sampling.samples;
    for (first, sums) in (0..).step_by(RUN).zip(sums.chunks_mut(RUN)) {
        sums.fill(Texel::ZERO);
        for sample in 0..samples * samples {
            // Finding the positions vectorises, and reading the texels does not.
            let row = sampling.row(y, sample / samples);
            let mut faces = [0; RUN];
            let [mut us, mut vs, mut weights] = [[0.0; RUN]; 3];
            for i in 0..RUN {
                let column = (first + i as u32) * samples + sample % samples;
                Position { face: faces[i], u: us[i], v: vs[i], weight: weights[i] } =
                    sampling.position::<CUBE>(&row, column);
            }
            for (i, sum) in sums.iter_mut().enumerate() {
                let position = Position { face: faces[i], u: us[i], v: vs[i], weight: weights[i] };
                *sum = sampling.add::<CUBE>(
                    *sum,
                    position,
                    |y| rows[y as usize],
                    |at| texels[at as usize],
                );
            }
        }
        sums.iter_mut().for_each(|sum| *sum = mean(*sum));
    }
}

vectorised! {
    fn decode(decoder: Decoder, texels: &mut [Texel]) {
        for texel in texels {
            *texel = decoder.radiance(*texel);
        }
    }

    fn add_to_means(row: &GridRow, height: f32, radiance: &[Texel], sums: &mut [Texel]) {
        let width = sums.len() as u32;
        for (x, sum) in (0..).zip(sums) {
            let columns = Overlap::new(x, width, radiance.len() as u32);
            *sum = columns.add_row(*sum, row, height, |x| radiance[x as usize]);
        }
    }

    fn read_cube(projection: &Projection, texels: &[Texel], y: u32, row: &mut [Texel]) {
        for (x, texel) in (0..).zip(row) {
            *texel = projection.read_cube(x, y, |index| texels[index as usize]);
        }
    }

    fn read_panorama(
        projection: &Projection,
        working: &WorkingCopy,
        texels: &[Texel],
        y: u32,
        row: &mut [Texel],
    ) {
        for (x, texel) in (0..).zip(row) {
            *texel = projection.read_panorama(
                x,
                y,
                |y| working.rows[y as usize],
                |index| working.longitudes[index as usize],
                |index| texels[index as usize],
            );
        }
    }

    fn sample_row(
        sampling: &Sampling,
        rows: &[WorkingRow],
        texels: &[Texel],
        y: u32,
        row: &mut [Texel],
    ) {
        if sampling.source.is_cube() {
            sample_from::<true>(sampling, rows, texels, y, row);
        } else {
            sample_from::<false>(sampling, rows, texels, y, row);
        }
    }

    /// Adds row `y` of `rectangle`. `radiance` starts at the input texel under its left edge.
    fn add_to_light(
        light: Light,
        tree: &LightTree,
        rectangle: &Rectangle,
        y: u32,
        radiance: &[Texel],
    ) -> Light {
        let mut light = light;
        let bits = tree.division_bits;
        let first = rectangle.corner.x >> bits;
        light.add_row(&tree.grid, rectangle, y, |x| radiance[((x >> bits) - first) as usize]);
        light
    }

    /// Returns each sample's contribution to its texel.
    fn sum_lights(
        tile: &LobeTile,
        rotation: Rotation,
        list: &[u32],
        lights: &[Light],
    ) -> [Texel; TILE_SAMPLES as usize] {
        let mut normals = [[0.0; TILE_SAMPLES as usize]; 3];
        let mut solid_angles = [0.0; TILE_SAMPLES as usize];
        for (i, solid_angle) in solid_angles.iter_mut().enumerate() {
            let normal;
            (normal, *solid_angle) = tile.normal(i as u32, rotation);
            [normals[0][i], normals[1][i], normals[2][i]] = normal.to_array();
        }
        let mut sums = [[0.0; TILE_SAMPLES as usize]; 4];
        for &index in list {
            let light = &lights[index as usize];
            if tile.lobe.is_charlie == 0 {
                add_light::<false>(tile, light, &normals, &mut sums);
            } else {
                add_light::<true>(tile, light, &normals, &mut sums);
            }
        }
        std::array::from_fn(|i| {
            let sum = Texel::new(sums[0][i], sums[1][i], sums[2][i], sums[3][i]);
            LobeTile::contribution(sum, solid_angles[i])
        })
    }
}
