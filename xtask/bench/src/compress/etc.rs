//! Measures the quality and speed of ETC2 and EAC.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use oxel::{Chain, CompressOptions, Device, Format, Image, ImageInfo, MipOptions, Quality};
use oxel_reference::reference::compress::{psnr, visible_psnr};
use oxel_reference::reference::etc::{decode_color, decode_samples, sample_psnr};
use oxel_report::{ETC_PEERS, INTEL, Results, Table};
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

use super::quality::QUALITIES;
use super::textures::{Texture, mosaic};
use super::{GPU_SIDE, RatedImages, rate, rate_to_host};
use crate::gpu::GpuBench;
use crate::peers::etc::EtcPeer;

/// The side of the crops that colour is rated on, and of those for EAC. etc2comp at effort 80 takes
/// up to 8 s for one.
const CROP_SIDE: u32 = 256;
const EAC_CROP_SIDE: u32 = 160;
/// The side of the mosaic that one thread compresses.
const CPU_SIDE: u32 = 256;
/// etc2comp is timed on one in this many of its rows of blocks, and of its columns.
const THINNING: u32 = 4;
/// The rows at the top of the GPU's blocks that are compared with the CPU's, in each band of this
/// many rows.
const CHECKED_ROWS: [usize; 2] = [4, 64];
const SPEEDS: Table = Table::EtcMegapixels;

/// The flags of the ETC2 benchmark.
#[derive(clap::Args)]
pub struct EtcArgs {
    /// One of etcpak's Python extension modules, such as `_etcpak_avx2.*.so`
    #[arg(long)]
    etcpak: Option<PathBuf>,
    /// etc2comp's `EtcTool` program
    #[arg(long)]
    etc2comp: Option<PathBuf>,
}

/// The whole images that speed is measured on.
pub struct Sources {
    opaque: Vec<Texture>,
    cut_outs: Vec<Texture>,
}

impl Sources {
    /// Returns each format with the images that it is timed on.
    fn by_format(&self) -> impl Iterator<Item = (Format, &[Texture])> {
        let formats = [
            (Format::Etc2Rgb, &*self.opaque),
            (Format::Etc2Rgba1, &*self.cut_outs),
            (Format::Etc2Rgba, &*self.cut_outs),
            (Format::EacR, &*self.opaque),
            (Format::EacRg, &*self.opaque),
        ];
        formats.into_iter().filter(|(_, textures)| !textures.is_empty())
    }
}

/// Returns `image` as the one level of a chain in the format that the encoder reads.
fn working_chain(image: &Image, format: Format) -> Result<Chain> {
    let options = match format {
        Format::EacR => MipOptions::new().format(Format::R16),
        Format::EacRg => MipOptions::new().format(Format::Rg16),
        _ => return Ok(Chain::from(image)),
    };
    Ok(Device::cpu().mip(image, &options.data().levels(1))?)
}

fn compress(texels: &Chain, format: Format, quality: Quality) -> Result<Vec<u8>> {
    let chain = Device::cpu().compress(texels, &CompressOptions::new(format).quality(quality))?;
    Ok(chain.levels().next().context("the chain has no levels")?.bytes.to_vec())
}

/// Returns the PSNR of the channels that `format` stores, after blending if it has alpha.
fn decibels(format: Format, texture: &Texture, blocks: &[u8]) -> f64 {
    let Texture { texels, width, height, .. } = texture;
    if format == Format::EacR {
        let reds = Vec::from_iter(texels.iter().map(|texel| 257 * u16::from(texel[0])));
        return sample_psnr(&decode_samples(format, blocks, *width, *height), &reds);
    }
    let decoded = decode_color(format, blocks, *width, *height);
    let tested = |&[red, green, blue, alpha]: &[u8; 4]| [red, green, blue, 255 * (alpha / 128)];
    match format {
        Format::Etc2Rgb => psnr(&decoded, texels, 3),
        Format::Etc2Rgba1 => visible_psnr(&decoded, &Vec::from_iter(texels.iter().map(tested))),
        _ => visible_psnr(&decoded, texels),
    }
}

