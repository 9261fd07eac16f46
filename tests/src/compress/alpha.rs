//! Alpha under compression: which texels must stay transparent, and how much error is visible.

use oxel::{Alpha, Chain, Device, Format, Image, MipOptions};
use oxel_reference::pixels::{self, assorted, hash};
use oxel_reference::reference::compress::visible_psnr;

use super::{QUALITIES, decoded, on_cpu, options_for, texels};
use crate::support::data;

on_every_back_end!(
    a_transparent_texel_among_four_colours_stays_transparent,
    the_colour_of_transparent_texels_does_not_affect_visible_ones
);

const WITH_ALPHA: [Format; 5] =
    [Format::Bc1, Format::Bc3, Format::Bc7, Format::Etc2Rgba1, Format::Etc2Rgba];

/// Generates shapes with soft edges and a few faint texels. `hidden` gives the colour of texels
/// whose alpha is 0.
pub fn sprite(side: u32, hidden: impl Fn(u32, u32, usize) -> f64 + Sync) -> Image<'static> {
    let colours = texels(&assorted(side, side, 6));
    pixels::image(side, side, Format::Rgba8, |x, y, channel| {
        let wave =
            (f64::from(x) * 0.45).sin() + (f64::from(y) * 0.3).cos() + hash(1, x, y, 3) - 0.5;
        let alpha = (300.0 * wave).clamp(0.0, 255.0).round();
        match channel {
            3 => alpha,
            _ if alpha == 0.0 => hidden(x, y, channel),
            _ => colours[(y * side + x) as usize][channel].into(),
        }
    })
}

fn a_transparent_texel_among_four_colours_stays_transparent(device: &Device) {
    let colour = |letter| match letter {
        b'T' => [255, 255, 255, 0],
        b'W' => [255; 4],
        b'K' => [0, 0, 0, 255],
        b'R' => [230, 20, 40, 255],
        _ => [20, 220, 60, 255_u8],
    };
    let wanted = b"TWWWWKKWKRRKKRGG".map(colour);
    let image = pixels::image(4, 4, Format::Rgba8, |x, y, channel| {
        wanted[(4 * y + x) as usize][channel].into()
    });
    for options in QUALITIES.map(|quality| options_for(Format::Bc7).quality(quality).levels(1)) {
        for (options, max_transparent, min_opaque) in [
            (options.clone(), 7, 248),
            (options.clone().alpha(Alpha::Premultiply), 7, 248),
            (options.clone().coverage(1.0 / 255.0), 0, 248),
            (options.coverage(1.0), 7, 255),
        ] {
            let found = decoded(&device.mip(&image, &options).unwrap()).remove(0);
            let is_preserved = found[0][3] <= max_transparent
                && found[1..].iter().all(|texel| texel[3] >= min_opaque);
            assert!(is_preserved, "{options:?}: {found:?}");
        }
    }
}

fn the_colour_of_transparent_texels_does_not_affect_visible_ones(device: &Device) {
    let [black, noisy] =
        [0.0, 255.0].map(|amplitude| sprite(16, |x, y, c| amplitude * hash(2, x, y, c)));
    for format in WITH_ALPHA {
        let visible = |image| {
            let levels = decoded(&device.mip(image, &options_for(format)).unwrap());
            Vec::from_iter(levels.concat().into_iter().map(|texel| (texel[3] > 0).then_some(texel)))
        };
        assert_eq!(visible(&black), visible(&noisy), "{format}");
    }
}

/// Returns every texel of every level as a pair: before compression and after.
fn before_and_after(image: &Image, options: &MipOptions) -> Vec<([u8; 4], [u8; 4])> {
    let plain = on_cpu(image, &options.clone().format(Format::Rgba8));
    let before = plain.levels().flat_map(|level| level.bytes.as_chunks().0.to_vec());
    before.zip(decoded(&on_cpu(image, options)).concat()).collect()
}

