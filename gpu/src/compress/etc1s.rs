//! Compresses to ETC1S, with a launch for each [`Step`] and a thread for each of its items.
//!
//! All threads of a warp search the same entry of the selector codebook at once, so they read it
//! straight from global memory, through the cache.

use core::sync::atomic::Ordering::Relaxed;

use bytemuck::NoUninit;
use glam::UVec2;
use oxel_shared::compress::SIDE;
use oxel_shared::compress::block_grid::BlockGrid;
#[cfg(feature = "etc1s_link")]
use oxel_shared::compress::etc1s::link;
#[cfg(feature = "etc1s_select")]
use oxel_shared::compress::etc1s::{Action, search, select};
use oxel_shared::compress::etc1s::{Block, Choice, Settings, Site, Step, Tables};
use oxel_shared::mip::Pyramid;
use oxel_std::thread::index_1d;
use oxel_std::{Global, atomic, kernel};

use super::{BlockAddresses, THREADS};

/// The arguments of the ETC1S kernels.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Etc1sJob {
    /// The input: a packed mip chain of RGBA8.
    pub texels: Global<u8>,
    /// The output: a packed mip chain of blocks, which hold their choices until the last step.
    pub blocks: Global<u8>,
    /// The words of the tables.
    pub words: Global<u32>,
    /// The sums of the tables.
    pub sums: Global<u64>,
    /// The first item of this launch.
    pub first: u64,
    /// The number of items in this launch.
    pub count: u32,
    /// The dimensions of both chains.
    pub pyramid: Pyramid,
    /// The step to run.
    pub step: Step,
    /// The encoder's parameters.
    pub settings: Settings,
    /// Fills the struct to a multiple of eight bytes.
    pub padding: u32,
}

/// Runs a step that touches only the tables.
///
/// # Safety
/// The tables must be large enough for the step's slots, and the job's items must be the step's.
/// Both chains must have the layout that `job` describes. No two of these buffers may overlap.
#[cfg(feature = "etc1s_start")]
#[kernel(threads = THREADS)]
pub unsafe fn etc1s_tables(job: Etc1sJob) {
    if let Some(item) = job.item() {
        job.step.run_on_tables(&job, item as u32);
    }
}

/// Runs [`Action::Start`].
///
/// # Safety
/// The requirements of `etc1s_tables` apply.
#[cfg(feature = "etc1s_start")]
#[kernel(threads = THREADS)]
pub unsafe fn etc1s_start(job: Etc1sJob) {
    if let Some(number) = job.item() {
        let place = Place::new(&job, number);
        let choice = place.block(&job).start();
        (&job).increment(job.step.counts[1] + choice.endpoint.index());
        place.choice.store(choice);
    }
}

/// Runs [`Action::Link`] or [`Action::Relink`].
///
/// # Safety
/// The requirements of `etc1s_tables` apply, and [`Action::Start`] must have run.
#[cfg(feature = "etc1s_link")]
#[kernel(threads = THREADS)]
pub unsafe fn etc1s_link(job: Etc1sJob) {
    let Some(number) = job.item() else { return };
    let place = Place::new(&job, number);
    let site = Place::site(&job, number);
    if site.phase() == job.step.round {
        let slices = i64::from(job.settings.slices);
        let neighbours =
            site.neighbours(|offset| place.choice.offset(offset * slices).load().endpoint);
        let choice = place.choice.load();
        let endpoint =
            link((&place.block(&job), choice), neighbours, &job, &job.step, &job.settings);
        (&job).increment(job.step.counts[1] + endpoint.index());
        place.choice.store(Choice { endpoint, ..choice });
    }
}

