//! Finds the channels of a chain that hold roughness.

use oxel_shared::material::roughness::RoughnessChannels;

use super::options::MipOptions;
use crate::base::{Result, require};
use crate::ops::material::roughness::Roughen;
use crate::types::{ChainInfo, Channel, Color, Format, ImageInfo};

/// Returns the stage that raises the roughness of the `filtered` levels, if the options ask for it.
/// `content` describes the image after its swizzle, and `format` is the one that is stored.
pub fn roughness_stage(
    options: &MipOptions,
    content: &ImageInfo,
    filtered: ChainInfo,
    format: Format,
) -> Result<Option<Roughen>> {
    let Some(normals) = &options.roughness_from else { return Ok(None) };
    let is_grey = options.has_grey_pixels || content.is_grey();
    let stored_channels = if options.output_swizzle.is_some() { 4 } else { format.row().channels };
    let default = if stored_channels == 1 { Channel::RED } else { Channel::GREEN };
    let channel = options.roughness_channel.unwrap_or(default);
    if channel.is_alpha() {
        require!(content.has_alpha(), "the roughness is in alpha, which the image lacks");
    } else {
        require!(
            filtered.color == Color::Linear,
            "roughness is linear data, so it cannot be in a channel of {} colour",
            filtered.color
        );
    }
    let mask = if is_grey && !channel.is_alpha() { 0b111 } else { 1 << channel.index };
    require!(
        mask & ((1 << stored_channels) - 1) != 0,
        "the roughness is in the channel {channel}, which {format} lacks"
    );
    let storage = filtered.format.storage();
    let channels = RoughnessChannels { storage, mask, is_inverted: channel.is_inverted.into() };
    Roughen::new(normals, channels, filtered).map(Some)
}
