//! ETC1S's second slice: when there is one, and what it keeps of alpha.

use oxel::{Format, Image};
use oxel_reference::pixels::{self, hash, scenery};
use oxel_reference::reference::compress::visible_psnr;

use super::{bake, etc1s};
use crate::compress::alpha::sprite;
use crate::compress::{coverage, decoded, on_cpu, texels};
use crate::support::data;

#[test]
fn only_alpha_that_is_not_opaque_after_the_swizzle_costs_a_slice() {
    let format = |image: &Image, swizzle: &str| {
        bake(image, etc1s().swizzle(swizzle.parse().unwrap())).info().format()
    };
    for (sample, one) in [(Format::Rgba8, 255.0), (Format::Rgba16, 65535.0), (Format::Rgba32F, 1.0)]
    {
        let [opaque, nearly] = [one, one * 254.0 / 255.0].map(|last| {
            pixels::image(8, 8, sample, |x, y, channel| match (x, y, channel) {
                (7, 7, 3) => last,
                (_, _, 3) => one,
                _ => 0.0,
            })
        });
        assert_eq!(format(&opaque, "rgba"), Format::Etc1s, "{sample}");
        assert_eq!(format(&opaque, "rgbr"), Format::Etc1sAlpha, "{sample}");
        assert_eq!(format(&opaque, "rgb-r"), Format::Etc1s, "{sample}");
        assert_eq!(format(&nearly, "rgba"), Format::Etc1sAlpha, "{sample}");
        assert_eq!(format(&nearly, "rgb1"), Format::Etc1s, "{sample}");
    }
}

#[test]
fn opaque_and_transparent_blocks_keep_their_alpha() {
    let colors = texels(&scenery(64, 64, 1));
    let image = pixels::image(64, 64, Format::Rgba8, |x, y, channel| {
        match (channel, (3.0 * hash(1, x / 4, y / 4, 0)) as u32) {
            (..3, _) => colors[(64 * y + x) as usize][channel].into(),
            (_, 0) => 0.0,
            (_, 1) => 1.0 + 253.0 * hash(2, x, y, 3),
            _ => 255.0,
        }
    });
    for strength in [0.0, 1.0, 4.0] {
        let found = decoded(&bake(&image, etc1s().levels(1).rdo(strength))).remove(0);
        for (before, after) in texels(&image).iter().zip(found) {
            let [before, after] = [before[3], after[3]];
            assert!(before % 255 != 0 || before == after, "{before} became {after} at {strength}");
        }
    }
}

#[test]
fn the_colour_of_transparent_texels_costs_visible_ones_nothing() {
    let decibels = |amplitude: f64, options| {
        let image = sprite(64, |x, y, channel| amplitude * hash(2, x, y, channel));
        visible_psnr(&decoded(&bake(&image, options))[0], &texels(&image))
    };
    let [black, noisy] = [0.0, 255.0].map(|amplitude| decibels(amplitude, etc1s()));
    assert!((black - noisy).abs() < 0.2, "{black} and {noisy} dB");
    // As data, the hidden colour counts in full.
    let data = decibels(255.0, etc1s().data());
    assert!(noisy > data + 0.2, "{noisy} dB, and {data} as data");
}

/// Asserts that the levels of 1,024 texels or more cover as much as they do uncompressed.
fn assert_keeps_coverage(image: &Image, thresholds: &[u8]) {
    for (&threshold, strength) in
        thresholds.iter().flat_map(|threshold| [0.0, 1.0, 4.0].map(|rdo| (threshold, rdo)))
    {
        let options = etc1s().coverage(f32::from(threshold) / 255.0).rdo(strength);
        let plain = on_cpu(image, &options.clone().format(Format::Rgba8));
        let plain =
            (0..plain.levels().len() as u32).map(|level| texels(&plain.image(level, 0).unwrap()));
        let wanted =
            coverage(&Vec::from_iter(plain.filter(|level| level.len() >= 1024)), threshold);
        let found = coverage(&decoded(&bake(image, options)), threshold);
        let is_kept =
            found.iter().zip(&wanted).all(|(found, wanted)| (found - wanted).abs() <= 0.02);
        assert!(is_kept, "{found:?} against {wanted:?}, at {threshold} and strength {strength}");
    }
}

#[test]
fn a_cut_out_keeps_its_coverage_within_two_points() {
    assert_keeps_coverage(&sprite(128, |_, _, _| 0.0), &[26, 128, 230]);
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs the test data")]
fn with_data_foliage_keeps_its_coverage_within_two_points() {
    assert_keeps_coverage(
        &Image::open(data("textures").join("foliage_leaves.png")).unwrap(),
        &[128],
    );
}
