//! How the encoders handle particular blocks.

use std::collections::HashSet;

use oxel::{Device, Fit, Format, Image, Quality};
use oxel_reference::pixels::{self, COMPRESSED, assorted, hash};
use oxel_reference::reference::compress::{decode, psnr};

use super::{QUALITIES, coverage, decoded, on_cpu, options_for, texels};

on_every_back_end!(
    a_black_and_white_block_has_the_bits_in_the_specification,
    padding_does_not_affect_the_endpoints
);

fn rgba(width: u32, height: u32, value: impl Fn(u32, u32, usize) -> u32 + Sync) -> Image<'static> {
    pixels::image(width, height, Format::Rgba8, |x, y, channel| value(x, y, channel).into())
}

fn decoded_level_0(image: &Image, format: Format, quality: Quality) -> Vec<[u8; 4]> {
    decoded(&on_cpu(image, &options_for(format).quality(quality).levels(1))).remove(0)
}

fn a_black_and_white_block_has_the_bits_in_the_specification(device: &Device) {
    let white_over_black = rgba(4, 4, |_, y, channel| 255 * u32::from(y < 2 || channel == 3));
    let block = |format| {
        device
            .mip(&white_over_black, &options_for(format).levels(1))
            .unwrap()
            .levels()
            .next()
            .unwrap()
            .bytes
            .to_vec()
    };
    assert_eq!(block(Format::Bc1), [0xff, 0xff, 0, 0, 0, 0, 0x55, 0x55]);
    assert_eq!(block(Format::Bc4), [0xff, 0, 0, 0, 0, 0x49, 0x92, 0x24]);
}

/// A four-colour palette holds these three texels exactly. It would not if the padding counted as
/// black, or if a texel had the wrong weight.
fn padding_does_not_affect_the_endpoints(device: &Device) {
    for (width, height) in [(3, 1), (1, 3)] {
        let image = rgba(width, height, |x, y, channel| {
            [255, 170, 85][if channel == 3 { 0 } else { (x + y) as usize }]
        });
        for (format, max_error) in
            [(Format::Bc1, 0), (Format::Bc3, 0), (Format::Bc4, 0), (Format::Bc7, 0)]
        {
            let chain = device
                .mip(&image, &options_for(format).fit(Fit::Keep).quality(Quality::Best))
                .unwrap();
            let reds = decoded(&chain)[0].iter().map(|texel| texel[0]).collect::<Vec<_>>();
            assert!(
                reds.iter().zip([255, 170, 85]).all(|(a, b)| a.abs_diff(b) <= max_error),
                "{format}: {reds:?}"
            );
        }
    }
}

#[test]
fn a_solid_block_is_exact_except_for_bc1_endpoint_precision() {
    let colour = |x: u32, y: u32, channel| match (channel, y / 4) {
        (0, _) | (1 | 2, 0) => x / 4,
        (3, 0..3) => 255,
        (3, 3) => 0,
        _ => (256.0 * hash(5, x / 4, y / 4, channel)) as u32,
    };
    let image = rgba(1024, 32, colour);
    for quality in QUALITIES {
        for (format, max_error) in
            [(Format::Bc7, [0; 4]), (Format::Bc3, [1, 1, 1, 0]), (Format::Bc5, [0, 0, 255, 255])]
        {
            for (found, wanted) in
                decoded_level_0(&image, format, quality).iter().zip(texels(&image))
            {
                let is_near = (0..4)
                    .all(|channel| found[channel].abs_diff(wanted[channel]) <= max_error[channel]);
                assert!(is_near, "{format} {quality:?}: {found:?} for {wanted:?}");
            }
        }
    }
}

#[test]
fn opaque_stays_opaque_and_transparent_stays_transparent_on_every_level() {
    for source in [assorted(128, 64, 2), pixels::noise(64, 64, Format::Rgba8, 1)] {
        for format in [Format::Bc1, Format::Bc3, Format::Bc7, Format::Etc2Rgba1, Format::Etc2Rgba] {
            for (quality, (swizzle, alpha)) in
                QUALITIES.into_iter().flat_map(|each| [(each, ("rgb1", 255)), (each, ("rgb0", 0))])
            {
                let options =
                    options_for(format).quality(quality).swizzle(swizzle.parse().unwrap());
                let levels = decoded(&on_cpu(&source, &options));
                assert!(levels.iter().flatten().all(|texel| texel[3] == alpha), "{options:?}");
            }
        }
    }
}

