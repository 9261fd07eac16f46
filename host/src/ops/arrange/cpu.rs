//! Rearranging texels on the CPU.

use oxel_shared::bake::arrange::SwizzlePass;
use oxel_shared::texel::Texel;
use rayon::prelude::*;

use crate::base::simd::{self, vectorised};

/// The number of texels that are unpacked and swizzled at a time.
const RUN: usize = 512;

/// Swizzles the source rows that `row` returns into `target`, whose rows are `pitch` bytes long. If
/// a target row is wider than its source row, the last texel is repeated to fill it.
pub fn arrange<'a>(
    swizzle_pass: &SwizzlePass,
    row: impl Fn(u32) -> &'a [u8] + Sync,
    target: &mut [u8],
    pitch: usize,
) {
    let [source_bytes, target_bytes] =
        [swizzle_pass.source.bytes(), swizzle_pass.target_bytes()].map(|bytes| bytes as usize);
    let scratch = || vec![Texel::ZERO; RUN];
    target.par_chunks_mut(pitch).enumerate().for_each_init(scratch, |texels, (y, target)| {
        let source = row(y as u32);
        let (target, padding) = target.split_at_mut(source.len() / source_bytes * target_bytes);
        for (source, target) in
            source.chunks(RUN * source_bytes).zip(target.chunks_mut(RUN * target_bytes))
        {
            let texels = &mut texels[..source.len() / source_bytes];
            simd::unpack(swizzle_pass.source, source, texels);
            store(swizzle_pass, texels, target);
        }
        padding
            .chunks_mut(target_bytes)
            .for_each(|texel| texel.copy_from_slice(&target[target.len() - target_bytes..]));
    });
}

/// Applies the pass to unpacked `texels` in place, and packs them in `target`.
pub fn store(swizzle_pass: &SwizzlePass, texels: &mut [Texel], target: &mut [u8]) {
    apply(swizzle_pass, texels);
    if swizzle_pass.writes_rgb9e5 == 0 {
        simd::pack(swizzle_pass.target, texels, target);
    } else {
        pack_rgb9e5(swizzle_pass, texels, target);
    }
}

vectorised! {
    fn apply(swizzle_pass: &SwizzlePass, texels: &mut [Texel]) {
        swizzle_pass.apply(texels);
    }

    fn pack_rgb9e5(swizzle_pass: &SwizzlePass, texels: &[Texel], target: &mut [u8]) {
        let swizzle_pass = SwizzlePass { writes_rgb9e5: 1, ..*swizzle_pass };
        simd::write::<4>(texels, target, #[inline(always)] |texel| swizzle_pass.pack(texel));
    }
}
