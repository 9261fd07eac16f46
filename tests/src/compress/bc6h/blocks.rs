//! What the encoder makes of a block's values.

use std::collections::BTreeSet;

use half::f16;
use oxel::{Device, Format, Image, MipOptions, Quality};
use oxel_reference::pixels::hash;
use oxel_reference::reference::hdr::{colors, exposure_psnr};

use super::{FORMATS, compress, decoded, image, max, stops, varied};
use crate::compress::{QUALITIES, on_cpu};
use crate::support::data;

fn round_trip(device: &Device, image: &Image, format: Format, quality: Quality) -> Vec<[f32; 3]> {
    decoded(&compress(device, image, format, quality)).remove(0)
}

#[test]
fn a_solid_block_of_any_half_float_is_exact() {
    for (format, sign_bit) in [(Format::Bc6h, 0), (Format::Bc6hSigned, 0x8000)] {
        let solids = image(4 * 124, 4 * 256, |x, y, channel| {
            let block = y / 4 * 124 + x / 4;
            let bits = [block, (0x7bff - block) | sign_bit, block * 7 % 0x7c00][channel];
            f16::from_bits(bits as u16).into()
        });
        for quality in [Quality::Fast, Quality::Normal] {
            let found = round_trip(&Device::cpu(), &solids, format, quality);
            let wrong = found.into_iter().zip(colors(&solids)).find(|(a, b)| a != b);
            assert_eq!(wrong, None, "{format} {quality:?}");
        }
    }
}

/// The dark texels differ by up to a stop, so flattening them to their mean would fail.
fn dark_texels_survive_beside_bright_ones(device: &Device) {
    let is_bright = |x: u32, y: u32| [x % 4 > 1, y % 4 < 1, x % 4 + y % 4 > 4][x as usize / 4 % 3];
    let scene = image(24, 8, |x, y, channel| match is_bright(x, y) {
        true => [30000.0, 20000.0, 9000.0][channel],
        false => [0.01, 0.012, 0.02][channel] * (1.0 + hash(1, x, y, 0)),
    });
    for (quality, max_stops) in QUALITIES.into_iter().zip([0.4, 0.3, 0.3]) {
        let found = round_trip(device, &scene, Format::Bc6h, quality);
        let error = max(&stops(&found, &colors(&scene)));
        assert!(error < max_stops, "{quality:?}: {error} stops");
    }
}

fn nan_becomes_zero_and_other_values_saturate(device: &Device) {
    let values = [f64::NAN, -f64::NAN, f64::INFINITY, 1e9, f64::NEG_INFINITY, -2.0, -0.0];
    let signed = [0.0, 0.0, 65504.0, 65504.0, -65504.0, -2.0, 0.0_f32];
    let unsigned = signed.map(|value| value.max(0.0));
    for (format, expected) in FORMATS.into_iter().zip([unsigned, signed]) {
        for source in [Format::Rgba16F, Format::Rgba32F] {
            let value = |x, _, _| values[x as usize / 4];
            let blocks = oxel_reference::pixels::image(28, 4, source, value);
            let found = round_trip(device, &blocks, format, Quality::Normal);
            for (texel, color) in found.into_iter().enumerate() {
                assert_eq!(color, [expected[texel % 28 / 4]; 3], "{source} to {format}");
            }
        }
    }
}

/// Counting the repeats of the edge texels would pull each block towards its last texel.
fn texels_outside_the_image_do_not_count(device: &Device) {
    let column =
        image(1, 2, |_, y, channel| [[1.0, 2.0, 3.0], [1.5, 1.5, 3.0]][y as usize][channel]);
    for format in FORMATS {
        let found = round_trip(device, &column, format, Quality::Normal);
        let error = max(&stops(&found, &colors(&column)));
        assert!(error < 0.02, "{format}: {error} stops");
    }
}

on_every_back_end!(
    dark_texels_survive_beside_bright_ones,
    nan_becomes_zero_and_other_values_saturate,
    texels_outside_the_image_do_not_count,
);

