//! Counts against a plain loop, above all where a shortcut could go wrong.

use std::f64::consts::TAU;

use oxel::{Device, Palette};
use oxel_tests::reference::fractal::{SEAHORSES, View, WHOLE_SET, counts};
use proptest::prelude::*;

use super::DRAGON;
use crate::support::for_cases;

on_every_back_end!(
    two_points_beside_i_escape_only_in_f64,
    counts_that_a_reader_can_work_out,
    well_known_views_are_the_plain_loops,
    every_limit_around_a_stride_is_kept,
    a_point_on_the_cardioid_that_rounding_lets_out_escapes,
    the_rims_of_the_cardioid_and_the_disc_are_the_plain_loops,
    the_tip_of_the_needle_is_the_plain_loops,
    any_view_is_the_plain_loops,
);

fn draw(device: &Device, view: View) -> Vec<u32> {
    counts(&device.fractal(&view.options().palette(Palette::Counts)).unwrap())
}

fn check(device: &Device, view: View) {
    let expected = view.counts();
    let wrong = draw(device, view).into_iter().zip(&expected).position(|(a, &b)| a != b);
    assert_eq!(wrong, None, "{view:?}");
}

fn in_both(view: View) -> [View; 2] {
    [false, true].map(|is_f64| View { is_f64, ..view })
}

fn two_points_beside_i_escape_only_in_f64(device: &Device) {
    let pair = View { center: [0.0, 1.000_000_015], width: 1e-8, ..WHOLE_SET.sized(1, 2) };
    assert_eq!(in_both(pair).map(|view| draw(device, view)), [[512, 512], [23, 24]]);
    for (y, count) in [(1.000_000_01, 24), (1.000_000_02, 23)] {
        let point = View { center: [0.0, y], ..WHOLE_SET.sized(1, 1) };
        assert_eq!(in_both(point).map(|view| draw(device, view)), [[512], [count]]);
    }
}

fn counts_that_a_reader_can_work_out(device: &Device) {
    // From −2, z stays at 2, which is not past it. From 1 it goes 1, 2, 5, and from 2 it goes 2, 6.
    let axis = View { center: [0.0; 2], width: 7.0, iterations: 99, ..WHOLE_SET.sized(7, 1) };
    assert_eq!(draw(device, axis), [1, 99, 99, 99, 3, 2, 1]);
    // With c = 0, each step squares.
    assert_eq!(draw(device, View { c: Some([0.0; 2]), ..axis }), [0, 1, 99, 99, 99, 1, 0]);
    // With c = −6, ±3 and ±2 are in the set, though past 2. 1 goes to −5 and 19, and 0 to −6 and
    // 30.
    assert_eq!(draw(device, View { c: Some([-6.0, 0.0]), ..axis }), [99, 99, 2, 2, 2, 99, 99]);
    // The top row has the greatest imaginary part: 3i, 2i, i.
    let column = View { center: [0.0, 2.0], width: 1.0, ..axis.sized(1, 3) };
    assert_eq!(draw(device, column), [1, 2, 99]);
}

fn well_known_views_are_the_plain_loops(device: &Device) {
    let julia = |c| View { c: Some(c), ..DRAGON };
    let sets = [julia([-1.0, 0.0]), julia([-0.123, 0.745]), julia([0.25, 0.0]), julia([0.0, 1.0])];
    for view in [WHOLE_SET, SEAHORSES, DRAGON].into_iter().chain(sets).flat_map(in_both) {
        check(device, view.sized(97, 55));
    }
}

fn every_limit_around_a_stride_is_kept(device: &Device) {
    for iterations in (1..=26).chain([55, 56, 57]) {
        check(device, View { iterations, ..WHOLE_SET.sized(33, 18) });
    }
}

/// In f32, a test of the cardioid with no margin takes this point to be inside.
fn a_point_on_the_cardioid_that_rounding_lets_out_escapes(device: &Device) {
    let center = [0.251_479_03, 0.000_114_184_841];
    let point = View { center, iterations: 100_000, ..WHOLE_SET.sized(1, 1) };
    assert_eq!([draw(device, point), point.counts()], [[71_432]; 2]);
}

/// Points on the rims escape the most slowly of all.
fn the_rims_of_the_cardioid_and_the_disc_are_the_plain_loops(device: &Device) {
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

/// There, an orbit can graze |z| = 2 for many steps.
fn the_tip_of_the_needle_is_the_plain_loops(device: &Device) {
    for width in [1e-1, 4e-3, 1e-5, 1e-7, 1e-13] {
        for view in in_both(View { center: [-2.0, 0.0], width, ..WHOLE_SET.sized(31, 9) }) {
            check(device, view);
            for c in [[-2.0, 0.0], [-1.999, 0.0], [-2.000_001, 1e-7], [0.0, 1.999]] {
                check(device, View { c: Some(c), center: [2.0, 0.0], ..view });
            }
        }
    }
}

fn any_view_is_the_plain_loops(device: &Device) {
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
fn on_cuda_a_column_and_a_row_of_two_million_are_the_cpus() {
    let device = Device::from(crate::support::card());
    for view in [View { width: 1e-6, ..DRAGON.sized(1, 2_200_000) }, DRAGON.sized(2_200_000, 1)] {
        check(&device, view);
        let options = view.options().passes(2);
        assert!(device.fractal(&options).unwrap() == super::on_cpu(&options));
    }
}
