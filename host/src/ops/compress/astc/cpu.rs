//! ASTC compression on the CPU, with one block in each SIMD lane.
//!
//! A run of blocks is surveyed first. Its candidates are then sorted by shape, so that the lanes of
//! each fit run the same instructions.

use std::num::Wrapping;

use oxel_shared::compress::astc::{
    BLOCK_BYTES, Block, Candidate, MAX_SIDE, Memory, Settings, Shape, divide, fit, pack,
    pack_solid, survey,
};
use oxel_shared::compress::block_grid::BlockLocation;
use oxel_shared::compress::packed::BitLanes;
use pulp::{Simd, WithSimd};

use super::tables::{Reader, Tables};
use crate::base::simd;
use crate::base::vector::{MAX_LANES, Vector};
use crate::ops::compress::runs::Level;

/// A power of two that is at least the number of words of working memory that any block needs.
pub const MAX_MEMORY_WORDS: usize = 512;

type Encoded = [u8; BLOCK_BYTES as usize];

/// One thread's memory, which it keeps from run to run.
pub struct Scratch {
    words: Words,
    /// The texels of one block for each lane, as raw bits.
    planes: [[f32; MAX_LANES]; (MAX_SIDE * MAX_SIDE) as usize],
    /// The number of columns and rows of each lane's block that lie inside the image.
    extents: [[f32; MAX_LANES]; 2],
}

#[repr(align(64))]
struct Words([f32; MAX_MEMORY_WORDS * MAX_LANES]);

impl Scratch {
    pub fn new() -> Box<Self> {
        Box::new(Self { words: Words([0.0; _]), planes: [[0.0; _]; _], extents: [[0.0; _]; 2] })
    }
}

/// A candidate for one block.
#[derive(Clone, Copy)]
struct Trial {
    block: u32,
    /// The candidate's mode and detail, packed.
    candidate: u32,
    /// The candidate's place in the survey. The first one wins a tie, as it does on a GPU.
    rank: u32,
}

impl Trial {
    fn candidate(self) -> Candidate<f32> {
        Candidate::unpack(Wrapping(self.candidate))
    }
}

/// The blocks of a run.
struct Run<'a> {
    settings: &'a Settings,
    table: Reader<'a>,
    scratch: &'a mut Scratch,
    locations: Vec<BlockLocation>,
    /// The RGBA8 texels of each block in turn.
    texels: Vec<f32>,
    /// The error and rank of each block's best trial so far.
    best: Vec<Option<(f32, u32)>>,
    target: &'a mut [Encoded],
}

/// Fills `target` with a level's blocks, from block `first` on.
pub fn encode_run(
    settings: &Settings,
    tables: &Tables,
    scratch: &mut Scratch,
    (level, first): (&Level, u64),
    target: &mut [u8],
) {
    let target: &mut [Encoded] = target.as_chunks_mut().0;
    let directory = &settings.directory;
    let source = level.bytes.as_chunks::<4>().0;
    let locations =
        Vec::from_iter((first..).take(target.len()).map(|block| level.grid.locate(block)));
    let mut texels = Vec::with_capacity(target.len() * directory.texels() as usize);
    let mut opaque = Vec::new();
    let mut translucent = Vec::new();
    for (block, location) in (0..).zip(&locations) {
        let texel = |x, y| u32::from_le_bytes(source[location.texel_at(x, y) as usize]);
        for y in 0..directory.height {
            texels.extend((0..directory.width).map(|x| f32::from_bits(texel(x, y))));
        }
        let is_opaque = settings.is_opaque(texel);
        if is_opaque { &mut opaque } else { &mut translucent }.push(block);
    }
    let best = vec![None; target.len()];
    let mut run =
        Run { settings, table: tables.reader(), scratch, locations, texels, best, target };
    run.encode::<3>(&opaque);
    run.encode::<4>(&translucent);
}

impl Run<'_> {
    fn encode<const C: usize>(&mut self, blocks: &[u32]) {
        let trials = simd::arch().dispatch(Survey::<C> { run: self, blocks });
        self.fit::<C>(trials);
        let needs_finest_mode = |&&block: &&u32| {
            self.best[block as usize]
                .is_some_and(|(error, _)| self.settings.needs_finest_mode(C, error))
        };
        let candidate = self.settings.directory.finest_mode;
        let trial = |&block| Trial { block, candidate, rank: u32::MAX };
        self.fit::<C>(blocks.iter().filter(needs_finest_mode).map(trial).collect());
    }

    fn fit<const C: usize>(&mut self, mut trials: Vec<Trial>) {
        let modes = self.settings.directory.modes::<C>();
        let table = self.table;
        let shape_number =
            |trial: &Trial| modes.mode(table, trial.candidate().mode.0).shape_number();
        trials.sort_by_cached_key(shape_number);
        for trials in trials.chunk_by(|a, b| shape_number(a) == shape_number(b)) {
            simd::arch().dispatch(Fit::<C> { run: self, trials });
        }
    }

    /// Copies a block to each lane of the planes. `blocks` must be long enough for all lanes.
    #[inline(never)]
    fn gather(&mut self, blocks: &[u32]) {
        let count = self.settings.directory.texels() as usize;
        let Scratch { planes, extents, .. } = self.scratch;
        for (lane, &block) in (0..MAX_LANES).zip(blocks) {
            let texels = &self.texels[block as usize * count..][..count];
            planes.iter_mut().zip(texels).for_each(|(plane, &texel)| plane[lane] = texel);
            let extent = self.locations[block as usize].extent();
            [extents[0][lane], extents[1][lane]] = [extent.x as f32, extent.y as f32];
        }
    }

    /// Packs the fit in one lane if it is its block's best so far.
    #[inline(never)]
    fn keep<const C: usize>(
        &mut self,
        trial: Trial,
        [error, format]: [f32; 2],
        lane: usize,
        lanes: usize,
    ) {
        let best = &mut self.best[trial.block as usize];
        if best.is_none_or(|best| (error, trial.rank) < best) {
            *best = Some((error, trial.rank));
            let load = |index| self.scratch.words.0[index as usize * lanes + lane];
            let directory = &self.settings.directory;
            let words = pack::<C>(load, self.table, directory, trial.candidate(), format);
            self.target[trial.block as usize] = bytemuck::must_cast(words);
        }
    }
}

