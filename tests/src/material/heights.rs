//! Normals from heights.

use oxel::{Device, Format, Image, NormalMapOptions, Wrap};
use oxel_reference::pixels::{self, FORMATS, layout};
use oxel_reference::reference::material::normal_of_heights;

use super::{save_grey, texels};
use crate::command::Folder;
use crate::support::{WRAPS, data};

on_every_back_end!(
    every_format_and_wrap_mode_matches_the_reference,
    a_plane_has_one_normal_up_to_its_edges,
    heights_that_are_not_finite_give_normals_that_point_up,
);

/// Returns the texel that `position`, at most one outside an axis of `length`, wraps to.
fn wrapped(position: i64, length: i64, wrap: Wrap) -> i64 {
    let edge = position.clamp(0, length - 1);
    match wrap {
        Wrap::Repeat => position.rem_euclid(length),
        Wrap::Mirror101 => (2 * edge - position).clamp(0, length - 1),
        _ => edge,
    }
}

fn every_format_and_wrap_mode_matches_the_reference(device: &Device) {
    for (number, format) in FORMATS.into_iter().enumerate() {
        let (width, height) = [(37, 5), (1, 3), (70, 2), (2, 1)][number % 4];
        let wrap = [WRAPS[number / 3 % 4], WRAPS[(number / 2 + 1) % 4]];
        let (strength, flips) = ([3.0, -0.7, 40.0][number % 3], number % 2 == 1);
        let image = pixels::noise(width, height, format, number as u64);
        let options =
            NormalMapOptions::new().strength(strength).wrap(wrap[0], wrap[1]).flip_green(flips);
        let normals = device.normal_map(&image, &options).unwrap();
        assert_eq!(normals, Device::cpu().normal_map(&image, &options).unwrap());

        let heights = texels(&image);
        let size = [width, height].map(i64::from);
        let tolerance = [0.75 / 255.0, 0.75 / 65535.0, 3e-4, 1e-5][layout(format).0 as usize];
        for (index, found) in (0..).zip(texels(&normals)) {
            let at = [index % size[0], index / size[0]];
            let height = |x, y| {
                let [x, y] = [(0, x), (1, y)].map(|(axis, step): (usize, i64)| {
                    wrapped(at[axis] + step, size[axis], wrap[axis])
                });
                heights[(y * size[0] + x) as usize][0]
            };
            let is_edge =
                |axis: usize| wrap[axis] == Wrap::Clamp && [0, size[axis] - 1].contains(&at[axis]);
            let spans = [0, 1].map(|axis| if is_edge(axis) { 1.0 } else { 2.0 });
            let [x, y, z] = normal_of_heights(height, spans, strength.into());
            let expected = [x, if flips { -y } else { y }, z, 1.0].map(|value| 0.5 + 0.5 * value);
            let is_near = found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance);
            assert!(is_near, "{format} at {at:?}: {found:?}, not {expected:?}");
        }
    }
}

fn a_plane_has_one_normal_up_to_its_edges(device: &Device) {
    // It rises by 2 to the right and by 2 downwards, so it faces left and up: (−2, 2, 1) / 3.
    let plane = pixels::image(9, 7, Format::R32F, |x, y, _| f64::from(x + y) / 16.0);
    let normals = device.normal_map(&plane, &NormalMapOptions::new().strength(32.0)).unwrap();
    for texel in texels(&normals) {
        let mut errors = texel.iter().zip([1.0 / 6.0, 5.0 / 6.0, 2.0 / 3.0, 1.0]);
        assert!(errors.all(|(a, b)| (a - b).abs() < 1e-6), "{texel:?}");
    }
}

fn heights_that_are_not_finite_give_normals_that_point_up(device: &Device) {
    let heights =
        pixels::image(3, 1, Format::R32F, |x, _, _| [f64::NAN, 1.0, f64::INFINITY][x as usize]);
    let normals = device.normal_map(&heights, &NormalMapOptions::new()).unwrap();
    assert_eq!(texels(&normals), [[0.5, 0.5, 1.0, 1.0]; 3]);
}

#[test]
fn the_command_writes_the_library_s_normals_to_an_image_or_a_texture() {
    let folder = Folder::new();
    save_grey(&folder, "art/height.png", 40);
    let heights = Image::open(folder.path("art/height.png")).unwrap();
    let options =
        NormalMapOptions::new().strength(-30.0).flip_green(true).wrap(Wrap::Repeat, Wrap::Repeat);
    let expected = Device::cpu().normal_map(&heights, &options).unwrap();
    let flags = "--strength -30 --flip-green --wrap repeat";
    folder.succeed(&format!("normal art/height.png -o n.png {flags}"));
    assert_eq!(Image::open(folder.path("n.png")).unwrap().packed(), expected.packed());

    folder.succeed(&format!("normal art/height.png -o n.dds --target desktop {flags}"));
    folder.succeed("mip n.png -o m.dds --normal --format bc5");
    assert_eq!(folder.read("n.dds"), folder.read("m.dds"));

    assert!(folder.succeed(&format!("normal art -o out {flags}")).contains("1 written"));
    assert_eq!(folder.read("out/height.png"), folder.read("n.png"));
    assert!(folder.succeed(&format!("normal art -o out {flags}")).contains("1 up to date"));
    assert!(folder.succeed("normal art -o out").contains("1 written"));

    assert!(folder.warn("normal in.png -o red.png").contains("in.png is not grey"));
    folder.refuse("normal in.png -o x.png --format bc5", 2, "`format` is for a texture");
    folder.refuse("normal in.png -o x.png --strength nan", 2, "the strength must be from");
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs the test data")]
fn with_data_the_normals_agree_with_a_material_s_own_in_both_axes() {
    let open = |name| Image::open(data(name)).unwrap();
    let options = NormalMapOptions::new().strength(30.0).wrap(Wrap::Repeat, Wrap::Repeat);
    let ours = Device::cpu().normal_map(&open("pbr/rock/displacement.jpg"), &options).unwrap();
    let [ours, theirs] = [ours, open("pbr/rock/normal.jpg")].map(|image| texels(&image));
    for axis in 0..2 {
        let product = |a: &[Vec<f64>], b: &[Vec<f64>]| -> f64 {
            a.iter().zip(b).map(|(a, b)| (a[axis] - 0.5) * (b[axis] - 0.5)).sum()
        };
        let correlation =
            product(&ours, &theirs) / (product(&ours, &ours) * product(&theirs, &theirs)).sqrt();
        assert!(correlation > 0.8, "axis {axis}: {correlation}");
    }
}
