//! The ETC1S encoder.

mod alpha;
mod cli;
mod extremes;
mod gpus;

use oxel::{
    Chain, CompressOptions, DEFAULT_RDO, Device, Fit, Format, Image, Layers, MipOptions, Normal,
    SaveOptions,
};
use oxel_reference::pixels::{self, assorted, scenery};
use oxel_reference::reference::compress::psnr;

use super::{QUALITIES, decoded, on_cpu, options_for, texels};
use crate::containers::etc1s::bake;

const FORMATS: [Format; 2] = [Format::Etc1s, Format::Etc1sAlpha];

fn etc1s() -> MipOptions {
    options_for(Format::Etc1s)
}

fn file(chain: &Chain) -> Vec<u8> {
    let mut file = Vec::new();
    chain.write_ktx2(&mut file, SaveOptions::new()).unwrap();
    file
}

/// Returns the file's size in bytes, and the PSNR of level 0's colour.
fn size_and_quality(image: &Image, options: MipOptions) -> (usize, f64) {
    let chain = bake(image, options.levels(1));
    (file(&chain).len(), psnr(&decoded(&chain)[0], &texels(image), 3))
}

/// Returns an image whose channels are those of [`scenery`] that `sources` name.
fn channels_of_scenery(side: u32, format: Format, sources: &[usize]) -> Image<'static> {
    let colors = texels(&scenery(side, side, 1));
    pixels::image(side, side, format, |x, y, channel| {
        colors[(y * side + x) as usize][sources[channel]].into()
    })
}

#[test]
fn blocks_are_etc1_with_one_colour_and_one_table_and_the_second_slice_is_grey() {
    let image = assorted(64, 64, 1);
    for (format, quality) in
        FORMATS.into_iter().flat_map(|format| QUALITIES.map(|quality| (format, quality)))
    {
        let chain = on_cpu(&image, &options_for(format).quality(quality));
        for (number, block) in chain.levels().flat_map(|level| level.bytes.chunks(8).enumerate()) {
            assert_eq!((block[0] | block[1] | block[2]) & 7, 0, "the colour deltas");
            assert_eq!(block[3] & 31, block[3] >> 5 << 2 | 2, "the second table and the mode");
            let is_grey = block[0] == block[1] && block[1] == block[2];
            assert!(is_grey || !format.has_alpha() || number % 2 == 0);
        }
        for (level, expected) in (0..).zip(decoded(&chain)) {
            assert!(texels(&chain.image(level, 0).unwrap()) == expected, "{format}, level {level}");
        }
    }
}

#[test]
fn a_higher_strength_is_smaller_and_no_strength_is_the_default() {
    let image = scenery(256, 256, 1);
    let curve = [0.0, 0.5, DEFAULT_RDO, 2.0, 4.0, 16.0]
        .map(|rdo| size_and_quality(&image, etc1s().rdo(rdo)));
    assert!(curve.is_sorted_by(|a, b| a.0 > b.0 && a.1 > b.1), "{curve:?}");
    assert_eq!(size_and_quality(&image, etc1s()), curve[2]);
    assert!(size_and_quality(&image, etc1s().rdo(f32::MAX)).0 <= curve[5].0);
}

#[test]
fn every_level_and_layer_is_near_its_source() {
    let image = Image::stack(&Vec::from_iter((0..6).map(|seed| scenery(32, 32, seed)))).unwrap();
    for layers in [Layers::Cube, Layers::Array(6)] {
        let options = etc1s().layers(layers).rdo(0.0);
        let [found, plain] = [options.clone(), options.format(Format::Rgba8)]
            .map(|options| on_cpu(&image, &options));
        // Levels 3 and 4 have several hues in one block, which ETC1S cannot hold.
        for (level, layer) in
            [0, 1, 2, 5].into_iter().flat_map(|level| (0..6).map(move |layer| (level, layer)))
        {
            let [found, plain] =
                [&found, &plain].map(|chain| texels(&chain.image(level, layer).unwrap()));
            let decibels = psnr(&found, &plain, 3);
            assert!(decibels > 20.0, "level {level} of layer {layer}: {decibels} dB");
        }
    }
}

#[test]
fn grey_stays_grey() {
    let image = channels_of_scenery(64, Format::R8, &[1]);
    let wanted = texels(&channels_of_scenery(64, Format::Rgba8, &[1, 1, 1, 3]));
    for options in [etc1s(), etc1s().data()] {
        let chain = bake(&image, options);
        assert_eq!(chain.info().format(), Format::Etc1s);
        let levels = decoded(&chain);
        assert!(levels.concat().iter().all(|&[red, green, blue, _]| red == green && green == blue));
        let decibels = psnr(&levels[0], &wanted, 3);
        assert!(decibels > 30.0, "{decibels} dB");
    }
}

#[test]
fn two_channels_of_data_get_a_grey_slice_each() {
    let wanted = texels(&scenery(64, 64, 1));
    let two = channels_of_scenery(64, Format::Rg8, &[0, 1]);
    let levels = on_cpu(&two, &options_for(Format::Rg8));
    for chain in [
        bake(&two, etc1s()),
        bake(&scenery(64, 64, 1), etc1s().data().swizzle("rg01".parse().unwrap())),
        Device::cpu().compress(&levels, &CompressOptions::new(Format::Etc1sAlpha)).unwrap(),
    ] {
        let info = chain.info();
        assert_eq!((info.format(), info.swizzle()), (Format::Etc1sAlpha, "ra01".parse().unwrap()));
        let found = texels(&chain.image(0, 0).unwrap());
        let stored = decoded(&chain).remove(0);
        assert!(
            found
                .iter()
                .zip(stored)
                .all(|(&[x, y, z, w], stored)| (stored, z, w) == ([x, x, x, y], 0, 255))
        );
        let decibels = psnr(&found, &wanted, 2);
        assert!(decibels > 30.0, "{decibels} dB");
    }
    // glTF needs z in a normal map, and colour is never two channels.
    let color = MipOptions::new()
        .format(Format::Etc1s)
        .color(oxel::Color::Srgb)
        .swizzle("rg01".parse().unwrap());
    for chain in [bake(&two, etc1s().normal(Normal::Xy)), bake(&scenery(8, 8, 1), color)] {
        assert_eq!(chain.info().format(), Format::Etc1s);
    }
}

#[test]
fn any_thread_count_gives_the_same_file() {
    let image = assorted(301, 3 * 90, 1);
    for format in FORMATS {
        let options = options_for(format).fit(Fit::Keep).layers(Layers::Array(3));
        let [one, two, seven] = [1, 2, 7].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| file(&on_cpu(&image, &options)))
        });
        assert!(one == two && one == seven, "{format}");
    }
}

#[test]
fn compressing_a_finished_chain_equals_a_bake() {
    let image = assorted(32, 32, 1);
    let levels = on_cpu(&image, &options_for(Format::Rgba8));
    for format in FORMATS {
        let compress = |options| Device::cpu().compress(&levels, &options).unwrap();
        let options = CompressOptions::new(format);
        assert_eq!(compress(options.clone()), on_cpu(&image, &options_for(format)));
        assert_eq!(compress(options.rdo(0.0)), on_cpu(&image, &options_for(format).rdo(0.0)));
    }
}
