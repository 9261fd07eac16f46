//! The two codebooks, in which each entry is stored as its difference from the one before.

use super::bits::{BitReader, BitWriter};
use super::etc1::{Endpoint, Selector};
use super::huffman::{Code, Lookup};

/// What the first endpoint is a difference from.
const BEFORE_FIRST: Endpoint = [16, 16, 16, 0];
/// The code of the intensity table's differences. The three before it are for colour.
const TABLE_CODE: usize = 3;

/// Returns the code of the difference that follows a colour value.
#[inline]
fn color_code(previous: u8) -> usize {
    usize::from(previous > 9) + usize::from(previous > 21)
}

/// Returns the code and the symbol of each value that stores `next` after `previous`.
#[inline]
pub fn endpoint_symbols(previous: Endpoint, next: Endpoint) -> [(usize, usize); 4] {
    let delta = |at: usize, mask: u8| usize::from(next[at].wrapping_sub(previous[at]) & mask);
    let color = |at: usize| (color_code(previous[at]), delta(at, 31));
    [(TABLE_CODE, delta(3, 7)), color(0), color(1), color(2)]
}

pub fn write_endpoints(entries: &[Endpoint]) -> Vec<u8> {
    let is_grey = entries.iter().all(|&[red, green, blue, _]| red == green && green == blue);
    let symbols =
        [BEFORE_FIRST].iter().chain(entries).zip(entries).flat_map(|(&previous, &next)| {
            endpoint_symbols(previous, next).into_iter().take(if is_grey { 2 } else { 4 })
        });
    let mut counts = [[0; 32]; 4];
    symbols.clone().for_each(|(code, symbol)| counts[code][symbol] += 1);
    let codes = counts.map(|counts| Code::new(&counts));
    let mut writer = BitWriter::default();
    codes.iter().for_each(|code| code.write_table(&mut writer));
    writer.put(is_grey.into(), 1);
    symbols.for_each(|(code, symbol)| codes[code].put(symbol, &mut writer));
    writer.into_bytes()
}

pub fn read_endpoints(reader: &mut BitReader, count: u16) -> Option<Vec<Endpoint>> {
    let codes = (0..4).map(|_| Lookup::read(reader)).collect::<Option<Vec<_>>>()?;
    let is_grey = reader.take(1)? == 1;
    let mut entry = BEFORE_FIRST;
    let mut next = || {
        let mut add =
            |value: u8, code: usize| Some(value.wrapping_add(codes[code].take(reader)? as u8));
        entry[3] = add(entry[3], TABLE_CODE)? & 7;
        for at in 0..3 {
            entry[at] = if is_grey && at > 0 {
                entry[0]
            } else {
                add(entry[at], color_code(entry[at]))? & 31
            };
        }
        Some(entry)
    };
    (0..count).map(|_| next()).collect()
}

/// Returns the symbols that store `next` after `previous`.
#[inline]
pub fn selector_symbols(previous: Selector, next: Selector) -> [usize; 4] {
    std::array::from_fn(|row| usize::from(previous[row] ^ next[row]))
}

pub fn write_selectors(entries: &[Selector]) -> Vec<u8> {
    let symbols = entries.windows(2).flat_map(|pair| selector_symbols(pair[0], pair[1]));
    let mut counts = [0; 256];
    symbols.clone().for_each(|symbol| counts[symbol] += 1);
    let code = Code::new(&counts);
    let is_raw = code.total_bits(&counts) >= 32 * (entries.len() as u64 - 1);
    let mut writer = BitWriter::default();
    writer.put(u32::from(is_raw) << 2, 3);
    if is_raw {
        entries.iter().for_each(|&entry| writer.put(u32::from_le_bytes(entry), 32));
    } else {
        code.write_table(&mut writer);
        writer.put(u32::from_le_bytes(entries[0]), 32);
        symbols.for_each(|symbol| code.put(symbol, &mut writer));
    }
    writer.into_bytes()
}

pub fn read_selectors(reader: &mut BitReader, count: u16) -> Option<Vec<Selector>> {
    let code = match reader.take(3)? {
        0 => Some(Lookup::read(reader)?),
        0b100 => None,
        _ => return None,
    };
    let mut entry = [0; 4];
    let next = |number| {
        for row in &mut entry {
            *row = match &code {
                Some(code) if number > 0 => *row ^ u8::try_from(code.take(reader)?).ok()?,
                _ => reader.take(8)? as u8,
            };
        }
        Some(entry)
    };
    (0..count).map(next).collect()
}
