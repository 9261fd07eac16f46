//! Prefiltered levels, spherical harmonics and the split-sum table, against brute-force integrals.

use std::f64::consts::PI;

use oxel::{Device, EnvOptions, Format, Image, Prefilter};
use oxel_reference::reference::env::{Shape, Sky, Triple, split_sum};

use super::support::{SUNS, label, levels, sunny};
use crate::command::Folder;
use crate::support::data;

const LOBES: [Prefilter; 3] = [Prefilter::Ggx, Prefilter::Charlie, Prefilter::Lambert];

/// Checks the total light of each level, and the error in `texels` texels of each prefiltered one.
fn assert_within_a_percent(image: &Image, prefilter: Prefilter, size: u32, texels: u32) {
    let original = Sky::new(image);
    // A coarse image's texels are too large to count as points.
    let lights = original.lights(if original.texels.len() < 100_000 { 3 } else { 1 });
    let made = levels(image, &EnvOptions::new().prefilter(prefilter).size(size));
    for (number, level) in made.iter().enumerate() {
        let context = format!("{prefilter} of {:?}, level {number}", original.shape);
        let change = level.light_change(&original);
        assert!(change < 0.01, "{context}: the light changed by {change}");
        if number > 0 || prefilter == Prefilter::Lambert {
            let roughness = number as f64 / (made.len() - 1) as f64;
            let exact = |[x, y]: [u32; 2]| {
                lights.prefiltered(level.shape.centre(x, y), prefilter, roughness)
            };
            let errors = level.errors(texels, exact);
            assert!(errors.rms < 0.01 && errors.worst < 0.08, "{context}: {errors:?}");
        }
    }
}

#[test]
fn a_small_sun_leaves_no_fireflies() {
    for (index, sun) in SUNS.into_iter().enumerate() {
        let shape = [Shape(256, 128), Shape(64, 384)][index % 2];
        assert_within_a_percent(&sunny(shape, sun, 0.04), LOBES[index / 2], 128, 100);
    }
}

