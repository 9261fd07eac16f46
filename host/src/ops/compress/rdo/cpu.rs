//! Rate-distortion optimisation on the CPU. A thread revises a chunk, and its SIMD lanes share the
//! estimates of the window.

use std::ops::Range;

use bytemuck::Zeroable;
use oxel_shared::compress::TEXELS;
use oxel_shared::compress::packed::BitLanes;
use oxel_shared::compress::rdo::{
    Bc1, Bc4, Bc7, Borrowed, CLASSES, Choice, Codec, Search, Settings, State, Summary, TRIALS,
    Texel, Texels, Uastc, WINDOW_WORDS, distance, slots,
};
use oxel_shared::lanes::Lanes;
use pulp::{Simd, WithSimd};

use super::Part;
use crate::base::simd;
use crate::base::vector::{MAX_LANES, Vector};
use crate::ops::compress::planes::TexelPlanes;
use crate::ops::compress::runs::{Level, RUN};

/// The window's words, as raw bits.
#[repr(align(64))]
struct Window([f32; WINDOW_WORDS as usize]);

/// The working memory of one thread.
pub struct Scratch {
    texels: Box<TexelPlanes>,
    window: Box<Window>,
}

impl Scratch {
    pub fn new() -> Self {
        Self { texels: TexelPlanes::new(), window: Box::new(Window([0.0; _])) }
    }
}

/// One chunk, and the memory to revise it in.
pub struct Chunk<'a> {
    pub settings: &'a Settings,
    pub level: &'a Level<'a>,
    /// The number of the chunk's first block in its level.
    pub first: u64,
    pub blocks: &'a mut [u8],
    pub scratch: &'a mut Scratch,
}

impl Chunk<'_> {
    pub fn revise(self, part: Part) {
        match part {
            Part::Bc1 => Pass { codec: Bc1::new(self.settings), chunk: self }.run(),
            Part::Bc4 => Pass { codec: Bc4, chunk: self }.run(),
            Part::Bc7 => Pass { codec: Bc7, chunk: self }.run(),
            Part::Uastc => Pass { codec: Uastc, chunk: self }.run(),
        }
    }
}

/// The job of revising one chunk.
struct Pass<'a, C> {
    codec: C,
    chunk: Chunk<'a>,
}

impl<C: Codec> Pass<'_, C> {
    /// Each format stays a function of its own, because LLVM's time grows faster than a function's
    /// size.
    #[inline(never)]
    fn run(self) {
        simd::arch().dispatch(self);
    }

    /// Returns the size of the encoder's next block, and the best choice for that block.
    #[inline(always)]
    fn search<S: Simd>(&self, simd: S, state: State) -> (f32, Choice) {
        let Chunk { settings, ref blocks, ref scratch, .. } = self.chunk;
        let place = state.number as usize % RUN;
        let word = |texel: u32| scratch.texels.texels[texel as usize].0[place].to_bits();
        let valid_mask = scratch.texels.valid_masks.0[place].to_bits();
        let summary = Summary::new(self.codec, word, valid_mask, settings);
        let mut texels = [Texel::zeroed(); TEXELS as usize];
        for (number, texel) in (0..).zip(&mut texels) {
            *texel = summary.texel(self.codec, number, word(number), settings);
        }
        let earlier = |distance| read::<C>(blocks, state.number - distance, settings);
        let search = Search::new(self.codec, settings, state, (&texels, summary), earlier(0));
        let keys = if search.is_settled() { [f32::MAX; _] } else { self.finalists(simd, &search) };

        let (mut min_size, mut nearest) = (f32::MAX, 0);
        for (number, distance) in keys.map(distance).into_iter().enumerate() {
            if number == 0 || distance > 0 {
                let size = search.own_size(earlier(distance), distance);
                if size < min_size {
                    (min_size, nearest) = (size, distance);
                }
            }
        }
        let own = search.trial(None, earlier(nearest), nearest);
        let mut best = own;
        for (number, key) in (0..).zip(keys) {
            if own.is_open_to(key) {
                let choice =
                    search.trial(Borrowed::by_trial(number), earlier(distance(key)), distance(key));
                best = if choice.cost < best.cost { choice } else { best };
            }
        }
        (own.parse.size, best)
    }

    /// Estimates the window, and returns the key of the finalist for each trial.
    #[inline(always)]
    fn finalists<S: Simd>(
        &self,
        simd: S,
        search: &Search<C, impl Texels>,
    ) -> [f32; TRIALS as usize] {
        let window = &self.chunk.scratch.window.0;
        let mut minima = [[f32::MAX; MAX_LANES]; 3];
        for slot in (0..slots::<C>()).step_by(S::F32_LANES) {
            let keys: [Vector<S>; _] = search.estimate(
                slot,
                #[inline(always)]
                |word| Vector::load(simd, &window[(word * slots::<C>() + slot) as usize..]).bits(),
            );
            for (minima, key) in minima.iter_mut().zip(keys) {
                let minima = &mut minima[slot as usize % MAX_LANES..];
                Vector::load(simd, minima).min(key).store(minima);
            }
        }
        let mut finalists = [f32::MAX; _];
        for (finalists, minima) in finalists.chunks_mut(CLASSES as usize).skip(1).zip(minima) {
            for (lane, key) in minima.into_iter().enumerate() {
                let finalist = &mut finalists[lane % CLASSES as usize];
                *finalist = key.min(*finalist);
            }
        }
        finalists
    }
}

impl<C: Codec> WithSimd for Pass<'_, C> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Chunk { settings, level, first, .. } = self.chunk;
        let count = self.chunk.blocks.len() / settings.stride as usize;
        let mut state = State::default();
        self.chunk.scratch.window.0.fill(0.0);
        for number in 0..count as u32 {
            if (number as usize).is_multiple_of(RUN) {
                let run = RUN.min(count - number as usize);
                self.chunk.scratch.texels.load(level, first + u64::from(number), run);
            }
            let (old_size, winner) = self.search(simd, state);
            let bytes = &winner.bits.to_le_bytes()[..C::BYTES as usize];
            self.chunk.blocks[range::<C>(number, settings)].copy_from_slice(bytes);
            let window = &mut self.chunk.scratch.window.0;
            state.advance(
                self.codec,
                settings,
                (old_size, &winner),
                |distance| read::<C>(self.chunk.blocks, number - distance, settings),
                |slot, word, value| {
                    window[(word * slots::<C>() + slot) as usize] = f32::from_bits(value)
                },
            );
        }
    }
}

/// Returns where block `number` lies in a chunk.
#[inline(always)]
fn range<C: Codec>(number: u32, settings: &Settings) -> Range<usize> {
    let start = (number * settings.stride + settings.offset) as usize;
    start..start + C::BYTES as usize
}

/// Returns block `number` of a chunk.
#[inline(always)]
fn read<C: Codec>(blocks: &[u8], number: u32, settings: &Settings) -> u128 {
    let mut bytes = [0; 16];
    bytes[..C::BYTES as usize].copy_from_slice(&blocks[range::<C>(number, settings)]);
    u128::from_le_bytes(bytes)
}
