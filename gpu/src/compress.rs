//! Compresses every level and layer of a mip chain in one launch.
//!
//! The BC7 kernels first copy a block's texels to shared memory, where a group of lanes loops over
//! them. Those for BC1 to BC5 unroll every loop over the texels, and so keep them in registers.
//!
//! Translucent blocks have separate kernels in a separate PTX module. Otherwise their weighting
//! would cost opaque blocks registers, and a texture without alpha would wait for the driver to
//! compile code that it never runs.

#[cfg(any(
    feature = "astc_divide",
    feature = "astc_divide_alpha",
    feature = "astc_fit",
    feature = "astc_fit_alpha",
    feature = "astc_survey",
    feature = "astc_survey_alpha"
))]
pub mod astc;
#[cfg(feature = "compress_bc6h")]
pub mod bc6h;
#[cfg(any(feature = "compress_eac", feature = "compress_etc"))]
pub mod etc;
#[cfg(any(feature = "etc1s_link", feature = "etc1s_select", feature = "etc1s_start"))]
pub mod etc1s;
#[cfg(any(feature = "rdo_bc1", feature = "rdo_bc4", feature = "rdo_bc7", feature = "rdo_uastc"))]
pub mod rdo;
#[cfg(any(feature = "uastc_fit", feature = "uastc_fit_alpha", feature = "uastc_hints"))]
pub mod uastc;

use core::num::Wrapping;

use bytemuck::NoUninit;
use glam::UVec2;
use oxel_shared::bytes::byte_to_float;
#[cfg(feature = "compress_translucent")]
use oxel_shared::compress::BcFormat;
use oxel_shared::compress::block_grid::{BlockGrid, BlockLocation};
use oxel_shared::compress::group::{GROUP_SIZE, ThreadGroup};
use oxel_shared::compress::packed::{PackedBlock, PerTexel, for_all_texels};
use oxel_shared::compress::visibility::{Translucent, is_translucent};
use oxel_shared::compress::{
    ColorVec, SIDE, Settings, TEXELS, TexelBlock, Workspace, bc7, encode_simple,
};
use oxel_shared::mip::Pyramid;
#[cfg(any(feature = "compress", feature = "compress_translucent"))]
use oxel_std::kernel;
use oxel_std::thread::{index_1d, thread_idx_x};
use oxel_std::warp::{lane_id, sync_warp, warp_shuffle_idx, warp_shuffle_xor, warp_vote_ballot};
use oxel_std::{Global, Shared, shared_array};

use crate::surface::Surface;

/// The number of threads in a thread block.
pub const THREADS: u32 = 128;
/// The distance between two groups' texels in shared memory. One texel of padding avoids bank
/// conflicts between the groups of a warp.
const GROUP_STRIDE: u32 = TEXELS + 1;

/// The arguments of a compression kernel.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct CompressJob {
    /// The input: a packed mip chain with 8 bits per channel.
    pub texels: Global<u8>,
    /// The output: a packed mip chain of compressed blocks.
    pub blocks: Global<u8>,
    /// The first block that this launch encodes. Blocks are numbered consecutively through all
    /// levels.
    pub first: u64,
    /// The number of blocks that this launch encodes.
    pub count: u64,
    /// The size of an input texel, in bytes.
    pub texel_bytes: u32,
    /// The dimensions of both chains.
    pub pyramid: Pyramid,
    /// The encoder's parameters.
    pub settings: Settings,
}

/// Encodes BC1, BC3, BC4 or BC5, with one thread per 4×4 block. Skips the blocks that
/// [`compress_bc3_translucent`] encodes.
///
/// # Safety
/// Both chains must have the layout that `job` describes and must not overlap. The job's range of
/// blocks must lie within them.
#[cfg(feature = "compress")]
#[kernel(threads = THREADS, min_blocks = 3)]
pub unsafe fn compress_simple(job: CompressJob) {
    encode_per_thread::<false>(&job);
}

/// Encodes BC7, with [`GROUP_SIZE`] lanes per 4×4 block. Skips the blocks that
/// [`compress_bc7_translucent`] encodes.
///
/// # Safety
/// Both chains must have the layout that `job` describes and must not overlap. The job's range of
/// blocks must lie within them.
#[cfg(feature = "compress")]
#[kernel(threads = THREADS, min_blocks = 3)]
pub unsafe fn compress_bc7(job: CompressJob) {
    encode_per_group::<false>(&job);
}

