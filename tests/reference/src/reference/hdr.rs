//! References for the HDR formats. BC6H is decoded by the `dds` crate, which oxel does not use for
//! it.

use dds::{ColorFormat, DecodeOptions, ImageViewMut, Size};
use oxel::{Format, Image};
use rayon::prelude::*;

use crate::pixels::layout;

/// Decodes the BC6H blocks of one image, row by row.
pub fn decode(format: Format, mut blocks: &[u8], width: u32, height: u32) -> Vec<[f32; 3]> {
    let is_signed = format == Format::Bc6hSigned;
    let format = if is_signed { dds::Format::BC6H_SF16 } else { dds::Format::BC6H_UF16 };
    let mut bytes = vec![0; 12 * (width * height) as usize];
    let view = ImageViewMut::new(&mut bytes, Size::new(width, height), ColorFormat::RGB_F32);
    dds::decode(&mut blocks, view.unwrap(), format, &DecodeOptions::default()).unwrap();
    assert!(blocks.is_empty());
    let values = Vec::from_iter(bytes.as_chunks().0.iter().map(|&value| f32::from_ne_bytes(value)));
    values.as_chunks().0.to_vec()
}

/// Returns the stored red, green and blue of an image with four channels.
pub fn colors(image: &Image) -> Vec<[f32; 3]> {
    let channel_type = layout(image.info().format()).0;
    let color = |texel| [0, 1, 2].map(|channel| channel_type.get(texel, channel) as f32);
    image.packed().chunks(4 * channel_type.bytes()).map(color).collect()
}

/// Returns the PSNR in decibels of two images that are shown at a gamma of 2.2, pooled over the
/// exposures from −4 to +4 stops. Negative values are shown as black.
pub fn exposure_psnr(found: &[[f32; 3]], wanted: &[[f32; 3]]) -> f64 {
    assert_eq!(found.len(), wanted.len());
    let gains = Vec::from_iter((-4..=4).map(|stops| (f64::from(stops) / 2.2).exp2()));
    let squares = |(&found, &wanted): (&f32, &f32)| {
        let [found, wanted] =
            [found, wanted].map(|value| f64::from(value.max(0.0)).powf(1.0 / 2.2));
        let error = |gain: &f64| (gain * found).min(1.0) - (gain * wanted).min(1.0);
        gains.iter().map(|gain| error(gain).powi(2)).sum::<f64>()
    };
    let sum: f64 = found.as_flattened().par_iter().zip(wanted.as_flattened()).map(squares).sum();
    -10.0 * (sum / (3 * gains.len() * found.len()) as f64).log10()
}

/// Returns the value of an unsigned float with a 5-bit exponent, as Vulkan defines it.
pub fn small_float(code: u32, mantissa_bits: u32) -> f64 {
    let fraction = f64::from(code % (1 << mantissa_bits)) / f64::from(1 << mantissa_bits);
    match code >> mantissa_bits {
        0 => fraction * 2_f64.powi(-14),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        exponent => (1.0 + fraction) * 2_f64.powi(exponent as i32 - 15),
    }
}
