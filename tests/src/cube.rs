//! Mip levels of cube maps, which are filtered across the edges of their faces.

use oxel::{
    Alpha, Chain, Color, Device, Filter, Fit, Format, Image, Layers, MipOptions, Round, Wrap,
};
use oxel_reference::pixels::{self, FORMATS};
use oxel_reference::reference::cube::{steps, texels_at};
use oxel_reference::reference::env::Shape;
use oxel_reference::reference::resample::Exact;
use proptest::prelude::any;
use proptest::sample::select;

use crate::command::Folder;
use crate::support::{ALPHAS, COLORS, for_cases, stored_values};

on_every_back_end!(
    levels_match_the_reference,
    resizing_matches_the_reference,
    a_constant_cube_stays_constant,
    a_texel_in_a_corner_reaches_three_faces_and_keeps_its_weight,
    nan_spreads_as_far_as_the_filter_and_no_further,
    a_sharp_filter_makes_no_light_negative,
);

const CROSSING: [Filter; 5] = {
    use Filter::*;
    [Triangle, Mitchell, CatmullRom, Lanczos3, Kaiser]
};

fn cube() -> MipOptions {
    MipOptions::new().layers(Layers::Cube)
}

/// Makes the chain, and checks that the CPU makes the same bytes.
fn mip(device: &Device, faces: &Image, options: &MipOptions) -> Chain {
    let chain = device.mip(faces, options).unwrap();
    assert_eq!(chain, Device::cpu().mip(faces, options).unwrap());
    chain
}

fn levels_match_the_reference(device: &Device) {
    let shape = (1..=21_u32, select(&[Layers::Cube, Layers::CubeArray(2)]), any::<bool>());
    let formats = (select(&FORMATS), select(&FORMATS), select(&COLORS), select(&ALPHAS));
    let cases = (shape, formats, select(&CROSSING), any::<u64>());
    for_cases(40, cases, |((side, layers, up), (from, to, color, alpha), filter, seed)| {
        let faces = pixels::patchy(side, side * layers.count(), from, seed);
        let options = MipOptions::new().layers(layers).filter(filter).color(color).alpha(alpha);
        let options = options.format(to).round(if up { Round::Up } else { Round::Down });
        Exact::new(&faces, color).check_cubes(&mip(device, &faces, &options), filter, alpha);
    });
    for (side, format) in [(64, Format::Rgba8), (45, Format::Rgba16F), (32, Format::Rgba32F)] {
        let faces = pixels::patchy(side, 6 * side, format, 5);
        let chain = mip(device, &faces, &cube().wrap(Wrap::Repeat, Wrap::Mirror));
        let exact = Exact::new(&faces, faces.info().color());
        exact.check_cubes(&chain, Filter::Triangle, Alpha::Weighted);
    }
}

fn resizing_matches_the_reference(device: &Device) {
    for (side, to, format, filter) in [
        (40, 17, Format::Rgba8, Filter::Triangle),
        (31, 16, Format::Rgba16F, Filter::Lanczos3),
        (23, 9, Format::Rg16, Filter::Mitchell),
        (50, 2, Format::Rgba32F, Filter::Triangle),
        (13, 1, Format::R32F, Filter::Kaiser),
    ] {
        let faces = pixels::patchy(side, 6 * side, format, 3);
        let chain = mip(device, &faces, &cube().filter(filter).max_size(to).levels(1));
        let exact = Exact::new(&faces, faces.info().color()).resize_cubes(to, filter);
        exact.check(&chain.stacked().unwrap(), Alpha::Weighted);
    }
}

#[test]
fn enlarging_to_whole_blocks_reads_the_next_face() {
    let faces = pixels::image(7, 42, Format::R8, |_, y, _| if y < 7 { 255.0 } else { 0.0 });
    let chain = Device::cpu().mip(&faces, &cube().format(Format::Bc4).fit(Fit::Resize)).unwrap();
    // +X lies to the right of +Z. The last column's centre is 1/16 of a source texel past the last
    // source texel's.
    assert_eq!(chain.image(0, 4).unwrap().packed()[24..32], [0, 0, 0, 0, 0, 0, 0, 16]);
}

fn a_constant_cube_stays_constant(device: &Device) {
    for (format, value, options) in [
        (Format::Rgba8, 201.0, cube()),
        (Format::Rgba16, 54321.0, cube().filter(Filter::Kaiser)),
        (Format::R16, 65534.0, cube().max_size(1)),
        (Format::Rgba16F, 1.0, cube().filter(Filter::Lanczos3)),
        (Format::Rgba32F, 1.0, cube()),
    ] {
        let chain = mip(device, &pixels::image(27, 162, format, |_, _, _| value), &options);
        assert!(stored_values(&chain).concat().iter().all(|&each| each == value), "{format}");
    }
}

fn a_texel_in_a_corner_reaches_three_faces_and_keeps_its_weight(device: &Device) {
    // The top left of +Z touches the top right of −X and the bottom left of +Y.
    let faces = pixels::image(8, 48, Format::R32F, |x, y, _| 192.0 * f64::from((x, y) == (0, 32)));
    let levels = stored_values(&mip(device, &faces, &cube()));
    let lit = levels[1].iter().copied().enumerate().filter(|texel| texel.1 != 0.0);
    assert_eq!(Vec::from_iter(lit), [(16 + 3, 10.0), (32 + 12, 10.0), (64, 28.0)]);
    for (level, values) in (0..).zip(levels) {
        let total = values.iter().sum::<f64>() * 4_f64.powi(level);
        assert!((total - 192.0).abs() < 1e-4, "{total} on level {level}");
    }
}

