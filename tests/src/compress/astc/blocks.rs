//! What every block must do, at every size and quality.

use oxel::{Chain, DEFAULT_MAX_PIXELS, Device, Format, Quality, SaveOptions};
use oxel_reference::pixels::{self, ASTC, assorted};
use oxel_reference::reference::compress::psnr;

use super::{both_colors, decoded, every_size_and_quality, hard, options_for, solids};
use crate::compress::{QUALITIES, on_cpu, texels};

#[test]
fn no_block_is_illegal() {
    for (seed, (format, quality)) in (0..).zip(every_size_and_quality()) {
        let options = options_for(format).quality(quality);
        for options in [options.clone().data(), options.coverage(0.5)] {
            let mut file = Vec::new();
            let chain = on_cpu(&hard(format, 8, seed), &options);
            chain.write_ktx2(&mut file, SaveOptions::new()).unwrap();
            let read = Chain::read(&file[..], DEFAULT_MAX_PIXELS).unwrap();
            assert!(read.warnings().is_empty(), "{options:?}: {:?}", read.warnings());
        }
    }
}

#[test]
fn a_solid_colour_is_exact() {
    for (format, quality) in every_size_and_quality() {
        let image = solids(format);
        let options = options_for(format).quality(quality).levels(1);
        for options in both_colors(options.clone()).into_iter().chain([options.data()]) {
            assert!(decoded(&on_cpu(&image, &options))[0] == texels(&image), "{options:?}");
        }
    }
}

#[test]
fn a_block_is_never_much_worse_than_its_mean_colour() {
    for (seed, (format, quality)) in (0..).zip(every_size_and_quality()) {
        let image = hard(format, 4, seed);
        let options = options_for(format).quality(quality).data().levels(1);
        let pairs = texels(&image).into_iter().zip(decoded(&on_cpu(&image, &options)).remove(0));
        let [block_width, block_height] = format.block_size();
        let width = image.info().width();
        let mut blocks = vec![Vec::new(); 16];
        for (at, pair) in (0..).zip(pairs) {
            blocks[(at / width / block_height * 4 + at % width / block_width) as usize].push(pair);
        }
        for (number, block) in blocks.into_iter().enumerate() {
            let (wanted, found): (Vec<_>, Vec<_>) = block.into_iter().unzip();
            let sum =
                |channel: usize| wanted.iter().map(|texel| f64::from(texel[channel])).sum::<f64>();
            let mean =
                [0, 1, 2, 3].map(|channel| (sum(channel) / wanted.len() as f64).round() as u8);
            let floor = psnr(&vec![mean; wanted.len()], &wanted, 4).min(42.0) - 1.0;
            let found = psnr(&found, &wanted, 4);
            assert!(
                found >= floor,
                "{format} {quality:?}, block {number}: {found} dB, not {floor}"
            );
        }
    }
}

#[test]
fn gradients_are_close_and_grey_stays_grey() {
    let ramp = |x, y| f64::from(20 + 3 * x + 2 * y);
    let grey = pixels::image(37, 31, Format::R8, |x, y, _| ramp(x, y));
    let color = pixels::image(37, 31, Format::Rgba8, |x, y, channel| {
        [ramp(x, y), 0.6 * ramp(x, y), 250.0 - ramp(x, y), 255.0][channel]
    });
    for (format, quality) in every_size_and_quality() {
        let options = options_for(format).quality(quality).levels(1);
        for image in [&grey, &color] {
            let wanted = decoded(&on_cpu(image, &options.clone().format(Format::Rgba8))).remove(0);
            let found = decoded(&on_cpu(image, &options)).remove(0);
            let decibels = psnr(&found, &wanted, 3);
            assert!(decibels > 42.0, "{format} {quality:?}: {decibels} dB");
            let is_grey = |&[red, green, blue, _]: &[u8; 4]| red == green && green == blue;
            assert_eq!(found.iter().all(is_grey), wanted.iter().all(is_grey), "{format}");
            assert!(found.iter().all(|texel| texel[3] == 255), "{format} {quality:?}");
        }
    }
}

#[test]
fn more_effort_and_smaller_blocks_lower_the_error() {
    let image = assorted(120, 96, 2);
    let rate = |format, quality: Quality| {
        let chain = on_cpu(&image, &options_for(format).quality(quality).data().levels(1));
        psnr(&decoded(&chain)[0], &texels(&image), 4)
    };
    let figures = [12, 8, 6, 4].map(|side| {
        let format = ASTC.into_iter().find(|format| format.block_size() == [side; 2]).unwrap();
        QUALITIES.map(|quality| rate(format, quality))
    });
    assert!(figures.iter().all(|by_quality| by_quality.is_sorted()), "{figures:?}");
    assert!(figures.is_sorted_by_key(|by_quality| by_quality[0]), "{figures:?}");
}

#[test]
fn progress_rises_to_one() {
    let (sender, fractions) = std::sync::mpsc::channel();
    let device = Device::cpu().with_progress(move |fraction| sender.send(fraction).unwrap());
    let options = options_for(Format::Astc5x4).quality(Quality::Fast);
    device.mip(&assorted(320, 256, 1), &options).unwrap();
    let fractions = Vec::from_iter(fractions.try_iter());
    assert!(
        fractions.len() > 4 && fractions.is_sorted() && fractions.last() == Some(&1.0),
        "{fractions:?}"
    );
}
