//! Runs the steps of a [`CoarseBlur`] on the CPU.

use std::sync::atomic::{AtomicBool, Ordering};

use oxel_shared::resample::blur::AccuracyTest;
use oxel_shared::texel::Texel;

use super::filter;
use super::rows::RowDecoder;
use crate::base::buffer::zeroed;
use crate::base::simd::vectorised;
use crate::base::{Progress, Result};
use crate::ops::resample::Resampler;
use crate::ops::resample::blur::CoarseBlur;
use crate::types::Image;

/// The number of rows that [`is_likely_to_pass`] looks at.
const SAMPLED_ROWS: usize = 16;

/// Blurs `rows` into `target` and returns true, unless the image fails the accuracy test.
pub fn run(
    coarse: &CoarseBlur,
    rows: (&[u8], usize),
    target: &mut [u8],
    progress: &Progress,
) -> Result<bool> {
    let mut sums = Vec::<Texel>::new();
    let pitch = |step: &Resampler| step.from.x as usize * size_of::<Texel>();
    for step in &coarse.steps {
        let rows = if sums.is_empty() { rows } else { (bytemuck::cast_slice(&sums), pitch(step)) };
        let mut next = zeroed(step.outputs())?;
        filter(step, rows, &mut [], &mut next, None, progress)?;
        sums = next;
    }
    let failed = AtomicBool::new(false);
    let rows = (bytemuck::cast_slice(&sums), pitch(&coarse.enlarge));
    let test = coarse.test.map(|test| (test, &failed));
    filter(&coarse.enlarge, rows, target, &mut [], test, progress)?;
    Ok(!failed.into_inner())
}

vectorised! {
    /// Sets `failed` unless all of `sums` pass `test`.
    pub fn check(test: AccuracyTest, sums: &[Texel], failed: &AtomicBool) {
        if !sums.iter().fold(true, |all, &sums| all & test.passes(sums)) {
            failed.store(true, Ordering::Relaxed);
        }
    }
}

/// Guesses the outcome of the accuracy test, by applying it to the start of a few unblurred rows.
pub fn is_likely_to_pass(coarse: &CoarseBlur, image: &Image) -> bool {
    let Some(test) = coarse.test else { return true };
    let (bytes, pitch) = image.rows();
    let Resampler { from: size, decoder, .. } = coarse.steps[0];
    let texel_bytes = decoder.storage.bytes() as usize;
    let decoder = RowDecoder::new(decoder);
    let mut texels = vec![Texel::ZERO; size.x.min(1 << 14) as usize];
    let row_bytes = texels.len() * texel_bytes;
    (0..size.y as usize).step_by(size.y as usize / SAMPLED_ROWS).all(|y| {
        decoder.decode(&bytes[y * pitch..][..row_bytes], &mut texels);
        texels.iter().all(|&texel| test.passes(texel))
    })
}
