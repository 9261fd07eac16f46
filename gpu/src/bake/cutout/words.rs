//! A tile of 8-bit texels, in registers. Of any two, the greater word is the stronger.

use glam::UVec2;
use oxel_shared::bake::bleed::{Plane, TILE, strength};
use oxel_shared::storage::Sample;
use oxel_std::{Global, device, unroll};

use super::Job;

pub type Tile = [[u32; 4]; 4];

/// A thread's tile.
#[derive(Clone, Copy)]
pub struct Words {
    plane: Plane,
    corner: UVec2,
    /// The plane's first texel, where it is read and where it is written.
    source: Global<u32>,
    target: Global<u32>,
}

#[inline]
fn is_clear(word: u32) -> bool {
    strength(Sample::U8, [word, 0, 0, 0]) == 0
}

#[inline]
fn has_clear([a, b, c, d]: [u32; 4]) -> bool {
    is_clear(a.min(b).min(c.min(d)))
}

impl Words {
    #[inline]
    pub fn new(job: &Job, plane: Plane, corner: UVec2) -> Self {
        let (source, start) =
            (if plane.level == 0 { job.top } else { job.texels }, plane.offset(0, 0));
        Self {
            plane,
            corner,
            source: source.offset(start).cast(),
            target: job.texels.offset(start).cast(),
        }
    }

    #[inline]
    pub fn is_inside(self) -> bool {
        self.corner.cmplt(self.plane.size()).all()
    }

    /// Whether every tile's rows are whole and aligned.
    #[inline]
    fn has_vectors(self) -> bool {
        self.plane.size().x.is_multiple_of(TILE)
    }

    /// The row `step` on from the one above the tile.
    #[inline]
    fn row(self, step: u32) -> Global<u32> {
        self.source
            .offset(u64::from(self.plane.row(self.corner.y, step)) * u64::from(self.plane.size().x))
    }

    /// The tile's part of `row`, or what a sampler would read in its place.
    #[device]
    unsafe fn load_row(self, row: Global<u32>) -> [u32; 4] {
        if self.has_vectors() {
            return row.offset(self.corner.x).vectors().load();
        }
        let word = |step| row.offset(self.plane.column(self.corner.x, step)).load();
        [word(1), word(2), word(3), word(4)]
    }

    #[device]
    pub unsafe fn load(self) -> Tile {
        [
            self.load_row(self.row(1)),
            self.load_row(self.row(2)),
            self.load_row(self.row(3)),
            self.load_row(self.row(4)),
        ]
    }

    /// Writes what lies in the plane of one of the tile's rows.
    #[device]
    pub unsafe fn store_row(self, row: u32, words: [u32; 4]) {
        let (UVec2 { x, y }, size) = (self.corner + UVec2::Y * row, self.plane.size());
        let row = self.target.offset(u64::from(y) * u64::from(size.x) + u64::from(x));
        if self.has_vectors() {
            row.vectors().store_streaming_if(y < size.y, words);
        } else {
            unroll!(for X in [0, 1, 2, 3] {
                row.offset(X)
                    .store_streaming_if((y < size.y) & (x + (X as u32) < size.x), words[X]);
            });
        }
    }

    #[device]
    pub fn clear_outside(self, tile: &mut Tile) {
        let inside = self.plane.size() - self.corner;
        if inside.cmplt(UVec2::splat(TILE)).any() {
            unroll!(for Y in [0, 1, 2, 3] {
                unroll!(for X in [0, 1, 2, 3] {
                    tile[Y][X] = if UVec2::new(X as u32, Y as u32).cmplt(inside).all() {
                        tile[Y][X]
                    } else {
                        0
                    };
                });
            });
        }
    }

    /// [`Plane::bleed`]. It also writes what does not change, if that is not there yet.
    #[device]
    pub unsafe fn bleed(self, job: &Job, tile: &mut Tile) {
        let changes =
            has_clear(tile[0]) | has_clear(tile[1]) | has_clear(tile[2]) | has_clear(tile[3]);
        if changes {
            let [left, right] =
                [self.plane.column(self.corner.x, 0), self.plane.column(self.corner.x, TILE + 1)];
            let mut across = [[0; 4]; 6];
            unroll!(for STEP in [0, 1, 2, 3, 4, 5] {
                let row = self.row(STEP as u32);
                let [a, b, c, d] =
                    if matches!(STEP, 0 | 5) { self.load_row(row) } else { tile[(STEP + 3) % 4] };
                let (before, after) = (row.offset(left).load(), row.offset(right).load());
                across[STEP] =
                    [a.max(b).max(before), a.max(b).max(c), c.max(d).max(b), c.max(d).max(after)];
            });
            let under = self.under(job);
            unroll!(for Y in [0, 1, 2, 3] {
                unroll!(for X in [0, 1, 2, 3] {
                    let (own, best) =
                        (tile[Y][X], across[Y][X].max(across[Y + 1][X]).max(across[Y + 2][X]));
                    let far = if is_clear(under) { own } else { under };
                    let color = if is_clear(best) { far } else { best } & 0xff_ffff;
                    tile[Y][X] = if is_clear(own) { color } else { own };
                });
            });
        }
        if changes | (self.source.address() != self.target.address()) {
            unroll!(for Y in [0, 1, 2, 3] {
                self.store_row(Y as u32, tile[Y])
            });
        }
    }

    /// [`Plane::under`], with three loads on their way at a time.
    #[device]
    unsafe fn under(self, job: &Job) -> u32 {
        let (Self { plane, corner, .. }, last) = (self, job.chain.pyramid.levels - 1);
        let load = |level: u32| {
            let level = level.min(last);
            let (at, size) = (plane.place_on(level, corner), job.chain.pyramid.size(level));
            let first = job.texels.offset(job.starts.offset(level).load_read_only()).cast::<u32>();
            first
                .offset(
                    u64::from(plane.layer * size.y + at.y) * u64::from(size.x) + u64::from(at.x),
                )
                .load()
        };
        let (mut level, mut found) = (plane.level, 0);
        while is_clear(found) & (level < last) {
            let (near, middle, far) = (load(level + 2), load(level + 4), load(level + 6));
            let beyond = if is_clear(middle) { far } else { middle };
            (level, found) = (level + 6, if is_clear(near) { beyond } else { near });
        }
        found
    }
}
