//! Compresses to ASTC, with one thread per block.
//!
//! Each step of the encoder is a kernel in its own PTX module, so that the driver compiles them in
//! parallel. A step leaves its result for the next one in the block's place in the output. Blocks
//! with alpha have their own three kernels.
//!
//! Each thread's working memory is in shared memory, with the threads' words interleaved. So
//! threads that fit different grids, and index their memory differently, still meet no bank
//! conflict.

use core::num::Wrapping;

use bytemuck::{NoUninit, Pod};
use oxel_shared::compress::astc::tables::Table;
use oxel_shared::compress::astc::{
    self, BLOCK_BYTES, Block, Candidate, Candidates, Memory, Queue, Settings, Shape,
};
use oxel_shared::mip::Pyramid;
use oxel_std::shared::dynamic_shared_mem;
use oxel_std::thread::{index_1d, thread_idx_x};
use oxel_std::warp::WARP_SIZE;
use oxel_std::{Global, Shared, kernel};

use super::BlockAddresses;

/// The number of threads in a thread block. Shared memory limits the number of resident threads,
/// and thread blocks of a single warp leave the least of it unused.
pub const THREADS: u32 = WARP_SIZE;

/// The arguments of an ASTC kernel.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct AstcJob {
    /// The input: a packed mip chain of RGBA8.
    pub texels: Global<u8>,
    /// The output: a packed mip chain of compressed blocks.
    pub blocks: Global<u8>,
    /// The tables that the settings' directory describes.
    pub tables: Global<u8>,
    /// The first block that this launch encodes. Blocks are numbered consecutively through all
    /// levels.
    pub first: u64,
    /// The number of blocks that this launch encodes.
    pub count: u32,
    /// The dimensions of both chains.
    pub pyramid: Pyramid,
    /// The encoder's parameters.
    pub settings: Settings,
}

/// Finds the divisions of each block that [is opaque](Settings::is_opaque).
///
/// # Safety
/// Both chains and the tables must have the layout that `job` describes, and must not overlap. The
/// job's range of blocks must lie within the chains. In dynamic shared memory, each thread needs
/// the words for [a survey](astc::survey_words), or for [any fit](astc::fit_words) in the last
/// step.
#[cfg(feature = "astc_divide")]
#[kernel(threads = THREADS, min_blocks = 12)]
pub unsafe fn astc_divide(job: AstcJob) {
    divide::<3>(&job);
}

/// Replaces the divisions with candidates, for each block that [is opaque](Settings::is_opaque).
///
/// # Safety
/// The requirements of [`astc_divide`] apply.
#[cfg(feature = "astc_survey")]
#[kernel(threads = THREADS, min_blocks = 12)]
pub unsafe fn astc_survey(job: AstcJob) {
    survey::<3>(&job);
}

/// Replaces the candidates with the encoded block, for each block that [is
/// opaque](Settings::is_opaque).
///
/// # Safety
/// The requirements of [`astc_divide`] apply.
#[cfg(feature = "astc_fit")]
#[kernel(threads = THREADS, min_blocks = 12)]
pub unsafe fn astc_fit(job: AstcJob) {
    fit::<3>(&job);
}

/// Finds the divisions of each block that is not opaque.
///
/// # Safety
/// The requirements of [`astc_divide`] apply.
#[cfg(feature = "astc_divide_alpha")]
#[kernel(threads = THREADS, min_blocks = 12)]
pub unsafe fn astc_divide_alpha(job: AstcJob) {
    divide::<4>(&job);
}

/// Replaces the divisions with candidates, for each block that is not opaque.
///
/// # Safety
/// The requirements of [`astc_divide`] apply.
#[cfg(feature = "astc_survey_alpha")]
#[kernel(threads = THREADS, min_blocks = 12)]
pub unsafe fn astc_survey_alpha(job: AstcJob) {
    survey::<4>(&job);
}

/// Replaces the candidates with the encoded block, for each block that is not opaque.
///
/// # Safety
/// The requirements of [`astc_divide`] apply.
#[cfg(feature = "astc_fit_alpha")]
#[kernel(threads = THREADS, min_blocks = 12)]
pub unsafe fn astc_fit_alpha(job: AstcJob) {
    fit::<4>(&job);
}