#[test]
fn bc1_thresholds_alpha_at_half_or_at_the_coverage_value_but_not_for_data() {
    let ramp = rgba(16, 16, |x, y, channel| if channel == 3 { 16 * y + x } else { 255 });
    for (options, first_opaque) in [
        (options_for(Format::Bc1), 128),
        (options_for(Format::Bc1).coverage(0.2), 51),
        (options_for(Format::Bc1).data(), 0),
    ] {
        let expected =
            Vec::from_iter((0..256).map(|alpha| [255 * u8::from(alpha >= first_opaque); 4]));
        assert_eq!(decoded(&on_cpu(&ramp, &options))[0], expected, "{options:?}");
    }
}

/// Alpha close to the threshold is the hardest to keep on the correct side of it.
#[test]
fn compression_preserves_coverage_at_any_threshold() {
    for threshold in [1, 30, 128, 250, 255] {
        let alpha = |x, y| {
            (f64::from(threshold) + 12.0 * (hash(1, x, y, 3) - 0.6)).clamp(0.0, 255.0) as u32
        };
        let image = rgba(128, 128, |x, y, channel| {
            if channel == 3 { alpha(x, y) } else { (60.0 * hash(2, x, y, channel)) as u32 }
        });
        let options = |format| options_for(format).coverage(f32::from(threshold) / 255.0).levels(3);
        let plain = on_cpu(&image, &options(Format::Rgba8));
        let wanted = coverage(
            &Vec::from_iter(plain.levels().map(|level| level.bytes.as_chunks().0.to_vec())),
            threshold,
        );
        for (format, quality) in [Format::Bc1, Format::Bc3, Format::Bc7]
            .into_iter()
            .flat_map(|format| QUALITIES.map(|each| (format, each)))
        {
            let found =
                coverage(&decoded(&on_cpu(&image, &options(format).quality(quality))), threshold);
            let is_near = found.iter().zip(&wanted).all(|(a, b)| (a - b).abs() <= 0.02);
            assert!(is_near, "{format} {quality:?} at {threshold}: {found:?} for {wanted:?}");
        }
    }
}

#[test]
fn a_higher_quality_setting_gives_a_higher_psnr() {
    let image = assorted(128, 128, 3);
    for format in COMPRESSED {
        let channels = if format == Format::Bc1 { 3 } else { format.bytes_per_pixel() };
        let options = options_for(format).data();
        let [fast, normal, best] = QUALITIES.map(|quality| {
            psnr(
                &decoded(&on_cpu(&image, &options.clone().quality(quality)))[0],
                &texels(&image),
                channels,
            )
        });
        assert!(20.0 < fast && fast < normal && normal < best, "{format}: {fast} {normal} {best}");
    }
}

/// Random blocks of one BC7 mode decode to an image that this mode holds exactly and no other mode
/// holds well. A wrong partition, anchor or bit field would leave a large error in some blocks.
#[test]
fn best_quality_recovers_every_bc7_mode_and_partition() {
    const BLOCKS: u32 = 1024;
    let mut random = fastrand::Rng::with_seed(9);
    for (mode, variants) in [16, 64, 64, 64, 8, 4, 1, 64].into_iter().enumerate() {
        let blocks = Vec::from_iter(
            (0..BLOCKS).flat_map(|_| ((random.u128(..) << 1 | 1) << mode).to_le_bytes()),
        );
        let wanted = decode(Format::Bc7, &blocks, 4, 4 * BLOCKS);
        let image =
            rgba(4, 4 * BLOCKS, |x, y, channel| wanted[(4 * y + x) as usize][channel].into());
        let chain =
            on_cpu(&image, &options_for(Format::Bc7).data().quality(Quality::Best).levels(1));
        let found = decoded(&chain).remove(0);
        let blocks = chain.levels().next().unwrap().bytes;
        let mut seen = HashSet::new();
        for ((block, found), wanted) in
            blocks.as_chunks().0.iter().zip(found.chunks(16)).zip(wanted.chunks(16))
        {
            let bits = u128::from_le_bytes(*block);
            let psnr = psnr(found, wanted, 4);
            assert!(psnr > 30.0, "mode {mode}: {psnr} dB for {bits:#x}");
            if bits.trailing_zeros() as usize == mode && psnr > 48.0 {
                seen.insert((bits >> (mode + 1)) % variants);
            }
        }
        assert_eq!(seen.len() as u128, variants, "mode {mode}");
    }
}
