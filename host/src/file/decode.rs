//! Pictures from files.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::path::Path;

use image::{ColorType, DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits};

use crate::image::Channels;
use crate::{Alpha, Color, Error, Format, Image, ImageInfo, Result};

/// The most pixels that [`Image::open`] takes: 32768².
pub const DEFAULT_MAX_PIXELS: u64 = 1 << 30;

impl Image<'static> {
    /// Reads a PNG, JPEG, TGA, BMP, TIFF, WebP, HDR or EXR file, and turns it upright.
    ///
    /// Its contents tell its format. Only TGA, which has no signature, needs its extension.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with_limit(path, DEFAULT_MAX_PIXELS)
    }

    /// As [`Image::open`], refusing more than `max_pixels` before it allocates for them.
    pub fn open_with_limit(path: impl AsRef<Path>, max_pixels: u64) -> Result<Self> {
        let path = path.as_ref();
        let tga = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("tga"));
        let read = || decode(BufReader::new(File::open(path)?), tga, max_pixels);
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
    let guess = ImageReader::new(&mut reader).with_guessed_format()?.format();
    let format =
        guess.filter(ImageFormat::reading_enabled).or(maybe_tga.then_some(ImageFormat::Tga));
    let unknown =
        || Error::Decode("it is not a PNG, JPEG, TGA, BMP, TIFF, WebP, HDR or EXR image".into());
    let format = format.ok_or_else(unknown)?;
    if format == ImageFormat::Jpeg {
        require_whole_jpeg(&mut reader)?;
    }

    let mut reader = ImageReader::with_format(reader, format);
    let mut limits = Limits::default();
    // Room for the largest pixels twice over. The default would refuse 16384².
    limits.max_alloc = limits.max_alloc.max(Some(limit.saturating_mul(32)));
    reader.limits(limits);
    let mut decoder = reader.into_decoder().map_err(explain)?;
    let (width, height) = decoder.dimensions();
    if u64::from(width) * u64::from(height) > limit {
        return Err(Error::TooLarge { width, height, limit });
    }
    let orientation = decoder.orientation().map_err(explain)?;
    let mut picture = DynamicImage::from_decoder(decoder).map_err(explain)?;
    picture.apply_orientation(orientation);
    adopt(
        picture,
        if format == ImageFormat::OpenExr { Alpha::Premultiplied } else { Alpha::Weighted },
    )
}

/// 8-bit grey becomes RGBA too, so that it gives the bytes of the same picture saved in colour.
fn adopt(picture: DynamicImage, alpha: Alpha) -> Result<Image<'static>> {
    fn bytes<T: bytemuck::Pod>(samples: Vec<T>) -> Vec<u8> {
        bytemuck::cast_slice(&samples).to_vec()
    }
    let (width, height, kind) = (picture.width(), picture.height(), picture.color());
    let (format, color, pixels) = match kind {
        ColorType::L16 => (Format::R16, Color::Linear, picture.into_bytes()),
        ColorType::La16 => (Format::Rgba16, Color::Linear, bytes(picture.into_rgba16().into_raw())),
        ColorType::Rgb16 | ColorType::Rgba16 => {
            (Format::Rgba16, Color::Srgb, bytes(picture.into_rgba16().into_raw()))
        }
        ColorType::Rgb32F | ColorType::Rgba32F => {
            (Format::Rgba32F, Color::Linear, bytes(picture.into_rgba32f().into_raw()))
        }
        _ => (Format::Rgba8, Color::Srgb, picture.into_rgba8().into_raw()),
    };
    let file = Some(Channels { grey: !kind.has_color(), opaque: !kind.has_alpha() });
    Image::new(ImageInfo { color, alpha, file, ..ImageInfo::new(width, height, format)? }, pixels)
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
