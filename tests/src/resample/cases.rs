//! Resampling inputs whose expected values can be worked out by hand, on every back end.

use oxel::{Alpha, Color, Device, Filter, Format, Image, MipOptions, ResampleOptions, Size, Wrap};
use oxel_reference::pixels::{self, layout};

use super::{FILTERS, WRAPS};
use crate::support::{row_and_column, stored_values};

on_every_back_end!(
    shrinking_widens_the_filter,
    negative_lobes_do_not_change_the_colour_at_an_alpha_edge,
    nearest_handles_a_centre_exactly_between_two_texels,
    overshoot_is_clamped_only_at_the_end_and_floats_keep_it,
    a_wide_blur_is_not_truncated,
    a_blur_can_be_wider_than_the_image,
    a_sigma_of_zero_changes_nothing,
    a_kernel_is_correlated_from_its_anchor,
    a_kernel_wraps_around_a_short_image_many_times,
    decimating_halves_the_size,
    kernel_gain_applies_to_colour_and_not_to_alpha,
    an_edge_detector_gives_an_opaque_image,
    colour_converts_between_transfer_functions,
    the_colour_of_transparent_texels_never_shows,
    nan_spreads_as_far_as_the_filter_and_no_further,
    very_long_filters_keep_16_bit_precision,
    a_column_of_two_million_is_convolved,
    a_column_of_two_million_becomes_a_row_and_back,
    lanczos_mips_follow_the_wrap_mode,
    each_axis_has_its_own_wrap_mode,
    a_pyramid_has_five_levels_each_computed_from_unrounded_values,
);

fn stored(image: &Image) -> Vec<f64> {
    let channel_type = layout(image.info().format()).0;
    let bytes = image.packed();
    (0..bytes.len() / channel_type.bytes()).map(|index| channel_type.get(&bytes, index)).collect()
}

/// Resamples `pixels` as a row and as a column, checks that they agree, and returns the stored
/// values. `options` receives the axis that the pixels lie along: 0 for x, 1 for y.
fn resample_line(
    device: &Device,
    format: Format,
    pixels: &[impl Into<f64> + Copy + Sync],
    options: impl Fn(usize) -> ResampleOptions,
) -> Vec<f64> {
    let images = row_and_column(format, pixels);
    let [row, column] = [0, 1].map(|axis| device.resample(&images[axis], &options(axis)).unwrap());
    assert_eq!(row.packed(), column.packed());
    stored(&row)
}

fn resize(length: u32, filter: Filter) -> impl Fn(usize) -> ResampleOptions {
    move |axis| {
        ResampleOptions::resize([Size::Exact(length, 1), Size::Exact(1, length)][axis], filter)
            .color(Color::Linear)
    }
}

fn convolve(kernel: &[f64]) -> impl Fn(usize) -> ResampleOptions {
    move |axis| {
        let kernels = [kernel, &[1.0]];
        ResampleOptions::convolve(kernels[axis], kernels[1 - axis]).color(Color::Linear)
    }
}

fn shrinking_widens_the_filter(device: &Device) {
    let stripes = [0, 240, 0].repeat(4);
    assert_eq!(resample_line(device, Format::R8, &stripes, resize(4, Filter::Lanczos3)), [80.0; 4]);
}

fn negative_lobes_do_not_change_the_colour_at_an_alpha_edge(device: &Device) {
    let edge = [[0; 4].repeat(4), [200, 200, 200, 255].repeat(4)].concat();
    let small = resample_line(device, Format::Rgba8, &edge, resize(4, Filter::Lanczos3));
    assert_eq!(small, [0.0, 14.0, 241.0, 255.0].map(|alpha| [200.0, 200.0, 200.0, alpha]).concat());
}

fn nearest_handles_a_centre_exactly_between_two_texels(device: &Device) {
    let ramp = Vec::from_iter(0..26);
    let picked = [1, 3, 5, 8, 10, 13, 15, 17, 20, 22, 24].map(f64::from);
    assert_eq!(resample_line(device, Format::R8, &ramp, resize(11, Filter::Nearest)), picked);
}

