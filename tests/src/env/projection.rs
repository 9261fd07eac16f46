//! Projection between panoramas and cubes, with no prefilter.

use oxel::{Color, Device, EnvOptions, Format, ImageInfo, Layers, Prefilter};
use oxel_reference::pixels;
use oxel_reference::reference::env::{Shape, Sky, Triple};

use super::support::{SUNS, label, levels, noisy, sunny};
use crate::support::data;

const PANORAMA: Shape = Shape(128, 64);
const CUBE: Shape = Shape(32, 192);

#[test]
fn a_panorama_has_plus_x_at_its_centre_and_plus_z_to_the_right() {
    // Eight columns of 45°, with the same values above and below the horizon but for a sign.
    let panorama = pixels::image(64, 32, Format::Rgba32F, |x, y, channel| match channel {
        0 => f64::from((x + 4) / 8 % 8),
        _ => f64::from(y < 16),
    });
    let cube = &levels(&panorama, &EnvOptions::new().size(16))[0];
    let seen = |face: u32, x, y| cube.at(x, 16 * face + y).map(|value| value.round());
    assert_eq!([0, 1, 4, 5].map(|face| seen(face, 8, 4)[0]), [4.0, 0.0, 6.0, 2.0]);
    assert_eq!([seen(0, 8, 4)[1], seen(0, 8, 12)[1]], [1.0, 0.0]);
    assert_eq!([seen(2, 8, 8)[1], seen(3, 8, 8)[1]], [1.0, 0.0]);
    // In Vulkan, the right edge of +X is −Z, the bottom of +Y is +Z, and the bottom of −Y is −Z.
    assert_eq!([seen(0, 15, 4)[0], seen(2, 8, 15)[0], seen(3, 8, 15)[0]], [3.0, 6.0, 2.0]);
}

#[test]
fn every_texel_shows_its_own_direction() {
    for input in [PANORAMA, Shape(129, 64), CUBE, Shape(45, 270)] {
        for (is_panorama, size) in [(false, 20), (false, 75), (true, 50), (true, 256)] {
            for degrees in [0.0_f32, 90.0, -33.0] {
                let options = EnvOptions::new().panorama(is_panorama).size(size).rotate(degrees);
                let made = &levels(&input.draw(label), &options)[0];
                let (sin, cos) = f64::from(degrees).to_radians().sin_cos();
                let unturned = |[x, y, z]: Triple| [cos * x - sin * z, y, sin * x + cos * z];
                let errors =
                    made.errors(1000, |texel| made.shape.mean(texel, 3, |to| label(unturned(to))));
                assert!(
                    errors.worst < 0.006 && errors.rms < 0.001,
                    "{input:?} {options:?} {errors:?}"
                );
            }
        }
    }
}

#[test]
fn a_quarter_turn_moves_plus_x_to_minus_z() {
    let turned = &levels(&PANORAMA.draw(label), &EnvOptions::new().size(15).rotate(90.0))[0];
    assert!((turned.at(7, 5 * 15 + 7)[0] - 3.0).abs() < 0.01);
}

#[test]
fn the_same_grid_is_copied_exactly() {
    let cube = noisy(CUBE, Format::Rgba32F, 1);
    assert!(levels(&cube, &EnvOptions::new().rotate(360.0))[0].texels == Sky::new(&cube).texels);
    let panorama = noisy(PANORAMA, Format::Rgba32F, 2);
    let turned = &levels(&panorama, &EnvOptions::new().panorama(true).rotate(-90.0))[0];
    let original = Sky::new(&panorama);
    assert_eq!(turned.errors(u32::MAX, |[x, y]| original.at((x + 96) % 128, y)).worst, 0.0);
}

#[test]
fn a_constant_sky_stays_constant_at_every_size() {
    const GREY: Triple = [0.7, 3.0, 20000.0];
    for input in [Shape(2, 1), Shape(3, 1), Shape(1, 6), Shape(7, 42), Shape(301, 150)] {
        for (is_panorama, size) in [(false, 1), (false, 3), (false, 40), (true, 2), (true, 99)] {
            let options = EnvOptions::new().panorama(is_panorama).size(size).rotate(10.0);
            for level in levels(&input.draw(|_| GREY), &options) {
                let errors = level.errors(u32::MAX, |_| GREY);
                assert!(errors.worst < 1e-4, "{input:?} to {:?}: {errors:?}", level.shape);
            }
        }
    }
}

