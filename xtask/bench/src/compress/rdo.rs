//! Measures rate-distortion optimisation: what it saves, what it loses, and its speed.

mod curves;

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use oxel::{Chain, DEFAULT_RDO, Device, Format, MipOptions};
use oxel_report::{RDO_PACKERS, RDO_SIDES, Results, Table};
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

use self::curves::{Curves, Peer};
use super::measures::{Packer, decibels, means};
use super::textures::{Texture, mosaic, repeated};
use super::{GPU_SIDE, RatedImages, gpu_rate, program_rate, rate};
use crate::gpu::GpuBench;
use crate::peers::ktx::Ktx;

const FORMATS: [Format; 6] =
    [Format::Bc1, Format::Bc3, Format::Bc4, Format::Bc5, Format::Bc7, Format::Uastc];
const CROP_SIDE: u32 = 512;
/// The side of the held-out crops, and of the image that one thread compresses. bc7enc_rdo takes
/// over 4 s for each such image and setting.
const SMALL_SIDE: u32 = 256;

/// The flags of the RDO benchmark.
#[derive(clap::Args)]
pub struct RdoArgs {
    /// bc7enc_rdo's `bc7enc` program
    #[arg(long)]
    bc7enc: Option<PathBuf>,
}

fn options(format: Format, strength: f32) -> MipOptions {
    MipOptions::new().format(format).levels(1).rdo(strength)
}

fn compress(texture: &Texture, format: Format, strength: f32) -> Result<Chain> {
    Ok(Device::cpu().mip(&texture.image()?, &options(format, strength))?)
}

/// Measures size, quality and single-thread speed. `ktx` is the path of KTX-Software's program.
pub fn on_cpu(
    args: &RdoArgs,
    ktx: &Path,
    images: &RatedImages,
    results: &mut Results,
) -> Result<()> {
    if images.crops.is_empty() {
        results.skip("RDO on the CPU", &anyhow!("no --crops"));
        return Ok(());
    }
    let crops = Texture::crops(&images.crops, CROP_SIDE)?;
    let held_out = Texture::crops(&images.held_out, SMALL_SIDE)?;
    let cut_out = Texture::crops(images.cut_outs.get(..1).unwrap_or_default(), CROP_SIDE)?;
    let peers = peers(args, ktx, results);
    let sets = [("crops", &*crops), ("held out", &*held_out)];
    let sets = sets.into_iter().filter(|(_, textures)| !textures.is_empty());
    let cases = Vec::from_iter(sets.flat_map(|set| peers.iter().map(move |&peer| (peer, set))));
    let curves = curves::measure(&cases)?;
    curves.iter().for_each(|curves| curves.record(results));
    rate_savings(&[&*crops, &held_out, &cut_out].concat(), results)?;

    let sample = Texture::mosaic(&crops, SMALL_SIDE.min(crops[0].width))?;
    curves[..peers.len()].iter().try_for_each(|curves| time_one_thread(curves, &sample, results))
}

fn peers<'a>(args: &'a RdoArgs, ktx: &'a Path, results: &mut Results) -> Vec<Peer<'a>> {
    let mut peers = Vec::new();
    match &args.bc7enc {
        Some(program) => peers.extend([Peer::Bc7(program), Peer::Bc1(program)]),
        None => results.skip("bc7enc_rdo", &anyhow!("no --bc7enc")),
    }
    match Ktx::new(ktx) {
        Ok(ktx) => peers.push(Peer::Uastc(ktx)),
        Err(reason) => results.skip("the RDO of `ktx create`", &reason),
    }
    peers
}

