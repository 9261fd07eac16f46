//! Rearranging texels on the CPU.

use oxel_shared::bake::arrange::{Packing, SwizzlePass};
use oxel_shared::bake::{r11g11b10, rgb9e5};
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
            decode(swizzle_pass, texels);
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
    match swizzle_pass.packing {
        Packing::Plain => simd::pack(swizzle_pass.target, texels, target),
        Packing::Rgb9E5 => pack_rgb9e5(texels, target),
        Packing::R11G11B10 => pack_r11g11b10(texels, target),
    }
}

vectorised! {
    fn decode(swizzle_pass: &SwizzlePass, texels: &mut [Texel]) {
        swizzle_pass.decode(texels);
    }

    fn apply(swizzle_pass: &SwizzlePass, texels: &mut [Texel]) {
        swizzle_pass.apply(texels);
    }

    fn pack_rgb9e5(texels: &[Texel], target: &mut [u8]) {
        simd::write::<4>(texels, target, #[inline(always)] |texel| [rgb9e5::pack(texel.rgb); 4]);
    }

    fn pack_r11g11b10(texels: &[Texel], target: &mut [u8]) {
        simd::write::<4>(texels, target, #[inline(always)] |texel| [r11g11b10::pack(texel.rgb); 4]);
    }
}
