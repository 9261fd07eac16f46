//! Rate-distortion optimisation, with one warp for each chunk.
//!
//! The warp takes the chunk's blocks in order. Its lanes divide the window's slots among them for
//! the estimates, and then each lane of its first half runs one trial. The window and the current
//! block's texels are in shared memory.

use core::num::Wrapping;

use bytemuck::NoUninit;
use glam::UVec2;
use oxel_shared::compress::block_grid::BlockGrid;
use oxel_shared::compress::packed::for_all_texels;
use oxel_shared::compress::rdo::{
    self, Borrowed, CHUNK, CLASSES, Choice, Codec, Parse, Search, Settings, State, Summary, TRIALS,
    Texel, Texels, WINDOW_WORDS, distance, slots,
};
use oxel_shared::compress::{SIDE, TEXELS};
use oxel_shared::mip::Pyramid;
use oxel_std::thread::block_idx_x;
use oxel_std::warp::{
    FULL_MASK, WARP_SIZE, lane_id, sync_warp, warp_reduce_by, warp_shuffle_idx, warp_shuffle_xor,
    warp_vote_ballot,
};
use oxel_std::{Global, Shared, kernel, shared_array};

use super::BlockAddresses;

/// The number of threads in a thread block, which revises one chunk.
pub const THREADS: u32 = WARP_SIZE;
/// The distance between two blocks' texels in shared memory. The padding avoids bank conflicts.
const WORDS_STRIDE: u32 = TEXELS + 1;

/// The arguments of the optimiser's kernels.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct RdoJob {
    /// A packed mip chain with 8 bits per channel.
    pub texels: Global<u8>,
    /// The packed mip chain of its encoded blocks, which are revised in place.
    pub blocks: Global<u8>,
    /// The chunk of the first thread block. Chunks are numbered consecutively through all levels.
    pub first: u64,
    /// The size of a texel, in bytes.
    pub texel_bytes: u32,
    /// The dimensions of both chains.
    pub pyramid: Pyramid,
    /// The optimiser's parameters.
    pub settings: Settings,
}

/// Revises BC1 blocks, or the colour of BC3 blocks.
///
/// # Safety
/// Both chains must have the layout that `job` describes and must not overlap. They must have a
/// chunk for each thread block.
#[cfg(feature = "rdo_bc1")]
#[kernel(threads = THREADS)]
pub unsafe fn rdo_bc1(job: RdoJob) {
    revise(rdo::Bc1::new(&job.settings), &job);
}

/// Revises BC4 blocks, one channel of BC5 blocks, or the alpha of BC3 blocks.
///
/// # Safety
/// Both chains must have the layout that `job` describes and must not overlap. They must have a
/// chunk for each thread block.
#[cfg(feature = "rdo_bc4")]
#[kernel(threads = THREADS)]
pub unsafe fn rdo_bc4(job: RdoJob) {
    revise(rdo::Bc4, &job);
}

/// Revises BC7 blocks.
///
/// # Safety
/// Both chains must have the layout that `job` describes and must not overlap. They must have a
/// chunk for each thread block.
#[cfg(feature = "rdo_bc7")]
#[kernel(threads = THREADS)]
pub unsafe fn rdo_bc7(job: RdoJob) {
    revise(rdo::Bc7, &job);
}

/// Revises UASTC blocks that have no hints yet.
///
/// # Safety
/// Both chains must have the layout that `job` describes and must not overlap. They must have a
/// chunk for each thread block.
#[cfg(feature = "rdo_uastc")]
#[kernel(threads = THREADS)]
pub unsafe fn rdo_uastc(job: RdoJob) {
    revise(rdo::Uastc, &job);
}

#[inline(always)]
unsafe fn revise<C: Codec>(codec: C, job: &RdoJob) {
    let settings = &job.settings;
    let lane = lane_id();
    let window = shared_array![u32; WINDOW_WORDS];
    let words = shared_array![u32; WARP_SIZE * WORDS_STRIDE];
    let summaries = shared_array![Summary; WARP_SIZE];
    let texels = SharedTexels(shared_array![Texel; TEXELS]);
    for word in (lane..WINDOW_WORDS).step_by(WARP_SIZE as usize) {
        window.offset(word).store(0);
    }
    let (first, count) = find_chunk(job.pyramid, job.first + u64::from(block_idx_x()));
    let find = |number| {
        let texels = (job.texels, job.texel_bytes);
        BlockAddresses::find(texels, (job.blocks, settings.stride), job.pyramid, first + number)
    };
    let blocks = Blocks { first: find(0).target.offset(settings.offset), stride: settings.stride };

    let mut state = State::default();
    while state.number < count {
        // Each lane summarises one of the next 32 blocks.
        let addresses = find((state.number + lane).min(count - 1).into());
        let own_words = words.offset(lane * WORDS_STRIDE);
        let loaded = addresses.texels();
        for_all_texels(|number| own_words.offset(number as u32).store(loaded[number]));
        let valid_mask = addresses.location.valid_mask().to_bits();
        let word = |number| own_words.offset(number).load();
        summaries.offset(lane).store(Summary::new(codec, word, valid_mask, settings));
        sync_warp(FULL_MASK);

        for turn in 0..WARP_SIZE.min(count - state.number) {
            let summary = summaries.offset(turn).load();
            if lane < TEXELS {
                let word = words.offset(turn * WORDS_STRIDE + lane).load();
                texels.0.offset(lane).store(summary.texel(codec, lane, word, settings));
            }
            sync_warp(FULL_MASK);
            let number = state.number;
            let earlier = |distance| blocks.load::<C>(number - distance);
            let search = Search::new(codec, settings, state, (texels, summary), earlier(0));
            let key = if search.is_settled() { f32::MAX } else { finalist(&search, window) };
            let (old_size, winner) = run_trials(&search, key, earlier);
            sync_warp(FULL_MASK);
            if lane == 0 {
                blocks.store::<C>(number, winner.bits);
            }
            state.advance(
                codec,
                settings,
                (old_size, &winner),
                earlier,
                #[inline(always)]
                |slot, word, value| {
                    if lane == 0 {
                        window.offset(word * slots::<C>() + slot).store(value);
                    }
                },
            );
        }
    }
}

