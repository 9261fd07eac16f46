//! Decoding compressed blocks to their format's working format.

mod astc;
pub mod etc;
mod flaw;
pub mod uastc;

use rayon::prelude::*;

use self::flaw::Flaw;
use crate::base::Result;
use crate::types::{Alpha, BlockFormat, Chain, ChainInfo, Color, Format, Level};

/// The numbers of a chain's blocks that decode to the error colour.
#[derive(Clone, Copy, Default)]
pub struct Flaws {
    illegal: usize,
    pub hdr: usize,
}

impl Flaws {
    /// Counts the flaws of `chain`. Only ASTC and UASTC can have any.
    pub fn of(chain: &Chain) -> Self {
        let format = chain.info.format;
        let flaw = |block: &[u8; 16]| match format.is_astc() {
            true => astc::flaw(*block, format.block_size()),
            false => uastc::flaw(block),
        };
        let mut flaws = Self::default();
        for level in chain.levels().filter(|_| format.is_astc() || format == Format::Uastc) {
            for flaw in Vec::from_par_iter(level.bytes.as_chunks().0.par_iter().filter_map(flaw)) {
                match flaw {
                    Flaw::Illegal => flaws.illegal += 1,
                    Flaw::Hdr => flaws.hdr += 1,
                }
            }
        }
        flaws
    }

    /// Returns a warning about a chain in `format`, if it has any flaw.
    pub fn warning(self, format: Format) -> Option<String> {
        let Self { illegal, hdr } = self;
        (illegal + hdr > 0).then(|| match format.is_astc() {
            true => format!(
                "some ASTC blocks are read as magenta, as on a GPU: {illegal} illegal and {hdr} HDR"
            ),
            false => format!("some UASTC blocks are read as magenta: {illegal} illegal"),
        })
    }
}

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
    let whole_block = || block.try_into().expect("ASTC and UASTC have blocks of 16 bytes");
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
        BlockFormat::Astc => {
            let is_srgb = info.color == Color::Srgb;
            astc::decode(whole_block(), format.block_size(), is_srgb, texels.as_chunks_mut().0);
        }
        BlockFormat::Uastc => texels.copy_from_slice(uastc::decode(&whole_block()).as_flattened()),
        BlockFormat::Etc1s => etc::slices(block, texels.as_chunks_mut().0),
    }
    if info.has_green_in_alpha {
        let texels = texels.as_chunks_mut().0;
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
