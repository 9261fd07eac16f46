//! Small inputs whose expected values can be worked out by hand.

use oxel::{
    Alpha, Color, Device, Filter, Format, Image, ImageInfo, Layers, MipOptions, Normal, Wrap,
};
use oxel::{ResampleOptions, Size};
use oxel_reference::pixels;

use super::defaults;
use crate::support::{row_and_column, stored_values, texture};

on_every_back_end!(
    coverage_keeps_two_of_four_passing,
    bleeding_copies_the_most_opaque_neighbour_or_else_a_coarser_level,
    normals_are_averaged_as_vectors,
    opposite_normals_average_to_straight_up,
    min_and_max_count_the_middle_texel_of_an_odd_side_in_both_outputs,
    floats_outside_the_output_formats_range_saturate,
    a_swizzle_moves_and_inverts_stored_values,
    flip_y_flips_each_layer_and_changes_no_channel,
    max_size_equals_a_resize_before_the_mips,
    tint_levels_gives_each_level_a_different_tint,
    invalid_options_are_rejected,
);

/// Makes mips of `stored` as a row and as a column, checks that they agree, and returns each
/// level's stored values.
fn levels(
    device: &Device,
    format: Format,
    stored: &[impl Into<f64> + Copy + Sync],
    options: MipOptions,
) -> Vec<Vec<f64>> {
    let [row, column] = row_and_column(format, stored)
        .map(|image| stored_values(&device.mip(&image, &options).unwrap()));
    assert_eq!(row, column);
    row
}

fn coverage_keeps_two_of_four_passing(device: &Device) {
    let stored = [255, 255, 200, 0, 140, 0, 60, 0].map(|alpha| [9, 9, 9, alpha]);
    let alphas = |options| {
        let levels = levels(device, Format::Rgba8, stored.as_flattened(), options);
        Vec::from_iter(
            levels.iter().map(|level| Vec::from_iter(level.chunks(4).map(|texel| texel[3]))),
        )
    };
    let plain = alphas(defaults());
    let kept = alphas(defaults().coverage(0.5));
    assert_eq!((&plain[1], &kept[0]), (&vec![255.0, 100.0, 70.0, 30.0], &plain[0]));
    // The smallest scale that lets an alpha of 100 pass is 127.5 / 99.5.
    assert_eq!(kept[1], [255.0, 128.0, 90.0, 38.0]);
    assert_eq!(kept[2], plain[2], "one of its two passes already");
}

fn bleeding_copies_the_most_opaque_neighbour_or_else_a_coarser_level(device: &Device) {
    let red = [200, 0, 0, 255];
    let green = [0, 90, 0, 5];
    let transparent = [1, 2, 3, 0];
    let mut stored = [transparent; 16];
    (stored[0], stored[2]) = (red, green);
    let colors = |options: MipOptions| {
        let levels = levels(
            device,
            Format::Rgba8,
            stored.as_flattened(),
            options.color(Color::Linear).bleed(true),
        );
        Vec::from_iter(
            levels[0].chunks(4).map(|texel| [0, 1, 2, 3].map(|channel| texel[channel] as u8)),
        )
    };
    let bled = colors(defaults());
    assert_eq!(bled[..4], [red, [200, 0, 0, 0], green, [0, 90, 0, 0]]);
    assert_eq!(bled[4..], [[196, 2, 0, 0]; 12], "the mean of the two, weighted by alpha");
    assert_eq!(colors(defaults().wrap(Wrap::Repeat, Wrap::Repeat))[15], [200, 0, 0, 0]);
    assert_eq!(colors(defaults().levels(1))[4..], [transparent; 12]);
    assert_eq!(
        levels(device, Format::Rgba8, &transparent, defaults().coverage(0.5)),
        [transparent.map(f64::from)]
    );
}

fn normals_are_averaged_as_vectors(device: &Device) {
    let xyz = || defaults().normal(Normal::Xyz);
    let with_blue = [230, 128, 203, 10, 128, 230, 203, 30];
    let result = levels(device, Format::Rgba8, &with_blue, xyz());
    assert_eq!(result, [with_blue.map(f64::from).to_vec(), vec![190.0, 190.0, 219.0, 20.0]]);
    assert_eq!(levels(device, Format::Rg8, &[230, 128, 128, 230], xyz())[1], [190.0, 190.0]);

    let no_blue = [230, 128, 0, 255, 128, 230, 0, 255];
    assert_eq!(
        levels(device, Format::Rgba8, &no_blue, xyz().format(Format::Rg8))[1],
        [190.0, 190.0]
    );
    for options in [defaults().normal(Normal::Xy), xyz().swizzle("rg1a".parse().unwrap())] {
        let result = levels(device, Format::Rgba8, &no_blue, options);
        assert_eq!((result[0][2], &result[1][..]), (203.0, &[190.0, 190.0, 219.0, 255.0][..]));
    }
    assert_eq!(
        levels(device, Format::Rgba8, &with_blue, xyz().flip_green(true))[1],
        [190.0, 65.0, 219.0, 20.0]
    );
}

