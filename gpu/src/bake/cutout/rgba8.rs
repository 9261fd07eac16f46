//! The fast path for RGBA8, where a thread processes a column of tiles one row at a time.
//!
//! Each texel is one word. Alpha is the top byte, so `u32::max` picks the more opaque texel.

use glam::UVec2;
use oxel_shared::bake::bleed::{BleedChain, Subresource, TILE, opacity_key};
use oxel_shared::storage::Sample;
use oxel_std::{Global, device, unroll};

use super::{BLEED_TILES, CutoutJob};

/// The height of a thread's column when bleeding.
///
/// From four levels down, one texel covers the whole column. So the column has a single [far
/// fallback](Rgba8Column::far_fallback) colour, unless the chain ends exactly three levels down.
const ROWS: u32 = BLEED_TILES * TILE;
const _: () = assert!(16_u32.is_multiple_of(ROWS));

/// One row of a tile.
type TileRow = [u32; 4];

/// A thread's column of tiles. `WHOLE_TILES` means that the subresource's sides are multiples of
/// the tile size, so each row of a tile is aligned for a vector access.
#[derive(Clone, Copy)]
pub struct Rgba8Column<'a, const WHOLE_TILES: bool> {
    subresource: &'a Subresource,
    corner: UVec2,
    /// The first texel of the subresource, in the buffer that is read and in the one that is
    /// written.
    source: Global<u32>,
    target: Global<u32>,
}

/// Returns whether a chain can use the RGBA8 fast path: it has 8-bit channels, and a `u32` can
/// index the texels of each subresource.
#[inline]
pub fn has_rgba8_path(chain: BleedChain) -> bool {
    (chain.sample == Sample::U8) & (chain.pyramid.area(0) <= u32::MAX.into())
}

/// Returns whether a subresource's width and height are multiples of the tile size.
#[inline]
pub fn has_whole_tiles(subresource: Subresource) -> bool {
    (subresource.size().x | subresource.size().y).is_multiple_of(TILE)
}

#[inline]
fn is_transparent(word: u32) -> bool {
    opacity_key(Sample::U8, [word, 0, 0, 0]) == 0
}

#[inline]
fn first_visible(near: u32, far: u32) -> u32 {
    if is_transparent(near) { far } else { near }
}

/// A row of a tile, with the most opaque of each texel and its left and right neighbours.
#[derive(Clone, Copy)]
struct RowWithMax {
    texels: TileRow,
    horizontal_max: TileRow,
}

impl<'a, const WHOLE_TILES: bool> Rgba8Column<'a, WHOLE_TILES> {
    #[inline]
    pub fn new(job: &CutoutJob, subresource: &'a Subresource, corner: UVec2) -> Self {
        let source = if subresource.level == 0 { job.base_level } else { job.texels };
        let start = subresource.offset(0, 0);
        Self {
            subresource,
            corner,
            source: source.offset(start).cast(),
            target: job.texels.offset(start).cast(),
        }
    }

    /// Returns the address of texel (`x`, `y`) in the subresource that starts at `first`.
    #[inline]
    fn at(self, first: Global<u32>, x: u32, y: u32) -> Global<u32> {
        first.offset(y.wrapping_mul(self.subresource.size().x).wrapping_add(x))
    }

    /// Returns the row `dy` below the corner, wrapped or clamped as a sampler would.
    #[inline]
    fn row(self, dy: u32) -> u32 {
        self.subresource.row(self.corner.y, dy + 1)
    }

    /// Returns [`Self::row`] for a row inside the current tile, which needs no wrapping if tiles
    /// are whole.
    #[inline]
    fn inner_row(self, dy: u32) -> u32 {
        if WHOLE_TILES { self.corner.y + dy } else { self.row(dy) }
    }

    /// Loads the texel of row `y` at column `corner.x + step - 1`, wrapped or clamped.
    #[device]
    unsafe fn load_word(self, step: u32, y: u32) -> u32 {
        self.at(self.source, self.subresource.column(self.corner.x, step), y).load_racing()
    }

    #[device]
    unsafe fn load(self, y: u32) -> TileRow {
        let first = self.at(self.source, self.corner.x, y);
        if WHOLE_TILES {
            return first.vectors().load_racing();
        }
        [first.load_racing(), self.load_word(2, y), self.load_word(3, y), self.load_word(4, y)]
    }

    #[device]
    unsafe fn load_with_max(self, y: u32) -> RowWithMax {
        let texels @ [a, b, c, d] = self.load(y);
        let (left, right) = (self.load_word(0, y), self.load_word(TILE + 1, y));
        let horizontal_max =
            [left.max(a).max(b), a.max(b).max(c), b.max(c).max(d), c.max(d).max(right)];
        RowWithMax { texels, horizontal_max }
    }

    /// Returns whether the texel at offset (`dx`, `dy`) from the corner is inside the subresource.
    #[inline]
    fn contains(self, dx: u32, dy: u32) -> bool {
        let at = self.corner + UVec2::new(dx, dy);
        let size = self.subresource.size();
        WHOLE_TILES | at.cmplt(size).all()
    }

