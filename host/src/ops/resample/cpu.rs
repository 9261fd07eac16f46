//! The resampler on the CPU.
//!
//! Threads take bands of the target's rows, and cut them into tiles. A tile's part of each source
//! row is decoded once, into a ring that stays in the cache, and four rows at a time are filtered
//! down and then across. A long filter takes a pass at a time, with the picture turned between
//! them.

mod ring;
mod rows;
mod sums;

use oxel_shared::resample::{Decoder, Encoder, GROUP};
use oxel_shared::texel::Texel;
use rayon::prelude::*;

use self::ring::Ring;
use self::sums::{Across, Four};
use super::Recipe;
use super::floor;
use super::step::Step;
use super::taps::Taps;
use crate::base::Result;
use crate::base::buffer::{take, zeroed};
use crate::types::Image;

/// The most positions across a tile.
const TILE_POSITIONS: u32 = 512;
/// The most groups across one.
const TILE_GROUPS: u32 = 256;
/// The most groups down a band. Bands read each other's edges again, so more is less work.
const BAND_GROUPS: u32 = 64;
/// The lines that a thread takes through a single pass.
const LINES: u32 = 32;

/// About how long [`run`] takes, in the current thread pool.
pub fn seconds(step: &Step) -> f64 {
    let (first, second, lines) = step.passes();
    let (between, to) = (f64::from(first.outputs), f64::from(second.outputs));
    let taps =
        between * (f64::from(lines) * f64::from(first.widest) + to * f64::from(second.widest));
    let texels = f64::from(step.from.x) * f64::from(step.from.y) + between * to;
    let per_tap = if first.long || second.long { 0.18 } else { 0.1 };
    1e-9 * (per_tap * taps + 2.0 * texels) / rayon::current_num_threads() as f64
}

pub fn make(image: &Image, recipe: &Recipe) -> Result<Image<'static>> {
    let info = recipe.target;
    let mut pixels = zeroed(info.bytes())?;
    run(&recipe.step, image.rows(), &mut pixels, &mut [])?;
    Ok(Image::new(info, pixels)?.made_by("cpu"))
}

/// Writes `target` from `rows`, which are bytes and their pitch. `carry`, unless it is empty, gets
/// the same picture unrounded.
pub fn run(
    step: &Step,
    rows: (&[u8], usize),
    target: &mut [u8],
    carry: &mut [Texel],
) -> Result<()> {
    filter(step, rows, target, carry)?;
    if let Some(floor) = &step.floor {
        floor::on_cpu(floor, rows, target);
    }
    Ok(())
}

fn filter(step: &Step, rows: (&[u8], usize), target: &mut [u8], carry: &mut [Texel]) -> Result<()> {
    let (bytes, pitch) = rows;
    let texel = step.decoder.storage.bytes() as usize;
    let (line_step, along) = if step.across_first { (pitch, texel) } else { (texel, pitch) };
    let source = Source { bytes, line_step, step: along, decoder: step.decoder };
    let sink = Sink { target, carry, encoder: step.encoder, width: step.to().x as usize };
    if step.fits_tiles(TILE_POSITIONS) {
        in_tiles(source, &step.down, &step.across, sink);
        return Ok(());
    }

    let (first, second, lines) = step.passes();
    let width = first.outputs as usize;
    let mut between = zeroed::<Texel>(u64::from(lines) * width as u64)?;
    in_lines(source, lines, first, Sink { target: &mut [], carry: &mut between, width, ..sink });
    let (bytes, texel) = (bytemuck::cast_slice(&between), size_of::<Texel>());
    let source = Source { bytes, line_step: texel, step: width * texel, decoder: Decoder::CARRY };
    if step.across_first {
        in_tiles(source, second, &Taps::identity(first.outputs)?, sink);
    } else {
        in_lines(source, first.outputs, second, sink);
    }
    Ok(())
}

