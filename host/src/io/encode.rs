//! Pictures to files.

use std::error::Error as _;
use std::io::{self, Seek, Write};

use bytemuck::Pod;
use image::codecs::jpeg::JpegEncoder;
use image::{ExtendedColorType, ImageError, ImageFormat};
use oxel_shared::float::Float;
use oxel_shared::storage::Sample;
use tiff::TiffResult;
use tiff::encoder::colortype::{self, ColorType};
use tiff::encoder::{TiffEncoder, TiffValue};
use tiff::tags::{ExtraSamples, Tag};

use crate::base::Result;
use crate::types::{Alpha, ImageInfo};

/// `image`'s own 75 shows blocks.
const JPEG_QUALITY: u8 = 92;

/// Writes RGBA with the tag that says which alpha it has, which `image` leaves out.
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

/// Writes packed pixels of a depth that `format` holds, with only the channels that they need.
pub fn write(
    info: &ImageInfo,
    pixels: &[u8],
    format: ImageFormat,
    writer: &mut (impl Write + Seek),
) -> Result<()> {
    use {ExtendedColorType::*, ImageFormat::*};
    let storage = info.format.storage();
    let opaque = !info.has_alpha() || matches!(format, Jpeg | Hdr);
    // No format has grey floats, TIFF's encoder takes no grey with alpha, and BMP's drops the
    // alpha.
    let holds_grey = !storage.sample.is_float() && (opaque || !matches!(format, Tiff | Bmp));
    let grey = holds_grey && info.is_grey();
    let (picks, [bytes, shorts, floats]): (&[usize], _) = match (grey, opaque) {
        (true, true) => (&[0], [L8, L16, L8]),
        (true, false) => (&[0, 3], [La8, La16, La8]),
        (false, true) if storage.channels == 1 => (&[0, 0, 0], [Rgb8, Rgb16, Rgb32F]),
        (false, true) => (&[0, 1, 2], [Rgb8, Rgb16, Rgb32F]),
        (false, false) => (&[0, 1, 2, 3], [Rgba8, Rgba16, Rgba32F]),
    };
    let widen = |half| f32::from_f16_bits(u16::from_le_bytes(half)).to_le_bytes();
    // `image` lets Radiance's exponent wrap round, so that the darkest pixels would be the
    // brightest.
    let fit = |sample| match f32::from_le_bytes(sample) {
        _ if format != Hdr => sample,
        value @ 1e-32.. => value.min(1e38).to_le_bytes(),
        _ => [0; 4],
    };
    let channels = storage.channels as usize;
    let (samples, color) = match storage.sample {
        Sample::U8 => (pick(pixels, channels, picks, |sample: [u8; 1]| sample), bytes),
        Sample::U16 => (pick(pixels, channels, picks, |sample: [u8; 2]| sample), shorts),
        Sample::F16 => (pick(pixels, channels, picks, widen), floats),
        Sample::F32 => (pick(pixels, channels, picks, fit), floats),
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
    let written = if format == Jpeg {
        JpegEncoder::new_with_quality(writer, JPEG_QUALITY).encode(&samples, width, height, color)
    } else {
        image::write_buffer_with_format(writer, &samples, width, height, color, format)
    };
    // `image` calls any failure of EXR's writer, a full disk too, one of decoding.
    written.map_err(|error| match (&error, error.source()) {
        (ImageError::Decoding(_), Some(cause)) => io::Error::other(cause.to_string()).into(),
        _ => io::Error::other(error).into(),
    })
}

/// The channels `picks` of each pixel. One that it lacks is zero.
fn pick<const IN: usize, const OUT: usize>(
    pixels: &[u8],
    channels: usize,
    picks: &[usize],
    convert: impl Fn([u8; IN]) -> [u8; OUT],
) -> Vec<u8> {
    let pixels = pixels.as_chunks().0.chunks_exact(channels);
    let mut samples = Vec::with_capacity(pixels.len() * picks.len());
    for pixel in pixels {
        samples.extend(
            picks
                .iter()
                .map(|&channel| pixel.get(channel).map_or([0; OUT], |&sample| convert(sample))),
        );
    }
    samples.into_flattened()
}
