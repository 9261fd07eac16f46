//! Files that hold one image: their headers, and converting their samples to an [`Image`].

mod common;
mod exr;
mod tiff;

use image::ImageFormat;
use image::metadata::Orientation;
use oxel_shared::float::Float;
use oxel_shared::storage::{Sample, Storage};
use rayon::prelude::*;

use super::input::Input;
use crate::base::buffer::{grow, zeroed};
use crate::base::{Error, Result, require_pixel_limit};
use crate::types::profile::Profile;
use crate::types::{Alpha, Channels, Color, Format, Image, ImageInfo, Tags};

/// The channels that a decoder outputs.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ChannelLayout {
    Grey,
    GreyAlpha,
    /// Two channels of data.
    Pair,
    Rgb,
    Rgba,
}

impl ChannelLayout {
    fn channels(self) -> usize {
        match self {
            Self::Grey => 1,
            Self::GreyAlpha | Self::Pair => 2,
            Self::Rgb => 3,
            Self::Rgba => 4,
        }
    }

    /// Returns the sample type to use for floats. Only one- and two-channel data stays in half
    /// floats.
    fn float_sample(self, is_half: bool) -> Sample {
        if is_half && matches!(self, Self::Grey | Self::Pair) { Sample::F16 } else { Sample::F32 }
    }
}

struct ImageHeader {
    /// The stored size, before the orientation is applied.
    size: [u32; 2],
    sample: Sample,
    layout: ChannelLayout,
    alpha: Alpha,
    orientation: Orientation,
    icc: Option<Vec<u8>>,
    warnings: Vec<String>,
    /// The decoder's typical time for each byte of samples.
    seconds_per_byte: f64,
}

impl ImageHeader {
    fn new(size: [u32; 2], sample: Sample, layout: ChannelLayout) -> Self {
        let alpha = Alpha::Weighted;
        let orientation = Orientation::NoTransforms;
        Self {
            size,
            sample,
            layout,
            alpha,
            orientation,
            icc: None,
            warnings: Vec::new(),
            seconds_per_byte: 1e-9,
        }
    }

    fn row_bytes(&self) -> usize {
        self.size[0] as usize * self.layout.channels() * self.sample.bytes() as usize
    }

    /// Allocates a buffer for the samples.
    fn samples(&self) -> Result<Vec<u8>> {
        zeroed(self.row_bytes() as u64 * u64::from(self.size[1]))
    }
}

/// Stores `value` as one sample. An integer sample holds 0 to 1.
fn store(sample: Sample, value: f32, bytes: &mut [u8]) {
    match sample {
        Sample::U8 => bytes[0] = (value * 255.0 + 0.5) as u8,
        Sample::U16 => bytes.copy_from_slice(&((value * 65535.0 + 0.5) as u16).to_le_bytes()),
        Sample::F16 => bytes.copy_from_slice(&value.to_f16_bits().to_le_bytes()),
        Sample::F32 => bytes.copy_from_slice(&value.to_le_bytes()),
    }
}

/// Decodes the samples into tightly packed rows. It may correct the header from what it finds.
type DecodeFn<'a> = Box<dyn FnOnce(&mut ImageHeader) -> Result<Vec<u8>> + 'a>;

/// Receives an image's description before its pixels are decoded, with the seconds that decoding
/// is expected to take.
pub type OnHeader<'a> = &'a (dyn Fn(ImageInfo, f64) + Sync);

/// An image file whose header has been read, but whose pixels are not yet decoded.
pub struct ImageFile<'a> {
    header: ImageHeader,
    decode: DecodeFn<'a>,
}

