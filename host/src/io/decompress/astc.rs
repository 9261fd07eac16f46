//! Decodes two-dimensional ASTC with the LDR profile, in the mode `decode_unorm8`.
//!
//! The results equal astcenc's. Those of the `astc-decode` and `texture2ddecoder` crates do not,
//! because both round the interpolated colour as no decoding mode does.

mod endpoints;
mod header;
mod partition;
mod sequence;

use self::header::{Block, Interpolated, MAX_PARTITIONS, MAX_WEIGHTS};
use self::partition::Partitioning;
use super::flaw::{ERROR_COLOR, Flaw};

/// Returns the reason why a block of `size` texels has the error colour, if it has.
pub fn flaw(bytes: [u8; 16], size: [u32; 2]) -> Option<Flaw> {
    match Block::parse(u128::from_le_bytes(bytes), size) {
        None => Some(Flaw::Illegal),
        Some(Block::Solid(color)) => color.is_none().then_some(Flaw::Hdr),
        Some(Block::Interpolated(block)) => {
            block.endpoint_modes().iter().any(|&mode| endpoints::is_hdr(mode)).then_some(Flaw::Hdr)
        }
    }
}

/// Decodes a block of `size` texels to packed RGBA8.
pub fn decode(bytes: [u8; 16], size: [u32; 2], is_srgb: bool, texels: &mut [[u8; 4]]) {
    let bits = u128::from_le_bytes(bytes);
    match Block::parse(bits, size) {
        None => texels.fill(ERROR_COLOR),
        Some(Block::Solid(color)) => texels.fill(color.unwrap_or(ERROR_COLOR)),
        Some(Block::Interpolated(block)) => interpolate(bits, &block, size, is_srgb, texels),
    }
}

fn interpolate(
    bits: u128,
    block: &Interpolated,
    [width, height]: [u32; 2],
    is_srgb: bool,
    texels: &mut [[u8; 4]],
) {
    let endpoints = expanded_endpoints(bits, block, is_srgb);
    let planes = weight_planes(bits, block);
    let partitioning = Partitioning::new(block.seed, block.partitions, width * height);
    let [columns, rows] = block.grid;
    for (row, y) in texels.chunks_mut(width as usize).zip(0..) {
        let grid_y = grid_position(y, height, rows);
        for (texel, x) in row.iter_mut().zip(0..) {
            let position = [grid_position(x, width, columns), grid_y];
            let mut weights = [infill(&planes[0], columns, position); 4];
            if let Some(channel) = block.second_plane_channel {
                weights[channel] = infill(&planes[1], columns, position);
            }
            let [low, high] = endpoints[partitioning.of_texel(x, y)];
            *texel = std::array::from_fn(|channel| {
                let weight = weights[channel];
                ((low[channel] * (64 - weight) + high[channel] * weight + 32) >> 14) as u8
            });
        }
    }
}

/// Returns each partition's two endpoints, with 16 bits in each channel.
///
/// In an sRGB texture, alpha is expanded in the same way as colour, as astcenc 5.2 does. Some
/// versions of the specification expand it as in a linear texture, which differs by at most a code.
fn expanded_endpoints(
    bits: u128,
    block: &Interpolated,
    is_srgb: bool,
) -> [[[u32; 4]; 2]; MAX_PARTITIONS] {
    let expand = |value: u8| u32::from(value) << 8 | u32::from(if is_srgb { 0x80 } else { value });
    let range = block.color_range;
    let mut values = range
        .read(bits >> block.color_start, block.color_values)
        .map(|value| range.unquantize_color(value));
    let mut expanded = [[[0; 4]; 2]; MAX_PARTITIONS];
    for (pair, &mode) in expanded.iter_mut().zip(block.endpoint_modes()) {
        let mut own = [0; 8];
        let slots = own.iter_mut().take(endpoints::value_count(mode) as usize);
        slots.zip(&mut values).for_each(|(slot, value)| *slot = value.into());
        let colors = endpoints::decode(mode, own).unwrap_or([ERROR_COLOR; 2]);
        *pair = colors.map(|color| color.map(expand));
    }
    expanded
}

/// One plane's weights, from 0 to 64. The zeros after them are the neighbours of the last row.
type Plane = [u8; MAX_WEIGHTS as usize + 13];

fn weight_planes(bits: u128, block: &Interpolated) -> [Plane; 2] {
    let count = 1 + usize::from(block.second_plane_channel.is_some());
    let range = block.weight_range;
    let mut planes = [[0; size_of::<Plane>()]; 2];
    let values = range.read(bits.reverse_bits(), block.grid[0] * block.grid[1] * count as u32);
    for (index, value) in values.enumerate() {
        planes[index % count][index / count] = range.unquantize_weight(value);
    }
    planes
}

/// Returns a texel's coordinate in a grid of `weights`, in sixteenths.
fn grid_position(texel: u32, texels: u32, weights: u32) -> u32 {
    let scale = (1024 + texels / 2) / (texels - 1);
    (scale * texel * (weights - 1) + 32) >> 6
}

/// Interpolates the four weights around a [`grid_position`].
fn infill(plane: &Plane, columns: u32, [x, y]: [u32; 2]) -> u32 {
    let weight =
        |right, down| u32::from(plane[((y / 16 + down) * columns + x / 16 + right) as usize]);
    let [right, down] = [x % 16, y % 16];
    let both = (right * down + 8) >> 4;
    let sum = weight(0, 0) * (16 + both - right - down)
        + weight(1, 0) * (right - both)
        + weight(0, 1) * (down - both)
        + weight(1, 1) * both;
    (sum + 8) >> 4
}