#[test]
fn every_mode_and_partition_is_used_and_each_quality_gains() {
    for format in FORMATS {
        let source = varied(384, 256, format == Format::Bc6hSigned);
        let errors = QUALITIES.map(|quality| {
            let chain = compress(&Device::cpu(), &source, format, quality);
            let blocks = chain.levels().next().unwrap().bytes.as_chunks().0;
            let blocks = blocks.iter().map(|&block| u128::from_le_bytes(block));
            let mode = |block: u128| block & if block & 2 == 0 { 1 } else { 31 };
            let modes = BTreeSet::from_iter(blocks.clone().map(mode));
            let split = blocks.filter(|block| block & 3 != 3);
            let partitions = BTreeSet::from_iter(split.map(|block| block >> 77 & 31));
            let all = [0, 1, 2, 3, 6, 7, 10, 11, 14, 15, 18, 22, 26, 30];
            assert_eq!(modes, all.into(), "{format} {quality:?}");
            assert_eq!(partitions.len(), 32, "{format} {quality:?}");
            let errors = stops(&decoded(&chain)[0], &colors(&source));
            // A few blocks span tens of stops, and would dominate an arithmetic mean. There the
            // encoder trades dim channels for bright ones.
            let logarithms = errors.iter().map(|&error| f64::from(error + 0.001).ln());
            (logarithms.sum::<f64>() / errors.len() as f64).exp()
        });
        assert!(errors.is_sorted_by(|a, b| a > b) && errors[0] < 0.008, "{format}: {errors:?}");
    }
}

#[test]
fn a_channel_that_changes_sign_has_no_bright_specks() {
    let ripples = image(64, 64, |x, y, channel| match channel {
        2 => 1.0,
        _ => 0.2 * (hash(1, x, y, channel) - 0.5) + 0.1 * f64::from(x + 2 * y).sin(),
    });
    for quality in QUALITIES {
        let found = round_trip(&Device::cpu(), &ripples, Format::Bc6hSigned, quality);
        let largest = max(&Vec::from_iter(found.iter().map(|[x, y, _]| x.abs().max(y.abs()))));
        assert!((0.1..0.5).contains(&largest), "{quality:?}: {largest}");
    }
}

#[test]
fn a_block_does_not_depend_on_its_neighbours() {
    let source = varied(128, 4, false);
    let values = colors(&source);
    let together = compress(&Device::cpu(), &source, Format::Bc6h, Quality::Normal);
    for (number, block) in (0..).zip(together.levels().next().unwrap().bytes.chunks(16)) {
        let at = |x, y, channel: usize| values[(y * 128 + 4 * number + x) as usize][channel].into();
        let alone = compress(&Device::cpu(), &image(4, 4, at), Format::Bc6h, Quality::Normal);
        assert_eq!(alone.levels().next().unwrap().bytes, block, "block {number}");
    }
}

/// The figures are those of `intel_tex_2` 0.5, with its very fast, basic and slow settings.
#[test]
#[cfg_attr(not(has_data), ignore = "needs the test data")]
fn with_data_each_quality_beats_its_peer() {
    for (name, peers) in [
        ("textures/env_venice.hdr", [42.81, 45.64, 45.72]),
        ("textures/arboretum.exr", [40.54, 42.09, 42.16]),
        ("hdr/sunrise.hdr", [36.19, 39.69, 39.77]),
        ("hdr/studio_512.hdr", [47.56, 50.00, 50.14]),
    ] {
        let source = Image::open(data(name)).unwrap();
        for (quality, peer) in QUALITIES.into_iter().zip(peers) {
            let options = MipOptions::new().format(Format::Bc6h).quality(quality).levels(1);
            let found = exposure_psnr(&decoded(&on_cpu(&source, &options))[0], &colors(&source));
            assert!(found > peer, "{name}, {quality:?}: {found} dB");
        }
    }
}
