//! Mip chains on the CPU.
//!
//! Each stage makes several levels at once, so only its last level is ever stored whole as floats.
//! That copy is the *carry*, from which the next stage starts. Each thread takes a band of rows and
//! splits it into tiles, whose rows stay in the cache while they are reduced through the levels.

mod rows;

use std::mem;
use std::ops::Range;
use std::sync::Arc;

use glam::UVec2;
use oxel_shared::convert::{General, MinMax, Normals, Rgba8};
use oxel_shared::mip::{Pyramid, Span};
use oxel_shared::srgb::TABLES;
use oxel_shared::storage::Sample;
use oxel_shared::texel::Texel;
use oxel_shared::transfer::Transfer;
use rayon::prelude::*;

use self::rows::{Row, RowConverter};
use super::{Recipe, cubes, filtered};
use crate::base::buffer::{take, zeroed};
use crate::base::{Progress, Result};
use crate::types::{Chain, Filter, Image};

/// The number of levels that a stage makes.
const DEPTH: u32 = 4;
/// A tile's width on the stage's last level.
const TILE_WIDTH: u32 = rows::WIDTH >> DEPTH;
/// The maximum height of a band on the stage's last level. Odd sizes make bands overlap by one row,
/// so taller bands repeat less work.
const BAND_HEIGHT: u32 = 16;

/// Estimates the running time of [`make`] on the current thread pool.
pub fn seconds(recipe: &Recipe) -> f64 {
    let conversion = recipe.conversion;
    let nanoseconds = match conversion.unchanged_format() {
        Some((Sample::U8, 4, _)) => 2.5,
        _ if conversion.source_transfer != Transfer::LINEAR => 8.0,
        _ => 0.5 + 0.5 * f64::from(conversion.source.bytes()),
    };
    let passes = if conversion.is_identity() { 1.0 } else { 2.0 };
    let passes = passes + if recipe.is_filtered() { 1.5 } else { 0.0 };
    let texels = recipe.chain.pyramid.texels(0) as f64;
    1e-9 * nanoseconds * passes * texels / rayon::current_num_threads() as f64
}

pub fn make(image: &Image, recipe: &Recipe, progress: &Progress) -> Result<Chain> {
    let tables = &*TABLES;
    let weighting = recipe.conversion.weighting;
    let plain = General(recipe.conversion);
    match recipe.conversion.unchanged_format() {
        _ if recipe.is_normals => make_with(Normals, image, recipe, progress),
        _ if recipe.filter.is_min_max() => make_with(
            MinMax { inner: plain, is_max: recipe.filter == Filter::Max },
            image,
            recipe,
            progress,
        ),
        Some((Sample::U8, 4, Transfer::SRGB)) => {
            make_with(Rgba8::<_, true> { tables, weighting }, image, recipe, progress)
        }
        Some((Sample::U8, 4, Transfer::LINEAR)) => {
            make_with(Rgba8::<_, false> { tables, weighting }, image, recipe, progress)
        }
        _ => make_with(plain, image, recipe, progress),
    }
}

fn make_with(
    converter: impl RowConverter,
    image: &Image,
    recipe: &Recipe,
    progress: &Progress,
) -> Result<Chain> {
    let info = recipe.chain;
    let pyramid = recipe.chain.pyramid;
    let converts = !recipe.conversion.is_identity();
    // The first stage decodes level 0 anyway, so it also converts it, if there is such a stage.
    let has_stages = !recipe.is_filtered() && pyramid.levels > 1;
    let mut base = zeroed(if converts { info.level(0).bytes() as u64 } else { 0 })?;
    if converts && !has_stages {
        convert(converter, image, &mut base);
    }
    let mut lower = zeroed(info.lower_bytes() as u64)?;
    let mut levels = info.split(&mut base, &mut lower);
    match recipe.crosses_edges() {
        true => cubes::on_cpu(image, recipe, levels.split_off(1), progress),
        false => make_layers(converter, image, recipe, levels, progress),
    }?;
    Ok(Chain::new(info, if converts { Arc::new(base) } else { image.shared_pixels() }, lower))
}

