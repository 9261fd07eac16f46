//! Decodes UASTC LDR with the `basisu` crate, to the values that Khronos's transcoder gives for
//! RGBA32.

use basisu::uastc::huff_modes::HUFF_MODES;
use basisu::uastc::unpack::{unpack_to_block, unpack_uastc};
use rayon::prelude::*;

use super::flaw::{ERROR_COLOR, Flaw};
use crate::types::Chain;

/// Decodes a block to RGBA8. The transcoder interpolates sRGB in the same way as linear values.
pub fn decode(block: &[u8; 16]) -> [[u8; 4]; 16] {
    unpack_uastc(block, false).map_or([ERROR_COLOR; 16], |texels| texels.map(|texel| texel.c))
}

/// Returns [`Flaw::Illegal`] if the block has a reserved mode or partition pattern.
pub fn flaw(block: &[u8; 16]) -> Option<Flaw> {
    unpack_to_block(block, false, false).is_none().then_some(Flaw::Illegal)
}

/// Returns whether alpha is 255 throughout a chain of UASTC blocks.
pub fn is_opaque(chain: &Chain) -> bool {
    let is_opaque = |block: &[u8; 16]| {
        // Only modes 8 to 17 store alpha.
        !(8..=17).contains(&HUFF_MODES[usize::from(block[0] & 127)])
            || decode(block).iter().all(|texel| texel[3] == u8::MAX)
    };
    chain.levels().all(|level| level.bytes.as_chunks().0.par_iter().all(is_opaque))
}
