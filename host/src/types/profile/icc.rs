//! From a parsed ICC profile to its steps.

use glam::{DMat3, DVec3};
use moxcms::{
    ColorProfile, DataColorSpace, LutDataType, LutMultidimensionalType, LutStore, LutType,
    LutWarehouse, ToneReprCurve,
};

use super::{Curve, Profile, Step, change_of_primaries, matrix, xyz_to_srgb};
use crate::types::color::Color;

impl Profile {
    /// Reads the profile of an image that would otherwise be taken as `color`. It gives nothing if
    /// the profile says the same, and an error if it cannot be used.
    pub fn of_icc(bytes: &[u8], is_grey: bool, color: Color) -> Result<Option<Self>, &'static str> {
        let damaged = "is damaged";
        let icc = ColorProfile::new_from_slice(bytes).map_err(|_| damaged)?;
        let mut steps = match (icc.color_space, is_grey) {
            (DataColorSpace::Gray, true) => grey_steps(&icc),
            (DataColorSpace::Rgb, _) => rgb_steps(&icc),
            (DataColorSpace::Cmyk, _) => return Err("is for CMYK"),
            _ => return Err("is for other channels than the image has"),
        }
        .ok_or(damaged)?;
        let Step::Curves(curves) = steps.remove(0) else { return Err(damaged) };
        let name = "an ICC profile".into();
        let profile = Self { name, curves: Some(curves), steps };
        let usual = if color == Color::Srgb { Curve::SRGB } else { Curve::LINEAR };
        Ok((!profile.is_only(&usual)).then_some(profile))
    }
}

fn grey_steps(icc: &ColorProfile) -> Option<Vec<Step>> {
    let mut steps = vec![curves([icc.gray_trc.as_ref()?; 3])?];
    if icc.pcs == DataColorSpace::Lab {
        // The curve then gives lightness.
        let (lightness, zero) = (DMat3::from_diagonal(DVec3::X * 100.0), DVec3::ZERO);
        let luminance = DMat3::from_cols(zero, DVec3::ONE, zero);
        steps.extend([
            Step::Matrix(lightness, zero),
            Step::LabToXyz,
            Step::Matrix(luminance, zero),
        ]);
    }
    Some(steps)
}

/// A table comes before the matrix, as the specification orders, and the colorimetric one first.
fn rgb_steps(icc: &ColorProfile) -> Option<Vec<Step>> {
    let Some(table) = icc.lut_a_to_b_colorimetric.as_ref().or(icc.lut_a_to_b_perceptual.as_ref())
    else {
        let first =
            curves([icc.red_trc.as_ref()?, icc.green_trc.as_ref()?, icc.blue_trc.as_ref()?]);
        return Some([first?].into_iter().chain(change_of_primaries(icc)).collect());
    };
    let (mut steps, is_legacy) = match table {
        LutWarehouse::Lut(table) => (plain_table(table)?, table.lut_type == LutType::Lut16),
        LutWarehouse::Multidimensional(table) => (staged_table(table)?, false),
    };
    // A table gives 0 to 1, which stands for the range of the connection space.
    let scale = |factors| DMat3::from_diagonal(factors);
    if icc.pcs == DataColorSpace::Lab {
        let range =
            DVec3::new(100.0, 255.0, 255.0) * if is_legacy { 65535.0 / 65280.0 } else { 1.0 };
        steps.extend([Step::Matrix(scale(range), DVec3::new(0.0, -128.0, -128.0)), Step::LabToXyz]);
    } else {
        steps.push(Step::Matrix(scale(DVec3::splat(65535.0 / 32768.0)), DVec3::ZERO));
    }
    steps.push(Step::Matrix(xyz_to_srgb(), DVec3::ZERO));
    Some(steps)
}

fn plain_table(table: &LutDataType) -> Option<Vec<Step>> {
    let curves = |store| {
        let values = fractions(store);
        let length = Some(values.len() / 3).filter(|&length| length >= 2)?;
        Some(Step::Curves([0, 1, 2].map(|at| Curve::Table(values[at * length..][..length].into()))))
    };
    let grid = grid([table.num_clut_grid_points; 3], &table.clut_table)?;
    Some(vec![curves(&table.input_table)?, grid, curves(&table.output_table)?])
}

fn staged_table(table: &LutMultidimensionalType) -> Option<Vec<Step>> {
    let three = |all: &[ToneReprCurve]| curves(all.as_array()?.each_ref());
    let mut steps = Vec::new();
    if let Some(colors) = &table.clut {
        steps.extend([three(&table.a_curves)?, grid(*table.grid_points.first_chunk()?, colors)?]);
    }
    if !table.m_curves.is_empty() {
        steps.extend([
            three(&table.m_curves)?,
            Step::Matrix(matrix(table.matrix), table.bias.v.into()),
        ]);
    }
    steps.push(three(&table.b_curves)?);
    Some(steps)
}

fn grid(points: [u8; 3], store: &LutStore) -> Option<Step> {
    let (points, values) = (points.map(usize::from), fractions(store));
    let colors = Vec::from_iter(values.as_chunks().0.iter().copied().map(DVec3::from_array));
    let is_whole =
        points.iter().all(|&count| count >= 2) && colors.len() == points.iter().product::<usize>();
    is_whole.then_some(Step::Grid(points, colors))
}

fn fractions(store: &LutStore) -> Vec<f64> {
    match store {
        LutStore::Store8(values) => values.iter().map(|&x| f64::from(x) / 255.0).collect(),
        LutStore::Store16(values) => values.iter().map(|&x| f64::from(x) / 65535.0).collect(),
    }
}

fn curves([red, green, blue]: [&ToneReprCurve; 3]) -> Option<Step> {
    Some(Step::Curves([curve(red)?, curve(green)?, curve(blue)?]))
}

fn curve(curve: &ToneReprCurve) -> Option<Curve> {
    Some(match curve {
        ToneReprCurve::Lut(values) => match values[..] {
            [] => Curve::LINEAR,
            [gamma] => Curve::gamma(f64::from(gamma) / 256.0),
            _ => Curve::Table(values.iter().map(|&x| f64::from(x) / 65535.0).collect()),
        },
        ToneReprCurve::Parametric(values) => {
            Curve::Parametric(match Vec::from_iter(values.iter().map(|&x| f64::from(x)))[..] {
                [g] => return Some(Curve::gamma(g)),
                [g, a, b] => [g, a, b, 0.0, -b / a, 0.0, 0.0],
                [g, a, b, c] => [g, a, b, 0.0, -b / a, c, c],
                [g, a, b, c, d] => [g, a, b, c, d, 0.0, 0.0],
                [g, a, b, c, d, e, f] => [g, a, b, c, d, e, f],
                _ => return None,
            })
        }
    })
}
