//! Reading DDS with the `dds` crate, which corrects the header mistakes that common writers make.

use std::ops::Range;

use dds::header::{
    AlphaMode, Dx9Header, Dx9PixelFormat, Dx10Header, FourCC, Header, MaskPixelFormat,
    ParseOptions, PixelFormatFlags, RawHeader,
};
use dds::{CubeMapFaces, PixelInfo};
use glam::UVec2;

use super::{LEGACY, LegacyFormat, PREFILTER_BYTES, PREFILTER_MARK};
use crate::base::{Error, Result};
use crate::io::contents::{ContainerHeader, LevelData, level_bytes, max_levels};
use crate::io::number::NumericType;
use crate::io::texels::{BitField, TexelLayout};
use crate::types::{Alpha, Chain, Color, FACES, Format, Layers, Prefilter, Tags};

/// The maximum number of bytes before the texel data.
pub const HEADER_BYTES: u64 = 148;

/// Reads the header from the `start` of a file of `length` bytes.
pub fn contents(start: &[u8], length: u64) -> Result<ContainerHeader> {
    parse(start, length).map(|(contents, _)| contents)
}

/// Returns the corrected header, and a warning if the correction dropped any levels.
pub fn header(start: &[u8], length: u64) -> Result<(Header, Vec<String>)> {
    const TEXTURE_2D: u32 = 3;
    let raw = RawHeader::read(&mut &start[Header::MAGIC.len()..]);
    let mut raw = raw.map_err(|_| Error::Decode("the DDS header is cut short".into()))?;
    // Some writers leave the dimension at 0.
    if let Some(dx10) = raw.dx10.as_mut().filter(|dx10| dx10.resource_dimension == 0) {
        dx10.resource_dimension = TEXTURE_2D;
    }
    let parse = |length| {
        Header::from_raw(&raw, &ParseOptions::new_permissive(length))
            .map_err(|error| Error::Decode(format!("the DDS header is damaged: {error}")))
    };
    let stated = parse(None)?;
    let corrected = parse(Some(length))?;
    let [declared, present] = [&stated, &corrected].map(|header| header.mipmap_count().get());
    if present >= declared.min(max_levels(UVec2::new(raw.width, raw.height), stated.depth())) {
        return Ok((corrected, Vec::new()));
    }
    // The file may instead be truncated. Dropping levels would then misplace every layer but the
    // first, so keep the header as written.
    if corrected.is_cube_map() || corrected.array_size() > 1 {
        return Ok((stated, Vec::new()));
    }
    Ok((
        corrected,
        vec![format!("its header declares {declared} levels, but the file holds {present}")],
    ))
}

/// Parses the header, and also returns the byte range of the texel data in the file.
pub fn parse(start: &[u8], length: u64) -> Result<(ContainerHeader, Range<usize>)> {
    let (header, warnings) = header(start, length)?;
    let (kind, (format, texels, color)) = match &header {
        Header::Dx10(header) => ("DDS with the DX10 header", dxgi_texels(header)),
        Header::Dx9(header) => ("DDS with the legacy header", legacy_texels(header)),
    };
    let pixels = texels.map(TexelLayout::pixel_info).or(PixelInfo::from_header(&header).ok());
    let mut texels = texels.ok_or_else(|| format!("the format {format}"));
    let mut layers =
        Layers::new(Some(header.array_size()).filter(|&size| size > 1), header.is_cube_map());
    let faces = header
        .dx9()
        .and_then(Dx9Header::cube_map_faces)
        .map(|faces: CubeMapFaces| faces.bits().count_ones());
    if let Some(faces @ ..FACES) = faces {
        (layers, texels) = (Layers::Array(faces), Err("a cube that lacks faces".into()));
    }

    let size = UVec2::new(header.width(), header.height());
    let depth = header.depth().filter(|&depth| depth > 1);
    let bytes = |level: u32| {
        let images = u64::from(layers.count()) * u64::from((depth.unwrap_or(1) >> level).max(1));
        level_bytes(pixels?, size, level, images)
    };
    let declared = header.mipmap_count().get();
    let max = max_levels(size, depth);
    if declared > max + 1 {
        return Err(Error::Decode(format!("{}x{} cannot have {declared} levels", size.x, size.y)));
    }
    // Some writers count one level past 1×1, and store it too.
    let mut levels = Vec::from_iter((0..declared).map(|level| bytes(level.min(31))));
    let first = (Header::MAGIC.len() + header.byte_len()) as u64;
    let end = levels.iter().flatten().fold(first, |end, &bytes| end.saturating_add(bytes));
    levels.truncate(max as usize);
    let contents = ContainerHeader {
        kind,
        is_deflated: false,
        has_legacy_header: header.dx9().is_some(),
        size,
        depth,
        levels,
        is_complete: end <= length,
        layers,
        format,
        // A format with no colour space tag gets the same default as an image file.
        color: color.unwrap_or(match texels {
            Ok(texels) if texels.format().row().has_srgb && !texels.is_signed() => Color::Srgb,
            _ => Color::Linear,
        }),
        texels,
        alpha: match header.alpha_mode() {
            AlphaMode::Premultiplied => Alpha::Premultiplied,
            AlphaMode::Custom => Alpha::Independent,
            _ => Alpha::Weighted,
        },
        is_bottom_up: false,
        prefilter: (start[PREFILTER_BYTES].strip_prefix(PREFILTER_MARK))
            .map_or(Prefilter::None, Prefilter::recorded_as),
        swizzle: None,
        tags: Tags { warnings, ..Tags::default() },
    };
    contents.check()?;
    Ok((contents, first as usize..end as usize))
}

