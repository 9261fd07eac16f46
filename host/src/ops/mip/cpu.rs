//! Mip chains on the CPU.
//!
//! A stage makes a few levels at once, so that only its last is ever whole in floats: the *carry*,
//! from which the next stage starts. Threads take bands of rows, and cut them into tiles whose rows
//! stay in the cache on their way down the levels.

mod rows;

use std::sync::Arc;

use glam::UVec2;
use oxel_shared::convert::{General, MinMax, Normals, Rgba8};
use oxel_shared::mip::{Pyramid, Span};
use oxel_shared::srgb::TABLES;
use oxel_shared::storage::Sample;
use oxel_shared::texel::Texel;
use oxel_shared::transfer::Transfer;
use rayon::prelude::*;

use self::rows::{Row, RowCodec};
use super::{Recipe, filtered};
use crate::base::Result;
use crate::base::buffer::{take, zeroed};
use crate::types::{Chain, ChainInfo, Filter, Image};

/// How many levels a stage makes.
const DEPTH: u32 = 4;
/// A tile's width on the stage's last level.
const TILE_WIDTH: u32 = rows::WIDTH >> DEPTH;
/// A band's most rows on that level. Odd sides make bands overlap by one, so more is less work.
const BAND_HEIGHT: u32 = 16;

/// About how long [`make`] takes, in the current thread pool.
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

pub fn make(image: &Image, recipe: &Recipe) -> Result<Chain> {
    let (tables, weighting) = (&*TABLES, recipe.conversion.weighting);
    let plain = General(recipe.conversion);
    match recipe.conversion.unchanged_format() {
        _ if recipe.is_normals => make_with(Normals, image, recipe),
        _ if recipe.filter.is_extreme() => {
            make_with(MinMax { inner: plain, is_max: recipe.filter == Filter::Max }, image, recipe)
        }
        Some((Sample::U8, 4, Transfer::SRGB)) => {
            make_with(Rgba8::<_, true> { tables, weighting }, image, recipe)
        }
        Some((Sample::U8, 4, Transfer::LINEAR)) => {
            make_with(Rgba8::<_, false> { tables, weighting }, image, recipe)
        }
        _ => make_with(plain, image, recipe),
    }
}

fn make_with(codec: impl RowCodec, image: &Image, recipe: &Recipe) -> Result<Chain> {
    let (info, pyramid) = (recipe.chain, recipe.chain.pyramid);
    let base = if recipe.conversion.is_identity() {
        image.share()
    } else {
        Arc::new(convert(codec, image, &info)?)
    };
    let mut lower = zeroed(info.lower_bytes() as u64)?;
    let mut layers = Vec::from_iter((0..pyramid.layers).map(|_| Vec::new()));
    for level in info.split(&mut [], &mut lower).into_iter().skip(1) {
        let parts = level.chunks_mut(level.len() / layers.len());
        layers.iter_mut().zip(parts).for_each(|(levels, part)| levels.push(part));
    }
    let steps = recipe.is_filtered().then(|| filtered::steps(recipe)).transpose()?;
    layers.into_par_iter().enumerate().try_for_each(|(layer, mut levels)| {
        let (image, mut carry) = (&image.layer(layer as u32, pyramid.base.y), Vec::new());
        if let Some(steps) = &steps {
            return filtered::on_cpu(image, recipe, steps, levels);
        }
        for (top, levels) in (0..).step_by(DEPTH as usize).zip(levels.chunks_mut(DEPTH as usize)) {
            let bottom = top + levels.len() as u32;
            carry = Stage { codec, pyramid, image, carry: &carry, top, bottom }.run(levels)?;
        }
        Ok(())
    })?;
    Ok(Chain::new(info, base, lower))
}

/// Level 0, where it is not the image itself.
fn convert(codec: impl RowCodec, image: &Image, info: &ChainInfo) -> Result<Vec<u8>> {
    let level = info.level(0);
    let mut bytes = zeroed(level.bytes() as u64)?;
    let run = |texel_bytes: u32| (rows::WIDTH * texel_bytes) as usize;
    bytes.par_chunks_mut(level.pitch).enumerate().for_each_init(Row::new, |row, (y, target)| {
        let sources = image.row(y as u32).chunks(run(codec.source_bytes()));
        for (source, target) in sources.zip(target.chunks_mut(run(codec.target_bytes()))) {
            codec.decode_row(source, row);
            codec.encode_row(row, 0, target);
        }
    });
    Ok(bytes)
}

/// The way from level `top`, which is the image or the carry, down to level `bottom`.
#[derive(Clone, Copy)]
struct Stage<'a, C> {
    codec: C,
    pyramid: Pyramid,
    image: &'a Image<'a>,
    carry: &'a [Texel],
    top: u32,
    bottom: u32,
}

/// The rows that one thread writes.
struct Band<'a> {
    /// Its first row on the stage's last level.
    first: u32,
    levels: Vec<&'a mut [u8]>,
    carry: &'a mut [Texel],
}

