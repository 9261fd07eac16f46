//! Block compression on the CPU, with one block in each SIMD lane.

mod pair;

use oxel_shared::compress::group::SingleThread;
use oxel_shared::compress::visibility::{FixedAlpha, Translucent};
use oxel_shared::compress::{BcFormat, Settings, Workspace, bc7, encode_simple};
use pulp::{Simd, WithSimd};

use self::pair::Pair;
use crate::base::vector::Vector;
use crate::base::{Progress, Result};
use crate::ops::compress::planes::{self, FloatBlocks};
use crate::ops::compress::runs::encode_runs;
use crate::ops::compress::scratch::{Run, Scratch, dispatch};
use crate::types::{Chain, ChainInfo};

/// Compresses `texels`, which is the uncompressed form of the chain that `info` describes.
pub fn make(
    texels: &Chain,
    info: ChainInfo,
    settings: &Settings,
    progress: &Progress,
) -> Result<Chain> {
    let bytes = settings.format.bytes() as usize;
    encode_runs(texels, info, progress, Scratch::new, |scratch, level, first, target| {
        let count = target.len() / bytes;
        scratch.texels.load(level, first, count);
        encode(Run { scratch, count, settings });
        planes::store(&scratch.words, bytes, target);
    })
}

fn encode(run: Run<Settings>) {
    match run.settings.format {
        BcFormat::Bc1 | BcFormat::Bc3 => dispatch(SimpleEncoder::<true>(run)),
        BcFormat::Bc4 | BcFormat::Bc5 => dispatch(SimpleEncoder::<false>(run)),
        BcFormat::Bc7 => {
            let translucent: fn(Run<Settings>) = match run.settings.weights_by_alpha() {
                true => |run| dispatch(Bc7Encoder::<true, true>(run)),
                false => |run| dispatch(Bc7Encoder::<true, false>(run)),
            };
            run.encode_by_alpha(true, |run| dispatch(Bc7Encoder::<false, false>(run)), translucent);
        }
    }
}

/// Encodes BC1 or BC3 if `HAS_COLOR`, and otherwise BC4 or BC5.
struct SimpleEncoder<'a, const HAS_COLOR: bool>(Run<'a, Settings>);

impl<const HAS_COLOR: bool> WithSimd for SimpleEncoder<'_, HAS_COLOR> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let mut run = self.0;
        let settings = &{ *run.settings };
        // This lets the compiler drop the code for the other formats.
        assert!(HAS_COLOR == matches!(settings.format, BcFormat::Bc1 | BcFormat::Bc3));
        let weights_by_alpha = HAS_COLOR && settings.weights_by_alpha();
        let zero = Vector::splat(simd, 0.0);
        // Two vectors of colours need the 32 registers of AVX-512.
        if const { S::F32_LANES >= if HAS_COLOR { 16 } else { 4 } } {
            let workspace = &mut Workspace::new(Pair(zero, zero));
            for first in run.steps(2 * S::F32_LANES) {
                let second = first + S::F32_LANES;
                let blocks = Pair(run.load(simd, first), run.load(simd, second));
                let [a, b, c, d] = encode_simple(blocks, workspace, settings, weights_by_alpha);
                run.store(first, [a.0, b.0, c.0, d.0]);
                run.store(second, [a.1, b.1, c.1, d.1]);
            }
        } else {
            let workspace = &mut Workspace::new(zero);
            for first in run.steps(S::F32_LANES) {
                let blocks = run.load(simd, first);
                run.store(first, encode_simple(blocks, workspace, settings, weights_by_alpha));
            }
        }
    }
}

/// Encodes BC7 blocks that are all translucent, or of which none is. Translucent blocks may have
/// their colour `WEIGHTED` by alpha.
struct Bc7Encoder<'a, const TRANSLUCENT: bool, const WEIGHTED: bool>(Run<'a, Settings>);

impl<const TRANSLUCENT: bool, const WEIGHTED: bool> WithSimd
    for Bc7Encoder<'_, TRANSLUCENT, WEIGHTED>
{
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let mut run = self.0;
        let settings = run.settings;
        for first in run.steps(S::F32_LANES) {
            let blocks = &FloatBlocks::new(run.load(simd, first));
            let words = if WEIGHTED {
                bc7::encode(Translucent::new(blocks, settings.visibility), SingleThread, settings)
            } else if TRANSLUCENT {
                bc7::encode(blocks, SingleThread, settings)
            } else {
                bc7::encode(FixedAlpha(blocks), SingleThread, settings)
            };
            run.store(first, words);
        }
    }
}
