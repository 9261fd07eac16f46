//! Small inputs whose expected values can be worked out by hand.

use bytemuck::Zeroable;
use oxel::{Curve, Device, Drawing, Error, Vec2};
use oxel_reference::reference::tessellate::{cubics, distance};

use super::{assert_within_tolerance, by_curvature, curve, segments, with_tolerance};

on_every_back_end!(
    an_arc_with_packed_flags_is_a_half_circle,
    a_parabola_is_split_evenly,
    a_straight_curve_is_one_segment,
    a_curve_that_doubles_back_reaches_its_turning_points,
    the_curvature_rule_gives_4_to_32_vertices,
    no_curves_give_no_polylines,
    a_non_finite_point_is_an_error_that_names_its_curve,
    a_tolerance_too_small_for_f32_is_an_error_that_names_its_curve,
    out_of_range_options_and_vertex_counts_are_rejected,
);

fn error(device: &Device, curves: &[Curve], options: &oxel::TessellateOptions) -> String {
    device.tessellate(curves, options).unwrap_err().to_string()
}

fn an_arc_with_packed_flags_is_a_half_circle(device: &Device) {
    let drawing = Drawing::read(&br#"<svg><path d="M0 0a5 5 0 0110 0"/></svg>"#[..], 1.0).unwrap();
    let arc =
        drawing.join(&device.tessellate(drawing.curves(), &with_tolerance(0.1)).unwrap()).unwrap();
    let points = arc.vertices();
    let centre = Vec2::new(5.0, 0.0);
    assert!(arc.len() == 1 && segments(&arc) >= 8, "{points:?}");
    assert_eq!(points[0], Vec2::ZERO);
    assert!(points[points.len() - 1].distance(Vec2::new(10.0, 0.0)) < 1e-6);
    assert!(points.iter().any(|point| point.distance(Vec2::new(5.0, -5.0)) < 1e-6));
    for segment in points.windows(2) {
        assert!(
            (segment[0].distance(centre) - 5.0).abs() < 0.002 && segment[0].y <= 0.0,
            "{segment:?}"
        );
        assert!(segment[0].midpoint(segment[1]).distance(centre) >= 4.9, "{segment:?}");
    }
}

/// The parabola y = x (64 − x) / 256 is at most 4 from its chord, and ¼ from the chords of its
/// quarters.
fn a_parabola_is_split_evenly(device: &Device) {
    let parabola = [curve(&[[0.0, 0.0], [32.0, 8.0], [64.0, 0.0]])];
    let points = |tolerance| {
        let result = device.tessellate(&parabola, &with_tolerance(tolerance)).unwrap();
        Vec::from_iter(result.vertices().iter().map(Vec2::to_array))
    };
    assert_eq!(points(4.01), [[0.0, 0.0], [64.0, 0.0]]);
    assert_eq!(points(3.99), [[0.0, 0.0], [32.0, 4.0], [64.0, 0.0]]);
    assert_eq!(points(0.26), [[0.0, 0.0], [16.0, 3.0], [32.0, 4.0], [48.0, 3.0], [64.0, 0.0]]);
}

fn a_straight_curve_is_one_segment(device: &Device) {
    let (a, b) = ([3.0, 4.0], [903.0, 304.0]);
    let straight = [
        &[a, b][..],
        &[a, a],
        &[a, a, a],
        &[a, a, a, a],
        &[a, a, b],
        &[a, a, b, b],
        &[a, b, b, b],
        &[a, [33.0, 14.0], [63.0, 24.0], b],
    ]
    .map(curve);
    let result = device.tessellate(&straight, &with_tolerance(0.01)).unwrap();
    assert_eq!(result.offsets(), [0, 2, 4, 6, 8, 10, 12, 14, 16]);
    assert_within_tolerance(&straight, &result, 0.01);
}

fn a_curve_that_doubles_back_reaches_its_turning_points(device: &Device) {
    let there_and_back = curve(&[[0.0, 0.0], [100.0, 0.0], [0.0, 0.0]]);
    let past_the_end = curve(&[[0.0, 0.0], [40.0, 0.0], [10.0, 0.0]]);
    let cusp = curve(&[[0.0, 0.0], [100.0, 100.0], [0.0, 100.0], [100.0, 0.0]]);
    let curves = [there_and_back, past_the_end, cusp];
    let result = device.tessellate(&curves, &with_tolerance(0.1)).unwrap();
    let tips = [[50.0, 0.0], [160.0 / 7.0, 0.0], [50.0, 75.0]].map(Vec2::from);
    for (polyline, tip) in result.iter().zip(tips) {
        assert!(polyline.iter().any(|point| point.distance(tip) <= 0.1), "{tip}: {polyline:?}");
    }
    assert_within_tolerance(&curves, &result, 0.1);
    assert_eq!(distance(&there_and_back, &[Vec2::ZERO; 2]), 50.0);
}

fn the_curvature_rule_gives_4_to_32_vertices(device: &Device) {
    let arch = |height| curve(&[[0.0, 0.0], [1.5, height], [3.0, 0.0]]);
    let cases = [
        (arch(0.0), 4),
        (arch(1.5), 8),
        (arch(1.68), 8),
        (arch(1.69), 9),
        (arch(3.0), 16),
        (arch(100.0), 32),
        (curve(&[[1.0, 1.0], [5.0, 5.0], [1.0, 1.0]]), 32),
        (curve(&[[1.0, 1.0]; 3]), 4),
        (curve(&[[0.0, 0.0], [9.0, 9.0]]), 2),
        // This is `arch(3.0)` as a cubic.
        (curve(&[[0.0, 0.0], [1.0, 2.0], [2.0, 2.0], [3.0, 0.0]]), 16),
    ];
    let result = device.tessellate(&cases.map(|case| case.0), &by_curvature()).unwrap();
    assert_eq!(Vec::from_iter(result.iter().map(<[_]>::len)), cases.map(|case| case.1));
}

fn no_curves_give_no_polylines(device: &Device) {
    let result = device.tessellate(&[], &with_tolerance(1.0)).unwrap();
    assert!(result.is_empty() && result.vertices().is_empty() && result.offsets() == [0]);
}

fn a_non_finite_point_is_an_error_that_names_its_curve(device: &Device) {
    for (degree, coordinate) in
        (1..4).flat_map(|degree| (0..2 * degree + 2).map(move |coordinate| (degree, coordinate)))
    {
        let (bad, cause) =
            [(f32::NAN, "not finite"), (f32::INFINITY, "not finite"), (-2e18, "±1e18")]
                [coordinate % 3];
        let mut curves = cubics(700, 1);
        let mut points = vec![[1.0; 2]; degree + 1];
        points[coordinate / 2][coordinate % 2] = bad;
        let first = 97 * coordinate;
        (curves[first], curves[699]) = (curve(&points), curve(&points));
        let options = if degree == 2 { by_curvature() } else { with_tolerance(0.25) };
        let Err(Error::Curve { index, reason }) = device.tessellate(&curves, &options) else {
            panic!("{points:?} was not refused");
        };
        assert!(index == first && reason.ends_with(cause), "{index}: {reason}");
    }
    let line = curve(&[[0.0, 1.0], [f32::NAN, 3.0]]);
    assert_eq!(
        error(device, &[line], &with_tolerance(1.0)),
        "curve 0: the line (0.0, 1.0) (NaN, 3.0) is not finite"
    );
    assert!(
        error(device, &[Curve::zeroed()], &with_tolerance(1.0))
            .ends_with("not a line, a quadratic or a cubic")
    );
}

fn a_tolerance_too_small_for_f32_is_an_error_that_names_its_curve(device: &Device) {
    let arch = |x| curve(&[[x, 0.0], [x + 5.0, 5.0], [x + 10.0, 0.0]]);
    let curves = [arch(0.0), arch(1e6)];
    let min_tolerance = arch(1e6).least_tolerance();
    assert!((min_tolerance - 0.6).abs() < 1e-3, "{min_tolerance}");
    assert_within_tolerance(
        &curves,
        &device.tessellate(&curves, &with_tolerance(min_tolerance)).unwrap(),
        min_tolerance,
    );
    for (tolerance, name) in
        [(min_tolerance.next_down(), "curve 1: "), (1e-9, "curve 0: "), (1e-44, "curve 0: ")]
    {
        let text = error(device, &curves, &with_tolerance(tolerance));
        assert!(text.starts_with(name) && text.contains("that f32 can hold"), "{text}");
    }
}

fn out_of_range_options_and_vertex_counts_are_rejected(device: &Device) {
    let curves = cubics(50, 2);
    for tolerance in [0.0, -0.0, -1.0, f32::NAN, f32::INFINITY] {
        assert!(
            error(device, &curves, &with_tolerance(tolerance))
                .contains("the tolerance must be a finite number above 0")
        );
    }
    assert!(
        error(device, &curves, &with_tolerance(1.0).max_vertices(u32::MAX))
            .contains("at most 2^31")
    );

    let limited = |limit| device.tessellate(&curves, &with_tolerance(1.0).max_vertices(limit));
    let count = limited(1 << 31).unwrap().vertices().len() as u32;
    assert_eq!(limited(count).unwrap().vertices().len(), count as usize);
    for (given, expected) in [(count - 1, count), (99, 100)] {
        let Err(Error::TooManyVertices { needed, limit }) = limited(given) else {
            panic!("{given} is enough")
        };
        assert_eq!((needed, limit), (expected.into(), given));
    }
}
