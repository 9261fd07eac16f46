//! Measures the quality and speed of ASTC.

mod quality;

use std::hint::black_box;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use oxel::{Device, Fit, Format, Image, ImageInfo, MipOptions, Quality};
use oxel_reference::astcenc::{Astcenc, Content, PRESETS};
use oxel_report::{ASTC_SIZES, ASTCENC, Missing, NVTT, NVTT_ASTC_PROFILES, Results, Table};
use rayon::ThreadPoolBuilder;

use self::quality::ImageSet;
use super::quality::{QUALITIES, one_level};
use super::textures::{Texture, mosaic};
use super::{GPU_SIDE, RatedImages, rate, rate_to_host};
use crate::gpu::GpuBench;
use crate::peers::nvtt::Nvtt;

/// The side of the image that one thread compresses, at each quality.
const CPU_SIDES: [u32; 3] = [864, 528, 288];
/// The side of the tiles in that image. It is whole blocks of every size that is measured.
const TILE: u32 = 24;
/// One in this many rows of the GPU's blocks is compared with the CPU's.
const CHECKED_ROWS: usize = 5;
const SPEEDS: Table = Table::AstcMegapixels;

/// The flags of the ASTC benchmark.
#[derive(clap::Args)]
pub struct AstcArgs {
    /// The shared library of astcenc 5.2 or 5.3, built for AVX2
    #[arg(long)]
    pub astcenc: Option<PathBuf>,
    /// Normal maps, which ASTC is rated on by angular error
    #[arg(long, num_args = 1..)]
    normal_maps: Vec<PathBuf>,
}

/// The images, with the reference codec that decodes every encoder's blocks.
pub struct Rated {
    astcenc: Astcenc,
    /// The first set is the crops.
    sets: Vec<ImageSet>,
}

fn formats() -> impl Iterator<Item = (&'static str, Format)> {
    ASTC_SIZES.into_iter().zip([Format::Astc4x4, Format::Astc6x6, Format::Astc8x8])
}

fn options(format: Format, quality: Quality) -> MipOptions {
    one_level(format, quality).fit(Fit::Keep)
}

/// Compresses packed RGBA8 rows of that `width` on the CPU.
fn compress(texels: &[[u8; 4]], width: u32, options: &MipOptions) -> Result<Vec<u8>> {
    let info = ImageInfo::new(width, texels.len() as u32 / width, Format::Rgba8)?;
    let image = Image::borrowed(info, texels.as_flattened(), 4 * width as usize)?;
    let chain = Device::cpu().mip(&image, options)?;
    Ok(chain.levels().next().context("the chain has no levels")?.bytes.to_vec())
}

/// Rates oxel and astcenc, and returns what the timings need.
pub fn rate_quality(
    args: &AstcArgs,
    images: &RatedImages,
    results: &mut Results,
) -> Result<Option<Rated>> {
    let Some(path) = args.astcenc.as_ref().filter(|_| !images.crops.is_empty()) else {
        results.skip("ASTC", &anyhow!("no --astcenc or no --crops"));
        return Ok(None);
    };
    let astcenc = Astcenc::load(&std::path::absolute(path)?);
    let astcenc = astcenc.with_context(|| format!("cannot load {}", path.display()))?;
    let mut sets = vec![
        ImageSet::crops("crops", &images.crops, Content::Data)?,
        ImageSet::crops("held out", &images.held_out, Content::Data)?,
    ];
    for path in &images.cut_outs {
        sets.push(ImageSet::cut_out(path)?);
    }
    sets.push(ImageSet::crops("normal maps", &args.normal_maps, Content::Normals)?);
    sets.retain(|set| !set.textures.is_empty());
    quality::rate_on_cpu(astcenc, &sets, results)?;
    Ok(Some(Rated { astcenc, sets }))
}

/// Times oxel and astcenc on one thread.
pub fn on_cpu(rated: &Rated, results: &mut Results) -> Result<()> {
    let pool = ThreadPoolBuilder::new().num_threads(1).build()?;
    for (size, format) in formats() {
        for (((name, quality), (_, effort)), side) in
            QUALITIES.into_iter().zip(PRESETS).zip(CPU_SIDES)
        {
            let case = &format!("{size} {name}");
            let texels = sample_tiles(&rated.sets[0].textures, side);
            let image = Image::new(ImageInfo::new(side, side, Format::Rgba8)?, texels.concat())?;
            let options = options(format, quality).data();
            let ours = || Ok(Device::cpu().mip(&image, &options).map(drop)?);
            results.add(SPEEDS, case, "one thread", pool.install(|| rate(side, ours))?);
            let encoder = rated.astcenc.encoder(format, effort, Content::Data);
            let theirs = || {
                black_box(encoder.encode(&texels, side));
                Ok(())
            };
            results.add(SPEEDS, case, ASTCENC, rate(side, theirs)?);
        }
    }
    Ok(())
}

