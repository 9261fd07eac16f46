//! Measures the quality and speed of block compression.

pub mod batch;

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use oxel::{Color, Device, Format, Image, MipOptions, Quality};
use oxel_reference::pixels::{self, COMPRESSED};
use oxel_reference::reference::compress::{decode, psnr, visible_psnr};
use oxel_report::{INTEL, INTEL_SLOW, QUALITY_NAMES, Results, Table};
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

use crate::gpu::GpuBench;
use crate::peers::intel::Intel;
use crate::timing::host_seconds;

const QUALITIES: [(&str, Quality); 3] = {
    let [fast, normal, best] = QUALITY_NAMES;
    [(fast, Quality::Fast), (normal, Quality::Normal), (best, Quality::Best)]
};
const GPU_SIDE: u32 = 4096;
const CPU_SIDE: u32 = 768;

/// An input image, cropped to whole 4×4 blocks.
struct Texture {
    name: String,
    image: Image<'static>,
    has_alpha: bool,
}

impl Texture {
    fn open(path: &PathBuf) -> Result<Self> {
        let decoded =
            image::open(path).with_context(|| format!("cannot read {}", path.display()))?;
        let rgba = decoded.to_rgba8();
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into();
        let value = |x, y, channel: usize| rgba.get_pixel(x, y).0[channel].into();
        let image =
            pixels::image(rgba.width() / 4 * 4, rgba.height() / 4 * 4, Format::Rgba8, value);
        Ok(Self { name, image, has_alpha: decoded.color().has_alpha() })
    }

    fn measure_quality(&self, format: Format, results: &mut Results) -> Result<()> {
        let info = self.image.info();
        let packed = self.image.packed();
        let width = info.width();
        let texels = packed.as_chunks().0;
        let has_alpha = self.has_alpha;
        let channels =
            format.bytes_per_pixel().min(if has_alpha && format != Format::Bc1 { 4 } else { 3 });
        let psnr_of =
            |blocks: &[u8]| psnr(&decode(format, blocks, width, info.height()), texels, channels);
        let theirs = |is_slow| {
            let intel = Intel { format, is_slow, has_alpha };
            let rows = texels.par_chunks(4 * width as usize);
            Vec::from_par_iter(rows.map(|rows| intel.compress(&intel.input(rows), width))).concat()
        };
        let ours = |options: MipOptions| -> Result<Vec<u8>> {
            let chain = Device::cpu().mip(&self.image, &options)?;
            Ok(chain.levels().next().context("the chain has no levels")?.bytes.into())
        };
        let mut peers = vec![(INTEL, theirs(false))];
        peers.extend((format == Format::Bc7).then(|| (INTEL_SLOW, theirs(true))));
        let case = format!("{format}, {}", self.name);
        if channels == 4 {
            let mut add = |subject, blocks: &[u8]| {
                let psnr = visible_psnr(&decode(format, blocks, width, info.height()), texels);
                results.add(Table::VisibleDecibels, &case, subject, psnr);
            };
            for (name, quality) in QUALITIES {
                add(name, &ours(one_level(format, quality))?);
            }
            peers.iter().for_each(|(name, blocks)| add(name, blocks));
        }
        let mut figures = Vec::new();
        for (name, quality) in QUALITIES {
            // With `data`, all channels have equal weight and BC1 ignores alpha, as in the peer.
            figures.push((name, psnr_of(&ours(one_level(format, quality).data())?)));
        }
        figures.extend(peers.iter().map(|(name, blocks)| (*name, psnr_of(blocks))));
        let exact = figures.iter().filter(|(_, psnr)| psnr.is_infinite()).count();
        ensure!(
            exact == 0 || exact == figures.len(),
            "only some of the encoders reproduce {} exactly: {figures:?}",
            self.name
        );
        for (subject, psnr) in figures.into_iter().filter(|_| exact == 0) {
            results.add(Table::CompressDecibels, &case, subject, psnr);
        }
        Ok(())
    }
}