/// Writes `levels`, one layer at a time. Level 0 is empty if it is not to be written.
fn make_layers(
    converter: impl RowConverter,
    image: &Image,
    recipe: &Recipe,
    levels: Vec<&mut [u8]>,
    progress: &Progress,
) -> Result<()> {
    let pyramid = recipe.chain.pyramid;
    let mut layers = Vec::from_iter((0..pyramid.layers).map(|_| Vec::new()));
    for mut level in levels {
        let layer_bytes = level.len() / layers.len();
        layers.iter_mut().for_each(|levels| levels.push(take(&mut level, layer_bytes)));
    }
    let resamplers = recipe.is_filtered().then(|| filtered::resamplers(recipe)).transpose()?;
    layers.into_par_iter().enumerate().try_for_each(|(layer, mut levels)| {
        let image = &image.layer(layer as u32, pyramid.base.y);
        let mut base = levels.remove(0);
        let mut carry = Vec::new();
        if let Some(resamplers) = &resamplers {
            return filtered::on_cpu(image, recipe, resamplers, levels, progress);
        }
        for (top, levels) in (0..).step_by(DEPTH as usize).zip(levels.chunks_mut(DEPTH as usize)) {
            let bottom = top + levels.len() as u32;
            carry = ReductionStage { converter, pyramid, image, carry: &carry, top, bottom }
                .run(mem::take(&mut base), levels)?;
        }
        Ok(())
    })
}

/// Converts the image to the chain's format, and writes it to `base`.
fn convert(converter: impl RowConverter, image: &Image, base: &mut [u8]) {
    let pitch = image.info().width as usize * converter.target_bytes() as usize;
    let run = |texel_bytes: u32| (rows::WIDTH * texel_bytes) as usize;
    base.par_chunks_mut(pitch).enumerate().for_each_init(Row::new, |row, (y, target)| {
        let sources = image.row(y as u32).chunks(run(converter.source_bytes()));
        for (source, target) in sources.zip(target.chunks_mut(run(converter.target_bytes()))) {
            converter.decode_row(source, row);
            converter.encode_row(row, 0, target);
        }
    });
}

/// One stage, which reduces level `top` down to level `bottom`. It reads `top` from the image or
/// from the carry.
#[derive(Clone, Copy)]
struct ReductionStage<'a, C> {
    converter: C,
    pyramid: Pyramid,
    image: &'a Image<'a>,
    carry: &'a [Texel],
    top: u32,
    bottom: u32,
}

/// The rows that one thread writes.
struct Band<'a> {
    /// The band's first row on the stage's last level.
    first: u32,
    /// The band's rows of level 0, or nothing if the stage does not write that level.
    base: &'a mut [u8],
    levels: Vec<&'a mut [u8]>,
    carry: &'a mut [Texel],
}

/// A tile's working state for one level.
struct TileLevel {
    /// The tile's columns and rows on this level.
    spans: [Span; 2],
    /// The tile's columns and rows on the level above.
    above: [Span; 2],
    /// The last three rows of the level above, halved horizontally. Row `y` is at index `y % 3`.
    halved: [Box<Row>; 3],
    /// The first row of the level above that has not been halved yet.
    next: u32,
}

