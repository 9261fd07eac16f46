//! Compresses every level and layer of a mip chain in one launch.
//!
//! The kernels for BC1 to BC5 unroll every loop over the texels, and so keep them in registers.
//!
//! Translucent blocks have separate kernels. Otherwise their weighting would cost opaque blocks
//! registers, and a texture without alpha would wait for the driver to compile it.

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
#[cfg(feature = "compress_bc7")]
pub mod bc7;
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
#[cfg(feature = "compress")]
use oxel_shared::compress::BcFormat;
use oxel_shared::compress::block_grid::{BlockGrid, BlockLocation};
use oxel_shared::compress::packed::{PackedBlock, PerTexel, for_all_texels};
use oxel_shared::compress::visibility::is_translucent;
use oxel_shared::compress::{ColorVec, SIDE, Settings, TEXELS, Workspace, encode_simple};
use oxel_shared::mip::Pyramid;
use oxel_std::Global;
#[cfg(feature = "compress")]
use oxel_std::kernel;
use oxel_std::thread::index_1d;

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

/// Encodes the translucent blocks of BC3, for settings that [weight by
/// alpha](Settings::weights_by_alpha).
///
/// # Safety
/// Both chains must have the layout that `job` describes and must not overlap. The job's range of
/// blocks must lie within them.
#[cfg(feature = "compress")]
#[kernel(threads = THREADS, min_blocks = 3)]
pub unsafe fn compress_bc3_translucent(job: CompressJob) {
    encode_per_thread::<true>(&CompressJob {
        settings: Settings { format: BcFormat::Bc3, ..job.settings },
        ..job
    });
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
