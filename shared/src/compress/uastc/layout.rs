//! The bits of a UASTC block.
//!
//! From its lowest bit up, a block holds its mode's code, the transcoding hints, a *selector*, the
//! endpoints and the weights. The selector is the number of a pattern of subsets, or the channel
//! that has the second plane of weights. A solid block holds only a colour and its hints.
//!
//! Any 128 bits can be read without a panic, but an invalid block gives unspecified values.

mod patterns;
mod ranges;

pub use self::patterns::{PATTERN_FAMILIES, Pattern};
pub use self::ranges::EndpointRange;
use crate::compress::TEXELS;

/// The number of the mode for a block of one colour.
pub const SOLID: u32 = 8;
/// The offset of a solid block's RGBA8 colour.
pub const SOLID_COLOR_OFFSET: u32 = 5;

/// What a mode stores, and where. Offsets and sizes are in bits.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(16))]
pub struct Mode {
    /// The specification's mode index.
    pub number: u8,
    /// The prefix code in the block's lowest bits.
    pub code: u8,
    /// The number of pairs of endpoints.
    pub subsets: u8,
    /// The number of weights per texel.
    pub planes: u8,
    /// The values in an endpoint: 2 for grey and alpha, 3 for RGB, and 4 for RGBA.
    pub channels: u8,
    /// The size of a weight's index.
    pub weight_bits: u8,
    /// The values that an endpoint can take.
    pub range: EndpointRange,
    /// The start of the hints, which is also the length of the code.
    pub hints_offset: u8,
    /// The end of the hints and the start of the selector, which may have no bits.
    pub selector_offset: u8,
    /// The start of the endpoints, whose trits or quints come first.
    pub endpoints_offset: u8,
    /// The start of the endpoints' plain bits.
    pub plain_bits_offset: u8,
    /// The start of the weights.
    pub weights_offset: u8,
    /// The end of the weights. The bits after it are zero.
    pub length: u8,
}

/// Every mode, by its number. In the [solid](SOLID) one, `hints_offset..selector_offset` are the
/// hints and `length` is their end. Its other sizes have no meaning.
pub static MODES: [Mode; 19] = {
    use EndpointRange::*;
    // The columns are the code, its length, subsets, planes, channels and weight bits.
    [
        Mode::new(0, [0x01, 4, 1, 1, 3, 4], Levels192),
        Mode::new(1, [0x35, 6, 1, 1, 3, 2], Levels256),
        Mode::new(2, [0x1d, 5, 2, 1, 3, 3], Levels16),
        Mode::new(3, [0x03, 5, 3, 1, 3, 2], Levels12),
        Mode::new(4, [0x13, 5, 2, 1, 3, 2], Levels40),
        Mode::new(5, [0x0b, 5, 1, 1, 3, 3], Levels256),
        Mode::new(6, [0x1b, 5, 1, 2, 3, 2], Levels160),
        Mode::new(7, [0x07, 5, 2, 1, 3, 2], Levels40),
        Mode {
            hints_offset: 37,
            selector_offset: 58,
            endpoints_offset: 58,
            plain_bits_offset: 58,
            weights_offset: 58,
            length: 58,
            ..Mode::new(8, [0x17, 5, 1, 1, 4, 1], Levels256)
        },
        Mode::new(9, [0x0f, 5, 2, 1, 4, 2], Levels16),
        Mode::new(10, [0x02, 3, 1, 1, 4, 4], Levels48),
        Mode::new(11, [0x00, 2, 1, 2, 4, 2], Levels48),
        Mode::new(12, [0x06, 3, 1, 1, 4, 3], Levels192),
        Mode::new(13, [0x1f, 5, 1, 2, 4, 1], Levels256),
        Mode::new(14, [0x0d, 5, 1, 1, 4, 2], Levels256),
        Mode::new(15, [0x05, 7, 1, 1, 2, 4], Levels256),
        Mode::new(16, [0x15, 6, 2, 1, 2, 2], Levels256),
        Mode::new(17, [0x25, 6, 1, 2, 2, 2], Levels256),
        Mode::new(18, [0x09, 4, 1, 1, 3, 5], Levels32),
    ]
};

