//! BC7, with a group of [`GROUP_SIZE`] lanes for each 4×4 block, whose texels they share in shared
//! memory.
//!
//! A chain takes two launches: [`bc7_fixed_alpha`], and then one of the other two kernels. Of every
//! 32 blocks, those of the kernel's kind go to the first groups. So where the kinds are mixed,
//! whole warps exit and the others have few idle groups.

use oxel_shared::compress::block_grid::BlockLocation;
use oxel_shared::compress::group::{GROUP_SIZE, ThreadGroup};
use oxel_shared::compress::visibility::{
    FixedAlpha, Importance, Translucent, Visibility, is_translucent,
};
use oxel_shared::compress::{ColorVec, TEXELS, TexelBlock, bc7};
use oxel_std::thread::{index_1d, thread_idx_x};
use oxel_std::warp::{
    WARP_SIZE, lane_id, sync_warp, warp_shuffle_idx, warp_shuffle_xor, warp_vote_ballot,
};
use oxel_std::{Shared, kernel, shared_array};

use super::{BlockAddresses, CompressJob, GROUP_STRIDE, THREADS, channels};

/// The number of groups in a thread block.
const GROUPS: u32 = THREADS / GROUP_SIZE;

/// Encodes the blocks whose alpha is all 0 or all 255.
///
/// # Safety
/// Both chains must have the layout that `job` describes and must not overlap. The job's range of
/// blocks must lie within them. There must be a group for each block.
#[kernel(threads = THREADS, min_blocks = 3)]
pub unsafe fn bc7_fixed_alpha(job: CompressJob) {
    encode(&job, false, FixedAlpha);
}

/// Encodes the translucent blocks, as four channels of data.
///
/// # Safety
/// Both chains must have the layout that `job` describes and must not overlap. The job's range of
/// blocks must lie within them. There must be a group for each block.
#[kernel(threads = THREADS, min_blocks = 3)]
pub unsafe fn bc7_data_alpha(job: CompressJob) {
    encode(
        &job,
        true,
        #[inline(always)]
        |block| block,
    );
}

/// Encodes the translucent blocks, with each colour weighted by its visibility.
///
/// # Safety
/// Both chains must have the layout that `job` describes and must not overlap. The job's range of
/// blocks must lie within them. There must be a group for each block.
#[kernel(threads = THREADS, min_blocks = 2)]
pub unsafe fn bc7_weighted_alpha(job: CompressJob) {
    encode(
        &job,
        true,
        #[inline(always)]
        |block| WeightedTexels::new(block, job.settings.visibility),
    );
}

/// Encodes the `view` of this group's block, which is one whose translucency is `translucent`.
#[inline(always)]
unsafe fn encode<B: TexelBlock<f32>>(
    job: &CompressJob,
    translucent: bool,
    view: impl Fn(GroupTexels) -> B,
) {
    let group = WarpGroup(lane_id());
    let number = index_1d() / GROUP_SIZE;
    let first = number / WARP_SIZE * WARP_SIZE;
    let is_wanted = u64::from(first + lane_id()) < job.count && {
        let addresses = BlockAddresses::new(job, first + lane_id());
        is_translucent(
            #[inline(always)]
            |number| addresses.texel(number),
        ) == translucent
    };
    let mut wanted = warp_vote_ballot(u32::MAX, is_wanted);
    if number - first >= wanted.count_ones() {
        return;
    }
    for _ in first..number {
        wanted &= wanted - 1;
    }
    let addresses = BlockAddresses::new(job, first + wanted.trailing_zeros());
    let words = bc7::encode(view(GroupTexels::load(&addresses)), group, &job.settings);
    if group.rank() == 0 {
        addresses.target.cast().store(words);
    }
}

/// One group's block in shared memory, as floats.
#[derive(Clone, Copy)]
struct GroupTexels {
    texels: Shared<[f32; 4]>,
    location: BlockLocation,
}

impl GroupTexels {
    /// Copies a block to shared memory. The whole group must call this together.
    #[inline(always)]
    unsafe fn load(addresses: &BlockAddresses) -> Self {
        let all = shared_array![[f32; 4]; GROUPS * GROUP_STRIDE];
        let texels = all.offset(thread_idx_x() / GROUP_SIZE * GROUP_STRIDE);
        let group = WarpGroup(lane_id());
        for pass in 0..TEXELS / GROUP_SIZE {
            let number = pass * GROUP_SIZE + group.rank();
            texels.offset(number).store(channels(addresses.texel(number)).0);
        }
        sync_warp(group.mask());
        Self { texels, location: addresses.location }
    }
}

impl TexelBlock<f32> for GroupTexels {
    #[inline(always)]
    fn texel(self, number: u32) -> ColorVec<f32, 4> {
        // SAFETY: `Self::load` stores all 16 texels and synchronises the group. While `self` is
        // in use only `WeightedTexels::new` writes them, and it synchronises before and after.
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

/// A copy of a [`Translucent`] block in shared memory. A fit visits each texel hundreds of times,
/// so storing its importance saves both running and compiling that code in every loop.
#[derive(Clone, Copy)]
struct WeightedTexels {
    block: GroupTexels,
    importance: Shared<[f32; 4]>,
}

impl WeightedTexels {
    /// Overwrites the hidden texels of `block`. The whole group must call this together.
    #[inline(always)]
    unsafe fn new(block: GroupTexels, visibility: Visibility) -> Self {
        let all = shared_array![[f32; 4]; GROUPS * GROUP_STRIDE];
        let importance = all.offset(thread_idx_x() / GROUP_SIZE * GROUP_STRIDE);
        let group = WarpGroup(lane_id());
        let translucent = Translucent::new(block, visibility);
        sync_warp(group.mask());
        for pass in 0..TEXELS / GROUP_SIZE {
            let number = pass * GROUP_SIZE + group.rank();
            importance.offset(number).store(translucent.importance(number).to_array());
            block.texels.offset(number).store(translucent.texel(number).0);
        }
        sync_warp(group.mask());
        Self { block, importance }
    }
}

impl TexelBlock<f32> for WeightedTexels {
    const IS_TRANSLUCENT: bool = true;

    #[inline(always)]
    fn texel(self, number: u32) -> ColorVec<f32, 4> {
        self.block.texel(number)
    }

    #[inline(always)]
    fn valid_mask(self) -> f32 {
        self.block.valid_mask()
    }

    #[inline(always)]
    fn rows(self) -> u32 {
        self.block.rows()
    }

    #[inline(always)]
    fn importance(self, number: u32) -> Importance<f32> {
        // SAFETY: `Self::new` stores all 16 entries and synchronises the group, and nothing writes
        // them while `self` is in use.
        Importance::from_array(unsafe { self.importance.offset(number).load() })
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
