//! ETC2 and EAC compression on the CPU, with one block in each SIMD lane.

use oxel_shared::compress::etc::{Settings, encode_channel, encode_color};
use oxel_shared::storage::Sample;
use pulp::{Simd, WithSimd};

use crate::base::{Progress, Result, simd};
use crate::ops::compress::planes::{self, PackedBlocks, Plane, TexelPlanes};
use crate::ops::compress::runs::{RUN, encode_runs};
use crate::types::{Chain, ChainInfo};

/// Compresses `texels`, which is the uncompressed form of the chain that `info` describes.
pub fn make(
    texels: &Chain,
    info: ChainInfo,
    settings: &Settings,
    progress: &Progress,
) -> Result<Chain> {
    let format = settings.format;
    let bytes = format.bytes() as usize;
    let sample = texels.info.format.storage().sample;
    let scratch = || (TexelPlanes::new(), Box::new([Plane::ZERO; 4]));
    encode_runs(texels, info, progress, scratch, |(texels, words), level, first, target| {
        let count = target.len() / bytes;
        texels.load(level, first, count);
        for (number, target) in (0..).zip(&mut words.as_chunks_mut().0[..bytes / 8]) {
            match number < format.channels() {
                true => Part::<false> { texels, count, number, sample, settings, target }.encode(),
                false => Part::<true> { texels, count, number, sample, settings, target }.encode(),
            }
        }
        planes::store(words, bytes, target);
    })
}

/// The job of encoding part `number` of the first `count` blocks of a run.
struct Part<'a, const IS_COLOR: bool> {
    texels: &'a TexelPlanes,
    count: usize,
    number: u32,
    sample: Sample,
    settings: &'a Settings,
    target: &'a mut [Plane; 2],
}

impl<const IS_COLOR: bool> Part<'_, IS_COLOR> {
    /// Each encoder stays a function of its own, because LLVM's time grows faster than a function's
    /// size.
    #[inline(never)]
    fn encode(self) {
        simd::arch().dispatch(self);
    }
}

impl<const IS_COLOR: bool> WithSimd for Part<'_, IS_COLOR> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        for first in (0..self.count.min(RUN)).step_by(S::F32_LANES) {
            let blocks = PackedBlocks { simd, texels: self.texels, first };
            let [low, high] = match IS_COLOR {
                true => encode_color(blocks, self.settings),
                false => encode_channel(blocks, self.number, self.sample, self.settings),
            };
            low.store(&mut self.target[0].0[first..]);
            high.store(&mut self.target[1].0[first..]);
        }
    }
}
