//! What every block must do, at every quality.

use std::collections::BTreeSet;

use basisu::uastc::unpack::unpack_to_block;
use oxel::{Color, Device, Format, Quality};
use oxel_reference::pixels::{self, assorted, hash, scenery};
use oxel_reference::reference::compress::psnr;

use super::{blocks, hard, options, through};
use crate::compress::astc::{decoded, solids};
use crate::compress::{QUALITIES, on_cpu, texels};

#[test]
fn every_block_is_legal_and_every_mode_is_used() {
    let mut modes = BTreeSet::new();
    for (seed, quality) in (0..).zip(QUALITIES) {
        for image in [hard(200, seed), assorted(96, 96, seed)] {
            for options in [options(quality).data(), options(quality).coverage(0.5)] {
                let blocks = blocks(&on_cpu(&image, &options));
                modes.extend(blocks.iter().map(|b| unpack_to_block(b, false, true).unwrap().mode));
            }
        }
    }
    assert_eq!(modes, BTreeSet::from_iter(0..19));
}

#[test]
fn a_solid_colour_is_exact() {
    let image = solids(Format::Uastc);
    for quality in QUALITIES {
        let options = options(quality).levels(1);
        for options in [options.clone().color(Color::Srgb), options.data()] {
            assert!(decoded(&on_cpu(&image, &options))[0] == texels(&image), "{options:?}");
        }
    }
}

/// Mode 1 has 8-bit endpoints, and mode 13 or 14 has them with alpha.
#[test]
fn a_block_of_two_colours_is_nearly_exact() {
    let image = pixels::image(128, 16, Format::Rgba8, |x, y, channel| {
        let which = u32::from(hash(1, x, y, 0) < 0.5);
        255.0 * if channel == 3 && y < 8 { 1.0 } else { hash(2, x / 4, y / 4 * 2 + which, channel) }
    });
    for quality in QUALITIES {
        let found = through(Format::Rgba8, &image, &options(quality).data());
        let decibels = psnr(&found, &texels(&image), 4);
        assert!(decibels > 50.0, "{quality:?}: {decibels} dB");
    }
}

#[test]
fn a_block_is_never_worse_than_its_mean_colour() {
    for (seed, quality) in (0..).zip(QUALITIES) {
        let image = hard(16, seed);
        let found = decoded(&on_cpu(&image, &options(quality).data().levels(1))).remove(0);
        let width = image.info().width();
        let mut blocks = vec![Vec::new(); 64];
        for (at, pair) in (0..).zip(texels(&image).into_iter().zip(found)) {
            blocks[(at / width / 4 * 4 + at % width / 4) as usize].push(pair);
        }
        for (number, block) in blocks.into_iter().enumerate() {
            let (wanted, found): (Vec<_>, Vec<_>) = block.into_iter().unzip();
            let sum = |c: usize| wanted.iter().map(|texel| f64::from(texel[c])).sum::<f64>();
            let mean = [0, 1, 2, 3].map(|c| (sum(c) / wanted.len() as f64).round() as u8);
            let floor = psnr(&vec![mean; wanted.len()], &wanted, 4).min(48.0);
            let found = psnr(&found, &wanted, 4);
            assert!(found >= floor, "{quality:?}, block {number}: {found} dB, not {floor}");
        }
    }
}

#[test]
fn gradients_with_partial_blocks_are_close_and_grey_stays_grey() {
    let ramp = |x, y| f64::from(20 + 3 * x + 2 * y);
    let grey = pixels::image(37, 31, Format::R8, |x, y, _| ramp(x, y));
    let color = pixels::image(38, 29, Format::Rgba8, |x, y, channel| {
        [ramp(x, y), 0.6 * ramp(x, y), 250.0 - ramp(x, y), 255.0][channel]
    });
    for options in QUALITIES.map(|quality| options(quality).levels(1)) {
        for image in [&grey, &color] {
            let wanted = decoded(&on_cpu(image, &options.clone().format(Format::Rgba8))).remove(0);
            let found = decoded(&on_cpu(image, &options)).remove(0);
            let decibels = psnr(&found, &wanted, 3);
            assert!(decibels > 50.0, "{options:?}: {decibels} dB");
            let is_grey = |&[red, green, blue, _]: &[u8; 4]| red == green && green == blue;
            assert_eq!(found.iter().all(is_grey), wanted.iter().all(is_grey), "{options:?}");
            assert!(found.iter().all(|texel| texel[3] == 255), "{options:?}");
        }
    }
}

#[test]
fn more_effort_lowers_the_error_in_every_lossless_or_nearly_lossless_target() {
    for image in [assorted(120, 96, 2), scenery(96, 96, 2)] {
        for format in [Format::Rgba8, Format::Astc4x4, Format::Bc7] {
            let figures = QUALITIES.map(|quality| {
                psnr(&through(format, &image, &options(quality).data()), &texels(&image), 4)
            });
            assert!(figures.is_sorted(), "{format}: {figures:?}");
        }
    }
}

#[test]
fn progress_rises_to_one() {
    let (sender, fractions) = std::sync::mpsc::channel();
    let device = Device::cpu().with_progress(move |fraction| sender.send(fraction).unwrap());
    device.mip(&assorted(160, 128, 1), &options(Quality::Fast)).unwrap();
    let fractions = Vec::from_iter(fractions.try_iter());
    let is_rising = fractions.len() > 4 && fractions.is_sorted();
    assert!(is_rising && fractions.last() == Some(&1.0), "{fractions:?}");
}
