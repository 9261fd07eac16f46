//! The resampler on the CPU.
//!
//! Each thread takes a band of target rows and splits it into tiles. A tile's part of each source
//! row is decoded once, into a ring buffer that stays in the cache. Four rows at a time are then
//! filtered vertically and horizontally. A long filter instead runs one pass at a time, and the
//! intermediate image is transposed.

mod blur;
mod ring;
mod rows;
mod sums;

use std::sync::atomic::AtomicBool;

use oxel_shared::resample::blur::AccuracyTest;
use oxel_shared::resample::{Decoder, Encoder, GROUP};
use oxel_shared::texel::Texel;
use rayon::prelude::*;

use self::ring::Ring;
use self::sums::{HorizontalPass, TexelQuad};
use super::Recipe;
use super::floor;
use super::resampler::Resampler;
use super::taps::Taps;
use crate::base::buffer::{take, zeroed};
use crate::base::{Progress, Result};
use crate::types::Image;

/// The maximum width of a tile in source positions.
const TILE_POSITIONS: u32 = 512;
/// The maximum width of a tile in groups.
const TILE_GROUPS: u32 = 256;
/// The maximum height of a band in groups. Neighbouring bands both read the rows at their boundary,
/// so taller bands repeat less work.
const BAND_GROUPS: u32 = 64;
/// The number of lines that a thread filters at a time when the passes run separately.
const LINES: u32 = 32;

/// Estimates the running time of [`run`] on the current thread pool.
pub fn seconds(resampler: &Resampler) -> f64 {
    let (first, second, lines) = resampler.passes();
    let intermediate = f64::from(first.outputs);
    let to = f64::from(second.outputs);
    let taps = intermediate
        * (f64::from(lines) * f64::from(first.max_window) + to * f64::from(second.max_window));
    let texels = f64::from(resampler.from.x) * f64::from(resampler.from.y) + intermediate * to;
    let per_tap = if first.is_long || second.is_long { 0.18 } else { 0.1 };
    1e-9 * (per_tap * taps + 2.0 * texels) / rayon::current_num_threads() as f64
}

/// Estimates the running time of [`make`] on the current thread pool.
pub fn make_seconds(image: &Image, recipe: &Recipe) -> f64 {
    match &recipe.coarse {
        Some(coarse) if blur::is_likely_to_pass(coarse, image) => {
            coarse.steps.iter().chain([&coarse.enlarge]).map(seconds).sum()
        }
        _ => seconds(&recipe.resampler),
    }
}

pub fn make(image: &Image, recipe: &Recipe, progress: &Progress) -> Result<Image<'static>> {
    let info = recipe.target;
    let mut pixels = zeroed(info.bytes())?;
    let blurred =
        recipe.coarse.as_ref().map(|coarse| blur::run(coarse, image.rows(), &mut pixels, progress));
    if blurred.transpose()? != Some(true) {
        run(&recipe.resampler, image.rows(), &mut pixels, &mut [], progress)?;
    }
    Ok(Image::new(info, pixels)?.made_by("cpu"))
}

/// Resamples `rows`, which holds the source's bytes and pitch, into `target`. Unless `carry` is
/// empty, it receives the same result as unrounded floats. It checks `progress` for cancelling,
/// but reports nothing to it.
pub fn run(
    resampler: &Resampler,
    rows: (&[u8], usize),
    target: &mut [u8],
    carry: &mut [Texel],
    progress: &Progress,
) -> Result<()> {
    filter(resampler, rows, target, carry, None, progress)?;
    if let Some(floor) = &resampler.floor {
        floor::on_cpu(floor, rows, target);
    }
    Ok(())
}

fn filter(
    resampler: &Resampler,
    rows: (&[u8], usize),
    target: &mut [u8],
    carry: &mut [Texel],
    test: Option<(AccuracyTest, &AtomicBool)>,
    progress: &Progress,
) -> Result<()> {
    let (bytes, pitch) = rows;
    let texel = resampler.decoder.storage.bytes() as usize;
    let (line_step, along) =
        if resampler.horizontal_first { (pitch, texel) } else { (texel, pitch) };
    let source = LineSource { bytes, line_step, step: along, decoder: resampler.decoder };
    let sink = RowSink {
        target,
        carry,
        test,
        progress,
        encoder: resampler.encoder,
        width: resampler.to().x as usize,
    };
    if resampler.fits_tiles(TILE_POSITIONS) {
        return in_tiles(source, &resampler.vertical, &resampler.horizontal, sink);
    }

    let (first, second, lines) = resampler.passes();
    let width = first.outputs as usize;
    let mut intermediate = zeroed::<Texel>(u64::from(lines) * width as u64)?;
    in_lines(
        source,
        lines,
        first,
        RowSink { target: &mut [], carry: &mut intermediate, test: None, width, ..sink },
    )?;
    let bytes = bytemuck::cast_slice(&intermediate);
    let texel = size_of::<Texel>();
    let source =
        LineSource { bytes, line_step: texel, step: width * texel, decoder: Decoder::CARRY };
    if resampler.horizontal_first {
        in_tiles(source, second, &Taps::identity(first.outputs)?, sink)
    } else {
        in_lines(source, first.outputs, second, sink)
    }
}

/// The source of a pass, viewed as lines, which are either its columns or its rows.
#[derive(Clone, Copy)]
struct LineSource<'a> {
    bytes: &'a [u8],
    /// The distance in bytes between consecutive lines.
    line_step: usize,
    /// The distance in bytes between consecutive texels of a line.
    step: usize,
    decoder: Decoder,
}