/// Returns one item for each lane. The lanes beyond `items` repeat the first.
fn per_lane<T>(items: &[T], value: impl Fn(&T) -> u32) -> [u32; MAX_LANES] {
    std::array::from_fn(|lane| value(items.get(lane).unwrap_or(&items[0])))
}

#[inline(always)]
fn load_block<'a, S: Simd, const C: usize>(
    simd: S,
    run: &'a mut Run,
) -> Block<'a, Vector<S>, WordVectors<'a, S>, Reader<'a>, C> {
    let Scratch { words, planes, extents } = run.scratch;
    let extent = [Vector::load(simd, &extents[0]), Vector::load(simd, &extents[1])];
    let width = run.settings.directory.width;
    Block::load(
        WordVectors(simd, words),
        run.table,
        run.settings,
        extent,
        #[inline(always)]
        |x, y| Vector::load(simd, &planes[(y * width + x) as usize]).bits(),
    )
}

/// The job of finding the candidates of each block, or of packing it if it is solid.
struct Survey<'a, 'b, const C: usize> {
    run: &'a mut Run<'b>,
    blocks: &'a [u32],
}

impl<const C: usize> WithSimd for Survey<'_, '_, C> {
    type Output = Vec<Trial>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Vec<Trial> {
        let Self { run, blocks } = self;
        let mut trials = Vec::new();
        for blocks in blocks.chunks(S::F32_LANES) {
            run.gather(&per_lane(blocks, |&block| block)[..S::F32_LANES]);
            let count = run.settings.search.candidates;
            let mut lanes = load_block::<S, C>(simd, run);
            let [colors, differences] = lanes.solid_color();
            let is_solid = differences.lanes().map(|bits| bits.to_bits() == 0);
            if is_solid.contains(&false) {
                let divisions = divide(&mut lanes);
                let mut candidates = survey(&mut lanes, divisions);
                for rank in 0..count {
                    let numbers = Vector::with_bits(candidates.pop()).lanes();
                    for (lane, &block) in
                        blocks.iter().enumerate().filter(|&(lane, _)| !is_solid[lane])
                    {
                        trials.push(Trial { block, candidate: numbers[lane].to_bits(), rank });
                    }
                }
            }
            for (lane, &block) in blocks.iter().enumerate().filter(|&(lane, _)| is_solid[lane]) {
                let words = pack_solid(colors.lanes()[lane].to_bits());
                run.target[block as usize] = bytemuck::must_cast(words);
            }
        }
        trials
    }
}

/// The job of fitting trials that have the same shape.
struct Fit<'a, 'b, const C: usize> {
    run: &'a mut Run<'b>,
    trials: &'a [Trial],
}

impl<const C: usize> WithSimd for Fit<'_, '_, C> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { run, trials } = self;
        let shape =
            Shape::of::<C>(trials[0].candidate().mode.0, &run.settings.directory, run.table);
        for trials in trials.chunks(S::F32_LANES) {
            run.gather(&per_lane(trials, |trial| trial.block)[..S::F32_LANES]);
            let numbers = per_lane(trials, |trial| trial.candidate).map(f32::from_bits);
            let candidate = Candidate::unpack(Vector::load(simd, &numbers).bits());
            let [errors, formats] = fit(&mut load_block::<S, C>(simd, run), shape, candidate);
            let [errors, formats] = [errors.lanes(), formats.lanes()];
            for (lane, &trial) in trials.iter().enumerate() {
                run.keep::<C>(trial, [errors[lane], formats[lane]], lane, S::F32_LANES);
            }
        }
    }
}

/// Working memory as vectors.
struct WordVectors<'a, S>(S, &'a mut Words);

impl<S: Simd> Memory<Vector<S>> for WordVectors<'_, S> {
    #[inline(always)]
    fn load(&self, index: u32) -> Vector<S> {
        Vector::load(self.0, &self.1.0[index as usize % MAX_MEMORY_WORDS * S::F32_LANES..])
    }

    #[inline(always)]
    fn store(&mut self, index: u32, value: Vector<S>) {
        value.store(&mut self.1.0[index as usize % MAX_MEMORY_WORDS * S::F32_LANES..]);
    }
}
