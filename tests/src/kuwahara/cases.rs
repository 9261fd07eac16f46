//! Inputs whose expected results can be worked out by hand.

use std::sync::{Arc, Mutex};

use oxel::{Alpha, Color, Device, Format, Image, KuwaharaOptions, Wrap};
use oxel_reference::pixels::{self, ChannelType, FORMATS, layout};
use oxel_reference::reference::kuwahara::{DEFAULTS, Parameters};
use oxel_reference::reference::srgb_to_light;

use super::{on_cpu, psnr, psnr_against_reference, remap, scene, value_reader};

on_every_back_end!(
    a_constant_image_is_unchanged_including_alpha,
    a_constant_image_is_unchanged_in_every_format,
    single_rows_and_columns_are_filtered_to_the_end,
    straight_edges_stay_sharp_at_one_level,
    the_alpha_edge_of_a_black_square_stays_sharp,
    the_colour_of_transparent_pixels_does_not_bleed,
    bright_floats_keep_their_range,
    nan_counts_as_black_and_infinity_as_bright,
    a_tiling_texture_still_tiles,
    the_per_level_images_show_the_flow_direction,
    progress_rises_to_one,
);

fn paint(device: &Device, image: &Image, levels: u32) -> Image<'static> {
    device.kuwahara(image, &KuwaharaOptions::new().levels(levels)).unwrap()
}

/// Returns the max difference between corresponding stored values, for x and y in `range`.
fn max_difference(a: &Image, b: &Image, range: std::ops::Range<u32>) -> f64 {
    let (a, b) = (value_reader(a), value_reader(b));
    let places = range.clone().flat_map(|x| range.clone().map(move |y| (x, y)));
    let changes = places.flat_map(|(x, y)| [0, 1, 2, 3].map(|c| (a(x, y, c) - b(x, y, c)).abs()));
    changes.fold(0.0, f64::max)
}

fn a_constant_image_is_unchanged_including_alpha(device: &Device) {
    for alpha in [128.0, 255.0, 1.0, 0.0] {
        let image = pixels::image(37, 21, Format::Rgba8, |_, _, c| [200.0, 100.0, 50.0, alpha][c]);
        assert_eq!(paint(device, &image, 5), image, "alpha {alpha}");
    }
}

fn a_constant_image_is_unchanged_in_every_format(device: &Device) {
    for format in FORMATS {
        let (channel_type, channels) = layout(format);
        let image =
            pixels::image(9, 6, format, |_, _, c| channel_type.one() * [0.9, 0.001, 0.4, 0.3][c]);
        let result = paint(device, &image, 5);
        if channel_type != ChannelType::F32 {
            assert_eq!(result.packed(), image.packed(), "{format}");
        }
        for channel in 0..channels {
            let [result, original] =
                [&result, &image].map(|image| value_reader(image)(4, 3, channel));
            assert!(
                (result - original).abs() <= 3e-6 * original,
                "{format}: {result} for {original}"
            );
        }
    }
}

fn single_rows_and_columns_are_filtered_to_the_end(device: &Device) {
    let dot = pixels::noise(1, 1, Format::Rgba8, 4);
    assert_eq!(paint(device, &dot, 5), dot);
    for [width, height] in [[1, 70], [70, 1], [2, 70]] {
        let steps = pixels::image(width, height, Format::Rgba8, |x, y, channel| {
            if channel == 3 || x.max(y) >= 30 { 255.0 } else { 20.0 }
        });
        let result = paint(device, &steps, 5);
        let psnr =
            psnr_against_reference(&result, &steps, (Color::Srgb, Alpha::Weighted), &DEFAULTS);
        assert!(psnr > 55.0, "{width}x{height}: {psnr}");
        assert_eq!(value_reader(&result)(width - 1, height - 1, 0), 255.0);
    }
}

