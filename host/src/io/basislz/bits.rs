//! A stream of bits, least significant first.

#[derive(Default)]
pub struct BitWriter {
    words: Vec<u32>,
    pending: u64,
    /// Always under 32.
    pending_bits: u32,
}

impl BitWriter {
    /// Appends `value`, which must fit in `bits` bits, at most 32.
    #[inline]
    pub fn put(&mut self, value: u32, bits: u32) {
        self.pending |= u64::from(value) << self.pending_bits;
        self.pending_bits += bits;
        if self.pending_bits >= 32 {
            self.words.push(self.pending as u32);
            self.pending >>= 32;
            self.pending_bits -= 32;
        }
    }

    /// Appends `value` in chunks of `bits` bits, each with a bit that says whether another follows.
    pub fn put_chunks(&mut self, mut value: u32, bits: u32) {
        while value >> bits != 0 {
            self.put(value & ((1 << bits) - 1) | 1 << bits, bits + 1);
            value >>= bits;
        }
        self.put(value, bits + 1);
    }

    pub fn append(&mut self, other: &Self) {
        self.words.reserve(other.words.len());
        other.words.iter().for_each(|&word| self.put(word, 32));
        self.put(other.pending as u32, other.pending_bits);
    }

    pub fn bits(&self) -> u64 {
        self.words.len() as u64 * 32 + u64::from(self.pending_bits)
    }

    pub fn into_bytes(self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(self.words.len() * 4 + 4);
        bytes.extend(self.words.iter().flat_map(|word| word.to_le_bytes()));
        bytes.extend(&self.pending.to_le_bytes()[..self.pending_bits.div_ceil(8) as usize]);
        bytes
    }
}

/// Returns how many bits [`BitWriter::put_chunks`] writes.
pub fn chunked_bits(value: u32, bits: u32) -> u32 {
    ((value | 1).ilog2() / bits + 1) * (bits + 1)
}

/// Its methods return `None` at the end of the bytes.
pub struct BitReader<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl<'a> BitReader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    /// Returns at least the next 25 bits, with zeros past the end.
    #[inline]
    pub fn peek(&self) -> u32 {
        let rest = &self.bytes[self.position / 8..];
        let word = match rest.first_chunk() {
            Some(&bytes) => u32::from_le_bytes(bytes),
            None => rest.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte)),
        };
        word >> (self.position % 8)
    }

    /// Reads up to 25 bits.
    #[inline]
    pub fn take(&mut self, bits: u32) -> Option<u32> {
        let value = self.peek() & ((1 << bits) - 1);
        let end = self.position + bits as usize;
        self.position = Some(end).filter(|end| end.div_ceil(8) <= self.bytes.len())?;
        Some(value)
    }

    /// Reads what [`BitWriter::put_chunks`] writes.
    pub fn take_chunks(&mut self, bits: u32) -> Option<u64> {
        let mut value = 0;
        for shift in (0..32).step_by(bits as usize) {
            value |= u64::from(self.take(bits)?) << shift;
            if self.take(1)? == 0 {
                return Some(value);
            }
        }
        None
    }
}
