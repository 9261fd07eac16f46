//! Writes each slice's bits, in which the symbols for endpoints and selectors are interleaved.

use std::ops::Range;

use rayon::prelude::*;

use super::bits::BitWriter;
use super::distinct::Grid;
use super::positions;
use super::predictors::{DELTA, PredictorStream, REPEAT, REPEAT_CHUNK_BITS, delta};
use super::runs::{IN_RUN, stored_length};
use super::selector_stream::{LONG_RUN, RUN_CHUNK_BITS, SelectorStream};

pub struct Writer<'a> {
    predictors: &'a PredictorStream,
    selectors: &'a SelectorStream,
    /// The symbol of each selector token, now that the codebook is in its final order.
    selector_symbols: Vec<u16>,
}

impl<'a> Writer<'a> {
    pub fn new(
        predictors: &'a PredictorStream,
        selectors: &'a SelectorStream,
        selector_order: &[u16],
    ) -> Self {
        let mut selector_symbols = positions(selector_order);
        selector_symbols.extend(selector_order.len() as u16..selectors.code.lengths().len() as u16);
        Self { predictors, selectors, selector_symbols }
    }

    pub fn write(&self, slice: usize, endpoints: &Grid) -> Vec<u8> {
        let bands = endpoints.bands().map(|rows| self.write_band(slice, endpoints, rows));
        let mut whole = BitWriter::default();
        Vec::from_par_iter(bands).iter().for_each(|band| whole.append(band));
        whole.into_bytes()
    }

    fn write_band(&self, slice: usize, endpoints: &Grid, rows: Range<usize>) -> BitWriter {
        let Self { predictors, selectors, selector_symbols } = self;
        let symbols = &predictors.symbols[slice][..];
        let group_tokens = &predictors.tokens[slice][..];
        let selector_tokens = &selectors.tokens[slice][..];
        let Grid { indices, columns } = endpoints;
        let entries = predictors.delta_code.lengths().len();
        let mut writer = BitWriter::default();
        let mut previous = (rows.start * columns).checked_sub(1).map_or(0, |last| indices[last]);
        for y in rows {
            for x in 0..*columns {
                let group = y / 2 * columns.div_ceil(2) + x / 2;
                if (x | y) & 1 == 0 && group_tokens[group] != IN_RUN {
                    predictors.code.put(group_tokens[group].into(), &mut writer);
                    if usize::from(group_tokens[group]) == REPEAT {
                        writer.put_chunks(stored_length(&group_tokens[group..]), REPEAT_CHUNK_BITS);
                    }
                }
                let block = y * columns + x;
                if symbols[group] >> (y % 2 * 4 + x % 2 * 2) & 3 == DELTA {
                    predictors
                        .delta_code
                        .put(delta(previous, indices[block], entries), &mut writer);
                }
                previous = indices[block];

                let token = usize::from(selector_tokens[block]);
                if let Some(&symbol) = selector_symbols.get(token) {
                    selectors.code.put(symbol.into(), &mut writer);
                    if token == selector_symbols.len() - 1 {
                        let length = stored_length(&selector_tokens[block..]);
                        selectors.run_code.put(LONG_RUN.min(length as usize), &mut writer);
                        if length as usize >= LONG_RUN {
                            writer.put_chunks(length, RUN_CHUNK_BITS);
                        }
                    }
                }
            }
        }
        writer
    }
}
