//! Rate-distortion optimisation.

mod alpha;
mod cli;
mod gpus;
mod sizes;

use oxel::{Chain, CompressOptions, DEFAULT_RDO, Device, Fit, Format, Layers, MipOptions};
use oxel_reference::pixels::{self, scenery};
use oxel_reference::reference::compress::psnr;

use super::{QUALITIES, on_cpu, options_for, texels};

const FORMATS: [Format; 6] =
    [Format::Bc1, Format::Bc3, Format::Bc4, Format::Bc5, Format::Bc7, Format::Uastc];

/// Decodes each level, with its layers one after another. Channels that the format lacks are 0.
fn decoded(chain: &Chain) -> Vec<Vec<[u8; 4]>> {
    let layer = |level, layer| {
        let image = chain.image(level, layer).unwrap();
        let widened = |texel: &[u8]| std::array::from_fn(|index| *texel.get(index).unwrap_or(&0));
        Vec::from_iter(image.packed().chunks(image.info().format().bytes_per_pixel()).map(widened))
    };
    let layers = 0..chain.info().layers().count();
    let level = |level| layers.clone().flat_map(|index| layer(level, index)).collect();
    (0..chain.levels().len() as u32).map(level).collect()
}

fn color_channels(format: Format) -> usize {
    format.bytes_per_pixel().min(3)
}

#[test]
fn a_strength_of_0_is_off_and_the_default_is_not() {
    let image = scenery(64, 64, 1);
    for format in FORMATS.into_iter().chain([Format::Bc1Rgb]) {
        assert!(format.supports_rdo());
        let plain = on_cpu(&image, &options_for(format));
        assert!(on_cpu(&image, &options_for(format).rdo(0.0)) == plain, "{format}");
        assert!(on_cpu(&image, &options_for(format).rdo(DEFAULT_RDO)) != plain, "{format}");
    }
}

#[test]
fn other_formats_ignore_it() {
    let image = scenery(32, 32, 1);
    for format in [Format::Rgba8, Format::Bc6h, Format::Astc4x4, Format::Etc2Rgb, Format::EacR] {
        assert!(!format.supports_rdo());
        let [plain, strong] = [0.0, 8.0].map(|rdo| on_cpu(&image, &options_for(format).rdo(rdo)));
        assert!(plain == strong, "{format}");
    }
}

#[test]
fn a_negative_or_non_finite_strength_is_rejected() {
    for strength in [-0.5, f32::NAN, f32::INFINITY] {
        for outcome in [
            MipOptions::new().rdo(strength).check(),
            CompressOptions::new(Format::Bc7).rdo(strength).check(),
        ] {
            assert!(outcome.unwrap_err().to_string().contains("the RDO strength must be"));
        }
    }
}

#[test]
fn every_level_and_layer_of_an_odd_size_stays_near_its_texels() {
    for (width, height, layers) in [(1, 1, 1), (3, 70, 2), (45, 31, 3), (130, 2, 1)] {
        let image = scenery(width, height * layers, 2);
        for (format, quality) in FORMATS.into_iter().zip(QUALITIES.into_iter().cycle()) {
            let options = options_for(format).fit(Fit::Keep).layers(Layers::Array(layers));
            let options = options.quality(quality);
            let wanted = decoded(&on_cpu(&image, &options.clone().format(Format::Rgba8)));
            let [plain, optimised] =
                [0.0, DEFAULT_RDO].map(|rdo| decoded(&on_cpu(&image, &options.clone().rdo(rdo))));
            for (level, wanted) in wanted.iter().enumerate() {
                let [before, after] = [&plain, &optimised]
                    .map(|levels| psnr(&levels[level], wanted, color_channels(format)));
                assert!(
                    after >= (before - 4.0).min(36.0),
                    "{format}, {width}x{height}, level {level}: from {before} dB to {after}"
                );
            }
        }
    }
}

/// A step of a few codes shows as a band in a sky, whatever the PSNR.
#[test]
fn a_smooth_gradient_keeps_a_small_largest_error() {
    let sky = pixels::image(128, 128, Format::Rgba8, |x, y, channel| {
        let distance = f64::from(x).hypot(f64::from(y) + 40.0);
        [60.0 + 0.3 * distance, 110.0 + 0.25 * distance, 230.0 - 0.1 * distance, 255.0][channel]
    });
    let wanted = texels(&sky);
    for format in FORMATS {
        let largest_error = |strength| {
            let found = decoded(&on_cpu(&sky, &options_for(format).levels(1).rdo(strength)));
            let errors = found[0].iter().zip(&wanted).flat_map(|(found, wanted)| {
                (0..color_channels(format)).map(|channel| found[channel].abs_diff(wanted[channel]))
            });
            errors.max().unwrap()
        };
        let errors @ [plain, usual, strong] = [0.0, DEFAULT_RDO, 4.0].map(largest_error);
        assert!(usual <= plain + 2 && strong <= plain + 4, "{format}: {errors:?}");
    }
}

/// Level 0 has more than one chunk of 2,048 blocks.
#[test]
fn the_bytes_do_not_depend_on_the_number_of_threads() {
    let image = scenery(280, 260, 3);
    for format in FORMATS {
        let [one, three] = [1, 3].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| on_cpu(&image, &options_for(format).rdo(DEFAULT_RDO)))
        });
        assert!(one == three, "{format}");
    }
}

#[test]
fn compressing_the_levels_equals_baking_to_that_format() {
    let image = scenery(48, 40, 4);
    let levels = on_cpu(&image, &options_for(Format::Rgba8));
    for format in [Format::Bc1, Format::Bc3, Format::Bc7, Format::Uastc] {
        let compressed = Device::cpu().compress(&levels, &CompressOptions::new(format).rdo(2.0));
        assert!(compressed.unwrap() == on_cpu(&image, &options_for(format).rdo(2.0)), "{format}");
    }
}
