//! The steps that make the levels which have no lobe.

use std::collections::HashMap;
use std::f32::consts::TAU;

use glam::Vec2;
use oxel_shared::env::project::Projection;
use oxel_shared::env::sample::Sampling;
use oxel_shared::env::shrink::WorkingRow;
use oxel_shared::env::sphere::{Rotation, SphereGrid};

/// The input is shrunk only if this many of its texels remain along an output texel's side.
const TEXELS_PER_OUTPUT: f32 = 8.0;
/// The largest texel of the working copy, and the largest tent, in radians. The tent's shape relies
/// on small angles.
const LARGEST_ANGLE: f32 = 0.125;
/// The largest texel of a cube that is sampled, in input texels, and the samples for each of those.
const LARGEST_SAMPLED: f32 = 1.5;
const SAMPLES_PER_TEXEL: f32 = 3.0;
/// The least width of a texel in a panorama's working copy, as a fraction of its height.
const NARROWEST_TEXEL: f32 = 0.25;
/// The fewest texels in a row of a panorama's working copy.
const SHORTEST_ROW: u32 = 8;

/// How one level is made.
#[derive(Clone, Copy)]
pub enum Step {
    /// The level has the input's own texels, starting from this column.
    Copy { shift: u32 },
    /// The level is sampled from the working copy.
    Sample(Sampling),
    /// The level is projected from the working copy.
    FromInput(Projection),
    /// The level is projected from the unrounded level above.
    FromAbove(Projection),
}

impl Step {
    /// Returns whether the step after `level`'s reads that level.
    pub fn keeps_unrounded(steps: &[Self], level: usize) -> bool {
        matches!(steps.get(level + 1), Some(Self::FromAbove(_)))
    }
}

/// The layout of the input's working copy.
pub struct WorkingCopy {
    /// The grid, before a panorama's rows are shortened.
    pub grid: SphereGrid,
    pub rows: Vec<WorkingRow>,
    /// For each length of a panorama's rows, the x and z of each texel's longitude.
    pub longitudes: Vec<Vec2>,
    pub texels: u32,
}

/// A step for each level that has no lobe, from level 0 on.
pub struct Projecting {
    /// `None` if no step reads it.
    pub working: Option<WorkingCopy>,
    pub steps: Vec<Step>,
    /// The texels in the two buffers that hold the unrounded levels: the even, then the odd.
    pub unrounded_texels: [u32; 2],
}

impl Projecting {
    /// Plans the projection of `input`, rotated by `turns`, to each of `levels`.
    pub fn new(input: SphereGrid, turns: f64, levels: &[SphereGrid]) -> Self {
        let rotation = Rotation::new(turns as f32);
        let shift = turns * f64::from(input.width);
        let is_aligned = if input.is_cube() { turns == 0.0 } else { shift.fract() == 0.0 };
        let working = levels.first().map_or(input, |base| working_grid(input, base.texel_angle));
        let step = |(level, &target): (usize, &SphereGrid)| {
            let projection =
                Projection { source: working, target, rotation, radius: 1.0, is_halving: 0 };
            // A cube's texels are half as large at its corners as at the centres of its faces.
            let ratio = target.texel_angle / working.texel_angle
                * if working.is_cube() { 2.0 } else { 1.0 };
            match level {
                0 if target == input && is_aligned => Step::Copy { shift: shift as u32 },
                0 if !target.is_cube() || ratio <= LARGEST_SAMPLED => {
                    let samples = (SAMPLES_PER_TEXEL * ratio).ceil() as u32;
                    let fine = target.scaled(samples);
                    Step::Sample(Sampling { source: working, target, samples, fine, rotation })
                }
                0 => Step::FromInput(projection),
                // Level 0 is too large to keep as `f32`. A tent as wide as its texels filters the
                // input as the later steps filter the level above.
                1 => {
                    let radius = levels[0].texel_angle.min(LARGEST_ANGLE) / working.texel_angle;
                    Step::FromInput(Projection { radius: radius.max(1.0), ..projection })
                }
                _ => {
                    let (source, rotation) = (levels[level - 1], Rotation::NONE);
                    Step::FromAbove(Projection { source, rotation, is_halving: 1, ..projection })
                }
            }
        };
        let steps = Vec::from_iter(levels.iter().enumerate().map(step));
        let reads_input =
            steps.iter().any(|step| matches!(step, Step::Sample(_) | Step::FromInput(_)));
        let unrounded = |level: usize| levels.get(level + 1).map_or(0, |_| levels[level].texels());
        Self {
            working: reads_input.then(|| WorkingCopy::new(working)),
            steps,
            unrounded_texels: [unrounded(2), unrounded(1)],
        }
    }
}

/// Returns the grid of the working copy, for output texels of `output_angle` radians.
fn working_grid(input: SphereGrid, output_angle: f32) -> SphereGrid {
    if input.texel_angle > LARGEST_ANGLE {
        return input.scaled((input.texel_angle / LARGEST_ANGLE).ceil() as u32);
    }
    let coarsest = (output_angle / TEXELS_PER_OUTPUT).min(0.25 * LARGEST_ANGLE);
    match (coarsest / input.texel_angle) as u32 {
        0 | 1 => input,
        factor if input.is_cube() => SphereGrid::cube(input.width.div_ceil(factor)),
        factor => SphereGrid::panorama(input.width.div_ceil(factor), input.height.div_ceil(factor)),
    }
}

/// Moves the centre `y` of a panorama's row away from the nearer pole, by adding the variance of a
/// row's height to the squared distance. A sun at a pole would otherwise gain up to 4% of its light.
fn balanced(y: f32, height: f32) -> f32 {
    let from_pole = y.min(height - y);
    let from_pole = (from_pole * from_pole + 1.0 / 12.0).sqrt();
    if y < 0.5 * height { from_pole } else { height - from_pole }
}

impl WorkingCopy {
    fn new(grid: SphereGrid) -> Self {
        let mut copy = Self { grid, rows: Vec::new(), longitudes: Vec::new(), texels: 0 };
        let mut first_longitudes = HashMap::new();
        for y in 0..grid.rows() {
            let mut row =
                WorkingRow { first: copy.texels, width: grid.width, ..Default::default() };
            if !grid.is_cube() {
                let centre = y as f32 + 0.5;
                (row.sin, row.cos) = grid.colatitude(balanced(centre, grid.height as f32));
                let factor = 1 << ((2.0 * NARROWEST_TEXEL / row.sin) as u32).max(1).ilog2();
                row.width = grid.width.div_ceil(factor).max(SHORTEST_ROW);
                let short = SphereGrid::panorama(row.width, grid.height);
                row.solid_angle = short.row(0, centre).texel(0.5).1;
                let aspect = TAU * row.sin / (grid.texel_angle * row.width as f32);
                // Circles of latitude curve sharply near a pole. Only a round tent covers them evenly.
                row.aspect = if factor > 1 { 1.0 } else { aspect.min(1.0) };
                row.first_longitude = *first_longitudes.entry(row.width).or_insert_with(|| {
                    let first = copy.longitudes.len() as u32;
                    let longitudes = (0..row.width).map(|x| short.longitude(x as f32 + 0.5));
                    copy.longitudes.extend(longitudes.map(|(z, x)| Vec2::new(x, z)));
                    first
                });
            }
            copy.texels += row.width;
            copy.rows.push(row);
        }
        copy
    }
}
