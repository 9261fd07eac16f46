//! The bit layout of BC7's modes: which fields each one has, and where they lie in the 128-bit
//! block.

use super::partitions::Subset;
use crate::compress::TEXELS;
use crate::compress::quantize::expand;

/// A row of the specification's mode table. Every field except `subsets` is a number of bits.
#[derive(Clone, Copy)]
struct Mode {
    subsets: u32,
    /// The bits of the partition number, or of the rotation and index selection.
    variant: u32,
    color: u32,
    alpha: u32,
    /// The P-bits per subset: 2 if each endpoint has its own, and 1 if they share one.
    p_bits: u32,
    index: u32,
    second_index: u32,
}

/// The fields of [`Mode`], in order, for each of the eight modes.
const MODES: [[u32; 7]; 8] = [
    [3, 4, 4, 0, 2, 3, 0],
    [2, 6, 6, 0, 1, 3, 0],
    [3, 6, 5, 0, 0, 2, 0],
    [2, 6, 7, 0, 2, 2, 0],
    [1, 3, 5, 6, 0, 2, 3],
    [1, 2, 7, 8, 0, 2, 2],
    [1, 0, 7, 7, 2, 4, 0],
    [2, 6, 5, 5, 2, 2, 0],
];

/// Returns a column of [`MODES`] with four bits for each mode. A shift then finds an entry, which
/// unlike a load works for all lanes of a SIMD vector at once.
const fn column(field: usize) -> u32 {
    let (mut nibbles, mut mode) = (0, 0);
    while mode < MODES.len() {
        nibbles |= MODES[mode][field] << (4 * mode);
        mode += 1;
    }
    nibbles
}

/// A mode and its variant, packed as `mode * 64 + variant`. The variant is the partition number, or
/// the rotation and index selection.
#[derive(Clone, Copy)]
pub struct Candidate(pub u32);

/// The part of a candidate that one line encodes. This is a subset, except in modes 4 and 5, where
/// one part has three channels and the other has the separately stored channel.
#[derive(Clone, Copy)]
pub struct CandidatePart {
    candidate: Candidate,
    number: u32,
    subset: Subset,
    /// The mask of the part's channels.
    pub channels: u32,
    /// The bits per endpoint channel, including any P-bit.
    pub precision: u32,
    /// The number of P-bits.
    pub p_bits: u32,
    pub index_bits: u32,
    has_second_indices: bool,
}

impl Candidate {
    pub const fn new(mode: u32, variant: u32) -> Self {
        Self(mode << 6 | variant)
    }

    /// Returns the mode and variant of an encoded block.
    #[inline(always)]
    pub fn of(block: u128) -> Self {
        let number = (block as u32 | 0x80).trailing_zeros();
        let variant_mask = (1 << Self::new(number, 0).mode().variant) - 1;
        Self::new(number, block as u32 >> (number + 1) & variant_mask)
    }

    /// Returns the offset of the indices, in bits.
    #[inline(always)]
    pub fn indices_offset(self) -> u32 {
        let Mode { subsets, variant, color, alpha, p_bits, .. } = self.mode();
        self.number() + 1 + variant + subsets * (6 * color + 2 * alpha + p_bits)
    }

    /// Returns the mask of the texels whose index is stored without its top bit.
    #[inline(always)]
    pub fn anchors(self) -> u32 {
        let [_, one, other] = Subset::all(self.mode().subsets, self.variant());
        1 | 1 << one.anchor() | 1 << other.anchor()
    }

    #[inline(always)]
    fn number(self) -> u32 {
        self.0 >> 6 & 7
    }

    #[inline(always)]
    fn mode(self) -> Mode {
        let entry = |column: u32| column >> (4 * self.number()) & 0xf;
        Mode {
            subsets: entry(const { column(0) }),
            variant: entry(const { column(1) }),
            color: entry(const { column(2) }),
            alpha: entry(const { column(3) }),
            p_bits: entry(const { column(4) }),
            index: entry(const { column(5) }),
            second_index: entry(const { column(6) }),
        }
    }

    #[inline(always)]
    fn variant(self) -> u32 {
        self.0 & 63
    }

    #[inline(always)]
    fn has_separate_channel(self) -> bool {
        self.number() & 6 == 4
    }

    /// Returns the channel that the rotation puts in alpha's slot.
    #[inline(always)]
    fn separate_channel(self) -> u32 {
        if self.has_separate_channel() { (self.variant() + 3) & 3 } else { 3 }
    }

    /// Returns the place of a channel among the stored endpoints, after the rotation.
    #[inline(always)]
    fn slot(self, channel: u32) -> u32 {
        if channel == self.separate_channel() {
            3
        } else if channel == 3 {
            self.separate_channel()
        } else {
            channel
        }
    }

    #[inline(always)]
    pub fn has_alpha(self) -> bool {
        self.number() >= 4
    }

    /// Returns the number of parts.
    #[inline(always)]
    pub fn parts(self) -> u32 {
        self.mode().subsets + u32::from(self.has_separate_channel())
    }

    /// Returns part `number`. A part beyond the last has no texels.
    #[inline(always)]
    pub fn part(self, number: u32) -> CandidatePart {
        let mode = self.mode();
        let has_separate_channel = self.has_separate_channel();
        let is_separate = has_separate_channel && number == 1;
        let [first, second, third] = Subset::all(mode.subsets, self.variant());
        let has_second_indices = has_separate_channel && is_separate != (self.variant() & 4 != 0);
        let all = if self.has_alpha() { 0b1111 } else { 0b0111 };
        CandidatePart {
            candidate: self,
            number: if is_separate { 0 } else { number },
            subset: if number == 0 || is_separate {
                first
            } else if number == 1 {
                second
            } else {
                third
            },
            channels: if is_separate {
                1 << self.separate_channel()
            } else {
                all ^ u32::from(has_separate_channel) << self.separate_channel()
            },
            precision: if is_separate { mode.alpha } else { mode.color } + mode.p_bits.min(1),
            p_bits: mode.p_bits,
            index_bits: if has_second_indices { mode.second_index } else { mode.index },
            has_second_indices,
        }
    }
}

