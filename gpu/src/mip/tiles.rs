//! The first stage for sources whose width and height stay even for at least three levels.
//!
//! Each lane reduces 4×8 source texels to 1×2 in registers. Warp shuffles then make levels 3 and 4.
//! A lane prefetches the next batch of rows while it works on the current one.

use glam::UVec2;
use oxel_shared::convert::PixelConverter;
use oxel_shared::mip::schedule::{LANE_TILE, WARP_TILE};
use oxel_shared::storage::Raw;
use oxel_shared::texel::Texel;
use oxel_std::grid::warp_stride;
use oxel_std::warp::{FULL_MASK, WARP_SIZE, lane_id, warp_shuffle_xor};
use oxel_std::{device, unroll};

use super::launch::{MipLaunch, carry_texel, index_to_coords};

const LANES_PER_ROW: u32 = WARP_TILE.x / LANE_TILE.x;
/// The maximum number of bytes that a lane loads at a time, which fills 32 registers.
const BATCH_BYTES: u32 = 128;

/// A batch of a lane's rows. Only the first [`MipLaunch::batch_rows`] rows are used, and the
/// compiler removes the rest.
type RowBatch = [[Raw; LANE_TILE.x as usize]; LANE_TILE.y as usize];

impl<C: PixelConverter> MipLaunch<'_, C> {
    /// Runs the tile stage. Every thread calls `prepare` after issuing its first loads.
    #[device]
    pub(super) unsafe fn reduce_tiles(self, prepare: impl FnOnce()) {
        let mut corners =
            warp_stride(self.job.tiles.x * self.job.tiles.y).map(|tile| self.lane_corner(tile));
        let mut next = corners.next();
        let mut prefetched = self.load_batch(next.unwrap_or_default(), 0);
        prepare();
        while let Some(corner) = next {
            next = corners.next();
            // A lane beyond the image's edge has no texels, but must still take part in the
            // shuffles.
            let inside = corner.cmplt(self.job.stacked_size).all();
            let mut halved_rows = [Texel::ZERO; 4];
            unroll!(for BATCH in [0, 1, 2, 3] {
                let (first, end) = (BATCH * self.batch_rows(), (BATCH + 1) * self.batch_rows());
                let rows = prefetched;
                if end < LANE_TILE.y as usize {
                    prefetched = self.load_batch(corner, end as u32);
                } else if end == LANE_TILE.y as usize
                    && let Some(next) = next
                {
                    prefetched = self.load_batch(next, 0);
                }
                if inside {
                    unroll!(for Y in [0, 1, 2, 3] {
                        if (first..end).contains(&(2 * Y)) {
                            let pair = [rows[2 * Y - first], rows[2 * Y - first + 1]];
                            halved_rows[Y] =
                                self.reduce_rows(pair, corner / 2 + UVec2::Y * Y as u32);
                        }
                    });
                }
            });
            self.reduce_column(halved_rows, corner, inside);
        }
    }

    #[device]
    fn lane_corner(self, tile: u32) -> UVec2 {
        let lane = index_to_coords(lane_id(), LANES_PER_ROW);
        index_to_coords(tile, self.job.tiles.x) * WARP_TILE + lane * LANE_TILE
    }

    #[device]
    fn batch_rows(self) -> usize {
        (BATCH_BYTES / (LANE_TILE.x * self.converter.source_bytes())).min(LANE_TILE.y) as usize
    }

    #[device]
    unsafe fn load_batch(self, corner: UVec2, first_row: u32) -> RowBatch {
        let corner = corner.min(self.job.stacked_size - LANE_TILE);
        let first = self.source().at(corner.x, corner.y + first_row);
        let mut rows = RowBatch::default();
        unroll!(for ROW in [0, 1, 2, 3, 4, 5, 6, 7] {
            if ROW < self.batch_rows() {
                rows[ROW] = first.at(0, ROW as u32).load_four();
            }
        });
        rows
    }

    /// Writes the two texels of level 1 that start at `at`, and returns their average.
    #[device]
    unsafe fn reduce_rows(self, [upper, lower]: [[Raw; 4]; 2], at: UVec2) -> Texel {
        let converter = self.converter;
        let left = converter
            .pair(self.decode_pair(upper[0], upper[1]), self.decode_pair(lower[0], lower[1]));
        let right = converter
            .pair(self.decode_pair(upper[2], upper[3]), self.decode_pair(lower[2], lower[3]));
        let level = self.level(1, self.job.pyramid.base.x / 2);
        level.at(at.x, at.y).store_two(converter.encode(left, 1), converter.encode(right, 1));
        converter.pair(left, right)
    }

    #[device]
    fn decode_pair(self, a: Raw, b: Raw) -> Texel {
        self.converter.pair(self.converter.decode(a), self.converter.decode(b))
    }

    /// Writes levels 2 to 4. Even lanes write level 3 and some odd lanes write level 4, so one
    /// encode serves both levels.
    #[device]
    unsafe fn reduce_column(self, halved_rows: [Texel; 4], corner: UVec2, inside: bool) {
        let converter = self.converter;
        let job = self.job;
        let lane = lane_id();
        let upper = converter.pair(halved_rows[0], halved_rows[1]);
        let lower = converter.pair(halved_rows[2], halved_rows[3]);
        let third = converter.pair(self.pair_with(upper, 1), self.pair_with(lower, 1));
        let fourth = self.pair_with(self.pair_with(third, 2), LANES_PER_ROW);
        if !inside {
            return;
        }
        let second = self.level(2, job.pyramid.base.x / 4).at(corner.x / 4, corner.y / 4);
        second.store(converter.encode(upper, 2));
        second.at(0, 1).store(converter.encode(lower, 2));

        let (level, texel) = if lane.is_multiple_of(2) { (3, third) } else { (4, fourth) };
        if (level == 3) | ((job.depth == 4) & (lane % 4 == 1) & (lane < LANES_PER_ROW)) {
            let x = corner.x >> level;
            let y = corner.y >> level;
            let width = job.pyramid.base.x >> level;
            let surface = if level == 3 { self.level(3, width) } else { self.level(4, width) };
            surface.at(x, y).store(converter.encode(texel, level));
            if level == job.depth && level + 1 < job.pyramid.levels {
                carry_texel(self.buffers.carry, width, x, y).store(texel);
            }
        }
    }

    /// Averages `texel` with that of the lane whose index is this lane's XOR `lane_mask`.
    #[device]
    unsafe fn pair_with(self, texel: Texel, lane_mask: u32) -> Texel {
        self.converter.pair(
            texel,
            texel.map(|value| warp_shuffle_xor(FULL_MASK, value, lane_mask, WARP_SIZE).0),
        )
    }
}
