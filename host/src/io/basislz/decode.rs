//! Reads BasisLZ back to ETC1 blocks. Every function returns `None` for a damaged stream.
//!
//! The `basisu` crate is not used for this. It panics on some damaged Huffman tables, and reads
//! zeros past the end of a slice, so it would not notice one that is cut short.

use super::bits::BitReader;
use super::codebooks::{read_endpoints, read_selectors};
use super::etc1::{endpoint_bytes, selector_bytes};
use super::huffman::Lookup;
use super::predictors::{REPEAT, REPEAT_CHUNK_BITS};
use super::runs::MIN_RUN;
use super::selector_stream::{HISTORY_SIZE_BITS, LONG_RUN, RUN_CHUNK_BITS};

/// The global data of a file, with which any of its slices can be decoded.
pub struct Decoder {
    /// The first half of each endpoint's ETC1 block.
    endpoints: Vec<[u8; 4]>,
    /// The second half of each selector's.
    selectors: Vec<[u8; 4]>,
    predictor_code: Lookup,
    delta_code: Lookup,
    selector_code: Lookup,
    run_code: Lookup,
    history_size: usize,
}

impl Decoder {
    /// Takes the counts of endpoints and of selectors, and their sections followed by the tables.
    pub fn new(counts: [u16; 2], sections: [&[u8]; 3]) -> Option<Self> {
        let [mut endpoints, mut selectors, mut tables] = sections.map(BitReader::new);
        let endpoints = read_endpoints(&mut endpoints, counts[0])?;
        let selectors = read_selectors(&mut selectors, counts[1])?;
        Some(Self {
            endpoints: endpoints.into_iter().map(endpoint_bytes).collect(),
            selectors: selectors.into_iter().map(selector_bytes).collect(),
            predictor_code: Lookup::read(&mut tables)?,
            delta_code: Lookup::read(&mut tables)?,
            selector_code: Lookup::read(&mut tables)?,
            run_code: Lookup::read(&mut tables)?,
            history_size: tables.take(HISTORY_SIZE_BITS)? as usize,
        })
    }

    /// Calls `put` with each block of a slice, in rows. The sizes are in blocks.
    pub fn decode(
        &self,
        slice: &[u8],
        columns: usize,
        rows: usize,
        mut put: impl FnMut([u8; 8]),
    ) -> Option<()> {
        let reader = &mut BitReader::new(slice);
        let mut predictors = Predictors::default();
        let mut selectors =
            Selectors { history: vec![0; self.history_size], next: self.history_size / 2, run: 0 };
        // These grow as blocks are decoded, so a false width allocates nothing.
        let mut symbols = Vec::new();
        let mut row = Vec::<u16>::new();
        let mut above = Vec::<u16>::new();
        let mut endpoint = 0;
        for y in 0..rows {
            if y % 2 == 0 {
                symbols.clear();
            }
            for x in 0..columns {
                if (x | y) % 2 == 0 {
                    symbols.push(predictors.next(self, reader)?);
                }
                endpoint = match symbols[x / 2] >> (y % 2 * 4 + x % 2 * 2) & 3 {
                    0 => *row.last()?,
                    1 => *above.get(x)?,
                    2 => *above.get(x.checked_sub(1)?)?,
                    _ => {
                        let sum = usize::from(endpoint) + self.delta_code.take(reader)?;
                        sum.checked_sub(self.endpoints.len()).unwrap_or(sum).try_into().ok()?
                    }
                };
                row.push(endpoint);
                let [a, b, c, d] = *self.endpoints.get(usize::from(endpoint))?;
                let [e, f, g, h] = *self.selectors.get(selectors.next(self, reader)?)?;
                put([a, b, c, d, e, f, g, h]);
            }
            std::mem::swap(&mut row, &mut above);
            row.clear();
        }
        Some(())
    }
}

/// The state of a slice's predictor symbols.
#[derive(Default)]
struct Predictors {
    symbol: u8,
    repeats: u64,
}

impl Predictors {
    fn next(&mut self, decoder: &Decoder, reader: &mut BitReader) -> Option<u8> {
        if self.repeats == 0 {
            self.repeats = 1;
            match decoder.predictor_code.take(reader)? {
                REPEAT => self.repeats = reader.take_chunks(REPEAT_CHUNK_BITS)? + MIN_RUN as u64,
                symbol => self.symbol = symbol.try_into().ok()?,
            }
        }
        self.repeats -= 1;
        Some(self.symbol)
    }
}

/// The state of a slice's selectors.
struct Selectors {
    history: Vec<usize>,
    /// The slot that the next selector from the codebook goes in.
    next: usize,
    run: u64,
}

impl Selectors {
    #[inline]
    fn next(&mut self, decoder: &Decoder, reader: &mut BitReader) -> Option<usize> {
        let size = self.history.len();
        if self.run == 0 {
            let symbol = decoder.selector_code.take(reader)?;
            let Some(slot) = symbol.checked_sub(decoder.selectors.len()) else {
                if size > 0 {
                    self.history[self.next] = symbol;
                    self.next = if self.next + 1 == size { size / 2 } else { self.next + 1 };
                }
                return Some(symbol);
            };
            if slot != size {
                let index = *self.history.get(slot)?;
                self.history.swap(slot, slot / 2);
                return Some(index);
            }
            self.run = MIN_RUN as u64
                + match decoder.run_code.take(reader)? {
                    LONG_RUN => reader.take_chunks(RUN_CHUNK_BITS)?,
                    length => length as u64,
                };
        }
        self.run -= 1;
        self.history.first().copied()
    }
}
