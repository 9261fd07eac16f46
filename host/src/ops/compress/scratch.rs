//! A run of 4×4 blocks on the CPU, and the steps that several encoders take with it.

use std::iter::StepBy;
use std::ops::Range;

use oxel_shared::compress::visibility::is_translucent;
use pulp::{Simd, WithSimd};

use super::planes::{PackedBlocks, Plane, TexelPlanes};
use super::runs::RUN;
use crate::base::simd;
use crate::base::vector::Vector;

/// A run of blocks, before and after it is encoded.
pub struct Scratch {
    pub texels: Box<TexelPlanes>,
    pub words: Box<[Plane; 4]>,
}

impl Scratch {
    pub fn new() -> Self {
        Self { texels: TexelPlanes::new(), words: Box::new([Plane::ZERO; 4]) }
    }
}

/// Each encoder stays a function of its own, because LLVM's time grows faster than a function's
/// size.
#[inline(never)]
pub fn dispatch(encoder: impl WithSimd<Output = ()>) {
    simd::arch().dispatch(encoder);
}

/// The job of encoding the first `count` blocks of a run.
pub struct Run<'a, T> {
    pub scratch: &'a mut Scratch,
    pub count: usize,
    pub settings: &'a T,
}

impl<T> Run<'_, T> {
    /// Encodes the translucent blocks with `translucent` if `splits`, and all the other blocks with
    /// `plain`.
    pub fn encode_by_alpha(mut self, splits: bool, plain: fn(Run<T>), translucent: fn(Run<T>)) {
        let is_translucent = |&block: &usize| {
            let word = |number| self.scratch.texels.texels[number as usize].0[block].to_bits();
            splits && is_translucent(word)
        };
        let (translucent_blocks, plain_blocks): (Vec<_>, _) =
            (0..self.count).partition(is_translucent);
        if translucent_blocks.is_empty() {
            return plain(self);
        } else if plain_blocks.is_empty() {
            return translucent(self);
        }
        self.encode_some(&plain_blocks, plain);
        self.encode_some(&translucent_blocks, translucent);
    }

    /// Encodes only `blocks`, after moving them together so that they fill the lanes.
    fn encode_some(&mut self, blocks: &[usize], encode: fn(Run<T>)) {
        let mut some = Scratch::new();
        for (position, &block) in blocks.iter().enumerate() {
            some.texels.copy_block(position, &self.scratch.texels, block);
        }
        encode(Run { scratch: &mut some, count: blocks.len(), settings: self.settings });
        for (plane, encoded) in self.scratch.words.iter_mut().zip(&*some.words) {
            blocks.iter().zip(&encoded.0).for_each(|(&block, &word)| plane.0[block] = word);
        }
    }

    /// Returns the first block of each step of `width` blocks.
    #[inline(always)]
    pub fn steps(&self, width: usize) -> StepBy<Range<usize>> {
        (0..self.count.min(RUN)).step_by(width)
    }

    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S, first: usize) -> PackedBlocks<'_, S> {
        PackedBlocks { simd, texels: &self.scratch.texels, first }
    }

    #[inline(always)]
    pub fn store<S: Simd>(&mut self, first: usize, words: [Vector<S>; 4]) {
        for (plane, word) in self.scratch.words.iter_mut().zip(words) {
            word.store(&mut plane.0[first..]);
        }
    }
}
