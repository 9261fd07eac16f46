//! Copying texels between DDS and KTX2, in formats that oxel need not decode.

use std::borrow::Cow;

use dds::PixelInfo;
use dds::header::DxgiFormat;
use ddsfile::{FourCC, PixelFormat, PixelFormatFlags};

use super::read::{header, parse};
use super::{Description, legacy_format};
use crate::base::{Error, Result, require};
use crate::io::container::DdsHeader;
use crate::io::contents::{ContainerHeader, level_bytes, size_mismatch};
use crate::io::ktx2::Parts;
use crate::io::texels::TexelLayout;
use crate::types::{Color, Format};

macro_rules! format_pairs {
    ($($same:ident)*; $($dxgi:ident $vulkan:ident,)*) => {
        &[
            $((DxgiFormat::$same, ktx2::Format::$same),)*
            $((DxgiFormat::$dxgi, ktx2::Format::$vulkan),)*
        ]
    };
}

/// The formats that both APIs have and oxel's table lacks. Direct3D names a packed format's
/// channels from the lowest bit, and Vulkan from the highest.
const FORMAT_PAIRS: &[(DxgiFormat, ktx2::Format)] = format_pairs! {
    R8_SNORM R8_UINT R8_SINT R8G8_SNORM R8G8_UINT R8G8_SINT
    R8G8B8A8_SNORM R8G8B8A8_UINT R8G8B8A8_SINT
    R16_SNORM R16_UINT R16_SINT R16G16_SNORM R16G16_UINT R16G16_SINT
    R16G16B16A16_SNORM R16G16B16A16_UINT R16G16B16A16_SINT
    R32_UINT R32_SINT R32G32_UINT R32G32_SINT R32G32B32_UINT R32G32B32_SINT
    R32G32B32A32_UINT R32G32B32A32_SINT D16_UNORM;
    R32G32B32_FLOAT R32G32B32_SFLOAT,
    D32_FLOAT D32_SFLOAT,
    R10G10B10A2_UNORM A2B10G10R10_UNORM_PACK32,
    R10G10B10A2_UINT A2B10G10R10_UINT_PACK32,
    B5G6R5_UNORM R5G6B5_UNORM_PACK16,
    B5G5R5A1_UNORM A1R5G5B5_UNORM_PACK16,
    B4G4R4A4_UNORM A4R4G4B4_UNORM_PACK16,
    BC2_UNORM BC2_UNORM_BLOCK,
    BC2_UNORM_SRGB BC2_SRGB_BLOCK,
    BC4_SNORM BC4_SNORM_BLOCK,
    BC5_SNORM BC5_SNORM_BLOCK,
};

/// Returns the `VkFormat` of the DDS `file` that `contents` describes, and its levels with their
/// layers together.
pub fn levels_of(
    file: &[u8],
    contents: &ContainerHeader,
) -> Result<(u32, Vec<Cow<'static, [u8]>>)> {
    let length = file.len() as u64;
    let stated = header(file, length)?.0.to_dx10().map(|header| header.dxgi_format);
    let dxgi = match (contents.texels.as_ref(), contents.color) {
        (Ok(TexelLayout::Other(dds::Format::BC2_UNORM)), Color::Srgb) => {
            Some(DxgiFormat::BC2_UNORM_SRGB)
        }
        (Ok(TexelLayout::Other(dds::Format::BC2_UNORM)), _) => Some(DxgiFormat::BC2_UNORM),
        _ => stated,
    };
    let paired = FORMAT_PAIRS.iter().find(|pair| Some(pair.0) == dxgi).map(|pair| pair.1.value());
    let own = contents.texels.as_ref().ok().and_then(|texels| texels.vulkan(contents.color));
    let number = paired.or(own).ok_or_else(|| {
        let what =
            contents.texels.clone().err().unwrap_or(format!("the format {}", contents.format));
        Error::Invalid(format!("{what} cannot be copied to another container: set `format`"))
    })?;

    let stored = &file[parse(file, length)?.1];
    let layers = contents.layers.count() as usize;
    let mut start = 0;
    let level = |bytes: &Option<u64>| {
        let length = bytes.ok_or_else(size_mismatch)? as usize / layers;
        let parts = stored.chunks(stored.len() / layers).map(|layer| &layer[start..][..length]);
        let level = Vec::from_iter(parts).concat();
        start += length;
        Ok(level.into())
    };
    Ok((number, contents.levels.iter().map(level).collect::<Result<_>>()?))
}

