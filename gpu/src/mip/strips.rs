//! Two levels of any size, from the source or from a large carry.
//!
//! A warp walks down a strip. A lane has four columns of the top level, two of the first below it
//! and one of the second, and takes each third tap from the lane to its right. The row that two
//! texels share stays in registers, so only the strip's edges are read twice. An even side has a
//! third tap too, of no weight, which keeps the loop free of branches.

use oxel_shared::codec::Codec;
use oxel_shared::mip::schedule::{STRIP_WIDTH, Strips};
use oxel_shared::storage::Raw;
use oxel_shared::texel::Texel;
use oxel_std::grid::warp_stride;
use oxel_std::warp::{FULL_MASK, WARP_SIZE, lane_id, warp_shuffle_down};
use oxel_std::{Global, device, unroll};

use super::work::carried;
use crate::surface::Surface;

/// A stage of strips, as each thread sees it.
#[derive(Clone, Copy)]
pub(super) struct Sweep<'a, C> {
    pub codec: C,
    pub strips: &'a Strips,
    /// The top level.
    pub source: Surface,
    pub chain: Global<u8>,
    pub carry: Global<Texel>,
    /// How many levels the chain has.
    pub levels: u32,
    /// The layer of the strip at hand.
    pub layer: u32,
    /// Whether texels are so wide that only one row of them has registers to wait in while it
    /// encodes.
    pub is_crowded: bool,
}

/// The second and third taps of a row of the first level: four columns of two rows.
type Taps = [[Raw; 4]; 2];

/// A lane on its way down the first level.
struct Walk {
    /// Its column of the second level, and the left one of its two on the first.
    x2: u32,
    x1: i32,
    /// The next row, and the last one.
    y1: i32,
    last: i32,
    /// It writes the rows before this one.
    owned_end: u32,
    /// The next row's first tap, halved along x.
    shared_row: [Texel; 2],
    /// Its other taps, which may still be on their way from memory.
    taps: Taps,
}

impl<C: Codec> Sweep<'_, C> {
    #[device]
    pub(super) unsafe fn run(self, layers: u32) {
        let Strips { count, height, halvings, .. } = *self.strips;
        for strip in warp_stride(count.x * count.y * layers) {
            let (x, band) = (strip % count.x * STRIP_WIDTH + lane_id(), strip / count.x);
            let (layer, top) = (band / count.y, band % count.y * height);
            Self { layer, ..self }.reduce_strip(x, top, (top + height).min(halvings[1][1].to));
        }
    }

    /// Makes the rows `top..bottom` of column `x2` of the second level, and what lies above them.
    #[device]
    unsafe fn reduce_strip(self, x2: u32, top: u32, bottom: u32) {
        let (codec, level) = (self.codec, self.strips.top + 2);
        let [[_, down_1], [across, down]] = self.strips.halvings;
        let x1 = across.first_tap(x2 as i32);
        let (y1, last) = (down.first_tap(top as i32), down.first_tap(bottom as i32));
        // The overlap is the next strip's to write, unless there is none.
        let owns_column = (lane_id() < STRIP_WIDTH) | (x2 == across.to);
        let owned_end = if bottom == down.to { down_1.to } else { last as u32 };
        let owned_end = if owns_column { owned_end } else { 0 };
        let writes = (level < self.levels) & (lane_id() < STRIP_WIDTH) & (x2 < across.to);

        let (load, y) = (self.loader(x1), down_1.first_tap(y1));
        let (opening, taps) = (load(y), [load(y + 1), load(y + 2)]);
        let shared_row = self.halve_row(x1, opening);
        let mut walk = Walk { x2, x1, y1, last, owned_end, shared_row, taps };
        let mut upper = self.step(&mut walk);
        for y2 in top..bottom {
            let taps = [upper, self.step(&mut walk), self.step(&mut walk)];
            let texel = down.reduce(codec, y2 as i32, taps);
            upper = taps[2];
            let row = self.layer * down.to + y2;
            self.level(1).at(x2, row).store_if(writes, codec.encode(texel, level));
            if writes & (level + 1 < self.levels) {
                carried(self.carry, across.to, x2, row).store(texel);
            }
        }
    }

    /// Writes the next row of the first level, and returns it halved along x.
    #[device]
    unsafe fn step(self, walk: &mut Walk) -> Texel {
        let (codec, [[across, down], [across_2, _]]) = (self.codec, self.strips.halvings);
        let Walk { x1, y1, taps, .. } = *walk;
        let (middle, lower) = (self.halve_row(x1, taps[0]), self.halve_row(x1, taps[1]));
        let next = down.first_tap(walk.last.min(y1 + 1));
        let load = self.loader(x1);
        walk.taps[0] = load(next + 1);
        if !self.is_crowded {
            walk.taps[1] = load(next + 2);
        }
        let mut texels = [Texel::ZERO; 2];
        unroll!(for I in [0, 1] {
            texels[I] = down.reduce(codec, y1, [walk.shared_row[I], middle[I], lower[I]]);
            // What lies before the first texel wraps round to past the last.
            let (x, y) = ((x1 + I as i32) as u32, y1 as u32);
            let encoded = codec.encode(texels[I], self.strips.top + 1);
            self.level(0)
                .at(x, y.wrapping_add(self.layer * down.to))
                .store_if((x < across.to) & (y < walk.owned_end), encoded);
        });
        if self.is_crowded {
            walk.taps[1] = load(next + 2);
        }
        (walk.y1, walk.shared_row) = (y1 + 1, lower);
        across_2.reduce(codec, walk.x2 as i32, [texels[0], texels[1], from_right(texels[0])])
    }

    /// Gives the lane's four texels of a row of the top level, above texels `x1` and `x1 + 1`.
    #[device]
    unsafe fn loader(self, x1: i32) -> impl Fn(i32) -> [Raw; 4] {
        let ([across, down], Self { source, layer, .. }) = (self.strips.halvings[0], self);
        move |y| {
            let (row, x) = (source.at(0, layer * down.from + down.clamp(y)), across.first_tap(x1));
            let load = |step: i32| row.at(across.clamp(x + step), 0).load();
            [load(0), load(1), load(2), load(3)]
        }
    }

    #[device]
    unsafe fn halve_row(self, x1: i32, [a, b, c, d]: [Raw; 4]) -> [Texel; 2] {
        let (codec, across) = (self.codec, self.strips.halvings[0][0]);
        let [a, b, c, d] = [codec.decode(a), codec.decode(b), codec.decode(c), codec.decode(d)];
        [across.reduce(codec, x1, [a, b, c]), across.reduce(codec, x1 + 1, [c, d, from_right(a)])]
    }

    /// The first or the second level.
    #[device]
    fn level(self, index: usize) -> Surface {
        let (start, width) =
            (self.chain.offset(self.strips.offsets[index]), self.strips.halvings[index][0].to);
        Surface::packed(start, width, self.codec.target_bytes())
    }
}

#[device]
unsafe fn from_right(texel: Texel) -> Texel {
    texel.map(|value| warp_shuffle_down(FULL_MASK, value, 1, WARP_SIZE).0)
}
