//! The distance between a curve and a polyline, by dense sampling in `f64`, and kurbo's polylines.

use kurbo::{PathEl, Point};
use oxel::{Curve, Vec2};

/// Samples of the curve for each segment. The greatest of them is about 0.1% short of the true
/// distance.
const SAMPLES: usize = 32;

/// Cubics whose points are anywhere in a square of 256.
pub fn cubics(count: usize, seed: u64) -> Vec<Curve> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut point = || Vec2::new(random.f32(), random.f32()) * 256.0;
    (0..count).map(|_| Curve::cubic(point(), point(), point(), point())).collect()
}

/// In `f64`.
pub fn wide(point: &Vec2) -> Point {
    Point::new(point.x.into(), point.y.into())
}

/// By de Casteljau's construction.
pub fn point_at(curve: &Curve, t: f64) -> Point {
    let (given, mut points) = (curve.points(), [Point::ZERO; 4]);
    points.iter_mut().zip(given).for_each(|(point, given)| *point = wide(given));
    for count in (1..given.len()).rev() {
        (0..count).for_each(|index| points[index] = points[index].lerp(points[index + 1], t));
    }
    points[0]
}

/// The farthest that a point of either is from the other.
pub fn distance(curve: &Curve, polyline: &[Vec2]) -> f64 {
    let steps = SAMPLES * (polyline.len() + 8);
    let dense = Vec::from_iter((0..=steps).map(|step| point_at(curve, step as f64 / steps as f64)));
    let polyline = Vec::from_iter(polyline.iter().map(wide));
    let along = polyline
        .windows(2)
        .flat_map(|ends| [0.0, 0.25, 0.5, 0.75].map(|t| ends[0].lerp(ends[1], t)));
    let one_way = farthest(dense.iter().copied(), &polyline, 0.0);
    farthest(along, &dense, one_way)
}

/// A point's search starts where the last one's ended, and ends once the point cannot be the
/// farthest.
fn farthest(points: impl Iterator<Item = Point>, polyline: &[Point], mut so_far: f64) -> f64 {
    let (segments, mut from) = (polyline.len() - 1, 0);
    for point in points {
        let mut nearest = (f64::INFINITY, from);
        for index in (from..segments).chain(0..from) {
            let (step, offset) = (polyline[index + 1] - polyline[index], point - polyline[index]);
            let share = (offset.dot(step) / step.hypot2().max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
            let apart = (offset - step * share).hypot();
            assert!(
                apart.is_finite(),
                "{point:?} or {:?} is not finite",
                &polyline[index..index + 2]
            );
            if apart < nearest.0 {
                nearest = (apart, index);
            }
            if apart <= so_far {
                break;
            }
        }
        (so_far, from) = (so_far.max(nearest.0), nearest.1);
    }
    so_far
}

/// The number of vertices that cuda-samples gives a quadratic, before it is rounded down.
pub fn sample_vertices(curve: &Curve) -> f64 {
    let [start, control, end] = [0, 1, 2].map(|index| wide(&curve.points()[index]));
    (16.0 * control.distance(start.midpoint(end)) / start.distance(end)).clamp(4.0, 32.0)
}

/// Each curve as a subpath of kurbo's.
pub fn kurbo_path(curves: &[Curve]) -> Vec<PathEl> {
    let element = |curve: &Curve| match curve.points() {
        [_, a] => PathEl::LineTo(wide(a)),
        [_, a, b] => PathEl::QuadTo(wide(a), wide(b)),
        points => PathEl::CurveTo(wide(&points[1]), wide(&points[2]), wide(&points[3])),
    };
    curves
        .iter()
        .flat_map(|curve| [PathEl::MoveTo(wide(&curve.points()[0])), element(curve)])
        .collect()
}

/// How many segments `kurbo::flatten` makes.
pub fn kurbo_segments(curves: &[Curve], tolerance: f32) -> usize {
    let mut segments = 0;
    kurbo::flatten(kurbo_path(curves), tolerance.into(), |element| {
        segments += usize::from(matches!(element, PathEl::LineTo(_)));
    });
    segments
}