/// Returns the peers that were given, each with its column.
fn peers<'a>(args: &'a EtcArgs, results: &mut Results) -> Vec<(&'static str, EtcPeer<'a>)> {
    let [fast, normal, best] = ETC_PEERS;
    let mut peers = vec![(INTEL, EtcPeer::Intel)];
    match &args.etcpak {
        Some(path) => peers.insert(0, (fast, EtcPeer::Etcpak(path))),
        None => results.skip("etcpak", &anyhow!("no --etcpak")),
    }
    match &args.etc2comp {
        Some(path) => peers.extend(
            [(normal, 40), (best, 80)]
                .map(|(name, effort)| (name, EtcPeer::Etc2comp(path, effort))),
        ),
        None => results.skip("etc2comp", &anyhow!("no --etc2comp")),
    }
    peers
}

/// Measures quality and single-thread speed, and returns the images for [`on_gpu`].
pub fn on_cpu(
    args: &EtcArgs,
    images: &RatedImages,
    results: &mut Results,
) -> Result<Option<Sources>> {
    if images.crops.is_empty() {
        results.skip("ETC2", &anyhow!("no --crops"));
        return Ok(None);
    }
    let peers = &peers(args, results);
    rate_quality(images, peers, results)?;
    let sources = Sources {
        opaque: Texture::open_all(&images.crops)?,
        cut_outs: Texture::open_all(&images.cut_outs)?,
    };
    let pool = ThreadPoolBuilder::new().num_threads(1).build()?;
    for (format, textures) in sources.by_format() {
        let crops =
            Vec::from_iter(textures.iter().map(|texture| texture.clone().central(CROP_SIDE)));
        let image = mosaic(&crops, CPU_SIDE)?;
        let texels = working_chain(&image, format)?;
        for (name, quality) in QUALITIES {
            let ours =
                pool.install(|| rate(CPU_SIDE, || compress(&texels, format, quality).map(drop)))?;
            results.add(SPEEDS, &format!("{format} {name}"), "one thread", ours);
        }
        for (name, peer) in peers.iter().filter(|(_, peer)| peer.name_of(format).is_some()) {
            let thinning = if matches!(peer, EtcPeer::Etc2comp(..)) { THINNING } else { 1 };
            let side = CPU_SIDE / thinning;
            let seconds = peer.compress(format, &thinned(&image, thinning as usize), side)?.seconds;
            let rate = 1e-3 * f64::from(side.pow(2)) / seconds;
            results.add(Table::EtcPeerKilopixels, &format.to_string(), name, rate);
        }
    }
    Ok(Some(sources))
}

/// Returns the RGBA8 texels of every `step`th block of `image`, along each axis.
fn thinned(image: &Image, step: usize) -> Vec<u8> {
    let texels = image.packed();
    let bands = texels.chunks(16 * image.info().width() as usize).step_by(step);
    bands.flat_map(|band| band.chunks(16).step_by(step).flatten()).copied().collect()
}

