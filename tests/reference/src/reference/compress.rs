//! Decodes compressed blocks with independent decoders, and measures their error.

use oxel::Format;

/// Decodes the blocks of one image to RGBA texels, row by row. Channels that `format` lacks are
/// zero.
pub fn decode(format: Format, blocks: &[u8], width: u32, height: u32) -> Vec<[u8; 4]> {
    use Format::{Etc1s, Etc1sAlpha, Etc2Rgb, Etc2Rgba, Etc2Rgba1};
    if matches!(format, Etc2Rgb | Etc2Rgba1 | Etc2Rgba | Etc1s | Etc1sAlpha) {
        return super::etc::decode_color(format, blocks, width, height);
    }
    let (width, height) = (width as usize, height as usize);
    let mut texels = vec![[0; 4]; width * height];
    let bytes = if matches!(format, Format::Bc1 | Format::Bc4) { 8 } else { 16 };
    assert_eq!(blocks.len(), width.div_ceil(4) * height.div_ceil(4) * bytes);
    for (number, block) in blocks.chunks(bytes).enumerate() {
        let mut decoded = [0; 64];
        match format {
            Format::Bc1 => bcdec_rs::bc1(block, &mut decoded, 16),
            Format::Bc3 => bcdec_rs::bc3(block, &mut decoded, 16),
            Format::Bc4 => bcdec_rs::bc4(block, &mut decoded, 4, false),
            Format::Bc5 => bcdec_rs::bc5(block, &mut decoded, 8, false),
            _ => bcdec_rs::bc7(block, &mut decoded, 16),
        }
        let (left, top) = (number % width.div_ceil(4) * 4, number / width.div_ceil(4) * 4);
        for (index, texel) in decoded.chunks(format.bytes_per_pixel()).take(16).enumerate() {
            let (x, y) = (left + index % 4, top + index / 4);
            if x < width && y < height {
                texels[y * width + x][..texel.len()].copy_from_slice(texel);
            }
        }
    }
    texels
}

/// Returns the PSNR in decibels, over the first `channels` channels of each texel.
pub fn psnr(texels: &[[u8; 4]], others: &[[u8; 4]], channels: usize) -> f64 {
    assert_eq!(texels.len(), others.len());
    let pairs = texels.iter().zip(others).flat_map(|(a, b)| a.iter().zip(b).take(channels));
    let squares: u64 = pairs.map(|(a, &b)| u64::from(a.abs_diff(b)).pow(2)).sum();
    10.0 * (255.0 * 255.0 * (texels.len() * channels) as f64 / squares as f64).log10()
}

/// Returns the root mean square of the angle, in degrees, between two normal maps. Each has x in
/// red and y in green, and z follows from them as in a shader.
pub fn angular_error(found: &[[u8; 4]], wanted: &[[u8; 4]]) -> f64 {
    assert_eq!(found.len(), wanted.len());
    let normal = |texel: &[u8; 4]| {
        let [x, y] = [texel[0], texel[1]].map(|value| f64::from(value) / 127.5 - 1.0);
        let flat = x * x + y * y;
        [x, y, (1.0 - flat).max(0.0).sqrt()].map(|part| part / flat.max(1.0).sqrt())
    };
    let squares = found.iter().zip(wanted).map(|(found, wanted)| {
        let cosine: f64 = normal(found).iter().zip(normal(wanted)).map(|(a, b)| a * b).sum();
        cosine.min(1.0).acos().to_degrees().powi(2)
    });
    (squares.sum::<f64>() / found.len() as f64).sqrt()
}

/// Returns the PSNR of `found` against `wanted` after both are blended over black and over white.
pub fn visible_psnr(found: &[[u8; 4]], wanted: &[[u8; 4]]) -> f64 {
    let blend = |texel: &[u8; 4], channel: usize, background: f64| {
        background + (f64::from(texel[channel]) - background) * f64::from(texel[3]) / 255.0
    };
    let mut squares = 0.0;
    for (found, wanted) in found.iter().zip(wanted) {
        for (channel, background) in (0..3).flat_map(|channel| [(channel, 0.0), (channel, 255.0)]) {
            squares +=
                (blend(found, channel, background) - blend(wanted, channel, background)).powi(2);
        }
    }
    10.0 * (255.0 * 255.0 * 6.0 * found.len() as f64 / squares).log10()
}
