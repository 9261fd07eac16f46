//! The first nine spherical harmonics of an environment.
//!
//! They are always summed on the CPU, because one pass over the input is faster than its upload.

use std::f64::consts::PI;
use std::io::Write;
use std::path::Path;

use glam::Vec3;
use oxel_shared::env::sphere::{GridRow, Rotation};
use oxel_shared::texel::Texel;
use rayon::prelude::*;

use super::EnvOptions;
use super::cpu::Input;
use super::recipe::Source;
use crate::base::Result;
use crate::base::simd::vectorised;
use crate::base::written::WrittenFile;
use crate::types::Image;

/// The largest texel that is taken as a point, in radians. Larger ones are divided.
const LARGEST_TEXEL: f32 = 0.02;

const CONVENTION: &str = "Radiance in the real spherical harmonics, with no Condon-Shortley phase, \
    as in three.js. +Y is up, as in glTF. Radiance is the sum of coefficient * scale * polynomial. \
    For irradiance, multiply each term by its irradiance factor too.";
const POLYNOMIALS: [&str; 9] = ["1", "y", "z", "x", "x*y", "y*z", "3*z*z - 1", "x*z", "x*x - y*y"];
/// The square of each basis function's scale, times 4π.
const NORMS: [f64; 9] = [1.0, 3.0, 3.0, 3.0, 15.0, 15.0, 1.25, 15.0, 3.75];
/// The cosine lobe's factor for each basis function, divided by π.
const COSINE_LOBE: [f64; 9] = [1.0, 2.0 / 3.0, 2.0 / 3.0, 2.0 / 3.0, 0.25, 0.25, 0.25, 0.25, 0.25];

type Sums = [[f64; 3]; 9];

/// An environment's radiance in the first nine real spherical harmonics.
///
/// The basis functions are 1, y, z, x, xy, yz, 3z² − 1, xz and x² − y², each with a positive scale
/// that makes it orthonormal. This is the convention of three.js's `SphericalHarmonics3`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Harmonics {
    /// The red, green and blue coefficient of each basis function.
    pub coefficients: [[f32; 3]; 9],
}

impl Harmonics {
    pub(crate) fn of(image: &Image, options: &EnvOptions) -> Result<Self> {
        let source = &Source::new(image.info(), options)?;
        let input = Input { image, source };
        let divisions = (source.grid.texel_angle / LARGEST_TEXEL).ceil() as u32;
        let grid = source.grid.scaled(divisions);
        let turn = Rotation::new(-options.turns() as f32);
        let scratch = || vec![Texel::ZERO; source.grid.width as usize];
        let rows = (0..grid.rows()).into_par_iter().map_init(scratch, |radiance, y| {
            input.read(0, y / divisions, radiance);
            let row = grid.row(y / grid.height, (y % grid.height) as f32 + 0.5);
            integrate_row(&row, turn, divisions, radiance)
        });
        let rows = Vec::from_par_iter(rows);
        let coefficients = std::array::from_fn(|index| {
            [0, 1, 2].map(|channel| {
                (scale(index) * rows.iter().map(|row| row[index][channel]).sum::<f64>()) as f32
            })
        });
        Ok(Self { coefficients })
    }

    /// Writes the coefficients as JSON, together with their convention. The file appears only once
    /// it is complete.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.write(path.as_ref())?.commit()
    }

    /// Writes the file of [`Self::save`], but leaves it to the caller to make it appear.
    pub(crate) fn write(&self, path: &Path) -> Result<WrittenFile> {
        let scales: [f32; 9] = std::array::from_fn(|index| scale(index) as f32);
        let factors = COSINE_LOBE.map(|factor| (PI * factor) as f32);
        let coefficients = self.coefficients.map(|color| format!("    {color:?}")).join(",\n");
        // Every string here is a constant and every number is finite, so `Debug` prints valid JSON.
        let json = format!(
            "{{\n  \"convention\": {CONVENTION:?},\n  \"polynomials\": {POLYNOMIALS:?},\n  \
             \"scales\": {scales:?},\n  \"irradiance_factors\": {factors:?},\n  \
             \"coefficients\": [\n{coefficients}\n  ]\n}}\n"
        );
        WrittenFile::new(path, |writer| Ok(writer.write_all(json.as_bytes())?))
    }
}

fn scale(index: usize) -> f64 {
    (NORMS[index] / (4.0 * PI)).sqrt()
}

vectorised! {
    /// Integrates radiance times each polynomial. `turn` is the inverse of the environment's
    /// rotation, and `row` has `divisions` texels for each one of `radiance`.
    fn integrate_row(row: &GridRow, turn: Rotation, divisions: u32, radiance: &[Texel]) -> Sums {
        let mut sums = [[0.0; 3]; 9];
        for column in 0..radiance.len() as u32 * divisions {
            let (direction, solid_angle) = row.texel(column as f32 + 0.5);
            let Vec3 { x, y, z } = turn.source(direction);
            let power = (radiance[(column / divisions) as usize].rgb * solid_angle).as_dvec3();
            let terms = [1.0, y, z, x, x * y, y * z, 3.0 * z * z - 1.0, x * z, x * x - y * y];
            for (sum, term) in sums.iter_mut().zip(terms) {
                *sum = (power * f64::from(term) + glam::DVec3::from(*sum)).into();
            }
        }
        sums
    }
}
