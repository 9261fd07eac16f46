//! Reading DDS, through `dds`, which knows the mistakes that common writers make in a header.

use std::ops::Range;

use dds::header::{
    AlphaMode, Dx9Header, Dx9PixelFormat, Dx10Header, FourCC, Header, MaskPixelFormat,
    ParseOptions, PixelFormatFlags, RawHeader,
};
use dds::{CubeMapFaces, PixelInfo};
use glam::UVec2;

use super::{LEGACY, Legacy};
use crate::base::{Error, Result};
use crate::io::contents::{Contents, Stored, level_bytes, most_levels};
use crate::io::number::Number;
use crate::io::texels::{Field, Texels};
use crate::types::{Alpha, Chain, Color, FACES, Format, Layers, Tags};

/// The most bytes that come before the texels.
pub const HEADER_BYTES: u64 = 148;

/// Reads the header from the `start` of a file of `length` bytes.
pub fn contents(start: &[u8], length: u64) -> Result<Contents> {
    parse(start, length).map(|(contents, _)| contents)
}

/// Returns the header, with its mistakes mended, and a warning if it lost levels by that.
fn header(start: &[u8], length: u64) -> Result<(Header, Vec<String>)> {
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
    let (stated, mended) = (parse(None)?, parse(Some(length))?);
    let [counted, held] = [&stated, &mended].map(|header| header.mipmap_count().get());
    if held >= counted.min(most_levels(UVec2::new(raw.width, raw.height), stated.depth())) {
        return Ok((mended, Vec::new()));
    }
    // The file may just as well be cut short, and then any layer but the first would be noise.
    if mended.is_cube_map() || mended.array_size() > 1 {
        return Ok((stated, Vec::new()));
    }
    Ok((mended, vec![format!("its header counts {counted} levels, and it holds {held}")]))
}

/// Also returns where the texels lie in the file.
fn parse(start: &[u8], length: u64) -> Result<(Contents, Range<usize>)> {
    let (header, warnings) = header(start, length)?;
    let (kind, (format, texels, color)) = match &header {
        Header::Dx10(header) => ("DDS with the DX10 header", dxgi_texels(header)),
        Header::Dx9(header) => ("DDS with the legacy header", legacy_texels(header)),
    };
    let pixels = texels.map(Texels::pixel_info).or(PixelInfo::from_header(&header).ok());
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

    let (size, depth) =
        (UVec2::new(header.width(), header.height()), header.depth().filter(|&depth| depth > 1));
    let bytes = |level: u32| {
        let images = u64::from(layers.count()) * u64::from((depth.unwrap_or(1) >> level).max(1));
        level_bytes(pixels?, size, level, images)
    };
    let (counted, most) = (header.mipmap_count().get(), most_levels(size, depth));
    if counted > most + 1 {
        return Err(Error::Decode(format!("{}x{} cannot have {counted} levels", size.x, size.y)));
    }
    // Some writers count one level past 1×1, and store it too.
    let mut levels = Vec::from_iter((0..counted).map(|level| bytes(level.min(31))));
    let first = (Header::MAGIC.len() + header.byte_len()) as u64;
    let end = levels.iter().flatten().fold(first, |end, &bytes| end.saturating_add(bytes));
    levels.truncate(most as usize);
    let contents = Contents {
        kind,
        size,
        depth,
        levels,
        is_whole: end <= length,
        layers,
        format,
        // A format with no tag is taken as an image file's pixels are.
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
        swizzle: None,
        tags: Tags { warnings, ..Tags::default() },
    };
    contents.check()?;
    Ok((contents, first as usize..end as usize))
}

/// A format's name, how it is read, and its colour if it says.
type Found = (String, Option<Texels>, Option<Color>);

fn dxgi_texels(header: &Dx10Header) -> Found {
    let dxgi = header.dxgi_format;
    let name = format!("{dxgi:?}").replace(&format!(" ({})", u32::from(dxgi)), "");
    let color = (!name.ends_with("TYPELESS")).then_some(if dxgi.is_srgb() {
        Color::Srgb
    } else {
        Color::Linear
    });
    let depth = |bytes: usize, bits, number| {
        Some(Texels::Fields(bytes, [Some(Field { offset: 0, bits, number }), None, None, None]))
    };
    let texels = match u32::from(dxgi) {
        19..=21 => depth(8, 32, Number::Float),
        40 => Some(Texels::Exact(Format::R32F)),
        44..=46 => depth(4, 24, Number::Unsigned),
        48 => Some(Texels::Exact(Format::Rg8)),
        55 => Some(Texels::Exact(Format::R16)),
        _ => dds::Format::from_dxgi(dxgi).map(known),
    };
    (name, texels, color)
}