/// The mode's number for each value of a block's low seven bits. The reserved code counts as solid.
static MODE_NUMBERS: [u8; 128] = {
    let mut numbers = [SOLID as u8; 128];
    let mut number = 0;
    while number < MODES.len() {
        let mut bits = MODES[number].code as usize;
        while number != SOLID as usize && bits < numbers.len() {
            numbers[bits] = number as u8;
            bits += 1 << MODES[number].hints_offset;
        }
        number += 1;
    }
    numbers
};

/// Returns the `count` bits of `block` from `offset` up. `count` must be below 32.
#[inline(always)]
pub fn field(block: u128, offset: u32, count: u32) -> u32 {
    (block >> (offset % 128)) as u32 & !(u32::MAX << (count % 32))
}

/// Returns `block` with the `count` bits from `offset` up replaced by `value`, which must fit them.
/// `count` must be below 128.
#[inline(always)]
pub fn with_field(block: u128, offset: u32, count: u32, value: u128) -> u128 {
    block & !(low_mask(count) << (offset % 128)) | value << (offset % 128)
}

/// Returns the weight, from 0 to 64, that an `index` of this many `bits` stands for.
#[inline(always)]
pub fn weight(index: u32, bits: u8) -> u32 {
    // Each byte, divided by 4, repeats an index to six bits. Five bits need only be doubled.
    let factor = (0x08_11_24_54_fc_00_u64 >> (8 * (bits % 8))) as u32 & 0xff;
    let repeated = (index * factor) >> 2;
    let upper_step = if bits == 5 { 2 } else { 1 };
    repeated + if repeated >= 32 { upper_step } else { 0 }
}

#[inline(always)]
fn low_mask(count: u32) -> u128 {
    !(u128::MAX << (count % 128))
}

impl Mode {
    const fn new(number: u8, columns: [u8; 6], range: EndpointRange) -> Self {
        let [code, hints_offset, subsets, planes, channels, weight_bits] = columns;
        let color_hint_bits = if matches!(number, 10..=12) { 9 } else { 15 };
        let selector_offset = hints_offset + color_hint_bits + if channels == 3 { 0 } else { 8 };
        let endpoints_offset = selector_offset
            + match (subsets, planes, channels) {
                (2, ..) => 5,
                (3, ..) => 4,
                (_, 2, 3..) => 2,
                _ => 0,
            };
        let values = 2 * subsets * channels;
        let plain_bits_offset = endpoints_offset + range.digit_bits(values);
        let weights_offset = plain_bits_offset + values * range.plain_bits() as u8;
        let length = weights_offset + planes * (TEXELS as u8 * weight_bits - subsets);
        Self {
            number,
            code,
            subsets,
            planes,
            channels,
            weight_bits,
            range,
            hints_offset,
            selector_offset,
            endpoints_offset,
            plain_bits_offset,
            weights_offset,
            length,
        }
    }