impl<C: RowConverter> ReductionStage<'_, C> {
    /// Writes `levels`, and also level 0 unless `base` is empty. Returns the next carry.
    fn run(self, mut base: &mut [u8], levels: &mut [&mut [u8]]) -> Result<Vec<Texel>> {
        let size = self.pyramid.size(self.bottom);
        let carries = self.bottom + 1 < self.pyramid.levels;
        let carry_width = if carries { size.x as usize } else { 0 };
        let mut carry = zeroed(carry_width as u64 * u64::from(size.y))?;
        let height = (size.y * self.pyramid.layers / rayon::current_num_threads() as u32)
            .clamp(1, BAND_HEIGHT);
        let tile = UVec2::new(TILE_WIDTH, height);

        let base_pitch = if base.is_empty() { 0 } else { self.pitch(0) };
        let mut rest = &mut carry[..];
        let band = |first: u32| {
            let rows = |level| {
                self.pyramid.spans(level, self.bottom, UVec2::new(0, first), tile)[1].owned().len()
            };
            let parts = (self.top + 1..).zip(levels.iter_mut());
            let levels =
                parts.map(|(level, rest)| take(rest, rows(level) * self.pitch(level))).collect();
            let base = take(&mut base, rows(self.top) * base_pitch);
            Band { first, base, levels, carry: take(&mut rest, rows(self.bottom) * carry_width) }
        };
        let bands: Vec<_> = (0..size.y).step_by(height as usize).map(band).collect();
        bands.into_par_iter().for_each_init(
            || (Row::new(), Vec::from_iter((self.top..self.bottom).map(|_| TileLevel::new()))),
            |(row, states), mut band| {
                for x in (0..size.x).step_by(TILE_WIDTH as usize) {
                    self.reduce_tile(UVec2::new(x, band.first), tile, &mut band, states, row);
                }
            },
        );
        Ok(carry)
    }

    fn reduce_tile(
        self,
        corner: UVec2,
        tile: UVec2,
        band: &mut Band,
        states: &mut [TileLevel],
        row: &mut Row,
    ) {
        let spans = |level| self.pyramid.spans(level, self.bottom, corner, tile);
        for (above, state) in (self.top..).zip(states.iter_mut()) {
            state.spans = spans(above + 1);
            state.above = spans(above);
            state.next = state.above[1].start;
        }
        let [columns, rows] = spans(self.bottom);
        let width = self.pyramid.size(self.bottom).x as usize;
        for y in rows.owned() {
            self.make_row(y, band, states, row);
            if !band.carry.is_empty() {
                let start = (y - rows.start) as usize * width + columns.start as usize;
                row.copy_to(&mut band.carry[start..][..columns.count() as usize]);
            }
        }
    }

    /// Computes row `y` of the last level in `states` into `row`, and writes it out. Rows must be
    /// requested in order. Each recursively computes the rows that it needs from the level above.
    fn make_row(self, y: u32, band: &mut Band, states: &mut [TileLevel], row: &mut Row) {
        let level = self.top + states.len() as u32;
        let (state, states) = states.split_last_mut().expect("a stage has a level");
        let [horizontal, vertical] = self.pyramid.halvings(level);
        let columns = state.spans[0];
        let taps = vertical.taps(y);
        let is_even = !horizontal.is_odd() && !vertical.is_odd();
        if let Some(decode) = C::DECODE_SQUARES
            && level == 1
            && is_even
            && band.base.is_empty()
        {
            let source = |y| self.source_row(y, 2 * columns.start..2 * columns.end);
            decode(self.converter, source(2 * y), source(2 * y + 1), row);
            return self.write_row(level, y, state.spans, row, band.levels[0]);
        }
        while state.next <= taps[2] {
            if states.is_empty() {
                self.read_row(state.next, state.above[0], row);
                if !band.base.is_empty() {
                    self.write_row(0, state.next, state.above, row, band.base);
                }
            } else {
                self.make_row(state.next, band, states, row);
            }
            let halved = &mut state.halved[state.next as usize % 3];
            rows::halve_horizontally(
                self.converter,
                horizontal,
                state.above[0].start,
                columns,
                row,
                halved,
            );
            state.next += 1;
        }
        let taps = taps.map(|tap| &*state.halved[tap as usize % 3]);
        rows::halve_vertically(self.converter, vertical, y, columns.count() as usize, taps, row);
        self.write_row(level, y, state.spans, row, band.levels[states.len()]);
    }

    /// Encodes the part of row `y` that the tile owns into `target`, the band's rows of `level`.
    fn write_row(
        self,
        level: u32,
        y: u32,
        [columns, rows]: [Span; 2],
        row: &Row,
        target: &mut [u8],
    ) {
        if rows.owned().contains(&y) {
            let texel = self.converter.target_bytes() as usize;
            let start =
                (y - rows.start) as usize * self.pitch(level) + columns.start as usize * texel;
            self.converter.encode_row(
                row,
                level,
                &mut target[start..][..columns.owned().len() * texel],
            );
        }
    }

    fn read_row(self, y: u32, columns: Span, row: &mut Row) {
        if self.top == 0 {
            self.converter.decode_row(self.source_row(y, columns.start..columns.end), row);
        } else {
            let (start, end) = (columns.start as usize, columns.end as usize);
            row.copy_from(
                &self.carry[y as usize * self.pyramid.size(self.top).x as usize..][start..end],
            );
        }
    }

    fn source_row(&self, y: u32, columns: Range<u32>) -> &[u8] {
        let texel = self.converter.source_bytes() as usize;
        &self.image.row(y)[columns.start as usize * texel..columns.end as usize * texel]
    }

    fn pitch(self, level: u32) -> usize {
        self.pyramid.size(level).x as usize * self.converter.target_bytes() as usize
    }
}

impl TileLevel {
    fn new() -> Self {
        let none = Span { start: 0, owned_end: 0, end: 0 };
        Self {
            spans: [none; 2],
            above: [none; 2],
            halved: [Row::new(), Row::new(), Row::new()],
            next: 0,
        }
    }
}
