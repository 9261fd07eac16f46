//! Alpha under compression: what must stay transparent, and the error that can be seen.

use oxel::{Alpha, Chain, Device, Format, Image, MipOptions};
use oxel_tests::pixels::{self, assorted, hash};
use oxel_tests::reference::compress::visible_psnr;

use super::{QUALITIES, decoded, on_cpu, texels, to};
use crate::support::data;

on_every_back_end!(a_transparent_texel_among_four_colours_stays_so, hidden_colour_costs_nothing);

const WITH_ALPHA: [Format; 3] = [Format::Bc1, Format::Bc3, Format::Bc7];

/// Shapes with soft edges and a few faint texels, whose colour under alpha 0 is `hidden`.
fn sprite(side: u32, hidden: impl Fn(u32, u32, usize) -> f64 + Sync) -> Image<'static> {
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

fn a_transparent_texel_among_four_colours_stays_so(device: &Device) {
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
    for options in QUALITIES.map(|quality| to(Format::Bc7).quality(quality).levels(1)) {
        for (options, most, least) in [
            (options.clone(), 7, 248),
            (options.clone().alpha(Alpha::Premultiply), 7, 248),
            (options.clone().coverage(1.0 / 255.0), 0, 248),
            (options.coverage(1.0), 7, 255),
        ] {
            let found = decoded(&device.mip(&image, &options).unwrap()).remove(0);
            let keeps = found[0][3] <= most && found[1..].iter().all(|texel| texel[3] >= least);
            assert!(keeps, "{options:?}: {found:?}");
        }
    }
}

fn hidden_colour_costs_nothing(device: &Device) {
    let [black, noisy] = [0.0, 255.0].map(|most| sprite(16, |x, y, c| most * hash(2, x, y, c)));
    for format in WITH_ALPHA {
        let visible = |image| {
            let levels = decoded(&device.mip(image, &to(format)).unwrap());
            Vec::from_iter(levels.concat().into_iter().map(|texel| (texel[3] > 0).then_some(texel)))
        };
        assert_eq!(visible(&black), visible(&noisy), "{format}");
    }
}

/// Each level's texels before compression, and after.
fn before_and_after(image: &Image, options: &MipOptions) -> Vec<([u8; 4], [u8; 4])> {
    let plain = on_cpu(image, &options.clone().format(Format::Rgba8));
    let before = plain.levels().flat_map(|level| level.bytes.as_chunks().0.to_vec());
    before.zip(decoded(&on_cpu(image, options)).concat()).collect()
}

#[test]
fn no_texel_crosses_the_alpha_test_and_0_and_255_move_by_7_at_most() {
    let near = |code: f64| {
        pixels::image(64, 64, Format::Rgba8, move |x, y, channel| match hash(3, x, y, channel) {
            draw if channel < 3 => 255.0 * draw,
            draw @ (..0.1 | 0.9..) => 255.0 * draw.round(),
            draw => (code + f64::from(y + 2) * (draw - 0.5)).clamp(0.0, 255.0),
        })
    };
    for code in [0_u8, 1, 30, 128, 250, 255] {
        for image in [near(code.into()), sprite(64, |_, _, _| 255.0)] {
            for (format, quality) in WITH_ALPHA.into_iter().flat_map(|f| QUALITIES.map(|q| (f, q)))
            {
                let options = to(format).quality(quality);
                let options =
                    if code > 0 { options.coverage(f32::from(code) / 255.0) } else { options };
                for ([.., before], [.., after]) in before_and_after(&image, &options) {
                    let drift = if matches!(before, 0 | 255) { 7 } else { 255 };
                    let keeps =
                        (before >= code) == (after >= code) && before.abs_diff(after) <= drift;
                    assert!(keeps, "{format} {quality:?} at {code}: {before} became {after}");
                }
            }
        }
    }
}

/// How many decibels of visible error are gained by weighting `image`, against taking it as data.
fn gain(image: &Image, options: MipOptions) -> f64 {
    let rate = |options: MipOptions| {
        visible_psnr(&decoded(&on_cpu(image, &options.levels(1)))[0], &texels(image))
    };
    rate(options.clone()) - rate(options.data())
}

#[test]
fn weighting_lowers_the_error_that_can_be_seen() {
    let image = sprite(128, |_, _, _| 0.0);
    for format in [Format::Bc3, Format::Bc7] {
        for quality in QUALITIES {
            let gain = gain(&image, to(format).quality(quality));
            assert!(gain > 1.0, "{format} {quality:?}: {gain} dB");
        }
    }
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs the test data")]
fn with_data_weighting_lowers_the_visible_error_of_foliage() {
    let leaves = Image::open(data("textures/foliage_leaves.png")).unwrap();
    let gains = [Format::Bc3, Format::Bc7].map(|format| gain(&leaves, to(format)));
    assert!(gains[0] > 0.8 && gains[1] > 1.5, "{gains:?}");
}

#[test]
fn bled_colour_is_kept_near_and_other_hidden_colour_draws_no_halo() {
    // Red on the left, then a transparent column, then green. Each block has all three.
    let image = pixels::image(4, 4, Format::Rgba8, |x, _, channel| {
        [[200, 0, 0, 255], [0; 4], [0; 4], [0, 200, 0, 255]][x as usize][channel].into()
    });
    for format in [Format::Bc3, Format::Bc7] {
        for (before, after) in before_and_after(&image, &to(format).bleed(true).levels(1)) {
            let is_near = (0..3).all(|channel| before[channel].abs_diff(after[channel]) <= 8);
            assert!(is_near, "{format}: {before:?} became {after:?}");
        }
        for [red, green, ..] in decoded(&on_cpu(&image, &to(format).levels(1))).remove(0) {
            assert!(u32::from(red) + u32::from(green) > 180, "{format}: {red} {green}");
        }
    }
}

#[test]
fn a_comparison_leaves_out_hidden_colour_unless_alpha_is_independent() {
    let [black, white] = [0.0, 255.0].map(|hidden| sprite(32, |_, _, _| hidden));
    let psnr = |a: &Chain, b: &Chain| a.compare(b).unwrap()[0].psnr;
    assert_eq!(psnr(&Chain::from(&black), &Chain::from(&white)), f64::INFINITY);
    let as_data = on_cpu(&white, &MipOptions::new().data());
    assert!(psnr(&Chain::from(&black), &as_data) < 10.0);

    let bled = on_cpu(&black, &to(Format::Bc7).bleed(true));
    let visible = visible_psnr(&decoded(&bled)[0], &texels(&black));
    let found = psnr(&Chain::from(&black), &bled);
    assert!(found > 28.0 && (found - visible).abs() < 2.0, "{found} dB, and {visible} are seen");
}