#[test]
fn the_texels_of_a_tiny_input_are_areas_and_not_points() {
    for (shape, parts) in [(Shape(8, 4), 32), (Shape(1, 6), 64)] {
        let image = shape.draw(|to| label(to).map(|value| value.powi(4)));
        let lights = Sky::new(&image).lights(parts);
        let level = &levels(&image, &EnvOptions::new().prefilter(Prefilter::Ggx).size(128))[1];
        let exact = |[x, y]: [u32; 2]| {
            lights.prefiltered(level.shape.centre(x, y), Prefilter::Ggx, 1.0 / 3.0)
        };
        let errors = level.errors(300, exact);
        assert!(errors.rms < 0.005, "{shape:?}: {errors:?}");
    }
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs the test data")]
fn with_data_a_sunrise_and_a_studio_are_within_a_percent() {
    for name in ["hdr/sunrise.hdr", "hdr/studio_512.hdr"] {
        let image = Image::open(data(name)).unwrap();
        for (prefilter, size) in LOBES.into_iter().zip([256, 64, 32]) {
            assert_within_a_percent(&image, prefilter, size, 100);
        }
    }
}

/// Levels whose texels are wider than their lobe are averaged over each texel's area.
#[test]
fn levels_down_to_one_texel_keep_the_light() {
    for (sun, prefilter) in SUNS.into_iter().zip(LOBES.into_iter().cycle()) {
        let image = sunny(Shape(256, 128), sun, 0.04);
        let original = Sky::new(&image);
        let made = levels(&image, &EnvOptions::new().prefilter(prefilter).size(16).levels(5));
        assert_eq!(made.len(), 5);
        for level in made {
            let change = level.light_change(&original);
            assert!(change < 0.01, "{prefilter}, {sun:?}, {:?}: {change}", level.shape);
        }
    }
}

#[test]
fn a_constant_sky_stays_constant() {
    for (prefilter, color) in LOBES.into_iter().zip([[0.0, 1.0, 5e4], [1e-9, -2.0, 3.0], [0.0; 3]])
    {
        let options = EnvOptions::new().prefilter(prefilter).size(22).levels(4).rotate(5.0);
        for level in levels(&Shape(50, 25).draw(|_| color), &options) {
            for (value, expected) in level.texels.iter().flat_map(|texel| texel.iter().zip(color)) {
                assert!((value - expected).abs() <= 3e-5 * expected.abs(), "{prefilter}: {value}");
            }
        }
    }
}

/// The cosine lobe keeps two thirds of a gradient.
#[test]
fn irradiance_follows_the_rotation_in_a_cube_and_in_a_panorama() {
    for is_panorama in [false, true] {
        let options = EnvOptions::new().prefilter(Prefilter::Lambert).size(30).rotate(90.0);
        let made = &levels(&Shape(128, 64).draw(label), &options.panorama(is_panorama))[0];
        let errors = made.errors(u32::MAX, |[column, row]| {
            let [x, y, z] = made.shape.centre(column, row);
            label([-z, y, x].map(|component| component * 2.0 / 3.0))
        });
        assert!(errors.worst < 0.002, "{errors:?}");
    }
}

/// The basis of three.js's `SphericalHarmonics3`, with its published constants.
fn basis([x, y, z]: Triple) -> [f64; 9] {
    let [a, b, c] = [0.488603, 1.092548, 0.315392];
    let first = [0.282095, a * y, a * z, a * x];
    let second =
        [b * x * y, b * y * z, c * (3.0 * z * z - 1.0), b * x * z, 0.546274 * (x * x - y * y)];
    [&first[..], &second].concat().try_into().unwrap()
}

#[test]
fn harmonics_are_the_integrals_of_their_basis() {
    for (shape, parts) in [(Shape(256, 128), 1), (Shape(12, 72), 8)] {
        let image = sunny(shape, SUNS[5], 0.15);
        let lights = Sky::new(&image).lights(parts);
        let made = Device::cpu().env_harmonics(&image, &EnvOptions::new().rotate(90.0)).unwrap();
        for (index, color) in made.coefficients.into_iter().enumerate() {
            let exact = lights.integral(|[x, y, z]| basis([z, y, -x])[index]);
            for (made, exact) in color.into_iter().zip(exact) {
                assert!((f64::from(made) - exact).abs() < 0.02, "{index}: {made} for {exact}");
            }
        }
    }
}

#[test]
fn the_json_states_enough_to_compute_irradiance() {
    let folder = Folder::new();
    let harmonics = Device::cpu().env_harmonics(&Shape(64, 32).draw(label), &EnvOptions::new());
    harmonics.unwrap().save(folder.path("sky.json")).unwrap();
    let text = std::fs::read_to_string(folder.path("sky.json")).unwrap();
    let json: serde_json::Value = serde_json::from_str(&text).unwrap();
    assert_eq!([&json["polynomials"][1], &json["polynomials"][8]], ["y", "x*x - y*y"]);
    let number = |value: &serde_json::Value| value.as_f64().unwrap();
    // These are the polynomials at +Y, where the green irradiance is π (2 + ⅔).
    let terms = [1.0, 1.0, 0.0, 0.0, 0.0, 0.0, -1.0, 0.0, -1.0].into_iter().enumerate();
    let terms = terms.map(|(index, polynomial)| {
        let factors = ["scales", "irradiance_factors"].map(|key| number(&json[key][index]));
        number(&json["coefficients"][index][1]) * polynomial * factors[0] * factors[1]
    });
    assert!((terms.sum::<f64>() / PI - 8.0 / 3.0).abs() < 0.002);
}

#[test]
fn the_split_sum_table_matches_the_integrals() {
    let options = EnvOptions::new().size(16).format(Format::Rgba32F);
    let table = &Sky::levels(&Device::cpu().brdf_table(&options).unwrap())[0];
    for (x, y) in [0, 3, 9, 15].into_iter().flat_map(|x| [1, 4, 8, 15].map(|y| (x, y))) {
        let exact = split_sum((f64::from(x) + 0.5) / 16.0, (f64::from(y) + 0.5) / 16.0);
        for (made, exact) in table.at(x, y).into_iter().zip(exact) {
            assert!((made - exact).abs() < 0.003, "({x}, {y}): {made} for {exact}");
        }
    }
    // A mirror reflects everything, and Schlick's term splits it.
    let [scale, bias, _] = table.at(7, 0);
    assert!((scale + bias - 1.0).abs() < 1e-3 && (bias - (17.0_f64 / 32.0).powi(5)).abs() < 1e-3);
    assert!(
        Device::cpu().brdf_table(&options.size(4097)).unwrap_err().to_string().contains("4096")
    );
}
