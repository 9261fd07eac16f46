//! The ranges of the integer sequence encoding: their levels, their codes and their sizes.

use oxel_shared::compress::astc::tables::{
    ENDPOINT_LEVELS, FIXED_BYTES, Levels, MIN_ENDPOINT_RANGE, NEIGHBOUR_STRIDE, QUINT_CODES,
    RANGE_LEVELS, RANGES, STEPS, TRIT_CODES, WEIGHT_LEVELS, WEIGHT_NEIGHBOURS, WEIGHT_RANGES,
};

/// Returns the tables that are the same for every block size.
pub fn tables() -> Vec<u8> {
    let mut bytes = vec![0; FIXED_BYTES as usize];
    for range in 0..RANGES {
        bytes[(STEPS + range) as usize] = (RANGE_LEVELS[range as usize] - 1) as u8;
    }
    // Some groups have several codes. The lowest has zeros where a short last group is cut off.
    for code in (0..256).rev() {
        bytes[(TRIT_CODES + trits(code)) as usize] = code as u8;
    }
    for code in (0..128).rev() {
        bytes[(QUINT_CODES + quints(code)) as usize] = code as u8;
    }
    for range in MIN_ENDPOINT_RANGE..RANGES {
        write_levels(&mut bytes, ENDPOINT_LEVELS, range, endpoint);
    }
    for range in 0..WEIGHT_RANGES {
        let levels = write_levels(&mut bytes, WEIGHT_LEVELS, range, weight);
        for (index, &level) in levels.iter().enumerate() {
            let offset = WEIGHT_NEIGHBOURS + range * NEIGHBOUR_STRIDE + u32::from(level);
            bytes[offset as usize] = levels[index.saturating_sub(1)];
            bytes[(offset + WEIGHT_LEVELS.values) as usize] =
                *levels.get(index + 1).unwrap_or(&level);
        }
    }
    bytes
}

/// Returns the number of bits that `count` integers of a range take.
pub fn sequence_bits(range: u32, count: u32) -> u32 {
    let (base, bits) = split(range);
    count * bits
        + match base {
            3 => (8 * count).div_ceil(5),
            5 => (7 * count).div_ceil(3),
            _ => 0,
        }
}

/// Returns the base of a range's top digit, which is 1 if it has none, and its plain bits.
fn split(range: u32) -> (u32, u32) {
    let levels = RANGE_LEVELS[range as usize];
    (levels >> levels.trailing_zeros(), levels.trailing_zeros())
}

/// Writes a range's nearest levels and codes, and returns its levels in ascending order.
fn write_levels(
    bytes: &mut [u8],
    table: Levels,
    range: u32,
    decode: fn(u32, u32) -> u32,
) -> Vec<u8> {
    let mut levels = Vec::new();
    for integer in 0..RANGE_LEVELS[range as usize] {
        let level = decode(range, integer);
        bytes[(table.codes(range) + level) as usize] = integer as u8;
        levels.push(level as u8);
    }
    levels.sort_unstable();
    let midpoints = Vec::from_iter(levels.windows(2).map(|pair| pair[0] as u32 + pair[1] as u32));
    for halves in 0..2 * table.values {
        let nearest = midpoints.partition_point(|&midpoint| midpoint <= halves);
        bytes[(table.nearest(range) + halves) as usize] = levels[nearest];
    }
    levels
}

/// Returns the endpoint value that an integer decodes to.
fn endpoint(range: u32, integer: u32) -> u32 {
    let (pattern, factor) = match RANGE_LEVELS[range as usize] {
        6 => ("000000000", 204),
        10 => ("000000000", 113),
        12 => ("b000b0bb0", 93),
        20 => ("b0000bb00", 54),
        24 => ("cb000cbcb", 44),
        40 => ("cb0000cbc", 26),
        48 => ("dcb000dcb", 22),
        80 => ("dcb0000dc", 13),
        96 => ("edcb000ed", 11),
        160 => ("edcb0000e", 6),
        192 => ("fedcb000f", 5),
        _ => return replicate(integer, split(range).1, 8),
    };
    unscramble(range, integer, pattern, factor)
}

/// Returns the weight, from 0 to 64, that an integer decodes to.
fn weight(range: u32, integer: u32) -> u32 {
    let value = match RANGE_LEVELS[range as usize] {
        levels @ (3 | 5) => return integer * 64 / (levels - 1),
        6 => unscramble(range, integer, "0000000", 50),
        10 => unscramble(range, integer, "0000000", 28),
        12 => unscramble(range, integer, "b000b0b", 23),
        20 => unscramble(range, integer, "b0000b0", 13),
        24 => unscramble(range, integer, "cb000cb", 11),
        _ => replicate(integer, split(range).1, 6),
    };
    value + u32::from(value > 32)
}

/// Repeats a number of `bits` bits until it has `width`.
fn replicate(integer: u32, bits: u32, width: u32) -> u32 {
    let copies = width.div_ceil(bits);
    (0..copies).fold(0, |value, _| value << bits | integer) >> (copies * bits - width)
}

/// Decodes an integer that has a trit or a quint. `pattern` and `factor` are the specification's B
/// and C, where the letters name the plain bits from the lowest up. The lowest bit mirrors the
/// value.
fn unscramble(range: u32, integer: u32, pattern: &str, factor: u32) -> u32 {
    let bit = |letter: u8| if letter == b'0' { 0 } else { integer >> (letter - b'a') & 1 };
    let offset = pattern.bytes().fold(0, |value, letter| value << 1 | bit(letter));
    let value = ((integer >> split(range).1) * factor + offset) >> 2;
    let max = (1 << (pattern.len() - 1)) - 1;
    if integer & 1 == 0 { value } else { max - value }
}

/// Decodes five trits, as a number in base 3.
fn trits(code: u32) -> u32 {
    let (rest, upper) = match (code >> 2 & 7, code >> 5 & 3) {
        (7, _) => (code >> 5 << 2 | code & 3, [2, 2]),
        (_, 3) => (code & 31, [code >> 7, 2]),
        (_, fourth) => (code & 31, [fourth, code >> 7]),
    };
    let lower = match (rest & 3, rest >> 2 & 3) {
        (3, first) => [first.min(2), rest >> 4, 2],
        (first, 3) => [first, 2, 2],
        (first, second) => [first, second, rest >> 4],
    };
    lower.into_iter().chain(upper).rfold(0, |number, digit| 3 * number + digit)
}

/// Decodes three quints, as a number in base 5.
fn quints(code: u32) -> u32 {
    let (rest, third) = match (code >> 1 & 3, code >> 5) {
        (3, 0) => return 24 + 25 * if code & 1 == 1 { 4 } else { code >> 3 },
        (3, high) => (code & 0b11001 | (3 - high) << 1, 4),
        (_, high) => (code & 31, high),
    };
    let [first, second] = if rest & 7 == 5 { [rest >> 3, 4] } else { [rest & 7, rest >> 3] };
    first + 5 * second + 25 * third
}
