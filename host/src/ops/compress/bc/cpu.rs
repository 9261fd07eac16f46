//! Block compression on the CPU, with one block in each SIMD lane.

mod pair;

use std::iter::StepBy;
use std::ops::Range;

use oxel_shared::compress::group::SingleThread;
use oxel_shared::compress::packed::{PackedBlock, PerTexel};
use oxel_shared::compress::visibility::{Translucent, is_translucent};
use oxel_shared::compress::{
    BcFormat, ColorVec, SIDE, Settings, TEXELS, TexelBlock, Workspace, bc7, encode_simple,
};
use pulp::{Simd, WithSimd};

use self::pair::Pair;
use crate::base::vector::Vector;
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
    let bytes = settings.format.bytes() as usize;
    encode_runs(texels, info, progress, Scratch::new, |scratch, level, first, target| {
        let count = target.len() / bytes;
        scratch.texels.load(level, first, count);
        scratch.encode(count, settings);
        planes::store(&scratch.words, bytes, target);
    })
}

/// A run of blocks, before and after it is encoded.
struct Scratch {
    texels: Box<TexelPlanes>,
    words: Box<[Plane; 4]>,
}

impl Scratch {
    fn new() -> Self {
        Self { texels: TexelPlanes::new(), words: Box::new([Plane::ZERO; 4]) }
    }

    fn encode(&mut self, count: usize, settings: &Settings) {
        let run = Run { scratch: self, count, settings };
        match settings.format {
            BcFormat::Bc1 | BcFormat::Bc3 => dispatch(SimpleEncoder::<true>(run)),
            BcFormat::Bc4 | BcFormat::Bc5 => dispatch(SimpleEncoder::<false>(run)),
            BcFormat::Bc7 => self.encode_bc7(count, settings),
        }
    }

    fn encode_bc7(&mut self, count: usize, settings: &Settings) {
        let is_translucent = |&block: &usize| {
            let word = |number| self.texels.texels[number as usize].0[block].to_bits();
            settings.weights_by_alpha() && is_translucent(word)
        };
        let (translucent, plain): (Vec<_>, _) = (0..count).partition(is_translucent);
        if translucent.is_empty() {
            return dispatch(Bc7Encoder::<false>(Run { scratch: self, count, settings }));
        }
        self.encode_some::<false>(&plain, settings);
        self.encode_some::<true>(&translucent, settings);
    }

    /// Encodes only `blocks`, after moving them together so that they fill the lanes.
    fn encode_some<const TRANSLUCENT: bool>(&mut self, blocks: &[usize], settings: &Settings) {
        let mut some = Self::new();
        for (position, &block) in blocks.iter().enumerate() {
            some.texels.copy_block(position, &self.texels, block);
        }
        let run = Run { scratch: &mut some, count: blocks.len(), settings };
        dispatch(Bc7Encoder::<TRANSLUCENT>(run));
        for (plane, encoded) in self.words.iter_mut().zip(&*some.words) {
            blocks.iter().zip(&encoded.0).for_each(|(&block, &word)| plane.0[block] = word);
        }
    }
}

/// Each encoder stays a function of its own, because LLVM's time grows faster than a function's
/// size.
#[inline(never)]
fn dispatch(encoder: impl WithSimd<Output = ()>) {
    simd::arch().dispatch(encoder);
}

/// The job of encoding the first `count` blocks of a run.
struct Run<'a> {
    scratch: &'a mut Scratch,
    count: usize,
    settings: &'a Settings,
}

impl Run<'_> {
    /// Returns the first block of each step of `width` blocks.
    #[inline(always)]
    fn steps(&self, width: usize) -> StepBy<Range<usize>> {
        (0..self.count.min(RUN)).step_by(width)
    }

    #[inline(always)]
    fn load<S: Simd>(&self, simd: S, first: usize) -> PackedBlocks<'_, S> {
        PackedBlocks { simd, texels: &self.scratch.texels, first }
    }

    #[inline(always)]
    fn store<S: Simd>(&mut self, first: usize, words: [Vector<S>; 4]) {
        for (plane, word) in self.scratch.words.iter_mut().zip(words) {
            word.store(&mut plane.0[first..]);
        }
    }
}

/// Encodes BC1 or BC3 if `HAS_COLOR`, and otherwise BC4 or BC5.
struct SimpleEncoder<'a, const HAS_COLOR: bool>(Run<'a>);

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

/// Encodes BC7 blocks that are all translucent, or of which none is.
struct Bc7Encoder<'a, const TRANSLUCENT: bool>(Run<'a>);

impl<const TRANSLUCENT: bool> WithSimd for Bc7Encoder<'_, TRANSLUCENT> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let mut run = self.0;
        let settings = run.settings;
        for first in run.steps(S::F32_LANES) {
            let blocks = &FloatBlocks::new(run.load(simd, first));
            let words = if TRANSLUCENT {
                bc7::encode(Translucent::new(blocks, settings.visibility), SingleThread, settings)
            } else {
                bc7::encode(blocks, SingleThread, settings)
            };
            run.store(first, words);
        }
    }
}

/// One vector of blocks, unpacked once for an encoder that reads each texel many times.
struct FloatBlocks<S: Simd> {
    texels: PerTexel<ColorVec<Vector<S>, 4>>,
    valid_mask: Vector<S>,
}

impl<S: Simd> FloatBlocks<S> {
    #[inline(always)]
    fn new(blocks: PackedBlocks<S>) -> Self {
        let valid_mask = blocks.valid_mask();
        let mut texels = [ColorVec([valid_mask; 4]); _];
        for (number, texel) in texels.iter_mut().enumerate() {
            *texel = ColorVec::from_fn(
                #[inline(always)]
                |channel| blocks.channel(number, channel as u32),
            );
        }
        Self { texels, valid_mask }
    }
}

impl<S: Simd> TexelBlock<Vector<S>> for &FloatBlocks<S> {
    #[inline(always)]
    fn texel(self, number: u32) -> ColorVec<Vector<S>, 4> {
        self.texels[(number % TEXELS) as usize]
    }

    #[inline(always)]
    fn valid_mask(self) -> Vector<S> {
        self.valid_mask
    }

    #[inline(always)]
    fn rows(self) -> u32 {
        SIDE
    }
}
