use oxel_shared::compress::uastc::layout::Mode;

use super::gpu::Compressor;
use super::hints::GpuHints;
use super::*;
use crate::ops::watchdog::gpus::GTX_1650;
use crate::runtime::{GpuChain, GpuSpeed};
use crate::types::{Format, Image};

/// Returns a chain of noise with 22 blocks in four levels, its fit alone, and its whole encoder.
fn stages() -> (Chain, UastcEncoder, UastcHints) {
    let info = ImageInfo::new(15, 14, Format::Rgba8).unwrap();
    let mut chain = Chain::from(&Image::new(info, vec![0; 4 * 15 * 14]).unwrap()).info;
    chain.pyramid.levels = 4;
    let texels = Chain::filled(chain, |levels| {
        for (number, byte) in (0_u32..).zip(levels.into_iter().flatten()) {
            *byte = (number.pow(2).wrapping_mul(0x9e37_79b9) >> 24) as u8;
        }
        Ok(())
    });
    let texels = texels.unwrap();
    let target = ChainInfo { format: Format::Uastc, ..texels.info };
    let options = CompressOptions::new(Format::Uastc).quality(Quality::Fast);
    let fit = || UastcEncoder::new(&info, target, &options);
    (texels, fit(), UastcHints::new(Box::new(fit()), options.quality))
}

fn split_launches_match_the_cpu(gpu: &Gpu) {
    let (texels, fit, hints) = stages();
    // At this speed, a launch has two blocks of the fit or seven blocks of hints.
    let speed = GpuSpeed { lanes: 1, clock: 1.1e6, ..GTX_1650 };
    let source = gpu.upload_chain(&texels).unwrap();
    let blocks = GpuChain::alloc(gpu, fit.target).unwrap();
    let fit = Box::new(Compressor::new(gpu, &speed, fit.settings).unwrap());
    let encoder = GpuHints::new(gpu, &speed, fit, &hints).unwrap();
    // SAFETY: The chains are separate, are on this GPU, and have the layouts of the stage.
    unsafe { encoder.run(&source, None, &blocks) }.unwrap();
    let expected = hints.run_on_cpu(&texels, &Progress::default());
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
    let all_set = Chain::filled(bare.info, |targets| {
        for (target, level) in targets.into_iter().zip(bare.levels()) {
            for (target, &block) in
                target.as_chunks_mut().0.iter_mut().zip(level.bytes.as_chunks().0)
            {
                let block = u128::from_le_bytes(block);
                *target = Mode::of(block).with_hints(block, u32::MAX).to_le_bytes();
            }
        }
        Ok(())
    });
    let hinted = hints.run_on_cpu(&texels, progress).unwrap();
    assert!(hinted != bare);
    let mut all_set = all_set.unwrap();
    hints.replace_in(&mut all_set, progress).unwrap();
    assert_eq!(all_set, hinted);
}
