//! A column of tiles of 8-bit texels, a row at a time. Of any two, the greater word is the stronger.

use glam::UVec2;
use oxel_shared::bake::bleed::{Chain, Plane, TILE, strength};
use oxel_shared::storage::Sample;
use oxel_std::{Global, device, unroll};

use super::{BLED_TILES, Job};

/// The height of a column that is bled. From the fourth level down it lies over one texel, so only
/// a chain that ends on the third has more than one [deep](Words::deep) colour for it.
const ROWS: u32 = BLED_TILES * TILE;
const _: () = assert!(16_u32.is_multiple_of(ROWS));

/// One row of a tile.
type Row = [u32; 4];

/// A thread's column. With `WHOLE`, the plane is of whole tiles, whose rows are then aligned.
#[derive(Clone, Copy)]
pub struct Words<'a, const WHOLE: bool> {
    plane: &'a Plane,
    corner: UVec2,
    /// The plane's first texel, where it is read and where it is written.
    source: Global<u32>,
    target: Global<u32>,
}

/// Whether a chain has 8 bits, and planes whose texels a `u32` can number.
#[inline]
pub fn has_words(chain: Chain) -> bool {
    (chain.sample == Sample::U8) & (chain.pyramid.area(0) <= u32::MAX.into())
}

/// Whether a plane's [`Words`] can be `WHOLE`.
#[inline]
pub fn is_whole(plane: Plane) -> bool {
    (plane.size().x | plane.size().y).is_multiple_of(TILE)
}

#[inline]
fn is_clear(word: u32) -> bool {
    strength(Sample::U8, [word, 0, 0, 0]) == 0
}

#[inline]
fn first_visible(near: u32, far: u32) -> u32 {
    if is_clear(near) { far } else { near }
}

/// A row, and the strongest of each of its texels and the two beside that.
#[derive(Clone, Copy)]
struct Line {
    own: Row,
    across: Row,
}

impl<'a, const WHOLE: bool> Words<'a, WHOLE> {
    #[inline]
    pub fn new(job: &Job, plane: &'a Plane, corner: UVec2) -> Self {
        let (source, start) =
            (if plane.level == 0 { job.top } else { job.texels }, plane.offset(0, 0));
        Self {
            plane,
            corner,
            source: source.offset(start).cast(),
            target: job.texels.offset(start).cast(),
        }
    }

    /// The texel `x`, `y` of the plane that starts at `first`.
    #[inline]
    fn at(self, first: Global<u32>, x: u32, y: u32) -> Global<u32> {
        first.offset(y.wrapping_mul(self.plane.size().x).wrapping_add(x))
    }

    /// The row that is `down` from the corner, or what a sampler would read in its place.
    #[inline]
    fn row(self, down: u32) -> u32 {
        self.plane.row(self.corner.y, down + 1)
    }

    /// The same, for one that is within a tile.
    #[inline]
    fn inner_row(self, down: u32) -> u32 {
        if WHOLE { self.corner.y + down } else { self.row(down) }
    }

    /// The texel of row `y` that is `step` on from the one before the column.
    #[device]
    unsafe fn load_word(self, step: u32, y: u32) -> u32 {
        self.at(self.source, self.plane.column(self.corner.x, step), y).load()
    }

    #[device]
    unsafe fn load(self, y: u32) -> Row {
        let first = self.at(self.source, self.corner.x, y);
        if WHOLE {
            return first.vectors().load();
        }
        [first.load(), self.load_word(2, y), self.load_word(3, y), self.load_word(4, y)]
    }

    #[device]
    unsafe fn load_line(self, y: u32) -> Line {
        let own @ [a, b, c, d] = self.load(y);
        let (before, after) = (self.load_word(0, y), self.load_word(TILE + 1, y));
        let across = [before.max(a).max(b), a.max(b).max(c), b.max(c).max(d), c.max(d).max(after)];
        Line { own, across }
    }

    /// Whether the texel that far from the corner lies in the plane.
    #[inline]
    fn holds(self, right: u32, down: u32) -> bool {
        let (at, size) = (self.corner + UVec2::new(right, down), self.plane.size());
        WHOLE | at.cmplt(size).all()
    }

