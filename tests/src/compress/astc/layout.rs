//! Sizes, layers and row order, with blocks that are not square or not a power of two.

use oxel::{Device, EnvOptions, Error, Fit, Format, Image, ImageInfo, Layers, MipOptions, Quality};
use oxel_reference::pixels::{self, ASTC, assorted};
use oxel_reference::reference::compress::psnr;

use super::{decoded, options_for};
use crate::compress::on_cpu;

/// Returns the size of level 0 for layers of `width` by `height`.
fn size(width: u32, height: u32, layers: Layers, options: MipOptions) -> Result<[u32; 2], Error> {
    let image = ImageInfo::new(width, height * layers.count(), Format::Rgba8)?;
    let level = options.layers(layers).chain_info(image)?.levels().next().unwrap();
    Ok([level.width, level.height])
}

#[test]
fn fit_and_max_size_follow_the_block_size() {
    let astc = || MipOptions::new().format(Format::Astc8x5);
    for (width, height, layers, options, expected) in [
        (16, 15, Layers::Single, astc(), [16, 15]),
        (17, 13, Layers::Array(2), astc().fit(Fit::Pad), [24, 15]),
        (17, 13, Layers::Single, astc().fit(Fit::Resize), [16, 15]),
        (1, 1, Layers::Single, astc().fit(Fit::Resize), [8, 5]),
        (17, 13, Layers::Single, astc().fit(Fit::Keep), [17, 13]),
        (256, 256, Layers::Single, astc().max_size(128), [128, 125]),
        (128, 128, Layers::Single, astc().max_size(128).fit(Fit::Pad), [128, 125]),
        (128, 128, Layers::Single, astc().max_size(128).fit(Fit::Keep), [128, 128]),
        (256, 64, Layers::Single, astc().max_size(4).fit(Fit::Keep), [4, 1]),
        (
            256,
            64,
            Layers::Single,
            astc().format(Format::EacR).max_size(50).fit(Fit::Keep),
            [50, 13],
        ),
        (256, 64, Layers::Single, astc().format(Format::Bc4).max_size(50).fit(Fit::Keep), [48, 12]),
        (48, 48, Layers::Cube, astc().fit(Fit::Pad), [80, 80]),
        (48, 48, Layers::CubeArray(2), astc().fit(Fit::Resize), [40, 40]),
        (256, 256, Layers::Cube, astc().max_size(128), [120, 120]),
    ] {
        assert_eq!(size(width, height, layers, options.clone()).unwrap(), expected, "{options:?}");
    }
    for (side, layers, options, cause) in [
        (16, Layers::Single, astc(), "16x16 is not in whole blocks of 8x5, which WebGPU"),
        (16, Layers::Single, astc().max_size(7), "at least 8, not 7"),
        (64, Layers::Cube, astc().max_size(32), "at least 40, not 32"),
    ] {
        let error = size(side, side, layers, options).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn an_environment_has_a_default_size_in_whole_blocks() {
    let panorama = ImageInfo::new(250, 125, Format::Rgba8).unwrap();
    for format in ASTC {
        let [width, height] = format.block_size();
        let options = EnvOptions::new().format(format);
        let prefiltered = options.clone().prefilter(oxel::Prefilter::Lambert);
        for options in [options, prefiltered]
            .into_iter()
            .flat_map(|options| [options.clone().panorama(true), options])
        {
            let level = options.chain_info(panorama).unwrap().levels().next().unwrap();
            assert_eq!([level.width % width, level.height % height], [0, 0], "{options:?}");
        }
    }
    let options = EnvOptions::new().format(Format::Astc6x5).quality(Quality::Fast);
    let sky = Device::cpu().env(&assorted(64, 32, 1), &options).unwrap();
    assert_eq!(sky.levels().next().unwrap().width, 30);
}

#[test]
fn every_level_and_layer_is_in_its_place() {
    let layer = |number: u32| {
        pixels::image(27, 27, Format::Rgba8, move |x, y, channel| {
            [20 + 6 * x, 20 + 3 * y, 40 * number, 255][channel].into()
        })
    };
    let stack = Image::stack(&Vec::from_iter((0..6).map(layer))).unwrap();
    for format in ASTC {
        let options = options_for(format).quality(Quality::Fast);
        let [width, height] = format.block_size().map(|side| 27_u32.next_multiple_of(side));
        let array = options.clone().layers(Layers::Array(6));
        for options in [array.clone().flip_y(true), options.layers(Layers::Cube)] {
            let found = decoded(&on_cpu(&stack, &options));
            let wanted = decoded(&on_cpu(&stack, &options.clone().format(Format::Rgba8)));
            assert_eq!(found.len(), 5);
            for (found, wanted) in found.iter().zip(&wanted) {
                let decibels = psnr(found, wanted, 3);
                assert!(decibels > 25.0, "{options:?}: {decibels} dB");
            }
        }
        let padded = pixels::image(width, 6 * height, Format::Rgba8, |x, y, channel| {
            let row = 26 - (y % height).min(26);
            [20 + 6 * x.min(26), 20 + 3 * row, 40 * (y / height), 255][channel].into()
        });
        let found = on_cpu(&stack, &array.clone().flip_y(true).fit(Fit::Pad));
        assert!(found.levels().eq(on_cpu(&padded, &array).levels()), "{format}");
    }
}
