//! Block compression on the CPU, with one block in each SIMD lane.

use oxel_shared::compress::block_grid::BlockGrid;
use oxel_shared::compress::group::SingleThread;
use oxel_shared::compress::visibility::{Translucent, is_translucent};
use oxel_shared::compress::{
    BcFormat, ColorVec, SIDE, Settings, TEXELS, TexelBlock, bc7, encode_simple,
};
use oxel_shared::lanes::Lanes;
use pulp::{Simd, WithSimd};
use rayon::prelude::*;

use crate::base::simd::{self, to_raw};
use crate::base::vector::{MAX_LANES, Vector};
use crate::base::{Progress, Result};
use crate::types::{Chain, ChainInfo};

/// The number of blocks that a thread takes at a time.
const RUN: usize = 16 * MAX_LANES;

/// Compresses `texels`, which is the uncompressed form of the chain that `info` describes.
pub fn make(
    texels: &Chain,
    info: ChainInfo,
    settings: &Settings,
    progress: &Progress,
) -> Result<Chain> {
    let meter = progress.meter(info.blocks());
    let bytes = settings.format.bytes() as usize;
    let levels = Vec::from_iter(texels.levels());
    let texel_bytes = info.format.bytes_per_pixel();
    Chain::filled(info, |targets| {
        targets.into_par_iter().enumerate().for_each(|(level, target)| {
            let grid = BlockGrid::new(info.pyramid, level as u32);
            let texels = levels[level].bytes;
            target.par_chunks_mut(RUN * bytes).enumerate().for_each(|(run, target)| {
                let first = (run * RUN) as u64;
                let count = target.len() / bytes;
                let run = BlockRun { grid, texels, texel_bytes, first, settings };
                let (translucent, plain): (Vec<_>, _) =
                    (0..count).partition(|&block| run.is_translucent(block));
                if settings.format == BcFormat::Bc7 {
                    RunEncoder::<true, false> { run, blocks: &plain, target }.run();
                    RunEncoder::<true, true> { run, blocks: &translucent, target }.run();
                } else {
                    RunEncoder::<false, false> { run, blocks: &plain, target }.run();
                    RunEncoder::<false, true> { run, blocks: &translucent, target }.run();
                }
                meter.add(count as u64);
            });
        });
        Ok(())
    })
}

/// Consecutive blocks of a level.
#[derive(Clone, Copy)]
struct BlockRun<'a> {
    grid: BlockGrid,
    texels: &'a [u8],
    texel_bytes: usize,
    /// The index of the run's first block within the level.
    first: u64,
    settings: &'a Settings,
}

/// Several blocks in a planar layout, one per lane. There is a plane for the bits of each texel,
/// and a last one for [`TexelBlock::valid_mask`].
type Gathered = [[f32; MAX_LANES]; TEXELS as usize + 1];

impl BlockRun<'_> {
    fn is_translucent(&self, block: usize) -> bool {
        self.settings.weights_by_alpha() && {
            let location = self.grid.locate(self.first + block as u64);
            let texels = self.texels;
            is_translucent(|number| {
                to_raw::<4>(&texels.as_chunks().0[location.texel(number) as usize])[0]
            })
        }
    }

    /// Loads `blocks`, one per lane. Any remaining lanes get a block with no valid texels.
    fn gather<const BYTES: usize>(&self, blocks: &[usize]) -> Gathered {
        let texels = self.texels.as_chunks::<BYTES>().0;
        let mut gathered = Gathered::default();
        let [planes @ .., valid_mask] = &mut gathered;
        for (lane, (valid_mask, &block)) in valid_mask.iter_mut().zip(blocks).enumerate() {
            let location = self.grid.locate(self.first + block as u64);
            for (number, plane) in (0..).zip(planes.iter_mut()) {
                plane[lane] = f32::from_bits(to_raw(&texels[location.texel(number) as usize])[0]);
            }
            *valid_mask = location.valid_mask();
        }
        gathered
    }
}

/// Encodes some of a run's blocks. Either all of them are translucent, or none is.
struct RunEncoder<'a, const BC7: bool, const TRANSLUCENT: bool> {
    run: BlockRun<'a>,
    /// The indices of the blocks within the run.
    blocks: &'a [usize],
    /// The output bytes of the whole run.
    target: &'a mut [u8],
}

impl<const BC7: bool, const TRANSLUCENT: bool> RunEncoder<'_, BC7, TRANSLUCENT> {
    /// Each variant stays a function of its own, because LLVM's time grows faster than a function's
    /// size.
    #[inline(never)]
    fn run(self) {
        simd::arch().dispatch(self);
    }
}

impl<const BC7: bool, const TRANSLUCENT: bool> WithSimd for RunEncoder<'_, BC7, TRANSLUCENT> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let run = self.run;
        let settings = self.run.settings;
        let bytes = settings.format.bytes() as usize;
        for blocks in self.blocks.chunks(S::F32_LANES) {
            let gathered = match run.texel_bytes {
                1 => run.gather::<1>(blocks),
                2 => run.gather::<2>(blocks),
                _ => run.gather::<4>(blocks),
            };
            let block = &Blocks::new(simd, &gathered);
            let [a, b, c, d] = if TRANSLUCENT {
                encode::<S, BC7>(Translucent::new(block, settings.visibility), settings)
            } else {
                encode::<S, BC7>(block, settings)
            };
            let words = [a.lanes(), b.lanes(), c.lanes(), d.lanes()];
            for (lane, block) in blocks.iter().enumerate() {
                let target = self.target[block * bytes..][..bytes].as_chunks_mut().0;
                for (target, word) in target.iter_mut().zip(&words) {
                    *target = word[lane].to_le_bytes();
                }
            }
        }
    }
}

#[inline(always)]
fn encode<S: Simd, const BC7: bool>(
    block: impl TexelBlock<Vector<S>, 4>,
    settings: &Settings,
) -> [Vector<S>; 4] {
    if BC7 { bc7::encode(block, SingleThread, settings) } else { encode_simple(block, settings) }
}

struct Blocks<S: Simd> {
    texels: [ColorVec<Vector<S>, 4>; TEXELS as usize],
    valid_mask: Vector<S>,
}

impl<S: Simd> Blocks<S> {
    #[inline(always)]
    fn new(simd: S, [planes @ .., valid_mask]: &Gathered) -> Self {
        let valid_mask = Vector::load(simd, valid_mask);
        let mut texels = [ColorVec([valid_mask; 4]); _];
        for (texel, plane) in texels.iter_mut().zip(planes) {
            for (channel, value) in texel.0.iter_mut().enumerate() {
                *value = Vector::load(simd, plane)
                    .map(|bits| f32::from((bits.to_bits() >> (8 * channel)) as u8));
            }
        }
        Self { texels, valid_mask }
    }
}

impl<S: Simd> TexelBlock<Vector<S>, 4> for &Blocks<S> {
    #[inline(always)]
    fn texel(self, number: u32) -> ColorVec<Vector<S>, 4> {
        self.texels[(number % TEXELS) as usize]
    }

    #[inline(always)]
    fn valid_mask(self) -> Vector<S> {
        self.valid_mask
    }

    #[inline(always)]
    fn rows(self) -> u32 {
        SIDE
    }

    #[inline(always)]
    fn channel(self, number: u32, channel: u32) -> Vector<S> {
        self.texels[(number % TEXELS) as usize][channel as usize % 4]
    }
}