/// The packed rows that a pass writes: encoded in `target`, unrounded in `carry`, or both. A slice
/// that is not needed is empty.
struct RowSink<'a> {
    target: &'a mut [u8],
    carry: &'a mut [Texel],
    /// A test of the sums, and the flag to set if one fails.
    test: Option<(AccuracyTest, &'a AtomicBool)>,
    progress: &'a Progress,
    encoder: Encoder,
    width: usize,
}

impl<'a> RowSink<'a> {
    /// Splits `height` rows into bands of `band` rows, each paired with the index of its first row.
    fn bands(mut self, height: u32, band: u32) -> impl ParallelIterator<Item = (u32, RowSink<'a>)> {
        let pitches = [self.target.len(), self.carry.len()].map(|all| all / height as usize);
        let cut = |top: u32| {
            let [target, carry] = pitches.map(|pitch| pitch * band.min(height - top) as usize);
            let target = take(&mut self.target, target);
            let carry = take(&mut self.carry, carry);
            (top, Self { target, carry, ..self })
        };
        Vec::from_iter((0..height).step_by(band as usize).map(cut)).into_par_iter()
    }

    /// Writes `outputs` to row `y` from column `x`, stopping at the end of the row. Encoding may
    /// overwrite `outputs`.
    fn write(&mut self, x: u32, y: u32, outputs: &mut [TexelQuad]) {
        let sums: &mut [Texel] = bytemuck::cast_slice_mut(outputs);
        let count = sums.len().min(self.width - x as usize);
        let start = y as usize * self.width + x as usize;
        let sums = &mut sums[..count];
        if let Some((test, failed)) = self.test {
            blur::check(test, sums, failed);
        }
        if !self.carry.is_empty() {
            self.carry[start..][..count].copy_from_slice(sums);
        }
        if !self.target.is_empty() {
            let texel = self.encoder.storage.bytes() as usize;
            rows::encode(self.encoder, sums, &mut self.target[start * texel..][..count * texel]);
        }
    }
}

/// Runs both passes, tile by tile. `horizontal` must be a short filter.
fn in_tiles(source: LineSource, vertical: &Taps, horizontal: &Taps, sink: RowSink) -> Result<()> {
    let tile =
        horizontal.tile(TILE_GROUPS, if vertical.is_long { 2 * LINES } else { TILE_POSITIONS });
    let band = vertical.groups().div_ceil(rayon::current_num_threads() as u32).min(BAND_GROUPS);
    sink.bands(vertical.outputs, band * GROUP).try_for_each_init(
        || (Ring::new(source, vertical), vec![TexelQuad::ZERO; (GROUP * tile) as usize]),
        |(ring, outputs), (top, mut sink)| {
            for left in (0..horizontal.groups()).step_by(tile as usize) {
                sink.progress.check()?;
                let groups = left..horizontal.groups().min(left + tile);
                let span = horizontal.span(groups.clone());
                let width = groups.len();
                ring.start(&horizontal.texels[span.start as usize..span.end as usize]);
                for group in top / GROUP..vertical.groups().min(top / GROUP + band) {
                    let groups = groups.clone();
                    let positions = ring.filter(group);
                    sums::run(HorizontalPass { taps: horizontal, groups, positions, outputs });
                    let rows = (group * GROUP..vertical.outputs).take(GROUP as usize);
                    for (y, row) in rows.zip(outputs.chunks_mut(width)) {
                        sink.write(left * GROUP, y - top, row);
                    }
                }
            }
            Ok(())
        },
    )
}

/// Runs one pass, writing each line of the source as a row of the output.
fn in_lines(source: LineSource, lines: u32, taps: &Taps, sink: RowSink) -> Result<()> {
    const RUN: usize = 33;
    sink.bands(lines, LINES).try_for_each_init(
        || (Ring::new(source, taps), vec![[TexelQuad::ZERO; RUN]; LINES as usize]),
        |(ring, outputs), (top, mut sink)| {
            let numbers = Vec::from_iter(top..lines.min(top + LINES));
            ring.start(&numbers);
            for start in (0..taps.groups()).step_by(RUN) {
                sink.progress.check()?;
                for (place, group) in (0..RUN).zip(start..taps.groups()) {
                    for (row, &quad) in outputs.iter_mut().zip(ring.filter(group)) {
                        row[place] = quad;
                    }
                }
                for (y, row) in (0..).zip(&mut outputs[..numbers.len()]) {
                    sink.write(start * GROUP, y, row);
                }
            }
            Ok(())
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Error;
    use crate::ops::resample::ResampleOptions;
    use crate::types::{Format, ImageInfo};

    #[test]
    fn narrow_and_wide_blurs_stop_when_cancelled() {
        let info = ImageInfo::new(256, 256, Format::R8).unwrap();
        let image = Image::new(info, vec![128; 256 * 256]).unwrap();
        let cancelled = Progress::default().with_cancel(AtomicBool::new(true).into());
        for (sigma, is_coarse) in [(1.0, false), (30.0, true)] {
            let recipe = Recipe::new(info, &ResampleOptions::blur(sigma)).unwrap();
            assert_eq!(recipe.coarse.is_some(), is_coarse);
            let result = make(&image, &recipe, &cancelled);
            assert!(matches!(result, Err(Error::Cancelled)), "sigma {sigma}");
        }
    }
}
