//! Measures the quality and speed of block compression.

pub mod astc;
pub mod batch;
pub mod bc6h;
mod curve;
pub mod etc;
pub mod etc1s;
pub mod footprint;
mod measures;
pub mod model;
mod quality;
pub mod rdo;
pub mod textures;
pub mod uastc;

use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, anyhow, ensure};
use oxel::gpu::GpuChain;
use oxel::{Chain, Device, Format, Image, ImageInfo, MipOptions};
use oxel_cuda::cust::sys;
use oxel_reference::pixels::COMPRESSED;
use oxel_report::{INTEL, Missing, NVTT, Results, Table};
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

use self::quality::{Profile, QUALITIES, Ratings, one_level};
use self::textures::{Texture, mosaic};
use crate::gpu::{GpuBench, succeeded};
use crate::peers::intel::Intel;
use crate::peers::nvtt::Nvtt;
use crate::timing::host_seconds;

const GPU_SIDE: u32 = 4096;
const CPU_SIDE: u32 = 768;

/// The flags that name the images for ASTC, ETC2, UASTC, RDO and ETC1S.
#[derive(clap::Args)]
pub struct RatedImages {
    /// Opaque images whose central pixels ASTC, ETC2, UASTC, RDO and ETC1S are rated and timed on
    #[arg(long, num_args = 1..)]
    crops: Vec<PathBuf>,
    /// More opaque images for those, on which the encoders were not tuned
    #[arg(long, num_args = 1..)]
    held_out: Vec<PathBuf>,
    /// Images with alpha, which ASTC and ETC2 are rated on by visible error. UASTC and RDO use
    /// the first.
    #[arg(long, num_args = 1..)]
    cut_outs: Vec<PathBuf>,
}

/// The textures, and oxel's quality on them in each format.
pub struct RatedTextures {
    textures: Vec<Texture>,
    ratings: Vec<Ratings>,
}

/// Returns the rate in Mpx/s at which `run` compresses a square image, on the host's clock. A
/// quick run is repeated more often.
fn rate(side: u32, mut run: impl FnMut() -> Result<()>) -> Result<f64> {
    let mut seconds = host_seconds(3, &mut run)?;
    if seconds < 0.01 {
        seconds = host_seconds(21, run)?;
    }
    Ok(1e-6 * f64::from(side.pow(2)) / seconds)
}

/// Returns the rate in Mpx/s at which a plan compresses a square image that is on the GPU.
fn gpu_rate(bench: &GpuBench, image: &Image, options: &MipOptions) -> Result<f64> {
    let plan = bench.gpu.plan_mip(image.info(), options)?;
    let (source, chain) = (bench.gpu.upload(image)?, plan.alloc_chain()?);
    rate(image.info().width(), || {
        plan.run(&source, &chain)?;
        Ok(bench.gpu.synchronize()?)
    })
}

/// Returns the rate in Mpx/s at which a peer's program compresses the square `texture`. Its time
/// for one block is subtracted, so that starting the program does not count.
fn program_rate(texture: &Texture, compress: impl Fn(&Texture) -> Result<Chain>) -> Result<f64> {
    let block = texture.clone().central(4);
    let start_up = host_seconds(3, || compress(&block).map(drop))?;
    let start = Instant::now();
    compress(texture)?;
    Ok(1e-6 * texture.texels.len() as f64 / (start.elapsed().as_secs_f64() - start_up))
}

/// Returns the rate of `run` with the download of the `chain` that it writes, and the chain's
/// bytes. Like NVTT, it writes to pageable memory that is already allocated.
fn rate_to_host(
    bench: &GpuBench,
    chain: &GpuChain,
    run: impl Fn() -> Result<()>,
) -> Result<(f64, Vec<u8>)> {
    let mut blocks = vec![0_u8; chain.info().bytes()];
    let rate = rate(GPU_SIDE, || {
        run()?;
        bench.gpu.synchronize()?;
        let (target, bytes) = (blocks.as_mut_ptr().cast(), blocks.len());
        // SAFETY: `blocks` has the size of the chain.
        succeeded(unsafe { sys::cuMemcpyDtoH_v2(target, chain.address(), bytes) })
    })?;
    Ok((rate, blocks))
}