/// A format's name, its texel layout if oxel can read it, and its transfer function if specified.
type ParsedFormat = (String, Option<TexelLayout>, Option<Color>);

fn dxgi_texels(header: &Dx10Header) -> ParsedFormat {
    let dxgi = header.dxgi_format;
    let name = format!("{dxgi:?}").replace(&format!(" ({})", u32::from(dxgi)), "");
    let color = (!name.ends_with("TYPELESS")).then_some(if dxgi.is_srgb() {
        Color::Srgb
    } else {
        Color::Linear
    });
    let depth = |bytes: usize, bits, number| {
        Some(TexelLayout::Fields(
            bytes,
            [Some(BitField { offset: 0, bits, number }), None, None, None],
        ))
    };
    let texels = match u32::from(dxgi) {
        19..=21 => depth(8, 32, NumericType::Float),
        40 => Some(TexelLayout::Exact(Format::R32F)),
        44..=46 => depth(4, 24, NumericType::Unsigned),
        48 => Some(TexelLayout::Exact(Format::Rg8)),
        55 => Some(TexelLayout::Exact(Format::R16)),
        _ => dds::Format::from_dxgi(dxgi).map(layout_of),
    };
    (name, texels, color)
}

/// Returns the texel layout for `format`. Prefers oxel's own formats, which need no conversion.
fn layout_of(format: dds::Format) -> TexelLayout {
    let number = match format {
        dds::Format::B8G8R8X8_UNORM => return TexelLayout::Opaque(Format::Bgra8, 4),
        dds::Format::BC3_UNORM_PREMULTIPLIED_ALPHA => return TexelLayout::Exact(Format::Bc3),
        // The `dds` crate would unpremultiply, but oxel keeps the values and tags them instead.
        dds::Format::BC2_UNORM_PREMULTIPLIED_ALPHA => {
            return TexelLayout::Other(dds::Format::BC2_UNORM);
        }
        _ => dds::header::DxgiFormat::try_from(format).ok(),
    };
    // Direct3D has withdrawn its numbers for ASTC, but NVIDIA's tools still write them.
    if let dds::PixelInfo::Block(block) = format.into()
        && format!("{format:?}").starts_with("ASTC")
        && let Some(astc) = Format::astc(<[u8; 2]>::from(block.size()).map(u32::from))
    {
        return TexelLayout::Exact(astc);
    }
    let own = number.and_then(|number| Format::numbered(number.into(), Format::dxgi));
    own.map_or(TexelLayout::Other(format), |(format, _)| TexelLayout::Exact(format))
}

