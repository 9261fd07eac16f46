//! The fast path for RGBA8, where a thread processes a column of tiles one row at a time.
//!
//! Each texel is one word. Alpha is the top byte, so `u32::max` picks the more opaque texel.

use core::mem::offset_of;

use glam::UVec2;
use oxel_shared::bake::bleed::{BleedChain, Subresource, TILE, opacity_key};
use oxel_shared::mip::schedule::TILE_DEPTH;
use oxel_shared::storage::Sample;
use oxel_shared::texel::Texel;
use oxel_std::int::dp4a;
use oxel_std::{Global, device, unroll};

use super::{COLUMN_TILES, CutoutJob};

/// The height of a thread's column.
///
/// From four levels down, one texel covers the whole column. So the column has a single [far
/// fallback](Rgba8Column::far_fallback) colour, unless the chain ends exactly three levels down.
const ROWS: u32 = COLUMN_TILES * TILE;
const _: () = assert!(16_u32.is_multiple_of(ROWS));

/// The side of the squares in [`CutoutJob::square_sums`].
const SQUARE: u32 = 1 << TILE_DEPTH;
const _: () = assert!(SQUARE == ROWS);

/// The bits of a texel that hold its colour.
const COLOR: u32 = 0xff_ffff;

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

/// A row of a tile, with the texels on either side.
#[derive(Clone, Copy)]
struct WideRow {
    texels: TileRow,
    left: u32,
    right: u32,
}

impl WideRow {
    /// Returns the most opaque of each texel and its left and right neighbours.
    #[inline]
    fn horizontal_max(self) -> TileRow {
        let Self { texels: [a, b, c, d], left, right } = self;
        [left.max(a).max(b), a.max(b).max(c), b.max(c).max(d), c.max(d).max(right)]
    }

    /// Returns the most opaque texel.
    #[inline]
    fn max(self) -> u32 {
        let [first, .., last] = self.horizontal_max();
        first.max(last)
    }
}

/// The colour for a transparent texel that has no visible neighbour.
///
/// If the search finds nothing, that is the texel's own colour. A product makes the choice, because
/// the unit that compares and selects is far busier than the multiplier.
#[derive(Clone, Copy)]
struct Fallback {
    own_weight: u32,
    color: u32,
}

impl Fallback {
    #[inline]
    fn new(word: u32) -> Self {
        let is_missing = is_transparent(word);
        // `dp4a` hides that the weight is 0 or 1, or LLVM would turn the product into a selection.
        Self { own_weight: dp4a(is_missing.into(), 1, 0), color: if is_missing { 0 } else { word } }
    }

    #[inline]
    fn for_texel(self, word: u32) -> u32 {
        word.wrapping_mul(self.own_weight) + self.color
    }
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

