//! EAC: the 11-bit formats, and the alpha of `etc2-rgba`.

use std::collections::BTreeSet;

use oxel::{Format, Quality};
use oxel_reference::pixels::{self, assorted, hash};
use oxel_reference::reference::etc::{Block, decode_samples, sample_psnr};

use super::{blocks, random_bytes, rgba, round_trip, round_trip_samples, samples};
use crate::compress::{QUALITIES, on_cpu, options_for, texels};

/// Half the distance between two 11-bit values in 16 bits, plus the error of repeating their bits.
const HALF_STEP: u16 = 17;

#[test]
fn random_blocks_of_every_table_and_multiplier_are_recovered() {
    const BLOCKS: u32 = 2048;
    let wanted = decode_samples(Format::EacRg, &random_bytes(16 * BLOCKS, 1), 4, 4 * BLOCKS);
    let image = pixels::image(4, 4 * BLOCKS, Format::Rg16, |x, y, channel| {
        wanted[2 * (4 * y + x) as usize + channel].into()
    });
    for (quality, min_psnr) in QUALITIES.into_iter().zip([36.0, 44.0, 47.5]) {
        let encoded = blocks(&image, Format::EacRg, quality);
        let psnr = sample_psnr(&decode_samples(Format::EacRg, &encoded, 4, 4 * BLOCKS), &wanted);
        assert!(psnr > min_psnr, "{quality:?}: {psnr} dB");
        let fields = encoded.chunks(8).map(|part| Block::new(part).multiplier_and_table());
        let (multipliers, tables): (BTreeSet<_>, BTreeSet<_>) = fields.unzip();
        // `Fast` tries one multiplier, which is at most 12 and suits only some of the tables.
        let uses_all = multipliers.len() == 16 && tables.len() == 16;
        assert!(uses_all || quality == Quality::Fast, "{multipliers:?} {tables:?}");
    }
}

#[test]
fn a_solid_value_keeps_11_bits() {
    let image = pixels::image(4, 4 * 4097, Format::R16, |_, y, _| (16 * (y / 4)).min(65535).into());
    for quality in QUALITIES {
        for (found, wanted) in
            round_trip_samples(&image, Format::EacR, quality).iter().zip(samples(&image))
        {
            assert!(found.abs_diff(wanted) <= HALF_STEP, "{quality:?}: {found} for {wanted}");
        }
    }
}

#[test]
fn a_16_bit_ramp_is_finer_than_8_bits_can_be() {
    let ramp = |x: u32, y: u32, channel| {
        f64::from(if channel == 0 { 30 * x + 41 * y } else { 65535 - 9 * x })
    };
    for (source, format) in [(Format::R16, Format::EacR), (Format::Rg16, Format::EacRg)] {
        let image = pixels::image(2048, 8, source, ramp);
        let wanted = samples(&image);
        let rounded = Vec::from_iter(
            wanted.iter().map(|&value| ((u32::from(value) + 128) / 257 * 257) as u16),
        );
        for quality in QUALITIES {
            let chain = on_cpu(&image, &options_for(format).quality(quality));
            let found = decode_samples(format, chain.levels().next().unwrap().bytes, 2048, 8);
            let gain = sample_psnr(&found, &wanted) - sample_psnr(&rounded, &wanted);
            assert!(gain > 6.0, "{format} {quality:?}: {gain} dB");
        }
    }
}

#[test]
fn the_ends_of_the_range_are_exact() {
    let image = pixels::image(64, 64, Format::R16, |x, y, _| 65535.0 * hash(2, x, y, 0).round());
    for quality in QUALITIES {
        assert!(
            round_trip_samples(&image, Format::EacR, quality) == samples(&image),
            "{quality:?}"
        );
    }
}

#[test]
fn alpha_is_exact_if_it_is_0_or_255_or_differs_by_at_most_5() {
    let image = rgba(1024, 28, |x, y| {
        let random = hash(3, x, y, 3);
        let alpha = match y / 4 {
            6 => 255.0 * random.round(),
            range => f64::from(x / 4) + f64::from(range + 1) * random,
        };
        [9, 99, 199, alpha as u8]
    });
    for quality in QUALITIES {
        for (found, wanted) in
            round_trip(&image, Format::Etc2Rgba, quality).iter().zip(texels(&image))
        {
            assert_eq!(found[3], wanted[3], "{quality:?}");
        }
    }
}

/// The specification forbids it, although decoders must accept it.
#[test]
fn alpha_never_has_a_multiplier_of_0() {
    for quality in QUALITIES {
        let encoded = blocks(&assorted(128, 128, 1), Format::Etc2Rgba, quality);
        assert!(encoded.chunks(16).all(|block| Block::new(block).multiplier_and_table().0 > 0));
    }
}

/// A partial block is read with its last column repeated. If the repeats counted, that column would
/// have more weight than the first, and so less error.
#[test]
fn texels_outside_the_image_have_no_weight() {
    let image = pixels::image(2, 2000, Format::R16, |x, y, _| 2e4 + 2e4 * hash(4, x, y, 0));
    let found = round_trip_samples(&image, Format::EacR, Quality::Normal);
    let [first, last] = [0, 1].map(|column| {
        let of_column = |all: &[u16]| Vec::from_iter(all.iter().copied().skip(column).step_by(2));
        sample_psnr(&of_column(&found), &of_column(&samples(&image)))
    });
    assert!((first - last).abs() < 0.7, "{first} and {last} dB");
}
