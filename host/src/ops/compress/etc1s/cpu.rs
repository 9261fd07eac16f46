//! ETC1S compression on the CPU. The search of the selector codebook has a block in each SIMD lane.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use bytemuck::{Zeroable, must_cast};
use oxel_shared::compress::etc1s::{
    self, Action, Block, Choice, Endpoint, Query, SEGMENTS, Settings, Site, Step, Tables,
};
use oxel_shared::compress::packed::PerTexel;
use pulp::{Simd, WithSimd};
use rayon::prelude::*;

use super::tables::HostTables;
use crate::base::Result;
use crate::base::buffer::zeroed;
use crate::base::vector::{MAX_LANES, Vector};
use crate::ops::compress::runs::Level;
use crate::ops::compress::scratch::dispatch;

/// The number of vectors of blocks that search the codebook together. Their sums are independent,
/// which hides the latency of an FMA.
const VECTORS: usize = 4;
/// The number of blocks in a task.
const BATCH: usize = VECTORS * MAX_LANES;

/// The state of one run of the encoder. Blocks are numbered through all levels, with the slices of
/// each next to each other.
pub struct Encoder<'a> {
    settings: &'a Settings,
    /// Each level, and the number of its first block.
    levels: Vec<(u64, Level<'a>)>,
    /// Each block's [`Choice`], and after the last step its bytes.
    choices: Vec<AtomicU64>,
    tables: HostTables,
}

impl<'a> Encoder<'a> {
    pub fn new(settings: &'a Settings, levels: Vec<Level<'a>>, slots: u32) -> Result<Self> {
        let mut end = 0;
        let numbered = levels.into_iter().map(|level| {
            let first = end;
            end += level.grid.blocks() * u64::from(settings.slices);
            (first, level)
        });
        let levels = numbered.collect();
        let choices = zeroed(end)?.into_iter().map(AtomicU64::new).collect();
        Ok(Self { settings, levels, choices, tables: HostTables::new(slots) })
    }

    /// Runs a step. `report` receives the number of items in each batch that is done, and
    /// its error stops the step.
    pub fn run(&self, step: &Step, report: impl Fn(u64) -> Result<()> + Sync) -> Result<()> {
        let all = step.items(self.choices.len() as u64);
        (0..all.div_ceil(BATCH as u64)).into_par_iter().try_for_each(|batch| {
            let items = batch * BATCH as u64..all.min((batch + 1) * BATCH as u64);
            let count = items.end - items.start;
            let batch = Batch { encoder: self, step, items };
            match step.action {
                Action::Start => dispatch(Start(batch)),
                Action::Link | Action::Relink => dispatch(Link(batch)),
                Action::Train | Action::Finish => dispatch(Select(batch)),
                Action::Reset | Action::Clear | Action::Update | Action::Census | Action::Limit => {
                    batch.items.for_each(|item| step.run_on_tables(&self.tables, item as u32));
                }
            }
            report(count)
        })
    }

    /// Copies the finished blocks to the levels of the output.
    pub fn store(&self, levels: Vec<&mut [u8]>) {
        let blocks = levels.into_iter().flat_map(|level| level.as_chunks_mut().0);
        blocks
            .zip(&self.choices)
            .for_each(|(bytes, block)| *bytes = block.load(Relaxed).to_le_bytes());
    }

    #[inline(always)]
    fn choice(&self, number: u64) -> Choice {
        must_cast(self.choices[number as usize].load(Relaxed))
    }

    #[inline(always)]
    fn set_choice(&self, number: u64, choice: Choice) {
        self.choices[number as usize].store(must_cast(choice), Relaxed);
    }

    /// Returns the level of block `number`, its number among that level's blocks of one slice, and
    /// its slice.
    #[inline(always)]
    fn locate(&self, number: u64) -> (&Level<'a>, u64, u32) {
        let (first, level) =
            &self.levels[self.levels[1..].iter().take_while(|level| level.0 <= number).count()];
        let shift = self.settings.slices - 1;
        (level, (number - first) >> shift, number as u32 & shift)
    }

