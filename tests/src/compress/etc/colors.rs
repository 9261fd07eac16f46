//! How the encoder handles particular colour blocks.

use std::collections::BTreeMap;

use oxel::{Format, Image, Quality};
use oxel_reference::pixels::{assorted, hash};
use oxel_reference::reference::compress::{decode, psnr};
use oxel_reference::reference::etc::{Block, Mode};

use super::{COLOR_FORMATS, blocks, random_bytes, rgba, round_trip};
use crate::compress::{QUALITIES, decoded, on_cpu, options_for, texels};

fn squared_error(found: &[[u8; 4]], wanted: &[[u8; 4]]) -> u32 {
    let pairs = found.as_flattened().iter().zip(wanted.as_flattened());
    pairs.map(|(a, &b)| u32::from(a.abs_diff(b)).pow(2)).sum()
}

fn opaque(image: &Image) -> Image<'static> {
    let (width, all) = (image.info().width(), texels(image));
    rgba(width, image.info().height(), |x, y| {
        let [red, green, blue, _] = all[(y * width + x) as usize];
        [red, green, blue, 255]
    })
}

/// Random bits decode to blocks that one mode holds exactly, and that the others mostly hold badly.
/// A wrong bit field, or spare bits that select another mode, would leave a large error.
#[test]
fn random_blocks_of_every_mode_are_recovered() {
    const BLOCKS: u32 = 8192;
    let source = random_bytes(8 * BLOCKS, 1);
    for format in [Format::Etc2Rgb, Format::Etc2Rgba1] {
        let has_alpha_bit = format == Format::Etc2Rgba1;
        let wanted = decode(format, &source, 4, 4 * BLOCKS);
        let image = rgba(4, 4 * BLOCKS, |x, y| wanted[(4 * y + x) as usize]);
        for (quality, min_psnr, min_exact) in
            [(Quality::Fast, 25.5, 0.05), (Quality::Normal, 30.5, 0.25), (Quality::Best, 33.0, 0.4)]
        {
            let encoded = blocks(&image, format, quality);
            let found = decode(format, &encoded, 4, 4 * BLOCKS);
            assert!(found.iter().zip(&wanted).all(|(found, wanted)| found[3] == wanted[3]));
            // For each mode, the blocks that had it, and those that are exact and have it again.
            let mut counts = BTreeMap::<Mode, [f64; 2]>::new();
            for (number, (found, wanted)) in found.chunks(16).zip(wanted.chunks(16)).enumerate() {
                let [before, after] = [&source, &encoded]
                    .map(|all| Block::new(&all[8 * number..]).mode(has_alpha_bit));
                let [all, exact] = counts.entry(before).or_default();
                *all += 1.0;
                *exact += f64::from(found == wanted && before == after);
            }
            let psnr = psnr(&found, &wanted, 3);
            assert_eq!(counts.len(), if has_alpha_bit { 4 } else { 5 });
            let is_recovered = counts.values().all(|[all, exact]| exact / all > min_exact);
            assert!(psnr > min_psnr && is_recovered, "{format} {quality:?}: {psnr} dB, {counts:?}");
        }
    }
}

/// The differential mode can encode any block as its mean, to within 4 by rounding and 2 by the
/// offset. A block that overflowed into another mode by accident would decode to unrelated colours.
#[test]
fn no_block_is_worse_than_its_mean_colour() {
    let extremes = |x: u32, y: u32, channel| 255 * u8::from(hash(1, x, y, channel) < 0.5);
    // Halves whose differences lie on both sides of the differential mode's limits.
    let halves = |x: u32, y: u32, channel| {
        let half = if y < 4096 { x / 2 % 2 } else { y / 2 % 2 };
        let step = 100.0 * (hash(2, x / 4, y / 4, channel) - 0.5) * f64::from(half);
        (300.0 * hash(3, x / 4, y / 4, channel) - 22.0 + step) as u8
    };
    let noise = |x, y, channel| (256.0 * hash(4, x, y, channel)) as u8;
    let kinds: [&(dyn Fn(u32, u32, usize) -> u8 + Sync); 3] = [&extremes, &halves, &noise];
    for value in kinds {
        let image = rgba(4, 8192, |x, y| [value(x, y, 0), value(x, y, 1), value(x, y, 2), 255]);
        let wanted = texels(&image);
        for (format, quality) in COLOR_FORMATS.into_iter().flat_map(|f| QUALITIES.map(|q| (f, q))) {
            let found = round_trip(&image, format, quality);
            for (found, wanted) in found.chunks(16).zip(wanted.chunks(16)) {
                let mean = [0, 1, 2, 3].map(|channel| {
                    (wanted.iter().map(|texel| u32::from(texel[channel])).sum::<u32>() / 16) as u8
                });
                let limit = squared_error(&[mean; 16], wanted) + 48 * 6 * 6;
                assert!(squared_error(found, wanted) <= limit, "{format} {quality:?}: {wanted:?}");
            }
        }
    }
}

