use super::gpu::Compressor;
use super::hints::GpuHints;
use super::*;
use crate::ops::watchdog::gpus::GTX_1650;
use crate::runtime::{GpuChain, GpuSpeed};
use crate::types::{Format, Image};
use crate::{Device, MipOptions};

/// Returns a chain of noise with 22 blocks in four levels, and its two stages.
fn stages() -> (Chain, UastcEncoder, UastcHints) {
    let noise =
        (0..4 * 15 * 14_u32).map(|byte| (byte.pow(2).wrapping_mul(0x9e37_79b9) >> 24) as u8);
    let info = ImageInfo::new(15, 14, Format::Rgba8).unwrap();
    let image = Image::new(info, Vec::from_iter(noise)).unwrap();
    let texels = Device::cpu().mip(&image, &MipOptions::new()).unwrap();
    let target = ChainInfo { format: Format::Uastc, ..texels.info };
    let options = CompressOptions::new(Format::Uastc).quality(Quality::Fast);
    (texels, UastcEncoder::new(&info, target, &options), UastcHints::new(target, options.quality))
}

fn split_launches_match_the_cpu(gpu: &Gpu) {
    let (texels, fit, hints) = stages();
    // At this speed, a launch has two blocks of the fit or seven blocks of hints.
    let speed = GpuSpeed { lanes: 1, clock: 1.1e6, ..GTX_1650 };
    let source = gpu.upload_chain(&texels).unwrap();
    let blocks = GpuChain::alloc(gpu, fit.target).unwrap();
    // SAFETY: The chains are separate, are on this GPU, and have the layouts of the stages.
    unsafe {
        Compressor::new(gpu, &speed, fit.settings).unwrap().run(&source, None, &blocks).unwrap();
        GpuHints::new(gpu, &speed, &hints).unwrap().run(&blocks, None, &blocks).unwrap();
    }
    let progress = &Progress::default();
    let expected = hints.run_on_cpu(&fit.run_on_cpu(&texels, progress).unwrap(), progress);
    assert_eq!(blocks.download().unwrap(), expected.unwrap());
}

#[test]
fn a_small_gpus_launches_on_the_emulator() {
    split_launches_match_the_cpu(&Gpu::emulator(1));
}

#[test]
#[cfg(feature = "cuda")]
#[ignore = "needs a GPU"]
fn a_small_gpus_launches_on_cuda() {
    split_launches_match_the_cpu(&Gpu::fastest().unwrap());
}

#[test]
fn the_hints_depend_only_on_the_other_bits() {
    let (texels, fit, hints) = stages();
    let progress = &Progress::default();
    let bare = fit.run_on_cpu(&texels, progress).unwrap();
    let once = hints.run_on_cpu(&bare, progress).unwrap();
    assert!(once != bare);
    let other = UastcHints::new(fit.target, Quality::Best).run_on_cpu(&bare, progress).unwrap();
    assert!(other != once);
    assert_eq!(hints.run_on_cpu(&other, progress).unwrap(), once);
}
