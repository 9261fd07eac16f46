//! Checks an input's values against a compressed format's range.

use oxel_shared::bake::arrange::{SwizzlePass, SwizzleSource};
use oxel_shared::float::exp2i;
use oxel_shared::texel::Texel;
use rayon::prelude::*;

use crate::base::simd;
use crate::types::{Format, Image, ImageInfo};

/// Returns whether every value in `rows`, which are in the plain `format`, is from 0 to 1.
pub fn is_in_unit_range<'a>(format: Format, rows: impl ParallelIterator<Item = &'a [u8]>) -> bool {
    let check_row = |texels: &mut Vec<Texel>, row: &[u8]| {
        texels.resize(row.len() / format.bytes_per_pixel(), Texel::ZERO);
        simd::unpack(format.storage(), row, texels);
        bytemuck::cast_slice(texels).iter().all(|value: &f32| (0.0..=1.0).contains(value))
    };
    !format.is_float() || rows.map_init(Vec::new, check_row).all(|is_in_range| is_in_range)
}

/// Returns `format`, but `Bc6hSigned` in place of `Bc6h` if clamping is off and any red, green or
/// blue of `image`, after `swizzle`, is negative as a half float.
pub fn signed_if_needed(
    format: Format,
    clamps: bool,
    image: &Image,
    swizzle: [SwizzleSource; 4],
) -> Format {
    const ROUNDS_TO_ZERO: f32 = -exp2i(-25);
    let is_negative =
        |texel: Texel| texel.rgb.to_array().iter().any(|&value| value < ROUNDS_TO_ZERO);
    let may_need_sign = format == Format::Bc6h && !clamps && image.info().format.is_float();
    if may_need_sign && any_swizzled(image, swizzle, is_negative) {
        Format::Bc6hSigned
    } else {
        format
    }
}

/// Returns whether any alpha of `image`, after `swizzle`, is under 255 as an 8-bit value.
pub fn has_transparency(image: &Image, swizzle: [SwizzleSource; 4]) -> bool {
    const ROUNDS_TO_ONE: f32 = 254.5 / 255.0;
    can_have_transparency(image.info(), swizzle)
        && any_swizzled(image, swizzle, |texel| texel.alpha < ROUNDS_TO_ONE)
}

/// Returns false if `info` and `swizzle` alone show that every texel is opaque.
pub fn can_have_transparency(info: ImageInfo, swizzle: [SwizzleSource; 4]) -> bool {
    swizzle[3] != SwizzleSource::ONE && (swizzle[3] != SwizzleSource::RGBA[3] || info.has_alpha())
}

/// Returns whether `test` accepts any texel of `image` after `swizzle`.
fn any_swizzled(
    image: &Image,
    swizzle: [SwizzleSource; 4],
    test: impl Fn(Texel) -> bool + Sync,
) -> bool {
    let storage = image.info().format.storage();
    let pass = SwizzlePass { swizzle, ..SwizzlePass::between(storage, storage) };
    image.any_texel(|mut texel| {
        if swizzle != SwizzleSource::RGBA {
            pass.apply(&mut texel);
        }
        test(texel)
    })
}
