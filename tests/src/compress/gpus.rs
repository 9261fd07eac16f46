//! Compares the compression kernels with the CPU, and tests GPU-resident plans.

use oxel::gpu::Gpu;
use oxel::{Alpha, Device, Filter, Fit, Format, Layers, MipOptions, Normal};
use oxel_reference::pixels::{self, COMPRESSED, assorted};
use proptest::sample::select;

use super::{QUALITIES, on_cpu, options_for};
use crate::support::{cuda_gpu, for_cases};

on_both_gpus!(
    output_matches_the_cpu,
    output_matches_the_cpu_with_random_options,
    bc7_matches_the_cpu_with_any_mix_of_alpha,
    a_plan_can_be_reused
);

fn output_matches_the_cpu(device: &Device) {
    let image = assorted(52, 36, 7);
    for format in COMPRESSED {
        for quality in QUALITIES {
            let options = options_for(format).quality(quality);
            assert_eq!(
                device.mip(&image, &options).unwrap(),
                on_cpu(&image, &options),
                "{options:?}"
            );
        }
    }
}

fn output_matches_the_cpu_with_random_options(device: &Device) {
    let fits = [Fit::Resize, Fit::Pad, Fit::Keep];
    let sources = [Format::Rgba8, Format::Rgba16, Format::Rgba32F];
    let choices = (select(&COMPRESSED[..]), select(fits.to_vec()), select(sources.to_vec()), 0..6);
    for_cases(
        40,
        (1..23_u32, 1..14_u32, 1..4_u32, choices, select(&QUALITIES[..2])),
        |(width, height, layers, (format, fit, source, extra), quality)| {
            let options = MipOptions::new().format(format).fit(fit).layers(Layers::Array(layers));
            let options = options.quality(quality);
            let options = match extra {
                0 if format.has_alpha() => options.coverage(0.3),
                1 if format != Format::Bc4 => options.normal(Normal::Xyz).flip_y(true),
                2 => options.filter(Filter::Kaiser).max_size(9),
                3 => options.tint_levels(true).alpha(Alpha::Premultiply),
                _ => options,
            };
            let image = pixels::patchy(width, height * layers, source, width.into());
            assert_eq!(
                device.mip(&image, &options).unwrap(),
                on_cpu(&image, &options),
                "{options:?}"
            );
        },
    );
}

fn a_plan_can_be_reused(gpu: &Gpu) {
    let options = options_for(Format::Bc7).coverage(0.5);
    let plan = gpu.plan_mip(assorted(16, 12, 0).info(), &options).unwrap();
    let chain = plan.alloc_chain().unwrap();
    for image in [1, 2].map(|seed| assorted(16, 12, seed)) {
        let source = gpu.upload(&image).unwrap();
        plan.run(&source, &chain).unwrap();
        assert_eq!(chain.download().unwrap(), on_cpu(&image, &options));
        assert!(plan.run_lower_levels(&source, &chain).is_err());
    }
    // A compressed level cannot be used as an image: it is smaller than the pixels that it encodes.
    let image = assorted(16, 12, 1);
    assert!(plan.run(&chain.base(), &chain).is_err());
    assert!(chain.base().download().is_err() && chain.base().write(&image).is_err());
}

/// A GPU sorts each 32 blocks of BC7 by their alpha, so some runs here are all of one kind.
fn bc7_matches_the_cpu_with_any_mix_of_alpha(device: &Device) {
    let image = pixels::image(132, 20, Format::Rgba8, |x, y, channel| {
        let is_translucent = [false, true, x >= 124, x / 4 % 3 == 0, x < 4][y as usize / 4];
        if channel < 3 || is_translucent {
            f64::from((x * 37 + y * y * 11 + channel as u32 * 50) % 256)
        } else {
            255.0
        }
    });
    for alpha in [Alpha::Weighted, Alpha::Independent] {
        let options = options_for(Format::Bc7).quality(oxel::Quality::Fast).alpha(alpha);
        assert_eq!(device.mip(&image, &options).unwrap(), on_cpu(&image, &options), "{alpha:?}");
    }
}

/// The chain is large enough to need several launches on any GPU.
#[test]
#[ignore = "needs a GPU"]
fn cuda_matches_the_cpu_for_a_large_chain() {
    let image = assorted(2048, 2052, 1);
    let device = Device::from(cuda_gpu());
    for format in COMPRESSED {
        let options = options_for(format).quality(oxel::Quality::Best);
        assert!(device.mip(&image, &options).unwrap() == on_cpu(&image, &options), "{format}");
    }
}
