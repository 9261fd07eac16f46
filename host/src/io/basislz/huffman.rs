//! Canonical Huffman codes of limited length, and how their tables are stored.

use super::bits::{BitReader, BitWriter};
use super::entropy::optimal_lengths;

pub const MAX_SYMBOLS: usize = (1 << 14) - 1;
pub const MAX_LENGTH: u8 = 16;

/// A table's code lengths are themselves coded, with an alphabet of the 17 lengths and four runs.
/// This is the order in which that code's lengths are stored.
const LENGTH_SYMBOL_ORDER: [usize; 21] =
    [17, 18, 19, 20, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15, 16];

/// A symbol for a run of equal code lengths. `extra_bits` follow, with the count less `min`.
#[derive(Clone, Copy)]
struct Run {
    symbol: usize,
    min: usize,
    extra_bits: u32,
}

const ZERO_RUNS: [Run; 2] =
    [Run { symbol: 17, min: 3, extra_bits: 3 }, Run { symbol: 18, min: 11, extra_bits: 7 }];
/// These repeat the length before them.
const REPEATS: [Run; 2] =
    [Run { symbol: 19, min: 3, extra_bits: 2 }, Run { symbol: 20, min: 7, extra_bits: 7 }];

pub struct Code {
    /// 0 for an unused symbol.
    lengths: Vec<u8>,
    /// Bit-reversed, as they are written.
    words: Vec<u16>,
}

impl Code {
    /// Returns an optimal code for symbols that occur `counts` times.
    pub fn new(counts: &[u64]) -> Self {
        Self::with_lengths(optimal_lengths(counts, MAX_LENGTH))
    }

    fn with_lengths(lengths: Vec<u8>) -> Self {
        let mut next = [0_u32; MAX_LENGTH as usize + 2];
        lengths.iter().filter(|&&bits| bits > 0).for_each(|&bits| next[usize::from(bits) + 1] += 1);
        for length in 1..next.len() {
            next[length] = (next[length] + next[length - 1]) << 1;
        }
        let word = |&length: &u8| {
            let word = next[usize::from(length)];
            next[usize::from(length)] += 1;
            (word.reverse_bits() >> 16 >> (16 - length)) as u16
        };
        Self { words: lengths.iter().map(word).collect(), lengths }
    }

    /// Returns the code whose first symbols have the lengths of this one's symbols `order`.
    pub fn reordered(&self, order: &[u16]) -> Self {
        let moved = order.iter().map(|&old| self.lengths[usize::from(old)]);
        Self::with_lengths(moved.chain(self.lengths[order.len()..].iter().copied()).collect())
    }

    pub fn lengths(&self) -> &[u8] {
        &self.lengths
    }

    /// Returns the bits of `symbol`, or an estimate of what it would take if it is unused.
    #[inline]
    pub fn cost(&self, symbol: usize) -> u32 {
        match self.lengths[symbol] {
            0 => MAX_LENGTH.into(),
            length => length.into(),
        }
    }

    /// Returns the bits that symbols with these counts take, with the table.
    pub fn total_bits(&self, counts: &[u64]) -> u64 {
        let mut table = BitWriter::default();
        self.write_table(&mut table);
        table.bits() + self.symbol_bits(counts)
    }

    pub fn symbol_bits(&self, counts: &[u64]) -> u64 {
        counts.iter().zip(&self.lengths).map(|(count, &length)| count * u64::from(length)).sum()
    }

    #[inline]
    pub fn put(&self, symbol: usize, writer: &mut BitWriter) {
        writer.put(self.words[symbol].into(), self.lengths[symbol].into());
    }

