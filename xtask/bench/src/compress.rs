//! The quality and the speed of block compression.

pub mod batch;

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use oxel::{Color, Device, Format, Image, MipOptions, Quality};
use oxel_report::{INTEL, INTEL_SLOW, QUALITY_NAMES, Results, Table};
use oxel_tests::pixels::{self, COMPRESSED};
use oxel_tests::reference::compress::{decode, psnr, visible_psnr};
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

use crate::card::Card;
use crate::peers::intel::Intel;
use crate::timing::host_seconds;

const QUALITIES: [(&str, Quality); 3] = {
    let [fast, normal, best] = QUALITY_NAMES;
    [(fast, Quality::Fast), (normal, Quality::Normal), (best, Quality::Best)]
};
const GPU_SIDE: u32 = 4096;
const CPU_SIDE: u32 = 768;

/// A picture, cut down to whole blocks.
struct Texture {
    name: String,
    image: Image<'static>,
    has_alpha: bool,
}

impl Texture {
    fn open(path: &PathBuf) -> Result<Self> {
        let picture = image::open(path).with_context(|| path.display().to_string())?;
        let (rgba, name) =
            (picture.to_rgba8(), path.file_stem().unwrap_or_default().to_string_lossy().into());
        let code = |x, y, channel: usize| rgba.get_pixel(x, y).0[channel].into();
        let image = pixels::image(rgba.width() / 4 * 4, rgba.height() / 4 * 4, Format::Rgba8, code);
        Ok(Self { name, image, has_alpha: picture.color().has_alpha() })
    }

    fn quality(&self, format: Format, results: &mut Results) -> Result<()> {
        let (info, packed) = (self.image.info(), self.image.packed());
        let (width, texels, has_alpha) = (info.width(), packed.as_chunks().0, self.has_alpha);
        let channels =
            format.bytes_per_pixel().min(if has_alpha && format != Format::Bc1 { 4 } else { 3 });
        let rate =
            |blocks: &[u8]| psnr(&decode(format, blocks, width, info.height()), texels, channels);
        let theirs = |is_slow| {
            let intel = Intel { format, is_slow, has_alpha };
            let rows = texels.par_chunks(4 * width as usize);
            Vec::from_par_iter(rows.map(|rows| intel.compress(&intel.input(rows), width))).concat()
        };
        let ours = |options: MipOptions| -> Result<Vec<u8>> {
            let chain = Device::cpu().mip(&self.image, &options)?;
            Ok(chain.levels().next().context("it has a level")?.bytes.into())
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
            // As data, every channel counts alike and BC1 leaves alpha out, as in the peer.
            figures.push((name, rate(&ours(one_level(format, quality).data())?)));
        }
        figures.extend(peers.iter().map(|(name, blocks)| (*name, rate(blocks))));
        let exact = figures.iter().filter(|(_, psnr)| psnr.is_infinite()).count();
        ensure!(
            exact == 0 || exact == figures.len(),
            "{} is exact for only some: {figures:?}",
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

/// A band of each texture, from its middle rows, repeated where it is too small.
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
    let of =
        |format| QUALITIES.map(|(name, quality)| (format!("{format} {name}"), format, quality));
    COMPRESSED.into_iter().rev().flat_map(of)
}

/// It returns the picture for [`on_gpu`].
pub fn on_cpu(paths: &[PathBuf], results: &mut Results) -> Result<Option<Image<'static>>> {
    if paths.is_empty() {
        results.skip("the encoders", &anyhow!("no --textures"));
        return Ok(None);
    }
    let textures = paths.iter().map(Texture::open).collect::<Result<Vec<_>>>()?;
    for format in COMPRESSED.into_iter().rev() {
        // For an opaque picture, BC3 is BC1 again.
        let mut distinct =
            textures.iter().filter(|texture| texture.has_alpha || format != Format::Bc3);
        distinct.try_for_each(|texture| texture.quality(format, results))?;
    }

    let (image, pool) =
        (mosaic(&textures, CPU_SIDE), ThreadPoolBuilder::new().num_threads(1).build()?);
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
        // Its profiles for opaque pictures are the faster.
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

pub fn on_gpu(card: &Card, image: &Image, results: &mut Results) -> Result<()> {
    for (case, format, quality) in cases() {
        let options = one_level(format, quality);
        let plan = card.gpu.plan_mip(image.info(), &options)?;
        let set = || Ok((card.gpu.upload(image)?, plan.alloc_chain()?));
        let (source, chain) = set()?;
        plan.run(&source, &chain)?;
        ensure!(
            chain.download()? == Device::cpu().mip(image, &options)?,
            "{case}: the GPU's bytes are not the CPU's"
        );
        let time =
            card.time(image.packed().len(), set, |(source, chain)| Ok(plan.run(source, chain)?))?;
        results.add(Table::CompressMegapixels, &case, "GPU", f64::from(GPU_SIDE.pow(2)) / time);
    }
    Ok(())
}
