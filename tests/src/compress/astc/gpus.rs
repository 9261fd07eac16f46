//! Compares the ASTC kernels with the CPU. The emulator is slow, so its images are tiny.

use oxel::gpu::Gpu;
use oxel::{
    Alpha, Chain, Color, CompressOptions, Device, Format, Layers, MipOptions, Normal, Quality,
};
use oxel_reference::pixels::{ASTC, assorted};

use super::{every_size_and_quality, hard, options_for};
use crate::compress::{QUALITIES, on_cpu};
use crate::support::cuda_gpu;

on_both_gpus!(output_matches_the_cpu, a_plan_leaves_the_blocks_on_the_gpu_and_can_be_reused);

/// Returns `options` with each measure of error that the encoder has.
pub fn each_metric(options: MipOptions) -> [MipOptions; 5] {
    [
        options.clone().color(Color::Srgb),
        options.clone().data(),
        options.clone().coverage(0.4),
        options.clone().normal(Normal::Xyz),
        options.alpha(Alpha::Premultiply),
    ]
}

fn output_matches_the_cpu(device: &Device) {
    for (index, format) in ASTC.into_iter().enumerate() {
        let options = options_for(format).quality(QUALITIES[index % 3]).levels(1);
        let options = &each_metric(options)[index % 5];
        let image = hard(format, 2, 5 * index as u64);
        assert!(device.mip(&image, options).unwrap() == on_cpu(&image, options), "{options:?}");
    }
    let image = assorted(11, 14, 1);
    let options = options_for(Format::Astc6x5).quality(Quality::Fast).layers(Layers::Array(2));
    assert!(device.mip(&image, &options).unwrap() == on_cpu(&image, &options));
}

fn a_plan_leaves_the_blocks_on_the_gpu_and_can_be_reused(gpu: &Gpu) {
    let options = CompressOptions::new(Format::Astc5x4).quality(Quality::Fast).normal(true);
    let sources = [1, 2].map(|seed| Chain::from(&assorted(9, 7, seed)));
    let plan = gpu.plan_compress(sources[0].info(), &options).unwrap();
    let blocks = plan.alloc_chain().unwrap();
    for source in sources {
        plan.run(&gpu.upload_chain(&source).unwrap(), &blocks).unwrap();
        assert_eq!(blocks.download().unwrap(), Device::cpu().compress(&source, &options).unwrap());
    }
}

#[test]
#[ignore = "needs a GPU"]
fn cuda_matches_the_cpu_at_every_size_quality_and_metric() {
    let device = Device::from(cuda_gpu());
    for (seed, (format, quality)) in (0..).zip(every_size_and_quality()) {
        let image = hard(format, 24, seed);
        for options in each_metric(options_for(format).quality(quality)) {
            assert!(
                device.mip(&image, &options).unwrap() == on_cpu(&image, &options),
                "{options:?}"
            );
        }
    }
}

#[test]
#[ignore = "needs a GPU"]
fn cuda_matches_the_cpu_for_a_large_chain() {
    let image = assorted(1531, 1026, 1);
    let device = Device::from(cuda_gpu());
    let formats = [Format::Astc12x10, Format::Astc6x6, Format::Astc4x4];
    for (format, quality) in formats.into_iter().zip(QUALITIES) {
        let options = options_for(format).quality(quality).layers(Layers::Array(2));
        assert!(device.mip(&image, &options).unwrap() == on_cpu(&image, &options), "{format}");
    }
}