impl<'a> ImageFile<'a> {
    /// Reads the header. `max_pixels` limits the decoder's own allocations.
    pub fn open(mut input: Input<'a>, max_pixels: u64) -> Result<Self> {
        let start = input.signature()?;
        let format = match start[..] {
            // Any program's name may follow, such as RADIANCE or RGBE.
            [b'#', b'?', ..] => Some(ImageFormat::Hdr),
            [b'I', b'I', 43, 0, ..] | [b'M', b'M', 0, 43, ..] => Some(ImageFormat::Tiff),
            _ => image::guess_format(&start).ok().filter(ImageFormat::reading_enabled),
        };
        match format.or(input.may_be_tga.then_some(ImageFormat::Tga)) {
            Some(ImageFormat::Tiff) => tiff::open(input.reader, max_pixels),
            Some(ImageFormat::OpenExr) => exr::open(input.reader, max_pixels),
            Some(format) => common::open(input.reader, format, max_pixels),
            None => Err(Error::Decode(
                "it is not a PNG, JPEG, TGA, BMP, TIFF, WebP, HDR, EXR, KTX2, DDS or ASTC image"
                    .into(),
            )),
        }
    }

    /// Returns the description and tags that the decoded image will have.
    pub fn describe(&self) -> Result<(ImageInfo, Tags)> {
        self.header.describe()
    }

    pub fn decode(self, max_pixels: u64, on_header: OnHeader) -> Result<Image<'static>> {
        let Self { mut header, decode } = self;
        let [width, height] = header.size;
        require_pixel_limit(width, height, max_pixels)?;
        let bytes = header.row_bytes() as f64 * f64::from(height);
        on_header(header.info()?, bytes * header.seconds_per_byte);
        let samples = decode(&mut header)?;
        let (info, tags) = header.describe()?;
        let pixels = match (info.format.storage().channels, header.sample) {
            (..4, _) => samples,
            (_, Sample::U8) => to_rgba(samples, header.layout, [u8::MAX])?,
            (_, Sample::U16) => to_rgba(samples, header.layout, u16::MAX.to_le_bytes())?,
            (_, Sample::F16 | Sample::F32) => to_rgba(samples, header.layout, 1_f32.to_le_bytes())?,
        };
        Ok(Image::new(info, upright(pixels, &info, header.orientation)?)?.with_tags(tags))
    }
}

impl ImageHeader {
    fn info(&self) -> Result<ImageInfo> {
        let Self { size: [width, height], sample, layout, .. } = *self;
        // 8-bit grey becomes RGBA, so that it gives the same output as the same image saved in
        // colour.
        let channels = match layout {
            ChannelLayout::Grey if sample != Sample::U8 => 1,
            ChannelLayout::Pair => 2,
            _ => 4,
        };
        let grey = matches!(layout, ChannelLayout::Grey | ChannelLayout::GreyAlpha);
        let opaque = !matches!(layout, ChannelLayout::GreyAlpha | ChannelLayout::Rgba);
        let is_srgb = channels == 4 && (sample == Sample::U8 || sample == Sample::U16 && !grey);
        let is_data = layout == ChannelLayout::Pair || channels == 1 && sample.is_float();
        let (width, height) =
            if swap_and_flips(self.orientation).0 { (height, width) } else { (width, height) };
        Ok(ImageInfo {
            color: if is_srgb { Color::Srgb } else { Color::Linear },
            alpha: if is_data { Alpha::Independent } else { self.alpha },
            file: Some(Channels { grey, opaque, is_texture: false }),
            ..ImageInfo::new(width, height, Format::stored_as(Storage { sample, channels }))?
        })
    }

    fn describe(&self) -> Result<(ImageInfo, Tags)> {
        let info = self.info()?;
        let is_srgb = info.color == Color::Srgb;
        let grey = matches!(self.layout, ChannelLayout::Grey | ChannelLayout::GreyAlpha);
        let mut warnings = self.warnings.clone();
        let is_color = is_srgb || self.sample.is_float() && info.format.storage().channels == 4;
        let profile = self.icc.as_ref().filter(|_| is_color).and_then(|icc| {
            Profile::of_icc(icc, grey, info.color).unwrap_or_else(|fault| {
                warnings.push(format!("its ICC profile {fault}, and is not applied"));
                None
            })
        });
        let is_associated = info.alpha == Alpha::Premultiplied && (is_srgb || profile.is_some());
        Ok((info, Tags { is_associated, warnings, ..Tags::with_profile(profile) }))
    }
}