    #[inline(always)]
    fn block(&self, number: u64) -> Block {
        let (level, number, slice) = self.locate(number);
        let location = level.grid.locate(number);
        let texels = level.bytes.as_chunks::<4>().0;
        let mut words: PerTexel<u32> = [0; _];
        if location.full_width_blocks() > 0 {
            for (row, words) in (0..).zip(words.as_chunks_mut::<4>().0) {
                let row = &texels[location.texel_at(0, row) as usize..][..4];
                words
                    .iter_mut()
                    .zip(row)
                    .for_each(|(word, bytes)| *word = u32::from_le_bytes(*bytes));
            }
        } else {
            for (texel, word) in (0..).zip(&mut words) {
                *word = u32::from_le_bytes(texels[location.texel(texel) as usize]);
            }
        }
        Block::new(&words, slice, self.settings)
    }
}

/// Some items of a step.
struct Batch<'a> {
    encoder: &'a Encoder<'a>,
    step: &'a Step,
    items: Range<u64>,
}

struct Start<'a>(Batch<'a>);

impl WithSimd for Start<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        let Batch { encoder, step, items } = self.0;
        for number in items {
            let choice = encoder.block(number).start();
            encoder.tables.increment(step.counts[1] + choice.endpoint.index());
            encoder.set_choice(number, choice);
        }
    }
}

struct Link<'a>(Batch<'a>);

impl WithSimd for Link<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        let Batch { encoder, step, items } = self.0;
        let Encoder { settings, tables, .. } = encoder;
        for number in items {
            let (level, place, _) = encoder.locate(number);
            let site = Site::new(level.grid, place);
            if site.phase() == step.round {
                let neighbours = site.neighbours(|offset| {
                    encoder
                        .choice(number.wrapping_add_signed(offset * i64::from(settings.slices)))
                        .endpoint
                });
                let choice = encoder.choice(number);
                let endpoint = etc1s::link(
                    (&encoder.block(number), choice),
                    neighbours,
                    tables,
                    step,
                    settings,
                );
                tables.increment(step.counts[1] + endpoint.index());
                encoder.set_choice(number, Choice { endpoint, ..choice });
            }
        }
    }
}

struct Select<'a>(Batch<'a>);

impl WithSimd for Select<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Batch { encoder, step, items } = self.0;
        let Encoder { settings, tables, .. } = encoder;
        let count = (items.end - items.start) as usize;
        let mut blocks = [(0, Block::zeroed(), Endpoint::NONE); BATCH];
        let mut levels: PerTexel<[f32; BATCH]> = [[0.0; BATCH]; _];
        let mut lambdas = [0.0; BATCH];
        for (lane, (number, block, endpoint)) in blocks[..count].iter_mut().enumerate() {
            *number = step.sample(items.start + lane as u64);
            *block = encoder.block(*number);
            *endpoint = block.limited(encoder.choice(*number), tables, step);
            let query = block.query(*endpoint, settings).0;
            levels.iter_mut().zip(query.levels).for_each(|(levels, level)| levels[lane] = level);
            lambdas[lane] = query.lambda;
        }

        let mut keys = [[0.0; BATCH]; SEGMENTS as usize];
        for first in (0..count).step_by(VECTORS * S::F32_LANES) {
            let zero = Vector::splat(simd, 0.0);
            let mut queries = [Query { levels: [zero; _], lambda: zero }; VECTORS];
            for (lane, query) in (first..).step_by(S::F32_LANES).zip(&mut queries) {
                query.lambda = Vector::load(simd, &lambdas[lane..]);
                for (level, levels) in query.levels.iter_mut().zip(&levels) {
                    *level = Vector::load(simd, &levels[lane..]);
                }
            }
            for (segment, keys) in (0..).zip(&mut keys) {
                let found = etc1s::search(&queries, tables, segment, step);
                for (lane, found) in (first..).step_by(S::F32_LANES).zip(found) {
                    found.store(&mut keys[lane..]);
                }
            }
        }

        for (lane, &(number, ref block, endpoint)) in blocks[..count].iter().enumerate() {
            let key = |segment: u32| keys[segment as usize][lane];
            let selector = etc1s::select((number, block, endpoint), key, tables, step, settings);
            let choice = Choice { endpoint, selector };
            let bits =
                if step.action == Action::Finish { choice.pack() } else { must_cast(choice) };
            encoder.choices[number as usize].store(bits, Relaxed);
        }
    }
}