/// Records the mean PSNR of each encoder on each set of images.
fn rate_quality(
    images: &RatedImages,
    peers: &[(&str, EtcPeer)],
    results: &mut Results,
) -> Result<()> {
    let crops = |paths| Texture::crops(paths, CROP_SIDE);
    let (tuned, held_out) = (crops(&images.crops)?, crops(&images.held_out)?);
    let cut_outs = crops(&images.cut_outs)?;
    let small = Vec::from_iter(tuned.iter().map(|crop| crop.clone().central(EAC_CROP_SIDE)));
    let mut rows = vec![
        (Format::Etc2Rgb, "crops", &*tuned),
        (Format::Etc2Rgb, "held out", &*held_out),
        (Format::EacR, "red of the crops", &*small),
    ];
    for format in [Format::Etc2Rgba1, Format::Etc2Rgba] {
        rows.extend(cut_outs.chunks(1).map(|one| (format, &*one[0].name, one)));
    }
    rows.retain(|(.., textures)| !textures.is_empty());
    let rate_row = |&(format, _, textures): &(Format, &str, &[Texture])| -> Result<Vec<_>> {
        let mean = |blocks: &(dyn Fn(&Texture) -> Result<Vec<u8>> + Sync)| -> Result<f64> {
            let rate = |texture| Ok(decibels(format, texture, &blocks(texture)?));
            let figures =
                textures.par_iter().with_max_len(1).map(rate).collect::<Result<Vec<_>>>()?;
            Ok(figures.iter().sum::<f64>() / figures.len() as f64)
        };
        let ours = QUALITIES.par_iter().map(|&(name, quality)| {
            let blocks = |texture: &Texture| {
                compress(&working_chain(&texture.image()?, format)?, format, quality)
            };
            Ok((name, mean(&blocks)?))
        });
        let theirs = peers.par_iter().filter(|(_, peer)| peer.name_of(format).is_some());
        let theirs = theirs.map(|&(name, peer)| {
            let blocks = |texture: &Texture| {
                Ok(peer.compress(format, texture.texels.as_flattened(), texture.width)?.blocks)
            };
            Ok((name, mean(&blocks)?))
        });
        ours.chain(theirs).collect()
    };
    let figures = rows.par_iter().with_max_len(1).map(rate_row).collect::<Result<Vec<_>>>()?;
    for ((format, name, _), figures) in rows.into_iter().zip(figures) {
        // An image that is reproduced exactly has no PSNR, and so no row.
        if figures.iter().all(|(_, decibels)| decibels.is_finite()) {
            for (column, decibels) in figures {
                results.add(Table::EtcDecibels, &format!("{format}, {name}"), column, decibels);
            }
        }
    }
    Ok(())
}

/// Times oxel on the GPU.
pub fn on_gpu(bench: &GpuBench, sources: &Sources, results: &mut Results) -> Result<()> {
    for (format, textures) in sources.by_format() {
        let image = mosaic(textures, GPU_SIDE)?;
        let texels = working_chain(&image, format)?;
        let sample = sample_rows(&image.packed(), 4 * GPU_SIDE as usize, 1);
        let height = (sample.len() / 4) as u32 / GPU_SIDE;
        let sample = Image::new(ImageInfo::new(GPU_SIDE, height, Format::Rgba8)?, sample)?;
        let sample = working_chain(&sample, format)?;
        for (name, quality) in QUALITIES {
            let case = &format!("{format} {name}");
            let options = CompressOptions::new(format).quality(quality);
            let plan = bench.gpu.plan_compress(texels.info(), &options)?;
            let make_buffers = || Ok((bench.gpu.upload_chain(&texels)?, plan.alloc_chain()?));
            let (source, chain) = make_buffers()?;
            let (to_host, blocks) = rate_to_host(bench, &chain, || Ok(plan.run(&source, &chain)?))?;
            let row_bytes = 4 * blocks.len() / GPU_SIDE as usize;
            ensure!(
                sample_rows(&blocks, row_bytes, 4) == compress(&sample, format, quality)?,
                "{case}: the GPU's output differs from the CPU's"
            );
            let time = bench.time(texels.info().bytes(), make_buffers, |(source, chain)| {
                Ok(plan.run(source, chain)?)
            })?;
            results.add(SPEEDS, case, "GPU", f64::from(GPU_SIDE.pow(2)) / time);
            results.add(SPEEDS, case, "GPU, to the host", to_host);
        }
    }
    Ok(())
}

/// Returns the [`CHECKED_ROWS`] of an image whose rows have `row_bytes` and are `row_height` texels
/// high.
fn sample_rows(bytes: &[u8], row_bytes: usize, row_height: usize) -> Vec<u8> {
    let [kept, band] = CHECKED_ROWS.map(|rows| rows / row_height * row_bytes);
    bytes.chunks(band).flat_map(|band| &band[..kept]).copied().collect()
}
