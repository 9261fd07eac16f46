//! UASTC's encoder. The `basisu` crate decodes and transcodes its blocks, and shares no code with
//! it.

mod alpha;
mod blocks;
mod gpus;
mod hints;
mod real_images;

use basisu::etc::uastc_to_etc2::transcode_uastc_to_etc2_rgba;
use basisu::uastc::astc_pack::transcode_uastc_to_astc;
use basisu::uastc::bc1::transcode_uastc_to_bc1;
use basisu::uastc::bc7::transcode_uastc_to_bc7;
use basisu::uastc::unpack::unpack_uastc;
use oxel::{Chain, Format, Image, MipOptions, Quality};
use oxel_reference::reference::compress::decode;

use super::{astc, on_cpu};

type Block = [u8; 16];

fn options(quality: Quality) -> MipOptions {
    astc::options_for(Format::Uastc).quality(quality)
}

fn hard(rows: u32, seed: u64) -> Image<'static> {
    astc::hard(Format::Uastc, rows, seed)
}

fn blocks(chain: &Chain) -> Vec<Block> {
    chain.levels().flat_map(|level| level.bytes.as_chunks().0.to_vec()).collect()
}

/// Decodes a block to RGBA8, as Khronos's transcoder does.
fn unpacked(block: &Block) -> Vec<[u8; 4]> {
    unpack_uastc(block, false).unwrap().map(|texel| texel.c).to_vec()
}

/// Transcodes a block to `format`, and decodes the result.
fn transcoded(block: &Block, format: Format) -> Vec<[u8; 4]> {
    let bytes = match format {
        Format::Rgba8 => return unpacked(block),
        Format::Astc4x4 => {
            let mut texels = [0; 16];
            let block = transcode_uastc_to_astc(block).unwrap();
            texture2ddecoder::decode_astc_block(&block, 4, 4, &mut texels);
            return texels.map(u32::to_le_bytes).map(|[b, g, r, a]| [r, g, b, a]).to_vec();
        }
        Format::Bc1 => transcode_uastc_to_bc1(block, false).unwrap().to_vec(),
        Format::Bc7 => transcode_uastc_to_bc7(block).unwrap().to_vec(),
        Format::Etc2Rgba => transcode_uastc_to_etc2_rgba(block).unwrap().to_vec(),
        _ => unreachable!("no test transcodes to {format}"),
    };
    decode(format, &bytes, 4, 4)
}

/// Encodes level 0 of an image of whole blocks, and returns its texels after transcoding.
fn through(format: Format, image: &Image, options: &MipOptions) -> Vec<[u8; 4]> {
    let blocks = blocks(&on_cpu(image, &options.clone().levels(1)));
    let blocks = Vec::from_iter(blocks.iter().map(|block| transcoded(block, format)));
    let width = image.info().width() as usize;
    let texel = |x: usize, y: usize| blocks[y / 4 * (width / 4) + x / 4][y % 4 * 4 + x % 4];
    (0..16 * blocks.len()).map(|at| texel(at % width, at / width)).collect()
}
