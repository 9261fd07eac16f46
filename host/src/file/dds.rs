//! DDS, with the DX10 header.

use std::io::{self, Write};

use ddsfile::{
    AlphaMode, D3D10ResourceDimension, DxgiFormat, FourCC, Header, Header10, PixelFormatFlags,
};
use glam::UVec2;
use num_traits::FromPrimitive;

use super::Contents;
use crate::error::require;
use crate::{Alpha, Chain, Error, Format, Result};

pub const MAGIC: &[u8] = b"DDS ";

pub fn write(chain: &Chain, dxgi_format: u32, writer: &mut impl Write) -> Result<()> {
    let (info, level) = (chain.info, chain.info.level(0));
    // `ddsfile` counts a row's bits in 32 bits.
    require!(level.pitch < 1 << 29, "a row of {} bytes is too long for DDS", level.pitch);
    let format = DxgiFormat::from_u32(dxgi_format).expect("ddsfile knows every format");
    let mut header = Header::new_dxgi(
        level.height,
        level.width,
        None,
        format,
        Some(info.pyramid.levels),
        None,
        None,
    )
    .expect("ddsfile knows every format's pitch");
    // With the RGB flag beside it, some readers never look at the DX10 header.
    (header.spf.flags, header.spf.rgb_bit_count) = (PixelFormatFlags::FOURCC, None);
    let alpha = match info.alpha {
        _ if info.format.storage().channels < 4 => AlphaMode::Unknown,
        Alpha::Weighted => AlphaMode::Straight,
        Alpha::Premultiply | Alpha::Premultiplied => AlphaMode::PreMultiplied,
        Alpha::Independent => AlphaMode::Custom,
    };
    let extension = Header10::new(format, false, D3D10ResourceDimension::Texture2D, 1, alpha);

    let mut head = MAGIC.to_vec();
    header.write(&mut head).and_then(|()| extension.write(&mut head)).map_err(io::Error::other)?;
    writer.write_all(&head)?;
    Ok(chain.levels().try_for_each(|level| writer.write_all(level.bytes))?)
}

/// Reads what follows the magic number.
pub fn read(mut rest: &[u8]) -> Result<Chain> {
    let damaged = |error| Error::Decode(format!("damaged DDS: {error}"));
    let unread = |what: &str| Error::Decode(format!("oxel does not read DDS with {what}"));
    let header = Header::read(&mut rest).map_err(damaged)?;
    if header.spf.fourcc != Some(FourCC(FourCC::DX10)) {
        return Err(unread("the legacy header"));
    }
    let extension = Header10::read(&mut rest).map_err(damaged)?;
    if extension.array_size > 1 || !extension.misc_flag.is_empty() || header.depth.unwrap_or(1) > 1
    {
        return Err(unread("layers, faces or depth"));
    }
    let (format, color) = Format::numbered(extension.dxgi_format as u32, Format::dxgi)
        .ok_or_else(|| unread(&format!("the format {:?}", extension.dxgi_format)))?;
    let alpha = match extension.alpha_mode {
        AlphaMode::PreMultiplied => Alpha::Premultiplied,
        AlphaMode::Custom => Alpha::Independent,
        _ => Alpha::Weighted,
    };
    let (size, levels) =
        (UVec2::new(header.width, header.height), header.mip_map_count.unwrap_or(1));
    Contents { size, levels, format, color, alpha }.gather(|bytes| rest.split_off(..bytes))
}