/// Returns the first block of chunk `number`, counted through all levels, and its number of blocks.
#[inline(always)]
fn find_chunk(pyramid: Pyramid, mut number: u64) -> (u64, u32) {
    let (mut level, mut first) = (0, 0);
    loop {
        let blocks = BlockGrid::new(pyramid, level, UVec2::splat(SIDE)).blocks();
        let start = number * u64::from(CHUNK);
        if start < blocks {
            return (first + start, (blocks - start).min(CHUNK.into()) as u32);
        }
        number -= blocks.div_ceil(CHUNK.into());
        first += blocks;
        level += 1;
    }
}

/// Estimates the window, and returns the key of the finalist for this lane's trial.
#[inline(always)]
unsafe fn finalist<C: Codec>(search: &Search<C, SharedTexels>, window: Shared<u32>) -> f32 {
    let lane = lane_id();
    let mut minima = [f32::MAX; 3];
    for first in (0..slots::<C>()).step_by(WARP_SIZE as usize) {
        let word = |word| Wrapping(window.offset(word * slots::<C>() + first + lane).load());
        let keys: [f32; 3] = search.estimate(first, word);
        minima = [minima[0].min(keys[0]), minima[1].min(keys[1]), minima[2].min(keys[2])];
    }
    for bit in CLASSES.ilog2()..WARP_SIZE.ilog2() {
        let keys = warp_shuffle_xor(FULL_MASK, minima, 1 << bit, WARP_SIZE).0;
        minima = [minima[0].min(keys[0]), minima[1].min(keys[1]), minima[2].min(keys[2])];
    }
    match Borrowed::by_trial(lane) {
        None => f32::MAX,
        Some(Borrowed::Block) => minima[0],
        Some(Borrowed::Endpoints) => minima[1],
        Some(Borrowed::Indices) => minima[2],
    }
}

/// Runs a trial in each lane that has one. Returns the size of the encoder's block, and the winner.
#[inline(always)]
unsafe fn run_trials<C: Codec>(
    search: &Search<C, SharedTexels>,
    key: f32,
    earlier: impl Fn(u32) -> u128,
) -> (f32, Choice) {
    let lane = lane_id();
    let mut distance = distance(key);
    let nearest = argmin(search.own_size(earlier(distance), distance));
    let nearest_distance = warp_shuffle_idx(FULL_MASK, distance, nearest, WARP_SIZE).0;
    if lane == 0 {
        distance = nearest_distance;
    }
    let borrowed = Borrowed::by_trial(lane).filter(|_| distance > 0);
    let choice = search.trial(borrowed, earlier(distance), distance);
    let own = broadcast(choice, 0);
    let is_entered = lane == 0 || lane < TRIALS && own.is_open_to(key);
    let winner = argmin(if is_entered { choice.cost } else { f32::MAX });
    (own.parse.size, broadcast(choice, winner))
}

/// Returns the first lane that has the lowest `value`.
#[inline(always)]
unsafe fn argmin(value: f32) -> u32 {
    let min = warp_reduce_by(FULL_MASK, value, f32::min);
    warp_vote_ballot(FULL_MASK, value == min).trailing_zeros()
}

#[inline(always)]
unsafe fn broadcast(Choice { bits, parse, cost }: Choice, lane: u32) -> Choice {
    let [low, high] = [bits as u64, (bits >> 64) as u64];
    let [low, high] = warp_shuffle_idx(FULL_MASK, [low, high], lane, WARP_SIZE).0;
    Choice {
        bits: u128::from(low) | u128::from(high) << 64,
        parse: warp_shuffle_idx::<Parse>(FULL_MASK, parse, lane, WARP_SIZE).0,
        cost: warp_shuffle_idx(FULL_MASK, cost, lane, WARP_SIZE).0,
    }
}

/// The blocks of a chunk.
#[derive(Clone, Copy)]
struct Blocks {
    first: Global<u8>,
    stride: u32,
}

impl Blocks {
    #[inline(always)]
    unsafe fn load<C: Codec>(self, number: u32) -> u128 {
        let address = self.first.offset(number * self.stride);
        let [low, high] = match C::BYTES {
            8 => [address.cast::<u64>().load(), 0],
            _ => address.cast().load(),
        };
        u128::from(low) | u128::from(high) << 64
    }

    #[inline(always)]
    unsafe fn store<C: Codec>(self, number: u32, bits: u128) {
        let address = self.first.offset(number * self.stride);
        match C::BYTES {
            8 => address.cast().store(bits as u64),
            _ => address.cast().store([bits as u64, (bits >> 64) as u64]),
        }
    }
}

/// The current block's texels.
#[derive(Clone, Copy)]
struct SharedTexels(Shared<Texel>);

impl Texels for SharedTexels {
    #[inline(always)]
    fn get(self, number: u32) -> Texel {
        // SAFETY: `revise` stores all 16 texels and synchronises the warp before a search, and
        // synchronises again before it stores the next ones.
        unsafe { self.0.offset(number % TEXELS).load() }
    }
}
