//! Small inputs whose right values a reader can work out.

use bytemuck::Zeroable;
use oxel::{Curve, Device, Drawing, Error, Vec2};
use oxel_tests::reference::tessellate::{cubics, distance};

use super::{assert_within, by_curvature, curve, segments, within};

on_every_back_end!(
    an_arc_with_packed_flags_is_a_half_circle,
    a_parabola_is_cut_evenly,
    what_is_straight_is_one_segment,
    a_curve_that_turns_back_on_a_line_reaches_its_tips,
    the_curvature_rule_gives_4_to_32_vertices,
    no_curves_give_no_polylines,
    a_point_that_is_not_finite_names_its_curve,
    a_tolerance_that_f32_cannot_hold_names_its_curve,
    options_and_counts_past_their_limits_are_refused,
);

fn refusal(device: &Device, curves: &[Curve], options: &oxel::TessellateOptions) -> String {
    device.tessellate(curves, options).unwrap_err().to_string()
}

fn an_arc_with_packed_flags_is_a_half_circle(device: &Device) {
    let drawing = Drawing::read(&br#"<svg><path d="M0 0a5 5 0 0110 0"/></svg>"#[..], 1.0).unwrap();
    let arc = drawing.join(&device.tessellate(drawing.curves(), &within(0.1)).unwrap()).unwrap();
    let (points, centre) = (arc.vertices(), Vec2::new(5.0, 0.0));
    assert!(arc.len() == 1 && segments(&arc) >= 8, "{points:?}");
    assert_eq!(points[0], Vec2::ZERO);
    assert!(points[points.len() - 1].distance(Vec2::new(10.0, 0.0)) < 1e-6);
    assert!(points.iter().any(|point| point.distance(Vec2::new(5.0, -5.0)) < 1e-6));
    for ends in points.windows(2) {
        assert!((ends[0].distance(centre) - 5.0).abs() < 0.002 && ends[0].y <= 0.0, "{ends:?}");
        assert!(ends[0].midpoint(ends[1]).distance(centre) >= 4.9, "{ends:?}");
    }
}

/// y = x (64 − x) / 256 is 4 from its chord, and ¼ from the chords of its quarters.
fn a_parabola_is_cut_evenly(device: &Device) {
    let parabola = [curve(&[[0.0, 0.0], [32.0, 8.0], [64.0, 0.0]])];
    let points = |tolerance| {
        let made = device.tessellate(&parabola, &within(tolerance)).unwrap();
        Vec::from_iter(made.vertices().iter().map(Vec2::to_array))
    };
    assert_eq!(points(4.01), [[0.0, 0.0], [64.0, 0.0]]);
    assert_eq!(points(3.99), [[0.0, 0.0], [32.0, 4.0], [64.0, 0.0]]);
    assert_eq!(points(0.26), [[0.0, 0.0], [16.0, 3.0], [32.0, 4.0], [48.0, 3.0], [64.0, 0.0]]);
}

fn what_is_straight_is_one_segment(device: &Device) {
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
    let made = device.tessellate(&straight, &within(0.01)).unwrap();
    assert_eq!(made.offsets(), [0, 2, 4, 6, 8, 10, 12, 14, 16]);
    assert_within(&straight, &made, 0.01);
}

fn a_curve_that_turns_back_on_a_line_reaches_its_tips(device: &Device) {
    let there_and_back = curve(&[[0.0, 0.0], [100.0, 0.0], [0.0, 0.0]]);
    let past_the_end = curve(&[[0.0, 0.0], [40.0, 0.0], [10.0, 0.0]]);
    let cusp = curve(&[[0.0, 0.0], [100.0, 100.0], [0.0, 100.0], [100.0, 0.0]]);
    let curves = [there_and_back, past_the_end, cusp];
    let made = device.tessellate(&curves, &within(0.1)).unwrap();
    let tips = [[50.0, 0.0], [160.0 / 7.0, 0.0], [50.0, 75.0]].map(Vec2::from);
    for (polyline, tip) in made.iter().zip(tips) {
        assert!(polyline.iter().any(|point| point.distance(tip) <= 0.1), "{tip}: {polyline:?}");
    }
    assert_within(&curves, &made, 0.1);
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
        // The arch of 3, as a cubic.
        (curve(&[[0.0, 0.0], [1.0, 2.0], [2.0, 2.0], [3.0, 0.0]]), 16),
    ];
    let made = device.tessellate(&cases.map(|case| case.0), &by_curvature()).unwrap();
    assert_eq!(Vec::from_iter(made.iter().map(<[_]>::len)), cases.map(|case| case.1));
}