/// Encodes the translucent blocks of BC3, for settings that [weight by
/// alpha](Settings::weights_by_alpha).
///
/// # Safety
/// Both chains must have the layout that `job` describes and must not overlap. The job's range of
/// blocks must lie within them.
#[cfg(feature = "compress_translucent")]
#[kernel(threads = THREADS, min_blocks = 3)]
pub unsafe fn compress_bc3_translucent(job: CompressJob) {
    encode_per_thread::<true>(&CompressJob {
        settings: Settings { format: BcFormat::Bc3, ..job.settings },
        ..job
    });
}

/// Encodes the translucent blocks of BC7, for settings that [weight by
/// alpha](Settings::weights_by_alpha).
///
/// # Safety
/// Both chains must have the layout that `job` describes and must not overlap. The job's range of
/// blocks must lie within them.
#[cfg(feature = "compress_translucent")]
#[kernel(threads = THREADS, min_blocks = 2)]
pub unsafe fn compress_bc7_translucent(job: CompressJob) {
    encode_per_group::<true>(&job);
}

#[inline(always)]
unsafe fn encode_per_thread<const TRANSLUCENT: bool>(job: &CompressJob) {
    if u64::from(index_1d()) >= job.count {
        return;
    }
    let addresses = BlockAddresses::new(job, index_1d());
    let settings = &job.settings;
    let block =
        &ThreadTexels { words: addresses.texels(), valid_mask: addresses.location.valid_mask() };
    let word = |number| block.words[number as usize];
    if TRANSLUCENT != (settings.weights_by_alpha() && is_translucent(word)) {
        return;
    }
    let words = encode_simple(block, &mut Workspace::new(0.0), settings, TRANSLUCENT);
    match settings.format.bytes() {
        8 => addresses.target.cast().store([words[0], words[1]]),
        _ => addresses.target.cast().store(words),
    }
}

#[inline(always)]
unsafe fn encode_per_group<const TRANSLUCENT: bool>(job: &CompressJob) {
    let all = shared_array![[f32; 4]; THREADS / GROUP_SIZE * GROUP_STRIDE];
    let texels = all.offset(thread_idx_x() / GROUP_SIZE * GROUP_STRIDE);
    let group = WarpGroup(lane_id());
    if u64::from(index_1d() / GROUP_SIZE) >= job.count {
        return;
    }
    let addresses = BlockAddresses::new(job, index_1d() / GROUP_SIZE);
    let settings = &job.settings;
    for pass in 0..TEXELS / GROUP_SIZE {
        let number = pass * GROUP_SIZE + group.rank();
        texels.offset(number).store(channels(addresses.texel(number)).0);
    }
    sync_warp(group.mask());
    let block = GroupTexels { texels, location: addresses.location };
    let alpha_word = |number| (block.texel(number)[3] as u32) << 24;
    if TRANSLUCENT != (settings.weights_by_alpha() && is_translucent(alpha_word)) {
        return;
    }
    let words = match TRANSLUCENT {
        true => bc7::encode(Translucent::new(block, settings.visibility), group, settings),
        false => bc7::encode(block, group, settings),
    };
    if group.rank() == 0 {
        addresses.target.cast().store(words);
    }
}

/// The addresses of one block in the input and output chains.
struct BlockAddresses {
    level: Global<u8>,
    texel_bytes: u32,
    location: BlockLocation,
    target: Global<u8>,
}

impl BlockAddresses {
    #[inline(always)]
    fn new(job: &CompressJob, index: u32) -> Self {
        let CompressJob { texels, blocks, pyramid, texel_bytes, .. } = *job;
        let number = job.first + u64::from(index);
        Self::find((texels, texel_bytes), (blocks, job.settings.format.bytes()), pyramid, number)
    }

    /// Finds 4×4 block `number`, counted through all levels. Each chain is given by its start and
    /// the size of its elements.
    #[inline(always)]
    fn find(
        texels: (Global<u8>, u32),
        blocks: (Global<u8>, u32),
        pyramid: Pyramid,
        number: u64,
    ) -> Self {
        Self::find_sized(texels, blocks, pyramid, UVec2::splat(SIDE), number)
    }

    /// Like [`Self::find`], for blocks of any width and height.
    #[inline(always)]
    fn find_sized(
        (mut texels, texel_bytes): (Global<u8>, u32),
        (mut blocks, bytes): (Global<u8>, u32),
        pyramid: Pyramid,
        block: UVec2,
        mut number: u64,
    ) -> Self {
        let mut level = 0;
        loop {
            let grid = BlockGrid::new(pyramid, level, block);
            if number < grid.blocks() {
                let target = blocks.offset(number * u64::from(bytes));
                return Self { level: texels, texel_bytes, location: grid.locate(number), target };
            }
            texels = texels.offset(pyramid.stride(level, texel_bytes));
            blocks = blocks.offset(grid.stride(bytes));
            number -= grid.blocks();
            level += 1;
        }
    }

