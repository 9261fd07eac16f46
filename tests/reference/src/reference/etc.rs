//! Decodes ETC2 and EAC blocks, texel by texel, as the Khronos Data Format Specification says.
//!
//! Unlike a library's decoder, it tells each block's mode, and keeps all 11 bits of EAC.

use oxel::Format;

/// The mode of a colour block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum Mode {
    Individual,
    Differential,
    T,
    H,
    Planar,
}

const MODIFIERS: [[i32; 2]; 8] =
    [[2, 8], [5, 17], [9, 29], [13, 42], [18, 60], [24, 80], [33, 106], [47, 183]];
const DISTANCES: [i32; 8] = [3, 6, 11, 16, 23, 32, 41, 64];
const EAC_MODIFIERS: [[i32; 8]; 16] = [
    [-3, -6, -9, -15, 2, 5, 8, 14],
    [-3, -7, -10, -13, 2, 6, 9, 12],
    [-2, -5, -8, -13, 1, 4, 7, 12],
    [-2, -4, -6, -13, 1, 3, 5, 12],
    [-3, -6, -8, -12, 2, 5, 7, 11],
    [-3, -7, -9, -11, 2, 6, 8, 10],
    [-4, -7, -8, -11, 3, 6, 7, 10],
    [-3, -5, -8, -11, 2, 4, 7, 10],
    [-2, -6, -8, -10, 1, 5, 7, 9],
    [-2, -5, -8, -10, 1, 4, 7, 9],
    [-2, -4, -8, -10, 1, 3, 7, 9],
    [-2, -5, -7, -10, 1, 4, 6, 9],
    [-3, -4, -7, -10, 2, 3, 6, 9],
    [-1, -2, -3, -10, 0, 1, 2, 9],
    [-4, -6, -8, -9, 3, 5, 7, 8],
    [-3, -5, -7, -9, 2, 4, 6, 8],
];

/// Calls `texel` with the block and the position in it of each texel of an image, row by row.
fn for_each_texel<T>(
    blocks: &[u8],
    block_bytes: usize,
    [width, height]: [u32; 2],
    texel: impl Fn(&[u8], usize, usize) -> T,
) -> Vec<T> {
    let (width, height) = (width as usize, height as usize);
    assert_eq!(blocks.len(), width.div_ceil(4) * height.div_ceil(4) * block_bytes);
    let at = |number: usize| {
        let (x, y) = (number % width, number / width);
        texel(&blocks[(y / 4 * width.div_ceil(4) + x / 4) * block_bytes..], x % 4, y % 4)
    };
    (0..width * height).map(at).collect()
}

/// Decodes one image in an ETC2 colour format, or in ETC1S.
pub fn decode_color(format: Format, blocks: &[u8], width: u32, height: u32) -> Vec<[u8; 4]> {
    if format == Format::Etc1sAlpha {
        return for_each_texel(blocks, 16, [width, height], |block, x, y| {
            let [red, green, blue, _] = Block::new(block).color(false, x, y);
            [red, green, blue, Block::new(&block[8..]).color(false, x, y)[1]]
        });
    }
    if format != Format::Etc2Rgba {
        let texel = |block: &[u8], x, y| Block::new(block).color(format == Format::Etc2Rgba1, x, y);
        return for_each_texel(blocks, 8, [width, height], texel);
    }
    for_each_texel(blocks, 16, [width, height], |block, x, y| {
        let [red, green, blue, _] = Block::new(&block[8..]).color(false, x, y);
        [red, green, blue, Block::new(block).alpha(x, y)]
    })
}

/// Decodes one image in an 11-bit EAC format to 16-bit samples, with the channels interleaved.
pub fn decode_samples(format: Format, blocks: &[u8], width: u32, height: u32) -> Vec<u16> {
    let channels = if format == Format::EacRg { 2 } else { 1 };
    let texel = |block: &[u8], x, y| {
        Vec::from_iter(block.chunks(8).take(channels).map(|part| Block::new(part).sample(x, y)))
    };
    for_each_texel(blocks, 8 * channels, [width, height], texel).concat()
}

/// Returns the PSNR of 16-bit samples, in decibels.
pub fn sample_psnr(found: &[u16], wanted: &[u16]) -> f64 {
    assert_eq!(found.len(), wanted.len());
    let squares: u64 =
        found.iter().zip(wanted).map(|(a, &b)| u64::from(a.abs_diff(b)).pow(2)).sum();
    10.0 * (65535.0 * 65535.0 * found.len() as f64 / squares as f64).log10()
}

/// A colour block or an EAC block.
#[derive(Clone, Copy)]
pub struct Block(u64);

impl Block {
    /// Reads the first eight of `bytes`.
    pub fn new(bytes: &[u8]) -> Self {
        Self(u64::from_be_bytes(bytes[..8].try_into().unwrap()))
    }

    /// Returns bits `high` down to `low`.
    fn bits(self, high: usize, low: usize) -> i32 {
        (self.0 >> low & ((1 << (high - low + 1)) - 1)) as i32
    }

    /// Joins several ranges of bits, with the most significant first.
    fn joined(self, ranges: &[(usize, usize)]) -> i32 {
        ranges.iter().fold(0, |all, &(high, low)| all << (high - low + 1) | self.bits(high, low))
    }

