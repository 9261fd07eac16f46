//! Interpreting KTX2's codes for formats, primaries and transfer functions.

use ktx2::dfd::{Basic, ChannelTypeQualifiers as Qualifiers, SampleInformation};
use ktx2::{ColorModel, ColorPrimaries as Primaries, TransferFunction as Transfer};
use moxcms::{ColorPrimaries, XyY};

use crate::io::number::NumericType;
use crate::io::texels::{BitField, TexelLayout};
use crate::types::profile::{Profile, ToneCurve};
use crate::types::{Color, Format};

/// Returns a format's texel layout, and the transfer function that its name implies. Returns `None`
/// if oxel cannot read the format.
pub fn texels(format: ktx2::Format) -> Option<(TexelLayout, Color)> {
    use dds::Format::*;
    let number = format.value();
    if let Some(known) = TexelLayout::of_vulkan(number) {
        return Some(known);
    }
    let texels = match number {
        135 | 136 => TexelLayout::Other(BC2_UNORM),
        140 => TexelLayout::Other(BC4_SNORM),
        142 => TexelLayout::Other(BC5_SNORM),
        154 => TexelLayout::SignedEac(Format::EacR),
        156 => TexelLayout::SignedEac(Format::EacRg),
        1_000_470_000 => fields(2, [(0, 5), (5, 5), (10, 5), (15, 1)]),
        1_000_470_001 => fields(1, [(0, 0), (0, 0), (0, 0), (0, 8)]),
        _ => from_descriptor(format)?,
    };
    Some((texels, if name(format).contains("SRGB") { Color::Srgb } else { Color::Linear }))
}

/// Returns Vulkan's name for the format, without the `VK_FORMAT_` prefix.
pub fn name(format: ktx2::Format) -> String {
    match (format.value(), format!("{format:?}")) {
        (1_000_470_000, _) => "A1B5G5R5_UNORM_PACK16".into(),
        (1_000_470_001, _) => "A8_UNORM".into(),
        (number, name) if name.contains('(') => format!("VkFormat {number}"),
        (_, name) => name,
    }
}

/// Returns a layout of unsigned channels, each given as a bit offset and a bit count.
fn fields(bytes: usize, channels: [(u32, u32); 4]) -> TexelLayout {
    let field = |(offset, bits)| {
        (bits > 0).then_some(BitField { offset, bits, number: NumericType::Unsigned })
    };
    TexelLayout::Fields(bytes, channels.map(field))
}

/// Derives the layout of an uncompressed normalised or float format from its standard descriptor.
fn from_descriptor(format: ktx2::Format) -> Option<TexelLayout> {
    const DEPTH: u8 = 14;
    const ALPHA: u8 = 15;
    let (basic, _) = Basic::from_format(format).ok()?;
    let is_plain = basic.color_model == Some(ColorModel::RGBSDA)
        && basic.texel_block_dimensions.iter().all(|side| side.get() == 1);
    let mut fields = [None; 4];
    for sample in basic.sample_information.iter().filter(|_| is_plain) {
        let SampleInformation {
            bit_offset, bit_length, channel_type_qualifiers: qualifiers, ..
        } = *sample;
        let channel = match sample.channel_type {
            color @ 0..3 => usize::from(color),
            DEPTH => 0,
            ALPHA => 3,
            _ => continue,
        };
        let number = match bit_length.get() {
            16 | 32 | 64 if qualifiers.contains(Qualifiers::FLOAT) => NumericType::Float,
            _ if name(format).contains("SNORM") => NumericType::Signed,
            _ if name(format).contains("UNORM") || name(format).contains("SRGB") => {
                NumericType::Unsigned
            }
            _ => return None,
        };
        fields[channel] =
            Some(BitField { offset: bit_offset.into(), bits: bit_length.get().into(), number });
    }
    (fields != [None; 4]).then_some(TexelLayout::Fields(basic.bytes_planes[0].into(), fields))
}