fn overshoot_is_clamped_only_at_the_end_and_floats_keep_it(device: &Device) {
    // The first pass overshoots, and the second brings that back into range.
    let dot = pixels::image(3, 3, Format::R8, |x, y, _| if (x, y) == (1, 1) { 200.0 } else { 0.0 });
    for (x, y) in [([-1.0, 3.0, -1.0], [0.0, -0.25, 0.0]), ([0.0, -0.25, 0.0], [-1.0, 3.0, -1.0])] {
        let options = ResampleOptions::convolve(&x, &y);
        assert_eq!(stored(&device.resample(&dot, &options).unwrap()).iter().sum::<f64>(), 100.0);
    }
    let sharpen = || convolve(&[-1.0, 3.0, -1.0]);
    assert_eq!(resample_line(device, Format::R8, &[0, 200, 0], sharpen()), [0.0, 255.0, 0.0]);
    assert_eq!(
        resample_line(device, Format::R16F, &[0, 200, 0], sharpen()),
        [-200.0, 600.0, -200.0]
    );
}

fn a_wide_blur_is_not_truncated(device: &Device) {
    let impulse = Vec::from_iter((0..201).map(|x| x == 100));
    let blurred = resample_line(device, Format::R32F, &impulse, |_| ResampleOptions::blur(20.0));
    assert!((blurred[100] - 0.0200).abs() <= 0.0001, "{}", blurred[100]);
    assert!((blurred.iter().sum::<f64>() - 1.0).abs() < 1e-6);
}

fn a_blur_can_be_wider_than_the_image(device: &Device) {
    for sigma in [100.0, 500.0, 1e5] {
        assert_eq!(
            resample_line(device, Format::R8, &[0, 255], |_| ResampleOptions::blur(sigma)),
            [127.0, 128.0]
        );
    }
}

fn a_sigma_of_zero_changes_nothing(device: &Device) {
    for format in pixels::FORMATS {
        let image = pixels::patchy(30, 20, format, 5);
        for color in [Color::Srgb, Color::Linear, Color::Gamma(2.2)] {
            let same = device.resample(&image, &ResampleOptions::blur(0.0).color(color)).unwrap();
            assert_eq!(same.packed(), image.packed(), "{format} {color}");
        }
    }
}

fn a_kernel_is_correlated_from_its_anchor(device: &Device) {
    let with = |kernel| resample_line(device, Format::R8, &[0, 0, 0, 10, 0, 0], convolve(kernel));
    assert_eq!(with(&[1.0, 2.0, 3.0]), [0.0, 0.0, 30.0, 20.0, 10.0, 0.0]);
    assert_eq!(with(&[1.0, 2.0, 3.0, 4.0]), [0.0, 40.0, 30.0, 20.0, 10.0, 0.0]);
    assert_eq!(with(&[0.0, 0.0, 0.0, 0.0, 1.0]), [0.0, 10.0, 0.0, 0.0, 0.0, 0.0]);
    assert_eq!(with(&[0.0]), [0.0; 6]);
}

fn a_kernel_wraps_around_a_short_image_many_times(device: &Device) {
    // The two non-zero taps are 1001 texels to the left and 1001 to the right.
    let kernel = [&[1.0][..], &[0.0; 2001], &[10.0]].concat();
    let expected = [[31, 31, 31], [32, 13, 21], [12, 13, 23], [22, 31, 22]];
    for (wrap, expected) in WRAPS.into_iter().zip(expected) {
        let found = resample_line(device, Format::R8, &[1, 2, 3], |axis| {
            convolve(&kernel)(axis).wrap(wrap, wrap)
        });
        assert_eq!(found, expected.map(f64::from), "{wrap:?}");
    }
}

fn decimating_halves_the_size(device: &Device) {
    let with = |kernel: &[f64]| {
        resample_line(device, Format::R8, &[8, 16, 32, 64, 128], |_| {
            ResampleOptions::decimate(kernel, kernel)
        })
    };
    assert_eq!(with(&[0.5, 0.5]), [12.0, 48.0]);
    assert_eq!(with(&[0.25, 0.5, 0.25]), [10.0, 36.0]);
}