#[test]
fn every_level_keeps_the_light_of_a_small_sun() {
    for (input, sun) in
        [Shape(512, 256), Shape(96, 576)].into_iter().flat_map(|input| SUNS.map(|sun| (input, sun)))
    {
        let image = sunny(input, sun, 0.03);
        let original = Sky::new(&image);
        let cube = |size| EnvOptions::new().size(size);
        for options in [cube(16), cube(128), cube(64).rotate(20.0), cube(300).panorama(true)] {
            for level in levels(&image, &options) {
                let change = level.light_change(&original);
                assert!(change < 0.01, "{sun:?} in {input:?} to {:?}: {change}", level.shape);
            }
        }
    }
}

/// Stripes that are one texel wide must average to grey, even where they meet at the poles. An
/// area average of n texels can leave about 1 / 2n of their contrast, and a point sample all of it.
#[test]
fn fine_stripes_do_not_alias() {
    let patterns: [fn(u32, u32) -> u32; 3] = [|x, _| x % 2, |_, y| y % 2, |x, y| (x + y) % 2];
    for (index, pattern) in patterns.into_iter().enumerate() {
        let stripes =
            pixels::image(1024, 512, Format::Rgba32F, |x, y, _| f64::from(2 * pattern(x, y)));
        for (size, limit) in [(8, 0.03), (37, 0.11)] {
            let errors =
                levels(&stripes, &EnvOptions::new().size(size))[0].errors(u32::MAX, |_| [1.0; 3]);
            assert!(errors.worst < limit, "{index} at {size}: {errors:?}");
        }
    }
}

#[test]
fn enlarging_interpolates() {
    let wave = |[x, y, z]: Triple| [2.0 + (5.0 * x).sin(), 2.0 + (5.0 * y).sin(), 2.0 + z];
    let made = &levels(&PANORAMA.draw(wave), &EnvOptions::new().size(256).levels(1))[0];
    // Repeating the nearest texel would be up to 7% off, and 2% on average.
    let errors = made.errors(20_000, |[x, y]| wave(made.shape.centre(x, y)));
    assert!(errors.worst < 0.03 && errors.rms < 0.002, "{errors:?}");
}

#[test]
fn lower_levels_are_filtered_across_the_edges() {
    let one_face = pixels::image(32, 192, Format::Rgba32F, |_, y, _| f64::from(y < 32));
    for level in &levels(&one_face, &EnvOptions::new())[1..4] {
        let side = level.shape.0;
        // The right edge of +Z is the left edge of +X. A sixteenth of the weight is beyond it.
        let [inside, outside] =
            [(0, 0), (4, side - 1)].map(|(face, x)| level.at(x, face * side + side / 2)[0]);
        assert!(
            (0.85..0.95).contains(&inside) && (0.05..0.15).contains(&outside),
            "{inside} {outside}"
        );
        assert_eq!(level.at(side / 2, side + side / 2), [0.0; 3]);
    }
}

#[test]
fn srgb_is_filtered_as_light_and_alpha_is_ignored() {
    let stripes = pixels::image(256, 128, Format::Rgba8, |x, _, channel| {
        if channel == 3 { 0.0 } else { f64::from(255 * (x % 2)) }
    });
    let centre = |options: EnvOptions| {
        let chain = Device::cpu().env(&stripes, &options.size(3)).unwrap();
        assert_eq!((chain.info().format(), chain.info().color()), (Format::Rgba8, Color::Srgb));
        chain.image(0, 0).unwrap().packed()[16..20].to_vec()
    };
    let [red, .., alpha] = centre(EnvOptions::new())[..] else { unreachable!() };
    assert!((187..=188).contains(&red) && alpha == 255, "{red} {alpha}");

    let grey = pixels::image(8, 4, Format::Rgba8, |_, _, _| 128.0);
    let value = |options: EnvOptions| levels(&grey, &options)[0].at(0, 0)[0];
    assert!((value(EnvOptions::new()) - 0.21586).abs() < 1e-4);
    assert!((value(EnvOptions::new().color(Color::Linear)) - 128.0 / 255.0).abs() < 1e-4);
}

