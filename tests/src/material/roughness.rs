//! Roughness from a normal map.

use oxel::{Channel, Color, Device, Filter, Fit, Format, Image, Layers, MipOptions};
use oxel_reference::pixels;
use oxel_reference::reference::bake::values;
use oxel_reference::reference::material::{Vector, hemisphere, mean, specular, unit, widened};

use super::{bumps, save_rgb, texels};
use crate::command::Folder;

on_every_back_end!(
    each_level_follows_the_normals_under_it,
    odd_and_unequal_sizes_count_every_normal_once,
    a_flat_normal_map_changes_nothing,
    a_flipped_texture_gets_flipped_normals,
);

fn normals_of(image: &Image) -> Vec<Vector> {
    let vector = |texel: Vec<f64>| {
        let [x, y] = [0, 1].map(|axis| 2.0 * texel[axis] - 1.0);
        let z = texel.get(2).map_or((1.0 - x * x - y * y).max(0.0).sqrt(), |z| 2.0 * z - 1.0);
        unit([x, y, z])
    };
    texels(image).into_iter().map(vector).collect()
}

fn each_level_follows_the_normals_under_it(device: &Device) {
    const SIDE: usize = 32;
    let cases = [
        (Format::Rgba8, Format::Rgba8, None, 32),
        (Format::Rgba8, Format::Rg16, Some(Channel::ALPHA.inverted()), 32),
        (Format::R8, Format::Rgba32F, None, 8),
        (Format::Rgba32F, Format::Rgba8, Some(Channel::RED), 64),
    ];
    for (format, normal_format, channel, side) in cases {
        let map = bumps(SIDE as u32, SIDE as u32, normal_format, 0.25);
        let normals = normals_of(&map);
        let image = pixels::noise(side, side, format, 1);
        let options = channel
            .into_iter()
            .fold(MipOptions::new().roughness_from(&map), MipOptions::roughness_channel);
        let chain = device.mip(&image, &options).unwrap();
        assert_eq!(chain, Device::cpu().mip(&image, &options).unwrap());
        assert_eq!((chain.info().format(), chain.info().color()), (format, Color::Linear));

        let source = texels(&image);
        let changed = match channel {
            None => usize::from(format != Format::R8),
            Some(Channel::RED) => 0,
            Some(_) => 3,
        };
        let tolerance = if format == Format::Rgba32F { 1e-5 } else { 0.75 / 255.0 };
        for (level, found) in values(&chain).into_iter().enumerate() {
            let count = side as usize >> level;
            // Returns the indices under a texel of this level, in a square image of `whole`.
            let under = |index: usize, whole: usize| {
                let range = move |at: usize| at * whole / count..((at + 1) * whole).div_ceil(count);
                range(index / count)
                    .flat_map(move |y| range(index % count).map(move |x| y * whole + x))
            };
            for (index, texel) in found.into_iter().enumerate() {
                let normal = mean(&Vec::from_iter(under(index, SIDE).map(|at| normals[at])));
                for (at, &value) in texel.iter().enumerate() {
                    let sum: f64 = under(index, side as usize).map(|texel| source[texel][at]).sum();
                    let plain = sum / 4_f64.powi(level as i32);
                    let expected = match at {
                        _ if at != changed || count >= SIDE => plain,
                        3 => 1.0 - widened(1.0 - plain, normal),
                        _ => widened(plain, normal),
                    };
                    assert!(
                        (value - expected).abs() <= tolerance,
                        "{format}, level {level}: {value}, not {expected}"
                    );
                }
            }
        }
    }
}

fn odd_and_unequal_sizes_count_every_normal_once(device: &Device) {
    for (size, normal_size) in
        [([37, 21], [37, 21]), ([5, 3], [131, 67]), ([40, 2], [3, 50]), ([1, 1], [9, 1])]
    {
        let map = bumps(normal_size[0], normal_size[1], Format::Rgba8, 0.2);
        let image = pixels::image(size[0], size[1], Format::R32F, |_, _, _| 0.25);
        let options = MipOptions::new().roughness_from(&map);
        let chain = device.mip(&image, &options).unwrap();
        assert_eq!(chain, Device::cpu().mip(&image, &options).unwrap());
        let [found, expected] =
            [values(&chain).last().unwrap()[0][0], widened(0.25, mean(&normals_of(&map)))];
        assert!((found - expected).abs() < 1e-5, "{size:?}: {found}, not {expected}");
    }
}

fn a_flat_normal_map_changes_nothing(device: &Device) {
    let tilted =
        pixels::image(45, 45, Format::Rgba8, |_, _, channel| [150.0, 90.0, 240.0, 255.0][channel]);
    let mirror = pixels::image(23, 23, Format::R32F, |_, _, _| 0.0);
    let chain = device.mip(&mirror, &MipOptions::new().roughness_from(&tilted)).unwrap();
    assert_eq!(chain, device.mip(&mirror, &MipOptions::new()).unwrap());
}

