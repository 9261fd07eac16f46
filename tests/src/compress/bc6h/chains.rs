//! Whole chains: levels, layers, source formats, back ends and plans.

use oxel::gpu::Gpu;
use oxel::{Chain, Color, CompressOptions, Container, Device, Fit, Format, Image, Layers};
use oxel::{MipOptions, Quality, SaveOptions};
use oxel_reference::pixels;
use oxel_reference::reference::hdr::colors;

use super::{FORMATS, compress, decoded, image, max, stops, varied};
use crate::compress::{QUALITIES, on_cpu};
use crate::files::profiles::decode_srgb;
use crate::support::cuda_gpu;

fn options(format: Format) -> MipOptions {
    MipOptions::new().format(format).fit(Fit::Keep)
}

/// Random bits hold NaNs, infinities, subnormals and both signs.
fn output_matches_the_cpu(device: &Device) {
    let mut random = fastrand::Rng::with_seed(1);
    let info = varied(18, 12, false).info();
    let noise = Image::new(info, Vec::from_iter((0..18 * 12 * 8).map(|_| random.u8(..)))).unwrap();
    for (format, quality) in FORMATS.into_iter().flat_map(|format| QUALITIES.map(|it| (format, it)))
    {
        for (source, layers) in [
            (varied(45, 30, true), Layers::Array(2)),
            (varied(6, 36, false), Layers::Cube),
            (noise.clone(), Layers::Single),
        ] {
            let options = options(format).quality(quality).layers(layers).data();
            assert_eq!(device.mip(&source, &options).unwrap(), on_cpu(&source, &options));
        }
    }
}

fn srgb_is_decoded_to_linear(device: &Device) {
    let code = |x: u32, channel: usize| f64::from(8 + x / 4 * 9) + 20.0 * channel as f64;
    let source = pixels::image(80, 4, Format::Rgba8, |x, _, channel| code(x, channel));
    let linear = image(80, 4, |x, _, channel| decode_srgb(code(x, channel)));
    let baked = device.mip(&source, &options(Format::Bc6h)).unwrap();
    for chain in [baked, compress(device, &source, Format::Bc6h, Quality::Normal)] {
        assert_eq!(chain.info().color(), Color::Linear);
        assert!(max(&stops(&decoded(&chain)[0], &colors(&linear))) < 0.002);
    }
}

fn a_plan_keeps_the_format_that_it_is_given(gpu: &Gpu) {
    let source = varied(20, 12, true);
    for (format, levels) in FORMATS.into_iter().zip([Format::Rgba32F, Format::Rgba16F]) {
        let levels = on_cpu(&source, &options(levels));
        let plan = gpu.plan_compress(levels.info(), &CompressOptions::new(format)).unwrap();
        let blocks = plan.alloc_chain().unwrap();
        plan.run(&gpu.upload_chain(&levels).unwrap(), &blocks).unwrap();
        let blocks = blocks.download().unwrap();
        assert_eq!(blocks, on_cpu(&source, &options(format)));
        let has_negatives = decoded(&blocks)[0].as_flattened().iter().any(|&value| value < 0.0);
        assert_eq!(has_negatives, format == Format::Bc6hSigned);
    }
}

on_both_gpus!(
    output_matches_the_cpu,
    srgb_is_decoded_to_linear,
    a_plan_keeps_the_format_that_it_is_given,
);

#[test]
fn srgb_is_decoded_to_linear_on_the_cpu() {
    srgb_is_decoded_to_linear(&Device::cpu());
}

/// The chain has more blocks than one launch takes.
#[test]
#[ignore = "needs a GPU"]
fn cuda_matches_the_cpu_for_a_large_chain() {
    let source = varied(4099, 4097, true);
    for (format, quality) in FORMATS.into_iter().zip([Quality::Fast, Quality::Normal]) {
        let options = options(format).quality(quality);
        let found = Device::from(cuda_gpu()).mip(&source, &options).unwrap();
        assert!(found == on_cpu(&source, &options), "{format}");
    }
}

#[test]
fn each_level_and_layer_matches_that_image_alone_and_reads_like_the_reference() {
    let source = varied(13, 78, true);
    for format in FORMATS {
        let halves = on_cpu(&source, &options(Format::Rgba16F).layers(Layers::Cube));
        let chain = on_cpu(&source, &options(format).layers(Layers::Cube));
        for (level, expected) in (0..).zip(decoded(&chain)) {
            for (layer, expected) in (0..).zip(expected.chunks(expected.len() / 6)) {
                assert_eq!(colors(&chain.image(level, layer).unwrap()), expected);
                let face = halves.image(level, layer).unwrap();
                let alone = compress(&Device::cpu(), &face, format, Quality::Normal);
                assert_eq!(decoded(&alone)[0], expected, "level {level}, layer {layer}");
            }
        }
    }
}

#[test]
fn the_defaults_pick_the_signed_format_for_negative_colour() {
    let new = || options(Format::Bc6h);
    for (value, channel, options, expected) in [
        (-1e-4, 2, new(), Format::Bc6hSigned),
        (f64::NEG_INFINITY, 0, new(), Format::Bc6hSigned),
        (3.0, 0, new().swizzle("-rgba".parse().unwrap()), Format::Bc6hSigned),
        (-1.0, 3, new().swizzle("aaa1".parse().unwrap()), Format::Bc6hSigned),
        (1.0, 0, options(Format::Bc6hSigned), Format::Bc6hSigned),
        (-1.0, 0, new().clamp(true), Format::Bc6h),
        (-1.0, 3, new(), Format::Bc6h),
        (-1e-9, 0, new(), Format::Bc6h),
        (-f64::NAN, 0, new(), Format::Bc6h),
    ] {
        let at = |x, y, at| if (x, y, at) == (5, 6, channel) { value } else { 0.5 };
        let source = pixels::image(8, 8, Format::Rgba32F, at);
        let options = options.adapted_to(&source, Container::Ktx2, SaveOptions::new()).unwrap();
        let found = options.chain_info(source.info()).unwrap().format();
        assert_eq!(found, expected, "{value} in channel {channel}");
    }
}

#[test]
fn progress_rises_to_one() {
    let (sender, fractions) = std::sync::mpsc::channel();
    let device = Device::cpu().with_progress(move |fraction| sender.send(fraction).unwrap());
    let chain = Chain::from(&varied(128, 128, false));
    device.compress(&chain, &CompressOptions::new(Format::Bc6h)).unwrap();
    assert_eq!(Vec::from_iter(fractions.try_iter()), [0.25, 0.5, 0.75, 1.0]);
}