/// Returns the DDS header for the levels of `parts`, which `contents` describes.
pub fn header_for(parts: &Parts, contents: &ContainerHeader, kind: DdsHeader) -> Result<Vec<u8>> {
    let ContainerHeader { size, depth, layers, prefilter, .. } = *contents;
    let vulkan = parts.header.format;
    let own = vulkan.and_then(|format| Format::numbered(format.value(), Format::vulkan));
    let paired = FORMAT_PAIRS.iter().find(|pair| Some(pair.1) == vulkan).map(|pair| pair.0);
    let dxgi = own.and_then(|(format, color)| DxgiFormat::try_from(format.dxgi(color)?).ok());
    let dxgi = dxgi.or(paired).ok_or_else(|| {
        Error::Invalid(format!("DDS cannot hold {}: use KTX2, or set `format`", contents.format))
    })?;
    require!(depth.is_none() || layers.count() == 1, "DDS cannot hold an array of 3D textures");
    let pixels = PixelInfo::try_from(dxgi).expect("the `dds` crate knows each of these formats");
    for (level, bytes) in (0..).zip(&parts.levels) {
        let images = u64::from(layers.count()) * u64::from((depth.unwrap_or(1) >> level).max(1));
        if level_bytes(pixels, size, level, images) != Some(bytes.len() as u64) {
            return Err(size_mismatch());
        }
    }
    let legacy = || match own {
        Some((format, _)) => legacy_format(format),
        None => four_cc_format(dxgi).ok_or_else(|| {
            Error::Invalid(format!("the legacy DDS header cannot hold {}", contents.format))
        }),
    };
    let description = Description {
        size,
        depth: depth.filter(|&depth| depth > 1),
        levels: parts.levels.len() as u32,
        layers,
        dxgi: dxgi.into(),
        base_bytes: parts.levels[0].len() / layers.count() as usize,
        alpha: contents.format().filter(|format| format.has_alpha()).map(|_| contents.alpha),
        prefilter,
        legacy: (kind == DdsHeader::Legacy).then(legacy).transpose()?,
    };
    description.header()
}

fn four_cc_format(dxgi: DxgiFormat) -> Option<PixelFormat> {
    let code = dds::header::FourCC::try_from(dds::Format::from_dxgi(dxgi)?).ok()?;
    let fourcc = Some(FourCC(code.0));
    Some(PixelFormat { flags: PixelFormatFlags::FOURCC, fourcc, ..PixelFormat::default() })
}

#[cfg(test)]
mod tests {
    use ktx2::dfd::Basic;
    use num_traits::FromPrimitive;

    use super::*;

    #[test]
    fn each_pair_has_one_block_size_in_all_three_crates() {
        for &(dxgi, vulkan) in FORMAT_PAIRS {
            let (basic, _) = Basic::from_format(vulkan).unwrap();
            let [width, height, ..] = basic.texel_block_dimensions.map(|side| side.get().into());
            let bytes =
                PixelInfo::try_from(dxgi).unwrap().surface_bytes(dds::Size::new(width, height));
            let pitch = ddsfile::DxgiFormat::from_u32(dxgi.into()).unwrap();
            let pitch = ddsfile::DataFormat::get_pitch(&pitch, width).map(u64::from);
            assert_eq!([bytes, pitch], [Some(basic.bytes_planes[0].into()); 2], "{vulkan:?}");
        }
    }
}
