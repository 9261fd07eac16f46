//! BC6H compression on the CPU, with one block in each SIMD lane.

use oxel_shared::compress::TEXELS;
use oxel_shared::compress::bc6h::{BLOCK_BYTES, Settings, TEXEL_BYTES, TexelStore, encode};
use oxel_shared::compress::packed::{BitLanes, PerTexel};
use pulp::{Simd, WithSimd};

use crate::base::vector::{MAX_LANES, Vector};
use crate::base::{Progress, Result, simd};
use crate::ops::compress::runs::{Level, encode_runs};
use crate::types::{Chain, ChainInfo};

/// Compresses `texels`, which is the RGBA16F form of the chain that `info` describes.
pub fn make(
    texels: &Chain,
    info: ChainInfo,
    settings: &Settings,
    progress: &Progress,
) -> Result<Chain> {
    encode_runs(
        texels,
        info,
        progress,
        || (),
        |(), level, first, target| {
            simd::arch().dispatch(Run { level, first, target, settings });
        },
    )
}

/// The job of filling `target` with a level's blocks, from block `first` on.
struct Run<'a> {
    level: &'a Level<'a>,
    first: u64,
    target: &'a mut [u8],
    settings: &'a Settings,
}

impl WithSimd for Run<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let mut planes = Planes { halves: [[[0.0; _]; 2]; _], valid_masks: [0.0; _] };
        let mut store = Words([[Vector::splat(simd, 0.0); 3]; _]);
        let blocks = self.target.as_chunks_mut::<{ BLOCK_BYTES as usize }>().0;
        for (step, blocks) in blocks.chunks_mut(S::F32_LANES).enumerate() {
            planes.load(self.level, self.first + (step * S::F32_LANES) as u64, blocks.len());
            let [a, b, c, d] = encode(
                #[inline(always)]
                |number| {
                    let [low, high] = &planes.halves[(number % TEXELS) as usize];
                    [Vector::load(simd, low).bits(), Vector::load(simd, high).bits()]
                },
                Vector::load(simd, &planes.valid_masks),
                &mut store,
                self.settings,
            );
            let [a, b, c, d] = [a.lanes(), b.lanes(), c.lanes(), d.lanes()];
            for (lane, block) in blocks.iter_mut().enumerate() {
                *block = bytemuck::must_cast([a[lane], b[lane], c[lane], d[lane]]);
            }
        }
    }
}

/// One block for each lane, as raw bits.
struct Planes {
    halves: PerTexel<[[f32; MAX_LANES]; 2]>,
    valid_masks: [f32; MAX_LANES],
}

impl Planes {
    /// Loads `count` blocks, starting from block `first` of a level.
    #[inline(never)]
    fn load(&mut self, level: &Level, first: u64, count: usize) {
        let texels = level.bytes.as_chunks::<{ TEXEL_BYTES as usize }>().0;
        for lane in 0..count.min(MAX_LANES) {
            let location = level.grid.locate(first + lane as u64);
            self.valid_masks[lane] = location.valid_mask();
            for (number, [low, high]) in (0..TEXELS).zip(&mut self.halves) {
                let words: [f32; 2] = bytemuck::must_cast(texels[location.texel(number) as usize]);
                [low[lane], high[lane]] = words;
            }
        }
    }
}

struct Words<S: Simd>(PerTexel<[Vector<S>; 3]>);

impl<S: Simd> TexelStore<Vector<S>> for Words<S> {
    #[inline(always)]
    fn load(&self, number: u32) -> [Vector<S>; 3] {
        self.0[(number % TEXELS) as usize]
    }

    #[inline(always)]
    fn store(&mut self, number: u32, words: [Vector<S>; 3]) {
        self.0[(number % TEXELS) as usize] = words;
    }
}
