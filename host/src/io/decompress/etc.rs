//! Decodes ETC2 and EAC. ETC1, and so ETC1S, is a subset of ETC2.
//!
//! `texture2ddecoder` decodes the colour formats. It gives EAC only 8 bits, so that is done here.

/// The magnitudes of the four negative modifiers in each of EAC's tables. The positive modifiers
/// are each one less.
const MODIFIERS: [[u8; 4]; 16] = [
    [3, 6, 9, 15],
    [3, 7, 10, 13],
    [2, 5, 8, 13],
    [2, 4, 6, 13],
    [3, 6, 8, 12],
    [3, 7, 9, 11],
    [4, 7, 8, 11],
    [3, 5, 8, 11],
    [2, 6, 8, 10],
    [2, 5, 8, 10],
    [2, 4, 8, 10],
    [2, 5, 7, 10],
    [3, 4, 7, 10],
    [1, 2, 3, 10],
    [4, 6, 8, 9],
    [3, 5, 7, 9],
];

pub fn rgb(block: &[u8], texels: &mut [[u8; 4]]) {
    decode_color(texture2ddecoder::decode_etc2_rgb_block, block, texels);
}

pub fn rgba1(block: &[u8], texels: &mut [[u8; 4]]) {
    decode_color(texture2ddecoder::decode_etc2_rgba1_block, block, texels);
    // The library leaves a colour in transparent texels, but the specification makes them black.
    texels.iter_mut().filter(|texel| texel[3] == 0).for_each(|texel| *texel = [0; 4]);
}

pub fn rgba(block: &[u8], texels: &mut [[u8; 4]]) {
    decode_color(texture2ddecoder::decode_etc2_rgba8_block, block, texels);
}

/// Decodes ETC1S. If there is a second slice, its green is alpha.
pub fn slices(block: &[u8], texels: &mut [[u8; 4]]) {
    let (color, alpha) = block.split_at(8);
    rgb(color, texels);
    if !alpha.is_empty() {
        let mut greys = [[0; 4]; 16];
        rgb(alpha, &mut greys);
        texels.iter_mut().zip(greys).for_each(|(texel, grey)| texel[3] = grey[1]);
    }
}

fn decode_color(decode: fn(&[u8], &mut [u32]), block: &[u8], texels: &mut [[u8; 4]]) {
    let mut words = [0; 16];
    decode(block, &mut words);
    for (texel, [blue, green, red, alpha]) in texels.iter_mut().zip(words.map(u32::to_le_bytes)) {
        *texel = [red, green, blue, alpha];
    }
}

/// Decodes a block of one or two channels to packed R16 or RG16. Signed values are mapped from
/// −1..=1 to 0..=1.
pub fn eac(block: &[u8], is_signed: bool, texels: &mut [u8]) {
    let channels = block.as_chunks::<8>().0;
    let samples = texels.as_chunks_mut().0;
    for (channel, &bytes) in channels.iter().enumerate() {
        for texel in 0..16 {
            let offset = eac_offset(u64::from_be_bytes(bytes), texel);
            let value = if is_signed {
                let value = (8 * i32::from((bytes[0] as i8).max(-127)) + offset).clamp(-1023, 1023);
                ((value + 1023) * 65535 + 1023) / 2046
            } else {
                let value = (8 * i32::from(bytes[0]) + 4 + offset).clamp(0, 2047);
                value << 5 | value >> 6
            };
            samples[texel * channels.len() + channel] = (value as u16).to_le_bytes();
        }
    }
}

/// Returns the difference between a texel and the block's base value, in 11-bit codes.
fn eac_offset(bits: u64, texel: usize) -> i32 {
    // The indices run down each column, starting from the highest bits.
    let index = (bits >> (45 - 3 * (texel % 4 * 4 + texel / 4))) as usize & 7;
    let magnitude = i32::from(MODIFIERS[(bits >> 48) as usize & 15][index % 4]);
    let modifier = if index < 4 { -magnitude } else { magnitude - 1 };
    modifier * (8 * ((bits >> 52) as i32 & 15)).max(1)
}