fn straight_edges_stay_sharp_at_one_level(device: &Device) {
    for (dx, dy, edge) in [(1, 0, 20), (0, 1, 20), (1, 1, 40), (1, -1, 0)] {
        let image = pixels::image(40, 40, Format::Rgba8, |x, y, channel| {
            let past = dx * x as i32 + dy * y as i32 >= edge;
            [[30.0, 60.0, 200.0, 255.0], [220.0, 180.0, 20.0, 255.0]][usize::from(past)][channel]
        });
        // Clamping at the image's border bends a diagonal edge, so only the middle is checked.
        let range = if dx * dy == 0 { 0..40 } else { 10..30 };
        let change = max_difference(&paint(device, &image, 1), &image, range);
        assert_eq!(change, 0.0, "{dx},{dy}");
    }
}

fn the_alpha_edge_of_a_black_square_stays_sharp(device: &Device) {
    let square = pixels::image(48, 48, Format::Rgba8, |x, y, channel| {
        if channel == 3 && (12..36).contains(&x) && (12..36).contains(&y) { 255.0 } else { 0.0 }
    });
    let result = paint(device, &square, 1);
    let result = value_reader(&result);
    let square = value_reader(&square);
    for at in 0..48 {
        assert_eq!(result(at, 24, 3), square(at, 24, 3), "{at}");
        assert_eq!(result(24, at, 3), result(at, 24, 3));
    }
}

fn the_colour_of_transparent_pixels_does_not_bleed(device: &Device) {
    for (format, hidden) in
        [(Format::Rgba8, 255.0), (Format::Rgba32F, f64::NAN), (Format::Rgba32F, 1e30)]
    {
        let cut_out = scene([40, 24], format, false, 5);
        let value = value_reader(&cut_out);
        let paint_with_hidden = |hidden: f64| {
            let is_hidden = |x, y, channel| channel < 3 && value(x, y, 3) == 0.0;
            let pixel = |x, y, c| if is_hidden(x, y, c) { hidden } else { value(x, y, c) };
            paint(device, &pixels::image(40, 24, format, pixel), 3)
        };
        let black = paint_with_hidden(0.0);
        let bright = paint_with_hidden(hidden);
        let black = value_reader(&black);
        let bright = value_reader(&bright);
        let mut newly_visible = 0;
        for (x, y) in (0..40 * 24).map(|index| (index % 40, index / 40)) {
            assert_eq!(black(x, y, 3), bright(x, y, 3));
            if black(x, y, 3) > 0.0 {
                assert_eq!([0, 1, 2].map(|c| black(x, y, c)), [0, 1, 2].map(|c| bright(x, y, c)));
                newly_visible += u32::from(value(x, y, 3) == 0.0);
            }
        }
        assert!(newly_visible > 0, "no hidden pixel became visible");
    }
}

fn bright_floats_keep_their_range(device: &Device) {
    for (format, bright) in
        [(Format::Rgba16F, 60000.0), (Format::Rgba32F, 40.0), (Format::Rgba32F, 1e12)]
    {
        let image = pixels::image(48, 16, format, |x, y, channel| match channel {
            3 => 1.0,
            _ => (1.0 + 0.01 * pixels::hash(1, x, y, channel)) * if x < 24 { 0.1 } else { bright },
        });
        let result = paint(device, &image, 2);
        assert_eq!(result.info().format(), format);
        let result = value_reader(&result);
        assert!(
            (0..48 * 16 * 4).all(|i| result(i / 4 % 48, i / 4 / 48, i as usize % 4).is_finite())
        );
        assert!((result(44, 8, 0) / bright - 1.005).abs() < 0.02, "{}", result(44, 8, 0));
        assert_eq!(result(24, 8, 3), 1.0);
    }
}

fn nan_counts_as_black_and_infinity_as_bright(device: &Device) {
    let with = |special: f64| {
        let pixel = |x, y, channel| if (x, y, channel) == (7, 5, 1) { special } else { 0.5 };
        paint(device, &pixels::image(20, 12, Format::Rgba32F, pixel), 3)
    };
    assert_eq!(with(f64::NAN), with(0.0));
    assert_eq!(with(f64::INFINITY), with(1e30));
    assert!(
        bytemuck::pod_collect_to_vec::<u8, f32>(&with(1e30).packed()).iter().all(|v| v.is_finite())
    );
}