    /// Returns one channel's two 5-bit codes in the differential mode.
    fn differential(self, channel: usize) -> [i32; 2] {
        let top = 63 - 8 * channel;
        let first = self.bits(top, top - 4);
        [first, first + (self.bits(top - 5, top - 7) ^ 4) - 4]
    }

    /// Returns the mode of a colour block, which may have 1-bit alpha.
    pub fn mode(self, has_alpha_bit: bool) -> Mode {
        if self.bits(33, 33) == 0 && !has_alpha_bit {
            return Mode::Individual;
        }
        let overflow = (0..3).find(|&channel| !(0..32).contains(&self.differential(channel)[1]));
        overflow.map_or(Mode::Differential, |channel| [Mode::T, Mode::H, Mode::Planar][channel])
    }

    /// Decodes one texel of a colour block.
    pub fn color(self, has_alpha_bit: bool, x: usize, y: usize) -> [u8; 4] {
        let is_opaque = !has_alpha_bit || self.bits(33, 33) == 1;
        let place = 4 * x + y;
        let index = self.joined(&[(place + 16, place + 16), (place, place)]) as usize;
        let mode = self.mode(has_alpha_bit);
        let color = match mode {
            Mode::Individual | Mode::Differential => {
                let half = if self.bits(32, 32) == 1 { y / 2 } else { x / 2 };
                let [small, large] = MODIFIERS[self.bits(39 - 3 * half, 37 - 3 * half) as usize];
                let small = if is_opaque { small } else { 0 };
                [0, 1, 2].map(|channel| {
                    let top = 63 - 8 * channel - 4 * half;
                    let base = match mode {
                        Mode::Individual => extend(self.bits(top, top - 3), 4),
                        _ => extend(self.differential(channel)[half], 5),
                    };
                    base + [small, large, -small, -large][index]
                })
            }
            Mode::T => {
                let first = self.joined(&[(60, 59), (57, 48)]);
                let second = self.bits(47, 36);
                let d = DISTANCES[self.joined(&[(35, 34), (32, 32)]) as usize];
                paint([(first, 0), (second, d), (second, 0), (second, -d)][index])
            }
            Mode::H => {
                let first = self.joined(&[(62, 56), (52, 51), (49, 47)]);
                let second = self.bits(46, 35);
                let number = 2 * self.joined(&[(34, 34), (32, 32)]) + i32::from(first >= second);
                let d = DISTANCES[number as usize];
                paint([(first, d), (first, -d), (second, d), (second, -d)][index])
            }
            Mode::Planar => self.plane(x as i32, y as i32),
        };
        let [red, green, blue] = color.map(|value| value.clamp(0, 255) as u8);
        if !is_opaque && index == 2 && mode != Mode::Planar {
            [0; 4]
        } else {
            [red, green, blue, 255]
        }
    }

    fn plane(self, x: i32, y: i32) -> [i32; 3] {
        let origin = [
            self.bits(62, 57),
            self.joined(&[(56, 56), (54, 49)]),
            self.joined(&[(48, 48), (44, 43), (41, 39)]),
        ];
        let horizontal = [self.joined(&[(38, 34), (32, 32)]), self.bits(31, 25), self.bits(24, 19)];
        let vertical = [self.bits(18, 13), self.bits(12, 6), self.bits(5, 0)];
        [0, 1, 2].map(|channel| {
            let [o, h, v] = [origin, horizontal, vertical]
                .map(|codes| extend(codes[channel], [6, 7, 6][channel]));
            (x * (h - o) + y * (v - o) + 4 * o + 2) >> 2
        })
    }

    /// Returns the multiplier of an EAC block, and the number of its table.
    pub fn multiplier_and_table(self) -> (i32, usize) {
        (self.bits(55, 52), self.bits(51, 48) as usize)
    }

    /// Returns an EAC block's base, its multiplier, and one texel's modifier.
    fn eac(self, x: usize, y: usize) -> [i32; 3] {
        let top = 47 - 3 * (4 * x + y);
        let (multiplier, table) = self.multiplier_and_table();
        [self.bits(63, 56), multiplier, EAC_MODIFIERS[table][self.bits(top, top - 2) as usize]]
    }

    /// Decodes one texel of an 8-bit EAC block.
    pub fn alpha(self, x: usize, y: usize) -> u8 {
        let [base, multiplier, modifier] = self.eac(x, y);
        (base + modifier * multiplier).clamp(0, 255) as u8
    }

    /// Decodes one texel of an 11-bit EAC block, and extends it to 16 bits.
    pub fn sample(self, x: usize, y: usize) -> u16 {
        let [base, multiplier, modifier] = self.eac(x, y);
        let value = (8 * base + 4 + modifier * (8 * multiplier).max(1)).clamp(0, 2047) as u16;
        value << 5 | value >> 6
    }
}

fn extend(code: i32, bits: i32) -> i32 {
    code << (8 - bits) | code >> (2 * bits - 8)
}

/// Adds an offset to each channel of an RGB444 colour.
fn paint((codes, offset): (i32, i32)) -> [i32; 3] {
    [8, 4, 0].map(|shift| extend(codes >> shift & 15, 4) + offset)
}
