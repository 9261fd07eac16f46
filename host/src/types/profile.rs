//! Colour spaces other than sRGB, from ICC profiles and from KTX2's tags.
//!
//! `moxcms` parses profiles and knows the standard primaries. Its own transforms use different
//! arithmetic on different CPUs, so their output varies between machines. This module therefore
//! evaluates the parsed curves, matrices and tables itself, in plain `f64`.

mod icc;

use glam::{DMat3, DVec3};
use moxcms::{ColorPrimaries, ColorProfile, Matrix3d, XyY};
use oxel_shared::texel::Texel;

use crate::base::{Error, Result};

/// A conversion from a file's colour values to linear sRGB.
#[derive(Debug)]
pub struct Profile {
    /// The name to show in reports.
    pub name: String,
    /// The per-channel curves, which are applied before `steps`. `None` if oxel does not support
    /// the transfer function.
    curves: Option<[ToneCurve; 3]>,
    steps: Vec<ColorTransform>,
}

#[derive(Clone, Debug)]
pub enum ToneCurve {
    /// ICC's parameters `[g, a, b, c, d, e, f]`: (a·x + b)^g + e for x ≥ d, and c·x + f for x < d.
    Parametric([f64; 7]),
    /// Two or more samples, evenly spaced from 0 to 1.
    Table(Vec<f64>),
}

#[derive(Debug)]
enum ColorTransform {
    Curves([ToneCurve; 3]),
    /// A matrix, and an offset that is added after it.
    Matrix(DMat3, DVec3),
    /// A 3D lookup table: the number of points on each axis, and the colours, with the last axis
    /// varying fastest.
    Grid([usize; 3], Vec<DVec3>),
    LabToXyz,
}

/// The white point of ICC's profile connection space.
const D50: DVec3 = DVec3::new(0.9642, 1.0, 0.8249);

impl ToneCurve {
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
                let (index, fraction) = locate(x, values.len());
                values[index] + (values[index + 1] - values[index]) * fraction
            }
        }
    }
}

/// Returns the index of the interval that contains `x`, among `points` evenly spaced points from 0
/// to 1, and the fractional position of `x` in that interval.
fn locate(x: f64, points: usize) -> (usize, f64) {
    let position = x.clamp(0.0, 1.0) * (points - 1) as f64;
    let index = (position as usize).min(points - 2);
    (index, position - index as f64)
}

impl ColorTransform {
    fn apply(&self, color: DVec3) -> DVec3 {
        match self {
            Self::Curves([x, y, z]) => DVec3::new(x.at(color.x), y.at(color.y), z.at(color.z)),
            Self::Matrix(matrix, offset) => *matrix * color + *offset,
            Self::Grid(points, colors) => {
                // Tetrahedral interpolation, which keeps greys grey: step along the axes in the
                // order of their fractions.
                let strides = [points[1] * points[2], points[2], 1];
                let mut axes =
                    [0, 1, 2].map(|axis| (locate(color[axis], points[axis]), strides[axis]));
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

/// Converts a matrix, rounding to the 16 fractional bits that a profile stores. This removes any
/// dependence on how `moxcms` rounded.
fn matrix(Matrix3d { v }: Matrix3d) -> DMat3 {
    DMat3::from_cols_array_2d(&v.map(|row| row.map(|x| (x * 65536.0).round() / 65536.0)))
        .transpose()
}

fn xyz_to_srgb() -> DMat3 {
    matrix(ColorProfile::new_srgb().colorant_matrix()).inverse()
}

/// Returns the conversion from `profile`'s primaries to sRGB's, or `None` if they are the same.
fn change_of_primaries(profile: &ColorProfile) -> Option<ColorTransform> {
    let change = xyz_to_srgb() * matrix(profile.colorant_matrix());
    // Profile writers round their primaries differently, so normalise to keep white exactly white.
    let white = (change * DVec3::ONE).map(|sum| if (sum - 1.0).abs() < 0.01 { sum } else { 1.0 });
    let change = DMat3::from_diagonal(white.recip()) * change;
    (!change.abs_diff_eq(DMat3::IDENTITY, 0.003))
        .then_some(ColorTransform::Matrix(change, DVec3::ZERO))
}

impl Profile {
    /// Creates a profile. `curve` is `None` for an unsupported transfer function, and `primaries`
    /// is `None` for sRGB's primaries.
    pub fn new(
        name: String,
        curve: Option<ToneCurve>,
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

    /// Returns whether the profile is just `curve` with sRGB's primaries, to within one 8-bit step.
    fn is_equivalent_to(&self, curve: &ToneCurve) -> bool {
        let is_near = |own: &ToneCurve| {
            (0..=255).map(f64::from).all(|value| {
                let [low, high] = [value - 1.0, value + 1.0].map(|value| curve.at(value / 255.0));
                (low..=high).contains(&own.at(value / 255.0))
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
            let table = |curve: &ToneCurve| {
                Vec::from_iter(
                    (0..=max_value).map(|value| curve.at(f64::from(value) / f64::from(max_value))),
                )
            };
            (f32::from(max_value), curves.each_ref().map(table))
        });
        Ok(move |texel: Texel| {
            let decode = |channel: usize| match &tables {
                Some((max_value, tables)) => {
                    tables[channel][(texel.rgb[channel] * max_value + 0.5) as usize]
                }
                None => curves[channel].at(texel.rgb[channel].into()),
            };
            let color = DVec3::new(decode(0), decode(1), decode(2));
            let rgb = self.steps.iter().fold(color, |color, step| step.apply(color)).as_vec3();
            Texel { rgb, ..texel }
        })
    }
}
