//! Pictures from files.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::path::Path;

use bytemuck::Pod;
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits};
use rayon::prelude::*;

use super::is_container;
use crate::buffer::{filled, zeroed};
use crate::error::{require, require_within};
use crate::image::Channels;
use crate::{Alpha, Chain, Color, Error, Format, Image, ImageInfo, Result};

/// The most pixels that [`Image::open`] takes: 32768².
pub const DEFAULT_MAX_PIXELS: u64 = 1 << 30;

impl Image<'static> {
    /// Reads a PNG, JPEG, TGA, BMP, TIFF, WebP, HDR or EXR file, or level 0 of a KTX2 or DDS file,
    /// and turns it upright.
    ///
    /// Its contents tell its format. Only TGA, which has no signature, needs its extension.
    ///
    /// ```
    /// use oxel::{Format, Image, ImageInfo};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("red.png");
    /// let red = Image::new(ImageInfo::new(1, 1, Format::Rgba8)?, vec![255, 0, 0, 128])?;
    /// red.save(&path)?;
    /// assert_eq!(Image::open(&path)?, red);
    /// # Ok::<(), oxel::Error>(())
    /// ```
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with_limit(path, DEFAULT_MAX_PIXELS)
    }

    /// As [`Image::open`], refusing more than `max_pixels` before it allocates for them.
    pub fn open_with_limit(path: impl AsRef<Path>, max_pixels: u64) -> Result<Self> {
        let path = path.as_ref();
        let tga = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("tga"));
        let read = || decode(BufReader::with_capacity(1 << 18, File::open(path)?), tga, max_pixels);
        read().map_err(|error| error.in_file(path))
    }

    /// As [`Image::open_with_limit`], from a reader, which cannot hold TGA.
    pub fn read(reader: impl BufRead + Seek, max_pixels: u64) -> Result<Self> {
        decode(reader, false, max_pixels)
    }
}

fn decode(mut reader: impl BufRead + Seek, maybe_tga: bool, limit: u64) -> Result<Image<'static>> {
    if reader.fill_buf()?.is_empty() {
        return Err(Error::Decode("the file is empty".into()));
    }
    if is_container(reader.fill_buf()?) {
        let chain = Chain::read(reader, limit)?;
        let layers = chain.info.layers;
        require!(layers.count() == 1, "it is {layers}, and not one picture");
        return chain.stacked();
    }
    let guess = ImageReader::new(&mut reader).with_guessed_format()?.format();
    let format =
        guess.filter(ImageFormat::reading_enabled).or(maybe_tga.then_some(ImageFormat::Tga));
    let unknown = || {
        Error::Decode(
            "it is not a PNG, JPEG, TGA, BMP, TIFF, WebP, HDR, EXR, KTX2 or DDS image".into(),
        )
    };
    let file_format = format.ok_or_else(unknown)?;
    if file_format == ImageFormat::Jpeg {
        require_whole_jpeg(&mut reader)?;
    }

    let mut reader = ImageReader::with_format(reader, file_format);
    let mut limits = Limits::default();
    // Room for the largest pixels twice over. The default would refuse 16384².
    limits.max_alloc = limits.max_alloc.max(Some(limit.saturating_mul(32)));
    reader.limits(limits);
    let decoder = reader.into_decoder().map_err(explain)?;
    let (width, height) = decoder.dimensions();
    require_within(width, height, limit)?;
    let kind = decoder.color_type();
    let ((width, height), samples) = read_upright(decoder)?;

    // 8-bit grey becomes RGBA too, so that it gives the bytes of the same picture saved in colour.
    let channels = usize::from(kind.channel_count());
    let (format, pixels) = match kind.bytes_per_pixel() / kind.channel_count() {
        1 => (Format::Rgba8, to_rgba(samples, channels, [u8::MAX])?),
        2 if channels == 1 => (Format::R16, samples),
        2 => (Format::Rgba16, to_rgba(samples, channels, u16::MAX.to_le_bytes())?),
        _ => (Format::Rgba32F, to_rgba(samples, channels, 1_f32.to_le_bytes())?),
    };
    let srgb = format == Format::Rgba8 || (format == Format::Rgba16 && kind.has_color());
    let info = ImageInfo {
        color: if srgb { Color::Srgb } else { Color::Linear },
        alpha: if file_format == ImageFormat::OpenExr {
            Alpha::Premultiplied
        } else {
            Alpha::Weighted
        },
        file: Some(Channels { grey: !kind.has_color(), opaque: !kind.has_alpha() }),
        ..ImageInfo::new(width, height, format)?
    };
    Image::new(info, pixels)
}

