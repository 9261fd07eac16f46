//! What the format descriptors of UASTC and ETC1S have in common.

use std::num::NonZeroU8;

use ktx2::dfd::{Basic, ChannelTypeQualifiers, DataFormatFlags, SampleInformation};
use ktx2::{ColorModel, ColorPrimaries, TransferFunction};

use crate::base::Result;
use crate::types::{Alpha, Chain, ChainInfo, Channels, Color};

/// Returns a descriptor in which each channel id has an equal share of a block.
pub fn descriptor(info: &ChainInfo, model: ColorModel, channel_ids: &[u8]) -> Result<Basic> {
    let transfer = info.number_in("KTX2", |_, color| match color {
        Color::Linear => Some(TransferFunction::Linear),
        Color::Srgb => Some(TransferFunction::SRGB),
        Color::Gamma(_) => None,
    })?;
    let non_zero = |value| NonZeroU8::new(value).expect("the value is not 0");
    let mut flags = DataFormatFlags::empty();
    flags.set(DataFormatFlags::ALPHA_PREMULTIPLIED, info.alpha == Alpha::Premultiplied);
    let bytes = info.format.row().block_bytes as u8 / channel_ids.len() as u8;
    // A block's size is given even if the levels are supercompressed.
    let mut bytes_planes = [0; 8];
    bytes_planes[..channel_ids.len()].fill(bytes);
    let sample = |(index, &channel_type): (u16, _)| SampleInformation {
        bit_offset: index * 8 * u16::from(bytes),
        bit_length: non_zero(8 * bytes),
        channel_type,
        channel_type_qualifiers: ChannelTypeQualifiers::empty(),
        sample_positions: [0; 4],
        lower: 0,
        upper: u32::MAX,
    };
    Ok(Basic {
        color_model: Some(model),
        color_primaries: Some(ColorPrimaries::BT709),
        transfer_function: Some(transfer),
        flags,
        texel_block_dimensions: [4, 4, 1, 1].map(non_zero),
        bytes_planes,
        sample_information: (0..).zip(channel_ids).map(sample).collect(),
    })
}

/// Returns whether to mark a chain as `RRR`, which is only if it was read from a file as that.
/// Khronos's transcoder gives `RRR` a green and a blue of 0, and glTF reads roughness and metalness
/// from those.
pub fn is_one_channel(chain: &Chain) -> bool {
    matches!(chain.info.file, Some(Channels { grey: true, opaque: true, .. }))
        && chain.read_from.is_some()
}
