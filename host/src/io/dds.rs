//! DDS, with the DX10 header or the legacy one. The data is stored layer by layer, and each layer
//! has all its levels.

#[cfg(feature = "batch")]
mod copy;
mod read;

use std::io::{self, Write};
use std::ops::Range;

use ddsfile::{
    AlphaMode, Caps, Caps2, D3D10ResourceDimension, DataFormat, DxgiFormat, FourCC, Header,
    Header10,
};
use ddsfile::{PixelFormat, PixelFormatFlags};
use glam::UVec2;
use num_traits::FromPrimitive;

#[cfg(feature = "batch")]
pub use self::copy::{header_for, levels_of};
pub use self::read::{HEADER_BYTES, contents, read};
use super::texels::TexelLayout;
use crate::base::{Error, Result, require};
use crate::io::container::DdsHeader;
use crate::types::{Alpha, Chain, Color, Format, Layers, Prefilter};

pub const MAGIC: &[u8] = b"DDS ";
const WHOLE_CUBE: Caps2 = Caps2::CUBEMAP.union(Caps2::CUBEMAP_ALLFACES);

/// The bytes that record a prefilter: [`PREFILTER_MARK`], then its name, padded with zeros. They are
/// words 4 to 6 of `dwReserved1`, between those that GIMP and NVIDIA's tools put their own marks in.
const PREFILTER_BYTES: Range<usize> = 48..60;
const PREFILTER_MARK: &[u8] = b"oxel";

/// How the legacy header identifies a format.
#[derive(Clone, Copy, PartialEq)]
enum LegacyFormat {
    /// A FourCC code, or a `D3DFORMAT` number in the same field.
    Number(u32),
    /// The bit masks of red, green, blue and alpha.
    Masks([u32; 4]),
    Luminance,
}

const fn four_cc(name: &[u8; 4]) -> LegacyFormat {
    LegacyFormat::Number(u32::from_le_bytes(*name))
}

/// The legacy formats. If a format has several entries, the writer uses the first.
const LEGACY: [(TexelLayout, LegacyFormat); 22] = {
    use {Format::*, LegacyFormat::*, TexelLayout::*};
    [
        (Exact(Rgba8), Masks([0xff, 0xff00, 0xff_0000, 0xff00_0000])),
        (Exact(Bgra8), Masks([0xff_0000, 0xff00, 0xff, 0xff00_0000])),
        (Opaque(Rgba8, 3), Masks([0xff, 0xff00, 0xff_0000, 0])),
        (Opaque(Rgba8, 4), Masks([0xff, 0xff00, 0xff_0000, 0])),
        (Opaque(Bgra8, 3), Masks([0xff_0000, 0xff00, 0xff, 0])),
        (Opaque(Bgra8, 4), Masks([0xff_0000, 0xff00, 0xff, 0])),
        (Exact(Rg16), Masks([0xffff, 0xffff_0000, 0, 0])),
        (Exact(R8), Luminance),
        (Exact(R16), Luminance),
        (Exact(Rgba16), Number(36)),
        (Exact(R16F), Number(111)),
        (Exact(Rg16F), Number(112)),
        (Exact(Rgba16F), Number(113)),
        (Exact(R32F), Number(114)),
        (Exact(Rg32F), Number(115)),
        (Exact(Rgba32F), Number(116)),
        (Exact(Bc1), four_cc(b"DXT1")),
        (Exact(Bc3), four_cc(b"DXT5")),
        (Exact(Bc4), four_cc(b"ATI1")),
        (Exact(Bc4), four_cc(b"BC4U")),
        (Exact(Bc5), four_cc(b"ATI2")),
        (Exact(Bc5), four_cc(b"BC5U")),
    ]
};

/// What a DDS header records.
struct Description {
    size: UVec2,
    depth: Option<u32>,
    levels: u32,
    layers: Layers,
    dxgi: u32,
    /// The bytes of one layer of level 0.
    base_bytes: usize,
    /// It is `None` if the format has no alpha.
    alpha: Option<Alpha>,
    prefilter: Prefilter,
    /// The pixel format, if the header is the legacy one.
    legacy: Option<PixelFormat>,
}

pub fn write(chain: &Chain, kind: DdsHeader, writer: &mut impl Write) -> Result<()> {
    let chain = chain.converted()?;
    let info = chain.info;
    require_dds_format(info.format, DdsHeader::Dx10)?;
    let description = Description {
        size: info.pyramid.base,
        depth: None,
        levels: info.pyramid.levels,
        layers: info.layers,
        dxgi: info.number_in("DDS", Format::dxgi)?,
        base_bytes: info.level(0).bytes() / info.pyramid.layers as usize,
        alpha: info.format.has_alpha().then_some(info.alpha),
        prefilter: info.prefilter,
        legacy: (kind == DdsHeader::Legacy).then(|| legacy_format(info.format)).transpose()?,
    };
    writer.write_all(&description.header()?)?;
    write_levels(&Vec::from_iter(chain.levels().map(|level| level.bytes)), info.layers, writer)
}

