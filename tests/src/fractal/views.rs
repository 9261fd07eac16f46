//! Which views are valid, and which precision each one uses.

use oxel::{Error, FileFormat, FractalOptions, Palette, Precision};
use oxel_reference::reference::fractal::{colors, counts};

use super::on_cpu;

/// Returns the fraction of pixels that have the same colour as their left neighbour.
fn repeated_fraction(options: &FractalOptions) -> f64 {
    let colors = colors(&on_cpu(options));
    colors.array_windows().filter(|[a, b]| a == b).count() as f64 / colors.len() as f64
}

/// Returns two views with detail at every zoom: i is on the boundary of the Mandelbrot set, and 0
/// is in the Julia set of i.
fn infinitely_detailed_views() -> [FractalOptions; 2] {
    [FractalOptions::mandelbrot().center(0.0, 1.0), FractalOptions::julia(0.0, 1.0)]
        .map(|set| set.size(64, 48))
}

#[test]
fn auto_precision_switches_to_f64_before_f32_looks_blocky() {
    for (set, depth) in infinitely_detailed_views().into_iter().zip([30, 18]) {
        let mut used = Vec::new();
        let mut blocky = 0;
        for halvings in 0..depth {
            let view = set.clone().width(0.5_f64.powi(halvings));
            let [auto, single, double] = [Precision::Auto, Precision::F32, Precision::F64]
                .map(|precision| repeated_fraction(&view.clone().precision(precision)));
            assert!(auto < double + 0.02, "{view:?}: {auto} against {double}");
            blocky += usize::from(single > double + 0.2);
            used.push(view.precision_used().unwrap());
        }
        assert!(blocky > 0 && used[..6] == [Precision::F32; 6], "{blocky} {used:?}");
    }
}

#[test]
fn a_view_too_deep_for_f64_is_rejected_with_the_min_width() {
    for set in infinitely_detailed_views()
        .into_iter()
        .chain([FractalOptions::julia(0.0, 1.0).center(0.0, 1.0)])
    {
        let error = |options: FractalOptions| options.check().unwrap_err().to_string();
        let text = error(set.clone().width(1e-20));
        assert!(text.starts_with("a width of 1.0e-20 is too small for f64 to resolve"), "{text}");
        assert_eq!(error(set.clone().width(1.0).zoom(1e20).precision(Precision::F32)), text);
        let deepest: f64 = text.rsplit(' ').next().unwrap().parse().unwrap();
        assert!(set.clone().width(0.9 * deepest).check().is_err());
        let [deep, shallow] =
            [deepest, 1e3 * deepest].map(|width| repeated_fraction(&set.clone().width(width)));
        assert!(deep < shallow + 0.15, "{deepest}: {deep} against {shallow}");
    }
}

#[test]
fn the_default_view_shows_the_whole_set_at_any_aspect_ratio() {
    for set in [FractalOptions::mandelbrot(), FractalOptions::julia(-0.8, 0.156)] {
        for (width, height) in [(160, 90), (90, 160), (100, 100), (400, 50)] {
            let counts = counts(&on_cpu(&set.clone().size(width, height).palette(Palette::Counts)));
            let rows = Vec::from_iter(counts.chunks(width as usize));
            let sides = rows.iter().flat_map(|row| [&row[0], &row[row.len() - 1]]);
            assert!(sides.chain(rows[0]).chain(rows[rows.len() - 1]).all(|&count| count < 12));
            assert!(counts.iter().any(|&count| count > 200));
        }
    }
}

#[test]
fn out_of_range_options_are_rejected() {
    let new = FractalOptions::mandelbrot;
    for (options, text) in [
        (new().size(0, 4), "0x4 has no pixels"),
        (new().center(f64::NAN, 0.0), "center must be two finite numbers"),
        (new().center(0.0, 2e9), "reaches past 1e9"),
        (new().width(0.0), "width must be a finite number above 0"),
        (new().width(f64::INFINITY), "width must be a finite number above 0"),
        (new().width(1e300).zoom(1e-300), "reaches past"),
        (new().zoom(-1.0), "zoom must be a finite number above 0"),
        (new().iterations(0), "iterations must be from 1 to 4194304"),
        (new().iterations((1 << 22) + 1), "iterations must be from 1 to 4194304"),
        (new().passes(0), "passes must be from 1 to 4096"),
        (new().offset(f64::NAN), "offset must be a finite number"),
        (FractalOptions::julia(0.0, f64::NAN), "each part of c must be from -16 to 16"),
        (
            new().size(70_000, 1).for_file(FileFormat::Jpeg),
            "JPEG allows at most 65535 pixels per side",
        ),
    ] {
        let error = oxel::Device::cpu().fractal(&options).unwrap_err().to_string();
        assert!(error.contains(text), "{error}");
    }
    assert!(matches!(new().size(40_000, 40_000).check(), Err(Error::TooLarge { .. })));
}
