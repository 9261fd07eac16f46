//! UASTC on real textures from the test data, against `ktx create --uastc-quality 2`.

use oxel::{Format, Quality};
use oxel_reference::reference::compress::{psnr, visible_psnr};

use super::{options, through};
use crate::compress::astc::real_images::crop;
use crate::compress::texels;

const TARGETS: [Format; 5] =
    [Format::Rgba8, Format::Astc4x4, Format::Bc7, Format::Etc2Rgba, Format::Bc1];

/// Rates the images at `normal` in decibels. `peer` has the mean figures for each of the
/// [`TARGETS`] that suits the images.
fn require_quality(names: &[&str], rate: impl Fn(&[[u8; 4]], &[[u8; 4]]) -> f64, peer: &[f64]) {
    let images = Vec::from_iter(names.iter().map(|name| crop(name)));
    for (format, &theirs) in TARGETS.into_iter().zip(peer) {
        let options = options(Quality::Normal);
        let figures =
            images.iter().map(|image| rate(&through(format, image, &options), &texels(image)));
        let mean = figures.sum::<f64>() / images.len() as f64;
        let slack = if format == Format::Rgba8 { 0.0 } else { 0.2 };
        assert!(mean >= theirs - slack, "{format}: {mean:.2} dB against {theirs}");
    }
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs the test data")]
fn with_data_colour_is_as_good_as_the_peers() {
    let names = ["pbr/rock/albedo.jpg", "pbr/rustymetal/albedo.jpg", "photos/Portrait_6.jpg"];
    require_quality(&names, |a, b| psnr(a, b, 3), &[44.21, 44.07, 43.44, 34.19, 36.4]);
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs the test data")]
fn with_data_normals_are_as_good_as_the_peers() {
    let names = ["textures/normal_chair_gl.jpg", "pbr/rock/normal.jpg"];
    require_quality(&names, |a, b| psnr(a, b, 3), &[39.08, 38.99, 38.94, 28.53, 33.74]);
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs the test data")]
fn with_data_foliage_is_as_good_as_the_peers() {
    require_quality(&["textures/foliage_leaves.png"], visible_psnr, &[31.61, 31.6, 31.54, 28.64]);
}
