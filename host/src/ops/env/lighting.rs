//! The tiles of the prefiltered levels, and the lights that each one sums.
//!
//! Lights are small where a lobe's weight curves sharply, and large elsewhere.

use std::f32::consts::SQRT_2;

use glam::UVec2;
use oxel_shared::env::lights::{Lobe, LobeTile, Rectangle, TILE};
use oxel_shared::env::sphere::{Rotation, SphereGrid};
use rayon::prelude::*;

use super::light_tree::{Cone, LightTree};
use crate::types::Prefilter;

/// The largest light, in radians.
const LARGEST_LIGHT: f32 = 0.1;
/// The limits on a light's size for GGX.
const GGX: LightSizes = LightSizes { fraction: 0.2, smallest: 0.004, at_horizon: 0.07 };
/// Lambert's error is largest where a sun is on the horizon. Its cubes have few texels, so smaller
/// lights there cost little.
const LAMBERT: LightSizes = LightSizes { at_horizon: 0.035, ..GGX };
/// Charlie's lobe is a ring along the horizon, which holds many more small lights.
const CHARLIE: LightSizes = LightSizes { fraction: 0.3, smallest: 0.012, at_horizon: 0.035 };
/// The least side of a patch of tiles that share a list of lights, in radians.
const SMALLEST_PATCH: f32 = 0.125;

struct LightSizes {
    /// A light's size, as a fraction of the angle over which the lobe's weight changes there.
    fraction: f32,
    /// The smallest light, in radians. This bounds the work for a cube of many levels.
    smallest: f32,
    /// The largest light that may cross the horizon, where every lobe has a kink.
    at_horizon: f32,
}

/// A level that is convolved with a lobe.
#[derive(Clone, Copy)]
pub struct LobeLevel {
    pub number: u32,
    /// The level's byte offset in its chain.
    pub offset: u64,
    pub grid: SphereGrid,
    pub prefilter: Prefilter,
    pub lobe: Lobe,
}

/// The work of prefiltering.
pub struct Lighting {
    pub tree: LightTree,
    /// The tiles of every level. Those of a level are in row order.
    pub tiles: Vec<LobeTile>,
    /// The tiles' lists of lights, one after another.
    pub lists: Vec<u32>,
}

impl Lighting {
    /// Plans `levels` for an `input` that is turned by `rotation`. Returns `None` for no levels.
    pub fn new(input: SphereGrid, rotation: Rotation, levels: &[LobeLevel]) -> Option<Self> {
        let smallest = levels.iter().map(|level| light_size(level, 0.0, 2.0));
        let tree = LightTree::new(input, smallest.reduce(f32::min)?, LARGEST_LIGHT);
        let mut lighting = Self { tree, tiles: Vec::new(), lists: Vec::new() };
        for level in levels {
            lighting.add(level, rotation);
        }
        Some(lighting)
    }

    fn add(&mut self, level: &LobeLevel, rotation: Rotation) {
        let lobe = level.lobe;
        let samples = (level.grid.texel_angle / sample_spacing(lobe)).ceil() as u32;
        let sample_bits = samples.next_power_of_two().min(TILE).ilog2();
        let grid = level.grid.scaled(1 << sample_bits);
        let size = UVec2::new(grid.width, grid.height);

        let patch_angle = SMALLEST_PATCH.max(width(lobe).min(0.25));
        let patch = TILE * ((patch_angle / grid.texel_angle) as u32).div_ceil(TILE).max(1);
        let patches = size.map(|side| side.div_ceil(patch));
        let lists = (0..grid.faces * patches.y * patches.x).into_par_iter().map(|index| {
            let row = index / patches.x;
            let corner = patch * UVec2::new(index % patches.x, row % patches.y);
            let size = UVec2::splat(patch).min(size - corner);
            let mut normals =
                Cone::around(&grid, Rectangle { corner, size, face: row / patches.y });
            normals.centre = rotation.source(normals.centre);
            self.tree.lights_for(normals, |near, far| light_size(level, near, far))
        });
        let mut spans = Vec::new();
        for list in Vec::from_par_iter(lists) {
            spans.push((self.lists.len() as u32, list.len() as u32));
            self.lists.extend(list);
        }

        for face in 0..grid.faces {
            for y in (0..size.y).step_by(TILE as usize) {
                for x in (0..size.x).step_by(TILE as usize) {
                    let (first_light, lights) =
                        spans[((face * patches.y + y / patch) * patches.x + x / patch) as usize];
                    self.tiles.push(LobeTile {
                        level_offset: level.offset,
                        lobe,
                        grid,
                        sample_bits,
                        corner: UVec2::new(x, y),
                        face,
                        first_light,
                        lights,
                        level: level.number,
                    });
                }
            }
        }
    }
}

/// Returns the number of instructions that a GPU runs for `tile`.
pub fn instructions(tile: &LobeTile) -> f64 {
    let per_light = if tile.lobe.is_charlie == 0 { 22 } else { 56 };
    f64::from(tile.lights) * f64::from(TILE * TILE * per_light)
}

/// Returns the angle over which the weight falls: GGX's to a quarter of its peak, and Charlie's by
/// a factor of e.
fn width(lobe: Lobe) -> f32 {
    let Lobe { is_charlie, sharpness } = lobe;
    if is_charlie == 0 { (2.0 / sharpness).sqrt() } else { 1.0 / (sharpness + 1.0) }
}

/// Returns the largest light that `level` allows at distances from `near` to `far` from the normal.
/// Both are chords of the unit sphere.
fn light_size(level: &LobeLevel, near: f32, far: f32) -> f32 {
    let width = width(level.lobe);
    let (sizes, scale) = match level.prefilter {
        Prefilter::Ggx => (GGX, (width * width + near * near).sqrt()),
        Prefilter::Charlie => (CHARLIE, width + 0.3 * (1.0 - 0.5 * far * far).max(0.0)),
        Prefilter::Lambert | Prefilter::None => (LAMBERT, 1.0),
    };
    let largest = if far > SQRT_2 { sizes.at_horizon } else { LARGEST_LIGHT };
    (sizes.fraction * scale).clamp(sizes.smallest, largest)
}

/// Returns the largest angle between samples at which a level keeps all of a small sun's light.
/// Texels that are further apart are averaged over their area.
fn sample_spacing(lobe: Lobe) -> f32 {
    let width = width(lobe);
    // A peak allows three quarters of its width. The kink at the horizon costs up to a twelfth of
    // the squared spacing, in units of the angle over which the weight rises there.
    if lobe.is_charlie == 0 { (0.75 * width).min(0.26) } else { 0.32 * width }
}
