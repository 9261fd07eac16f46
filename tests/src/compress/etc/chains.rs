//! Whole chains: levels, layers, source formats, back ends and plans.

use oxel::gpu::Gpu;
use oxel::{Alpha, Chain, CompressOptions, Device, Fit, Format, Layers, Normal, Quality};
use oxel_reference::pixels::{self, assorted};
use oxel_reference::reference::compress::decode;
use oxel_reference::reference::etc::decode_samples;
use proptest::sample::select;

use super::{COLOR_FORMATS, FORMATS, blocks, samples};
use crate::compress::{QUALITIES, on_cpu, options_for, texels};
use crate::support::{cuda_gpu, for_cases};

on_both_gpus!(
    output_matches_the_cpu,
    output_matches_the_cpu_with_random_options,
    a_plan_leaves_the_blocks_on_the_gpu,
);

/// The CPU skips a step only if no lane needs it, and a GPU thread decides alone.
fn output_matches_the_cpu(device: &Device) {
    let image = assorted(52, 36, 7);
    for (format, quality) in FORMATS.into_iter().flat_map(|f| QUALITIES.map(|q| (f, q))) {
        let options = options_for(format).quality(quality);
        assert_eq!(device.mip(&image, &options).unwrap(), on_cpu(&image, &options), "{options:?}");
    }
}

fn output_matches_the_cpu_with_random_options(device: &Device) {
    let sources = [Format::Rgba8, Format::Rgba16, Format::Rgba32F];
    let choices = (select(&FORMATS[..]), select(sources.to_vec()), 0..6, select(&QUALITIES[..2]));
    for_cases(
        40,
        (1..23_u32, 1..14_u32, 1..4_u32, choices),
        |(width, height, layers, (format, source, extra, quality))| {
            let options = options_for(format).fit(Fit::Keep).layers(Layers::Array(layers));
            let options = options.quality(quality);
            let options = match extra {
                0 if format.has_alpha() => options.coverage(0.3),
                1 if format != Format::EacR => options.normal(Normal::Xyz),
                2 => options.data(),
                3 => options.alpha(Alpha::Premultiply),
                _ => options,
            };
            let image = pixels::patchy(width, height * layers, source, width.into());
            let found = device.mip(&image, &options).unwrap();
            assert_eq!(found, on_cpu(&image, &options), "{options:?}");
        },
    );
}

fn a_plan_leaves_the_blocks_on_the_gpu(gpu: &Gpu) {
    let levels = on_cpu(&assorted(20, 12, 1), &options_for(Format::Rgba8));
    for options in FORMATS.map(CompressOptions::new) {
        let plan = gpu.plan_compress(levels.info(), &options).unwrap();
        let blocks = plan.alloc_chain().unwrap();
        plan.run(&gpu.upload_chain(&levels).unwrap(), &blocks).unwrap();
        assert_eq!(blocks.download().unwrap(), Device::cpu().compress(&levels, &options).unwrap());
    }
}

/// The chain has more blocks than one launch takes.
#[test]
#[ignore = "needs a GPU"]
fn cuda_matches_the_cpu_for_a_large_chain() {
    let image = assorted(4099, 3100, 1);
    let device = Device::from(cuda_gpu());
    let qualities = [Quality::Best, Quality::Fast, Quality::Normal, Quality::Normal, Quality::Fast];
    for (format, quality) in FORMATS.into_iter().zip(qualities) {
        let options = options_for(format).quality(quality).fit(Fit::Keep);
        assert!(device.mip(&image, &options).unwrap() == on_cpu(&image, &options), "{format}");
    }
}

#[test]
fn each_level_and_layer_matches_that_image_alone_and_reads_like_the_reference() {
    let source = assorted(13, 78, 2);
    for format in FORMATS {
        let is_color = COLOR_FORMATS.contains(&format);
        let working = match format {
            Format::EacR => Format::R16,
            Format::EacRg => Format::Rg16,
            _ => Format::Rgba8,
        };
        let options = |format| {
            let options = options_for(format).layers(Layers::Cube).fit(Fit::Keep);
            if is_color { options } else { options.data() }
        };
        let plain = on_cpu(&source, &options(working));
        let chain = Device::cpu().compress(&plain, &CompressOptions::new(format)).unwrap();
        for (number, level) in (0..).zip(chain.levels()) {
            for (layer, bytes) in (0..).zip(level.bytes.chunks(level.bytes.len() / 6)) {
                let face = plain.image(number, layer).unwrap();
                assert_eq!(
                    blocks(&face, format, Quality::Normal),
                    bytes,
                    "{format} {number} {layer}"
                );
                let read = chain.image(number, layer).unwrap();
                if is_color {
                    assert_eq!(texels(&read), decode(format, bytes, level.width, level.height));
                } else {
                    assert_eq!(
                        samples(&read),
                        decode_samples(format, bytes, level.width, level.height)
                    );
                }
            }
        }
    }
}

#[test]
fn eight_bit_levels_give_the_same_blocks_as_their_16_bit_form() {
    let source = assorted(22, 13, 4);
    let data = options_for(Format::EacRg).data().fit(Fit::Keep);
    for options in [data.clone(), data.normal(Normal::Xy)] {
        let bytes = on_cpu(&source, &options.clone().format(Format::Rg8));
        let widened = Device::cpu().compress(&bytes, &CompressOptions::new(Format::EacRg));
        assert_eq!(on_cpu(&source, &options), widened.unwrap(), "{options:?}");
    }
}

#[test]
fn progress_rises_to_one() {
    let (sender, fractions) = std::sync::mpsc::channel();
    let device = Device::cpu().with_progress(move |fraction| sender.send(fraction).unwrap());
    let chain = Chain::from(&assorted(128, 128, 1));
    device.compress(&chain, &CompressOptions::new(Format::Etc2Rgba)).unwrap();
    assert_eq!(Vec::from_iter(fractions.try_iter()), [0.25, 0.5, 0.75, 1.0]);
}
