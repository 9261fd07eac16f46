//! The codec for 8-bit normal maps.

use glam::Vec3;

use super::Codec;
use crate::bake::normal::stored_unit;
use crate::bytes::{byte_to_float, permute};
use crate::float::{Float, ROUND, exp2i};
use crate::storage::Raw;
use crate::texel::Texel;

/// Reads and writes three components and a channel of data.
///
/// Its texels are sums of codes. They get a length of 1 only as they are written, so each level has
/// the direction of the mean of all the normals under it.
#[derive(Clone, Copy)]
pub struct Normals;

impl Codec for Normals {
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
        let code = |channel| byte_to_float(word, channel);
        Texel::new(code(0), code(1), code(2), code(3))
    }

    #[inline(always)]
    fn encode(self, sums: Texel, level: u32) -> Raw {
        let mean = exp2i(-2 * level as i32);
        let vector = sums.map_rgb(|sum| sum.fma(mean * (2.0 / 255.0), -1.0)).rgb;
        let Vec3 { x, y, z } = stored_unit::<2>(vector, 127.5) + ROUND;
        let alpha = sums.alpha.fma(mean, ROUND);
        let (low, high) = (
            permute::<0x40>(x.to_bits(), y.to_bits()),
            permute::<0x40>(z.to_bits(), alpha.to_bits()),
        );
        [permute::<0x5410>(low, high), 0, 0, 0]
    }
}
