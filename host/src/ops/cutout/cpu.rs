//! Bleeding and coverage on the CPU.

use std::sync::Arc;

use glam::UVec2;
use oxel_shared::bake::bleed::{self, Subresource, TILE};
use oxel_shared::bake::coverage::{BINS, Coverage};
use oxel_shared::storage::Sample;
use rayon::prelude::*;

use super::Cutout;
use crate::base::simd::{from_raw, to_raw};
use crate::types::Chain;

/// The number of texels that a thread counts or scales at a time.
const RUN: usize = 1 << 14;

pub fn make(levels: &Chain, cutout: &Cutout) -> Chain {
    let mut base = levels.base.to_vec();
    let mut lower = levels.lower.clone();
    let mut targets = levels.info.split(&mut base, &mut lower);
    match cutout.chain.sample {
        Sample::U8 => cut_out::<4>(levels, cutout, &mut targets, || Sample::U8),
        Sample::U16 => cut_out::<8>(levels, cutout, &mut targets, || Sample::U16),
        Sample::F16 => cut_out::<8>(levels, cutout, &mut targets, || Sample::F16),
        Sample::F32 => cut_out::<16>(levels, cutout, &mut targets, || Sample::F32),
    }
    Chain::new(levels.info, Arc::new(base), lower)
}

/// Bleeds each level into `targets`, and then scales its alpha to preserve coverage. `sample` is a
/// closure so that its value is a compile-time constant in each thread's loop.
fn cut_out<const BYTES: usize>(
    levels: &Chain,
    cutout: &Cutout,
    targets: &mut [&mut [u8]],
    sample: impl Fn() -> Sample + Copy + Sync,
) {
    let pyramid = cutout.chain.pyramid;
    let lower_start = levels.info.level(1).offset;
    let load = |offset: u64| {
        let rest = match (offset as usize).checked_sub(lower_start) {
            Some(offset) => &levels.lower[offset..],
            None => &levels.base[offset as usize..],
        };
        to_raw::<BYTES>(rest.first_chunk().expect("it lies in the chain"))
    };
    let mut level = Subresource::base_level(cutout.chain, 0);
    let mut passing = vec![0; pyramid.layers as usize];
    for target in targets {
        let size = level.size();
        let layers =
            target.as_chunks_mut::<BYTES>().0.par_chunks_mut(pyramid.area(level.level) as usize);
        layers.zip(&mut passing).enumerate().for_each(|(layer, (texels, passing))| {
            texels.par_chunks_mut(TILE as usize * size.x as usize).enumerate().for_each(
                |(band, texels)| {
                    let mut subresource = level.with_layer(layer as u32);
                    subresource.chain = bleed::BleedChain { sample: sample(), ..subresource.chain };
                    let y = band as u32 * TILE;
                    let start = subresource.offset(0, band as u32 * TILE);
                    for x in (0..size.x).step_by(TILE as usize) {
                        subresource.bleed(UVec2::new(x, y), load, |offset, texel| {
                            from_raw(texel, &mut texels[(offset - start) as usize / BYTES]);
                        });
                    }
                },
            );
            let Some(coverage) = cutout.coverage else { return };
            let counts = histogram(texels, |texel| coverage.bin(sample(), to_raw(texel)));
            let count_from = |cutoff: u32| counts[cutoff as usize..].iter().sum();
            if level.level == 0 {
                *passing = count_from(coverage.threshold_bin);
                return;
            }
            let target_count =
                Coverage::target_count(texels.len() as u64, *passing, pyramid.area(0));
            let costs =
                (1..=BINS).map(|cutoff| coverage.cost(cutoff, count_from(cutoff), target_count));
            let cutoff = Coverage::cutoff_of(costs.fold(u64::MAX, u64::min));
            if cutoff != coverage.threshold_bin {
                let scale = |texel: &mut _| {
                    from_raw(coverage.scaled(cutoff, sample(), to_raw(texel)), texel)
                };
                texels.par_chunks_mut(RUN).for_each(|run| run.iter_mut().for_each(scale));
            }
        });
        level = level.next_level();
    }
}

fn histogram<T: Sync>(texels: &[T], bin: impl Fn(&T) -> u32 + Sync) -> Vec<u64> {
    let empty = || vec![0; BINS as usize];
    let count = |run: &[T]| {
        let mut counts = empty();
        run.iter().for_each(|texel| counts[bin(texel) as usize] += 1);
        counts
    };
    texels
        .par_chunks(RUN)
        .map(count)
        .reduce(empty, |a, b| a.iter().zip(b).map(|(a, b)| a + b).collect())
}