fn one_level(format: Format, quality: Quality) -> MipOptions {
    MipOptions::new().format(format).quality(quality).color(Color::Linear).levels(1)
}

/// Builds a square image from one horizontal band per texture. Each band is taken from the middle
/// rows of its texture, which is repeated if it is too small.
fn mosaic(textures: &[Texture], side: u32) -> Image<'static> {
    let band = (side / textures.len() as u32).next_multiple_of(4).max(4);
    pixels::image(side, side, Format::Rgba8, |x, y, channel| {
        let image = &textures[(y / band) as usize % textures.len()].image;
        let (width, height) = (image.info().width(), image.info().height());
        let row = (height.saturating_sub(band) / 8 * 4 + y % band) % height;
        image.packed()[4 * (row * width + x % width) as usize + channel].into()
    })
}

fn cases() -> impl Iterator<Item = (String, Format, Quality)> {
    let cases_of =
        |format| QUALITIES.map(|(name, quality)| (format!("{format} {name}"), format, quality));
    COMPRESSED.into_iter().rev().flat_map(cases_of)
}

/// Measures quality and single-thread speed, and returns the mosaic to pass to [`on_gpu`].
pub fn on_cpu(paths: &[PathBuf], results: &mut Results) -> Result<Option<Image<'static>>> {
    if paths.is_empty() {
        results.skip("the encoders", &anyhow!("no --textures"));
        return Ok(None);
    }
    let textures = paths.iter().map(Texture::open).collect::<Result<Vec<_>>>()?;
    for format in COMPRESSED.into_iter().rev() {
        // Skip BC3 for opaque images, where it would only repeat the BC1 result.
        let mut distinct =
            textures.iter().filter(|texture| texture.has_alpha || format != Format::Bc3);
        distinct.try_for_each(|texture| texture.measure_quality(format, results))?;
    }

    let image = mosaic(&textures, CPU_SIDE);
    let pool = ThreadPoolBuilder::new().num_threads(1).build()?;
    let mut add = |case: &str, subject, seconds: f64| {
        results.add(
            Table::CompressMegapixels,
            case,
            subject,
            1e-6 * f64::from(CPU_SIDE.pow(2)) / seconds,
        );
    };
    for (case, format, quality) in cases() {
        let options = one_level(format, quality);
        let ours = || Ok(pool.install(|| Device::cpu().mip(&image, &options)).map(drop)?);
        add(&case, "one thread", host_seconds(3, ours)?);
        // Time the peer with its profiles for opaque images, which are its faster ones.
        let intel = Intel { format, is_slow: quality == Quality::Best, has_alpha: false };
        let input = intel.input(image.packed().as_chunks().0);
        let theirs = || {
            std::hint::black_box(intel.compress(&input, CPU_SIDE));
            Ok(())
        };
        add(&case, INTEL, host_seconds(3, theirs)?);
    }
    Ok(Some(mosaic(&textures, GPU_SIDE)))
}

pub fn on_gpu(bench: &GpuBench, image: &Image, results: &mut Results) -> Result<()> {
    for (case, format, quality) in cases() {
        let options = one_level(format, quality);
        let plan = bench.gpu.plan_mip(image.info(), &options)?;
        let make_buffers = || Ok((bench.gpu.upload(image)?, plan.alloc_chain()?));
        let (source, chain) = make_buffers()?;
        plan.run(&source, &chain)?;
        ensure!(
            chain.download()? == Device::cpu().mip(image, &options)?,
            "{case}: the GPU's output differs from the CPU's"
        );
        let time = bench.time(image.packed().len(), make_buffers, |(source, chain)| {
            Ok(plan.run(source, chain)?)
        })?;
        results.add(Table::CompressMegapixels, &case, "GPU", f64::from(GPU_SIDE.pow(2)) / time);
    }
    Ok(())
}
