//! A curve of quality against size.

use anyhow::Result;
use oxel::Chain;
use oxel_report::{CURVE_COLUMNS, Results, Table};
use rayon::prelude::*;

use super::measures::{decibels, means, perceptual_score};
use super::textures::Texture;

/// The means over a set of images, at one setting of an encoder.
#[derive(Clone, Copy)]
pub struct Point {
    pub setting: f32,
    pub bits: f64,
    pub decibels: f64,
    pub score: f64,
}

impl Point {
    /// Records the point in a row named by `prefix` and its setting.
    pub fn record(&self, table: Table, prefix: &str, results: &mut Results) {
        for (column, value) in CURVE_COLUMNS.into_iter().zip([self.bits, self.decibels, self.score])
        {
            results.add(table, &format!("{prefix} {}", self.setting), column, value);
        }
    }
}

/// Measures a point for each of `settings`. `compress` returns a chain and its bits per texel.
pub fn curve(
    textures: &[Texture],
    settings: &[f32],
    compress: impl Fn(&Texture, f32) -> Result<(Chain, f64)> + Sync,
) -> Result<Vec<Point>> {
    let point = |&setting: &f32| {
        let figures = textures.par_iter().with_max_len(1).map(|texture| {
            let (chain, bits) = compress(texture, setting)?;
            Ok([bits, decibels(&chain, texture)?, perceptual_score(&chain, texture)?])
        });
        let [bits, decibels, score] = means(&figures.collect::<Result<Vec<_>>>()?);
        Ok(Point { setting, bits, decibels, score })
    };
    settings.par_iter().with_max_len(1).map(point).collect()
}

/// Interpolates linearly between the two points around a size of `bits`.
pub fn at_size(curve: &[Point], bits: f64) -> Option<Point> {
    let &[from, to] =
        curve.array_windows().find(|[from, to]| from.bits >= bits && bits > to.bits)?;
    let fraction = (from.bits - bits) / (from.bits - to.bits);
    let mix = |from: f64, to: f64| from + fraction * (to - from);
    Some(Point {
        setting: mix(from.setting.into(), to.setting.into()) as f32,
        bits,
        decibels: mix(from.decibels, to.decibels),
        score: mix(from.score, to.score),
    })
}