#[test]
fn no_texel_crosses_the_alpha_threshold_and_0_and_255_change_by_at_most_7() {
    let near = |threshold: f64| {
        pixels::image(64, 64, Format::Rgba8, move |x, y, channel| match hash(3, x, y, channel) {
            random if channel < 3 => 255.0 * random,
            random @ (..0.1 | 0.9..) => 255.0 * random.round(),
            random => (threshold + f64::from(y + 2) * (random - 0.5)).clamp(0.0, 255.0),
        })
    };
    for threshold in [0_u8, 1, 30, 128, 250, 255] {
        for image in [near(threshold.into()), sprite(64, |_, _, _| 255.0)] {
            for (format, quality) in WITH_ALPHA.into_iter().flat_map(|f| QUALITIES.map(|q| (f, q)))
            {
                let options = options_for(format).quality(quality);
                let options = if threshold > 0 {
                    options.coverage(f32::from(threshold) / 255.0)
                } else {
                    options
                };
                for ([.., before], [.., after]) in before_and_after(&image, &options) {
                    let max_change = if matches!(before, 0 | 255) { 7 } else { 255 };
                    let is_preserved = (before >= threshold) == (after >= threshold)
                        && before.abs_diff(after) <= max_change;
                    assert!(
                        is_preserved,
                        "{format} {quality:?} at {threshold}: {before} became {after}"
                    );
                }
            }
        }
    }
}

/// Returns how many dB of visible PSNR are gained by weighting errors by alpha, compared with
/// compressing `image` as data.
fn gain(image: &Image, options: MipOptions) -> f64 {
    let psnr = |options: MipOptions| {
        visible_psnr(&decoded(&on_cpu(image, &options.levels(1)))[0], &texels(image))
    };
    psnr(options.clone()) - psnr(options.data())
}

#[test]
fn alpha_weighting_lowers_the_visible_error() {
    let image = sprite(128, |_, _, _| 0.0);
    for format in [Format::Bc3, Format::Bc7, Format::Etc2Rgba] {
        for quality in QUALITIES {
            let gain = gain(&image, options_for(format).quality(quality));
            assert!(gain > 1.0, "{format} {quality:?}: {gain} dB");
        }
    }
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs the test data")]
fn with_data_alpha_weighting_lowers_the_visible_error_of_foliage() {
    let leaves = Image::open(data("textures/foliage_leaves.png")).unwrap();
    let gains = [Format::Bc3, Format::Bc7].map(|format| gain(&leaves, options_for(format)));
    assert!(gains[0] > 0.8 && gains[1] > 1.5, "{gains:?}");
}

#[test]
fn bled_colour_is_preserved_and_unbled_transparent_texels_cause_no_halo() {
    // One block: red on the left, transparent texels in the middle, and green on the right.
    let image = pixels::image(4, 4, Format::Rgba8, |x, _, channel| {
        [[200, 0, 0, 255], [0; 4], [0; 4], [0, 200, 0, 255]][x as usize][channel].into()
    });
    for format in [Format::Bc3, Format::Bc7, Format::Etc2Rgba] {
        for (before, after) in before_and_after(&image, &options_for(format).bleed(true).levels(1))
        {
            let is_near = (0..3).all(|channel| before[channel].abs_diff(after[channel]) <= 8);
            assert!(is_near, "{format}: {before:?} became {after:?}");
        }
        for [red, green, ..] in decoded(&on_cpu(&image, &options_for(format).levels(1))).remove(0) {
            // ETC2 has no colour between two hues, so the transparent texels get a shade of one.
            let min = if format == Format::Etc2Rgba { 120 } else { 180 };
            assert!(u32::from(red) + u32::from(green) > min, "{format}: {red} {green}");
        }
    }
}

#[test]
fn compare_ignores_transparent_colour_unless_alpha_is_independent() {
    let [black, white] = [0.0, 255.0].map(|hidden| sprite(32, |_, _, _| hidden));
    let psnr = |a: &Chain, b: &Chain| a.compare(b).unwrap()[0].psnr;
    assert_eq!(psnr(&Chain::from(&black), &Chain::from(&white)), f64::INFINITY);
    let as_data = on_cpu(&white, &MipOptions::new().data());
    assert!(psnr(&Chain::from(&black), &as_data) < 10.0);

    let bled = on_cpu(&black, &options_for(Format::Bc7).bleed(true));
    let visible = visible_psnr(&decoded(&bled)[0], &texels(&black));
    let found = psnr(&Chain::from(&black), &bled);
    assert!(found > 28.0 && (found - visible).abs() < 2.0, "{found} dB, and {visible} are seen");
}
