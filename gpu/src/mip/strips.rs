//! The strip stage, which makes two levels of any size from the source or from a large carry.
//!
//! Each warp walks down a strip. A lane holds four columns of the input level, two of the first
//! output level and one of the second. It gets each third tap from the lane to its right. The row
//! that two vertically adjacent outputs share stays in registers, so only the strip's edges are
//! read twice. An even size also has a third tap, with zero weight, which keeps the loop free of
//! branches.

use oxel_shared::convert::PixelConverter;
use oxel_shared::mip::schedule::{STRIP_WIDTH, StripStage};
use oxel_shared::storage::Raw;
use oxel_shared::texel::Texel;
use oxel_std::grid::warp_stride;
use oxel_std::warp::{FULL_MASK, WARP_SIZE, lane_id, warp_shuffle_down};
use oxel_std::{Global, device, unroll};

use super::launch::carry_texel;
use crate::surface::Surface;

/// One thread's view of a strip stage.
#[derive(Clone, Copy)]
pub(super) struct StripReducer<'a, C> {
    pub converter: C,
    pub strips: &'a StripStage,
    /// The input level.
    pub source: Surface,
    pub chain: Global<u8>,
    pub carry: Global<Texel>,
    /// The number of levels in the chain.
    pub levels: u32,
    /// The layer of the current strip.
    pub layer: u32,
    /// Whether the texels are so wide that there are only enough registers to prefetch one row
    /// during encoding, instead of two.
    pub is_register_limited: bool,
}

/// The second and third vertical taps of a row of the first output level: two input rows of four
/// columns.
type RowTaps = [[Raw; 4]; 2];

/// A lane's state as it walks down the first output level.
struct LaneState {
    /// The lane's column on the second output level.
    x2: u32,
    /// The left of the lane's two columns on the first output level.
    x1: i32,
    /// The next row to compute.
    y1: i32,
    /// The last row to compute.
    last: i32,
    /// The lane writes only the rows before this one.
    owned_end: u32,
    /// The next row's first vertical tap, already halved along x.
    shared_row: [Texel; 2],
    /// The next row's other two taps, whose loads may still be in flight.
    taps: RowTaps,
}