#[inline(always)]
unsafe fn divide<const C: usize>(job: &AstcJob) {
    with_block::<C>(
        job,
        #[inline(always)]
        |block, target| target.store(astc::divide(block).0),
    );
}

#[inline(always)]
unsafe fn survey<const C: usize>(job: &AstcJob) {
    with_block::<C>(
        job,
        #[inline(always)]
        |block, target| target.store(astc::survey(block, Queue(target.load())).0),
    );
}

#[inline(always)]
unsafe fn fit<const C: usize>(job: &AstcJob) {
    with_block::<C>(
        job,
        #[inline(always)]
        |block, target| fit_candidates(job, block, target),
    );
}

#[inline(always)]
unsafe fn fit_candidates<const C: usize>(
    job: &AstcJob,
    block: &mut ThreadBlock<C>,
    target: Target,
) {
    let Settings { directory, search, .. } = &job.settings;
    let table = Tables(job.tables);
    let mut candidates: Candidates<f32> = Queue(target.load());
    let mut best_error = f32::INFINITY;
    for rank in 0..search.candidates + 1 {
        let mut number = candidates.pop();
        if rank == search.candidates {
            if !job.settings.needs_finest_mode(C, best_error) {
                break;
            }
            number = Wrapping(directory.finest_mode);
        }
        let mut candidate = Candidate::<f32>::unpack(number);
        candidate.mode.0 = candidate.mode.0.min(directory.modes::<C>().count - 1);
        let shape = Shape::of::<C>(candidate.mode.0, directory, table);
        let [error, format] = astc::fit(block, shape, candidate);
        if error < best_error {
            best_error = error;
            let load = |index| ThreadWords::own().load(index);
            target.cast().store(astc::pack::<C>(load, table, directory, candidate, format));
        }
    }
}

type ThreadBlock<'a, const C: usize> = Block<'a, f32, ThreadWords, Tables, C>;
/// A block's place in the output.
type Target = Global<[Wrapping<u32>; 4]>;

/// Calls `step` with this thread's block, if it is one for `C` channels. A block of one colour is
/// encoded at once instead.
#[inline(always)]
unsafe fn with_block<const C: usize>(
    job: &AstcJob,
    step: impl FnOnce(&mut ThreadBlock<C>, Target),
) {
    if index_1d() >= job.count {
        return;
    }
    let settings = &job.settings;
    let BlockAddresses { level, location, target, .. } = BlockAddresses::find_sized(
        (job.texels, 4),
        (job.blocks, BLOCK_BYTES),
        job.pyramid,
        settings.directory.size(),
        job.first + u64::from(index_1d()),
    );
    let texel = |x, y| level.cast::<u32>().offset(location.texel_at(x, y)).load_read_only();
    if settings.is_opaque(texel) != (C == 3) {
        return;
    }
    let extent = [location.extent().x as f32, location.extent().y as f32];
    let texel = |x, y| Wrapping(texel(x, y));
    let block = &mut Block::load(ThreadWords::own(), Tables(job.tables), settings, extent, texel);
    let [color, differences] = block.solid_color();
    if differences.to_bits() == 0 {
        target.cast().store(astc::pack_solid(color.to_bits()));
    } else {
        step(block, target.cast());
    }
}

/// The address of the tables.
#[derive(Clone, Copy)]
struct Tables(Global<u8>);

impl Table for Tables {
    #[inline(always)]
    fn read<T: Pod>(self, offset: u32) -> T {
        // SAFETY: The encoder reads only aligned entries that the directory describes, and nothing
        // writes to the tables.
        unsafe { self.0.offset(offset).cast().load_read_only() }
    }
}

/// The first of one thread's words.
struct ThreadWords(Shared<f32>);

impl ThreadWords {
    #[inline(always)]
    fn own() -> Self {
        Self(dynamic_shared_mem().offset(thread_idx_x()))
    }
}

impl Memory<f32> for ThreadWords {
    #[inline(always)]
    fn load(&self, index: u32) -> f32 {
        // SAFETY: The encoder loads only words that it has stored, and no other thread uses them.
        unsafe { self.0.offset(index * THREADS).load() }
    }

    #[inline(always)]
    fn store(&mut self, index: u32, value: f32) {
        // SAFETY: The launch gives each thread as many words of its own as the encoder uses.
        unsafe { self.0.offset(index * THREADS).store(value) }
    }
}
