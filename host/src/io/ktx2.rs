//! KTX 2.0.

mod basis;
mod etc1s;
mod formats;
mod parts;
mod read;
mod uastc;
#[cfg(feature = "batch")]
mod unpack;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::Write;

use glam::UVec2;
use ktx2::dfd::{Basic, Block};
use ktx2::{ColorPrimaries, Header, Index, SupercompressionScheme, TransferFunction};

pub use self::parts::Parts;
pub use self::read::{contents, header_bytes, read};
use crate::base::Result;
use crate::types::{Alpha, BlockFormat, Chain, ChainInfo, Color, FACES, Format, Layers, Prefilter};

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
    if is_data(info.format, info.color, info.alpha) {
        basic.color_primaries = None;
    }
    if let Some([primaries, transfer]) = tags {
        basic.color_primaries = ColorPrimaries::new(primaries);
        basic.transfer_function = TransferFunction::new(transfer);
    }
    let levels = Vec::from_iter(chain.levels().map(|level| level.bytes.into()));
    let mut parts = Parts {
        header: header(format, type_size, info.pyramid.base, info.layers, levels.len()),
        descriptor: descriptor(basic),
        keys: writer_key(info.prefilter),
        global: Vec::new(),
        levels,
    };
    if info.is_bottom_up {
        parts.keys.insert("KTXorientation".into(), b"ru\0".into());
    }
    if info.format.is_etc1s() {
        let (global, levels) = etc1s::compress(&chain)?;
        parts.header.supercompression_scheme = Some(SupercompressionScheme::BasisLZ);
        (parts.global, parts.levels) = (global, levels.into_iter().map(Cow::Owned).collect());
    } else if info.has_green_in_alpha {
        // ETC1S needs no swizzle, because its descriptor names both channels.
        parts.keys.insert("KTXswizzle".into(), b"ra01\0".into());
    }
    parts.write(zstd, info.format.block_format(), writer)
}

/// Returns whether a texture holds data. Data has no primaries, and glTF rejects a data texture
/// that declares any.
fn is_data(format: Format, color: Color, alpha: Alpha) -> bool {
    (color, alpha) == (Color::Linear, Alpha::Independent) && !format.is_hdr_color()
}

/// Returns the header of a 2D texture with no supercompression, and an empty index.
fn header(
    format: Option<ktx2::Format>,
    type_size: u32,
    size: UVec2,
    layers: Layers,
    levels: usize,
) -> Header {
    Header {
        format,
        type_size,
        pixel_width: size.x,
        pixel_height: size.y,
        pixel_depth: 0,
        layer_count: layers.elements().unwrap_or(0),
        face_count: if layers.is_cube() { FACES } else { 1 },
        level_count: levels as u32,
        supercompression_scheme: None,
        index: Index {
            dfd_byte_offset: 0,
            dfd_byte_length: 0,
            kvd_byte_offset: 0,
            kvd_byte_length: 0,
            sgd_byte_offset: 0,
            sgd_byte_length: 0,
        },
    }
}

fn descriptor(basic: Basic) -> Vec<u8> {
    let block = Block::Basic(basic).to_vec();
    [&(4 + block.len() as u32).to_le_bytes(), &block[..]].concat()
}

/// Returns the key that names the writer. It has no version number, so that a texture's bytes
/// change only when its pixels do.
fn writer_key(prefilter: Prefilter) -> BTreeMap<String, Vec<u8>> {
    let name = prefilter.convention().map_or("oxel\0".into(), |convention| {
        format!("{PREFILTERED_WRITER}{prefilter}: {convention}\0")
    });
    [("KTXwriter".into(), name.into())].into()
}

/// Returns the standard descriptor of `format`, and its type size.
fn standard_descriptor(format: ktx2::Format, alpha: Alpha) -> Option<(Basic, u32)> {
    Basic::from_format_with(format, alpha == Alpha::Premultiplied, None, None, None).ok()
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
            let standard = format.and_then(|format| standard_descriptor(format, info.alpha));
            let (basic, type_size) = standard.expect("ktx2 describes every VkFormat in the table");
            Ok((format, basic, type_size))
        }
        Some(Uastc) => Ok((None, uastc::descriptor(info, chain)?, 1)),
        Some(Etc1s) => Ok((None, etc1s::descriptor(info, chain)?, 1)),
    }
}