/// Prefers oxel's own formats, whose texels are kept as they are.
fn known(format: dds::Format) -> Texels {
    let number = match format {
        dds::Format::B8G8R8X8_UNORM => return Texels::Opaque(Format::Bgra8, 4),
        dds::Format::BC3_UNORM_PREMULTIPLIED_ALPHA => return Texels::Exact(Format::Bc3),
        // The crate would divide by alpha, where oxel keeps the tag.
        dds::Format::BC2_UNORM_PREMULTIPLIED_ALPHA => return Texels::Other(dds::Format::BC2_UNORM),
        _ => dds::header::DxgiFormat::try_from(format).ok(),
    };
    let own = number.and_then(|number| Format::numbered(number.into(), Format::dxgi));
    own.map_or(Texels::Other(format), |(format, _)| Texels::Exact(format))
}

fn legacy_texels(header: &Dx9Header) -> Found {
    let (name, texels) = match &header.pixel_format {
        &Dx9PixelFormat::FourCC(four @ FourCC(number)) => {
            let name = match number {
                ..256 => format!("D3DFORMAT {number}"),
                letters => letters.to_le_bytes().escape_ascii().to_string(),
            };
            let own = LEGACY.iter().find(|(_, name)| *name == Legacy::Number(number));
            (name, own.map(|row| row.0).or(dds::Format::from_four_cc(four).map(known)))
        }
        Dx9PixelFormat::Mask(format) => {
            let MaskPixelFormat { r_bit_mask, g_bit_mask, b_bit_mask, a_bit_mask, .. } = *format;
            let (masks, bits) =
                ([r_bit_mask, g_bit_mask, b_bit_mask, a_bit_mask], u32::from(format.rgb_bit_count));
            let name = format!("{bits} bits under the masks {masks:x?}");
            match dds::Format::from_header(&header.clone().into()) {
                // Direct3D's own library wrote this format with red and blue swapped in the masks.
                Ok(format @ dds::Format::R10G10B10A2_UNORM) => (name, Some(Texels::Other(format))),
                _ if format.flags.contains(PixelFormatFlags::PAL8) => {
                    (format!("{bits} bits with a palette"), None)
                }
                _ => (name, masked_texels(format.flags, bits as usize / 8, masks)),
            }
        }
    };
    (name, texels, None)
}

fn masked_texels(flags: PixelFormatFlags, bytes: usize, mut masks: [u32; 4]) -> Option<Texels> {
    let is_signed =
        flags.intersects(PixelFormatFlags::BUMP_DUDV | PixelFormatFlags::BUMP_LUMINANCE);
    if flags.contains(PixelFormatFlags::YUV) {
        return None;
    }
    // Writers leave rubbish in the masks that the flags do not call for.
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
    let name = if is_luminance && masks[3] == 0 { Legacy::Luminance } else { Legacy::Masks(masks) };
    let has_size = |texels: Texels| texels.pixel_info() == PixelInfo::fixed(bytes as u8);
    if let Some(&(own, _)) =
        LEGACY.iter().find(|row| !is_signed && row.1 == name && has_size(row.0))
    {
        return Some(own);
    }
    let fields = [0, 1, 2, 3].map(|channel| {
        let is_signed = is_signed && (channel < 2 || flags.contains(PixelFormatFlags::BUMP_DUDV));
        let (mask, number) =
            (masks[channel], if is_signed { Number::Signed } else { Number::Unsigned });
        (mask != 0).then(|| Field {
            offset: mask.trailing_zeros(),
            bits: mask.count_ones(),
            number,
        })
    });
    let is_sound = |(field, mask): (&Option<Field>, u32)| {
        field.is_none_or(|Field { offset, bits, .. }| {
            (mask >> offset).trailing_ones() == bits && (offset + bits) as usize <= 8 * bytes
        })
    };
    (masks != [0; 4] && fields.iter().zip(masks).all(is_sound))
        .then_some(Texels::Fields(bytes, fields))
}

/// Its data goes layer by layer, each with all its levels.
pub fn read(file: &[u8], max_pixels: u64) -> Result<Chain> {
    let (contents, place) = parse(file, file.len() as u64)?;
    let (texels, layers) = (contents.readable(max_pixels)?, contents.layers.count() as usize);
    let lengths =
        Vec::from_iter(contents.levels.iter().flatten().map(|&bytes| bytes as usize / layers));
    let stored = &file[place];
    contents.gather(texels, |level| {
        let bytes = stored[lengths[..level].iter().sum()..].into();
        Ok(Stored { bytes, length: lengths[level], stride: stored.len() / layers })
    })
}