/// Records how much smaller the default strength makes `textures` in each format.
fn rate_savings(textures: &[Texture], results: &mut Results) -> Result<()> {
    // The names of these are in `RDO_PACKERS`.
    let packers = [Packer::Ktx2, Packer::Zstandard, Packer::Deflate, Packer::Lz4];
    let measure = |format, texture: &Texture| -> Result<_> {
        let plain = compress(texture, format, 0.0)?;
        let optimised = compress(texture, format, DEFAULT_RDO)?;
        let mut savings = [0.0; RDO_PACKERS.len()];
        for (saving, packer) in savings.iter_mut().zip(packers) {
            let ratio = packer.bits_per_texel(&optimised)? / packer.bits_per_texel(&plain)?;
            *saving = 100.0 * (1.0 - ratio);
        }
        Ok((savings, [decibels(&plain, texture)?, decibels(&optimised, texture)?]))
    };
    let figures = FORMATS.into_par_iter().map(|format| {
        textures.par_iter().with_max_len(1).map(|texture| measure(format, texture)).collect()
    });
    let figures: Vec<(Vec<_>, Vec<_>)> = figures.collect::<Result<_>>()?;
    for (format, (savings, qualities)) in FORMATS.into_iter().zip(figures) {
        let case = &format.to_string();
        for (index, (name, mean)) in RDO_PACKERS.into_iter().zip(means(&savings)).enumerate() {
            let least = savings.iter().map(|row| row[index]).fold(f64::INFINITY, f64::min);
            results.add(Table::RdoPercent, case, name, mean);
            results.add(Table::RdoPercent, case, &format!("{name}, least"), least);
        }
        for (texture, (saving, [before, after])) in
            textures.iter().zip(savings.iter().zip(&qualities))
        {
            eprintln!("  {case}, {}: {saving:.1?} %, {before:.2} to {after:.2} dB", texture.name);
        }
        // Hidden colour would swamp a cut-out's PSNR, and an image that is reproduced exactly has
        // none.
        let rated = qualities.into_iter().zip(textures).filter(|(pair, texture)| {
            !texture.has_alpha && pair.iter().all(|decibels| decibels.is_finite())
        });
        let qualities = Vec::from_iter(rated.map(|(pair, _)| pair));
        for (column, mean) in ["without", "with"].into_iter().zip(means(&qualities)) {
            results.add(Table::RdoDecibels, case, column, mean);
        }
    }
    Ok(())
}

/// Times the peer at one point of its curve, and oxel at the strength that gives the same size.
fn time_one_thread(curves: &Curves, sample: &Texture, results: &mut Results) -> Result<()> {
    let peer = curves.peer;
    let (format, lambda) = (peer.format(), peer.timed_lambda());
    let Some(strength) = curves.strength_like(lambda) else {
        results
            .skip(&format!("{format} on one thread"), &anyhow!("no strength has the peer's size"));
        return Ok(());
    };
    let case = &format.to_string();
    let pool = ThreadPoolBuilder::new().num_threads(1).build()?;
    let ours =
        pool.install(|| rate(sample.width, || compress(sample, format, strength).map(drop)))?;
    let theirs = program_rate(sample, |texture| peer.compress(texture, lambda))?;
    results.add(Table::RdoKilopixels, case, "oxel's strength", strength.into());
    results.add(Table::RdoKilopixels, case, "the peer's λ", lambda.into());
    results.add(Table::RdoKilopixels, case, "oxel", 1e3 * ours);
    results.add(Table::RdoKilopixels, case, "peer", 1e3 * theirs);
    Ok(())
}

/// Times the default strength on the GPU, on mosaics of the images at `paths`.
pub fn on_gpu(bench: &GpuBench, paths: &[PathBuf], results: &mut Results) -> Result<()> {
    if paths.is_empty() {
        results.skip("RDO on the GPU", &anyhow!("no --textures"));
        return Ok(());
    }
    let textures = Texture::open_all(paths)?;
    let timed = mosaic(&textures, GPU_SIDE)?;
    let tile = mosaic(&textures, RDO_SIDES[0])?;
    for format in FORMATS {
        let case = &format.to_string();
        let options = options(format, DEFAULT_RDO);
        let on_gpu = Device::from(bench.gpu.clone()).mip(&tile, &options)?;
        let is_same = on_gpu == Device::cpu().mip(&tile, &options)?;
        ensure!(is_same, "{case} with RDO: the GPU's output differs from the CPU's");
        for (column, strength) in [("without", 0.0), ("with", DEFAULT_RDO)] {
            let rate = gpu_rate(bench, &timed, &options.clone().rdo(strength))?;
            results.add(Table::RdoMegapixels, case, column, rate);
        }
    }
    for side in RDO_SIDES {
        let image = repeated(&tile, side)?;
        for format in [Format::Bc1, Format::Bc7, Format::Uastc] {
            let rate = gpu_rate(bench, &image, &options(format, DEFAULT_RDO))?;
            let milliseconds = 1e-3 * f64::from(side.pow(2)) / rate;
            results.add(
                Table::RdoMilliseconds,
                &format.to_string(),
                &format!("{side}²"),
                milliseconds,
            );
        }
    }
    Ok(())
}
