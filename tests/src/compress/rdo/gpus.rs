//! Compares the optimiser's kernels with the CPU. The emulator takes a chunk's blocks one after
//! another, so its images are tiny.

use oxel::gpu::Gpu;
use oxel::{CompressOptions, Device, Fit, Format, Layers};
use oxel_reference::pixels::{assorted, scenery};

use super::FORMATS;
use crate::compress::alpha::sprite;
use crate::compress::{on_cpu, options_for};
use crate::support::cuda_gpu;

on_both_gpus!(output_matches_the_cpu, plans_can_be_reused);

fn output_matches_the_cpu(device: &Device) {
    for format in FORMATS {
        let options = options_for(format).fit(Fit::Keep).levels(2);
        let mut cases = vec![(scenery(19, 22, 1), options.clone().layers(Layers::Array(2)))];
        if format.has_alpha() {
            cases.push((sprite(16, |_, _, _| 0.0), options.coverage(0.4)));
        }
        for (image, options) in cases {
            let options = options.rdo(8.0);
            assert_eq!(
                device.mip(&image, &options).unwrap(),
                on_cpu(&image, &options),
                "{options:?}"
            );
        }
    }
}

fn plans_can_be_reused(gpu: &Gpu) {
    for format in [Format::Bc1, Format::Bc7, Format::Uastc] {
        let images = [1, 2].map(|seed| scenery(16, 12, seed));
        let options = options_for(format).levels(1).rdo(4.0);
        let plain = options_for(Format::Rgba8).levels(1);
        let mip = gpu.plan_mip(images[0].info(), &options).unwrap();
        let levels = plain.chain_info(images[0].info()).unwrap();
        let compress = gpu.plan_compress(levels, &CompressOptions::new(format).rdo(4.0)).unwrap();
        let chains = [mip.alloc_chain().unwrap(), compress.alloc_chain().unwrap()];
        for image in images {
            mip.run(&gpu.upload(&image).unwrap(), &chains[0]).unwrap();
            compress.run(&gpu.upload_chain(&on_cpu(&image, &plain)).unwrap(), &chains[1]).unwrap();
            for chain in &chains {
                assert_eq!(chain.download().unwrap(), on_cpu(&image, &options), "{format}");
            }
        }
    }
}

/// Level 0 has several chunks of 2,048 blocks, which end in the middle of a row and of a layer.
#[test]
#[ignore = "needs a GPU"]
fn cuda_matches_the_cpu_for_several_chunks() {
    let device = Device::from(cuda_gpu());
    for (image, strength) in [(scenery(603, 3 * 202, 1), 1.0), (assorted(603, 3 * 202, 1), 10.0)] {
        for format in FORMATS {
            let options = options_for(format).fit(Fit::Keep).layers(Layers::Array(3)).rdo(strength);
            assert!(device.mip(&image, &options).unwrap() == on_cpu(&image, &options), "{format}");
        }
    }
}
