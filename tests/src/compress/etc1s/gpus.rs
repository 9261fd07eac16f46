//! Compares ETC1S's kernels with the CPU. The emulator is slow, so its images are tiny.

use oxel::gpu::Gpu;
use oxel::{CompressOptions, Device, Fit, Format, Layers, Quality};
use oxel_reference::pixels::{assorted, noise, scenery};

use super::extremes::crowded;
use super::{FORMATS, etc1s};
use crate::compress::alpha::sprite;
use crate::compress::{QUALITIES, on_cpu, options_for};
use crate::support::cuda_gpu;

on_both_gpus!(output_matches_the_cpu, plans_can_be_reused);

fn output_matches_the_cpu(device: &Device) {
    let two_slices = || options_for(Format::Etc1sAlpha).levels(2);
    for (image, options) in [
        (scenery(19, 22, 1), etc1s().fit(Fit::Keep).layers(Layers::Array(2))),
        (scenery(4, 4, 1), etc1s().rdo(0.0).quality(Quality::Best)),
        (sprite(16, |_, _, _| 0.0), two_slices().coverage(0.4).rdo(4.0)),
        (noise(8, 8, Format::Rg8, 1), two_slices().quality(Quality::Fast)),
    ] {
        assert_eq!(device.mip(&image, &options).unwrap(), on_cpu(&image, &options), "{options:?}");
    }
}

/// The second run must keep nothing of the first one's codebooks.
fn plans_can_be_reused(gpu: &Gpu) {
    let images = [1, 2].map(|seed| assorted(16, 12, seed));
    let options = options_for(Format::Etc1sAlpha).levels(1);
    let plain = options_for(Format::Rgba8).levels(1);
    let mip = gpu.plan_mip(images[0].info(), &options).unwrap();
    let levels = plain.chain_info(images[0].info()).unwrap();
    let compress = gpu.plan_compress(levels, &CompressOptions::new(Format::Etc1sAlpha)).unwrap();
    let chains = [mip.alloc_chain().unwrap(), compress.alloc_chain().unwrap()];
    for image in images {
        mip.run(&gpu.upload(&image).unwrap(), &chains[0]).unwrap();
        compress.run(&gpu.upload_chain(&on_cpu(&image, &plain)).unwrap(), &chains[1]).unwrap();
        for chain in &chains {
            assert_eq!(chain.download().unwrap(), on_cpu(&image, &options));
        }
    }
}

#[test]
#[ignore = "needs a GPU"]
fn cuda_matches_the_cpu_for_large_codebooks_and_extreme_shapes() {
    let device = Device::from(cuda_gpu());
    let mut cases = vec![
        (noise(768, 768, Format::Rgba8, 1), options_for(Format::Etc1sAlpha).data().rdo(0.0)),
        (crowded(768), etc1s().rdo(0.0)),
        (scenery(16384, 4, 1), etc1s()),
        (scenery(4, 4 * 512, 1), etc1s().layers(Layers::Array(512))),
    ];
    for format in FORMATS {
        for (quality, strength) in QUALITIES.into_iter().zip([4.0, 1.0, 0.0]) {
            let options = options_for(format).quality(quality).rdo(strength);
            cases
                .push((assorted(603, 3 * 202, 1), options.fit(Fit::Keep).layers(Layers::Array(3))));
        }
    }
    for (image, options) in cases {
        assert!(device.mip(&image, &options).unwrap() == on_cpu(&image, &options), "{options:?}");
    }
}
