//! UASTC's format descriptor. Its channel id tells a transcoder which channels to keep.

use ktx2::ColorModel;
use ktx2::dfd::Basic;

use super::basis;
use crate::base::Result;
use crate::io::decompress::uastc::is_opaque;
use crate::io::texels::TexelLayout;
use crate::types::{Chain, ChainInfo, Channels, Format};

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
    Some(TexelLayout::Basis(Format::Uastc, Channels { grey, opaque, is_texture: true }))
}

/// Returns the descriptor for storing `chain` as `info`.
pub fn descriptor(info: &ChainInfo, chain: &Chain) -> Result<Basic> {
    basis::descriptor(info, ColorModel::UASTC, &[channel_id(info, chain)])
}

/// Chooses the channel id. An opaque texture is marked as such even if its source had an alpha
/// channel, because it can then be transcoded to formats of half the size.
fn channel_id(info: &ChainInfo, chain: &Chain) -> u8 {
    match info.file {
        _ if info.has_green_in_alpha => RRRG,
        _ if basis::is_one_channel(chain) => RRR,
        Some(Channels { opaque: true, .. }) => RGB,
        _ if is_opaque(chain) => RGB,
        _ => RGBA,
    }
}
