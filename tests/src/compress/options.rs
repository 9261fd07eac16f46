//! Compression with various sizes, layers and value ranges, and combined with other options.

use oxel::{Chain, Color, Device, Error, Filter, Fit, Format, Image, Layers, MipOptions, Normal};
use oxel_reference::pixels::{self, COMPRESSED, assorted};
use oxel_reference::reference::compress::psnr;

use super::{decoded, on_cpu, options_for, texels};

on_every_back_end!(padding_repeats_the_last_column_and_row_as_stored);

fn size(chain: &Chain) -> (u32, u32) {
    chain.levels().next().map(|level| (level.width, level.height)).unwrap()
}

#[test]
fn levels_are_rows_of_whole_blocks() {
    let info = options_for(Format::Bc1)
        .layers(Layers::Array(3))
        .chain_info(assorted(20, 36, 0).info())
        .unwrap();
    let found = info
        .levels()
        .map(|level| (level.width, level.height, level.rows, level.pitch, level.offset));
    let expected = [
        (20, 12, 3, 40, 0),
        (10, 6, 2, 24, 368),
        (5, 3, 1, 16, 512),
        (2, 1, 1, 8, 560),
        (1, 1, 1, 8, 592),
    ];
    assert_eq!((Vec::from_iter(found), info.bytes()), (expected.into(), 624));
}

#[test]
fn partial_blocks_are_rejected_unless_fit_is_set() {
    let image = assorted(37, 2, 1);
    let bc7 = || options_for(Format::Bc7);
    let error = Device::cpu().mip(&image, &bc7()).unwrap_err();
    assert!(matches!(error, Error::PartialBlocks { width: 37, height: 2, .. }), "{error}");
    for (fit, expected) in [(Fit::Resize, (36, 4)), (Fit::Pad, (40, 4)), (Fit::Keep, (37, 2))] {
        assert_eq!(size(&on_cpu(&image, &bc7().fit(fit))), expected);
        assert_eq!(size(&on_cpu(&image, &options_for(Format::Rgba8).fit(fit))), (37, 2));
    }
    assert!(bc7().filter(Filter::Max).fit(Fit::Resize).check().is_err());
}

#[test]
fn max_size_rounds_to_a_multiple_of_four_and_is_never_exceeded() {
    for (from, max_size, expected) in [
        ((100, 37), 50, (48, 16)),
        ((21, 300), 7, (4, 4)),
        ((22, 9), 22, (20, 8)),
        ((16, 8), 17, (16, 8)),
    ] {
        let chain =
            on_cpu(&assorted(from.0, from.1, 1), &options_for(Format::Bc1).max_size(max_size));
        assert_eq!(size(&chain), expected, "{from:?} within {max_size}");
    }
    assert!(
        options_for(Format::Bc1)
            .max_size(3)
            .check()
            .unwrap_err()
            .to_string()
            .contains("at least 4")
    );
}

fn padding_repeats_the_last_column_and_row_as_stored(device: &Device) {
    let layers =
        pixels::image(2, 4, Format::R8, |x, y, _| f64::from(10 * (y / 2) + 2 * (y % 2) + x));
    let options = options_for(Format::Bc4).fit(Fit::Pad).layers(Layers::Array(2)).flip_y(true);
    let reds = decoded(&device.mip(&layers, &options).unwrap())[0]
        .iter()
        .map(|texel| texel[0])
        .collect::<Vec<_>>();
    let first = [2, 3, 3, 3, 0, 1, 1, 1, 0, 1, 1, 1, 0, 1, 1, 1];
    assert_eq!(reds, [first, first.map(|red| red + 10)].concat());
}

