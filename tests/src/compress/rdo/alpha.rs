//! The alpha rules hold at any strength.

use oxel::{Alpha, Format, Image, MipOptions};
use oxel_reference::pixels::{self, assorted, hash, scenery};

use super::decoded;
use crate::compress::alpha::sprite;
use crate::compress::{on_cpu, options_for, texels};

const STRENGTHS: [f32; 2] = [10.0, f32::MAX];

/// Returns options for each format with alpha, at each of [`STRENGTHS`].
fn cases() -> impl Iterator<Item = (Format, MipOptions)> {
    let formats = [Format::Bc1, Format::Bc3, Format::Bc7, Format::Uastc].into_iter();
    formats.flat_map(|format| STRENGTHS.map(|rdo| (format, options_for(format).rdo(rdo))))
}

/// Returns every texel's alpha on every level: before compression, and after.
fn alphas(image: &Image, options: &MipOptions) -> Vec<(u8, u8)> {
    let [before, after] = [&options.clone().format(Format::Rgba8), options]
        .map(|options| decoded(&on_cpu(image, options)).concat());
    before.iter().zip(after).map(|(before, after)| (before[3], after[3])).collect()
}

#[test]
fn opaque_and_transparent_blocks_keep_their_alpha_among_nearly_equal_ones() {
    let colours = texels(&scenery(64, 64, 1));
    let image = pixels::image(64, 64, Format::Rgba8, |x, y, channel| {
        match (channel, (4.0 * hash(1, x / 4, y / 4, 0)) as u32) {
            (..3, _) => colours[(64 * y + x) as usize][channel].into(),
            (_, 0) => 0.0,
            (_, 1) => 1.0 + 3.0 * hash(2, x, y, 3),
            (_, 2) => 251.0 + 3.0 * hash(2, x, y, 3),
            _ => 255.0,
        }
    });
    for (_, options) in cases() {
        for options in
            [options.clone(), options.clone().bleed(true), options.alpha(Alpha::Premultiply)]
        {
            for (before, after) in alphas(&image, &options.clone().levels(1)) {
                assert!(
                    before % 255 != 0 || before == after,
                    "{before} became {after}: {options:?}"
                );
            }
        }
    }
}

#[test]
fn an_opaque_image_stays_opaque_on_every_level() {
    for (_, options) in cases() {
        let options = options.swizzle("rgb1".parse().unwrap());
        for options in [options.clone(), options.data()] {
            let alphas = alphas(&assorted(64, 32, 2), &options);
            assert!(alphas.iter().all(|&(_, after)| after == 255), "{options:?}");
        }
    }
}

#[test]
fn no_texel_crosses_the_threshold_and_0_and_255_change_by_at_most_7() {
    let image = sprite(64, |_, _, _| 255.0);
    for (format, options) in cases() {
        for coverage in [None, Some(1), Some(100), Some(255)] {
            let options = match coverage {
                Some(threshold) => options.clone().coverage(f32::from(threshold) / 255.0),
                None => options.clone(),
            };
            let threshold = coverage.unwrap_or(if format == Format::Bc1 { 128_u8 } else { 0 });
            for (before, after) in alphas(&image, &options) {
                let max_change = if matches!(before, 0 | 255) { 7 } else { 255 };
                let is_preserved = (before >= threshold) == (after >= threshold)
                    && before.abs_diff(after) <= max_change;
                assert!(is_preserved, "{before} became {after}: {options:?}");
            }
        }
    }
}

/// A wholly transparent block keeps its colour, and later blocks may borrow from it. So every block
/// here has a visible texel.
#[test]
fn the_colour_of_transparent_texels_does_not_affect_the_blocks_that_hold_them() {
    let colours = texels(&scenery(32, 32, 1));
    let [black, noisy] = [0.0, 255.0].map(|amplitude| {
        pixels::image(32, 32, Format::Rgba8, |x, y, channel| {
            let is_hidden = (x % 4, y % 4) != (1, 2) && hash(1, x / 2, y / 2, 0) < 0.4;
            match (is_hidden, channel) {
                (true, 3) => 0.0,
                (true, _) => amplitude * hash(2, x, y, channel),
                (false, 3) => 255.0,
                (false, _) => colours[(32 * y + x) as usize][channel].into(),
            }
        })
    });
    for (_, options) in cases() {
        let options = options.levels(1);
        assert!(on_cpu(&black, &options) == on_cpu(&noisy, &options), "{options:?}");
    }
}