    /// If `condition` is true, writes the row `dy` below the corner, skipping texels outside the
    /// subresource.
    #[device]
    unsafe fn store_if(self, condition: bool, dy: u32, words: TileRow) {
        let row = self.at(self.target, self.corner.x, self.corner.y + dy);
        if WHOLE_TILES {
            return row.vectors().store_streaming_if(condition, words);
        }
        unroll!(for X in [0, 1, 2, 3] {
            row.offset(X).store_streaming_if(condition & self.contains(X as u32, dy), words[X]);
        });
    }

    /// Replaces each texel of the column's first tile with the result of calling `map` on it.
    #[device]
    pub unsafe fn map_tile(self, map: impl Fn(u32) -> u32) {
        let row = |dy| self.load(self.inner_row(dy));
        let tile = [row(0), row(1), row(2), row(3)];
        unroll!(for Y in [0, 1, 2, 3] {
            let [a, b, c, d] = tile[Y];
            let row = [map(a), map(b), map(c), map(d)];
            let changes = (row[0] ^ a) | (row[1] ^ b) | (row[2] ^ c) | (row[3] ^ d) != 0;
            self.store_if(changes, Y as u32, row);
        });
    }

    /// Does the work of [`Subresource::bleed`] for each tile of the column.
    ///
    /// If the source is a separate image, unchanged texels are copied too. `count` receives the
    /// alpha of each texel, or 0 for a texel outside the subresource.
    #[device]
    pub unsafe fn bleed(mut self, job: &CutoutJob, count: impl Fn(u32)) {
        let subresource = self.subresource;
        let levels_left = job.chain.pyramid.levels - 1 - self.subresource.level;
        let mut above = self.load_with_max(subresource.row(self.corner.y, 0)).horizontal_max;
        let mut current = self.load_with_max(self.corner.y);
        let mut far = 0;
        loop {
            if self.corner.y.is_multiple_of(ROWS) | (levels_left == 3) {
                far = self.far_fallback(job);
            }
            let near =
                if levels_left > 0 { self.load_covering(job, subresource.level + 2) } else { 0 };
            let first = self;
            let fallback = first_visible(near, far);
            let inner = |dy| first.load_with_max(first.inner_row(dy));
            let last = |dy| first.load_with_max(first.row(dy));
            let mut step = |below: RowWithMax| {
                self.bleed_row(above, current, below.horizontal_max, fallback);
                unroll!(for X in [0, 1, 2, 3] {
                    count(if self.contains(X as u32, 0) { current.texels[X] >> 24 } else { 0 })
                });
                above = current.horizontal_max;
                current = below;
                self.corner.y += 1;
            };
            // Without vector loads the addresses take more registers, so load fewer rows at a time.
            if WHOLE_TILES {
                let rows = [inner(1), inner(2), inner(3), last(4)];
                unroll!(for Y in [0, 1, 2, 3] {
                    step(rows[Y])
                });
            } else {
                let rows = [inner(1), last(2)];
                unroll!(for Y in [0, 1] {
                    step(rows[Y])
                });
            }
            if self.corner.y.is_multiple_of(ROWS) | (self.corner.y >= subresource.size().y) {
                return;
            }
        }
    }

    /// Bleeds the row at the corner.
    #[device]
    unsafe fn bleed_row(self, above: TileRow, current: RowWithMax, below: TileRow, fallback: u32) {
        let mut bled = current.texels;
        let [a, b, c, d] = current.texels;
        unroll!(for X in [0, 1, 2, 3] {
            let best =
                first_visible(above[X].max(current.horizontal_max[X]).max(below[X]), fallback);
            if is_transparent(current.texels[X]) & !is_transparent(best) {
                bled[X] = best & 0xff_ffff;
            }
        });
        let copies = self.source.address() != self.target.address();
        self.store_if(copies | is_transparent(a.min(b).min(c).min(d)), 0, bled);
    }

    /// Loads the texel of `level` that covers the tile containing the corner. `level` is clamped to
    /// the last level.
    #[device]
    unsafe fn load_covering(self, job: &CutoutJob, level: u32) -> u32 {
        let Self { subresource, corner, .. } = self;
        let pyramid = job.chain.pyramid;
        let level = level.min(pyramid.levels - 1);
        let at = subresource.coords_on(level, corner / TILE * TILE);
        let size = pyramid.size(level);
        let first =
            job.texels.offset(job.level_offsets.offset(level).load_read_only()).cast::<u32>();
        let row = u64::from(subresource.layer * size.y + at.y) * u64::from(size.x);
        first.offset(at.x).offset(row).load_racing()
    }

    /// Continues the search of [`Subresource::find_fallback`] after the first level that it checks,
    /// with two loads in flight at a time.
    #[device]
    unsafe fn far_fallback(self, job: &CutoutJob) -> u32 {
        let mut level = self.subresource.level + 2;
        let mut found = 0;
        while is_transparent(found) & (level + 1 < job.chain.pyramid.levels) {
            let load = |level| self.load_covering(job, level);
            (level, found) = (level + 4, first_visible(load(level + 2), load(level + 4)));
        }
        found
    }
}