fn a_flipped_texture_gets_flipped_normals(device: &Device) {
    // Only the top half has bumps.
    let ridges = |x: u32, y, channel| match channel {
        0 if y < 2 => [60.0, 195.0][x as usize % 2],
        _ => [128.0, 128.0, 240.0, 255.0][channel],
    };
    let options = MipOptions::new().roughness_from(&pixels::image(4, 4, Format::Rgba8, ridges));
    let smooth = pixels::image(4, 4, Format::R8, |_, _, _| 20.0);
    for (flips, expected) in
        [(false, [true, true, false, false]), (true, [false, false, true, true])]
    {
        let chain = device.mip(&smooth, &options.clone().flip_y(flips)).unwrap();
        let level = chain.levels().nth(1).unwrap().bytes;
        assert_eq!(Vec::from_iter(level.iter().map(|&value| value > 20)), expected);
    }
}

/// One distant pixel covers the whole texture, so its true colour is the mean of every texel's
/// shading. A renderer instead shades the last level once.
#[test]
fn the_last_level_shades_like_the_integral_over_the_texture() {
    let lights = hemisphere(3000);
    let view = unit([0.35, 0.0, 1.0]);
    for (deviation, roughness) in [(0.05, 0.2), (0.1, 0.4), (0.2, 0.3), (0.35, 0.6)] {
        let map = bumps(16, 16, Format::Rgba16, deviation);
        let normals = normals_of(&map);
        let integral = |&light: &Vector| {
            normals.iter().map(|&normal| specular(normal, roughness, light, view)).sum::<f64>()
                / normals.len() as f64
        };
        let truth = Vec::from_iter(lights.iter().map(integral));
        let normal = unit(mean(&normals));
        let error = |roughness: f64| {
            let errors = lights
                .iter()
                .zip(&truth)
                .map(|(&light, truth)| (specular(normal, roughness, light, view) - truth).abs());
            errors.sum::<f64>() / truth.iter().sum::<f64>()
        };
        let image = pixels::image(16, 16, Format::R32F, |_, _, _| roughness);
        let chain = Device::cpu().mip(&image, &MipOptions::new().roughness_from(&map)).unwrap();
        let ours = error(values(&chain)[4][0][0]);
        let best =
            (10..100).map(|percent| error(f64::from(percent) / 100.0)).fold(f64::MAX, f64::min);
        let plain = error(roughness);
        println!(
            "slopes of {deviation} at {roughness}: plain {plain:.3}, oxel {ours:.3}, best {best:.3}"
        );
        assert!(
            ours < 0.5 * plain && ours < 1.05 * best,
            "{ours}, against {plain} and at best {best}"
        );
    }
}

#[test]
fn options_that_make_no_sense_with_it_are_refused() {
    let map = bumps(8, 8, Format::Rgba8, 0.2);
    let options = || MipOptions::new().roughness_from(&map);
    let image = pixels::noise(6, 6, Format::Rgba8, 1);
    for (options, cause) in [
        (options().filter(Filter::Max), "min or max"),
        (options().layers(Layers::Array(2)), "a single layer"),
        (options().color(Color::Srgb), "linear data"),
        (options().format(Format::Bc7).fit(Fit::Pad), "padding"),
        (options().format(Format::Rg8).roughness_channel(Channel::BLUE), "which rg8 lacks"),
        (MipOptions::new().roughness_from(&pixels::noise(8, 8, Format::R8, 1)), "greyscale"),
    ] {
        let error = Device::cpu().mip(&image, &options).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn the_command_changes_green_of_a_packed_texture_and_all_of_a_grey_one() {
    let folder = Folder::new();
    save_rgb(&folder, "n.png", &bumps(16, 16, Format::Rgba8, 0.3));
    for (name, color) in [("grey.png", [60.0; 4]), ("orm.png", [200.0, 60.0, 10.0, 0.0])] {
        save_rgb(
            &folder,
            name,
            &pixels::image(16, 16, Format::Rgba8, |_, _, channel| color[channel]),
        );
    }
    let last = |arguments: &str| {
        folder.succeed(&format!("mip {arguments} -o out.ktx2 --roughness-from n.png"));
        folder.chain("out.ktx2").levels().last().unwrap().bytes.to_vec()
    };
    let rough = last("grey.png --format r8")[0];
    assert!(rough > 140, "{rough}");
    assert_eq!(last("grey.png"), [rough, rough, rough, 255]);
    assert_eq!(last("orm.png"), [200, rough, 10, 255]);
    assert_eq!(last("orm.png --output-swizzle rrb-g"), [200, 200, 10, 255 - rough]);

    folder.refuse("mip orm.png -o x.ktx2 --roughness-from none.png", 1, "none.png");
    folder.refuse(
        "mip orm.png -o x.ktx2 --roughness-from grey.png",
        1,
        "grey.png: it is greyscale",
    );
    folder.refuse(
        "mip orm.png -o x.ktx2 --roughness-from n.png --roughness-channel a",
        1,
        "which the image lacks",
    );
    folder.refuse("mip orm.png -o x.ktx2 --roughness-channel g", 2, "needs `roughness-from`");
    folder.refuse("mip orm.png -o out.ktx2 --roughness-from out.ktx2", 2, "would be overwritten");
}
