//! Compresses to UASTC, with one thread per 4×4 block.
//!
//! The fit loops over a block's texels many times, so each thread keeps them in shared memory as
//! floats. Each kernel has its own PTX module.

use bytemuck::NoUninit;
use oxel_shared::compress::uastc::hints::HintSearch;
use oxel_shared::compress::uastc::{self, BLOCK_BYTES, Settings};
use oxel_shared::compress::visibility::{Translucent, is_translucent};
use oxel_shared::compress::{ColorVec, TEXELS, TexelBlock};
use oxel_shared::mip::Pyramid;
use oxel_std::thread::{index_1d, thread_idx_x};
use oxel_std::{Global, Shared, kernel, shared_array};

use super::{BlockAddresses, GROUP_STRIDE, channels};

/// The number of threads in a thread block. The texels of three fit Turing's shared memory.
const THREADS: u32 = 64;

/// The arguments of [`uastc_fit`] and [`uastc_fit_alpha`].
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct UastcJob {
    /// The input: a packed mip chain of RGBA8.
    pub texels: Global<u8>,
    /// The output: a packed mip chain of compressed blocks.
    pub blocks: Global<u8>,
    /// The first block that this launch encodes. Blocks are numbered consecutively through all
    /// levels.
    pub first: u64,
    /// The number of blocks that this launch encodes.
    pub count: u64,
    /// Always 4. See [`TexelBlock::rows`] for why it is not a constant.
    pub rows: u32,
    /// The dimensions of both chains.
    pub pyramid: Pyramid,
    /// The encoder's parameters.
    pub settings: Settings,
}

/// The arguments of [`uastc_hints`].
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct HintJob {
    /// A packed mip chain of UASTC blocks, which is changed in place.
    pub blocks: Global<u8>,
    /// The first block of this launch. Blocks are numbered consecutively through all levels.
    pub first: u64,
    /// The number of blocks in this launch.
    pub count: u32,
    /// The dimensions of the chain.
    pub pyramid: Pyramid,
    /// The size of the search.
    pub search: HintSearch,
}

/// Encodes blocks with no hints. Skips those that [`uastc_fit_alpha`] encodes.
///
/// # Safety
/// Both chains must have the layout that `job` describes and must not overlap. The job's range of
/// blocks must lie within them.
#[cfg(feature = "uastc_fit")]
#[kernel(threads = THREADS, min_blocks = 4)]
pub unsafe fn uastc_fit(job: UastcJob) {
    fit::<false>(&job);
}

/// Encodes the translucent blocks with no hints, for settings that [weight by
/// alpha](Settings::weights_by_alpha).
///
/// # Safety
/// Both chains must have the layout that `job` describes and must not overlap. The job's range of
/// blocks must lie within them.
#[cfg(feature = "uastc_fit_alpha")]
#[kernel(threads = THREADS, min_blocks = 4)]
pub unsafe fn uastc_fit_alpha(job: UastcJob) {
    fit::<true>(&job);
}

/// Replaces the transcoding hints of each block.
///
/// # Safety
/// The chain must have the layout that `job` describes, and the job's range of blocks must lie
/// within it.
#[cfg(feature = "uastc_hints")]
#[kernel(threads = THREADS, min_blocks = 4)]
pub unsafe fn uastc_hints(job: HintJob) {
    let HintJob { blocks, first, count, pyramid, search } = job;
    if index_1d() < count {
        let number = first + u64::from(index_1d());
        let addresses = BlockAddresses::find((blocks, 0), (blocks, BLOCK_BYTES), pyramid, number);
        let block = addresses.target.cast::<[f32; 4]>();
        block.store(uastc::hints::add_hints(block.load(), search));
    }
}

#[inline(always)]
unsafe fn fit<const TRANSLUCENT: bool>(job: &UastcJob) {
    let all = shared_array![[f32; 4]; THREADS * GROUP_STRIDE];
    if u64::from(index_1d()) >= job.count {
        return;
    }
    let settings = &job.settings;
    let addresses = BlockAddresses::find(
        (job.texels, size_of::<u32>() as u32),
        (job.blocks, BLOCK_BYTES),
        job.pyramid,
        job.first + u64::from(index_1d()),
    );
    let texels = all.offset(thread_idx_x() * GROUP_STRIDE);
    for number in 0..TEXELS {
        texels.offset(number).store(channels(addresses.texel(number)).0);
    }
    let block = SharedTexels { texels, rows: job.rows };
    let alpha_word = |number| (block.texel(number)[3] as u32) << 24;
    if TRANSLUCENT != (settings.weights_by_alpha() && is_translucent(alpha_word)) {
        return;
    }
    addresses.target.cast().store(match TRANSLUCENT {
        true => uastc::encode(Translucent::new(block, settings.visibility), settings),
        false => uastc::encode(block, settings),
    });
}

/// One thread's block in shared memory, as floats. Every texel counts as valid.
#[derive(Clone, Copy)]
struct SharedTexels {
    texels: Shared<[f32; 4]>,
    rows: u32,
}

impl TexelBlock<f32> for SharedTexels {
    #[inline(always)]
    fn texel(self, number: u32) -> ColorVec<f32, 4> {
        // SAFETY: `fit` stores all 16 texels before it creates `self`, and no other thread uses
        // them.
        ColorVec(unsafe { self.texels.offset(number).load() })
    }

    #[inline(always)]
    fn valid_mask(self) -> f32 {
        uastc::VALID_MASK
    }

    #[inline(always)]
    fn rows(self) -> u32 {
        self.rows
    }
}
