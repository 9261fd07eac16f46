//! The palettes.

use oxel::{Device, Palette, Precision};
use oxel_tests::reference::fractal::{SEAHORSES, View, WHOLE_SET, colors};
use proptest::prelude::*;

use super::{DRAGON, GRADIENTS, on_cpu};
use crate::support::for_cases;

on_every_back_end!(classic_multiplies_and_wraps, bottom_up_turns_the_rows_over);

fn apart(a: [u8; 3], b: [u8; 3]) -> u8 {
    (0..3).map(|channel| a[channel].abs_diff(b[channel])).max().unwrap()
}

fn classic_multiplies_and_wraps(device: &Device) {
    // c = 1 escapes at 3, which Cinelerra calls 4.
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

fn bottom_up_turns_the_rows_over(device: &Device) {
    let options = DRAGON.sized(21, 12).options();
    let flipped = colors(&device.fractal(&options.clone().flip_y(true)).unwrap());
    assert_ne!(flipped, colors(&on_cpu(&options)));
    assert_eq!(Vec::from_iter(flipped.rchunks(21)).concat(), colors(&on_cpu(&options)));
}

/// In the order of their true smooth counts, pixels that are close there are close in colour. A
/// band's edge, or a seam between two numbers of steps, would break that.
#[test]
fn a_gradient_follows_the_smooth_count_with_no_bands() {
    let needle = View { center: [-2.0, 0.0], width: 1e-9, ..WHOLE_SET };
    let (far, dust) =
        (View { width: 900.0, ..WHOLE_SET }, View { c: Some([-5.0, 2.0]), width: 9.0, ..DRAGON });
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
            let jump = close.map(|[a, b]| apart(a.1, b.1)).max();
            assert_eq!(jump, Some(1), "{view:?} {palette:?}");
            outside.dedup_by_key(|(_, color)| *color);
            assert!(outside.len() > 5, "{view:?} {palette:?} has next to no colours");
        }
    }
}

#[test]
fn an_offset_turns_a_gradient_smoothly_and_comes_round() {
    let point = View { center: [1.0, 0.0], ..WHOLE_SET.sized(1, 1) }.options();
    let mut seen = Vec::new();
    for palette in GRADIENTS {
        let color = |offset| colors(&on_cpu(&point.clone().palette(palette).offset(offset)))[0];
        let turn = Vec::from_iter((0..=1024).map(|step| color(f64::from(step) / 4.0)));
        assert!(turn.array_windows().all(|&[a, b]| apart(a, b) <= 2), "{palette:?}");
        assert_eq!([turn[1024], color(-64.0), color(-1e-30)], [turn[0], turn[768], turn[0]]);
        assert!(apart(turn[0], turn[512]) > 50 && !seen.contains(&turn));
        seen.push(turn);
    }
}

mod same_bytes {
    use super::*;

    on_both_gpus!(every_palette_and_pass_gives_the_cpus_bytes);

    fn every_palette_and_pass_gives_the_cpus_bytes(device: &Device) {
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