fn nan_spreads_as_far_as_the_filter_and_no_further(device: &Device) {
    // In memory, the last row of +X is next to the first row of −X. On the cube it is next to −Y.
    let value = |x, y, _| if (x, y) == (3, 7) { f64::NAN } else { 1.0 };
    let levels = stored_values(&mip(device, &pixels::image(8, 48, Format::R32F, value), &cube()));
    let spread = Vec::from_iter((0..96).filter(|&index| levels[1][index].is_nan()));
    assert_eq!(spread, [13, 14, 48 + 7, 48 + 11]);
}

fn a_sharp_filter_makes_no_light_negative(device: &Device) {
    for format in [Format::Rgba16F, Format::Rgba32F] {
        let faces = pixels::image(32, 192, format, |x, y, channel| match (x, y, channel) {
            (_, _, 3) => 1.0,
            (0, 3, _) | (15, 32, _) | (16, 80, _) => 20000.0,
            _ => 1.0,
        });
        for options in [cube(), cube().max_size(20)] {
            let options = options.filter(Filter::Lanczos3).alpha(Alpha::Premultiplied);
            let values = stored_values(&mip(device, &faces, &options)).concat();
            assert_eq!(values.into_iter().fold(f64::MAX, f64::min), 0.0, "{format}");
        }
    }
}

/// Neighbouring texels of a small level are far apart, so a smooth sky steps between them too.
#[test]
fn the_step_across_an_edge_is_only_the_gradient_of_the_sky() {
    let red = |side: u32, x, y| 127.5 * (1.0 + Shape(side, 6 * side).centre(x, y)[0]);
    let color = |x, y, channel| if channel == 0 { red(64, x, y) } else { 255.0 };
    let faces = pixels::image(64, 384, Format::Rgba8, color);
    let levels = stored_values(&Device::cpu().mip(&faces, &cube()).unwrap());
    for (side, values) in [64, 32, 16, 8, 4, 2].into_iter().zip(levels) {
        let [across, inside] = steps(side as usize, |texel| values[4 * texel]);
        let [gradient, _] =
            steps(side as usize, |texel| red(side, texel as u32 % side, texel as u32 / side));
        assert!((across - gradient).abs() < 0.1 * gradient, "{across} for {gradient} at {side}");
        assert!(across < inside || side == 2, "{across} beside {inside} at {side}");
    }
}

#[test]
fn a_light_beside_an_edge_spreads_as_it_does_inside_a_face() {
    let level_3 = |light: u32, options: &MipOptions| {
        let faces =
            pixels::image(64, 384, Format::R32F, |x, y, _| f64::from((x, y) == (light, 28)));
        stored_values(&Device::cpu().mip(&faces, options).unwrap()).remove(3)
    };
    let around = |values: Vec<f64>, x: i64| [x, x + 1].map(|x| values[texels_at(8, 0, [x, 3])[0]]);
    let inside = around(level_3(31, &cube()), 3);
    assert!(inside[1] > 0.7 * inside[0], "{inside:?}");
    assert_eq!(around(level_3(63, &cube()), 7), inside);
    assert_eq!(around(level_3(63, &cube().filter(Filter::Box)), 7), [1.0 / 64.0, 0.0]);
}

#[test]
fn filters_that_pass_no_edge_treat_a_cube_as_an_array() {
    let faces = pixels::patchy(11, 66, Format::Rgba8, 4);
    for filter in [Filter::Box, Filter::Nearest, Filter::Min, Filter::Max] {
        let [cube, array] = [Layers::Cube, Layers::Array(6)].map(|layers| {
            Device::cpu().mip(&faces, &MipOptions::new().layers(layers).filter(filter)).unwrap()
        });
        assert!(cube.levels().eq(array.levels()), "{filter:?}");
    }
}

#[test]
fn the_command_filters_any_cube_across_its_edges_unless_asked_for_the_box() {
    let folder = Folder::new();
    let faces = Vec::from_iter((0..6).map(|face| pixels::noise(8, 8, Format::Rgba32F, face)));
    for (face, image) in faces.iter().enumerate() {
        image.save(folder.path(&format!("{face}.tif"))).unwrap();
    }
    let faces = Image::stack(&faces).unwrap();
    folder.succeed(
        "mip 0.tif 1.tif 2.tif 3.tif 4.tif 5.tif --cube --format rgba32f --levels 1 -o a.dds",
    );
    for (flags, filter) in [
        ("", Filter::Triangle),
        (" --filter auto", Filter::Triangle),
        (" --filter box", Filter::Box),
    ] {
        folder.succeed(&format!("mip a.dds -o b.ktx2{flags}"));
        let options = cube().filter(filter).color(Color::Linear);
        assert_eq!(folder.chain("b.ktx2"), Device::cpu().mip(&faces, &options).unwrap(), "{flags}");
    }
}