    #[inline(always)]
    fn surface(&self, number: u32) -> Surface {
        let start = self.level.offset(self.location.texel(number) * u64::from(self.texel_bytes));
        // The `min` lets the compiler drop the code that loads wider texels.
        Surface::new(start, 0, self.texel_bytes.min(4))
    }

    #[inline(always)]
    unsafe fn texel(&self, number: u32) -> u32 {
        self.surface(number).load_read_only()[0]
    }

    /// Loads the whole block. The channels that the input lacks have unspecified values.
    #[inline(always)]
    unsafe fn texels(&self) -> PerTexel<u32> {
        let mut words = [0; _];
        if self.location.has_aligned_rows() {
            words = bytemuck::must_cast([self.row(0), self.row(1), self.row(2), self.row(3)]);
        } else {
            for_all_texels(
                #[inline(always)]
                |number| words[number] = self.texel(number as u32),
            );
        }
        words
    }

    /// Loads an aligned row of four texels with one instruction.
    #[inline(always)]
    unsafe fn row(&self, row: u32) -> [u32; 4] {
        let [[a, ..], [b, ..], [c, ..], [d, ..]] = self.surface(row * SIDE).load_four();
        [a, b, c, d]
    }
}

#[inline(always)]
fn channels(texel: u32) -> ColorVec<f32, 4> {
    ColorVec::from_fn(|channel| byte_to_float(texel, channel as u32))
}

/// One thread's block, with a word for each texel.
struct ThreadTexels {
    words: PerTexel<u32>,
    valid_mask: f32,
}

impl PackedBlock<f32> for &ThreadTexels {
    #[inline(always)]
    fn word(self, number: usize) -> Wrapping<u32> {
        Wrapping(self.words[number])
    }

    #[inline(always)]
    fn valid_mask(self) -> f32 {
        self.valid_mask
    }
}

/// One group's block in shared memory, as floats.
#[derive(Clone, Copy)]
struct GroupTexels {
    texels: Shared<[f32; 4]>,
    location: BlockLocation,
}

impl TexelBlock<f32> for GroupTexels {
    #[inline(always)]
    fn texel(self, number: u32) -> ColorVec<f32, 4> {
        // SAFETY: `encode_per_group` stores all 16 texels and synchronises the group before it
        // creates `self`, and nothing writes them afterwards.
        ColorVec(unsafe { self.texels.offset(number).load() })
    }

    #[inline(always)]
    fn valid_mask(self) -> f32 {
        self.location.valid_mask()
    }

    #[inline(always)]
    fn rows(self) -> u32 {
        self.location.rows()
    }
}

/// A group of [`GROUP_SIZE`] adjacent lanes of a warp. The field is this thread's lane ID.
#[derive(Clone, Copy)]
struct WarpGroup(u32);

impl WarpGroup {
    #[inline(always)]
    fn mask(self) -> u32 {
        ((1 << GROUP_SIZE) - 1) << (self.0 - self.rank())
    }
}

impl ThreadGroup<f32> for WarpGroup {
    const SIZE: u32 = GROUP_SIZE;

    #[inline(always)]
    fn rank(self) -> u32 {
        self.0 % GROUP_SIZE
    }

    #[inline(always)]
    fn min(self, mut value: f32) -> f32 {
        for bit in 0..GROUP_SIZE.ilog2() {
            // SAFETY: The mask names exactly this group's lanes, and `ThreadGroup` requires them
            // all to call `min` together.
            value =
                value.min(unsafe { warp_shuffle_xor(self.mask(), value, 1 << bit, GROUP_SIZE) }.0);
        }
        value
    }

    #[inline(always)]
    fn argmin(self, value: f32) -> u32 {
        // SAFETY: Every lane in the mask reaches this vote, because `ThreadGroup` requires the
        // whole group to call `argmin` together.
        let votes = unsafe { warp_vote_ballot(self.mask(), value == self.min(value)) };
        (votes & self.mask()).trailing_zeros() % GROUP_SIZE
    }

    #[inline(always)]
    fn broadcast(self, value: f32, rank: u32) -> f32 {
        // SAFETY: `ThreadGroup` requires the whole group to call `broadcast` together, so every
        // lane in the mask, including the source, reaches this shuffle.
        unsafe { warp_shuffle_idx(self.mask(), value, rank, GROUP_SIZE) }.0
    }
}
