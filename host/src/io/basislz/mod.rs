//! BasisLZ, the lossless supercompression of ETC1S blocks in KTX2.
//!
//! A block is an endpoint (a colour and an intensity table) and a selector (16 indices). The
//! distinct ones of all slices form two codebooks, and each slice is a Huffman-coded stream of
//! references to them. Only integers are used, and no result depends on how work is scheduled.

mod bits;
mod codebooks;
mod decode;
mod distinct;
mod endpoint_order;
mod entropy;
mod etc1;
mod huffman;
mod predictors;
mod runs;
mod selector_order;
mod selector_stream;
mod slices;
#[cfg(test)]
mod tests;

use std::fmt;

use rayon::prelude::*;

use self::bits::BitWriter;
pub use self::decode::Decoder;
use self::distinct::Distinct;
use self::predictors::PredictorStream;
use self::selector_stream::{HISTORY_SIZE_BITS, SelectorStream};

/// The most entries of a codebook. One Huffman table holds the selectors, at least one slot of
/// their history, and a symbol for runs.
pub const MAX_ENTRIES: usize = huffman::MAX_SYMBOLS - 2;

/// The ETC1 blocks of one image's colour or alpha, in rows.
#[derive(Clone, Copy)]
pub struct Slice<'a> {
    /// Starts at the first block.
    pub bytes: &'a [u8],
    /// The bytes from one block to the next: 8, or 16 where two slices are interleaved.
    pub stride: usize,
    /// The width in blocks.
    pub columns: usize,
    /// The height in blocks.
    pub rows: usize,
}

/// The sections of KTX2's global data, and the bytes of each slice.
pub struct Encoded {
    pub endpoint_count: u16,
    pub selector_count: u16,
    pub endpoints: Vec<u8>,
    pub selectors: Vec<u8>,
    pub tables: Vec<u8>,
    pub slices: Vec<Vec<u8>>,
}

/// Why BasisLZ cannot hold some blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unfit {
    NotEtc1s,
    TooManyEndpoints,
    TooManySelectors,
}

impl fmt::Display for Unfit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entries = match self {
            Self::NotEtc1s => {
                return formatter
                    .write_str("a block is not ETC1S, which has one colour and one table a block");
            }
            Self::TooManyEndpoints => "endpoints",
            Self::TooManySelectors => "selectors",
        };
        write!(
            formatter,
            "the blocks have more than the {MAX_ENTRIES} {entries} that BasisLZ holds"
        )
    }
}

/// Compresses slices that share their codebooks. There must be at least one, and none may be empty.
pub fn encode(slices: &[Slice]) -> Result<Encoded, Unfit> {
    let (endpoints, selectors) =
        rayon::join(|| Distinct::endpoints(slices), || Distinct::selectors(slices));
    let (mut endpoints, selectors) = (endpoints?, selectors?);

    let code_endpoints = || {
        let pairs = predictors::unpredicted_pairs(&endpoints.grids);
        endpoints.reorder(&endpoint_order::find(&endpoints.entries, &pairs));
        let (codebook, stream) = rayon::join(
            || codebooks::write_endpoints(&endpoints.entries),
            || PredictorStream::new(&endpoints.grids, endpoints.entries.len()),
        );
        (codebook, stream)
    };
    let code_selectors = || {
        let (order, mut stream) = rayon::join(
            || selector_order::find(&selectors.entries),
            || SelectorStream::new(selectors.grids, selectors.entries.len()),
        );
        let entries = Vec::from_iter(order.iter().map(|&old| selectors.entries[usize::from(old)]));
        stream.code = stream.code.reordered(&order);
        (codebooks::write_selectors(&entries), stream, order)
    };
    let ((endpoint_bytes, predictors), (selector_bytes, selectors, order)) =
        rayon::join(code_endpoints, code_selectors);

    let mut tables = BitWriter::default();
    for code in [&predictors.code, &predictors.delta_code, &selectors.code, &selectors.run_code] {
        code.write_table(&mut tables);
    }
    tables.put(selectors.history_size as u32, HISTORY_SIZE_BITS);

    let writer = slices::Writer::new(&predictors, &selectors, &order);
    let slices = endpoints.grids.par_iter().enumerate();
    Ok(Encoded {
        endpoint_count: endpoints.entries.len() as u16,
        selector_count: order.len() as u16,
        endpoints: endpoint_bytes,
        selectors: selector_bytes,
        tables: tables.into_bytes(),
        slices: slices.map(|(number, grid)| writer.write(number, grid)).collect(),
    })
}

/// Returns the position of each entry in `order`.
fn positions(order: &[u16]) -> Vec<u16> {
    let mut positions = vec![0; order.len()];
    for (position, &entry) in order.iter().enumerate() {
        positions[usize::from(entry)] = position as u16;
    }
    positions
}

/// Returns how often each of `symbols` symbols occurs, given a function that counts one item's.
fn histogram<T: Send>(
    items: impl ParallelIterator<Item = T>,
    symbols: usize,
    count: impl Fn(T, &mut [u64]) + Sync,
) -> Vec<u64> {
    let counted = items.fold(
        || vec![0; symbols],
        |mut counts, item| {
            count(item, &mut counts);
            counts
        },
    );
    let add = |mut sums: Vec<u64>, counts: Vec<u64>| {
        sums.iter_mut().zip(counts).for_each(|(sum, count)| *sum += count);
        sums
    };
    counted.reduce_with(add).unwrap_or_else(|| vec![0; symbols])
}
