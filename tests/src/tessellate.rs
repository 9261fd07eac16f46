//! Tessellation.

mod cases;
mod cli;
mod properties;
mod resident;
mod svg;

use oxel::{Curve, Device, Polylines, Rule, TessellateOptions, Vec2};
use oxel_tests::reference::tessellate::distance;

fn within(tolerance: f32) -> TessellateOptions {
    TessellateOptions::new().tolerance(tolerance)
}

fn by_curvature() -> TessellateOptions {
    TessellateOptions::new().rule(Rule::Curvature)
}

fn on_cpu(curves: &[Curve], options: &TessellateOptions) -> Polylines {
    Device::cpu().tessellate(curves, options).unwrap()
}

/// From two, three or four points.
fn curve(points: &[[f32; 2]]) -> Curve {
    match Vec::from_iter(points.iter().copied().map(Vec2::from))[..] {
        [a, b] => Curve::line(a, b),
        [a, b, c] => Curve::quadratic(a, b, c),
        [a, b, c, d] => Curve::cubic(a, b, c, d),
        _ => panic!("{points:?} is no curve"),
    }
}

/// At its least tolerance it has over a thousand vertices, nearly as many as any curve can.
fn huge() -> Curve {
    curve(&[[-67.0, -320.0], [-1625.0, 1238.0], [1489.0, -1315.0], [-301.0, 489.0]])
}

fn segments(polylines: &Polylines) -> usize {
    polylines.vertices().len() - polylines.len()
}

fn bits(points: &[Vec2]) -> &[u32] {
    bytemuck::cast_slice(points)
}

/// Checks each polyline's ends and its distance, and returns the greatest share of `tolerance` that
/// is used.
fn assert_within(curves: &[Curve], polylines: &Polylines, tolerance: f32) -> f64 {
    assert_eq!(curves.len(), polylines.len());
    let ends = |points: &[Vec2]| [points[0], points[points.len() - 1]];
    let shares = curves.iter().zip(polylines.iter()).map(|(curve, polyline)| {
        assert_eq!(ends(polyline), ends(curve.points()), "{curve:?}");
        let share = distance(curve, polyline) / f64::from(tolerance);
        assert!(share <= 1.0, "the {curve:?} strays {share} times {tolerance:?}");
        share
    });
    shares.fold(0.0, f64::max)
}