fn opposite_normals_average_to_straight_up(device: &Device) {
    let xyz = || defaults().normal(Normal::Xyz);
    for pair in [[255, 128, 128, 255, 0, 128, 128, 255], [230, 127, 203, 255, 25, 127, 52, 255]] {
        for filter in [Filter::Box, Filter::Kaiser] {
            assert_eq!(
                levels(device, Format::Rgba8, &pair, xyz().filter(filter))[1],
                [128.0, 128.0, 255.0, 255.0]
            );
        }
    }
    let floats = [1.0, 0.5, 0.5, 1.0, 0.0, 0.5, 0.5, 1.0];
    assert_eq!(levels(device, Format::Rgba32F, &floats, xyz())[1], [0.5, 0.5, 1.0, 1.0]);
}

fn min_and_max_count_the_middle_texel_of_an_odd_side_in_both_outputs(device: &Device) {
    let depths =
        |stored: &[f32], filter| levels(device, Format::R32F, stored, defaults().filter(filter));
    assert_eq!(depths(&[5.0, 4.0, 1.0, 3.0, 2.0], Filter::Min)[1..], [vec![1.0, 1.0], vec![1.0]]);
    assert_eq!(depths(&[5.0, 4.0, 1.0, 3.0, 9.0], Filter::Max)[1..], [vec![5.0, 9.0], vec![9.0]]);
    assert_eq!(depths(&[1.0, 2.0, 9.0, 9.0], Filter::Max)[1], [2.0, 9.0]);
    let with_nan = pixels::image(2, 1, Format::R32F, |x, _, _| [f64::NAN, 1.0][x as usize]);
    assert_eq!(
        stored_values(&device.mip(&with_nan, &defaults().filter(Filter::Max)).unwrap())[1],
        [f64::INFINITY]
    );
    // Min and max ignore both sRGB and alpha.
    assert_eq!(
        levels(device, Format::Rgba8, &[9, 7, 5, 0, 8, 8, 8, 255], defaults().filter(Filter::Max))
            [1],
        [9.0, 8.0, 8.0, 255.0]
    );
}

fn floats_outside_the_output_formats_range_saturate(device: &Device) {
    let image = pixels::image(2, 2, Format::R32F, |x, y, _| if x + y == 0 { 1e5 } else { 0.0 });
    let half_floats = stored_values(&device.mip(&image, &defaults().format(Format::R16F)).unwrap());
    assert_eq!(half_floats, [vec![65504.0, 0.0, 0.0, 0.0], vec![24992.0]]);
    let shared_exponent = device.mip(&image, &defaults().format(Format::Rgb9E5)).unwrap();
    let first =
        |level| stored_values(&(&shared_exponent.image(level, 0).unwrap()).into())[0][..4].to_vec();
    assert_eq!(
        [first(0), first(1)],
        [[65408.0, 65408.0, 65408.0, 1.0], [25024.0, 25024.0, 25024.0, 1.0]]
    );
}

fn a_swizzle_moves_and_inverts_stored_values(device: &Device) {
    let swizzled = |format, stored: &[u16], text: &str| {
        levels(device, format, stored, defaults().swizzle(text.parse().unwrap())).remove(0)
    };
    assert_eq!(swizzled(Format::Rgba8, &[10, 20, 30, 40], "A-r01"), [40.0, 245.0, 0.0, 255.0]);
    assert_eq!(swizzled(Format::R16, &[1000], "-r-g-ba"), [64535.0]);
    assert_eq!(swizzled(Format::R16, &[1000], "1,1,1,r"), [65535.0, 65535.0, 65535.0, 1000.0]);
    assert_eq!(swizzled(Format::Rg8, &[10, 20], "gr01"), [20.0, 10.0]);
    assert_eq!(swizzled(Format::Rg8, &[10, 20], "rrrg"), [10.0, 10.0, 10.0, 20.0]);
    for text in ["", "rgb", "rgbaa", "rgbx", "rgba-", "--rgba", "rgbé"] {
        assert!(text.parse::<oxel::Swizzle>().is_err(), "{text}");
    }

    let [image, _] = row_and_column(Format::Rgba8, &[0, 20, 30, 255, 255, 20, 30, 255]);
    let chain = device.mip(&image, &defaults().format(Format::Bgra8)).unwrap();
    assert_eq!(
        (chain.levels().nth(1).unwrap().bytes, chain.info().color()),
        (&[30, 20, 188, 255][..], Color::Srgb)
    );
    assert_eq!(chain.image(0, 0).unwrap(), image);
    let mask = levels(
        device,
        Format::Rgba8,
        &[20, 1, 1, 0, 220, 1, 1, 255],
        defaults().format(Format::R8),
    );
    assert_eq!(mask, [vec![20.0, 220.0], vec![120.0]], "one channel is data");
}