#[test]
fn each_mode_is_chosen_for_the_blocks_that_it_suits() {
    let grey = |level: u32| [level as u8, level as u8, level as u8, 255];
    let grain = |x: u32, y: u32| 18 * ((x + y) % 2);
    type Texel<'a> = &'a (dyn Fn(u32, u32) -> [u8; 4] + Sync);
    let cases: [(Mode, Texel); 5] = [
        (Mode::Differential, &|x, y| grey(90 + 16 * (x / 2) + grain(x, y))),
        (Mode::Individual, &|x, y| {
            let offset = [0, 20, 38, 58][((x + y) % 4) as usize];
            if y < 2 {
                [175 + offset, 5 + offset, 5 + offset, 255]
            } else {
                grey(90 + u32::from(offset))
            }
        }),
        (Mode::T, &|x, y| {
            if x == y { [221, 17, 34, 255] } else { grey(87 + 32 * ((x + 2 * y) % 3)) }
        }),
        (Mode::H, &|x, y| {
            let offset = 46 * (x % 2) as u8;
            if x < y {
                [181 + offset, 11 + offset, 28 + offset, 255]
            } else {
                grey(79 + u32::from(offset))
            }
        }),
        (Mode::Planar, &|x, y| {
            [(40 + 13 * x) as u8, (200 - 9 * y) as u8, (90 + 4 * x + 4 * y) as u8, 255]
        }),
    ];
    for (mode, texel) in cases {
        let image = rgba(4, 4, texel);
        for quality in QUALITIES {
            let block = blocks(&image, Format::Etc2Rgb, quality);
            let psnr = psnr(&decode(Format::Etc2Rgb, &block, 4, 4), &texels(&image), 3);
            let found = Block::new(&block).mode(false);
            assert!(found == mode && psnr > 40.0, "{mode:?} {quality:?}: {found:?}, {psnr} dB");
        }
    }
}

#[test]
fn a_solid_colour_is_within_2_and_black_and_white_are_exact() {
    let image = rgba(1024, 32, |x, y| {
        let channel = |channel| match y / 4 {
            0 => (x / 4) as u8,
            _ => (256.0 * hash(5, x / 4, y / 4, channel)) as u8,
        };
        [channel(0), channel(1), channel(2), 255]
    });
    let pattern = rgba(64, 64, |x, y| {
        let level = 255 * u8::from(hash(6, x, y, 0) < f64::from(y) / 48.0 - 0.1);
        [level, level, level, 255]
    });
    for (format, quality) in COLOR_FORMATS.into_iter().flat_map(|f| QUALITIES.map(|q| (f, q))) {
        for (found, wanted) in round_trip(&image, format, quality).iter().zip(texels(&image)) {
            let is_near = found.iter().zip(wanted).all(|(a, b)| a.abs_diff(b) <= 2);
            assert!(is_near, "{format} {quality:?}: {found:?} for {wanted:?}");
        }
        assert!(round_trip(&pattern, format, quality) == texels(&pattern), "{format} {quality:?}");
    }
}

/// A partial block is read with its last column and row repeated. If the repeats counted, its last
/// texel would have more weight than its first, and so less error.
#[test]
fn texels_outside_the_image_have_no_weight() {
    let noise = random_bytes(24_000, 7);
    for (width, height) in [(2, 4000), (4000, 2)] {
        let image = rgba(width, height, |x, y| {
            let channel = |channel| 100 + noise[3 * (y * width + x) as usize + channel] / 5;
            [channel(0), channel(1), channel(2), 255]
        });
        let mut errors = [0.0; 2];
        let found = round_trip(&image, Format::Etc2Rgb, Quality::Normal);
        for (number, (found, wanted)) in (0..).zip(found.iter().zip(texels(&image))) {
            let side = if width == 2 { number % 2 } else { number / 4000 };
            errors[side] += f64::from(squared_error(&[*found], &[wanted]));
        }
        assert!((0.9..1.1).contains(&(errors[0] / errors[1])), "{width}×{height}: {errors:?}");
    }
}

#[test]
fn one_bit_alpha_is_tested_at_half_or_at_the_coverage_value_but_not_for_data() {
    let ramp = rgba(16, 16, |x, y| [255, 255, 255, (16 * y + x) as u8]);
    let options = || options_for(Format::Etc2Rgba1);
    for (options, first_opaque) in
        [(options(), 128), (options().coverage(0.2), 51), (options().data(), 0)]
    {
        let expected =
            Vec::from_iter((0..256).map(|alpha| [255 * u8::from(alpha >= first_opaque); 4]));
        let chain = on_cpu(&ramp, &options);
        assert_eq!(decoded(&chain)[0], expected, "{options:?}");
    }
}

#[test]
fn a_higher_quality_gives_a_higher_psnr_and_the_opaque_formats_agree() {
    let image = opaque(&assorted(128, 128, 3));
    let [fast, normal, best] = QUALITIES.map(|quality| {
        let found = round_trip(&image, Format::Etc2Rgb, quality);
        assert!(found == round_trip(&image, Format::Etc2Rgba, quality), "{quality:?}");
        psnr(&found, &texels(&image), 3)
    });
    assert!(20.0 < fast && fast < normal && normal < best, "{fast} {normal} {best}");
}
