//! The pixel converter for 8-bit normal maps.

use glam::Vec3;

use super::PixelConverter;
use crate::bake::normal::encode_unit;
use crate::bytes::{byte_to_float, permute};
use crate::float::{Float, ROUND, exp2i};
use crate::storage::Raw;
use crate::texel::Texel;

/// Reads and writes three normal components and a fourth channel of other data.
///
/// Its decoded texels are sums of 8-bit values. They are normalised only when they are encoded, so
/// each texel of every level points along the mean of all the source normals that it covers.
#[derive(Clone, Copy)]
pub struct Normals;

impl PixelConverter for Normals {
    const GAIN: f32 = 2.0;

    #[inline(always)]
    fn source_bytes(self) -> u32 {
        4
    }

    #[inline(always)]
    fn target_bytes(self) -> u32 {
        4
    }

    #[inline(always)]
    fn decode(self, [word, ..]: Raw) -> Texel {
        let byte = |channel| byte_to_float(word, channel);
        Texel::new(byte(0), byte(1), byte(2), byte(3))
    }

    #[inline(always)]
    fn encode(self, sums: Texel, level: u32) -> Raw {
        let to_mean = exp2i(-2 * level as i32);
        let vector = sums.map_rgb(|sum| sum.fma(to_mean * (2.0 / 255.0), -1.0)).rgb;
        let Vec3 { x, y, z } = encode_unit::<2>(vector, 127.5) + ROUND;
        let alpha = sums.alpha.fma(to_mean, ROUND);
        let low = permute::<0x40>(x.to_bits(), y.to_bits());
        let high = permute::<0x40>(z.to_bits(), alpha.to_bits());
        [permute::<0x5410>(low, high), 0, 0, 0]
    }
}
