//! Compares escape counts with a plain loop, especially where a shortcut could go wrong.

use std::f64::consts::TAU;

use oxel::{Device, Palette};
use oxel_reference::reference::fractal::{SEAHORSES, View, WHOLE_SET, counts};
use proptest::prelude::*;

use super::DRAGON;
use crate::support::for_cases;

on_every_back_end!(
    two_points_near_i_escape_only_in_f64,
    simple_points_have_the_counts_worked_out_by_hand,
    well_known_views_match_the_plain_loop,
    every_iteration_limit_near_a_multiple_of_8_is_respected,
    a_point_on_the_cardioid_escapes_when_rounding_pushes_it_out,
    the_cardioid_and_disc_boundaries_match_the_plain_loop,
    the_tip_of_the_needle_matches_the_plain_loop,
    random_views_match_the_plain_loop,
);

fn draw(device: &Device, view: View) -> Vec<u32> {
    counts(&device.fractal(&view.options().palette(Palette::Counts)).unwrap())
}

fn check(device: &Device, view: View) {
    let expected = view.counts();
    let wrong = draw(device, view).into_iter().zip(&expected).position(|(a, &b)| a != b);
    assert_eq!(wrong, None, "{view:?}");
}

fn in_both_precisions(view: View) -> [View; 2] {
    [false, true].map(|is_f64| View { is_f64, ..view })
}

fn two_points_near_i_escape_only_in_f64(device: &Device) {
    let pair = View { center: [0.0, 1.000_000_015], width: 1e-8, ..WHOLE_SET.sized(1, 2) };
    assert_eq!(in_both_precisions(pair).map(|view| draw(device, view)), [[512, 512], [23, 24]]);
    for (y, count) in [(1.000_000_01, 24), (1.000_000_02, 23)] {
        let point = View { center: [0.0, y], ..WHOLE_SET.sized(1, 1) };
        assert_eq!(in_both_precisions(point).map(|view| draw(device, view)), [[512], [count]]);
    }
}

fn simple_points_have_the_counts_worked_out_by_hand(device: &Device) {
    // For c = −2, z stays at 2, which does not exceed the escape radius. For c = 1 the orbit is 1,
    // 2, 5, and for c = 2 it is 2, 6.
    let axis = View { center: [0.0; 2], width: 7.0, iterations: 99, ..WHOLE_SET.sized(7, 1) };
    assert_eq!(draw(device, axis), [1, 99, 99, 99, 3, 2, 1]);
    // With c = 0, each iteration squares z.
    assert_eq!(draw(device, View { c: Some([0.0; 2]), ..axis }), [0, 1, 99, 99, 99, 1, 0]);
    // With c = −6, ±3 and ±2 are in the set although they reach beyond 2. The orbit of 1 is −5, 19,
    // and the orbit of 0 is −6, 30.
    assert_eq!(draw(device, View { c: Some([-6.0, 0.0]), ..axis }), [99, 99, 2, 2, 2, 99, 99]);
    // The top row has the largest imaginary part: the rows are 3i, 2i and i.
    let column = View { center: [0.0, 2.0], width: 1.0, ..axis.sized(1, 3) };
    assert_eq!(draw(device, column), [1, 2, 99]);
}

fn well_known_views_match_the_plain_loop(device: &Device) {
    let julia = |c| View { c: Some(c), ..DRAGON };
    let sets = [julia([-1.0, 0.0]), julia([-0.123, 0.745]), julia([0.25, 0.0]), julia([0.0, 1.0])];
    for view in [WHOLE_SET, SEAHORSES, DRAGON].into_iter().chain(sets).flat_map(in_both_precisions)
    {
        check(device, view.sized(97, 55));
    }
}

/// The product tests for escape only every 8 iterations, so limits near multiples of 8 matter most.
fn every_iteration_limit_near_a_multiple_of_8_is_respected(device: &Device) {
    for iterations in (1..=26).chain([55, 56, 57]) {
        check(device, View { iterations, ..WHOLE_SET.sized(33, 18) });
    }
}

/// In f32, a cardioid test with no safety margin would classify this point as inside.
fn a_point_on_the_cardioid_escapes_when_rounding_pushes_it_out(device: &Device) {
    let center = [0.251_479_03, 0.000_114_184_841];
    let point = View { center, iterations: 100_000, ..WHOLE_SET.sized(1, 1) };
    assert_eq!([draw(device, point), point.counts()], [[71_432]; 2]);
}

/// Points on these boundaries are the slowest of all to escape.
fn the_cardioid_and_disc_boundaries_match_the_plain_loop(device: &Device) {
    let turns = prop_oneof![0.0..1.0, prop::sample::select(&[0.0, 0.5, 0.25, 1.0 / 3.0, 0.4])];
    let cases = (turns, any::<[bool; 3]>(), -7.0..-1.0);
    for_cases(60, cases, |(turn, [is_disc, is_f64, at_rim], power): (f64, _, f64)| {
        let radius = if at_rim { 1.0 } else { 1.0 - 1.0 / 128.0 };
        let (x, y) = (radius * (TAU * turn).cos(), radius * (TAU * turn).sin());
        let cardioid = [x / 2.0 - (x * x - y * y) / 4.0, y / 2.0 - x * y / 2.0];
        let center = if is_disc { [x / 4.0 - 1.0, y / 4.0] } else { cardioid };
        let width = 10_f64.powf(power);
        check(device, View { center, width, is_f64, iterations: 30_000, ..WHOLE_SET.sized(9, 7) });
    });
}

/// Near the tip at −2, an orbit can stay close to |z| = 2 for many iterations.
fn the_tip_of_the_needle_matches_the_plain_loop(device: &Device) {
    for width in [1e-1, 4e-3, 1e-5, 1e-7, 1e-13] {
        for view in
            in_both_precisions(View { center: [-2.0, 0.0], width, ..WHOLE_SET.sized(31, 9) })
        {
            check(device, view);
            for c in [[-2.0, 0.0], [-1.999, 0.0], [-2.000_001, 1e-7], [0.0, 1.999]] {
                check(device, View { c: Some(c), center: [2.0, 0.0], ..view });
            }
        }
    }
}

fn random_views_match_the_plain_loop(device: &Device) {
    let point = || [-2.1..1.0, -1.2..1.2];
    let cases = (
        prop::option::of(point()),
        [1..50_u32, 1..40],
        point(),
        -3.0..3.0,
        1..900_u32,
        any::<bool>(),
    );
    for_cases(80, cases, |(c, size, center, power, iterations, is_f64)| {
        check(device, View { c, size, center, width: 10_f64.powf(power), iterations, is_f64 });
    });
}

/// CUDA allows only 65,535 blocks in y.
#[test]
#[ignore = "needs a GPU"]
fn on_cuda_a_column_and_a_row_of_two_million_match_the_cpu() {
    let device = Device::from(crate::support::cuda_gpu());
    for view in [View { width: 1e-6, ..DRAGON.sized(1, 2_200_000) }, DRAGON.sized(2_200_000, 1)] {
        check(&device, view);
        let options = view.options().passes(2);
        assert!(device.fractal(&options).unwrap() == super::on_cpu(&options));
    }
}
