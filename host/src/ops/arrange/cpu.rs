//! Rearranging texels on the CPU.

use oxel_shared::bake::arrange::SwizzlePass;
use oxel_shared::texel::Texel;
use rayon::prelude::*;

use crate::base::simd::{self, vectorised};

/// The texels that go through an arrangement at a time.
const RUN: usize = 512;

/// Writes the rows of `target`, which are `pitch` bytes each, from those that `row` gives. One that
/// is longer than its source repeats its last texel.
pub fn arrange<'a>(
    arrangement: &SwizzlePass,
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
            if arrangement.writes_rgb9e5 == 0 {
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
    fn apply(arrangement: &SwizzlePass, texels: &mut [Texel]) {
        arrangement.apply(texels);
    }

    fn pack_shared(arrangement: &SwizzlePass, texels: &[Texel], target: &mut [u8]) {
        let arrangement = SwizzlePass { writes_rgb9e5: 1, ..*arrangement };
        simd::write::<4>(texels, target, #[inline(always)] |texel| arrangement.pack(texel));
    }
}
