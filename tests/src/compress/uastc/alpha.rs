//! The alpha rules of the other compressed formats, in UASTC.

use basisu::uastc::unpack::unpack_uastc;
use oxel::{Alpha, Format, Quality};
use oxel_reference::pixels::{self, hash};
use oxel_reference::reference::compress::visible_psnr;

use super::{blocks, hard, options, through};
use crate::compress::alpha::sprite;
use crate::compress::astc::alpha::before_and_after;
use crate::compress::astc::decoded;
use crate::compress::{QUALITIES, on_cpu, texels};

#[test]
fn an_opaque_or_transparent_block_keeps_its_alpha() {
    let image = pixels::image(63, 7, Format::Rgba8, |x, y, channel| {
        255.0 * if channel < 3 { hash(1, x, y, channel) } else { f64::from(x / 4 % 2) }
    });
    for options in QUALITIES.map(|quality| options(quality).levels(1)) {
        for options in [options.clone(), options.clone().bleed(true), options.data()] {
            let pairs = before_and_after(&image, &options);
            assert!(pairs.iter().all(|(before, after)| before[3] == after[3]), "{options:?}");
        }
    }
}

#[test]
fn no_texel_crosses_the_alpha_threshold_and_0_and_255_stay_within_7() {
    for (seed, options) in (0..).zip(QUALITIES.map(options)) {
        let tested =
            |threshold: u8| (threshold, options.clone().coverage(f32::from(threshold) / 255.0));
        let untested = [(0, options.clone()), (0, options.clone().alpha(Alpha::Premultiply))];
        for (threshold, options) in [1, 30, 128, 250, 255].map(tested).into_iter().chain(untested) {
            for image in [hard(32, seed), sprite(24, |_, _, _| 255.0)] {
                for ([.., before], [.., after]) in before_and_after(&image, &options) {
                    let max_change = if matches!(before, 0 | 255) { 7 } else { 255 };
                    let is_preserved = (before >= threshold) == (after >= threshold)
                        && before.abs_diff(after) <= max_change;
                    assert!(is_preserved, "{options:?} at {threshold}: {before} became {after}");
                }
            }
        }
    }
}

/// An sRGB decoder rounds to nearest, unlike the transcoder to RGBA8.
#[test]
fn both_ways_of_rounding_pass_the_alpha_test_alike() {
    for threshold in [2, 30, 128, 250] {
        let options = options(Quality::Normal).coverage(f32::from(threshold) / 255.0).levels(1);
        for block in blocks(&on_cpu(&hard(128, threshold.into()), &options)) {
            let [plain, srgb] = [false, true].map(|is_srgb| {
                unpack_uastc(&block, is_srgb).unwrap().map(|texel| texel.c[3] >= threshold)
            });
            assert_eq!(plain, srgb, "at {threshold}");
        }
    }
}

#[test]
fn the_colour_of_transparent_texels_does_not_affect_visible_ones() {
    let images = [0.0, 255.0].map(|amplitude| sprite(30, |x, y, c| amplitude * hash(2, x, y, c)));
    for quality in QUALITIES {
        let [black, noisy] = images.each_ref().map(|image| {
            let levels = decoded(&on_cpu(image, &options(quality)));
            Vec::from_iter(levels.concat().into_iter().map(|texel| (texel[3] > 0).then_some(texel)))
        });
        assert!(black == noisy, "{quality:?}");
    }
}

#[test]
fn alpha_weighting_lowers_the_visible_error() {
    let image = sprite(96, |x, y, channel| 255.0 * hash(2, x, y, channel));
    for quality in QUALITIES {
        let [weighted, as_data] = [options(quality), options(quality).data()].map(|options| {
            visible_psnr(&through(Format::Rgba8, &image, &options), &texels(&image))
        });
        assert!(weighted > as_data + 0.5, "{quality:?}: {weighted} and {as_data} dB");
    }
}

#[test]
fn bled_colour_is_preserved() {
    let image = pixels::image(14, 4, Format::Rgba8, |x, _, channel| {
        [[200, 0, 0, 255], [0; 4], [0, 200, 0, 255]][(x / 5) as usize][channel].into()
    });
    let options = options(Quality::Normal).bleed(true).levels(1);
    for (before, after) in before_and_after(&image, &options) {
        let is_near = (0..3).all(|channel| before[channel].abs_diff(after[channel]) <= 16);
        assert!(is_near, "{before:?} became {after:?}");
    }
}