impl Description {
    fn header(self) -> Result<Vec<u8>> {
        let Self { size, depth, levels, layers, base_bytes, prefilter, .. } = self;
        let format = DxgiFormat::from_u32(self.dxgi).expect("ddsfile knows every format");
        let is_compressed = format.get_block_size().is_some();
        let rows =
            size.y.div_ceil(format.get_pitch_height()) as usize * depth.unwrap_or(1) as usize;
        let pitch = base_bytes / rows;
        // `ddsfile` counts a row's bits in 32 bits.
        require!(pitch < 1 << 29, "a row of {pitch} bytes is too long for DDS");
        // For compressed formats the header stores a layer's size as a `u32`.
        let fits = !is_compressed || (base_bytes as u64) < 1 << 32;
        require!(fits, "a compressed layer of 4 GiB or more is too large for DDS: use KTX2");
        let shape = layers.is_cube().then_some(WHOLE_CUBE).or(depth.map(|_| Caps2::VOLUME));
        let mut header = Header::new_dxgi(size.y, size.x, depth, format, Some(levels), None, shape)
            .expect("ddsfile knows every format's pitch");
        header.caps.set(Caps::COMPLEX, levels > 1 || shape.is_some());
        // If the RGB flag is also set, some readers ignore the DX10 header.
        (header.spf.flags, header.spf.rgb_bit_count) = (PixelFormatFlags::FOURCC, None);
        let alpha = match self.alpha {
            None => AlphaMode::Unknown,
            Some(Alpha::Weighted) => AlphaMode::Straight,
            Some(Alpha::Premultiply | Alpha::Premultiplied) => AlphaMode::PreMultiplied,
            Some(Alpha::Independent) => AlphaMode::Custom,
        };
        let dimension = match depth {
            Some(_) => D3D10ResourceDimension::Texture3D,
            None => D3D10ResourceDimension::Texture2D,
        };
        let elements = layers.elements();
        let mut extension =
            Some(Header10::new(format, layers.is_cube(), dimension, elements.unwrap_or(1), alpha));
        if let Some(legacy) = self.legacy {
            require!(elements.is_none(), "the legacy DDS header cannot hold an array");
            (header.spf, extension) = (legacy, None);
        }

        let mut head = MAGIC.to_vec();
        header.write(&mut head).map_err(io::Error::other)?;
        extension
            .map_or(Ok(()), |extension| extension.write(&mut head))
            .map_err(io::Error::other)?;
        if prefilter != Prefilter::None {
            let record = [PREFILTER_MARK, prefilter.name().as_bytes()].concat();
            head[PREFILTER_BYTES][..record.len()].copy_from_slice(&record);
        }
        Ok(head)
    }
}

/// Writes `levels`, each of which holds all the layers, in the order of DDS.
pub fn write_levels(
    levels: &[impl AsRef<[u8]>],
    layers: Layers,
    writer: &mut impl Write,
) -> Result<()> {
    let layers = layers.count() as usize;
    for layer in 0..layers {
        for level in levels.iter().map(AsRef::as_ref) {
            let bytes = level.len() / layers;
            writer.write_all(&level[layer * bytes..][..bytes])?;
        }
    }
    Ok(())
}

/// Checks that `header` can describe `format`.
pub fn require_dds_format(format: Format, header: DdsHeader) -> Result<()> {
    require!(format.dxgi(Color::Linear).is_some(), "DDS cannot hold {format}: use KTX2");
    if header == DdsHeader::Legacy { legacy_format(format).map(drop) } else { Ok(()) }
}

fn legacy_format(format: Format) -> Result<PixelFormat> {
    let row = LEGACY
        .iter()
        .find(|(texels, _)| matches!(*texels, TexelLayout::Exact(exact) if exact == format));
    let (_, name) =
        row.ok_or_else(|| Error::Invalid(format!("the legacy DDS header cannot hold {format}")))?;
    let bits = 8 * format.bytes_per_pixel() as u32;
    let (flags, fourcc, masks) = match *name {
        LegacyFormat::Number(number) => (PixelFormatFlags::FOURCC, Some(FourCC(number)), [0; 4]),
        LegacyFormat::Luminance => (PixelFormatFlags::LUMINANCE, None, [(1 << bits) - 1, 0, 0, 0]),
        LegacyFormat::Masks(masks @ [.., 0]) => (PixelFormatFlags::RGB, None, masks),
        LegacyFormat::Masks(masks) => {
            (PixelFormatFlags::RGB | PixelFormatFlags::ALPHA_PIXELS, None, masks)
        }
    };
    let [r_bit_mask, g_bit_mask, b_bit_mask, a_bit_mask] = masks.map(Some);
    let rgb_bit_count = fourcc.is_none().then_some(bits);
    Ok(PixelFormat {
        size: 32,
        flags,
        fourcc,
        rgb_bit_count,
        r_bit_mask,
        g_bit_mask,
        b_bit_mask,
        a_bit_mask,
    })
}