fn a_tiling_texture_still_tiles(device: &Device) {
    let options = KuwaharaOptions::new().levels(3).wrap(Wrap::Repeat, Wrap::Repeat);
    let shift = |image: &Image| remap(image, [48, 32], |x, y| [(x + 20) % 48, (y + 12) % 32]);
    let image = scene([48, 32], Format::Rgba8, true, 2);
    let [unshifted, shifted] =
        [&image, &shift(&image)].map(|image| device.kuwahara(image, &options).unwrap());
    assert_eq!(shift(&unshifted), shifted);
    assert!(psnr(&shift(&paint(device, &image, 3)), &shifted) < 35.0, "clamping tiles too");
}

fn the_per_level_images_show_the_flow_direction(device: &Device) {
    // The flow image is red for horizontal stripes and cyan for vertical ones.
    for (is_vertical, hue) in [(false, [255.0, 0.0, 0.0]), (true, [0.0, 255.0, 255.0])] {
        let stripes = pixels::image(27, 20, Format::Rgba8, |x, y, channel| {
            if channel == 3 || (if is_vertical { x } else { y }) % 16 < 8 { 255.0 } else { 0.0 }
        });
        let (result, levels) =
            device.kuwahara_levels(&stripes, &KuwaharaOptions::new().levels(9)).unwrap();
        let sizes =
            levels.iter().map(|level| [level.flow.info().width(), level.flow.info().height()]);
        assert_eq!(Vec::from_iter(sizes), [[27, 20], [13, 10], [6, 5], [3, 2], [1, 1]]);
        assert_eq!((&result, &levels[0].color), (&paint(device, &stripes, 9), &result));
        assert_eq!([0, 1, 2].map(|channel| value_reader(&levels[0].flow)(8, 8, channel)), hue);
        assert_eq!(value_reader(&levels[0].anisotropy)(8, 8, 0), 255.0);
        assert_eq!(value_reader(&levels[4].anisotropy)(0, 0, 0), 0.0);
    }
}

fn progress_rises_to_one(device: &Device) {
    let fractions = Arc::new(Mutex::new(Vec::new()));
    let seen = fractions.clone();
    let watched = device.clone().with_progress(move |fraction| seen.lock().unwrap().push(fraction));
    paint(&watched, &scene([40, 40], Format::Rgba8, true, 1), 3);
    let fractions = fractions.lock().unwrap();
    assert!(fractions.len() >= 3 && fractions.is_sorted() && fractions[0] > 0.0, "{fractions:?}");
    assert_eq!(fractions.last(), Some(&1.0));
}

#[test]
fn the_defaults_match_the_paper() {
    assert_eq!(DEFAULTS.options(), KuwaharaOptions::new());
}

#[test]
fn colour_and_alpha_are_converted_on_output() {
    let image = pixels::image(4, 4, Format::Rgba8, |_, _, c| [200.0, 100.0, 50.0, 51.0][c]);
    let to_linear = KuwaharaOptions::new().alpha(Alpha::Premultiply).format(Format::Rgba32F);
    let linear = on_cpu(&image, &to_linear);
    assert_eq!(
        (linear.info().color(), linear.info().alpha()),
        (Color::Linear, Alpha::Premultiplied)
    );
    assert!((value_reader(&linear)(1, 1, 0) - 0.2 * srgb_to_light(200.0 / 255.0)).abs() < 1e-6);

    let back = KuwaharaOptions::new().for_file(oxel::FileFormat::Tga);
    assert_eq!(on_cpu(&linear, &back), image);
}

#[test]
fn the_largest_radius_matches_the_reference() {
    let image = scene([24, 20], Format::Rgba16, true, 3);
    for r in [32.0, 64.0] {
        let parameters = Parameters { r, levels: 2, wrap: [Wrap::Mirror; 2], ..DEFAULTS };
        let result = on_cpu(&image, &parameters.options());
        let psnr =
            psnr_against_reference(&result, &image, (Color::Linear, Alpha::Weighted), &parameters);
        assert!(psnr > 60.0, "{r}: {psnr}");
    }
}