fn read_upright(mut decoder: impl ImageDecoder) -> Result<((u32, u32), Vec<u8>)> {
    let orientation = decoder.orientation().map_err(explain)?;
    if orientation == Orientation::NoTransforms {
        let (size, bytes) = (decoder.dimensions(), decoder.total_bytes());
        return Ok((size, filled(bytes, |samples| decoder.read_image(samples).map_err(explain))?));
    }
    let mut picture = DynamicImage::from_decoder(decoder).map_err(explain)?;
    picture.apply_orientation(orientation);
    Ok(((picture.width(), picture.height()), picture.into_bytes()))
}

/// Widens pixels whose samples have `N` bytes, on all threads.
fn to_rgba<const N: usize>(samples: Vec<u8>, channels: usize, opaque: [u8; N]) -> Result<Vec<u8>> {
    fn widen<T: Pod + Send + Sync, const IN: usize>(
        samples: &[u8],
        rgba: impl Fn([T; IN]) -> [T; 4] + Sync,
    ) -> Result<Vec<u8>> {
        let mut wide = zeroed((samples.len() / IN * 4) as u64)?;
        let pixels =
            bytemuck::cast_slice_mut(&mut wide).par_iter_mut().zip(bytemuck::cast_slice(samples));
        pixels.for_each(|(wide, &narrow)| *wide = rgba(narrow));
        Ok(wide)
    }
    match channels {
        1 => widen(&samples, |[grey]| [grey, grey, grey, opaque]),
        2 => widen(&samples, |[grey, alpha]: [[u8; N]; 2]| [grey, grey, grey, alpha]),
        3 => widen(&samples, |[red, green, blue]| [red, green, blue, opaque]),
        _ => Ok(samples),
    }
}

fn explain(error: ImageError) -> Error {
    match error {
        ImageError::IoError(error) if error.kind() == io::ErrorKind::UnexpectedEof => cut_short(),
        ImageError::IoError(error) => Error::Io(error),
        other => Error::Decode(other.to_string()),
    }
}

fn cut_short() -> Error {
    Error::Decode("the file is cut short".into())
}

/// `image` pads a JPEG that stops early with grey, and reports nothing. So this follows the markers
/// to the end-of-image one, over segments, which can hold whole thumbnails.
fn require_whole_jpeg(reader: &mut (impl BufRead + Seek)) -> Result<()> {
    let start = reader.stream_position()?;
    let mut walk = || -> io::Result<()> {
        let mut marker = [0];
        loop {
            if marker != [0xff] {
                reader.skip_until(0xff)?;
            }
            reader.read_exact(&mut marker)?;
            match marker[0] {
                0xd9 => return Ok(()),
                // A stuffed byte, fill, and the markers that have no segment.
                0x00 | 0xff | 0x01 | 0xd0..=0xd8 => {}
                _ => {
                    let mut length = [0; 2];
                    reader.read_exact(&mut length)?;
                    reader.seek_relative(u16::from_be_bytes(length).saturating_sub(2).into())?;
                }
            }
        }
    };
    walk().map_err(|error| explain(error.into()))?;
    reader.seek(SeekFrom::Start(start))?;
    Ok(())
}
