//! Measures the quality and speed of UASTC, and its quality after transcoding.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use oxel::{Chain, Device, Format, Quality};
use oxel_report::{KTX_CREATE, KTX_LEVELS, Results, Table};
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

use super::measures::{Packer, decibels, means};
use super::quality::{QUALITIES, one_level};
use super::textures::{Texture, mosaic};
use super::{GPU_SIDE, RatedImages, program_rate, rate, time_on_gpu};
use crate::gpu::GpuBench;
use crate::peers::ktx::Ktx;

const CROP_SIDE: u32 = 512;
/// Each transcoding target's name, and the value of `ktx transcode --target` for it.
const TARGETS: [(&str, &str); 5] =
    [("ASTC", "astc"), ("BC7", "bc7"), ("ETC1", "etc-rgb"), ("ETC2", "etc-rgba"), ("BC1", "bc1")];

#[derive(Clone, Copy)]
enum Encoder {
    Oxel(Quality),
    /// `ktx create` at a level.
    Ktx(u32),
}

fn compress(texture: &Texture, quality: Quality) -> Result<Chain> {
    Ok(Device::cpu().mip(&texture.image()?, &one_level(Format::Uastc, quality).data())?)
}

/// Measures quality and single-thread speed. `ktx` is the path of KTX-Software's program.
pub fn on_cpu(ktx: &Path, images: &RatedImages, results: &mut Results) -> Result<()> {
    let no_crops = || anyhow!("no --crops");
    let ktx = if images.crops.is_empty() { Err(no_crops()) } else { Ktx::new(ktx) };
    let Ok(ktx) = ktx.inspect_err(|reason| results.skip("UASTC on the CPU", reason)) else {
        return Ok(());
    };
    let crops = Texture::crops(&images.crops, CROP_SIDE)?;
    let held_out = Texture::crops(&images.held_out, CROP_SIDE)?;
    let cut_out = Texture::crops(images.cut_outs.get(..1).unwrap_or_default(), CROP_SIDE)?;
    for (set, textures) in [("crops", &crops), ("held out", &held_out), ("RGBA", &cut_out)] {
        if !textures.is_empty() {
            rate_quality(ktx, set, textures, results)?;
        }
    }

    let sample = Texture::mosaic(&crops, crops[0].width)?;
    let pool = ThreadPoolBuilder::new().num_threads(1).build()?;
    for ((name, quality), level) in QUALITIES.into_iter().zip(KTX_LEVELS) {
        let case = &format!("uastc {name}");
        let ours = pool.install(|| rate(sample.width, || compress(&sample, quality).map(drop)))?;
        results.add(Table::UastcMegapixels, case, "one thread", ours);
        let theirs = program_rate(&sample, |texture| ktx.uastc(texture, level, 0.0))?;
        results.add(Table::UastcMegapixels, case, KTX_CREATE, theirs);
    }
    Ok(())
}

/// Records each encoder's mean size and PSNR on `textures`, and its PSNR after each transcode.
fn rate_quality(ktx: Ktx, set: &str, textures: &[Texture], results: &mut Results) -> Result<()> {
    let ours = QUALITIES.map(|(name, quality)| (name.to_owned(), Encoder::Oxel(quality)));
    let theirs = KTX_LEVELS.map(|level| (format!("{KTX_CREATE} {level}"), Encoder::Ktx(level)));
    let encoders = [ours, theirs].concat();
    let measure = |encoder, texture: &Texture| -> Result<_> {
        let chain = match encoder {
            Encoder::Oxel(quality) => compress(texture, quality)?,
            Encoder::Ktx(level) => ktx.uastc(texture, level, 0.0)?,
        };
        let mut transcoded = [0.0; TARGETS.len()];
        for (figure, (_, target)) in transcoded.iter_mut().zip(TARGETS) {
            *figure = decibels(&ktx.transcode(&chain, target)?, texture)?;
        }
        Ok(([Packer::Zstandard.bits_per_texel(&chain)?, decibels(&chain, texture)?], transcoded))
    };
    let figures = encoders.par_iter().with_max_len(1).map(|&(_, encoder)| {
        textures.par_iter().with_max_len(1).map(|texture| measure(encoder, texture)).collect()
    });
    let figures: Vec<(Vec<_>, Vec<_>)> = figures.collect::<Result<_>>()?;
    for ((column, _), (own, transcoded)) in encoders.iter().zip(figures) {
        let [bits, decibels] = means(&own);
        results.add(Table::UastcDecibels, set, column, decibels);
        results.add(Table::UastcBits, set, column, bits);
        for ((target, _), decibels) in TARGETS.into_iter().zip(means(&transcoded)) {
            results.add(Table::TranscodedDecibels, &format!("{target}, {set}"), column, decibels);
        }
    }
    Ok(())
}

/// Times oxel on the GPU, on a mosaic of the images at `paths`.
pub fn on_gpu(bench: &GpuBench, paths: &[PathBuf], results: &mut Results) -> Result<()> {
    if paths.is_empty() {
        results.skip("UASTC on the GPU", &anyhow!("no --textures"));
        return Ok(());
    }
    let image = mosaic(&Texture::open_all(paths)?, GPU_SIDE)?;
    time_on_gpu(bench, &image, Format::Uastc, Table::UastcMegapixels, results)
}
