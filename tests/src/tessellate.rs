//! Tessellation.

mod cases;
mod cli;
mod css;
mod properties;
mod resident;
mod svg;

use oxel::{Curve, Device, Polylines, Rule, TessellateOptions, Vec2};
use oxel_reference::reference::tessellate::distance;

fn with_tolerance(tolerance: f32) -> TessellateOptions {
    TessellateOptions::new().tolerance(tolerance)
}

fn by_curvature() -> TessellateOptions {
    TessellateOptions::new().rule(Rule::Curvature)
}

fn on_cpu(curves: &[Curve], options: &TessellateOptions) -> Polylines {
    Device::cpu().tessellate(curves, options).unwrap()
}

/// Builds a line, quadratic or cubic from two, three or four points.
fn curve(points: &[[f32; 2]]) -> Curve {
    match Vec::from_iter(points.iter().copied().map(Vec2::from))[..] {
        [a, b] => Curve::line(a, b),
        [a, b, c] => Curve::quadratic(a, b, c),
        [a, b, c, d] => Curve::cubic(a, b, c, d),
        _ => panic!("a curve has 2 to 4 points, not {points:?}"),
    }
}

/// Returns a curve that needs over 900 vertices at its min tolerance. That is the most among all
/// the cubics on a 5×5 grid.
fn huge_curve() -> Curve {
    curve(&[[0.0, 0.0], [1024.0, 1024.0], [1024.0, -1024.0], [-1024.0, -1024.0]])
}

fn segments(polylines: &Polylines) -> usize {
    polylines.vertices().len() - polylines.len()
}

fn bits(points: &[Vec2]) -> &[u32] {
    bytemuck::cast_slice(points)
}

/// Checks that each polyline has its curve's endpoints and stays within `tolerance` of it. Returns
/// the max distance as a fraction of `tolerance`.
fn assert_within_tolerance(curves: &[Curve], polylines: &Polylines, tolerance: f32) -> f64 {
    assert_eq!(curves.len(), polylines.len());
    let endpoints = |points: &[Vec2]| [points[0], points[points.len() - 1]];
    let fractions = curves.iter().zip(polylines.iter()).map(|(curve, polyline)| {
        assert_eq!(endpoints(polyline), endpoints(curve.points()), "{curve:?}");
        let fraction = distance(curve, polyline) / f64::from(tolerance);
        assert!(fraction <= 1.0, "the {curve:?} strays {fraction} times {tolerance:?}");
        fraction
    });
    fractions.fold(0.0, f64::max)
}