/// Returns a texture's transfer function and profile. `tags` are its primaries and transfer codes,
/// and `color` is what its format implies. There is no profile if the texture is sRGB or linear,
/// with sRGB's primaries.
pub fn color_space(
    tags: [u8; 2],
    color: Color,
    is_float: bool,
    has_color: bool,
) -> (Color, Option<Profile>) {
    let primaries = Primaries::new(tags[0]);
    let transfer = Transfer::new(tags[1]);
    let (color, is_standard, curve) = match transfer {
        _ if color == Color::Srgb => (color, true, Some(ToneCurve::SRGB)),
        None | Some(Transfer::Linear) => (color, true, Some(ToneCurve::LINEAR)),
        Some(Transfer::SRGB) => (Color::Srgb, true, Some(ToneCurve::SRGB)),
        Some(other) => (if is_float { Color::Linear } else { Color::Srgb }, false, curve(other)),
    };
    let primaries = primaries.filter(|&primaries| has_color && primaries != Primaries::BT709);
    let mut names = Vec::from_iter(primaries.map(|primaries| format!("{primaries:?} primaries")));
    names.extend(
        transfer
            .filter(|_| !is_standard)
            .map(|transfer| format!("the transfer function {transfer:?}")),
    );
    let profile = (!names.is_empty()).then(|| {
        let known = primaries.map(chromaticities);
        let curve = curve.filter(|_| !matches!(known, Some(None)));
        Profile::new(names.join(" and "), curve, known.flatten())
    });
    (color, profile)
}

/// Returns the curve that decodes to linear values, for transfer functions whose range is 0 to 1.
fn curve(transfer: Transfer) -> Option<ToneCurve> {
    let camera = |offset: f64, slope: f64, knee| {
        ToneCurve::Parametric([
            1.0 / 0.45,
            1.0 / (1.0 + offset),
            offset / (1.0 + offset),
            1.0 / slope,
            knee,
            0.0,
            0.0,
        ])
    };
    Some(match transfer {
        Transfer::ITU => camera(0.099, 4.5, 0.081),
        Transfer::ST240 => camera(0.1115, 4.0, 0.0912),
        Transfer::NTSC => ToneCurve::gamma(2.2),
        Transfer::BT1886 => ToneCurve::gamma(2.4),
        Transfer::PALOETF => ToneCurve::gamma(2.5),
        Transfer::DCIP3 => ToneCurve::gamma(2.6),
        Transfer::PAL625EOTF => ToneCurve::gamma(2.8),
        Transfer::AdobeRGB => ToneCurve::gamma(563.0 / 256.0),
        _ => return None,
    })
}

/// Returns the chromaticities of the primaries and of their white point.
fn chromaticities(primaries: Primaries) -> Option<(ColorPrimaries, XyY)> {
    let white = |x, y| XyY::new(x, y, 1.0);
    let d65 = white(0.3127, 0.3290);
    let aces = white(0.32168, 0.33767);
    Some(match primaries {
        Primaries::BT601EBU => (ColorPrimaries::BT_470BG, d65),
        Primaries::BT601SMPTE => (ColorPrimaries::BT_601, d65),
        Primaries::BT2020 => (ColorPrimaries::BT_2020, d65),
        Primaries::ACES => (ColorPrimaries::ACES_2065_1, aces),
        Primaries::ACESCC => (ColorPrimaries::ACES_CG, aces),
        Primaries::NTSC1953 => (ColorPrimaries::BT_470M, white(0.310, 0.316)),
        Primaries::PAL525 => (ColorPrimaries::BT_601, white(0.3101, 0.3162)),
        Primaries::DISPLAYP3 => (ColorPrimaries::DISPLAY_P3, d65),
        Primaries::AdobeRGB => (ColorPrimaries::ADOBE_RGB, d65),
        _ => return None,
    })
}
