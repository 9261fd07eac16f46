//! Measures ETC1S beside `ktx create`: quality against file size, speed, and growth with size.

mod files;

use std::path::Path;

use anyhow::{Result, anyhow};
use oxel::{Chain, Color, DEFAULT_RDO, Device, Format, MipOptions, SaveOptions};
use oxel_report::{ETC1S_SPAN, KTX_CREATE, RDO_SIDES, Results, Table};
use rayon::ThreadPoolBuilder;

pub use self::files::time_files;
use super::curve::{Point, at_size, curve};
use super::footprint::gpu_megabytes;
use super::textures::{Texture, mosaic, repeated};
use super::{RatedImages, gpu_rate, program_rate, rate};
use crate::gpu::GpuBench;
use crate::peers::ktx::Ktx;

const CROP_SIDE: u32 = 512;
/// The side of the image that one thread compresses.
const THREAD_SIDE: u32 = 1024;
const STRENGTHS: &[f32] = &[0.0, 0.125, 0.25, 0.5, 0.75, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0, 8.0];
/// The values of `--qlevel`, from the largest file to the smallest.
const PEER_LEVELS: [f32; 6] = [255.0, 192.0, 128.0, 96.0, 64.0, 32.0];
/// The peer's default, as an index of those.
const PEER_DEFAULT: usize = 2;

fn options(color: Color) -> MipOptions {
    let options = MipOptions::new().format(Format::Etc1s);
    if color == Color::Linear { options.data() } else { options.color(color) }
}

/// Compresses level 0, and returns the chain with the bytes of its file.
fn compress(texture: &Texture, color: Color, strength: f32) -> Result<(Chain, u64)> {
    let chain = Device::cpu().mip(&texture.image()?, &options(color).levels(1).rdo(strength))?;
    let mut file = Vec::new();
    chain.write_ktx2(&mut file, SaveOptions::new())?;
    Ok((chain, file.len() as u64))
}

/// Returns the peer, or records why the part is skipped.
fn peer<'a>(program: &'a Path, images: &RatedImages, results: &mut Results) -> Option<Ktx<'a>> {
    let ktx = if images.crops.is_empty() { Err(anyhow!("no --crops")) } else { Ktx::new(program) };
    ktx.inspect_err(|reason| results.skip("ETC1S", reason)).ok()
}

/// Measures the curves and single-thread speed. `ktx` is the path of KTX-Software's program.
pub fn on_cpu(ktx: &Path, images: &RatedImages, results: &mut Results) -> Result<()> {
    let Some(ktx) = peer(ktx, images, results) else { return Ok(()) };
    let crops = Texture::crops(&images.crops, CROP_SIDE)?;
    let held_out = Texture::crops(&images.held_out, CROP_SIDE)?;
    // The peer weights the channels by their brightness in sRGB, and equally otherwise.
    for (content, color) in [("colour", Color::Srgb), ("data", Color::Linear)] {
        for (set, textures) in [("crops", &crops), ("held out", &held_out)] {
            if textures.is_empty() {
                continue;
            }
            let with_bits = |texture: &Texture, (chain, bytes): (Chain, u64)| {
                (chain, 8.0 * bytes as f64 / texture.texels.len() as f64)
            };
            let ours =
                |texture: &_, strength| Ok(with_bits(texture, compress(texture, color, strength)?));
            let theirs = |texture: &_, level| {
                Ok(with_bits(texture, ktx.etc1s(texture, color, level as u8)?))
            };
            let (ours, theirs) = rayon::join(
                || curve(textures, STRENGTHS, ours),
                || curve(textures, &PEER_LEVELS, theirs),
            );
            record(&format!("{content}, {set}"), &ours?, &theirs?, results);
        }
    }

    let sample = Texture::mosaic(&crops, THREAD_SIDE.min(2 * crops[0].width))?;
    let pool = ThreadPoolBuilder::new().num_threads(1).build()?;
    let ours = || compress(&sample, Color::Srgb, DEFAULT_RDO).map(drop);
    let ours = pool.install(|| rate(sample.width, ours))?;
    let level = PEER_LEVELS[PEER_DEFAULT] as u8;
    let theirs = program_rate(&sample, |texture| Ok(ktx.etc1s(texture, Color::Srgb, level)?.0))?;
    results.add(Table::Etc1sMegapixels, "etc1s", "one thread", ours);
    results.add(Table::Etc1sMegapixels, "etc1s", KTX_CREATE, theirs);
    Ok(())
}

/// Records both curves, oxel's lead at each of the peer's sizes, and how far oxel's curve reaches.
fn record(case: &str, ours: &[Point], theirs: &[Point], results: &mut Results) {
    for (encoder, curve) in [("oxel", ours), (KTX_CREATE, theirs)] {
        let prefix = format!("{case}, {encoder}");
        curve.iter().for_each(|point| point.record(Table::Etc1sCurves, &prefix, results));
    }
    for point in theirs {
        let column = &format!("q {}", point.setting);
        // If oxel's largest file is the smaller one, its lead at equal size is at least this.
        match at_size(ours, point.bits).or((ours[0].bits < point.bits).then_some(ours[0])) {
            Some(equal) => {
                results.add(
                    Table::Etc1sLeadDecibels,
                    case,
                    column,
                    equal.decibels - point.decibels,
                );
                results.add(Table::Etc1sLeadScores, case, column, equal.score - point.score);
            }
            None => results.skip(
                &format!("ETC1S, {case}, {column}"),
                &anyhow!("oxel makes no file that small"),
            ),
        }
    }
    let default = ours.iter().find(|point| point.setting == DEFAULT_RDO).expect("it is measured");
    let span = [
        10_f64.powf((theirs[0].decibels - ours[0].decibels) / 10.0),
        default.bits / theirs[PEER_DEFAULT].bits,
        ours[ours.len() - 1].bits / theirs[theirs.len() - 1].bits,
    ];
    for (column, ratio) in ETC1S_SPAN.into_iter().zip(span) {
        results.add(Table::Etc1sSpan, case, column, ratio);
    }
}

/// Returns the square whose copies fill the images of [`RDO_SIDES`].
fn tile(images: &RatedImages) -> Result<oxel::Image<'static>> {
    mosaic(&Texture::open_all(&[&*images.crops, &images.held_out].concat())?, RDO_SIDES[0])
}

/// Measures the time and the GPU memory of a whole chain at each size.
pub fn on_gpu(bench: &GpuBench, images: &RatedImages, results: &mut Results) -> Result<()> {
    if images.crops.is_empty() {
        return Ok(());
    }
    let tile = tile(images)?;
    let options = options(Color::Srgb);
    for side in RDO_SIDES {
        let image = repeated(&tile, side)?;
        let column = &format!("{side}²");
        let milliseconds = 1e-3 * f64::from(side.pow(2)) / gpu_rate(bench, &image, &options)?;
        results.add(Table::Etc1sGrowthMilliseconds, "A plan on the GPU", column, milliseconds);
        let megabytes = gpu_megabytes(bench, &image, &options)?;
        results.add(Table::Etc1sGrowthMegabytes, "On the GPU", column, megabytes);
    }
    Ok(())
}