/// Measures quality and single-thread speed, and returns what [`on_gpu`] needs.
pub fn on_cpu(paths: &[PathBuf], results: &mut Results) -> Result<Option<RatedTextures>> {
    if paths.is_empty() {
        results.skip("the encoders", &anyhow!("no --textures"));
        return Ok(None);
    }
    let textures = Texture::open_all(paths)?;
    let mosaic = mosaic(&textures, CPU_SIDE)?;
    let pool = ThreadPoolBuilder::new().num_threads(1).build()?;
    let mut all_ratings = Vec::new();
    for format in COMPRESSED.into_iter().rev() {
        let ratings = Ratings::measure(format, &textures, results)?;
        // Both encoders get only the channels that the format stores.
        let input = Intel::input(format, mosaic.packed().as_chunks().0);
        let channels = [Format::R8, Format::Rg8, Format::Rgba8][format.bytes_per_pixel() / 2];
        let image = Image::new(ImageInfo::new(CPU_SIDE, CPU_SIDE, channels)?, input.clone())?;
        for (name, quality) in QUALITIES {
            let options = one_level(format, quality);
            let ours = || Ok(Device::cpu().mip(&image, &options).map(drop)?);
            let ours = pool.install(|| rate(CPU_SIDE, ours))?;
            results.add(Table::CompressMegapixels, &format!("{format} {name}"), "one thread", ours);
        }
        let mut profiles = Vec::new();
        for name in Intel::profiles(format) {
            let compress = |texture: &Texture| {
                let intel = Intel { format, profile: name, has_alpha: texture.has_alpha };
                let rows = texture.texels.par_chunks(4 * texture.width as usize);
                let row = |texels| intel.compress(&Intel::input(format, texels), texture.width);
                Ok(Vec::from_par_iter(rows.map(row)).concat())
            };
            let column = Intel::column(name);
            let decibels = ratings.measure_peer(&textures, column, compress, results)?;
            // Time the peer with its settings for opaque images, which are its faster ones.
            let intel = Intel { format, profile: name, has_alpha: false };
            let theirs = || {
                black_box(intel.compress(&input, CPU_SIDE));
                Ok(())
            };
            let rate = pool.install(|| rate(CPU_SIDE, theirs))?;
            profiles.push(Profile { name, decibels, rate });
        }
        ratings.match_with(INTEL, &profiles, results);
        all_ratings.push(ratings);
    }
    Ok(Some(RatedTextures { textures, ratings: all_ratings }))
}

/// Times oxel on the GPU, and NVTT too if its library is at `nvtt`.
pub fn on_gpu(
    bench: &GpuBench,
    rated: &RatedTextures,
    nvtt: Option<&Path>,
    results: &mut Results,
) -> Result<()> {
    let image = &mosaic(&rated.textures, GPU_SIDE)?;
    for &Ratings { format, .. } in &rated.ratings {
        time_on_gpu(bench, image, format, Table::CompressMegapixels, results)?;
    }
    match Nvtt::load(nvtt) {
        Ok(nvtt) => measure_nvtt(nvtt, image, rated, results),
        Err(error) if error.is::<Missing>() => {
            results.skip(NVTT, &error);
            Ok(())
        }
        Err(error) => Err(error),
    }
}

fn time_on_gpu(
    bench: &GpuBench,
    image: &Image,
    format: Format,
    table: Table,
    results: &mut Results,
) -> Result<()> {
    for (name, quality) in QUALITIES {
        let case = format!("{format} {name}");
        let options = one_level(format, quality);
        let plan = bench.gpu.plan_mip(image.info(), &options)?;
        let make_buffers = || Ok((bench.gpu.upload(image)?, plan.alloc_chain()?));
        let (source, chain) = make_buffers()?;
        let (to_host, blocks) = rate_to_host(bench, &chain, || Ok(plan.run(&source, &chain)?))?;
        let expected = Device::cpu().mip(image, &options)?;
        ensure!(
            expected.levels().map(|level| level.bytes).eq([&blocks[..]]),
            "{case}: the GPU's output differs from the CPU's"
        );
        let time = bench.time(image.packed().len(), make_buffers, |(source, chain)| {
            Ok(plan.run(source, chain)?)
        })?;
        results.add(table, &case, "GPU", f64::from(GPU_SIDE.pow(2)) / time);
        results.add(table, &case, "GPU, to the host", to_host);
    }
    Ok(())
}

fn measure_nvtt(
    nvtt: Nvtt,
    image: &Image,
    rated: &RatedTextures,
    results: &mut Results,
) -> Result<()> {
    let input = nvtt.upload(image.packed().as_chunks().0, GPU_SIDE)?;
    let mut blocks = Vec::new();
    for ratings in &rated.ratings {
        let format = ratings.format;
        let mut profiles = Vec::new();
        for &name in Nvtt::profiles(format) {
            let compress = |texture: &Texture| {
                let mut blocks = Vec::new();
                let input = nvtt.upload(&texture.texels, texture.width)?;
                input.compress(format, name, texture.has_alpha, &mut blocks)?;
                Ok(blocks)
            };
            let column = (name == "Normal").then_some(NVTT);
            let decibels = ratings.measure_peer(&rated.textures, column, compress, results)?;
            // Tell the peer that the image is opaque, which is its faster setting.
            let rate = rate(GPU_SIDE, || input.compress(format, name, false, &mut blocks))?;
            profiles.push(Profile { name, decibels, rate });
        }
        ratings.match_with(NVTT, &profiles, results);
    }
    Ok(())
}
