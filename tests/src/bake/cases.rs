//! Small inputs whose right values a reader can work out.

use oxel::{
    Alpha, Color, Device, Filter, Format, Image, ImageInfo, Layers, MipOptions, Normal, Wrap,
};
use oxel::{ResampleOptions, Size};
use oxel_tests::pixels;

use super::new;
use crate::support::{both_ways, numbers, texture};

on_every_back_end!(
    coverage_keeps_two_of_four_passing,
    bleeding_copies_the_most_opaque_neighbour_and_then_the_levels_below,
    normals_are_averaged_as_vectors,
    opposed_normals_point_up,
    an_odd_sides_middle_texel_bounds_both_of_its_neighbours,
    floats_past_a_formats_range_saturate,
    a_swizzle_moves_and_inverts_stored_values,
    flipping_turns_each_layer_and_no_channel,
    a_greatest_size_is_a_resize_first,
    each_level_gets_a_tint_of_its_own,
    options_that_cannot_be_met_are_refused,
);

/// The stored numbers of each level, which are the same from a row and from a column.
fn levels(
    device: &Device,
    format: Format,
    stored: &[impl Into<f64> + Copy + Sync],
    options: MipOptions,
) -> Vec<Vec<f64>> {
    let [row, column] =
        both_ways(format, stored).map(|image| numbers(&device.mip(&image, &options).unwrap()));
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
    let (plain, kept) = (alphas(new()), alphas(new().coverage(0.5)));
    assert_eq!((&plain[1], &kept[0]), (&vec![255.0, 100.0, 70.0, 30.0], &plain[0]));
    // The least scale that lets 100 pass is 127.5 / 99.5.
    assert_eq!(kept[1], [255.0, 128.0, 90.0, 38.0]);
    assert_eq!(kept[2], plain[2], "one of its two passes already");
}

fn bleeding_copies_the_most_opaque_neighbour_and_then_the_levels_below(device: &Device) {
    let (red, green, clear) = ([200, 0, 0, 255], [0, 90, 0, 5], [1, 2, 3, 0]);
    let mut stored = [clear; 16];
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
    let bled = colors(new());
    assert_eq!(bled[..4], [red, [200, 0, 0, 0], green, [0, 90, 0, 0]]);
    assert_eq!(bled[4..], [[196, 2, 0, 0]; 12], "the mean of the two, weighted by alpha");
    assert_eq!(colors(new().wrap(Wrap::Repeat, Wrap::Repeat))[15], [200, 0, 0, 0]);
    assert_eq!(colors(new().levels(1))[4..], [clear; 12]);
    assert_eq!(levels(device, Format::Rgba8, &clear, new().coverage(0.5)), [clear.map(f64::from)]);
}

fn normals_are_averaged_as_vectors(device: &Device) {
    let (xyz, three) = (|| new().normal(Normal::Xyz), [230, 128, 203, 10, 128, 230, 203, 30]);
    let made = levels(device, Format::Rgba8, &three, xyz());
    assert_eq!(made, [three.map(f64::from).to_vec(), vec![190.0, 190.0, 219.0, 20.0]]);
    assert_eq!(levels(device, Format::Rg8, &[230, 128, 128, 230], xyz())[1], [190.0, 190.0]);

    let no_blue = [230, 128, 0, 255, 128, 230, 0, 255];
    assert_eq!(
        levels(device, Format::Rgba8, &no_blue, xyz().format(Format::Rg8))[1],
        [190.0, 190.0]
    );
    for options in [new().normal(Normal::Xy), xyz().swizzle("rg1a".parse().unwrap())] {
        let made = levels(device, Format::Rgba8, &no_blue, options);
        assert_eq!((made[0][2], &made[1][..]), (203.0, &[190.0, 190.0, 219.0, 255.0][..]));
    }
    assert_eq!(
        levels(device, Format::Rgba8, &three, xyz().flip_green(true))[1],
        [190.0, 65.0, 219.0, 20.0]
    );
}

