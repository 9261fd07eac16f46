//! UASTC's fit on the CPU, with one block in each SIMD lane.

use oxel_shared::compress::uastc::{self, BLOCK_BYTES, Settings, VALID_MASK};
use oxel_shared::compress::visibility::Translucent;
use pulp::{Simd, WithSimd};

use crate::base::{Progress, Result};
use crate::ops::compress::planes::{self, FloatBlocks};
use crate::ops::compress::runs::encode_runs;
use crate::ops::compress::scratch::{Run, Scratch, dispatch};
use crate::types::{Chain, ChainInfo};

/// Fits `texels`, which is the uncompressed form of the chain that `info` describes.
pub fn make(
    texels: &Chain,
    info: ChainInfo,
    settings: &Settings,
    progress: &Progress,
) -> Result<Chain> {
    encode_runs(texels, info, progress, Scratch::new, |scratch, level, first, target| {
        let count = target.len() / BLOCK_BYTES as usize;
        scratch.texels.load(level, first, count);
        scratch.texels.valid_masks.0.fill(VALID_MASK);
        Run { scratch, count, settings }.encode_by_alpha(
            settings.weights_by_alpha(),
            |run| dispatch(Encoder::<false>(run)),
            |run| dispatch(Encoder::<true>(run)),
        );
        planes::store(&scratch.words, BLOCK_BYTES as usize, target);
    })
}

/// Fits blocks that are all translucent, or of which none is.
struct Encoder<'a, const TRANSLUCENT: bool>(Run<'a, Settings>);

impl<const TRANSLUCENT: bool> WithSimd for Encoder<'_, TRANSLUCENT> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let mut run = self.0;
        let settings = run.settings;
        for first in run.steps(S::F32_LANES) {
            let blocks = &FloatBlocks::new(run.load(simd, first));
            let words = if TRANSLUCENT {
                uastc::encode(Translucent::new(blocks, settings.visibility), settings)
            } else {
                uastc::encode(blocks, settings)
            };
            run.store(first, words);
        }
    }
}