    /// Returns the mode with this number, which must be below 19.
    #[inline(always)]
    pub fn numbered(number: u32) -> &'static Self {
        &MODES[(number as usize).min(MODES.len() - 1)]
    }

    /// Returns the mode of `block`.
    #[inline(always)]
    pub fn of(block: u128) -> &'static Self {
        Self::numbered(MODE_NUMBERS[block as usize % MODE_NUMBERS.len()].into())
    }

    /// Returns whether the block is one colour. Of the methods below, only those for the hints and
    /// [`Self::texels`] apply to such a block.
    #[inline(always)]
    pub fn is_solid(&self) -> bool {
        u32::from(self.number) == SOLID
    }

    /// Returns whether the endpoints have alpha. Otherwise it is 255.
    #[inline(always)]
    pub fn has_alpha(&self) -> bool {
        self.channels != 3
    }

    /// Returns whether the hints include ETC1's bias and the second one for BC1.
    #[inline(always)]
    pub fn has_all_hints(&self) -> bool {
        !matches!(self.number, 10..=12)
    }

    /// Returns `block` with all its hints replaced. The bits of `hints` that the mode has no room
    /// for are dropped.
    #[inline(always)]
    pub fn with_hints(&self, block: u128, hints: u32) -> u128 {
        let count = self.selector_offset - self.hints_offset;
        let hints = field(hints.into(), 0, count.into());
        with_field(block, self.hints_offset.into(), count.into(), hints.into())
    }

    /// Returns the number of the block's pattern or its second plane's channel, or 0 if it stores
    /// neither.
    #[inline(always)]
    pub fn selector(&self, block: u128) -> u32 {
        let count = self.endpoints_offset - self.selector_offset;
        field(block, self.selector_offset.into(), count.into())
    }

    /// Returns the subsets of a block with this `selector`.
    #[inline(always)]
    pub fn pattern(&self, selector: u32) -> Pattern {
        let [two, mode_7, three] = PATTERN_FAMILIES;
        match (self.subsets, self.number) {
            (1, _) => Pattern::WHOLE,
            (3, _) => Pattern::numbered(three.start + selector),
            (_, 7) => Pattern::numbered(mode_7.start + selector),
            _ => Pattern::numbered(two.start + selector),
        }
    }

    /// Returns the mask of the RGBA8 channel that uses the second plane, or 0 if there is one
    /// plane.
    #[inline(always)]
    pub fn second_plane_mask(&self, selector: u32) -> u32 {
        match (self.planes, self.channels) {
            (1, _) => 0,
            (_, 2) => 0xff << 24,
            _ => 0xff << (8 * (selector % 4)),
        }
    }

    /// Returns a mask of the *anchors*: the weights whose top bit is 0 and is not stored. Weights
    /// are numbered by texel, and then by plane.
    #[inline(always)]
    pub fn anchors(&self, selector: u32) -> u32 {
        if self.planes == 2 { 0b11 } else { self.pattern(selector).anchors() }
    }

    /// Returns the highest index of a weight.
    #[inline(always)]
    pub fn max_index(&self) -> u32 {
        (1 << (self.weight_bits % 8)) - 1
    }

    /// Returns the weight, from 0 to 64, that `index` stands for.
    #[inline(always)]
    pub fn weight(&self, index: u32) -> u32 {
        weight(index, self.weight_bits)
    }

    /// Returns the indices of all weights, lowest first, each with the full `weight_bits`.
    #[inline(always)]
    pub fn indices(&self, block: u128) -> u128 {
        let mut indices =
            (block & !(u128::MAX << 1 << ((self.length - 1) % 128))) >> (self.weights_offset % 128);
        let mut anchors = self.anchors(self.selector(block));
        while anchors != 0 {
            let kept = low_mask((anchors.trailing_zeros() + 1) * u32::from(self.weight_bits) - 1);
            indices = indices & kept | (indices & !kept) << 1;
            anchors &= anchors - 1;
        }
        indices
    }

    /// Returns `block` with its weights replaced. The top bit of each anchor's index is dropped.
    #[inline(always)]
    pub fn with_indices(&self, block: u128, mut indices: u128) -> u128 {
        let mut anchors = self.anchors(self.selector(block));
        while anchors != 0 {
            let last = anchors.ilog2();
            let kept = low_mask((last + 1) * u32::from(self.weight_bits) - 1);
            indices = indices & kept | indices >> 1 & !kept;
            anchors ^= 1 << last;
        }
        block & low_mask(self.weights_offset.into()) | indices << (self.weights_offset % 128)
    }

    /// Returns the two endpoints of `subset` as RGBA8.
    #[inline(always)]
    pub fn endpoints(&self, block: u128, subset: u32) -> [u32; 2] {
        let first_value = 2 * subset * u32::from(self.channels);
        let plain_bits = self.range.plain_bits();
        let offset = u32::from(self.plain_bits_offset) + first_value * plain_bits;
        let mut plain = (block >> (offset % 128)) as u64;
        let mut digits = self.digits(block) >> (3 * first_value % 64);
        let mut next = || {
            let code = (digits as u32 & 7) << plain_bits | plain as u32 & !(u32::MAX << plain_bits);
            plain >>= plain_bits;
            digits >>= 3;
            self.range.value(code)
        };
        let mut pair = [0; 2];
        for channel in 0..4 {
            pair = [pair[0] | next() << (8 * channel), pair[1] | next() << (8 * channel)];
        }
        let to_rgba = |values: u32| match self.channels {
            2 => ((values & 0xff) * 0x01_0101) | values >> 8 << 24,
            3 => values | 0xff << 24,
            _ => values,
        };
        [to_rgba(pair[0]), to_rgba(pair[1])]
    }

    /// Returns `block` with the endpoints of `subset` replaced by the nearest that the mode can
    /// store. They are RGBA8, and a grey mode stores their red.
    #[inline(always)]
    pub fn with_endpoints(&self, block: u128, subset: u32, [first, second]: [u32; 2]) -> u128 {
        let count = 2 * u32::from(self.channels);
        let plain_bits = self.range.plain_bits();
        let channel_stride = if self.channels == 2 { 24 } else { 8 };
        let mut plain = 0_u64;
        let mut digits = 0_u64;
        for value in (0..count).rev() {
            let endpoint = if value % 2 == 0 { first } else { second };
            let code = self.range.code(endpoint >> (value / 2 * channel_stride % 32));
            plain = plain << plain_bits | u64::from(code & !(u32::MAX << plain_bits));
            digits = digits << 3 | u64::from(code >> plain_bits);
        }
        let shift = 3 * subset * count % 64;
        let others = self.digits(block) & !(!(u64::MAX << (3 * count % 64)) << shift);
        let packed = self.range.pack_digits(others | digits << shift);
        let digit_bits = self.plain_bits_offset - self.endpoints_offset;
        let block =
            with_field(block, self.endpoints_offset.into(), digit_bits.into(), packed.into());
        let offset = u32::from(self.plain_bits_offset) + subset * count * plain_bits;
        with_field(block, offset, count * plain_bits, plain.into())
    }

    /// Returns the trit or quint of every endpoint value, in three bits each.
    #[inline(always)]
    fn digits(&self, block: u128) -> u64 {
        let count = self.plain_bits_offset - self.endpoints_offset;
        self.range.unpack_digits(field(block, self.endpoints_offset.into(), count.into()))
    }

    /// Returns a decoder of the block's texels.
    #[inline(always)]
    pub fn texels(&'static self, block: u128) -> Texels {
        let selector = self.selector(block);
        let mut endpoints = [[(block >> SOLID_COLOR_OFFSET) as u32; 2]; 3];
        if !self.is_solid() {
            for subset in (0..self.subsets).rev() {
                endpoints = [self.endpoints(block, subset.into()), endpoints[0], endpoints[1]];
            }
        }
        Texels {
            mode: self,
            endpoints,
            pattern: self.pattern(selector),
            second_plane_mask: self.second_plane_mask(selector),
            indices: self.indices(block),
        }
    }
}

