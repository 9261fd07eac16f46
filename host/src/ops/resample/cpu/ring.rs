//! The first pass: some lines side by side, filtered a group at a time.

use oxel_shared::resample::{BATCH, CHUNK};
use oxel_shared::texel::Texel;

use super::Source;
use super::rows::Reader;
use super::sums::{self, Down, Four, Square};
use crate::base::simd::prefetch;
use crate::ops::resample::taps::Taps;

/// The most that a ring holds. A wider window is decoded again for each group.
const RING_BYTES: usize = 4 << 20;
const CHUNK_POSITIONS: usize = (CHUNK * BATCH) as usize;

/// The latest positions of the lines, decoded. Position p is in slot p % slots.
pub struct Ring<'a> {
    source: Source<'a>,
    reader: Reader,
    taps: &'a Taps,
    /// The lines, as runs of the source's bytes: where each starts, and its length.
    runs: Vec<(usize, usize)>,
    gathered: Vec<u8>,
    slots: Vec<Four>,
    /// The [`Four`]s from one slot to the next.
    pitch: usize,
    /// The position in each slot.
    held: Vec<u32>,
    starts: Vec<usize>,
    sums: Vec<Square>,
    totals: Vec<Square>,
}

impl<'a> Ring<'a> {
    pub fn new(source: Source<'a>, taps: &'a Taps) -> Self {
        let (runs, gathered, slots, held, starts, sums, totals) = Default::default();
        Self {
            source,
            reader: Reader::new(source.decoder),
            taps,
            runs,
            gathered,
            slots,
            pitch: 0,
            held,
            starts,
            sums,
            totals,
        }
    }

    /// Turns to other lines.
    pub fn start(&mut self, lines: &[u32]) {
        let texel = self.source.decoder.storage.bytes() as usize;
        self.runs.clear();
        for start in lines.iter().map(|&line| line as usize * self.source.line_step) {
            match self.runs.last_mut() {
                Some((first, length)) if *first + *length == start => *length += texel,
                _ => self.runs.push((start, texel)),
            }
        }
        let fours = lines.len().div_ceil(4).next_multiple_of(2);
        // A pitch of twice an odd number spreads a line's positions over the sets of the cache.
        self.pitch = fours | 2;
        let room = (RING_BYTES / (self.pitch * size_of::<Four>())).max(CHUNK_POSITIONS);
        self.held.clear();
        self.held.resize(room.min(self.taps.widest as usize), u32::MAX);
        self.slots.resize(self.held.len() * self.pitch, Four::ZERO);
        self.sums.resize(fours, [Four::ZERO; 4]);
        self.totals.resize(if self.taps.long { fours } else { 0 }, [Four::ZERO; 4]);
    }

    /// A group's four outputs, for each line.
    pub fn filter(&mut self, group: u32) -> &[Four] {
        let (weights, long) = (self.taps.weights(group), self.taps.long);
        let length = if long { CHUNK_POSITIONS } else { self.held.len() };
        let mut position = self.taps.span(group..group + 1).start;
        let (mut slot, pieces) =
            (position as usize % self.held.len(), weights.len().div_ceil(length));
        for (number, weights) in weights.chunks(length).enumerate() {
            self.starts.clear();
            for _ in weights {
                if self.held[slot] != position {
                    self.decode(position, slot);
                }
                self.starts.push(slot * self.pitch);
                (position, slot) =
                    (position + 1, if slot + 1 < self.held.len() { slot + 1 } else { 0 });
            }
            let (first, last) = (number == 0, number + 1 == pieces);
            let Self { starts, slots, sums, totals, .. } = self;
            sums::run(Down { weights, starts, slots, first, last, sums, totals });
        }
        self.sums.as_flattened()
    }

    fn decode(&mut self, position: u32, slot: usize) {
        let Source { bytes, step, decoder, .. } = self.source;
        let at = |position: u32| &bytes[self.taps.texels[position as usize] as usize * step..];
        // The table of texels goes on for a batch past the last window.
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
        self.reader.decode(stored, &mut texels[..stored.len() / decoder.storage.bytes() as usize]);
        self.held[slot] = position;
    }
}
