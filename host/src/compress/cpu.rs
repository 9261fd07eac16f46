//! Compression on the CPU: a block in each lane of a vector.

use oxel_shared::compress::plane::Plane;
use oxel_shared::compress::team::Solo;
use oxel_shared::compress::{Block, Color, Kind, SIDE, Settings, TEXELS, bc7, encode_simple};
use oxel_shared::lanes::Lanes;
use pulp::{Simd, WithSimd};
use rayon::prelude::*;

use super::{blocks, passes};
use crate::progress::Progress;
use crate::simd::{self, to_raw};
use crate::vector::{MOST_LANES, Vector};
use crate::{Chain, ChainInfo, Result};

/// The blocks that a thread takes at a time.
const RUN: usize = 16 * MOST_LANES;

/// About how long [`make`] takes, in the current thread pool.
pub fn seconds(chain: &ChainInfo, settings: &Settings) -> f64 {
    20e-9 * f64::from(passes(settings)) * blocks(chain) as f64 / rayon::current_num_threads() as f64
}

/// `texels` is the chain that `info` describes, but not compressed.
pub fn make(
    texels: &Chain,
    info: ChainInfo,
    settings: &Settings,
    progress: &Progress,
) -> Result<Chain> {
    let (meter, bytes) = (progress.meter(blocks(&info)), settings.kind.bytes() as usize);
    let (levels, texel_bytes) = (Vec::from_iter(texels.levels()), info.format.bytes_per_pixel());
    Chain::filled(info, |targets| {
        targets.into_par_iter().enumerate().for_each(|(level, target)| {
            let (plane, texels) = (Plane::new(info.pyramid, level as u32), levels[level].bytes);
            target.par_chunks_mut(RUN * bytes).enumerate().for_each(|(run, target)| {
                let (first, count) = ((run * RUN) as u64, target.len() / bytes);
                simd::arch().dispatch(Run { plane, texels, texel_bytes, first, settings, target });
                meter.add(count as u64);
            });
        });
        Ok(())
    })
}

struct Run<'a> {
    plane: Plane,
    texels: &'a [u8],
    texel_bytes: usize,
    /// The number of the first block of `target`.
    first: u64,
    settings: &'a Settings,
    target: &'a mut [u8],
}

/// For each texel, its bits in each of several blocks, and then their [`Block::within`].
type Gathered = [[f32; MOST_LANES]; TEXELS as usize + 1];

impl Run<'_> {
    /// Lanes past `count` get a block of no texels.
    fn gather<const BYTES: usize>(&self, first: usize, count: usize) -> Gathered {
        let (texels, mut gathered) = (self.texels.as_chunks::<BYTES>().0, Gathered::default());
        let [planes @ .., within] = &mut gathered;
        for (lane, within) in within.iter_mut().enumerate().take(count) {
            let place = self.plane.place(self.first + (first + lane) as u64);
            for (number, plane) in (0..).zip(planes.iter_mut()) {
                plane[lane] = f32::from_bits(to_raw(&texels[place.texel(number) as usize])[0]);
            }
            *within = place.within();
        }
        gathered
    }
}

impl WithSimd for Run<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let (kind, bytes) = (self.settings.kind, self.settings.kind.bytes() as usize);
        let blocks = self.target.len() / bytes;
        for first in (0..blocks).step_by(S::F32_LANES) {
            let count = S::F32_LANES.min(blocks - first);
            let block = &Blocks::new(
                simd,
                &match self.texel_bytes {
                    1 => self.gather::<1>(first, count),
                    2 => self.gather::<2>(first, count),
                    _ => self.gather::<4>(first, count),
                },
            );
            let [a, b, c, d] = match kind {
                Kind::Bc7 => bc7::encode(block, Solo, self.settings),
                _ => encode_simple(block, self.settings),
            };
            let words = [a.lanes(), b.lanes(), c.lanes(), d.lanes()];
            for (lane, target) in
                self.target[first * bytes..].chunks_mut(bytes).take(count).enumerate()
            {
                for (target, word) in target.as_chunks_mut().0.iter_mut().zip(&words) {
                    *target = word[lane].to_le_bytes();
                }
            }
        }
    }
}

struct Blocks<S: Simd> {
    texels: [Color<Vector<S>, 4>; TEXELS as usize],
    within: Vector<S>,
}

impl<S: Simd> Blocks<S> {
    #[inline(always)]
    fn new(simd: S, [planes @ .., within]: &Gathered) -> Self {
        let within = Vector::load(simd, within);
        let mut texels = [Color([within; 4]); _];
        for (texel, plane) in texels.iter_mut().zip(planes) {
            for (channel, value) in texel.0.iter_mut().enumerate() {
                *value = Vector::load(simd, plane)
                    .map(|bits| f32::from((bits.to_bits() >> (8 * channel)) as u8));
            }
        }
        Self { texels, within }
    }
}

impl<S: Simd> Block<Vector<S>, 4> for &Blocks<S> {
    #[inline(always)]
    fn texel(self, number: u32) -> Color<Vector<S>, 4> {
        self.texels[(number % TEXELS) as usize]
    }

    #[inline(always)]
    fn within(self) -> Vector<S> {
        self.within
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