/// A picture as lines: its columns, or its rows.
#[derive(Clone, Copy)]
struct Source<'a> {
    bytes: &'a [u8],
    /// The bytes from one line to the next, and from one texel of a line to the next.
    line_step: usize,
    step: usize,
    decoder: Decoder,
}

/// Packed rows to write: stored, unrounded or both. The one that is not wanted is empty.
struct Sink<'a> {
    target: &'a mut [u8],
    carry: &'a mut [Texel],
    encoder: Encoder,
    width: usize,
}

impl<'a> Sink<'a> {
    /// Cuts `height` rows into bands of `band`, each with the number of its first.
    fn bands(mut self, height: u32, band: u32) -> impl ParallelIterator<Item = (u32, Sink<'a>)> {
        let pitches = [self.target.len(), self.carry.len()].map(|all| all / height as usize);
        let cut = |top: u32| {
            let [target, carry] = pitches.map(|pitch| pitch * band.min(height - top) as usize);
            let (target, carry) = (take(&mut self.target, target), take(&mut self.carry, carry));
            (top, Self { target, carry, ..self })
        };
        Vec::from_iter((0..height).step_by(band as usize).map(cut)).into_par_iter()
    }

    /// Writes outputs from `x` on, as far as the row goes. It uses them up.
    fn write(&mut self, x: u32, y: u32, outputs: &mut [Four]) {
        let sums: &mut [Texel] = bytemuck::cast_slice_mut(outputs);
        let count = sums.len().min(self.width - x as usize);
        let (start, sums) = (y as usize * self.width + x as usize, &mut sums[..count]);
        if !self.carry.is_empty() {
            self.carry[start..][..count].copy_from_slice(sums);
        }
        if !self.target.is_empty() {
            let texel = self.encoder.storage.bytes() as usize;
            rows::encode(self.encoder, sums, &mut self.target[start * texel..][..count * texel]);
        }
    }
}

/// Both passes. `across` is short.
fn in_tiles(source: Source, down: &Taps, across: &Taps, sink: Sink) {
    let tile = across.tile(TILE_GROUPS, if down.long { 2 * LINES } else { TILE_POSITIONS });
    let band = down.groups().div_ceil(rayon::current_num_threads() as u32).min(BAND_GROUPS);
    sink.bands(down.outputs, band * GROUP).for_each_init(
        || (Ring::new(source, down), vec![Four::ZERO; (GROUP * tile) as usize]),
        |(ring, outputs), (top, mut sink)| {
            for left in (0..across.groups()).step_by(tile as usize) {
                let groups = left..across.groups().min(left + tile);
                let (span, width) = (across.span(groups.clone()), groups.len());
                ring.start(&across.texels[span.start as usize..span.end as usize]);
                for group in top / GROUP..down.groups().min(top / GROUP + band) {
                    let (groups, positions) = (groups.clone(), ring.filter(group));
                    sums::run(Across { taps: across, groups, positions, outputs });
                    let rows = (group * GROUP..down.outputs).take(GROUP as usize);
                    for (y, row) in rows.zip(outputs.chunks_mut(width)) {
                        sink.write(left * GROUP, y - top, row);
                    }
                }
            }
        },
    );
}

/// One pass, in which each line of the source becomes a row.
fn in_lines(source: Source, lines: u32, taps: &Taps, sink: Sink) {
    const RUN: usize = 33;
    sink.bands(lines, LINES).for_each_init(
        || (Ring::new(source, taps), vec![[Four::ZERO; RUN]; LINES as usize]),
        |(ring, outputs), (top, mut sink)| {
            let numbers = Vec::from_iter(top..lines.min(top + LINES));
            ring.start(&numbers);
            for start in (0..taps.groups()).step_by(RUN) {
                for (place, group) in (0..RUN).zip(start..taps.groups()) {
                    for (row, &four) in outputs.iter_mut().zip(ring.filter(group)) {
                        row[place] = four;
                    }
                }
                for (y, row) in (0..).zip(&mut outputs[..numbers.len()]) {
                    sink.write(start * GROUP, y, row);
                }
            }
        },
    );
}
