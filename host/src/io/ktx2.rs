//! KTX 2.0.

mod basis;
mod etc1s;
mod formats;
mod read;
mod uastc;

use std::borrow::Cow;
use std::io::Write;

use ktx2::dfd::{Basic, Block};
use ktx2::{ColorPrimaries, Header, Index, LevelIndex, SupercompressionScheme, TransferFunction};
use rayon::prelude::*;
use zstd::zstd_safe::CParameter;

pub use self::read::{contents, header_bytes, read};
use crate::base::buffer::zeroed;
use crate::base::{Result, require};
use crate::types::{Alpha, BlockFormat, Chain, ChainInfo, Color, FACES, Format};

/// The writer has no version number, so that a texture's bytes change only when its pixels do.
const WRITER: &[u8] = b"KTXwriter\0oxel\0";
const BOTTOM_UP: &[u8] = b"KTXorientation\0ru\0";
const GREEN_IN_ALPHA: &[u8] = b"KTXswizzle\0ra01\0";
/// The start of the writer's name in a prefiltered file. The prefilter and its convention follow.
/// `ktx validate` would warn of a key of our own.
const PREFILTERED_WRITER: &str = "oxel, prefiltered with ";

pub fn write(chain: &Chain, zstd: Option<u8>, writer: &mut impl Write) -> Result<()> {
    // Tags that came from a KTX2 file are written back unchanged. Any other profile is applied.
    let tags = chain.tags.ktx2;
    let chain = if tags.is_some() { Cow::Borrowed(chain) } else { chain.converted()? };
    let mut info = chain.info;
    if let Some([_, transfer]) = tags
        && (transfer != TransferFunction::SRGB.value() || !has_format(info.format, info.color))
    {
        info.color = Color::Linear;
    }
    let (format, mut basic, type_size) = describe(&info, &chain)?;
    if let Some(level) = zstd {
        require!(level <= 22, "the Zstandard level must be from 1 to 22, or 0, not {level}");
    }
    if (info.color, info.alpha) == (Color::Linear, Alpha::Independent)
        && !info.format.is_hdr_color()
    {
        // Data has no primaries, and glTF rejects a data texture that declares any.
        basic.color_primaries = None;
    }
    if let Some([primaries, transfer]) = tags {
        basic.color_primaries = ColorPrimaries::new(primaries);
        basic.transfer_function = TransferFunction::new(transfer);
    }
    let block = Block::Basic(basic).to_vec();
    let descriptor = [&(4 + block.len() as u32).to_le_bytes(), &block[..]].concat();
    let prefiltered = info.prefilter.convention().map(|convention| {
        format!("KTXwriter\0{PREFILTERED_WRITER}{}: {convention}\0", info.prefilter)
    });
    let is_etc1s = info.format.is_etc1s();
    // KTX2 requires the keys to be sorted.
    let pairs = [
        info.is_bottom_up.then_some(BOTTOM_UP),
        // ETC1S's descriptor names both channels, and glTF allows no swizzle.
        (info.has_green_in_alpha && !is_etc1s).then_some(GREEN_IN_ALPHA),
        Some(prefiltered.as_ref().map_or(WRITER, String::as_bytes)),
    ];
    let mut keys = Vec::new();
    for pair in pairs.into_iter().flatten() {
        keys.extend([&(pair.len() as u32).to_le_bytes(), pair].concat());
        keys.resize(keys.len().next_multiple_of(4), 0);
    }

    let levels = Vec::from_iter(chain.levels().map(|level| level.bytes));
    let (scheme, global, stored) = if is_etc1s {
        let (global, stored) = etc1s::compress(&chain)?;
        (
            Some(SupercompressionScheme::BasisLZ),
            global,
            stored.into_iter().map(Cow::Owned).collect(),
        )
    } else {
        let stored = levels.par_iter().map(|&bytes| match zstd {
            Some(level) => compress(bytes, level, info.format).map(Cow::Owned),
            None => Ok(Cow::Borrowed(bytes)),
        });
        let scheme = zstd.map(|_| SupercompressionScheme::Zstandard);
        (scheme, Vec::new(), stored.collect::<Result<Vec<_>>>()?)
    };

    let descriptor_at = Header::LENGTH + LevelIndex::LENGTH * chain.levels().len();
    let keys_at = descriptor_at + descriptor.len();
    let keys_end = keys_at + keys.len();
    let global_at = if is_etc1s { keys_end.next_multiple_of(8) } else { keys_end };
    let header = Header {
        format,
        type_size,
        pixel_width: info.pyramid.base.x,
        pixel_height: info.pyramid.base.y,
        pixel_depth: 0,
        layer_count: info.layers.elements().unwrap_or(0),
        face_count: if info.layers.is_cube() { FACES } else { 1 },
        level_count: info.pyramid.levels,
        supercompression_scheme: scheme,
        index: Index {
            dfd_byte_offset: descriptor_at as u32,
            dfd_byte_length: descriptor.len() as u32,
            kvd_byte_offset: keys_at as u32,
            kvd_byte_length: keys.len() as u32,
            sgd_byte_offset: if is_etc1s { global_at as u64 } else { 0 },
            sgd_byte_length: global.len() as u64,
        },
    };

    // The smallest level comes first. Without supercompression, each level is aligned to the least
    // common multiple of 4 and the block size.
    let block_bytes = info.format.row().block_bytes as usize;
    let alignment = if scheme.is_some() {
        1
    } else {
        block_bytes << 2_u32.saturating_sub(block_bytes.trailing_zeros())
    };
    let mut end = global_at + global.len();
    let mut placed = Vec::new();
    for bytes in stored.iter().rev() {
        let start = end.next_multiple_of(alignment);
        placed.push((start - end, start as u64, bytes));
        end = start + bytes.len();
    }

    writer.write_all(&header.as_bytes())?;
    for (&(_, byte_offset, bytes), level) in placed.iter().rev().zip(levels) {
        let byte_length = bytes.len() as u64;
        // With BasisLZ, the size depends on the format that a reader transcodes to.
        let uncompressed_byte_length = if is_etc1s { 0 } else { level.len() as u64 };
        writer.write_all(
            &LevelIndex { byte_offset, byte_length, uncompressed_byte_length }.as_bytes(),
        )?;
    }
    writer.write_all(&descriptor)?;
    writer.write_all(&keys)?;
    writer.write_all(&vec![0; global_at - keys_end])?;
    writer.write_all(&global)?;
    for (padding, _, bytes) in placed {
        writer.write_all(&vec![0; padding])?;
        writer.write_all(bytes)?;
    }
    Ok(())
}

