//! Divides a chain's blocks among the CPU's threads, in runs of consecutive blocks.

use oxel_shared::compress::block_grid::BlockGrid;
use rayon::prelude::*;

use crate::base::vector::MAX_LANES;
use crate::base::{Progress, Result};
use crate::types::{Chain, ChainInfo};

/// The maximum number of blocks in a run. As RGBA8, their texels fit the L1 cache.
pub const RUN: usize = 16 * MAX_LANES;

/// The uncompressed texels of one level.
pub struct Level<'a> {
    pub grid: BlockGrid,
    pub bytes: &'a [u8],
    pub texel_bytes: usize,
}

impl<'a> Level<'a> {
    /// Returns the levels of `texels`, which is the uncompressed form of the chain that `info`
    /// describes.
    pub fn all(texels: &'a Chain, info: ChainInfo) -> Vec<Self> {
        let texel_bytes = texels.info.format.bytes_per_pixel();
        let grid = |level| BlockGrid::new(info.pyramid, level, info.format.row().block_size);
        let levels = (0..).zip(texels.levels());
        levels
            .map(|(number, level)| Self { grid: grid(number), bytes: level.bytes, texel_bytes })
            .collect()
    }
}

/// Estimates the time to encode the chain that `info` describes in the current thread pool, if one
/// core takes `block_seconds` for a block.
pub fn chain_seconds(info: ChainInfo, block_seconds: f64) -> f64 {
    block_seconds * info.blocks() as f64 / rayon::current_num_threads() as f64
}

/// Makes the chain that `info` describes from `texels`, which is its uncompressed form.
///
/// `encode` receives some `scratch` memory, a level, the number of a run's first block in that
/// level, and the bytes to fill with the run's blocks.
pub fn encode_runs<T>(
    texels: &Chain,
    info: ChainInfo,
    progress: &Progress,
    scratch: impl Fn() -> T + Sync,
    encode: impl Fn(&mut T, &Level, u64, &mut [u8]) + Sync,
) -> Result<Chain> {
    let meter = progress.meter(info.blocks());
    let block_bytes = info.format.row().block_bytes as usize;
    let levels = Level::all(texels, info);
    Chain::filled(info, |targets| {
        levels.par_iter().zip(targets).try_for_each(|(level, target)| {
            let runs = target.par_chunks_mut(RUN * block_bytes).enumerate();
            runs.try_for_each_init(&scratch, |scratch, (run, target)| {
                encode(scratch, level, (run * RUN) as u64, target);
                meter.add((target.len() / block_bytes) as u64)
            })
        })
    })
}
