//! The palettes.

use oxel::{Device, Palette, Precision};
use oxel_reference::reference::fractal::{SEAHORSES, View, WHOLE_SET, colors};
use proptest::prelude::*;

use super::{DRAGON, GRADIENTS, on_cpu};
use crate::support::for_cases;

on_every_back_end!(the_classic_palette_multiplies_the_count_and_wraps, flip_y_reverses_the_rows);

fn max_difference(a: [u8; 3], b: [u8; 3]) -> u8 {
    (0..3).map(|channel| a[channel].abs_diff(b[channel])).max().unwrap()
}

fn the_classic_palette_multiplies_the_count_and_wraps(device: &Device) {
    // c = 1 escapes with a count of 3, which Cinelerra counts as 4.
    let point = View { center: [1.0, 0.0], ..WHOLE_SET.sized(1, 1) }.options();
    let color = |offset| {
        let options = point.clone().palette(Palette::Classic([3, 70, 255])).offset(offset);
        colors(&device.fractal(&options).unwrap())[0]
    };
    assert_eq!([0.0, 1.9, -1.0].map(color), [[12, 24, 252], [15, 94, 251], [9, 210, 253]]);

    for (view, multipliers, offset) in [(WHOLE_SET, [3, 5, 7], 0), (DRAGON, [255, 128, 91], 1000)] {
        let view = view.sized(50, 30);
        let options = view.options().palette(Palette::Classic(multipliers)).offset(offset.into());
        let expected =
            view.counts().into_iter().map(|count| view.classic(count, multipliers, offset));
        assert_eq!(colors(&device.fractal(&options).unwrap()), Vec::from_iter(expected));
    }
}

fn flip_y_reverses_the_rows(device: &Device) {
    let options = DRAGON.sized(21, 12).options();
    let flipped = colors(&device.fractal(&options.clone().flip_y(true)).unwrap());
    assert_ne!(flipped, colors(&on_cpu(&options)));
    assert_eq!(Vec::from_iter(flipped.rchunks(21)).concat(), colors(&on_cpu(&options)));
}

/// Sorts the pixels by their exact smooth counts, and checks that close counts have close colours.
/// Banding, or a seam between two iteration counts, would break that.
#[test]
fn a_gradient_follows_the_smooth_count_with_no_bands() {
    let needle = View { center: [-2.0, 0.0], width: 1e-9, ..WHOLE_SET };
    let far = View { width: 900.0, ..WHOLE_SET };
    let dust = View { c: Some([-5.0, 2.0]), width: 9.0, ..DRAGON };
    for view in [WHOLE_SET, SEAHORSES, DRAGON, needle, far, dust] {
        let view = View { is_f64: true, iterations: 400, ..view.sized(150, 100) };
        let smooth = view.pixels().zip(view.counts());
        let smooth = smooth.map(|(pixel, count)| (count < 400).then(|| view.smooth_count(pixel)));
        let smooth = Vec::from_iter(smooth);
        for palette in GRADIENTS {
            let mut outside = Vec::new();
            for (smooth, color) in
                smooth.iter().zip(colors(&on_cpu(&view.options().palette(palette))))
            {
                assert_eq!(smooth.is_none(), color == [0; 3], "only the inside is black");
                outside.extend(smooth.map(|smooth| (smooth, color)));
            }
            outside.sort_by(|a, b| a.0.total_cmp(&b.0));
            let close = outside.array_windows().filter(|[a, b]| b.0 - a.0 < 0.01);
            let jump = close.map(|[a, b]| max_difference(a.1, b.1)).max();
            assert_eq!(jump, Some(1), "{view:?} {palette:?}");
            outside.dedup_by_key(|(_, color)| *color);
            assert!(outside.len() > 5, "{view:?} {palette:?} has next to no colours");
        }
    }
}

#[test]
fn the_offset_cycles_a_gradient_smoothly_and_wraps_around() {
    let point = View { center: [1.0, 0.0], ..WHOLE_SET.sized(1, 1) }.options();
    let mut seen = Vec::new();
    for palette in GRADIENTS {
        let color = |offset| colors(&on_cpu(&point.clone().palette(palette).offset(offset)))[0];
        let cycle = Vec::from_iter((0..=1024).map(|step| color(f64::from(step) / 4.0)));
        assert!(cycle.array_windows().all(|&[a, b]| max_difference(a, b) <= 2), "{palette:?}");
        assert_eq!([cycle[1024], color(-64.0), color(-1e-30)], [cycle[0], cycle[768], cycle[0]]);
        assert!(max_difference(cycle[0], cycle[512]) > 50 && !seen.contains(&cycle));
        seen.push(cycle);
    }
}

mod same_bytes {
    use super::*;

    on_both_gpus!(every_palette_and_pass_count_matches_the_cpu);

    fn every_palette_and_pass_count_matches_the_cpu(device: &Device) {
        let palettes =
            [&GRADIENTS[..], &[Palette::Classic([3, 50, 177]), Palette::Counts]].concat();
        let far = View { center: [9e8, -9e8], width: 1e6, ..DRAGON };
        let cases = (
            prop::sample::select(vec![WHOLE_SET, SEAHORSES, DRAGON, far]),
            [1..60_u32, 1..40],
            prop::sample::select(palettes),
            prop::sample::select(&[Precision::F32, Precision::F64]),
            (-999.0..999.0, 1..5_u32, 0..30_u8),
        );
        for_cases(60, cases, |(view, [x, y], palette, precision, (offset, passes, tolerance))| {
            let options = view.sized(x, y).options().palette(palette).precision(precision);
            let options = options.offset(offset).passes(passes).tolerance(tolerance);
            assert!(device.fractal(&options).unwrap() == on_cpu(&options), "{options:?}");
        });
    }
}