/// Builds a square image from tiles that are drawn at random from each of `textures` in turn, so
/// that a small one is as hard to compress as they are.
fn sample_tiles(textures: &[Texture], side: u32) -> Vec<[u8; 4]> {
    let texel = |index: u32| {
        let (x, y) = (index % side, index / side);
        let tile = y / TILE * (side / TILE) + x / TILE;
        let Texture { texels, width, height, .. } = &textures[tile as usize % textures.len()];
        let mut random = fastrand::Rng::with_seed(tile.into());
        let [left, top] = [width, height].map(|side| TILE * random.u32(..(side / TILE).max(1)));
        texels[((top + y % TILE) % height * width + (left + x % TILE) % width) as usize]
    };
    (0..side * side).map(texel).collect()
}

/// Times oxel on the GPU, on a mosaic of the images at `paths`. NVTT is rated and timed too if its
/// library is at `nvtt`.
pub fn on_gpu(
    bench: &GpuBench,
    rated: &Rated,
    paths: &[PathBuf],
    nvtt: Option<&Path>,
    results: &mut Results,
) -> Result<()> {
    if paths.is_empty() {
        results.skip("ASTC on the GPU", &anyhow!("no --textures"));
        return Ok(());
    }
    let textures = Texture::open_all(paths)?;
    let image = mosaic(&textures, GPU_SIDE)?;
    let pixels = image.packed();
    let texels = pixels.as_chunks().0;
    let source = bench.gpu.upload(&image)?;
    for (size, format) in formats() {
        for (name, quality) in QUALITIES {
            let case = &format!("{size} {name}");
            let options = options(format, quality);
            let plan = bench.gpu.plan_mip(image.info(), &options)?;
            let chain = plan.alloc_chain()?;
            let run = || Ok(plan.run(&source, &chain)?);
            let (to_host, blocks) = rate_to_host(bench, &chain, run)?;
            let is_same = agrees_with_cpu(texels, &blocks, format, &options)?;
            ensure!(is_same, "ASTC {case}: the GPU's output differs from the CPU's");
            let resident = rate(GPU_SIDE, || run().and_then(|()| Ok(bench.gpu.synchronize()?)))?;
            results.add(SPEEDS, case, "GPU", resident);
            results.add(SPEEDS, case, "GPU, to the host", to_host);
        }
    }
    match Nvtt::load(nvtt) {
        Err(error) if error.is::<Missing>() => results.skip("ASTC, NVTT", &error),
        nvtt => measure_nvtt(nvtt?, rated, texels, results)?,
    }
    Ok(())
}

/// Compares evenly spaced rows of the GPU's `blocks`, and the last row, with the CPU's.
fn agrees_with_cpu(
    texels: &[[u8; 4]],
    blocks: &[u8],
    format: Format,
    options: &MipOptions,
) -> Result<bool> {
    fn some_rows<T: Copy>(all: &[T], row: usize) -> Vec<T> {
        Vec::from_iter(all.chunks(row).rev().step_by(CHECKED_ROWS).rev()).concat()
    }
    let [block_width, block_height] = format.block_size();
    let strips = some_rows(texels, (GPU_SIDE * block_height) as usize);
    let expected = some_rows(blocks, 16 * GPU_SIDE.div_ceil(block_width) as usize);
    Ok(compress(&strips, GPU_SIDE, options)? == expected)
}

fn measure_nvtt(
    nvtt: Nvtt,
    rated: &Rated,
    texels: &[[u8; 4]],
    results: &mut Results,
) -> Result<()> {
    let mut blocks = Vec::new();
    for (size, format) in formats() {
        let upload =
            |texels: &[[u8; 4]], width| nvtt.upload_in_blocks(texels, width, format.block_size());
        let input = upload(texels, GPU_SIDE)?;
        for (profile, (name, _)) in NVTT_ASTC_PROFILES.into_iter().zip(QUALITIES) {
            for set in rated.sets.iter().filter(|set| set.content != Content::Normals) {
                let rate_texture = |texture: &Texture| {
                    let input = upload(&texture.texels, texture.width)?;
                    input.compress(format, profile, texture.has_alpha, &mut blocks)?;
                    set.rate(rated.astcenc, format, texture, &blocks)
                };
                let figures = set.textures.iter().map(rate_texture).collect::<Result<Vec<_>>>()?;
                set.record(size, &format!("{NVTT} {profile}"), &figures, results);
            }
            // Tell the peer that the image is opaque, which is its faster setting.
            let rate = rate(GPU_SIDE, || input.compress(format, profile, false, &mut blocks))?;
            results.add(SPEEDS, &format!("{size} {name}"), NVTT, rate);
        }
    }
    Ok(())
}
