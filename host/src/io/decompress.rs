//! Decoding compressed blocks to their format's working format.

use rayon::prelude::*;

use crate::base::Result;
use crate::types::{Alpha, BlockFormat, Chain, Format, Level};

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
            layers.for_each(|(index, target)| layer(chain.info.format, level, index, target));
        }
        Ok(())
    })
}

/// Decodes one layer of a level, which is in the compressed `format`, into packed rows.
pub fn layer(format: Format, level: Level, layer: usize, target: &mut [u8]) {
    let [block_width, block_height] = format.block_size().map(|side| side as usize);
    let pitch = level.width as usize * format.bytes_per_pixel();
    let block_pitch = block_width * format.bytes_per_pixel();
    let rows = level.bytes[layer * level.rows as usize * level.pitch..].par_chunks(level.pitch);
    target.par_chunks_mut(block_height * pitch).zip(rows).for_each(|(target, blocks)| {
        let mut texels = vec![0; block_height * block_pitch];
        for (column, block) in blocks.chunks(format.row().block_bytes as usize).enumerate() {
            decode_block(format, block, &mut texels, block_pitch);
            let start = column * block_pitch;
            let width = block_pitch.min(pitch - start);
            for (row, decoded) in target.chunks_mut(pitch).zip(texels.chunks(block_pitch)) {
                row[start..][..width].copy_from_slice(&decoded[..width]);
            }
        }
    });
}

fn decode_block(format: Format, block: &[u8], texels: &mut [u8], pitch: usize) {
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