fn opposed_normals_point_up(device: &Device) {
    let xyz = || new().normal(Normal::Xyz);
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

fn an_odd_sides_middle_texel_bounds_both_of_its_neighbours(device: &Device) {
    let depths =
        |stored: &[f32], filter| levels(device, Format::R32F, stored, new().filter(filter));
    assert_eq!(depths(&[5.0, 4.0, 1.0, 3.0, 2.0], Filter::Min)[1..], [vec![1.0, 1.0], vec![1.0]]);
    assert_eq!(depths(&[5.0, 4.0, 1.0, 3.0, 9.0], Filter::Max)[1..], [vec![5.0, 9.0], vec![9.0]]);
    assert_eq!(depths(&[1.0, 2.0, 9.0, 9.0], Filter::Max)[1], [2.0, 9.0]);
    let unknown = pixels::image(2, 1, Format::R32F, |x, _, _| [f64::NAN, 1.0][x as usize]);
    assert_eq!(
        numbers(&device.mip(&unknown, &new().filter(Filter::Max)).unwrap())[1],
        [f64::INFINITY]
    );
    // Neither sRGB nor alpha plays a part.
    assert_eq!(
        levels(device, Format::Rgba8, &[9, 7, 5, 0, 8, 8, 8, 255], new().filter(Filter::Max))[1],
        [9.0, 8.0, 8.0, 255.0]
    );
}

fn floats_past_a_formats_range_saturate(device: &Device) {
    let image = pixels::image(2, 2, Format::R32F, |x, y, _| if x + y == 0 { 1e5 } else { 0.0 });
    let halves = numbers(&device.mip(&image, &new().format(Format::R16F)).unwrap());
    assert_eq!(halves, [vec![65504.0, 0.0, 0.0, 0.0], vec![24992.0]]);
    let shared = device.mip(&image, &new().format(Format::Rgb9E5)).unwrap();
    let first = |level| numbers(&(&shared.image(level, 0).unwrap()).into())[0][..4].to_vec();
    assert_eq!(
        [first(0), first(1)],
        [[65408.0, 65408.0, 65408.0, 1.0], [25024.0, 25024.0, 25024.0, 1.0]]
    );
}

fn a_swizzle_moves_and_inverts_stored_values(device: &Device) {
    let swizzled = |format, stored: &[u16], text: &str| {
        levels(device, format, stored, new().swizzle(text.parse().unwrap())).remove(0)
    };
    assert_eq!(swizzled(Format::Rgba8, &[10, 20, 30, 40], "A-r01"), [40.0, 245.0, 0.0, 255.0]);
    assert_eq!(swizzled(Format::R16, &[1000], "-r-g-ba"), [64535.0]);
    assert_eq!(swizzled(Format::R16, &[1000], "1,1,1,r"), [65535.0, 65535.0, 65535.0, 1000.0]);
    assert_eq!(swizzled(Format::Rg8, &[10, 20], "gr01"), [20.0, 10.0]);
    assert_eq!(swizzled(Format::Rg8, &[10, 20], "rrrg"), [10.0, 10.0, 10.0, 20.0]);
    for text in ["", "rgb", "rgbaa", "rgbx", "rgba-", "--rgba", "rgbé"] {
        assert!(text.parse::<oxel::Swizzle>().is_err(), "{text}");
    }

    let [image, _] = both_ways(Format::Rgba8, &[0, 20, 30, 255, 255, 20, 30, 255]);
    let chain = device.mip(&image, &new().format(Format::Bgra8)).unwrap();
    assert_eq!(
        (chain.levels().nth(1).unwrap().bytes, chain.info().color()),
        (&[30, 20, 188, 255][..], Color::Srgb)
    );
    assert_eq!(chain.image(0, 0).unwrap(), image);
    let mask =
        levels(device, Format::Rgba8, &[20, 1, 1, 0, 220, 1, 1, 255], new().format(Format::R8));
    assert_eq!(mask, [vec![20.0, 220.0], vec![120.0]], "one channel is data");
}

fn flipping_turns_each_layer_and_no_channel(device: &Device) {
    let [_, column] = both_ways(Format::Rg8, &[1, 10, 2, 20, 3, 30, 4, 40, 5, 50, 6, 60]);
    let chain = device.mip(&column, &new().layers(Layers::Array(2)).flip_y(true)).unwrap();
    assert_eq!(numbers(&chain)[0], [3, 30, 2, 20, 1, 10, 6, 60, 5, 50, 4, 40].map(f64::from));
    assert!(chain.info().is_bottom_up() && chain.stacked().unwrap().packed() == column.packed());
}

fn a_greatest_size_is_a_resize_first(device: &Device) {
    let image = texture(50, 20, 4);
    for (filter, alpha) in [(Filter::Box, Alpha::Weighted), (Filter::Kaiser, Alpha::Premultiply)] {
        let options = new().filter(filter).alpha(alpha);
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

fn each_level_gets_a_tint_of_its_own(device: &Device) {
    let tinted = |alpha| {
        levels(
            device,
            Format::Rgba8,
            [[41, 40, 40, 102]; 4].as_flattened(),
            new().alpha(alpha).tint_levels(true),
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

fn options_that_cannot_be_met_are_refused(device: &Device) {
    let xyz = || new().normal(Normal::Xyz);
    for (options, cause) in [
        (new().coverage(0.0), "over 0 and at most 1"),
        (new().coverage(f32::NAN), "over 0 and at most 1"),
        (new().coverage(0.5).alpha(Alpha::Premultiply), "straight alpha"),
        (new().bleed(true).format(Format::Rgb9E5), "which rgb9e5 lacks"),
        (new().max_size(0), "at least 1"),
        (xyz().color(Color::Srgb), "normals are linear"),
        (xyz().format(Format::R8), "two channels or more"),
        (new().filter(Filter::Min).max_size(4), "min and max take plain data"),
        (new().layers(Layers::Array(0)), "1 to 65536 layers"),
        (new().layers(Layers::Array(5)), "12 rows cannot be 5 layers"),
        (new().layers(Layers::Cube), "square, not 4x2"),
        (new().layers(Layers::Cube).flip_y(true), "cannot be flipped"),
    ] {
        let refusal = device.mip(&texture(4, 12, 1), &options).unwrap_err().to_string();
        assert!(refusal.contains(cause), "{refusal}");
    }
    let resample = |options| device.resample(&texture(4, 4, 1), &options).unwrap_err();
    for (refusal, cause) in [
        (device.mip(&pixels::noise(2, 2, Format::R16, 1), &xyz()).unwrap_err(), "no normal map"),
        (resample(ResampleOptions::resize(Size::Width(2), Filter::Min)), "mip chains only"),
        (
            resample(ResampleOptions::blur(1.0).format(Format::Bgra8)),
            "only a mip chain can be bgra8",
        ),
        (ImageInfo::new(1, 1, Format::Rgb9E5).unwrap_err(), "only a mip chain"),
        (Image::stack(&[texture(4, 4, 1), texture(4, 5, 1)]).unwrap_err(), "layer 1: it is 4x5"),
        (Image::stack(&[]).unwrap_err(), "1 to 65536 layers"),
    ] {
        assert!(refusal.to_string().contains(cause), "{refusal}");
    }
}
