//! Colour spaces other than sRGB, from ICC profiles and from KTX2's tags.
//!
//! `moxcms` parses profiles and knows the standard primaries. Its own transforms pick their
//! arithmetic by the CPU, so their bytes differ from machine to machine. The curves, matrices and
//! tables that it parses are therefore evaluated here, in plain `f64`.

mod icc;

use glam::{DMat3, DVec3};
use moxcms::{ColorPrimaries, ColorProfile, Matrix3d, XyY};
use oxel_shared::texel::Texel;

use crate::base::{Error, Result};

/// The way from a file's colour values to linear sRGB.
#[derive(Debug)]
pub struct Profile {
    /// What to call it in a report.
    pub name: String,
    /// The first step, for each channel. There are none if oxel lacks the transfer function.
    curves: Option<[Curve; 3]>,
    steps: Vec<Step>,
}

#[derive(Clone, Debug)]
pub enum Curve {
    /// ICC's `[g, a, b, c, d, e, f]`: (a·x + b)^g + e from d on, and c·x + f under d.
    Parametric([f64; 7]),
    /// Two or more values at even steps from 0 to 1.
    Table(Vec<f64>),
}

#[derive(Debug)]
enum Step {
    Curves([Curve; 3]),
    /// With an offset.
    Matrix(DMat3, DVec3),
    /// A grid of colours with this many points along each axis, the last axis varying fastest.
    Grid([usize; 3], Vec<DVec3>),
    LabToXyz,
}

/// The white of ICC's connection space.
const D50: DVec3 = DVec3::new(0.9642, 1.0, 0.8249);

impl Curve {
    pub const LINEAR: Self = Self::gamma(1.0);
    pub const SRGB: Self =
        Self::Parametric([2.4, 1.0 / 1.055, 0.055 / 1.055, 1.0 / 12.92, 0.04045, 0.0, 0.0]);

    pub const fn gamma(gamma: f64) -> Self {
        Self::Parametric([gamma, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0])
    }

    fn at(&self, x: f64) -> f64 {
        match *self {
            Self::Parametric([1.0, 1.0, 0.0, _, 0.0, 0.0, _]) => x,
            Self::Parametric([g, a, b, _, d, e, _]) if x >= d => {
                libm::pow((a * x + b).max(0.0), g) + e
            }
            Self::Parametric([_, _, _, c, _, _, f]) => c * x + f,
            Self::Table(ref values) => {
                let (index, fraction) = cell(x, values.len());
                values[index] + (values[index + 1] - values[index]) * fraction
            }
        }
    }
}

/// The interval that holds `x` among `points` points from 0 to 1, and how far along it `x` is.
fn cell(x: f64, points: usize) -> (usize, f64) {
    let place = x.clamp(0.0, 1.0) * (points - 1) as f64;
    let index = (place as usize).min(points - 2);
    (index, place - index as f64)
}

impl Step {
    fn apply(&self, color: DVec3) -> DVec3 {
        match self {
            Self::Curves([x, y, z]) => DVec3::new(x.at(color.x), y.at(color.y), z.at(color.z)),
            Self::Matrix(matrix, offset) => *matrix * color + *offset,
            Self::Grid(points, colors) => {
                // Tetrahedral interpolation, which keeps greys grey: step along the axes in the
                // order of their fractions.
                let strides = [points[1] * points[2], points[2], 1];
                let mut axes =
                    [0, 1, 2].map(|axis| (cell(color[axis], points[axis]), strides[axis]));
                axes.sort_by(|((_, a), _), ((_, b), _)| b.total_cmp(a));
                let mut at: usize = axes.iter().map(|((index, _), stride)| index * stride).sum();
                let mut sum = colors[at];
                for ((_, fraction), stride) in axes {
                    sum += (colors[at + stride] - colors[at]) * fraction;
                    at += stride;
                }
                sum
            }
            Self::LabToXyz => {
                let y = (color.x + 16.0) / 116.0;
                let cube = |t: f64| {
                    if t > 6.0 / 29.0 { t * t * t } else { (116.0 * t - 16.0) * 27.0 / 24389.0 }
                };
                DVec3::new(y + color.y / 500.0, y, y - color.z / 200.0).map(cube) * D50
            }
        }
    }
}

/// Rounds to the 16 bits of fraction that a profile stores, which hides how `moxcms` rounded.
fn matrix(Matrix3d { v }: Matrix3d) -> DMat3 {
    DMat3::from_cols_array_2d(&v.map(|row| row.map(|x| (x * 65536.0).round() / 65536.0)))
        .transpose()
}

fn xyz_to_srgb() -> DMat3 {
    matrix(ColorProfile::new_srgb().colorant_matrix()).inverse()
}

/// The step from the primaries of `profile` to those of sRGB, unless they are the same.
fn change_of_primaries(profile: &ColorProfile) -> Option<Step> {
    let change = xyz_to_srgb() * matrix(profile.colorant_matrix());
    // Writers round their primaries differently, and white has to stay white all the same.
    let white = (change * DVec3::ONE).map(|sum| if (sum - 1.0).abs() < 0.01 { sum } else { 1.0 });
    let change = DMat3::from_diagonal(white.recip()) * change;
    (!change.abs_diff_eq(DMat3::IDENTITY, 0.003)).then_some(Step::Matrix(change, DVec3::ZERO))
}

impl Profile {
    /// `curve` is none for a transfer function that oxel lacks, and `primaries` none for sRGB's.
    pub fn new(
        name: String,
        curve: Option<Curve>,
        primaries: Option<(ColorPrimaries, XyY)>,
    ) -> Self {
        let step = primaries.and_then(|(primaries, white)| {
            let mut profile = ColorProfile::default();
            profile.update_rgb_colorimetry(white, primaries);
            change_of_primaries(&profile)
        });
        let curves = curve.map(|curve| [curve.clone(), curve.clone(), curve]);
        Self { name, curves, steps: Vec::from_iter(step) }
    }

    /// Whether it is `curve` on sRGB's primaries, to within an 8-bit value.
    fn is_only(&self, curve: &Curve) -> bool {
        let is_near = |own: &Curve| {
            (0..=255).map(f64::from).all(|code| {
                let [low, high] = [code - 1.0, code + 1.0].map(|code| curve.at(code / 255.0));
                (low..=high).contains(&own.at(code / 255.0))
            })
        };
        self.steps.is_empty() && self.curves.iter().flatten().all(is_near)
    }

    /// Returns a function from stored values to linear sRGB. For integer formats, `max_value` is
    /// the integer that stands for 1.
    pub fn to_linear(&self, max_value: Option<u16>) -> Result<impl Fn(Texel) -> Texel + Sync> {
        let curves = self.curves.as_ref().ok_or_else(|| {
            Error::Decode(format!(
                "oxel cannot convert from {}: set its colour space yourself, or read it as data",
                self.name
            ))
        })?;
        let tables = max_value.map(|max_value| {
            let table = |curve: &Curve| {
                Vec::from_iter(
                    (0..=max_value).map(|code| curve.at(f64::from(code) / f64::from(max_value))),
                )
            };
            (f32::from(max_value), curves.each_ref().map(table))
        });
        Ok(move |texel: Texel| {
            let curved = |channel: usize| match &tables {
                Some((max_value, tables)) => {
                    tables[channel][(texel.rgb[channel] * max_value + 0.5) as usize]
                }
                None => curves[channel].at(texel.rgb[channel].into()),
            };
            let color = DVec3::new(curved(0), curved(1), curved(2));
            let rgb = self.steps.iter().fold(color, |color, step| step.apply(color)).as_vec3();
            Texel { rgb, ..texel }
        })
    }
}
