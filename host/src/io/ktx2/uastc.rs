//! UASTC's format descriptor. Its channel id tells a transcoder which channels to keep.

use std::num::NonZeroU8;

use ktx2::dfd::{Basic, ChannelTypeQualifiers, DataFormatFlags, SampleInformation};
use ktx2::{ColorModel, ColorPrimaries, TransferFunction};

use crate::base::Result;
use crate::io::decompress::uastc::is_opaque;
use crate::io::texels::TexelLayout;
use crate::types::{Alpha, Chain, ChainInfo, Channels, Color};

const RGB: u8 = 0;
const RGBA: u8 = 3;
/// One channel, repeated in red, green and blue.
const RRR: u8 = 4;
/// Two channels, as luminance and alpha. glTF does not allow it.
pub const RRRG: u8 = 5;
/// Two channels, in red and green.
const RG: u8 = 6;

/// Returns the layout of blocks with that channel id, if the id is defined.
pub fn texels(channel_id: u8) -> Option<TexelLayout> {
    let (grey, opaque) = match channel_id {
        RGB | RG => (false, true),
        RGBA | RRRG => (false, false),
        RRR => (true, true),
        _ => return None,
    };
    Some(TexelLayout::Uastc(Channels { grey, opaque, is_texture: true }))
}

/// Returns the descriptor for storing `chain` as `info`.
pub fn descriptor(info: &ChainInfo, chain: &Chain) -> Result<Basic> {
    let transfer = info.number_in("KTX2", |_, color| match color {
        Color::Linear => Some(TransferFunction::Linear),
        Color::Srgb => Some(TransferFunction::SRGB),
        Color::Gamma(_) => None,
    })?;
    let non_zero = |value| NonZeroU8::new(value).expect("the value is not 0");
    let mut flags = DataFormatFlags::empty();
    flags.set(DataFormatFlags::ALPHA_PREMULTIPLIED, info.alpha == Alpha::Premultiplied);
    Ok(Basic {
        color_model: Some(ColorModel::UASTC),
        color_primaries: Some(ColorPrimaries::BT709),
        transfer_function: Some(transfer),
        flags,
        texel_block_dimensions: [4, 4, 1, 1].map(non_zero),
        // A block's size is given even if the levels are supercompressed.
        bytes_planes: [16, 0, 0, 0, 0, 0, 0, 0],
        sample_information: vec![SampleInformation {
            bit_offset: 0,
            bit_length: non_zero(128),
            channel_type: channel_id(info, chain),
            channel_type_qualifiers: ChannelTypeQualifiers::empty(),
            sample_positions: [0; 4],
            lower: 0,
            upper: u32::MAX,
        }],
    })
}

/// Chooses the channel id. An opaque texture is marked as such even if its source had an alpha
/// channel, because it can then be transcoded to formats of half the size.
///
/// Grey is `RGB`, unless it was read from a file as `RRR`. Khronos's transcoder gives `RRR` a green
/// and a blue of 0, and glTF reads roughness and metalness from those.
fn channel_id(info: &ChainInfo, chain: &Chain) -> u8 {
    match info.file {
        _ if info.has_green_in_alpha => RRRG,
        Some(Channels { grey: true, opaque: true, .. }) if chain.read_from.is_some() => RRR,
        Some(Channels { opaque: true, .. }) => RGB,
        _ if is_opaque(chain) => RGB,
        _ => RGBA,
    }
}