fn kernel_gain_applies_to_colour_and_not_to_alpha(device: &Device) {
    let pixels = [[10, 20, 30, 100], [99, 99, 99, 0]].concat();
    let doubled = resample_line(device, Format::Rgba8, &pixels, convolve(&[1.0, 1.0]));
    assert_eq!(doubled, [20.0, 40.0, 60.0, 50.0, 198.0, 198.0, 198.0, 0.0]);
    let data =
        resample_line(device, Format::Rgba8, &pixels, |axis| convolve(&[1.0, 1.0])(axis).data());
    assert_eq!(data[..4], [109.0, 119.0, 129.0, 100.0]);
}

fn an_edge_detector_gives_an_opaque_image(device: &Device) {
    let pixels = [[99, 99, 99, 0], [10, 10, 10, 255], [40, 50, 5, 255]].concat();
    let edges = resample_line(device, Format::Rgba8, &pixels, convolve(&[-1.0, 0.0, 1.0]));
    assert_eq!(
        edges,
        [[10, 10, 10, 255], [40, 50, 5, 255], [30, 40, 0, 255]]
            .as_flattened()
            .iter()
            .map(|&integer| f64::from(integer))
            .collect::<Vec<_>>()
    );
}

fn colour_converts_between_transfer_functions(device: &Device) {
    use Color::*;
    // With a gamma of 2.2, a linear value of 0.5 is encoded as 255 × 0.5^(1 / 2.2) = 186.08.
    let cases = [
        (Srgb, None, 188),
        (Gamma(2.2), None, 186),
        (Srgb, Some(Gamma(2.0)), 180),
        (Linear, Some(Srgb), 188),
    ];
    for (color, output, expected) in cases {
        let options = |axis| {
            resize(1, Filter::Triangle)(axis).color(color).output_color(output.unwrap_or(color))
        };
        assert_eq!(resample_line(device, Format::R8, &[0, 255], options), [f64::from(expected)]);
        let mip =
            MipOptions::new().format(Format::R8).color(color).output_color(output.unwrap_or(color));
        let chain = device.mip(&row_and_column(Format::R8, &[0, 255])[0], &mip).unwrap();
        assert_eq!(stored_values(&chain)[1], [f64::from(expected)]);
    }
}

fn the_colour_of_transparent_texels_never_shows(device: &Device) {
    let cases = [(Format::Rgba8, 255.0), (Format::Rgba16, 65535.0)];
    let floats = [1.0, 1e6, 1e38, f64::INFINITY, f64::NAN].map(|hidden| (Format::Rgba32F, hidden));
    for (format, hidden) in cases.into_iter().chain(floats) {
        let one = layout(format).0.one();
        let image = pixels::image(64, 64, format, |x, y, channel| {
            if (x, y) == (20, 33) {
                [one, 0.0, 0.0, one][channel]
            } else {
                [0.0, hidden, 0.0, 0.0][channel]
            }
        });
        let options = MipOptions::new().filter(Filter::Mitchell).color(Color::Linear);
        let levels = stored_values(&device.mip(&image, &options).unwrap());
        let blurred = stored(&device.resample(&image, &ResampleOptions::blur(30.0)).unwrap());
        let reached = levels[4..].iter().chain([&blurred]).flat_map(|level| level.chunks(4));
        // The red texel contributes to all of the last two levels, and to all of the blurred image.
        for texel in reached.skip(16) {
            assert!(
                (texel[0] - one).abs() < 1e-6 && texel[1..3] == [0.0; 2],
                "{hidden}: {texel:?}"
            );
        }
    }
}

fn nan_spreads_as_far_as_the_filter_and_no_further(device: &Device) {
    let with_zero_tap = [1.0, 0.0, 1.0];
    let cases: [(_, &[usize]); 7] = [
        (ResampleOptions::convolve(&with_zero_tap, &with_zero_tap), &[149, 151]),
        (ResampleOptions::blur(1.0), &Vec::from_iter(146..=154)),
        (ResampleOptions::blur(2.0), &Vec::from_iter(142..=158)),
        (ResampleOptions::blur(15.0), &Vec::from_iter(90..=210)),
        (ResampleOptions::resize(Size::Width(150), Filter::Lanczos3), &[72, 73, 74, 75, 76, 77]),
        (ResampleOptions::resize(Size::Width(150), Filter::Box), &[75]),
        (ResampleOptions::resize(Size::Width(200), Filter::Triangle), &[99, 100]),
    ];
    for non_finite in [f64::NAN, f64::INFINITY] {
        let image = pixels::image(300, 300, Format::Rgba32F, |x, y, channel| {
            if (x, y, channel) == (150, 150, 1) { non_finite } else { 0.5 }
        });
        for (options, reach) in &cases {
            let result = device.resample(&image, options).unwrap();
            let width = result.info().width() as usize;
            for (index, value) in stored(&result).into_iter().enumerate() {
                let (x, y) = (index / 4 % width, index / 4 / width);
                let reached = index % 4 == 1 && reach.contains(&x) && reach.contains(&y);
                assert_eq!(!value.is_finite(), reached, "{non_finite} at {x},{y} by {options:?}");
            }
        }
    }
}