/// Decodes a block's texels, one after the other.
#[derive(Clone, Copy)]
pub struct Texels {
    mode: &'static Mode,
    /// The endpoints of each subset, as RGBA8.
    pub endpoints: [[u32; 2]; 3],
    /// The subsets and indices of the texels that are left, with the next one lowest.
    pattern: Pattern,
    indices: u128,
    second_plane_mask: u32,
}

impl Texels {
    /// Returns the next texel as RGBA8, and its weight in the first plane.
    #[inline(always)]
    pub fn next_texel(&mut self) -> (u32, u32) {
        let mode = self.mode;
        let [first, second, third] = self.endpoints;
        let endpoints = if self.pattern.texels(1) & 1 != 0 { second } else { first };
        let endpoints = if self.pattern.texels(2) & 1 != 0 { third } else { endpoints };
        let weight = mode.weight(self.indices as u32 & mode.max_index());
        let mut texel = interpolate(endpoints, weight);
        if self.second_plane_mask != 0 {
            let index = self.indices as u32 >> (mode.weight_bits % 8) & mode.max_index();
            texel ^= (texel ^ interpolate(endpoints, mode.weight(index))) & self.second_plane_mask;
        }
        self.indices >>= mode.weight_bits * mode.planes % 8;
        self.pattern = self.pattern.without_first_texel();
        (texel, weight)
    }
}

/// Returns the RGBA8 colour at `weight`, from 0 to 64, between two endpoints.
///
/// It widens each value to 16 bits by repeating it, as Khronos's transcoder does even for sRGB.
#[inline(always)]
pub fn interpolate([first, second]: [u32; 2], weight: u32) -> u32 {
    const EVEN: u32 = 0x00ff_00ff;
    let two_channels = |first: u32, second: u32| {
        let sums = (first & EVEN) * (64 - weight) + (second & EVEN) * weight;
        // This is (257 · sum + 32) >> 14 in each half.
        (sums + ((sums + 0x0020_0020) >> 8 & EVEN)) >> 6 & EVEN
    };
    two_channels(first, second) | two_channels(first >> 8, second >> 8) << 8
}
