//! The alpha rules of the other compressed formats, in ASTC.

use oxel::{Alpha, Format, Image, MipOptions};
use oxel_reference::pixels::{self, ASTC, hash};
use oxel_reference::reference::compress::visible_psnr;

use super::{both_colors, decoded, every_size_and_quality, hard, options_for};
use crate::compress::alpha::sprite;
use crate::compress::{QUALITIES, coverage, on_cpu, texels};

/// Returns whether a block can have a weight for each texel. In a larger one, no encoding can
/// follow an arbitrary alpha channel.
fn has_full_grid(format: Format) -> bool {
    format.block_size().iter().product::<u32>() <= 64
}

/// Returns every texel of every level as a pair: before compression and after.
pub fn before_and_after(image: &Image, options: &MipOptions) -> Vec<([u8; 4], [u8; 4])> {
    let [before, after] = [options.clone().format(Format::Rgba8), options.clone()]
        .map(|options| decoded(&on_cpu(image, &options)).concat());
    before.into_iter().zip(after).collect()
}

#[test]
fn an_opaque_or_transparent_block_keeps_its_alpha() {
    for (format, quality) in every_size_and_quality() {
        let [width, height] = format.block_size();
        let image = pixels::image(4 * width - 1, 2 * height - 1, Format::Rgba8, |x, y, channel| {
            255.0 * if channel < 3 { hash(1, x, y, channel) } else { f64::from(x / width % 2) }
        });
        let options = options_for(format).quality(quality).levels(1);
        for options in [options.clone(), options.bleed(true)].into_iter().flat_map(both_colors) {
            let pairs = before_and_after(&image, &options);
            assert!(pairs.iter().all(|(before, after)| before[3] == after[3]), "{options:?}");
        }
    }
}

#[test]
fn no_texel_crosses_the_alpha_threshold_and_small_blocks_keep_0_and_255_within_7() {
    let cases = (0..).zip(every_size_and_quality().filter(|&(format, _)| has_full_grid(format)));
    for (seed, (format, quality)) in cases {
        let options = both_colors(options_for(format).quality(quality))[seed as usize % 2].clone();
        let is_small = format.block_size().iter().product::<u32>() <= 25;
        let tested =
            |threshold: u8| (threshold, options.clone().coverage(f32::from(threshold) / 255.0));
        let untested = [(0, options.clone()), (0, options.clone().alpha(Alpha::Premultiply))];
        for (threshold, options) in [1, 30, 128, 250, 255].map(tested).into_iter().chain(untested) {
            for image in [hard(format, 4, seed), sprite(24, |_, _, _| 255.0)] {
                for ([.., before], [.., after]) in before_and_after(&image, &options) {
                    let max_change = if is_small && matches!(before, 0 | 255) { 7 } else { 255 };
                    let is_preserved = (before >= threshold) == (after >= threshold)
                        && before.abs_diff(after) <= max_change;
                    assert!(is_preserved, "{options:?} at {threshold}: {before} became {after}");
                }
            }
        }
    }
}

#[test]
fn the_largest_blocks_nearly_keep_the_coverage() {
    let image = sprite(96, |_, _, _| 0.0);
    let wanted = coverage(&[texels(&image)], 128)[0];
    for (format, quality) in every_size_and_quality().filter(|&(format, _)| !has_full_grid(format))
    {
        let options = options_for(format).quality(quality).coverage(0.5).levels(2);
        let fractions = coverage(&decoded(&on_cpu(&image, &options)), 128);
        let is_near = fractions.iter().all(|fraction| (fraction - wanted).abs() <= 0.03);
        assert!(is_near, "{format} {quality:?}: {fractions:?}, not {wanted}");
    }
}

#[test]
fn the_colour_of_transparent_texels_does_not_affect_visible_ones() {
    let images = [0.0, 255.0].map(|amplitude| sprite(30, |x, y, c| amplitude * hash(2, x, y, c)));
    for (format, quality) in every_size_and_quality() {
        let [black, noisy] = images.each_ref().map(|image| {
            let levels = decoded(&on_cpu(image, &options_for(format).quality(quality)));
            Vec::from_iter(levels.concat().into_iter().map(|texel| (texel[3] > 0).then_some(texel)))
        });
        assert!(black == noisy, "{format} {quality:?}");
    }
}

#[test]
fn alpha_weighting_lowers_the_visible_error() {
    let image = sprite(96, |x, y, channel| 255.0 * hash(2, x, y, channel));
    for format in [Format::Astc4x4, Format::Astc6x5, Format::Astc8x8] {
        for quality in QUALITIES {
            let options = options_for(format).quality(quality).levels(1);
            let [weighted, as_data] = [options.clone(), options.data()].map(|options| {
                visible_psnr(&decoded(&on_cpu(&image, &options))[0], &texels(&image))
            });
            assert!(weighted > as_data + 0.5, "{format} {quality:?}: {weighted} and {as_data} dB");
        }
    }
}

#[test]
fn bled_colour_is_preserved() {
    for format in ASTC {
        // A visible block of red, a transparent one, and a visible one of green.
        let [width, height] = format.block_size();
        let image = pixels::image(3 * width, height, Format::Rgba8, |x, _, channel| {
            [[200, 0, 0, 255], [0; 4], [0, 200, 0, 255]][(x / width) as usize][channel].into()
        });
        for (before, after) in before_and_after(&image, &options_for(format).bleed(true).levels(1))
        {
            let is_near = (0..3).all(|channel| before[channel].abs_diff(after[channel]) <= 16);
            assert!(is_near, "{format}: {before:?} became {after:?}");
        }
    }
}