/// What a tile keeps of one level.
struct Step {
    /// The tile's part of the level, and of the one above.
    spans: [Span; 2],
    above: Span,
    /// The last three rows of the level above, halved along x. Row y is at y % 3.
    halved: [Box<Row>; 3],
    /// The first row of the level above that has not been halved yet.
    next: u32,
}

impl<C: RowCodec> Stage<'_, C> {
    /// Writes `levels`, and returns the next carry.
    fn run(self, levels: &mut [&mut [u8]]) -> Result<Vec<Texel>> {
        let size = self.pyramid.size(self.bottom);
        let carries = self.bottom + 1 < self.pyramid.levels;
        let carry_width = if carries { size.x as usize } else { 0 };
        let mut carry = zeroed(carry_width as u64 * u64::from(size.y))?;
        let height = (size.y * self.pyramid.layers / rayon::current_num_threads() as u32)
            .clamp(1, BAND_HEIGHT);
        let tile = UVec2::new(TILE_WIDTH, height);

        let mut rest = &mut carry[..];
        let band = |first: u32| {
            let rows = |level| {
                self.pyramid.spans(level, self.bottom, UVec2::new(0, first), tile)[1].owned().len()
            };
            let parts = (self.top + 1..).zip(levels.iter_mut());
            let levels =
                parts.map(|(level, rest)| take(rest, rows(level) * self.pitch(level))).collect();
            Band { first, levels, carry: take(&mut rest, rows(self.bottom) * carry_width) }
        };
        let bands: Vec<_> = (0..size.y).step_by(height as usize).map(band).collect();
        bands.into_par_iter().for_each_init(
            || (Row::new(), Vec::from_iter((self.top..self.bottom).map(|_| Step::new()))),
            |(row, steps), mut band| {
                for x in (0..size.x).step_by(TILE_WIDTH as usize) {
                    self.reduce_tile(UVec2::new(x, band.first), tile, &mut band, steps, row);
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
        steps: &mut [Step],
        row: &mut Row,
    ) {
        let spans = |level| self.pyramid.spans(level, self.bottom, corner, tile);
        for (above, step) in (self.top..).zip(steps.iter_mut()) {
            let [columns, rows] = spans(above);
            (step.spans, step.above, step.next) = (spans(above + 1), columns, rows.start);
        }
        let ([columns, rows], width) =
            (spans(self.bottom), self.pyramid.size(self.bottom).x as usize);
        for y in rows.owned() {
            self.make_row(y, &mut band.levels, steps, row);
            if !band.carry.is_empty() {
                let start = (y - rows.start) as usize * width + columns.start as usize;
                row.copy_to(&mut band.carry[start..][..columns.count() as usize]);
            }
        }
    }

    /// Puts row `y` of the last of `steps` in `row`, and writes it out. Rows are made in order, and
    /// each pulls the rows that it needs from the level above.
    fn make_row(self, y: u32, levels: &mut [&mut [u8]], steps: &mut [Step], row: &mut Row) {
        let level = self.top + steps.len() as u32;
        let (step, steps) = steps.split_last_mut().expect("a stage has a level");
        let (target, levels) = levels.split_last_mut().expect("a stage has a level");
        let ([across, down], [columns, rows]) = (self.pyramid.halvings(level), step.spans);
        let taps = down.taps(y);
        while step.next <= taps[2] {
            if steps.is_empty() {
                self.read_row(step.next, step.above, row);
            } else {
                self.make_row(step.next, levels, steps, row);
            }
            let halved = &mut step.halved[step.next as usize % 3];
            rows::halve_across(self.codec, across, step.above.start, columns, row, halved);
            step.next += 1;
        }
        let taps = taps.map(|tap| &*step.halved[tap as usize % 3]);
        rows::halve_down(self.codec, down, y, columns.count() as usize, taps, row);

        if rows.owned().contains(&y) {
            let texel = self.codec.target_bytes() as usize;
            let start =
                (y - rows.start) as usize * self.pitch(level) + columns.start as usize * texel;
            self.codec.encode_row(
                row,
                level,
                &mut target[start..][..columns.owned().len() * texel],
            );
        }
    }

    fn read_row(self, y: u32, columns: Span, row: &mut Row) {
        let (start, end) = (columns.start as usize, columns.end as usize);
        if self.top == 0 {
            let texel = self.codec.source_bytes() as usize;
            self.codec.decode_row(&self.image.row(y)[start * texel..end * texel], row);
        } else {
            row.copy_from(
                &self.carry[y as usize * self.pyramid.size(self.top).x as usize..][start..end],
            );
        }
    }

    fn pitch(self, level: u32) -> usize {
        self.pyramid.size(level).x as usize * self.codec.target_bytes() as usize
    }
}

impl Step {
    fn new() -> Self {
        let none = Span { start: 0, owned_end: 0, end: 0 };
        Self {
            spans: [none; 2],
            above: none,
            halved: [Row::new(), Row::new(), Row::new()],
            next: 0,
        }
    }
}
