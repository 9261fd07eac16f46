//! KTX 2.0.

use std::io::Write;

use glam::UVec2;
use ktx2::dfd::{Basic, Block, DataFormatFlags};
use ktx2::{Header, Index, LevelIndex};

use super::Contents;
use crate::{Alpha, Chain, Color, Error, Format, Result};

/// It has no version, so that a texture's bytes change only when its pixels do.
const WRITER: &[u8] = b"KTXwriter\0oxel\0";
/// Where a format descriptor has its primaries, which its transfer function and flags follow.
const PRIMARIES_AT: u64 = 13;

pub fn write(chain: &Chain, vulkan_format: u32, writer: &mut impl Write) -> Result<()> {
    let info = chain.info;
    let format = ktx2::Format::new(vulkan_format).expect("no format has the number 0");
    let (mut basic, type_size) =
        Basic::from_format_with(format, info.alpha == Alpha::Premultiplied, None, None, None)
            .expect("ktx2 describes every uncompressed format");
    if (info.color, info.alpha) == (Color::Linear, Alpha::Independent) {
        basic.color_primaries = None; // Data has none, and glTF refuses it with any.
    }
    let block = Block::Basic(basic).to_vec();
    let descriptor = [&(4 + block.len() as u32).to_le_bytes(), &block[..]].concat();
    let mut keys = [&(WRITER.len() as u32).to_le_bytes(), WRITER].concat();
    keys.resize(keys.len().next_multiple_of(4), 0);

    let descriptor_at = Header::LENGTH + LevelIndex::LENGTH * chain.levels().len();
    let keys_at = descriptor_at + descriptor.len();
    let header = Header {
        format: Some(format),
        type_size,
        pixel_width: info.pyramid.base.x,
        pixel_height: info.pyramid.base.y,
        pixel_depth: 0,
        layer_count: 0,
        face_count: 1,
        level_count: info.pyramid.levels,
        supercompression_scheme: None,
        index: Index {
            dfd_byte_offset: descriptor_at as u32,
            dfd_byte_length: descriptor.len() as u32,
            kvd_byte_offset: keys_at as u32,
            kvd_byte_length: keys.len() as u32,
            sgd_byte_offset: 0,
            sgd_byte_length: 0,
        },
    };

    // The smallest level comes first, and each starts at a multiple of both 4 and a texel's size.
    let mut end = keys_at + keys.len();
    let mut placed = Vec::new();
    for level in chain.levels().rev() {
        let start = end.next_multiple_of(info.format.bytes_per_pixel().max(4));
        placed.push((start - end, start as u64, level.bytes));
        end = start + level.bytes.len();
    }

    writer.write_all(&header.as_bytes())?;
    for &(_, byte_offset, bytes) in placed.iter().rev() {
        let byte_length = bytes.len() as u64;
        writer.write_all(
            &LevelIndex { byte_offset, byte_length, uncompressed_byte_length: byte_length }
                .as_bytes(),
        )?;
    }
    writer.write_all(&descriptor)?;
    writer.write_all(&keys)?;
    for (padding, _, bytes) in placed {
        writer.write_all(&[0; 16][..padding])?;
        writer.write_all(bytes)?;
    }
    Ok(())
}

/// `ktx2::Reader` is of no use here: it panics on some damaged format descriptors.
pub fn read(bytes: &[u8]) -> Result<Chain> {
    let damaged = || Error::Decode("the KTX2 header is damaged or cut short".into());
    let (header, index) = bytes.split_first_chunk().ok_or_else(damaged)?;
    let header = Header::from_bytes(header).map_err(|_| damaged())?;
    let part = |start: u64, length: u64| {
        bytes.get(start.try_into().ok()?..)?.get(..length.try_into().ok()?)
    };
    let unread = |what: &str| Error::Decode(format!("oxel does not read KTX2 with {what}"));
    if header.pixel_depth > 0 || header.layer_count > 0 || header.face_count != 1 {
        return Err(unread("layers, faces or depth"));
    }
    if header.supercompression_scheme.is_some() {
        return Err(unread("supercompression"));
    }
    let number = header.format.map_or(0, |format| format.value());
    let (format, color) = Format::numbered(number, Format::vulkan)
        .ok_or_else(|| unread(&format!("VkFormat {number}")))?;
    let Some(&[primaries, _, flags]) =
        part(u64::from(header.index.dfd_byte_offset) + PRIMARIES_AT, 3)
    else {
        return Err(damaged());
    };
    let alpha = match (flags & DataFormatFlags::ALPHA_PREMULTIPLIED.bits(), primaries, color) {
        (1.., ..) => Alpha::Premultiplied,
        (_, 0, Color::Linear) => Alpha::Independent,
        _ => Alpha::Weighted,
    };
    let size = UVec2::new(header.pixel_width, header.pixel_height.max(1));
    let mut levels = index.as_chunks().0.iter().map(LevelIndex::from_bytes);
    Contents { size, levels: header.level_count, format, color, alpha }.gather(|bytes| {
        let level = levels.next()?;
        part(level.byte_offset, level.byte_length).filter(|data| data.len() == bytes)
    })
}
