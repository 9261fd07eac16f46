//! The first pass, which filters several lines side by side, one group at a time.

use oxel_shared::resample::{BATCH, CHUNK};
use oxel_shared::texel::Texel;

use super::LineSource;
use super::rows::RowDecoder;
use super::sums::{self, QuadBlock, TexelQuad, VerticalPass};
use crate::base::simd::prefetch;
use crate::ops::resample::taps::Taps;

/// The maximum size of a ring buffer. A window that does not fit is decoded again for each group.
const RING_BYTES: usize = 4 << 20;
const CHUNK_POSITIONS: usize = (CHUNK * BATCH) as usize;

/// A ring buffer of the most recently decoded positions of the lines. Position `p` is in slot
/// `p % slot_count`.
pub struct Ring<'a> {
    source: LineSource<'a>,
    row_decoder: RowDecoder,
    taps: &'a Taps,
    /// The lines, as contiguous runs of source bytes. Each entry is a start and a length.
    runs: Vec<(usize, usize)>,
    gathered: Vec<u8>,
    slots: Vec<TexelQuad>,
    /// The distance between consecutive slots, in [`TexelQuad`]s.
    pitch: usize,
    /// The position that each slot currently holds.
    slot_positions: Vec<u32>,
    starts: Vec<usize>,
    sums: Vec<QuadBlock>,
    totals: Vec<QuadBlock>,
}

impl<'a> Ring<'a> {
    pub fn new(source: LineSource<'a>, taps: &'a Taps) -> Self {
        let (runs, gathered, slots, slot_positions, starts, sums, totals) = Default::default();
        Self {
            source,
            row_decoder: RowDecoder::new(source.decoder),
            taps,
            runs,
            gathered,
            slots,
            pitch: 0,
            slot_positions,
            starts,
            sums,
            totals,
        }
    }

    /// Empties the buffer and switches to `lines`.
    pub fn start(&mut self, lines: &[u32]) {
        let texel = self.source.decoder.storage.bytes() as usize;
        self.runs.clear();
        for start in lines.iter().map(|&line| line as usize * self.source.line_step) {
            match self.runs.last_mut() {
                Some((first, length)) if *first + *length == start => *length += texel,
                _ => self.runs.push((start, texel)),
            }
        }
        let quads = lines.len().div_ceil(4).next_multiple_of(2);
        // A pitch of twice an odd number spreads a line's positions over the cache sets.
        self.pitch = quads | 2;
        let room = (RING_BYTES / (self.pitch * size_of::<TexelQuad>())).max(CHUNK_POSITIONS);
        self.slot_positions.clear();
        self.slot_positions.resize(room.min(self.taps.max_window as usize), u32::MAX);
        self.slots.resize(self.slot_positions.len() * self.pitch, TexelQuad::ZERO);
        self.sums.resize(quads, [TexelQuad::ZERO; 4]);
        self.totals.resize(if self.taps.is_long { quads } else { 0 }, [TexelQuad::ZERO; 4]);
    }

    /// Filters `group`, and returns its four outputs for each line.
    pub fn filter(&mut self, group: u32) -> &[TexelQuad] {
        let weights = self.taps.weights(group);
        let is_long = self.taps.is_long;
        let length = if is_long { CHUNK_POSITIONS } else { self.slot_positions.len() };
        let mut position = self.taps.span(group..group + 1).start;
        let mut slot = position as usize % self.slot_positions.len();
        let pieces = weights.len().div_ceil(length);
        for (number, weights) in weights.chunks(length).enumerate() {
            self.starts.clear();
            for _ in weights {
                if self.slot_positions[slot] != position {
                    self.decode(position, slot);
                }
                self.starts.push(slot * self.pitch);
                (position, slot) =
                    (position + 1, if slot + 1 < self.slot_positions.len() { slot + 1 } else { 0 });
            }
            let first = number == 0;
            let last = number + 1 == pieces;
            let Self { starts, slots, sums, totals, .. } = self;
            sums::run(VerticalPass { weights, starts, slots, first, last, sums, totals });
        }
        self.sums.as_flattened()
    }

    fn decode(&mut self, position: u32, slot: usize) {
        let LineSource { bytes, step, decoder, .. } = self.source;
        let at = |position: u32| &bytes[self.taps.texels[position as usize] as usize * step..];
        // The texel table extends one batch past the last window, so `position + 2` is in range.
        for &(start, length) in &self.runs {
            prefetch(&at(position + 2)[start..][..length]);
        }
        let bytes = at(position);
        let run = |&(start, length): &(usize, usize)| &bytes[start..][..length];
        let stored = if let [only] = &self.runs[..] {
            run(only)
        } else {
            self.gathered.clear();
            self.runs.iter().for_each(|part| self.gathered.extend_from_slice(run(part)));
            &self.gathered
        };
        let texels: &mut [Texel] = bytemuck::cast_slice_mut(&mut self.slots[slot * self.pitch..]);
        self.row_decoder
            .decode(stored, &mut texels[..stored.len() / decoder.storage.bytes() as usize]);
        self.slot_positions[slot] = position;
    }
}