impl CandidatePart {
    #[inline(always)]
    pub fn texels(&self) -> u32 {
        self.subset.texels()
    }

    /// Returns the offset of the array that holds the part's indices, in bits.
    #[inline(always)]
    pub fn indices_offset(&self) -> u32 {
        let first_bits = TEXELS * self.candidate.mode().index - 1;
        self.candidate.indices_offset() + if self.has_second_indices { first_bits } else { 0 }
    }

    /// Reads the part's endpoints from an encoded block, as RGBA8. Any channel that the part lacks
    /// is 255.
    #[inline(always)]
    pub fn endpoints(&self, block: u128) -> [u32; 2] {
        let Self { candidate, number, precision, p_bits, .. } = *self;
        let mode = candidate.mode();
        let subsets = mode.subsets;
        let width = precision - p_bits.min(1);
        let start = candidate.number() + 1 + mode.variant + 2 * number * width;
        let low_bits = (block >> (candidate.indices_offset() - (subsets - number) * p_bits)) as u32;
        let to_byte = |value: u32, low_bit: u32| {
            expand(if p_bits > 0 { value << 1 | low_bit & 1 } else { value }, precision)
        };
        let mut endpoints = [0; 2];
        for channel in 0..4 {
            let offset = start + candidate.slot(channel) * 2 * subsets * mode.color;
            let pair = (block >> offset) as u32;
            let missing = if self.channels >> channel & 1 == 0 { 0xff } else { 0 };
            endpoints[0] |= (to_byte(pair, low_bits) | missing) << (8 * channel);
            endpoints[1] |=
                (to_byte(pair >> width, low_bits >> (p_bits / 2)) | missing) << (8 * channel);
        }
        endpoints
    }

    /// Returns the block's header bits together with this part's fields. Takes the endpoints as
    /// RGBA8, and the indices with four bits per texel.
    #[inline(always)]
    pub fn bits(&self, [mut first, mut second]: [u32; 2], mut nibbles: u64) -> u128 {
        let Self { candidate, number, precision, p_bits, index_bits, .. } = *self;
        let mode = self.candidate.mode();
        let max_index = (1 << index_bits) - 1;
        if nibbles >> (4 * self.subset.anchor()) & max_index > max_index / 2 {
            (first, second, nibbles) =
                (second, first, nibbles ^ (max_index * 0x1111_1111_1111_1111));
        }
        let mut bits = u128::from((candidate.variant() << 1 | 1) << candidate.number());
        let subsets = mode.subsets;
        let start = candidate.number() + 1 + mode.variant;

        let width = precision - p_bits.min(1);
        let channel_bits = 2 * subsets * mode.color;
        for channel in 0..4 {
            let quantized = |endpoint: u32| (endpoint >> (8 * channel) & 0xff) >> (8 - width);
            let slot = candidate.slot(channel);
            let pair =
                (quantized(first) | quantized(second) << width) * (self.channels >> channel & 1);
            bits |= u128::from(pair) << (start + slot * channel_bits + 2 * number * width);
        }
        let start = start + 3 * channel_bits + 2 * subsets * mode.alpha;
        let p_bit = |endpoint: u32| endpoint >> (8 - precision) & 1;
        bits |= u128::from((p_bit(first) | p_bit(second) << 1) & ((1 << p_bits) - 1))
            << (start + number * p_bits);

        let mut indices = pack_indices(nibbles & (spread(self.texels()) * max_index), index_bits);
        // Dropping the highest anchor's top bit first leaves the others in their places.
        let mut anchors = candidate.anchors();
        while anchors != 0 {
            let texel = anchors.ilog2();
            let below = (1 << (texel * index_bits + index_bits - 1)) - 1;
            indices = indices & below | indices >> 1 & !below;
            anchors ^= 1 << texel;
        }
        let skipped = if self.has_second_indices { TEXELS * mode.index - 1 } else { 0 };
        bits | u128::from(indices) << (start + subsets * p_bits + skipped)
    }
}

/// Moves each of the 16 bits of `mask` to the lowest bit of a nibble.
#[inline(always)]
fn spread(mask: u32) -> u64 {
    let mut bits = u64::from(mask);
    bits = (bits | bits << 24) & 0x0000_00ff_0000_00ff;
    bits = (bits | bits << 12) & 0x000f_000f_000f_000f;
    bits = (bits | bits << 6) & 0x0303_0303_0303_0303;
    (bits | bits << 3) & 0x1111_1111_1111_1111
}

/// Closes the gaps between 16 `nibbles`, of which only the low `index_bits` may be set.
#[inline(always)]
fn pack_indices(nibbles: u64, index_bits: u32) -> u64 {
    let close =
        |bits: u64, low: u64, run: u32| bits & low | (bits & !low) >> (run * (4 - index_bits));
    let pairs = close(nibbles, 0x0f0f_0f0f_0f0f_0f0f, 1);
    let rows = close(pairs, 0x00ff_00ff_00ff_00ff, 2);
    close(close(rows, 0x0000_ffff_0000_ffff, 4), 0xffff_ffff, 8)
}