    /// Writes what lies in the plane of the row that is `down` from the corner.
    #[device]
    unsafe fn store_if(self, condition: bool, down: u32, words: Row) {
        let row = self.at(self.target, self.corner.x, self.corner.y + down);
        if WHOLE {
            return row.vectors().store_streaming_if(condition, words);
        }
        unroll!(for X in [0, 1, 2, 3] {
            row.offset(X).store_streaming_if(condition & self.holds(X as u32, down), words[X]);
        });
    }

    /// Replaces each word of the first tile.
    #[device]
    pub unsafe fn map_tile(self, word: impl Fn(u32) -> u32) {
        let row = |down| self.load(self.inner_row(down));
        let tile = [row(0), row(1), row(2), row(3)];
        unroll!(for Y in [0, 1, 2, 3] {
            let [a, b, c, d] = tile[Y];
            let row = [word(a), word(b), word(c), word(d)];
            let changes = (row[0] ^ a) | (row[1] ^ b) | (row[2] ^ c) | (row[3] ^ d) != 0;
            self.store_if(changes, Y as u32, row);
        });
    }

    /// [`Plane::bleed`] for each tile. It also writes what does not change, if that is not there
    /// yet, and gives `count` each alpha, which is 0 outside the plane.
    #[device]
    pub unsafe fn bleed(mut self, job: &Job, count: impl Fn(u32)) {
        let (plane, lower) = (self.plane, job.chain.pyramid.levels - 1 - self.plane.level);
        let mut above = self.load_line(plane.row(self.corner.y, 0)).across;
        let (mut here, mut deep) = (self.load_line(self.corner.y), 0);
        loop {
            if self.corner.y.is_multiple_of(ROWS) | (lower == 3) {
                deep = self.deep(job);
            }
            let near = if lower > 0 { self.load_under(job, plane.level + 2) } else { 0 };
            let (first, under) = (self, first_visible(near, deep));
            let inner = |down| first.load_line(first.inner_row(down));
            let last = |down| first.load_line(first.row(down));
            let mut step = |below: Line| {
                self.bleed_row(above, here, below.across, under);
                unroll!(for X in [0, 1, 2, 3] {
                    count(if self.holds(X as u32, 0) { here.own[X] >> 24 } else { 0 })
                });
                (above, here) = (here.across, below);
                self.corner.y += 1;
            };
            // Single words take more registers for their addresses.
            if WHOLE {
                let lines = [inner(1), inner(2), inner(3), last(4)];
                unroll!(for Y in [0, 1, 2, 3] {
                    step(lines[Y])
                });
            } else {
                let lines = [inner(1), last(2)];
                unroll!(for Y in [0, 1] {
                    step(lines[Y])
                });
            }
            if self.corner.y.is_multiple_of(ROWS) | (self.corner.y >= plane.size().y) {
                return;
            }
        }
    }

    /// Bleeds the row at the corner.
    #[device]
    unsafe fn bleed_row(self, above: Row, here: Line, below: Row, under: u32) {
        let (mut bled, [a, b, c, d]) = (here.own, here.own);
        unroll!(for X in [0, 1, 2, 3] {
            let best = first_visible(above[X].max(here.across[X]).max(below[X]), under);
            if is_clear(here.own[X]) & !is_clear(best) {
                bled[X] = best & 0xff_ffff;
            }
        });
        let copies = self.source.address() != self.target.address();
        self.store_if(copies | is_clear(a.min(b).min(c).min(d)), 0, bled);
    }

    /// The texel of `level`, or of the last, under the tile that the corner is in.
    #[device]
    unsafe fn load_under(self, job: &Job, level: u32) -> u32 {
        let (Self { plane, corner, .. }, pyramid) = (self, job.chain.pyramid);
        let level = level.min(pyramid.levels - 1);
        let (at, size) = (plane.place_on(level, corner / TILE * TILE), pyramid.size(level));
        let first = job.texels.offset(job.starts.offset(level).load_read_only()).cast::<u32>();
        let row = u64::from(plane.layer * size.y + at.y) * u64::from(size.x);
        first.offset(at.x).offset(row).load()
    }

    /// [`Plane::under`] after its first look, with two loads on their way at a time.
    #[device]
    unsafe fn deep(self, job: &Job) -> u32 {
        let (mut level, mut found) = (self.plane.level + 2, 0);
        while is_clear(found) & (level + 1 < job.chain.pyramid.levels) {
            let load = |level| self.load_under(job, level);
            (level, found) = (level + 4, first_visible(load(level + 2), load(level + 4)));
        }
        found
    }
}