fn legacy_texels(header: &Dx9Header) -> ParsedFormat {
    let (name, texels) = match &header.pixel_format {
        &Dx9PixelFormat::FourCC(four @ FourCC(number)) => {
            let name = match number {
                ..256 => format!("D3DFORMAT {number}"),
                letters => letters.to_le_bytes().escape_ascii().to_string(),
            };
            let own = LEGACY.iter().find(|(_, name)| *name == LegacyFormat::Number(number));
            (name, own.map(|row| row.0).or(dds::Format::from_four_cc(four).map(layout_of)))
        }
        Dx9PixelFormat::Mask(format) => {
            let MaskPixelFormat { r_bit_mask, g_bit_mask, b_bit_mask, a_bit_mask, .. } = *format;
            let masks = [r_bit_mask, g_bit_mask, b_bit_mask, a_bit_mask];
            let bits = u32::from(format.rgb_bit_count);
            let name = format!("{bits} bits under the masks {masks:x?}");
            match dds::Format::from_header(&header.clone().into()) {
                // Direct3D's own library wrote this format with red and blue swapped in the masks.
                Ok(format @ dds::Format::R10G10B10A2_UNORM) => {
                    (name, Some(TexelLayout::Other(format)))
                }
                _ if format.flags.contains(PixelFormatFlags::PAL8) => {
                    (format!("{bits} bits with a palette"), None)
                }
                _ => (name, masked_texels(format.flags, bits as usize / 8, masks)),
            }
        }
    };
    (name, texels, None)
}

fn masked_texels(
    flags: PixelFormatFlags,
    bytes: usize,
    mut masks: [u32; 4],
) -> Option<TexelLayout> {
    let is_signed =
        flags.intersects(PixelFormatFlags::BUMP_DUDV | PixelFormatFlags::BUMP_LUMINANCE);
    if flags.contains(PixelFormatFlags::YUV) {
        return None;
    }
    // Writers leave garbage in the masks that the flags do not enable.
    let has_alpha = flags.intersects(PixelFormatFlags::ALPHAPIXELS | PixelFormatFlags::ALPHA);
    let is_luminance = flags.contains(PixelFormatFlags::LUMINANCE);
    if !(has_alpha || is_signed) {
        masks[3] = 0;
    }
    if flags == PixelFormatFlags::ALPHA {
        masks[..3].fill(0);
    } else if is_luminance {
        masks = [masks[0], masks[0], masks[0], masks[3]];
    }
    let name = if is_luminance && masks[3] == 0 {
        LegacyFormat::Luminance
    } else {
        LegacyFormat::Masks(masks)
    };
    let has_size = |texels: TexelLayout| texels.pixel_info() == PixelInfo::fixed(bytes as u8);
    if let Some(&(own, _)) =
        LEGACY.iter().find(|row| !is_signed && row.1 == name && has_size(row.0))
    {
        return Some(own);
    }
    let fields = [0, 1, 2, 3].map(|channel| {
        let is_signed = is_signed && (channel < 2 || flags.contains(PixelFormatFlags::BUMP_DUDV));
        let mask = masks[channel];
        let number = if is_signed { NumericType::Signed } else { NumericType::Unsigned };
        (mask != 0).then(|| BitField {
            offset: mask.trailing_zeros(),
            bits: mask.count_ones(),
            number,
        })
    });
    let is_valid = |(field, mask): (&Option<BitField>, u32)| {
        field.is_none_or(|BitField { offset, bits, .. }| {
            (mask >> offset).trailing_ones() == bits && (offset + bits) as usize <= 8 * bytes
        })
    };
    (masks != [0; 4] && fields.iter().zip(masks).all(is_valid))
        .then_some(TexelLayout::Fields(bytes, fields))
}

/// Reads a DDS file. The data is stored layer by layer, and each layer has all its levels.
pub fn read(file: &[u8], max_pixels: u64) -> Result<Chain> {
    let (contents, range) = parse(file, file.len() as u64)?;
    let texels = contents.readable(max_pixels)?;
    let layers = contents.layers.count() as usize;
    let lengths =
        Vec::from_iter(contents.levels.iter().flatten().map(|&bytes| bytes as usize / layers));
    let stored = &file[range];
    let (chain, _) = contents.into_chain(texels, |level| {
        let bytes = stored[lengths[..level].iter().sum()..].into();
        Ok(LevelData { bytes, length: lengths[level], stride: stored.len() / layers })
    })?;
    Ok(chain)
}