    pub fn write_table(&self, writer: &mut BitWriter) {
        let used = self.lengths.iter().rposition(|&length| length > 0).map_or(0, |last| last + 1);
        let lengths = &self.lengths[..used];
        // Which runs pay depends on the code, which depends on the runs, so iterate.
        let mut code = Self::with_lengths(vec![3; LENGTH_SYMBOL_ORDER.len()]);
        let mut tokens = Vec::new();
        for _ in 0..2 {
            tokens = length_tokens(lengths, &code);
            let mut counts = [0; LENGTH_SYMBOL_ORDER.len()];
            tokens.iter().for_each(|(run, _)| counts[run.symbol] += 1);
            code = Self::with_lengths(optimal_lengths(&counts, 7));
        }
        let stored = LENGTH_SYMBOL_ORDER.map(|symbol| code.lengths[symbol]);
        let stored = &stored[..=stored.iter().rposition(|&length| length > 0).unwrap_or(0)];
        writer.put(used as u32, 14);
        writer.put(stored.len() as u32, 5);
        stored.iter().for_each(|&length| writer.put(length.into(), 3));
        for (run, count) in tokens {
            code.put(run.symbol, writer);
            writer.put((count - run.min) as u32, run.extra_bits);
        }
    }
}

/// A code for reading: the symbol and its length for each value of the next bits.
pub struct Lookup(Vec<(u16, u8)>);

impl Lookup {
    /// Returns `None` if the lengths need more words than there are.
    fn new(lengths: Vec<u8>) -> Option<Self> {
        let size = 1 << lengths.iter().max().unwrap_or(&0);
        let needed: usize =
            lengths.iter().filter(|&&length| length > 0).map(|length| size >> length).sum();
        let code = (needed <= size).then(|| Code::with_lengths(lengths))?;
        let mut entries = vec![(0, 0); size];
        for (symbol, (&word, &length)) in (0..).zip(code.words.iter().zip(&code.lengths)) {
            if length > 0 {
                entries[word.into()..]
                    .iter_mut()
                    .step_by(1 << length)
                    .for_each(|entry| *entry = (symbol, length));
            }
        }
        Some(Self(entries))
    }

    /// Reads what [`Code::write_table`] writes.
    pub fn read(reader: &mut BitReader) -> Option<Self> {
        let used = reader.take(14)? as usize;
        let mut lengths = Vec::new();
        if used > 0 {
            let mut stored = vec![0; LENGTH_SYMBOL_ORDER.len()];
            for &symbol in LENGTH_SYMBOL_ORDER.get(..reader.take(5)? as usize)? {
                stored[symbol] = reader.take(3)? as u8;
            }
            let code = Self::new(stored)?;
            while lengths.len() < used {
                let symbol = code.take(reader)?;
                let find = |runs: [Run; 2]| runs.into_iter().find(|run| run.symbol == symbol);
                let (run, length) = match (find(ZERO_RUNS), find(REPEATS)) {
                    (Some(run), _) => (run, 0),
                    (_, Some(run)) => (run, *lengths.last().filter(|&&length| length > 0)?),
                    _ => (Run { symbol, min: 1, extra_bits: 0 }, symbol as u8),
                };
                lengths.resize(
                    lengths.len() + run.min + reader.take(run.extra_bits)? as usize,
                    length,
                );
            }
        }
        Self::new(Some(lengths).filter(|lengths| lengths.len() == used)?)
    }

    /// Reads a symbol.
    #[inline]
    pub fn take(&self, reader: &mut BitReader) -> Option<usize> {
        let (symbol, length) = self.0[reader.peek() as usize & (self.0.len() - 1)];
        reader.take(length.into())?;
        (length > 0).then_some(symbol.into())
    }
}

/// Splits code lengths into runs, each with its count, where `code` makes a run cheaper than its
/// lengths one by one.
fn length_tokens(lengths: &[u8], code: &Code) -> Vec<(Run, usize)> {
    let mut tokens = Vec::new();
    for equal in lengths.chunk_by(|a, b| a == b) {
        let single = Run { symbol: equal[0].into(), min: 1, extra_bits: 0 };
        let [short, long] = if equal[0] == 0 { ZERO_RUNS } else { REPEATS };
        let mut left = equal.len();
        if equal[0] != 0 {
            tokens.push((single, 1));
            left -= 1;
        }
        while left > 0 {
            let bits = |run: Run| (code.cost(run.symbol) + run.extra_bits) as usize;
            let mut best = (single, 1);
            for run in [short, long] {
                let count = left.min(run.min + (1 << run.extra_bits) - 1);
                if count >= run.min && bits(run) * best.1 < bits(best.0) * count {
                    best = (run, count);
                }
            }
            tokens.push(best);
            left -= best.1;
        }
    }
    tokens
}
