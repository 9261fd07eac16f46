//! Compares the UASTC kernels with the CPU. The emulator is slow, so its images are tiny.

use oxel::{Device, Layers, Quality};
use oxel_reference::pixels::assorted;

use super::{hard, options};
use crate::compress::astc::gpus::each_metric;
use crate::compress::{QUALITIES, on_cpu};
use crate::support::cuda_gpu;

on_both_gpus!(output_matches_the_cpu);

fn output_matches_the_cpu(device: &Device) {
    for index in 0..5 {
        let options = &each_metric(options(QUALITIES[index % 3]).levels(1))[index];
        let image = hard(4, index as u64);
        assert!(device.mip(&image, options).unwrap() == on_cpu(&image, options), "{options:?}");
    }
    let image = assorted(11, 14, 1);
    let options = options(Quality::Fast).layers(Layers::Array(2));
    assert!(device.mip(&image, &options).unwrap() == on_cpu(&image, &options));
}

#[test]
#[ignore = "needs a GPU"]
fn cuda_matches_the_cpu_at_every_quality_and_metric() {
    let device = Device::from(cuda_gpu());
    for (seed, quality) in (0..).zip(QUALITIES) {
        let image = hard(400, seed);
        for options in each_metric(options(quality)) {
            let is_equal = device.mip(&image, &options).unwrap() == on_cpu(&image, &options);
            assert!(is_equal, "{options:?}");
        }
    }
}

#[test]
#[ignore = "needs a GPU"]
fn cuda_matches_the_cpu_for_a_large_chain() {
    let image = assorted(1531, 1026, 1);
    let device = Device::from(cuda_gpu());
    for options in QUALITIES.map(|quality| options(quality).layers(Layers::Array(2))) {
        assert!(device.mip(&image, &options).unwrap() == on_cpu(&image, &options), "{options:?}");
    }
}
