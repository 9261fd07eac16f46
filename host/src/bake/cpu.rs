//! A bake on the CPU.

use oxel_shared::bake::arrange::Arrangement;
use oxel_shared::texel::Texel;
use rayon::prelude::*;

use super::{Bake, Prepare, cutout};
use crate::buffer::zeroed;
use crate::progress::Progress;
use crate::simd::{self, vectorised};
use crate::{Chain, Image, Result, compress, mip, resample};

/// The texels that go through an arrangement at a time.
const RUN: usize = 512;

/// About how long [`make`] takes, in the current thread pool.
pub fn seconds(bake: &Bake) -> f64 {
    let passes = usize::from(bake.prepare.is_some()) + usize::from(!bake.finish.is_empty());
    let nanoseconds = 4.0 * passes as f64 + if bake.cutout.is_some() { 10.0 } else { 0.0 };
    let (texels, layers) =
        (bake.chain.pyramid.texels(0) as f64, f64::from(bake.chain.pyramid.layers));
    mip::cpu::seconds(&bake.levels)
        + bake.resize.as_ref().map_or(0.0, |resize| layers * resample::cpu::seconds(&resize.step))
        + bake.compress.map_or(0.0, |settings| compress::cpu::seconds(&bake.chain, &settings))
        + 1e-9 * nanoseconds * texels / rayon::current_num_threads() as f64
}

pub fn make(image: &Image, bake: &Bake, progress: &Progress) -> Result<Chain> {
    let mut image = image.clone();
    if let Some(Prepare { arrangement, rows, target }) = bake.prepare {
        let mut pixels = zeroed(target.bytes())?;
        arrange(&arrangement, |y| image.row(rows.source(y)), &mut pixels, target.row_bytes());
        image = Image::new(target, pixels)?;
    }
    if let Some(resample::Recipe { step, source, target, .. }) = &bake.resize {
        let mut pixels = zeroed(bake.levels.source.bytes())?;
        pixels.par_chunks_mut(target.bytes() as usize).enumerate().try_for_each(
            |(layer, target)| {
                resample::cpu::run(
                    step,
                    image.layer(layer as u32, source.height).rows(),
                    target,
                    &mut [],
                )
            },
        )?;
        image = Image::new(bake.levels.source, pixels)?;
    }
    let mut levels = mip::cpu::make(&image, &bake.levels)?;
    drop(image);
    if let Some(cutout) = &bake.cutout {
        levels = cutout::on_cpu(&levels, cutout)?;
    }
    let made_on = levels.made_on.take();
    if !bake.finish.is_empty() {
        levels = finish(&levels, bake)?;
    }
    if let Some(settings) = &bake.compress {
        levels = compress::cpu::make(&levels, bake.chain, settings, progress)?;
    }
    Ok(Chain { made_on, ..levels })
}

fn finish(levels: &Chain, bake: &Bake) -> Result<Chain> {
    let info = bake.chain.decoded();
    Chain::filled(info, |targets| {
        let targets = targets.into_iter().zip(info.levels());
        for ((level, arrangement), (target, place)) in
            levels.levels().zip(&bake.finish).zip(targets)
        {
            let row = |y| &level.bytes[y as usize * level.pitch..][..level.pitch];
            arrange(arrangement, row, target, place.pitch);
        }
        Ok(())
    })
}

/// Writes the rows of `target`, which are `pitch` bytes each, from those that `row` gives. One that
/// is longer than its source repeats its last texel.
pub fn arrange<'a>(
    arrangement: &Arrangement,
    row: impl Fn(u32) -> &'a [u8] + Sync,
    target: &mut [u8],
    pitch: usize,
) {
    let [from, to] =
        [arrangement.source.bytes(), arrangement.target_bytes()].map(|bytes| bytes as usize);
    let scratch = || vec![Texel::ZERO; RUN];
    target.par_chunks_mut(pitch).enumerate().for_each_init(scratch, |texels, (y, target)| {
        let source = row(y as u32);
        let (target, padding) = target.split_at_mut(source.len() / from * to);
        for (source, target) in source.chunks(RUN * from).zip(target.chunks_mut(RUN * to)) {
            let texels = &mut texels[..source.len() / from];
            simd::unpack(arrangement.source, source, texels);
            apply(arrangement, texels);
            if arrangement.shares_exponent == 0 {
                simd::pack(arrangement.target, texels, target);
            } else {
                pack_shared(arrangement, texels, target);
            }
        }
        padding
            .chunks_mut(to)
            .for_each(|texel| texel.copy_from_slice(&target[target.len() - to..]));
    });
}

vectorised! {
    fn apply(arrangement: &Arrangement, texels: &mut [Texel]) {
        arrangement.apply(texels);
    }

    fn pack_shared(arrangement: &Arrangement, texels: &[Texel], target: &mut [u8]) {
        let arrangement = Arrangement { shares_exponent: 1, ..*arrangement };
        simd::write::<4>(texels, target, #[inline(always)] |texel| arrangement.pack(texel));
    }
}
