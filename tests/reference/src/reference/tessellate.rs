//! Measures the distance between a curve and a polyline by dense sampling in `f64`, and flattens
//! curves with kurbo for comparison.

use kurbo::{PathEl, Point};
use oxel::{Curve, Vec2};

/// Curve samples per polyline segment. The max over these samples is about 0.1% less than the true
/// distance.
const SAMPLES: usize = 32;

/// Generates cubics whose control points are uniformly random in a 256×256 square.
pub fn cubics(count: usize, seed: u64) -> Vec<Curve> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut point = || Vec2::new(random.f32(), random.f32()) * 256.0;
    (0..count).map(|_| Curve::cubic(point(), point(), point(), point())).collect()
}

/// Converts a point to `f64`.
pub fn to_f64(point: &Vec2) -> Point {
    Point::new(point.x.into(), point.y.into())
}

/// Evaluates `curve` at `t` with de Casteljau's algorithm.
pub fn point_at(curve: &Curve, t: f64) -> Point {
    let given = curve.points();
    let mut points = [Point::ZERO; 4];
    points.iter_mut().zip(given).for_each(|(point, given)| *point = to_f64(given));
    for count in (1..given.len()).rev() {
        (0..count).for_each(|index| points[index] = points[index].lerp(points[index + 1], t));
    }
    points[0]
}

/// Returns the Hausdorff distance: the farthest that any point of the curve is from the polyline,
/// or the reverse.
pub fn distance(curve: &Curve, polyline: &[Vec2]) -> f64 {
    let steps = SAMPLES * (polyline.len() + 8);
    let dense = Vec::from_iter((0..=steps).map(|step| point_at(curve, step as f64 / steps as f64)));
    let polyline = Vec::from_iter(polyline.iter().map(to_f64));
    let polyline_samples = polyline
        .windows(2)
        .flat_map(|segment| [0.0, 0.25, 0.5, 0.75].map(|t| segment[0].lerp(segment[1], t)));
    let one_way = farthest(dense.iter().copied(), &polyline, 0.0);
    farthest(polyline_samples, &dense, one_way)
}

/// Returns the max distance from `points` to `polyline`, or `max_distance` if that is larger. Each
/// point's search starts at the previous point's nearest segment, and stops once the point cannot
/// be the farthest.
fn farthest(points: impl Iterator<Item = Point>, polyline: &[Point], mut max_distance: f64) -> f64 {
    let segments = polyline.len() - 1;
    let mut from = 0;
    for point in points {
        let mut nearest = (f64::INFINITY, from);
        for index in (from..segments).chain(0..from) {
            let step = polyline[index + 1] - polyline[index];
            let offset = point - polyline[index];
            let t = (offset.dot(step) / step.hypot2().max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
            let gap = (offset - step * t).hypot();
            assert!(
                gap.is_finite(),
                "{point:?} or {:?} is not finite",
                &polyline[index..index + 2]
            );
            if gap < nearest.0 {
                nearest = (gap, index);
            }
            if gap <= max_distance {
                break;
            }
        }
        (max_distance, from) = (max_distance.max(nearest.0), nearest.1);
    }
    max_distance
}

/// Returns the number of vertices that cuda-samples gives a quadratic, before rounding down.
pub fn sample_vertices(curve: &Curve) -> f64 {
    let [start, control, end] = [0, 1, 2].map(|index| to_f64(&curve.points()[index]));
    (16.0 * control.distance(start.midpoint(end)) / start.distance(end)).clamp(4.0, 32.0)
}

/// Converts curves to a kurbo path, with one subpath per curve.
pub fn kurbo_path(curves: &[Curve]) -> Vec<PathEl> {
    let element = |curve: &Curve| match curve.points() {
        [_, a] => PathEl::LineTo(to_f64(a)),
        [_, a, b] => PathEl::QuadTo(to_f64(a), to_f64(b)),
        points => PathEl::CurveTo(to_f64(&points[1]), to_f64(&points[2]), to_f64(&points[3])),
    };
    curves
        .iter()
        .flat_map(|curve| [PathEl::MoveTo(to_f64(&curve.points()[0])), element(curve)])
        .collect()
}

/// Returns the number of segments that `kurbo::flatten` produces.
pub fn kurbo_segments(curves: &[Curve], tolerance: f32) -> usize {
    let mut segments = 0;
    kurbo::flatten(kurbo_path(curves), tolerance.into(), |element| {
        segments += usize::from(matches!(element, PathEl::LineTo(_)));
    });
    segments
}
