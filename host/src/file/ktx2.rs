//! KTX 2.0.

use std::borrow::Cow;
use std::io::Write;

use glam::UVec2;
use ktx2::dfd::{Basic, Block, DataFormatFlags};
use ktx2::{Header, Index, KeyValueDataIterator, LevelIndex, SupercompressionScheme};
use rayon::prelude::*;
use zstd::zstd_safe::get_frame_content_size;

use super::contents::{Contents, Texels, unlike_header};
use super::format_number;
use crate::error::require;
use crate::layers::FACES;
use crate::{Alpha, Chain, Color, Error, Format, Layers, Result};

/// It has no version, so that a texture's bytes change only when its pixels do.
const WRITER: &[u8] = b"KTXwriter\0oxel\0";
const BOTTOM_UP: &[u8] = b"KTXorientation\0ru\0";
/// Zstandard's shortest block is 4 bytes, and its longest gives 128 KiB.
const GREATEST_RATIO: usize = 1 << 15;
/// Where a format descriptor has its primaries, which its transfer function and flags follow.
const PRIMARIES_AT: u64 = 13;

pub fn write(chain: &Chain, zstd: Option<u8>, writer: &mut impl Write) -> Result<()> {
    let (info, vulkan_format) = (chain.info, format_number(&chain.info, "KTX2", Format::vulkan)?);
    require!(
        zstd.is_none_or(|level| (1..=22).contains(&level)),
        "a level of Zstandard is from 1 to 22"
    );
    let format = ktx2::Format::new(vulkan_format).expect("no format has the number 0");
    let (mut basic, type_size) =
        Basic::from_format_with(format, info.alpha == Alpha::Premultiplied, None, None, None)
            .expect("ktx2 describes every format");
    if (info.color, info.alpha) == (Color::Linear, Alpha::Independent)
        && info.format != Format::Rgb9E5
    {
        basic.color_primaries = None; // Data has none, and glTF refuses it with any.
    }
    let block = Block::Basic(basic).to_vec();
    let descriptor = [&(4 + block.len() as u32).to_le_bytes(), &block[..]].concat();
    let mut keys = Vec::new();
    for pair in info.is_bottom_up.then_some(BOTTOM_UP).into_iter().chain([WRITER]) {
        keys.extend([&(pair.len() as u32).to_le_bytes(), pair].concat());
        keys.resize(keys.len().next_multiple_of(4), 0);
    }

    let descriptor_at = Header::LENGTH + LevelIndex::LENGTH * chain.levels().len();
    let keys_at = descriptor_at + descriptor.len();
    let header = Header {
        format: Some(format),
        type_size,
        pixel_width: info.pyramid.base.x,
        pixel_height: info.pyramid.base.y,
        pixel_depth: 0,
        layer_count: info.layers.elements().unwrap_or(0),
        face_count: if info.layers.is_cube() { FACES } else { 1 },
        level_count: info.pyramid.levels,
        supercompression_scheme: zstd.map(|_| SupercompressionScheme::Zstandard),
        index: Index {
            dfd_byte_offset: descriptor_at as u32,
            dfd_byte_length: descriptor.len() as u32,
            kvd_byte_offset: keys_at as u32,
            kvd_byte_length: keys.len() as u32,
            sgd_byte_offset: 0,
            sgd_byte_length: 0,
        },
    };

    let levels = Vec::from_iter(chain.levels().map(|level| level.bytes));
    let stored = levels.par_iter().map(|&bytes| match zstd {
        Some(level) => zstd::bulk::compress(bytes, level.into()).map(Cow::Owned),
        None => Ok(Cow::Borrowed(bytes)),
    });
    let stored = stored.collect::<std::io::Result<Vec<_>>>()?;

    // The smallest level comes first. Each that is not supercompressed starts at a multiple of both
    // 4 and a texel's size, or a block's.
    let alignment = if zstd.is_some() { 1 } else { info.format.unit_bytes().max(4) };
    let mut end = keys_at + keys.len();
    let mut placed = Vec::new();
    for bytes in stored.iter().rev() {
        let start = end.next_multiple_of(alignment);
        placed.push((start - end, start as u64, bytes));
        end = start + bytes.len();
    }

    writer.write_all(&header.as_bytes())?;
    for (&(_, byte_offset, bytes), level) in placed.iter().rev().zip(levels) {
        let (byte_length, uncompressed_byte_length) = (bytes.len() as u64, level.len() as u64);
        writer.write_all(
            &LevelIndex { byte_offset, byte_length, uncompressed_byte_length }.as_bytes(),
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
pub fn read(bytes: &[u8], max_pixels: u64) -> Result<Chain> {
    let damaged = || Error::Decode("the KTX2 header is damaged or cut short".into());
    let (header, levels) = bytes.split_first_chunk().ok_or_else(damaged)?;
    let header = Header::from_bytes(header).map_err(|_| damaged())?;
    let part = |start: u64, length: u64| {
        bytes.get(start.try_into().ok()?..)?.get(..length.try_into().ok()?)
    };
    let unread = |what: &str| Error::Decode(format!("oxel does not read KTX2 with {what}"));
    let format =
        header.format.ok_or_else(|| unread("Basis Universal, or any format that Vulkan lacks"))?;
    let (texels, color) = Texels::of_vulkan(format.value())
        .ok_or_else(|| unread(&format!("the format {format:?}")))?;
    let is_packed = match header.supercompression_scheme {
        None => false,
        Some(SupercompressionScheme::Zstandard) => true,
        Some(scheme) => return Err(unread(&format!("the supercompression {scheme:?}"))),
    };
    if header.pixel_depth > 0 {
        return Err(unread("a 3D texture"));
    }

    let index = header.index;
    let tags = part(u64::from(index.dfd_byte_offset) + PRIMARIES_AT, 3);
    let keys = part(index.kvd_byte_offset.into(), index.kvd_byte_length.into());
    let (Some(&[primaries, _, flags]), Some(keys), 1 | FACES) = (tags, keys, header.face_count)
    else {
        return Err(damaged());
    };
    let alpha = match (flags & DataFormatFlags::ALPHA_PREMULTIPLIED.bits(), primaries, color) {
        (1.., ..) => Alpha::Premultiplied,
        (_, 0, Color::Linear) => Alpha::Independent,
        _ => Alpha::Weighted,
    };
    let mut keys = KeyValueDataIterator::new(keys);
    let contents = Contents {
        kind: if is_packed { "KTX2 with Zstandard" } else { "KTX2" },
        size: UVec2::new(header.pixel_width, header.pixel_height.max(1)),
        levels: header.level_count,
        layers: Layers::new(
            Some(header.layer_count).filter(|&count| count > 0),
            header.face_count == FACES,
        ),
        texels,
        color,
        alpha,
        is_bottom_up: keys
            .any(|(key, value)| key == "KTXorientation" && value.get(1) == Some(&b'u')),
    };

    let (layout, mut levels) =
        (contents.layout(max_pixels)?, levels.as_chunks().0.iter().map(LevelIndex::from_bytes));
    let parts = layout.stored_bytes().map(|expected| {
        let level = levels.next()?;
        let data = part(level.byte_offset, level.byte_length)?;
        let can_unpack = || {
            let said = get_frame_content_size(data)
                .is_ok_and(|size| size.is_none_or(|size| size == expected as u64));
            said && expected / GREATEST_RATIO <= data.len()
                && level.uncompressed_byte_length == expected as u64
        };
        (if is_packed { can_unpack() } else { data.len() == expected }).then_some(data)
    });
    let parts = parts.collect::<Option<Vec<_>>>().ok_or_else(unlike_header)?;
    layout.gather(|level, target| {
        if !is_packed {
            target.copy_from_slice(parts[level]);
            return Ok(());
        }
        match zstd::bulk::decompress_to_buffer(parts[level], target) {
            Ok(length) if length == target.len() => Ok(()),
            Ok(_) => Err(unlike_header()),
            Err(error) => Err(Error::Decode(format!("cannot unpack level {level}: {error}"))),
        }
    })
}
