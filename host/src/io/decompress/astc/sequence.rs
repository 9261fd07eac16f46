//! ASTC's integer sequences, and the expansion of their values to weights and colours.

/// Returns `count` bits, which are fewer than 32, from `start` up.
pub fn field(bits: u128, start: u32, count: u32) -> u32 {
    (bits >> start) as u32 & ((1 << count) - 1)
}

/// The range of a sequence's values, each of which is a digit followed by some low bits.
#[derive(Clone, Copy)]
pub struct Range {
    /// 3 for a trit, 5 for a quint, or 1 if there is no digit.
    base: u32,
    bits: u32,
}

/// The number of values in each range, from the smallest to the largest.
const LEVELS: [u32; 21] =
    [2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 32, 40, 48, 64, 80, 96, 128, 160, 192, 256];

impl Range {
    fn with_levels(levels: u32) -> Self {
        let bits = levels.trailing_zeros();
        Self { base: levels >> bits, bits }
    }

    /// Returns one of the twelve ranges that weights can have.
    pub fn of_weights(index: u32) -> Self {
        Self::with_levels(LEVELS[index as usize])
    }

    /// Returns the largest range in which `count` colour values fit in `bits`, if any is legal.
    pub fn of_colors(count: u32, bits: u32) -> Option<Self> {
        let ranges = LEVELS[4..].iter().map(|&levels| Self::with_levels(levels));
        ranges.rev().find(|range| range.bits_for(count) <= bits)
    }

    /// Returns the length of a sequence of `count` values.
    pub fn bits_for(self, count: u32) -> u32 {
        let digit_bits = match self.base {
            3 => (8 * count).div_ceil(5),
            5 => (7 * count).div_ceil(3),
            _ => 0,
        };
        digit_bits + count * self.bits
    }

    /// Reads `count` values from the bottom of `stream`. They must take fewer than 128 bits.
    pub fn read(self, stream: u128, count: u32) -> impl Iterator<Item = u32> {
        let mut stream = stream & ((1 << self.bits_for(count)) - 1);
        let mut take = move |count| {
            let value = field(stream, 0, count);
            stream >>= count;
            value
        };
        // A group's digits share one code, and some of its bits follow each value's low bits.
        let code_bits: &[u32] = match self.base {
            3 => &[2, 2, 1, 2, 1],
            5 => &[3, 2, 2],
            _ => &[0; 5],
        };
        let groups = std::iter::repeat_with(move || {
            let mut values = [0; 5];
            let mut code = 0;
            let mut length = 0;
            for (value, &bits) in values.iter_mut().zip(code_bits) {
                *value = take(self.bits);
                code |= take(bits) << length;
                length += bits;
            }
            let digits = if self.base == 5 { quints(code) } else { trits(code) };
            (0..code_bits.len()).map(move |index| digits[index] << self.bits | values[index])
        });
        groups.flatten().take(count as usize)
    }

    pub fn unquantize_color(self, value: u32) -> u8 {
        let high = self.high_bits(value);
        let (offset, step) = match (self.base, self.bits) {
            (3, 1) => (0, 204),
            (3, 2) => (high * 0b1_0001_0110, 93),
            (3, 3) => (high << 7 | high << 2 | high, 44),
            (3, 4) => (high << 6 | high, 22),
            (3, 5) => (high << 5 | high >> 2, 11),
            (3, _) => (high << 4 | high >> 4, 5),
            (5, 1) => (0, 113),
            (5, 2) => (high * 0b1_0000_1100, 54),
            (5, 3) => (high << 7 | high << 1 | high >> 1, 26),
            (5, 4) => (high << 6 | high >> 1, 13),
            (5, _) => (high << 5 | high >> 3, 6),
            _ => return self.replicate(value, 8),
        };
        self.mirror(value, offset, step, 8)
    }

    /// Returns a weight from 0 to 64.
    pub fn unquantize_weight(self, value: u32) -> u8 {
        let high = self.high_bits(value);
        let weight = match (self.base, self.bits) {
            (3, 0) => [0, 32, 63][value as usize],
            (3, 1) => self.mirror(value, 0, 50, 6),
            (3, 2) => self.mirror(value, high * 0b100_0101, 23, 6),
            (3, _) => self.mirror(value, high << 5 | high, 11, 6),
            (5, 0) => [0, 16, 32, 47, 63][value as usize],
            (5, 1) => self.mirror(value, 0, 28, 6),
            (5, _) => self.mirror(value, high * 0b100_0010, 13, 6),
            _ => self.replicate(value, 6),
        };
        weight + u8::from(weight > 32)
    }

    /// Returns the bits of `value` that lie between its digit and its lowest bit.
    fn high_bits(self, value: u32) -> u32 {
        (value & ((1 << self.bits) - 1)) >> 1
    }

    /// Expands a value with a digit to `width` bits. Its digit and `offset` give a distance, in
    /// quarters, from the end of the range that its lowest bit selects.
    fn mirror(self, value: u32, offset: u32, step: u32, width: u32) -> u8 {
        let distance = ((value >> self.bits) * step + offset) >> 2;
        (if value & 1 == 0 { distance } else { (1 << width) - 1 - distance }) as u8
    }

    /// Expands a value with no digit to `width` bits, by repeating it.
    fn replicate(self, value: u32, width: u32) -> u8 {
        let copies = width.div_ceil(self.bits);
        let repeated = (0..copies).fold(0, |repeated, _| repeated << self.bits | value);
        (repeated >> (copies * self.bits - width)) as u8
    }
}

/// Unpacks five trits from 8 bits. A code of 0 gives zeros.
fn trits(code: u32) -> [u32; 5] {
    let (rest, fourth, fifth) = match (code >> 2 & 7, code >> 5 & 3) {
        (7, _) => (code >> 5 << 2 | code & 3, 2, 2),
        (_, 3) => (code & 31, code >> 7, 2),
        (_, fourth) => (code & 31, fourth, code >> 7),
    };
    match [rest & 3, rest >> 2 & 3, rest >> 4] {
        [3, middle, top] => [middle.min(2), top, 2, fourth, fifth],
        [low, 3, _] => [low, 2, 2, fourth, fifth],
        [low, middle, top] => [low, middle, top, fourth, fifth],
    }
}

/// Unpacks three quints from 7 bits. The last two results are unused.
fn quints(code: u32) -> [u32; 5] {
    let middle = code >> 3 & 3;
    let (low, third) = match (code >> 1 & 3, code >> 5) {
        (3, 0) => return [4, 4, if code & 1 == 1 { 4 } else { middle }, 0, 0],
        (3, top) => ((3 - top) << 1 | code & 1, 4),
        (_, top) => (code & 7, top),
    };
    if low == 5 { [middle, 4, third, 0, 0] } else { [low, middle, third, 0, 0] }
}