fn part(bytes: &[u8], start: u64, length: u64) -> Option<&[u8]> {
    bytes.get(start.try_into().ok()?..)?.get(..length.try_into().ok()?)
}

/// Returns whether KTX2 has a standard descriptor for `format` with that transfer function.
fn has_format(format: Format, color: Color) -> bool {
    format.vulkan(color).is_some() || format.is_sampled_as(color)
}

/// Returns the `VkFormat`, the format descriptor and the type size for storing `chain` as `info`. A
/// format that Vulkan lacks has no `VkFormat`, and needs a descriptor of its own here.
fn describe(info: &ChainInfo, chain: &Chain) -> Result<(Option<ktx2::Format>, Basic, u32)> {
    use BlockFormat::*;
    match info.format.block_format() {
        None
        | Some(
            Bc1 | Bc3 | Bc4 | Bc5 | Bc6h | Bc6hSigned | Bc7 | Etc2Rgb | Etc2Rgba1 | Etc2Rgba | EacR
            | EacRg | Astc,
        ) => {
            let format = ktx2::Format::new(info.number_in("KTX2", Format::vulkan)?);
            let is_premultiplied = info.alpha == Alpha::Premultiplied;
            let standard =
                |format| Basic::from_format_with(format, is_premultiplied, None, None, None).ok();
            let (basic, type_size) =
                format.and_then(standard).expect("ktx2 describes every VkFormat in the table");
            Ok((format, basic, type_size))
        }
        Some(Uastc) => Ok((None, uastc::descriptor(info, chain)?, 1)),
        Some(Etc1s) => Ok((None, etc1s::descriptor(info, chain)?, 1)),
    }
}

/// Compresses with Zstandard. The output is allocated here, because `zstd` aborts if it runs out of
/// memory.
///
/// A large level of blocks is compressed in sections, on several threads. The result is one frame,
/// and is the same for any number of threads. Plain pixels and the slower Zstandard levels are not
/// divided, because they gain more from distant matches.
fn compress(bytes: &[u8], level: u8, format: Format) -> Result<Vec<u8>> {
    const SECTION_BYTES: usize = 1 << 20;
    let mut packed = zeroed(zstd::zstd_safe::compress_bound(bytes.len()) as u64)?;
    let mut compressor = zstd::bulk::Compressor::new(level.into())?;
    if format.block_format().is_some() && level <= 9 && bytes.len() > SECTION_BYTES {
        let workers = rayon::current_num_threads().min(bytes.len().div_ceil(SECTION_BYTES));
        compressor.set_parameter(CParameter::NbWorkers(workers as u32))?;
        compressor.set_parameter(CParameter::JobSize(SECTION_BYTES as u32))?;
        // Each section can refer to an eighth of a window before it.
        compressor.set_parameter(CParameter::OverlapSizeLog(6))?;
        // A section needs no larger table, and each thread has to clear its own.
        compressor.set_parameter(CParameter::HashLog(19))?;
    }
    // Up to level 16, Zstandard ignores matches of four bytes in a large input. BC1's endpoints and
    // its indices are that long, and so are many repeats in UASTC.
    let has_short_matches = matches!(
        format.block_format(),
        Some(BlockFormat::Bc1 | BlockFormat::Bc3 | BlockFormat::Uastc)
    );
    if has_short_matches && level <= 16 && bytes.len() > 256 << 10 {
        compressor.set_parameter(CParameter::MinMatch(4))?;
    }
    let length = compressor.compress_to_buffer(bytes, &mut packed[..])?;
    packed.truncate(length);
    Ok(packed)
}