/// Describes the image that a file with this many `channels` of such samples decodes to. Two
/// channels are data, and not grey with alpha.
#[cfg(feature = "python")]
pub fn describe_samples(size: [u32; 2], channels: usize, sample: Sample) -> Result<ImageInfo> {
    use ChannelLayout::*;
    ImageHeader::new(size, sample, [Grey, Pair, Rgb, Rgba][channels - 1]).info()
}

/// Expands pixels with `N`-byte samples to RGBA, in the same buffer.
fn to_rgba<const N: usize>(
    mut samples: Vec<u8>,
    layout: ChannelLayout,
    opaque: [u8; N],
) -> Result<Vec<u8>> {
    let bytes = samples.len() / layout.channels() * 4;
    grow(&mut samples, bytes)?;
    let buffer = samples.as_chunks_mut().0;
    match layout.channels() {
        1 => widen(buffer, |[grey]| [grey, grey, grey, opaque]),
        2 => widen(buffer, |[grey, alpha]| [grey, grey, grey, alpha]),
        3 => widen(buffer, |[red, green, blue]| [red, green, blue, opaque]),
        _ => {}
    }
    Ok(samples)
}

/// Expands the pixels of `IN` samples at the start of `buffer`, so that they fill it.
///
/// It works from the end, in steps. Each step takes all the pixels whose new place is beyond every
/// sample that is still unread, so its pixels can be expanded in parallel.
fn widen<T: Copy + Send + Sync, const IN: usize>(
    buffer: &mut [T],
    rgba: impl Fn([T; IN]) -> [T; 4] + Sync,
) {
    const RUN: usize = 1 << 14;
    let expand = |(wide, narrow): (&mut [[T; 4]], &[[T; IN]])| {
        wide.iter_mut().zip(narrow).for_each(|(wide, &narrow)| *wide = rgba(narrow));
    };
    let mut count = buffer.len() / 4;
    while count > RUN {
        let first = (count * IN).div_ceil(4);
        let (narrow, wide) = buffer[..4 * count].split_at_mut(4 * first);
        let narrow = narrow[IN * first..IN * count].as_chunks().0;
        wide.as_chunks_mut().0.par_chunks_mut(RUN).zip(narrow.par_chunks(RUN)).for_each(expand);
        count = first;
    }
    let narrow = buffer[..IN * count].to_vec();
    expand((buffer.as_chunks_mut().0, narrow.as_chunks().0));
}

/// Returns how to map an upright position to a stored one: whether to swap x and y, and then
/// whether to reverse the stored x and the stored y.
fn swap_and_flips(orientation: Orientation) -> (bool, [bool; 2]) {
    let exif = orientation.to_exif();
    (exif >= 5, [matches!(exif, 2 | 3 | 7 | 8), matches!(exif, 3 | 4 | 6 | 7)])
}

/// Applies `orientation` to the stored pixels. `info` describes the upright result.
fn upright(stored: Vec<u8>, info: &ImageInfo, orientation: Orientation) -> Result<Vec<u8>> {
    if orientation == Orientation::NoTransforms {
        return Ok(stored);
    }
    let (swaps, reverses) = swap_and_flips(orientation);
    let bytes = info.format.bytes_per_pixel();
    let swapped = |x: usize, y: usize| if swaps { [y, x] } else { [x, y] };
    let size = swapped(info.width as usize, info.height as usize);
    let mut pixels = zeroed(info.bytes())?;
    pixels.par_chunks_mut(info.row_bytes()).enumerate().for_each(|(y, row)| {
        for (x, pixel) in row.chunks_mut(bytes).enumerate() {
            let position = swapped(x, y);
            let [x, y] = [0, 1]
                .map(|at| if reverses[at] { size[at] - 1 - position[at] } else { position[at] });
            pixel.copy_from_slice(&stored[(y * size[0] + x) * bytes..][..bytes]);
        }
    });
    Ok(pixels)
}