fn no_curves_give_no_polylines(device: &Device) {
    let made = device.tessellate(&[], &within(1.0)).unwrap();
    assert!(made.is_empty() && made.vertices().is_empty() && made.offsets() == [0]);
}

fn a_point_that_is_not_finite_names_its_curve(device: &Device) {
    for (degree, place) in
        (1..4).flat_map(|degree| (0..2 * degree + 2).map(move |place| (degree, place)))
    {
        let (bad, cause) =
            [(f32::NAN, "not finite"), (f32::INFINITY, "not finite"), (-2e18, "±1e18")][place % 3];
        let (mut curves, mut points) = (cubics(700, 1), vec![[1.0; 2]; degree + 1]);
        points[place / 2][place % 2] = bad;
        let first = 97 * place;
        (curves[first], curves[699]) = (curve(&points), curve(&points));
        let options = if degree == 2 { by_curvature() } else { within(0.25) };
        let Err(Error::Curve { index, reason }) = device.tessellate(&curves, &options) else {
            panic!("{points:?} was not refused");
        };
        assert!(index == first && reason.ends_with(cause), "{index}: {reason}");
    }
    let line = curve(&[[0.0, 1.0], [f32::NAN, 3.0]]);
    assert_eq!(
        refusal(device, &[line], &within(1.0)),
        "curve 0: the line (0.0, 1.0) (NaN, 3.0) is not finite"
    );
    assert!(
        refusal(device, &[Curve::zeroed()], &within(1.0)).ends_with("no line, quadratic or cubic")
    );
}

fn a_tolerance_that_f32_cannot_hold_names_its_curve(device: &Device) {
    let arch = |x| curve(&[[x, 0.0], [x + 5.0, 5.0], [x + 10.0, 0.0]]);
    let (curves, least) = ([arch(0.0), arch(1e6)], arch(1e6).least_tolerance());
    assert!((least - 0.6).abs() < 1e-3, "{least}");
    assert_within(&curves, &device.tessellate(&curves, &within(least)).unwrap(), least);
    for (tolerance, name) in
        [(least.next_down(), "curve 1: "), (1e-9, "curve 0: "), (1e-44, "curve 0: ")]
    {
        let text = refusal(device, &curves, &within(tolerance));
        assert!(text.starts_with(name) && text.contains("that f32 can hold"), "{text}");
    }
}

fn options_and_counts_past_their_limits_are_refused(device: &Device) {
    let curves = cubics(50, 2);
    for tolerance in [0.0, -0.0, -1.0, f32::NAN, f32::INFINITY] {
        assert!(
            refusal(device, &curves, &within(tolerance))
                .contains("a tolerance is a finite number over 0")
        );
    }
    assert!(refusal(device, &curves, &within(1.0).max_vertices(u32::MAX)).contains("at most 2^31"));

    let limited = |limit| device.tessellate(&curves, &within(1.0).max_vertices(limit));
    let count = limited(1 << 31).unwrap().vertices().len() as u32;
    assert_eq!(limited(count).unwrap().vertices().len(), count as usize);
    for (given, expected) in [(count - 1, count), (99, 100)] {
        let Err(Error::TooManyVertices { needed, limit }) = limited(given) else {
            panic!("{given} is enough")
        };
        assert_eq!((needed, limit), (expected.into(), given));
    }
}
