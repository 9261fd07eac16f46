//! Compresses to ETC2 and EAC, with one thread per 4×4 block. The block stays in registers.
//!
//! A 16-byte block is two independent parts, and each part has a launch of its own. Each kernel has
//! its own PTX module.

use bytemuck::NoUninit;
use oxel_shared::compress::etc::{self, PART_BYTES, Settings};
use oxel_shared::mip::Pyramid;
use oxel_shared::storage::Storage;
use oxel_std::thread::index_1d;
use oxel_std::{Global, kernel};

use super::{BlockAddresses, THREADS, ThreadTexels};

/// The arguments of [`compress_etc`] and [`compress_eac`].
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct EtcJob {
    /// The input: a packed mip chain.
    pub texels: Global<u8>,
    /// The output: a packed mip chain of compressed blocks.
    pub blocks: Global<u8>,
    /// The first block that this launch encodes. Blocks are numbered consecutively through all
    /// levels.
    pub first: u64,
    /// The number of blocks that this launch encodes.
    pub count: u64,
    /// The part of each block that this launch encodes, which is 0 or 1.
    pub part: u32,
    /// The layout of the input's texels. It is RGBA8 if the format has colour.
    pub storage: Storage,
    /// The dimensions of both chains.
    pub pyramid: Pyramid,
    /// The encoder's parameters.
    pub settings: Settings,
}

/// Encodes the colour of ETC2 blocks.
///
/// # Safety
/// Both chains must have the layout that `job` describes and must not overlap. The job's range of
/// blocks must lie within them, and its part within a block. The format must have colour.
#[cfg(feature = "compress_etc")]
#[kernel(threads = THREADS, min_blocks = 2)]
pub unsafe fn compress_etc(job: EtcJob) {
    if u64::from(index_1d()) < job.count {
        let (block, target) = locate(&job, size_of::<u32>() as u32);
        target.store(etc::encode_color(&block, &job.settings));
    }
}

/// Encodes EAC blocks: the alpha of ETC2, or an 11-bit channel.
///
/// # Safety
/// Both chains must have the layout that `job` describes and must not overlap. The job's range of
/// blocks must lie within them, and its part within a block.
#[cfg(feature = "compress_eac")]
#[kernel(threads = THREADS, min_blocks = 3)]
pub unsafe fn compress_eac(job: EtcJob) {
    if u64::from(index_1d()) < job.count {
        let (block, target) = locate(&job, job.storage.bytes());
        target.store(etc::encode_channel(&block, job.part, job.storage.sample, &job.settings));
    }
}

/// Loads this thread's block, and returns it with the address of the part to write.
#[inline(always)]
unsafe fn locate(job: &EtcJob, texel_bytes: u32) -> (ThreadTexels, Global<[f32; 2]>) {
    let EtcJob { texels, blocks, first, part, pyramid, settings, .. } = *job;
    let number = first + u64::from(index_1d());
    let addresses = BlockAddresses::find(
        (texels, texel_bytes),
        (blocks, settings.format.bytes()),
        pyramid,
        number,
    );
    let block =
        ThreadTexels { words: addresses.texels(), valid_mask: addresses.location.valid_mask() };
    (block, addresses.target.offset(part * PART_BYTES).cast())
}