fn very_long_filters_keep_16_bit_precision(device: &Device) {
    for (filter, length) in [(Filter::Box, 97), (Filter::Box, 100_003), (Filter::Lanczos3, 30_011)]
    {
        for integer in [1, 32769, 43691, 65534] {
            assert_eq!(
                resample_line(device, Format::R16, &vec![integer; length], resize(1, filter)),
                [f64::from(integer)]
            );
        }
    }
}

const TALL: u32 = 2_200_000;

fn a_column_of_two_million_is_convolved(device: &Device) {
    let column = pixels::image(1, TALL, Format::R32F, |_, y, _| f64::from(y % 251));
    let result = device.resample(&column, &ResampleOptions::convolve(&[1.0], &[0.25, 0.5, 0.25]));
    assert_eq!(stored(&result.unwrap())[TALL as usize - 3..], [233.0, 234.0, 234.75]);
}

fn a_column_of_two_million_becomes_a_row_and_back(device: &Device) {
    for (from, to) in [([1, TALL], [TALL, 1]), ([TALL, 1], [1, TALL])] {
        let image =
            pixels::image(
                from[0],
                from[1],
                Format::R8,
                |x, y, _| if x + y < TALL / 2 { 0.0 } else { 200.0 },
            );
        let options = ResampleOptions::resize(Size::Exact(to[0], to[1]), Filter::Triangle);
        assert!(*device.resample(&image, &options).unwrap().packed() == vec![100; TALL as usize]);
    }
}

fn lanczos() -> MipOptions {
    MipOptions::new().filter(Filter::Lanczos3)
}

fn lanczos_mips_follow_the_wrap_mode(device: &Device) {
    let cases = [
        (Wrap::Repeat, [145, 94, 98, 114]),
        (Wrap::Clamp, [150, 92, 102, 100]),
        (Wrap::Mirror, [158, 90, 102, 100]),
    ];
    for (wrap, expected) in cases {
        for image in row_and_column(Format::R8, &[200, 100, 100, 100, 100, 100, 100, 100]) {
            let chain = device.mip(&image, &lanczos().wrap(wrap, wrap)).unwrap();
            assert_eq!(stored_values(&chain)[1], expected.map(f64::from), "{wrap:?}");
        }
    }
}

fn each_axis_has_its_own_wrap_mode(device: &Device) {
    let image = pixels::image(8, 8, Format::R8, |x, y, _| if x + y == 0 { 250.0 } else { 100.0 });
    let level =
        &stored_values(&device.mip(&image, &lanczos().wrap(Wrap::Repeat, Wrap::Clamp)).unwrap())[1];
    assert_eq!((level[3], level[12]), (110.0, 100.0));
}

fn a_pyramid_has_five_levels_each_computed_from_unrounded_values(device: &Device) {
    let image = pixels::noise(70, 37, Format::Rgba8, 1);
    for filter in FILTERS {
        let options =
            MipOptions::pyramid().filter(filter).color(Color::Linear).alpha(Alpha::Independent);
        let [bytes, floats] = [Format::Rgba8, Format::Rgba32F]
            .map(|format| device.mip(&image, &options.clone().format(format)).unwrap());
        let sizes = Vec::from_iter(bytes.levels().map(|level| (level.width, level.height)));
        assert_eq!(sizes, [(70, 37), (35, 18), (17, 9), (8, 4), (4, 2)]);
        for (integer, value) in
            stored_values(&bytes).concat().into_iter().zip(stored_values(&floats).concat())
        {
            assert!((integer - 255.0 * value.clamp(0.0, 1.0)).abs() < 0.501, "{filter:?}");
        }
    }
}