    /// Loads a row of the column, and the texels to its left and right.
    #[device]
    unsafe fn load_wide(self, y: u32) -> WideRow {
        WideRow {
            texels: self.load(y),
            left: self.load_word(0, y),
            right: self.load_word(TILE + 1, y),
        }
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

    /// Replaces each texel of the column with the result of calling `map` on it.
    #[device]
    pub unsafe fn map(mut self, map: impl Fn(u32) -> u32) {
        let end = self.subresource.size().y.min(self.corner.y + ROWS);
        while self.corner.y < end {
            let row = |dy| self.load(self.inner_row(dy));
            let tile = [row(0), row(1), row(2), row(3)];
            unroll!(for Y in [0, 1, 2, 3] {
                let [a, b, c, d] = tile[Y];
                let row = [map(a), map(b), map(c), map(d)];
                let changes = (row[0] ^ a) | (row[1] ^ b) | (row[2] ^ c) | (row[3] ^ d) != 0;
                self.store_if(changes, Y as u32, row);
            });
            self.corner.y += TILE;
        }
    }

    /// Does the work of [`Subresource::bleed`] for each tile of the column.
    ///
    /// If the source is a separate image, unchanged texels are copied too. `count` receives each
    /// texel, or 0 for one outside the subresource. It may miss transparent texels.
    #[device]
    pub unsafe fn bleed(mut self, job: &CutoutJob, count: impl Fn(u32)) {
        let subresource = self.subresource;
        let levels_left = job.chain.pyramid.levels - 1 - subresource.level;
        let above = self.load_wide(subresource.row(self.corner.y, 0));
        let current = self.load_wide(self.corner.y);
        let has_sums = WHOLE_TILES && (subresource.level == 0) & (job.square_sums.address() != 0);
        // These loads are used only after the search for a fallback, so that they overlap it.
        let ([left, middle, right], below) = match has_sums {
            true => (self.load_square_alphas(job), self.load_wide(self.row(ROWS))),
            false => ([1.0; 3], above),
        };
        let mut far = self.far_fallback(job);
        // A visible texel adds far more than 1 to a square's sum, and a transparent one far less.
        let is_empty = (left + middle + right < 1.0) & is_transparent(above.max().max(below.max()));
        if has_sums && is_empty & !is_transparent(far) {
            // Every texel gets the same colour, so there is no need to read them.
            return (0..ROWS).for_each(|dy| self.store_if(true, dy, [far & COLOR; 4]));
        }

        let mut above = above.horizontal_max();
        let mut beside = current.horizontal_max();
        let mut current = current.texels;
        loop {
            if levels_left == 3 {
                far = self.load_covering(job, subresource.level + 3);
            }
            let near =
                if levels_left > 0 { self.load_covering(job, subresource.level + 2) } else { 0 };
            let first = self;
            let inner = |dy| first.load_wide(first.inner_row(dy));
            let last = |dy| first.load_wide(first.row(dy));
            let fallback = Fallback::new(first_visible(near, far));
            let mut step = |next: WideRow| {
                let below = next.horizontal_max();
                self.bleed_row(current, [above, beside, below], fallback);
                unroll!(for X in [0, 1, 2, 3] {
                    count(if self.contains(X as u32, 0) { current[X] } else { 0 })
                });
                above = beside;
                beside = below;
                current = next.texels;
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

    /// Loads the sums of alpha for the squares of level 0 that hold the column and the texels to
    /// its left and right.
    #[device]
    unsafe fn load_square_alphas(self, job: &CutoutJob) -> [f32; 3] {
        let Self { subresource, corner, .. } = self;
        let size = subresource.size();
        let row = (subresource.layer * size.y + corner.y) / SQUARE;
        let sums = job.square_sums.offset(u64::from(row) * u64::from(size.x / SQUARE));
        let alpha = |step| {
            let sum = sums.offset(subresource.column(corner.x, step) / SQUARE);
            sum.cast::<u8>().offset(offset_of!(Texel, alpha)).cast().load_read_only()
        };
        [alpha(0), alpha(1), alpha(TILE + 1)]
    }

    /// Bleeds `texels`, the row at the corner. `maxima` are the horizontal maxima of that row and
    /// those on either side.
    #[device]
    unsafe fn bleed_row(self, texels: TileRow, maxima: [TileRow; 3], fallback: Fallback) {
        let [above, beside, below] = maxima;
        let mut bled = texels;
        unroll!(for X in [0, 1, 2, 3] {
            let neighbour = above[X].max(beside[X]).max(below[X]);
            let best = first_visible(neighbour, fallback.for_texel(texels[X]));
            bled[X] = first_visible(texels[X], best & COLOR);
        });
        let [a, b, c, d] = texels;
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
        let (mut near, mut far) = (0, 0);
        // Testing both results stops the assembler from making the second load wait for the first.
        while is_transparent(near | far) & (level + 1 < job.chain.pyramid.levels) {
            near = self.load_covering(job, level + 2);
            far = self.load_covering(job, level + 4);
            level += 4;
        }
        first_visible(near, far)
    }
}