/// Runs [`Action::Train`] or [`Action::Finish`].
///
/// # Safety
/// The requirements of `etc1s_tables` apply, and [`Action::Start`] must have run.
#[cfg(feature = "etc1s_select")]
#[kernel(threads = THREADS)]
pub unsafe fn etc1s_select(job: Etc1sJob) {
    let Some(item) = job.item() else { return };
    let Etc1sJob { step, settings, .. } = &job;
    let number = step.sample(item);
    let place = Place::new(&job, number);
    let block = place.block(&job);
    let endpoint = block.limited(place.choice.load(), &job, step);
    let queries = [block.query(endpoint, settings).0];
    let key = |segment| search(&queries, &job, segment, step)[0];
    let selector = select((number, &block, endpoint), key, &job, step, settings);
    let choice = Choice { endpoint, selector };
    match step.action {
        Action::Finish => place.choice.cast().store(choice.pack()),
        _ => place.choice.store(choice),
    }
}

impl Etc1sJob {
    /// Returns this thread's item, if it has one.
    #[inline(always)]
    fn item(&self) -> Option<u64> {
        (index_1d() < self.count).then(|| self.first + u64::from(index_1d()))
    }
}

/// Where one block of one slice is.
struct Place {
    addresses: BlockAddresses,
    slice: u32,
    choice: Global<Choice>,
}

impl Place {
    /// Finds block `number`. Blocks are counted through all levels, with the slices of each next to
    /// each other.
    #[inline(always)]
    fn new(job: &Etc1sJob, number: u64) -> Self {
        let slices = job.settings.slices;
        let blocks = (job.blocks, slices * size_of::<Choice>() as u32);
        let addresses =
            BlockAddresses::find((job.texels, 4), blocks, job.pyramid, number >> (slices - 1));
        let slice = number as u32 & (slices - 1);
        Self { choice: addresses.target.cast().offset(slice), addresses, slice }
    }

    #[inline(always)]
    fn site(job: &Etc1sJob, number: u64) -> Site {
        let (mut level, mut number) = (0, number >> (job.settings.slices - 1));
        loop {
            let grid = BlockGrid::new(job.pyramid, level, UVec2::splat(SIDE));
            if number < grid.blocks() {
                return Site::new(grid, number);
            }
            (level, number) = (level + 1, number - grid.blocks());
        }
    }

    #[inline(always)]
    unsafe fn block(&self, job: &Etc1sJob) -> Block {
        Block::new(&self.addresses.texels(), self.slice, &job.settings)
    }
}

/// Only the kernels above use this, and they require tables that hold every index of their step.
impl Tables for &Etc1sJob {
    #[inline(always)]
    fn word(self, index: u32) -> u32 {
        // SAFETY: The word is in bounds, and no other item of this step writes it.
        unsafe { self.words.offset(index).load() }
    }

    #[inline(always)]
    fn floats(self, index: u32) -> [f32; 4] {
        // SAFETY: The words are in bounds and aligned, and only a search reads them, in a step that
        // writes none.
        unsafe { self.words.offset(index).cast().load_read_only() }
    }

    #[inline(always)]
    fn set_word(self, index: u32, value: u32) {
        // SAFETY: The word is in bounds, and no other item of this step touches it.
        unsafe { self.words.offset(index).store(value) }
    }

    #[inline(always)]
    fn increment(self, index: u32) {
        // SAFETY: The word is in bounds, and this step touches it only with atomics.
        unsafe { atomic::fetch_add(self.words.offset(index), 1, Relaxed) };
    }

    #[inline(always)]
    fn take_sum(self, index: u32) -> u64 {
        // SAFETY: The sum is in bounds, and belongs to this item's slot.
        unsafe { atomic::swap(self.sums.offset(index), 0, Relaxed) }
    }

    #[inline(always)]
    fn add(self, index: u32, value: u64) {
        // SAFETY: The sum is in bounds, and every access to it is atomic.
        unsafe { atomic::fetch_add(self.sums.offset(index), value, Relaxed) };
    }

    #[inline(always)]
    fn raise(self, index: u32, value: u64) {
        // SAFETY: As for `add`, the sum is in bounds and is only accessed atomically.
        unsafe { atomic::fetch_max(self.sums.offset(index), value, Relaxed) };
    }
}