fn flip_y_flips_each_layer_and_changes_no_channel(device: &Device) {
    let [_, column] = row_and_column(Format::Rg8, &[1, 10, 2, 20, 3, 30, 4, 40, 5, 50, 6, 60]);
    let chain = device.mip(&column, &defaults().layers(Layers::Array(2)).flip_y(true)).unwrap();
    assert_eq!(stored_values(&chain)[0], [3, 30, 2, 20, 1, 10, 6, 60, 5, 50, 4, 40].map(f64::from));
    assert!(chain.info().is_bottom_up() && chain.stacked().unwrap().packed() == column.packed());
}

fn max_size_equals_a_resize_before_the_mips(device: &Device) {
    let image = texture(50, 20, 4);
    for (filter, alpha) in [(Filter::Box, Alpha::Weighted), (Filter::Kaiser, Alpha::Premultiply)] {
        let options = defaults().filter(filter).alpha(alpha);
        let small = Device::cpu()
            .resample(&image, &ResampleOptions::resize(Size::Exact(16, 6), filter))
            .unwrap();
        assert_eq!(
            device.mip(&image, &options.clone().max_size(16)).unwrap(),
            super::on_cpu(&small, &options)
        );
        assert_eq!(
            device.mip(&image, &options.clone().max_size(50)).unwrap(),
            super::on_cpu(&image, &options)
        );
    }
}

fn tint_levels_gives_each_level_a_different_tint(device: &Device) {
    let tinted = |alpha| {
        levels(
            device,
            Format::Rgba8,
            [[41, 40, 40, 102]; 4].as_flattened(),
            defaults().alpha(alpha).tint_levels(true),
        )
    };
    let firsts = Vec::from_iter(tinted(Alpha::Weighted).iter().map(|level| level[..4].to_vec()));
    assert_eq!(
        (&firsts[0][..], &firsts[1][1..], &firsts[2][3..]),
        (&[148.0, 20.0, 20.0, 102.0][..], &[122.0, 20.0, 102.0][..], &[102.0][..])
    );
    assert!(firsts[2][2] > 140.0 && firsts[2][0] < 50.0, "{firsts:?}");
    assert!((tinted(Alpha::Premultiplied)[0][0] - 71.5).abs() <= 0.5);
}

fn invalid_options_are_rejected(device: &Device) {
    let xyz = || defaults().normal(Normal::Xyz);
    for (options, cause) in [
        (defaults().coverage(0.0), "above 0 and at most 1"),
        (defaults().coverage(f32::NAN), "above 0 and at most 1"),
        (defaults().coverage(0.5).alpha(Alpha::Premultiply), "straight alpha"),
        (defaults().bleed(true).format(Format::Rgb9E5), "which rgb9e5 lacks"),
        (defaults().max_size(0), "at least 1"),
        (xyz().color(Color::Srgb), "normals are linear"),
        (xyz().format(Format::R8), "two or more channels"),
        (defaults().filter(Filter::Min).max_size(4), "min and max take plain data"),
        (defaults().layers(Layers::Array(0)), "1 to 65536 layers"),
        (defaults().layers(Layers::Array(5)), "12 rows cannot be 5 layers"),
        (defaults().layers(Layers::Cube), "square, not 4x2"),
        (defaults().layers(Layers::Cube).flip_y(true), "cannot be flipped"),
    ] {
        let error = device.mip(&texture(4, 12, 1), &options).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    let resample = |options| device.resample(&texture(4, 4, 1), &options).unwrap_err();
    for (error, cause) in [
        (
            device.mip(&pixels::noise(2, 2, Format::R16, 1), &xyz()).unwrap_err(),
            "cannot be a normal map",
        ),
        (resample(ResampleOptions::resize(Size::Width(2), Filter::Min)), "mip chains only"),
        (
            resample(ResampleOptions::blur(1.0).format(Format::Bgra8)),
            "only a mip chain can be bgra8",
        ),
        (ImageInfo::new(1, 1, Format::Rgb9E5).unwrap_err(), "only a mip chain"),
        (Image::stack(&[texture(4, 4, 1), texture(4, 5, 1)]).unwrap_err(), "layer 1: it is 4x5"),
        (Image::stack(&[]).unwrap_err(), "1 to 65536 layers"),
    ] {
        assert!(error.to_string().contains(cause), "{error}");
    }
}
