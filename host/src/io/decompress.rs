//! Decoding compressed blocks to their format's working format.

pub mod astc;
pub mod etc;

use rayon::prelude::*;

use crate::base::Result;
use crate::types::{Alpha, BlockFormat, Chain, ChainInfo, Color, Format, Level};

/// Decodes every level of a compressed chain.
pub fn chain(chain: &Chain) -> Result<Chain> {
    let mut info = chain.info.decoded();
    // BC6H holds colour, but an independent alpha would mark the result as data.
    if chain.info.format.is_hdr_color() {
        info.alpha = Alpha::Weighted;
    }
    Chain::filled(info, |targets| {
        for (level, target) in chain.levels().zip(targets) {
            let layers = target.par_chunks_mut(target.len() / level.layers as usize).enumerate();
            layers.for_each(|(index, target)| layer(&chain.info, level, index, target));
        }
        Ok(())
    })
}

/// Decodes one layer of a level of a compressed chain into packed rows.
pub fn layer(info: &ChainInfo, level: Level, layer: usize, target: &mut [u8]) {
    let blocks = &level.bytes[layer * level.rows as usize * level.pitch..];
    each_block(info.format, blocks, level.width, target, |block, texels| {
        decode_block(info, block, texels)
    });
}

/// Fills the packed rows of an image of that `width` from `blocks`, which are laid out as in
/// `format`. `decode` turns one block into its packed texels.
pub fn each_block(
    format: Format,
    blocks: &[u8],
    width: u32,
    target: &mut [u8],
    decode: impl Fn(&[u8], &mut [u8]) + Sync,
) {
    let [block_width, block_height] = format.block_size().map(|side| side as usize);
    let block_bytes = format.row().block_bytes as usize;
    let pitch = width as usize * format.bytes_per_pixel();
    let block_pitch = block_width * format.bytes_per_pixel();
    let rows = blocks.par_chunks(pitch.div_ceil(block_pitch) * block_bytes);
    target.par_chunks_mut(block_height * pitch).zip(rows).for_each(|(target, blocks)| {
        let mut texels = vec![0; block_height * block_pitch];
        for (column, block) in blocks.chunks(block_bytes).enumerate() {
            decode(block, &mut texels);
            let start = column * block_pitch;
            let width = block_pitch.min(pitch - start);
            for (row, decoded) in target.chunks_mut(pitch).zip(texels.chunks(block_pitch)) {
                row[start..][..width].copy_from_slice(&decoded[..width]);
            }
        }
    });
}

fn decode_block(info: &ChainInfo, block: &[u8], texels: &mut [u8]) {
    let format = info.format;
    let pitch = texels.len() / format.row().block_size.y as usize;
    match format.block_format().expect("the format is compressed") {
        BlockFormat::Bc1 => {
            bcdec_rs::bc1(block, texels, pitch);
            if !format.has_alpha() {
                texels.chunks_mut(4).for_each(|texel| texel[3] = u8::MAX);
            }
        }
        BlockFormat::Bc3 => bcdec_rs::bc3(block, texels, pitch),
        BlockFormat::Bc4 => bcdec_rs::bc4(block, texels, pitch, false),
        BlockFormat::Bc5 => bcdec_rs::bc5(block, texels, pitch, false),
        BlockFormat::Bc6h => decode_bc6h(block, texels, false),
        BlockFormat::Bc6hSigned => decode_bc6h(block, texels, true),
        BlockFormat::Bc7 => bcdec_rs::bc7(block, texels, pitch),
        BlockFormat::Etc2Rgb => etc::rgb(block, texels.as_chunks_mut().0),
        BlockFormat::Etc2Rgba1 => etc::rgba1(block, texels.as_chunks_mut().0),
        BlockFormat::Etc2Rgba => etc::rgba(block, texels.as_chunks_mut().0),
        BlockFormat::EacR | BlockFormat::EacRg => etc::eac(block, false, texels),
        BlockFormat::Astc => decode_astc(info, block, texels.as_chunks_mut().0),
    }
}

/// Decodes a block to packed RGBA8, and applies the chain's swizzle.
fn decode_astc(info: &ChainInfo, block: &[u8], texels: &mut [[u8; 4]]) {
    let block = block.try_into().expect("an ASTC block has 16 bytes");
    astc::decode(block, info.format.block_size(), info.color == Color::Srgb, texels);
    if info.has_green_in_alpha {
        texels.iter_mut().for_each(|texel| *texel = [texel[0], texel[3], 0, u8::MAX]);
    }
}

/// Decodes a block to packed, opaque RGBA16F.
fn decode_bc6h(block: &[u8], texels: &mut [u8], is_signed: bool) {
    const ONE: u16 = 0x3c00;
    let mut colors = [[0; 3]; 16];
    bcdec_rs::bc6h_half(block, colors.as_flattened_mut(), 4 * 3, is_signed);
    for (texel, [red, green, blue]) in texels.as_chunks_mut::<8>().0.iter_mut().zip(colors) {
        *texel = bytemuck::must_cast([red, green, blue, ONE]);
    }
}
