//! The first stage where sides are even for at least three levels.
//!
//! A lane takes 4×8 source texels to 1×2 in its registers. Shuffles then make levels 3 and 4. While
//! it works on one batch of rows, the next is on its way from memory.

use glam::UVec2;
use oxel_shared::codec::Codec;
use oxel_shared::mip::schedule::{LANE_TILE, WARP_TILE};
use oxel_shared::storage::Raw;
use oxel_shared::texel::Texel;
use oxel_std::grid::warp_stride;
use oxel_std::warp::{FULL_MASK, WARP_SIZE, lane_id, warp_shuffle_xor};
use oxel_std::{device, unroll};

use super::work::{Work, carried, place};

const LANES_ACROSS: u32 = WARP_TILE.x / LANE_TILE.x;
/// The most that a lane loads at a time: 32 registers.
const BATCH_BYTES: u32 = 128;

/// A batch of a lane's rows. Only the first [`Work::batch_rows`] exist once it is compiled.
type Batch = [[Raw; LANE_TILE.x as usize]; LANE_TILE.y as usize];

impl<C: Codec> Work<'_, C> {
    /// Calls `prepare`, on all threads, when the first loads have left.
    #[device]
    pub(super) unsafe fn reduce_tiles(self, prepare: impl FnOnce()) {
        let mut corners =
            warp_stride(self.job.tiles.x * self.job.tiles.y).map(|tile| self.lane_corner(tile));
        let mut next = corners.next();
        let mut ahead = self.load_batch(next.unwrap_or_default(), 0);
        prepare();
        while let Some(corner) = next {
            next = corners.next();
            // A lane past the edge has no texels, but must join the shuffles.
            let inside = corner.cmplt(self.job.stacked).all();
            let mut halves = [Texel::ZERO; 4];
            unroll!(for BATCH in [0, 1, 2, 3] {
                let (first, past) = (BATCH * self.batch_rows(), (BATCH + 1) * self.batch_rows());
                let rows = ahead;
                if past < LANE_TILE.y as usize {
                    ahead = self.load_batch(corner, past as u32);
                } else if past == LANE_TILE.y as usize
                    && let Some(next) = next
                {
                    ahead = self.load_batch(next, 0);
                }
                if inside {
                    unroll!(for Y in [0, 1, 2, 3] {
                        if (first..past).contains(&(2 * Y)) {
                            let pair = [rows[2 * Y - first], rows[2 * Y - first + 1]];
                            halves[Y] = self.reduce_rows(pair, corner / 2 + UVec2::Y * Y as u32);
                        }
                    });
                }
            });
            self.reduce_column(halves, corner, inside);
        }
    }

    #[device]
    fn lane_corner(self, tile: u32) -> UVec2 {
        let lane = place(lane_id(), LANES_ACROSS);
        place(tile, self.job.tiles.x) * WARP_TILE + lane * LANE_TILE
    }

    #[device]
    fn batch_rows(self) -> usize {
        (BATCH_BYTES / (LANE_TILE.x * self.codec.source_bytes())).min(LANE_TILE.y) as usize
    }

    #[device]
    unsafe fn load_batch(self, corner: UVec2, first_row: u32) -> Batch {
        let corner = corner.min(self.job.stacked - LANE_TILE);
        let first = self.source().at(corner.x, corner.y + first_row);
        let mut rows = Batch::default();
        unroll!(for ROW in [0, 1, 2, 3, 4, 5, 6, 7] {
            if ROW < self.batch_rows() {
                rows[ROW] = first.at(0, ROW as u32).load_four();
            }
        });
        rows
    }

    /// Writes the two texels of level 1 from `at` on, and returns them halved along x.
    #[device]
    unsafe fn reduce_rows(self, [upper, lower]: [[Raw; 4]; 2], at: UVec2) -> Texel {
        let codec = self.codec;
        let left =
            codec.pair(self.decode_pair(upper[0], upper[1]), self.decode_pair(lower[0], lower[1]));
        let right =
            codec.pair(self.decode_pair(upper[2], upper[3]), self.decode_pair(lower[2], lower[3]));
        let level = self.level(1, self.job.pyramid.base.x / 2);
        level.at(at.x, at.y).store_two(codec.encode(left, 1), codec.encode(right, 1));
        codec.pair(left, right)
    }

    #[device]
    fn decode_pair(self, a: Raw, b: Raw) -> Texel {
        self.codec.pair(self.codec.decode(a), self.codec.decode(b))
    }

    /// Writes levels 2 to 4. Even lanes take level 3 and some odd ones level 4, in one encode.
    #[device]
    unsafe fn reduce_column(self, halves: [Texel; 4], corner: UVec2, inside: bool) {
        let (codec, job, lane) = (self.codec, self.job, lane_id());
        let (upper, lower) = (codec.pair(halves[0], halves[1]), codec.pair(halves[2], halves[3]));
        let third = codec.pair(self.pair_with(upper, 1), self.pair_with(lower, 1));
        let fourth = self.pair_with(self.pair_with(third, 2), LANES_ACROSS);
        if !inside {
            return;
        }
        let second = self.level(2, job.pyramid.base.x / 4).at(corner.x / 4, corner.y / 4);
        second.store(codec.encode(upper, 2));
        second.at(0, 1).store(codec.encode(lower, 2));

        let (level, texel) = if lane % 2 == 0 { (3, third) } else { (4, fourth) };
        if (level == 3) | ((job.depth == 4) & (lane % 4 == 1) & (lane < LANES_ACROSS)) {
            let (x, y, width) = (corner.x >> level, corner.y >> level, job.pyramid.base.x >> level);
            let surface = if level == 3 { self.level(3, width) } else { self.level(4, width) };
            surface.at(x, y).store(codec.encode(texel, level));
            if level == job.depth && level + 1 < job.pyramid.levels {
                carried(self.buffers.carry, width, x, y).store(texel);
            }
        }
    }

    #[device]
    unsafe fn pair_with(self, texel: Texel, flip: u32) -> Texel {
        self.codec
            .pair(texel, texel.map(|value| warp_shuffle_xor(FULL_MASK, value, flip, WARP_SIZE).0))
    }
}