impl<C: PixelConverter> StripReducer<'_, C> {
    #[device]
    pub(super) unsafe fn run(self, layers: u32) {
        let StripStage { count, height, halvings, .. } = *self.strips;
        for strip in warp_stride(count.x * count.y * layers) {
            let x = strip % count.x * STRIP_WIDTH + lane_id();
            let strip_row = strip / count.x;
            let layer = strip_row / count.y;
            let top = strip_row % count.y * height;
            Self { layer, ..self }.reduce_strip(x, top, (top + height).min(halvings[1][1].to));
        }
    }

    /// Makes the rows `top..bottom` of column `x2` of the second output level, and the texels of
    /// the first output level that they cover.
    #[device]
    unsafe fn reduce_strip(self, x2: u32, top: u32, bottom: u32) {
        let converter = self.converter;
        let level = self.strips.top + 2;
        let [[_, vertical_1], [horizontal, vertical]] = self.strips.halvings;
        let x1 = horizontal.first_tap(x2 as i32);
        let (y1, last) = (vertical.first_tap(top as i32), vertical.first_tap(bottom as i32));
        // The next strip writes the overlap, unless this strip is the last.
        let owns_column = (lane_id() < STRIP_WIDTH) | (x2 == horizontal.to);
        let owned_end = if bottom == vertical.to { vertical_1.to } else { last as u32 };
        let owned_end = if owns_column { owned_end } else { 0 };
        let writes = (level < self.levels) & (lane_id() < STRIP_WIDTH) & (x2 < horizontal.to);

        let load = self.loader(x1);
        let y = vertical_1.first_tap(y1);
        let first_row = load(y);
        let taps = [load(y + 1), load(y + 2)];
        let shared_row = self.halve_row(x1, first_row);
        let mut state = LaneState { x2, x1, y1, last, owned_end, shared_row, taps };
        let mut upper = self.step(&mut state);
        for y2 in top..bottom {
            let taps = [upper, self.step(&mut state), self.step(&mut state)];
            let texel = vertical.reduce(converter, y2 as i32, taps);
            upper = taps[2];
            let row = self.layer * vertical.to + y2;
            self.level(1).at(x2, row).store_if(writes, converter.encode(texel, level));
            if writes & (level + 1 < self.levels) {
                carry_texel(self.carry, horizontal.to, x2, row).store(texel);
            }
        }
    }

    /// Writes the next row of the first output level, and returns that row halved along x.
    #[device]
    unsafe fn step(self, state: &mut LaneState) -> Texel {
        let converter = self.converter;
        let [[horizontal, vertical], [horizontal_2, _]] = self.strips.halvings;
        let LaneState { x1, y1, taps, .. } = *state;
        let (middle, lower) = (self.halve_row(x1, taps[0]), self.halve_row(x1, taps[1]));
        let next = vertical.first_tap(state.last.min(y1 + 1));
        let load = self.loader(x1);
        state.taps[0] = load(next + 1);
        if !self.is_register_limited {
            state.taps[1] = load(next + 2);
        }
        let mut texels = [Texel::ZERO; 2];
        unroll!(for I in [0, 1] {
            texels[I] = vertical.reduce(converter, y1, [state.shared_row[I], middle[I], lower[I]]);
            // A coordinate of −1 wraps to a huge `u32`, so the bounds check below rejects it too.
            let (x, y) = ((x1 + I as i32) as u32, y1 as u32);
            let encoded = converter.encode(texels[I], self.strips.top + 1);
            self.level(0)
                .at(x, y.wrapping_add(self.layer * vertical.to))
                .store_if((x < horizontal.to) & (y < state.owned_end), encoded);
        });
        if self.is_register_limited {
            state.taps[1] = load(next + 2);
        }
        state.y1 = y1 + 1;
        state.shared_row = lower;
        horizontal_2.reduce(
            converter,
            state.x2 as i32,
            [texels[0], texels[1], from_right(texels[0])],
        )
    }

    /// Returns a function that loads the lane's four texels from a row of the input level: those
    /// that output texels `x1` and `x1 + 1` cover.
    #[device]
    unsafe fn loader(self, x1: i32) -> impl Fn(i32) -> [Raw; 4] {
        let [horizontal, vertical] = self.strips.halvings[0];
        let Self { source, layer, .. } = self;
        move |y| {
            let row = source.at(0, layer * vertical.from + vertical.clamp(y));
            let x = horizontal.first_tap(x1);
            let load = |step: i32| row.at(horizontal.clamp(x + step), 0).load();
            [load(0), load(1), load(2), load(3)]
        }
    }

    #[device]
    unsafe fn halve_row(self, x1: i32, [a, b, c, d]: [Raw; 4]) -> [Texel; 2] {
        let converter = self.converter;
        let horizontal = self.strips.halvings[0][0];
        let [a, b, c, d] =
            [converter.decode(a), converter.decode(b), converter.decode(c), converter.decode(d)];
        [
            horizontal.reduce(converter, x1, [a, b, c]),
            horizontal.reduce(converter, x1 + 1, [c, d, from_right(a)]),
        ]
    }

    /// Returns the first output level for `index` 0, and the second for 1.
    #[device]
    fn level(self, index: usize) -> Surface {
        let start = self.chain.offset(self.strips.offsets[index]);
        let width = self.strips.halvings[index][0].to;
        Surface::packed(start, width, self.converter.target_bytes())
    }
}

/// Returns the `texel` of the next lane to the right.
#[device]
unsafe fn from_right(texel: Texel) -> Texel {
    texel.map(|value| warp_shuffle_down(FULL_MASK, value, 1, WARP_SIZE).0)
}
