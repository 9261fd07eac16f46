//! Blocks back into texels.

use oxel_shared::compress::{Kind, SIDE};
use rayon::prelude::*;

use crate::{Chain, Format, Level, Result};

const ROWS: usize = SIDE as usize;

/// The texels of a compressed chain.
pub fn chain(chain: &Chain) -> Result<Chain> {
    Chain::filled(chain.info.decoded(), |targets| {
        for (level, target) in chain.levels().zip(targets) {
            let layers = target.par_chunks_mut(target.len() / level.layers as usize).enumerate();
            layers.for_each(|(number, target)| layer(chain.info.format, level, number, target));
        }
        Ok(())
    })
}

/// Writes the packed texels of one layer of a level in `format`, which is compressed.
pub fn layer(format: Format, level: Level, layer: usize, target: &mut [u8]) {
    let (kind, texel) = (format.compression().expect("it is compressed"), format.bytes_per_pixel());
    let (pitch, block_pitch) = (level.width as usize * texel, ROWS * texel);
    let rows = level.bytes[layer * level.rows as usize * level.pitch..].par_chunks(level.pitch);
    target.par_chunks_mut(ROWS * pitch).zip(rows).for_each(|(target, blocks)| {
        for (number, block) in blocks.chunks(kind.bytes() as usize).enumerate() {
            let mut texels = [0; 4 * ROWS * ROWS];
            match kind {
                Kind::Bc1 => bcdec_rs::bc1(block, &mut texels, block_pitch),
                Kind::Bc3 => bcdec_rs::bc3(block, &mut texels, block_pitch),
                Kind::Bc4 => bcdec_rs::bc4(block, &mut texels, block_pitch, false),
                Kind::Bc5 => bcdec_rs::bc5(block, &mut texels, block_pitch, false),
                Kind::Bc7 => bcdec_rs::bc7(block, &mut texels, block_pitch),
            }
            if format == Format::Bc1Rgb {
                texels.chunks_mut(4).for_each(|texel| texel[3] = u8::MAX);
            }
            let start = number * block_pitch;
            let width = block_pitch.min(pitch - start);
            for (row, decoded) in target.chunks_mut(pitch).zip(texels.chunks(block_pitch)) {
                row[start..][..width].copy_from_slice(&decoded[..width]);
            }
        }
    });
}
