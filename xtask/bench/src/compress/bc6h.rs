//! Measures the quality and speed of BC6H.

use std::hint::black_box;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use oxel::{Chain, CompressOptions, Device, Format, Image, MipOptions, Quality};
use oxel_reference::reference::hdr::{colors, decode, exposure_psnr};
use oxel_report::{BC6H_PROFILES, INTEL, Missing, NVTT, Results, Table};
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

use super::quality::QUALITIES;
use super::textures::{Texture, mosaic};
use super::{GPU_SIDE, rate, rate_to_host};
use crate::gpu::GpuBench;
use crate::peers::intel;
use crate::peers::nvtt::Nvtt;

const CPU_SIDE: u32 = 512;
const SPEEDS: Table = Table::Bc6hMegapixels;

/// An image as RGBA16F, with no negative values.
pub type HdrTexture = Texture<8>;

fn open(path: &Path) -> Result<HdrTexture> {
    let options = MipOptions::new().format(Format::Rgba16F).levels(1);
    let image = Device::cpu().mip(&Image::open(path)?, &options)?.image(0, 0)?;
    let [width, height] = [image.info().width(), image.info().height()].map(|side| side / 4 * 4);
    let pixels = image.packed();
    let rows = pixels.as_chunks().0.chunks(image.info().width() as usize).take(height as usize);
    let unsigned = |&texel: &[u8; 8]| {
        bytemuck::must_cast(bytemuck::must_cast::<_, [i16; 4]>(texel).map(|half| half.max(0)))
    };
    Ok(Texture {
        name: path.file_stem().unwrap_or_default().to_string_lossy().into(),
        texels: rows.flat_map(|row| &row[..width as usize]).map(unsigned).collect(),
        width,
        height,
        has_alpha: false,
    })
}

fn options(quality: Quality) -> CompressOptions {
    CompressOptions::new(Format::Bc6h).quality(quality)
}

fn level_0(chain: &Chain) -> Result<&[u8]> {
    Ok(chain.levels().next().context("the chain has no levels")?.bytes)
}

fn rate_blocks(
    texture: &HdrTexture,
    column: &str,
    blocks: &[u8],
    results: &mut Results,
) -> Result<()> {
    let decoded = decode(Format::Bc6h, blocks, texture.width, texture.height);
    let decibels = exposure_psnr(&decoded, &colors(&texture.image()?));
    results.add(Table::Bc6hDecibels, &texture.name, column, decibels);
    Ok(())
}

/// Measures quality and single-thread speed, and returns the textures for [`on_gpu`].
pub fn on_cpu(paths: &[PathBuf], results: &mut Results) -> Result<Option<Vec<HdrTexture>>> {
    if paths.is_empty() {
        results.skip("BC6H", &anyhow!("no --hdr"));
        return Ok(None);
    }
    let textures = paths.par_iter().map(|path| open(path)).collect::<Result<Vec<_>>>()?;
    let image = mosaic(&textures, CPU_SIDE)?;
    let pixels = image.packed();
    let chain = Chain::from(&image);
    let pool = ThreadPoolBuilder::new().num_threads(1).build()?;
    for ((name, quality), profile) in QUALITIES.into_iter().zip(BC6H_PROFILES) {
        let options = options(quality);
        for texture in &textures {
            let ours = Device::cpu().compress(&Chain::from(&texture.image()?), &options)?;
            rate_blocks(texture, name, level_0(&ours)?, results)?;
            let rows = texture.texels.par_chunks(4 * texture.width as usize);
            let row = |texels: &[_]| intel::bc6h(profile, texels.as_flattened(), texture.width);
            rate_blocks(texture, profile, &Vec::from_par_iter(rows.map(row)).concat(), results)?;
        }
        let ours = || Ok(Device::cpu().compress(&chain, &options).map(drop)?);
        results.add(SPEEDS, name, "one thread", pool.install(|| rate(CPU_SIDE, ours))?);
        let theirs = || {
            black_box(intel::bc6h(profile, &pixels, CPU_SIDE));
            Ok(())
        };
        results.add(SPEEDS, name, INTEL, pool.install(|| rate(CPU_SIDE, theirs))?);
    }
    Ok(Some(textures))
}

/// Times oxel on the GPU, and NVTT too if its library is at `nvtt`.
pub fn on_gpu(
    bench: &GpuBench,
    textures: &[HdrTexture],
    nvtt: Option<&Path>,
    results: &mut Results,
) -> Result<()> {
    let image = mosaic(textures, GPU_SIDE)?;
    let texels = Chain::from(&image);
    for (name, quality) in QUALITIES {
        let plan = bench.gpu.plan_compress(texels.info(), &options(quality))?;
        let make_buffers = || Ok((bench.gpu.upload_chain(&texels)?, plan.alloc_chain()?));
        let (source, chain) = make_buffers()?;
        let (to_host, blocks) = rate_to_host(bench, &chain, || Ok(plan.run(&source, &chain)?))?;
        let expected = Device::cpu().compress(&texels, &options(quality))?;
        ensure!(
            level_0(&expected)? == blocks,
            "BC6H {name}: the GPU's output differs from the CPU's"
        );
        let time = bench.time(texels.info().bytes(), make_buffers, |(source, chain)| {
            Ok(plan.run(source, chain)?)
        })?;
        results.add(SPEEDS, name, "GPU", f64::from(GPU_SIDE.pow(2)) / time);
        results.add(SPEEDS, name, "GPU, to the host", to_host);
    }
    let nvtt = match Nvtt::load(nvtt) {
        Err(error) if error.is::<Missing>() => {
            results.skip("BC6H, NVTT", &error);
            return Ok(());
        }
        nvtt => nvtt?,
    };
    let upload = |image: &Image| {
        let opaque = |[red, green, blue]: [f32; 3]| [red, green, blue, 1.0];
        nvtt.upload(&Vec::from_iter(colors(image).into_iter().map(opaque)), image.info().width())
    };
    let input = upload(&image)?;
    let mut blocks = Vec::new();
    for texture in textures {
        upload(&texture.image()?)?.compress(Format::Bc6h, "Normal", false, &mut blocks)?;
        rate_blocks(texture, NVTT, &blocks, results)?;
    }
    let rate = rate(GPU_SIDE, || input.compress(Format::Bc6h, "Normal", false, &mut blocks))?;
    results.add(SPEEDS, "normal", NVTT, rate);
    Ok(())
}
