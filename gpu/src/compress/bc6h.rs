//! Compresses to BC6H, with one thread per 4×4 block.
//!
//! Each thread keeps its block in shared memory, so that the passes over the texels stay loops.
//! That keeps the code small and leaves the registers to the sums.

use core::num::Wrapping;

use bytemuck::NoUninit;
use oxel_shared::compress::TEXELS;
use oxel_shared::compress::bc6h::{BLOCK_BYTES, Settings, TEXEL_BYTES, TexelStore, encode};
use oxel_shared::mip::Pyramid;
use oxel_std::thread::{index_1d, thread_idx_x};
use oxel_std::{Global, Shared, kernel, shared_array};

use super::{BlockAddresses, THREADS};

/// The arguments of [`compress_bc6h`].
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Bc6hJob {
    /// The input: a packed mip chain of RGBA16F.
    pub texels: Global<u8>,
    /// The output: a packed mip chain of compressed blocks.
    pub blocks: Global<u8>,
    /// The first block that this launch encodes. Blocks are numbered consecutively through all
    /// levels.
    pub first: u64,
    /// The number of blocks that this launch encodes.
    pub count: u64,
    /// The dimensions of both chains.
    pub pyramid: Pyramid,
    /// The encoder's parameters.
    pub settings: Settings,
}

/// Encodes BC6H.
///
/// # Safety
/// Both chains must have the layout that `job` describes and must not overlap. The job's range of
/// blocks must lie within them.
#[kernel(threads = THREADS, min_blocks = 3)]
pub unsafe fn compress_bc6h(job: Bc6hJob) {
    let Bc6hJob { texels, blocks, first, count, pyramid, settings } = job;
    if u64::from(index_1d()) >= count {
        return;
    }
    let number = first + u64::from(index_1d());
    let BlockAddresses { level, location, target, .. } =
        BlockAddresses::find((texels, TEXEL_BYTES), (blocks, BLOCK_BYTES), pyramid, number);
    let halves = |number| {
        let [a, b]: [u32; 2] = level.cast().offset(location.texel(number)).load_read_only();
        [Wrapping(a), Wrapping(b)]
    };
    let store = &mut ThreadWords(shared_array![f32; 3 * TEXELS * THREADS].offset(thread_idx_x()));
    target.cast().store(encode(halves, location.valid_mask(), store, &settings));
}

/// The first of one thread's words. The threads' words are interleaved to avoid bank conflicts.
struct ThreadWords(Shared<f32>);

impl ThreadWords {
    #[inline(always)]
    fn word(&self, number: u32, channel: u32) -> Shared<f32> {
        self.0.offset((3 * number + channel) * THREADS)
    }
}

impl TexelStore<f32> for ThreadWords {
    #[inline(always)]
    fn load(&self, number: u32) -> [f32; 3] {
        // SAFETY: The encoder loads only texels that it has stored, and no other thread uses them.
        let load = |channel| unsafe { self.word(number, channel).load() };
        [load(0), load(1), load(2)]
    }

    #[inline(always)]
    fn store(&mut self, number: u32, words: [f32; 3]) {
        // SAFETY: The array has three words of this thread's own for each of a block's texels.
        let store = |channel| unsafe { self.word(number, channel).store(words[channel as usize]) };
        store(0);
        store(1);
        store(2);
    }
}