#[test]
fn each_level_and_layer_matches_compressing_that_image_alone() {
    let image = assorted(22, 3 * 10, 4);
    for format in COMPRESSED {
        let options = |format| options_for(format).fit(Fit::Keep).data();
        let plain = [Format::R8, Format::Rg8, Format::Rgba8][format.bytes_per_pixel() / 2];
        let [blocks, plain] =
            [format, plain].map(|format| on_cpu(&image, &options(format).layers(Layers::Array(3))));
        for (number, level) in (0..).zip(blocks.levels()) {
            for (layer, found) in (0..).zip(level.bytes.chunks(level.bytes.len() / 3)) {
                let alone = on_cpu(&plain.image(number, layer).unwrap(), &options(format));
                assert_eq!(
                    found,
                    alone.levels().next().unwrap().bytes,
                    "{format} {number} {layer}"
                );
            }
        }
    }
}

#[test]
fn the_library_decodes_like_the_reference() {
    let image = assorted(22, 2 * 10, 5);
    for format in COMPRESSED {
        let chain = on_cpu(&image, &options_for(format).fit(Fit::Keep).layers(Layers::Array(2)));
        let levels = decoded(&chain);
        let channels = format.bytes_per_pixel();
        let packed = |level: &[[u8; 4]]| {
            Vec::from_iter(level.iter().flat_map(|texel| texel[..channels].to_vec()))
        };
        assert_eq!(*chain.stacked().unwrap().packed(), packed(&levels[0]));
        assert_eq!(*chain.image(1, 1).unwrap().packed(), packed(&levels[1][11 * 5..]));
        let source = on_cpu(&image, &options_for(Format::Rgba8).data().layers(Layers::Array(2)));
        let expected = psnr(&levels[0], &texels(&image), channels);
        assert!((chain.compare(&source).unwrap()[0].psnr - expected).abs() < 1e-4, "{format}");
    }
}

#[test]
fn colour_is_srgb_and_masks_and_normals_are_data() {
    let image = assorted(8, 8, 1);
    let new = MipOptions::new;
    for (options, color, format_numbers) in [
        (new().format(Format::Bc1), Color::Srgb, [134, 72]),
        (new().format(Format::Bc3), Color::Srgb, [138, 78]),
        (new().format(Format::Bc7), Color::Srgb, [146, 99]),
        (new().format(Format::Bc7).data(), Color::Linear, [145, 98]),
        (new().format(Format::Bc4), Color::Linear, [139, 80]),
        (new().format(Format::Bc5).normal(Normal::Xyz), Color::Linear, [141, 83]),
    ] {
        let chain = on_cpu(&image, &options);
        let level = chain.levels().next().unwrap();
        assert_eq!(
            (chain.info().color(), [level.vulkan_format, level.dxgi_format]),
            (color, format_numbers.map(Some))
        );
    }
    let grey = pixels::image(4, 4, Format::Rgba8, |_, _, _| 128.0);
    assert_eq!(decoded(&on_cpu(&grey, &new().format(Format::Bc5)))[2], [[128, 128, 0, 0]]);
}

#[test]
fn floats_outside_0_to_1_are_rejected_unless_clamped() {
    let floats = |value: f64| -> Image {
        pixels::image(4, 4, Format::Rgba16F, move |x, _, _| if x == 3 { value } else { 1.0 })
    };
    for value in [1.5, -0.1, f64::NAN] {
        let error = Device::cpu().mip(&floats(value), &options_for(Format::Bc7)).unwrap_err();
        assert!(matches!(error, Error::OutOfRange(Format::Bc7)), "{error}");
    }
    let white = on_cpu(&floats(1.0), &options_for(Format::Bc7).levels(1));
    assert_eq!(decoded(&white), [[[255; 4]; 16]]);
    assert_eq!(on_cpu(&floats(1.5), &options_for(Format::Bc7).levels(1).clamp(true)), white);
    assert!(options_for(Format::Bc7).chain_info(floats(1.0).info()).is_err());
}

#[test]
fn progress_rises_to_one() {
    let (sender, fractions) = std::sync::mpsc::channel();
    let device = Device::cpu().with_progress(move |fraction| sender.send(fraction).unwrap());
    device.mip(&assorted(128, 128, 1), &options_for(Format::Bc7)).unwrap();
    let fractions = Vec::from_iter(fractions.try_iter());
    assert!(
        fractions.len() > 4 && fractions.is_sorted() && fractions.last() == Some(&1.0),
        "{fractions:?}"
    );
}
