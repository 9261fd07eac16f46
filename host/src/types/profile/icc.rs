//! Building the conversion steps from a parsed ICC profile.

use glam::{DMat3, DVec3};
use moxcms::{
    ColorProfile, DataColorSpace, LutDataType, LutMultidimensionalType, LutStore, LutType,
    LutWarehouse, ToneReprCurve,
};

use super::{ColorTransform, Profile, ToneCurve, change_of_primaries, matrix, xyz_to_srgb};
use crate::types::color::Color;

impl Profile {
    /// Parses the ICC profile of an image whose transfer function would otherwise be `color`.
    /// Returns `None` if the profile is equivalent to that. The error for an unusable profile
    /// completes the sentence "its ICC profile …".
    pub fn of_icc(bytes: &[u8], is_grey: bool, color: Color) -> Result<Option<Self>, &'static str> {
        let damaged = "is damaged";
        let icc = ColorProfile::new_from_slice(bytes).map_err(|_| damaged)?;
        let mut steps = match (icc.color_space, is_grey) {
            (DataColorSpace::Gray, true) => grey_steps(&icc),
            (DataColorSpace::Rgb, _) => rgb_steps(&icc),
            (DataColorSpace::Cmyk, _) => return Err("is for CMYK"),
            _ => return Err("does not match the image's channels"),
        }
        .ok_or(damaged)?;
        let ColorTransform::Curves(curves) = steps.remove(0) else { return Err(damaged) };
        let name = "an ICC profile".into();
        let profile = Self { name, curves: Some(curves), steps };
        let default_curve = if color == Color::Srgb { ToneCurve::SRGB } else { ToneCurve::LINEAR };
        Ok((!profile.is_equivalent_to(&default_curve)).then_some(profile))
    }
}

fn grey_steps(icc: &ColorProfile) -> Option<Vec<ColorTransform>> {
    let mut steps = vec![curves([icc.gray_trc.as_ref()?; 3])?];
    if icc.pcs == DataColorSpace::Lab {
        // With a Lab connection space, the curve gives lightness.
        let lightness = DMat3::from_diagonal(DVec3::X * 100.0);
        let zero = DVec3::ZERO;
        let luminance = DMat3::from_cols(zero, DVec3::ONE, zero);
        steps.extend([
            ColorTransform::Matrix(lightness, zero),
            ColorTransform::LabToXyz,
            ColorTransform::Matrix(luminance, zero),
        ]);
    }
    Some(steps)
}

/// Returns the steps of an RGB profile. A lookup table takes precedence over the matrix, as the
/// specification requires, and the colorimetric table over the perceptual one.
fn rgb_steps(icc: &ColorProfile) -> Option<Vec<ColorTransform>> {
    let Some(table) = icc.lut_a_to_b_colorimetric.as_ref().or(icc.lut_a_to_b_perceptual.as_ref())
    else {
        let first =
            curves([icc.red_trc.as_ref()?, icc.green_trc.as_ref()?, icc.blue_trc.as_ref()?]);
        return Some([first?].into_iter().chain(change_of_primaries(icc)).collect());
    };
    let (mut steps, is_legacy) = match table {
        LutWarehouse::Lut(table) => (lut_steps(table)?, table.lut_type == LutType::Lut16),
        LutWarehouse::Multidimensional(table) => (a_to_b_steps(table)?, false),
    };
    // A table's output is from 0 to 1, and must be scaled to the range of the connection space.
    let scale = |factors| DMat3::from_diagonal(factors);
    if icc.pcs == DataColorSpace::Lab {
        let range =
            DVec3::new(100.0, 255.0, 255.0) * if is_legacy { 65535.0 / 65280.0 } else { 1.0 };
        steps.extend([
            ColorTransform::Matrix(scale(range), DVec3::new(0.0, -128.0, -128.0)),
            ColorTransform::LabToXyz,
        ]);
    } else {
        steps.push(ColorTransform::Matrix(scale(DVec3::splat(65535.0 / 32768.0)), DVec3::ZERO));
    }
    steps.push(ColorTransform::Matrix(xyz_to_srgb(), DVec3::ZERO));
    Some(steps)
}

fn lut_steps(table: &LutDataType) -> Option<Vec<ColorTransform>> {
    let curves = |store| {
        let values = fractions(store);
        let length = Some(values.len() / 3).filter(|&length| length >= 2)?;
        Some(ColorTransform::Curves(
            [0, 1, 2].map(|at| ToneCurve::Table(values[at * length..][..length].into())),
        ))
    };
    let grid = grid([table.num_clut_grid_points; 3], &table.clut_table)?;
    Some(vec![curves(&table.input_table)?, grid, curves(&table.output_table)?])
}

fn a_to_b_steps(table: &LutMultidimensionalType) -> Option<Vec<ColorTransform>> {
    let three = |all: &[ToneReprCurve]| curves(all.as_array()?.each_ref());
    let mut steps = Vec::new();
    if let Some(colors) = &table.clut {
        steps.extend([three(&table.a_curves)?, grid(*table.grid_points.first_chunk()?, colors)?]);
    }
    if !table.m_curves.is_empty() {
        steps.extend([
            three(&table.m_curves)?,
            ColorTransform::Matrix(matrix(table.matrix), table.bias.v.into()),
        ]);
    }
    steps.push(three(&table.b_curves)?);
    Some(steps)
}

fn grid(points: [u8; 3], store: &LutStore) -> Option<ColorTransform> {
    let points = points.map(usize::from);
    let values = fractions(store);
    let colors = Vec::from_iter(values.as_chunks().0.iter().copied().map(DVec3::from_array));
    let is_valid =
        points.iter().all(|&count| count >= 2) && colors.len() == points.iter().product::<usize>();
    is_valid.then_some(ColorTransform::Grid(points, colors))
}

fn fractions(store: &LutStore) -> Vec<f64> {
    match store {
        LutStore::Store8(values) => values.iter().map(|&x| f64::from(x) / 255.0).collect(),
        LutStore::Store16(values) => values.iter().map(|&x| f64::from(x) / 65535.0).collect(),
    }
}

fn curves([red, green, blue]: [&ToneReprCurve; 3]) -> Option<ColorTransform> {
    Some(ColorTransform::Curves([curve(red)?, curve(green)?, curve(blue)?]))
}

fn curve(curve: &ToneReprCurve) -> Option<ToneCurve> {
    Some(match curve {
        ToneReprCurve::Lut(values) => match values[..] {
            [] => ToneCurve::LINEAR,
            [gamma] => ToneCurve::gamma(f64::from(gamma) / 256.0),
            _ => ToneCurve::Table(values.iter().map(|&x| f64::from(x) / 65535.0).collect()),
        },
        ToneReprCurve::Parametric(values) => {
            ToneCurve::Parametric(match Vec::from_iter(values.iter().map(|&x| f64::from(x)))[..] {
                [g] => return Some(ToneCurve::gamma(g)),
                [g, a, b] => [g, a, b, 0.0, -b / a, 0.0, 0.0],
                [g, a, b, c] => [g, a, b, 0.0, -b / a, c, c],
                [g, a, b, c, d] => [g, a, b, c, d, 0.0, 0.0],
                [g, a, b, c, d, e, f] => [g, a, b, c, d, e, f],
                _ => return None,
            })
        }
    })
}
