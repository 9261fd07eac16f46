//! Encoding images as image files.

use std::error::Error as _;
use std::io::{self, Seek, Write};

use bytemuck::Pod;
use image::codecs::jpeg::JpegEncoder;
use image::codecs::tga::TgaEncoder;
use image::{ExtendedColorType, ImageError, ImageFormat};
use oxel_shared::float::Float;
use oxel_shared::storage::Sample;
use tiff::TiffResult;
use tiff::encoder::colortype::{self, ColorType};
use tiff::encoder::{TiffEncoder, TiffValue};
use tiff::tags::{ExtraSamples, Tag};

use crate::base::Result;
use crate::types::{Alpha, ImageInfo};

/// The `image` crate's default of 75 gives visible block artefacts.
const JPEG_QUALITY: u8 = 92;

/// Writes an RGBA TIFF with the `ExtraSamples` tag, which gives the alpha mode. The `image` crate
/// omits that tag.
fn write_rgba_tiff<C: ColorType<Inner: Pod>>(
    info: &ImageInfo,
    samples: &[u8],
    writer: &mut (impl Write + Seek),
) -> TiffResult<()>
where
    [C::Inner]: TiffValue,
{
    let kind = match info.alpha {
        Alpha::Premultiply | Alpha::Premultiplied => ExtraSamples::AssociatedAlpha,
        Alpha::Weighted | Alpha::Independent => ExtraSamples::UnassociatedAlpha,
    };
    let mut encoder = TiffEncoder::new(writer)?;
    let mut image = encoder.new_image::<C>(info.width, info.height)?;
    image.encoder().write_tag(Tag::ExtraSamples, kind.to_u16())?;
    image.write_data(&bytemuck::pod_collect_to_vec(samples))
}

/// Writes packed pixels, keeping only the channels that they need. `format` must support their bit
/// depth.
pub fn write(
    info: &ImageInfo,
    pixels: &[u8],
    format: ImageFormat,
    writer: &mut (impl Write + Seek),
) -> Result<()> {
    use {ExtendedColorType::*, ImageFormat::*};
    let storage = info.format.storage();
    let opaque = !info.has_alpha() || matches!(format, Jpeg | Hdr);
    // No format supports grey floats. The TIFF encoder rejects grey with alpha, and the BMP encoder
    // drops the alpha.
    let holds_grey = !storage.sample.is_float() && (opaque || !matches!(format, Tiff | Bmp));
    let grey = holds_grey && info.is_grey();
    let (selected, [bytes, shorts, floats]): (&[usize], _) = match (grey, opaque) {
        (true, true) => (&[0], [L8, L16, L8]),
        (true, false) => (&[0, 3], [La8, La16, La8]),
        (false, true) if storage.channels == 1 => (&[0, 0, 0], [Rgb8, Rgb16, Rgb32F]),
        (false, true) => (&[0, 1, 2], [Rgb8, Rgb16, Rgb32F]),
        (false, false) => (&[0, 1, 2, 3], [Rgba8, Rgba16, Rgba32F]),
    };
    let widen = |half| f32::from_f16_bits(u16::from_le_bytes(half)).to_le_bytes();
    // Clamp to Radiance's range. The `image` crate lets the exponent wrap around, which would make
    // the darkest pixels the brightest.
    let fit = |sample| match f32::from_le_bytes(sample) {
        _ if format != Hdr => sample,
        value @ 1e-32.. => value.min(1e38).to_le_bytes(),
        _ => [0; 4],
    };
    let channels = storage.channels as usize;
    let (samples, color) = match storage.sample {
        Sample::U8 => {
            (select_channels(pixels, channels, selected, |sample: [u8; 1]| sample), bytes)
        }
        Sample::U16 => {
            (select_channels(pixels, channels, selected, |sample: [u8; 2]| sample), shorts)
        }
        Sample::F16 => (select_channels(pixels, channels, selected, widen), floats),
        Sample::F32 => (select_channels(pixels, channels, selected, fit), floats),
    };
    if format == Tiff && !opaque {
        let written = match color {
            Rgba8 => write_rgba_tiff::<colortype::RGBA8>(info, &samples, writer),
            Rgba16 => write_rgba_tiff::<colortype::RGBA16>(info, &samples, writer),
            _ => write_rgba_tiff::<colortype::RGBA32Float>(info, &samples, writer),
        };
        return Ok(written.map_err(io::Error::other)?);
    }
    let ImageInfo { width, height, .. } = *info;
    let written = match format {
        Jpeg => JpegEncoder::new_with_quality(writer, JPEG_QUALITY)
            .encode(&samples, width, height, color),
        // The `image` crate's runs cross the ends of rows, which TGA 2.0 forbids and Pillow
        // rejects.
        Tga => TgaEncoder::new(writer).disable_rle().encode(&samples, width, height, color),
        _ => image::write_buffer_with_format(writer, &samples, width, height, color, format),
    };
    // The `image` crate reports every EXR write failure, even a full disk, as a decoding error.
    written.map_err(|error| match (&error, error.source()) {
        (ImageError::Decoding(_), Some(cause)) => io::Error::other(cause.to_string()).into(),
        _ => io::Error::other(error).into(),
    })
}

/// Copies the `selected` channels of each pixel. A channel that the pixel lacks becomes zero.
fn select_channels<const IN: usize, const OUT: usize>(
    pixels: &[u8],
    channels: usize,
    selected: &[usize],
    convert: impl Fn([u8; IN]) -> [u8; OUT],
) -> Vec<u8> {
    let pixels = pixels.as_chunks().0.chunks_exact(channels);
    let mut samples = Vec::with_capacity(pixels.len() * selected.len());
    for pixel in pixels {
        samples.extend(
            selected
                .iter()
                .map(|&channel| pixel.get(channel).map_or([0; OUT], |&sample| convert(sample))),
        );
    }
    samples.into_flattened()
}