#[test]
fn nan_is_black_and_infinity_is_the_largest_half_float() {
    let with = |values: Triple| {
        pixels::image(64, 32, Format::Rgba32F, |x, y, channel| match (x, y, channel) {
            (20, 10, 0..3) => values[channel],
            _ => 1.0,
        })
    };
    let broken = with([f64::NAN, f64::INFINITY, f64::NEG_INFINITY]);
    let options = EnvOptions::new().size(8).prefilter(Prefilter::Ggx).format(Format::Rgba32F);
    let [made, expected] = [broken, with([0.0, 65504.0, -65504.0])]
        .map(|image| Device::cpu().env(&image, &options).unwrap());
    assert!(made == expected);
    for level in levels(&with([f32::MAX.into(); 3]), &options) {
        assert!(level.texels.as_flattened().iter().all(|value| value.is_finite()));
    }
}

#[test]
fn the_defaults_follow_the_input_and_the_prefilter() {
    let layout = |width, height, options: EnvOptions| {
        let image = ImageInfo::new(width, height, Format::Rgba32F).unwrap();
        let chain = options.chain_info(image).unwrap();
        assert_eq!(chain.layers() == Layers::Cube, chain.levels().all(|level| level.layers == 6));
        let base = chain.levels().next().unwrap();
        (base.width, base.height, chain.levels().len())
    };
    let with = |prefilter| EnvOptions::new().prefilter(prefilter);
    assert_eq!(layout(4096, 2048, EnvOptions::new()), (1024, 1024, 11));
    assert_eq!(layout(3600, 1800, EnvOptions::new()), (1024, 1024, 11));
    assert_eq!(layout(50, 300, EnvOptions::new()), (50, 50, 6));
    assert_eq!(layout(50, 300, EnvOptions::new().format(Format::Bc6h)), (52, 52, 6));
    assert_eq!(layout(50, 300, EnvOptions::new().panorama(true)), (200, 100, 1));
    assert_eq!(layout(64, 32, with(Prefilter::Ggx)), (256, 256, 5));
    assert_eq!(layout(64, 32, with(Prefilter::Charlie).size(128)), (128, 128, 4));
    assert_eq!(layout(64, 32, with(Prefilter::Ggx).size(8)), (8, 8, 2));
    assert_eq!(layout(64, 32, with(Prefilter::Ggx).levels(99)), (256, 256, 9));
    assert_eq!(layout(64, 32, with(Prefilter::Lambert)), (32, 32, 1));
}

#[test]
fn options_that_cannot_work_are_refused() {
    let new = EnvOptions::new;
    for (options, words) in [
        (new().size(0), "at least 1"),
        (new().size(1).panorama(true), "at least 2"),
        (new().size(u32::MAX), "pixels"),
        (new().size(20_000).max_pixels(u64::MAX), "pixels"),
        (new().size(100).max_pixels(59_999), "59999"),
        (new().size(6).format(Format::Bc6h), "4x4 blocks"),
        (new().levels(0), "at least one level"),
        (new().levels(2).panorama(true), "only one level"),
        (new().prefilter(Prefilter::Ggx).levels(1), "at least two levels"),
        (new().prefilter(Prefilter::Charlie).panorama(true), "a cube"),
        (new().rotate(f32::NAN), "finite"),
    ] {
        let error = options.check().unwrap_err().to_string();
        assert!(error.contains(words), "{options:?}: {error}");
    }
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs the test data")]
fn with_data_a_cube_is_the_area_average_of_its_panorama() {
    let image = oxel::Image::open(data("hdr/sunrise.hdr")).unwrap();
    let original = Sky::new(&image);
    for (size, parts) in [(256, 8), (64, 24)] {
        let made = levels(&image, &EnvOptions::new().size(size));
        let mean = |texel| made[0].shape.mean(texel, parts, |to| original.interpolate(to));
        let errors = made[0].errors(3000, mean);
        assert!(errors.rms < 0.01, "{size}: {errors:?}");
        assert!(made.iter().all(|level| level.light_change(&original) < 0.01));
    }
}
