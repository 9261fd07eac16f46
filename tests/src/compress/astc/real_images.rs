//! ASTC on real textures from the test data.

use oxel::{Format, Image, ImageInfo, MipOptions, Normal, Quality};
use oxel_reference::reference::compress::{angular_error, psnr, visible_psnr};

use super::{decoded, options_for};
use crate::compress::{QUALITIES, coverage, on_cpu, texels};
use crate::support::data;

const SIZES: [Format; 3] = [Format::Astc4x4, Format::Astc6x6, Format::Astc8x8];
const SIDE: u32 = 240;

/// Returns the central square of an image.
pub fn crop(name: &str) -> Image<'static> {
    let image = image::open(data(name)).unwrap();
    let square =
        image.crop_imm((image.width() - SIDE) / 2, (image.height() - SIDE) / 2, SIDE, SIDE);
    let info = ImageInfo::new(SIDE, SIDE, Format::Rgba8).unwrap();
    Image::new(info, square.to_rgba8().into_raw()).unwrap()
}

/// Rates the images at each size and quality, in decibels. `peer` has the mean figures of astcenc
/// 5.3's `fastest` and `medium` for each size. `fast` is set against the first, and the other
/// qualities against the second, with `slack`.
fn require_quality(
    names: &[&str],
    adjust: fn(MipOptions) -> MipOptions,
    rate: impl Fn(&[[u8; 4]], &[[u8; 4]]) -> f64,
    peer: [[f64; 2]; 3],
    slack: [f64; 3],
) {
    let images = Vec::from_iter(names.iter().map(|name| crop(name)));
    let mut shortfalls = Vec::new();
    for (format, [fastest, medium]) in SIZES.into_iter().zip(peer) {
        for ((quality, theirs), slack) in
            QUALITIES.into_iter().zip([fastest, medium, medium]).zip(slack)
        {
            let options = adjust(options_for(format).quality(quality).levels(1));
            let figures = images
                .iter()
                .map(|image| rate(&decoded(&on_cpu(image, &options))[0], &texels(image)));
            let mean = figures.sum::<f64>() / images.len() as f64;
            if mean < theirs - slack {
                shortfalls.push(format!("{format} {quality:?}: {mean:.2} dB against {theirs}"));
            }
        }
    }
    assert!(shortfalls.is_empty(), "{shortfalls:#?}");
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs the test data")]
fn with_data_colour_is_as_good_as_astcencs() {
    let names = [
        "textures/albedo_ship_hull.jpg",
        "textures/tiling_rock.jpg",
        "photos/Landscape_1.jpg",
        "photos/Portrait_6.jpg",
    ];
    let peer = [[47.67, 48.63], [39.75, 40.38], [35.32, 36.32]];
    require_quality(&names, |options| options, |a, b| psnr(a, b, 3), peer, [0.0, 0.2, 0.0]);
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs the test data")]
fn with_data_foliage_is_as_good_as_astcencs() {
    let peer = [[32.75, 33.97], [25.97, 27.49], [23.54, 24.27]];
    require_quality(
        &["textures/foliage_leaves.png"],
        |options| options,
        visible_psnr,
        peer,
        [0.0, 0.2, 0.0],
    );
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs the test data")]
fn with_data_normals_are_as_good_as_astcencs() {
    let names = ["textures/normal_chair_gl.jpg", "pbr/rock/normal.jpg"];
    let decibels = |a: &[_], b: &[_]| -20.0 * angular_error(a, b).to_radians().log10();
    let peer = [[33.53, 35.1], [26.11, 27.05], [23.25, 24.17]];
    require_quality(&names, |options| options.normal(Normal::Xyz), decibels, peer, [0.0, 0.2, 0.0]);
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs the test data")]
fn with_data_foliage_keeps_its_coverage() {
    let leaves = Image::open(data("textures/foliage_leaves.png")).unwrap();
    let wanted = coverage(&[texels(&leaves)], 128)[0];
    for format in [Format::Astc4x4, Format::Astc8x6, Format::Astc12x12] {
        let options = options_for(format).quality(Quality::Fast).coverage(0.5).levels(5);
        let fractions = coverage(&decoded(&on_cpu(&leaves, &options)), 128);
        let is_near = fractions.iter().all(|fraction| (fraction - wanted).abs() <= 0.02);
        assert!(is_near, "{format}: {fractions:?}, not {wanted}");
    }
}
