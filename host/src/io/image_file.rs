//! A file that holds one image: what its header says, and the way from its samples to an [`Image`].

mod common;
mod exr;
mod tiff;

use bytemuck::Pod;
use image::ImageFormat;
use image::metadata::Orientation;
use oxel_shared::float::Float;
use oxel_shared::storage::{Sample, Storage};
use rayon::prelude::*;

use super::input::Input;
use crate::base::buffer::zeroed;
use crate::base::{Error, Result, require_within};
use crate::types::profile::Profile;
use crate::types::{Alpha, Channels, Color, Format, Image, ImageInfo, Tags};

/// The channels that a decoder gives.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Layout {
    Grey,
    GreyAlpha,
    /// Two channels of data.
    Pair,
    Rgb,
    Rgba,
}

impl Layout {
    fn channels(self) -> usize {
        match self {
            Self::Grey => 1,
            Self::GreyAlpha | Self::Pair => 2,
            Self::Rgb => 3,
            Self::Rgba => 4,
        }
    }

    /// The sample in which it holds floats. Only data stays in half floats.
    fn float_sample(self, is_half: bool) -> Sample {
        if is_half && matches!(self, Self::Grey | Self::Pair) { Sample::F16 } else { Sample::F32 }
    }
}

struct Header {
    /// As stored, before it is turned upright.
    size: [u32; 2],
    sample: Sample,
    layout: Layout,
    alpha: Alpha,
    orientation: Orientation,
    icc: Option<Vec<u8>>,
    warnings: Vec<String>,
}

impl Header {
    fn new(size: [u32; 2], sample: Sample, layout: Layout) -> Self {
        let (alpha, orientation) = (Alpha::Weighted, Orientation::NoTransforms);
        Self { size, sample, layout, alpha, orientation, icc: None, warnings: Vec::new() }
    }

    fn row_bytes(&self) -> usize {
        self.size[0] as usize * self.layout.channels() * self.sample.bytes() as usize
    }

    /// Allocates room for the samples.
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

/// Decodes the samples, with no gaps. It may correct the header by what it finds.
type Decode<'a> = Box<dyn FnOnce(&mut Header) -> Result<Vec<u8>> + 'a>;

/// A file whose header has been read, and no pixels yet.
pub struct ImageFile<'a> {
    header: Header,
    decode: Decode<'a>,
}

impl<'a> ImageFile<'a> {
    /// `max_pixels` bounds what a decoder may allocate for itself.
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
                "it is not a PNG, JPEG, TGA, BMP, TIFF, WebP, HDR, EXR, KTX2 or DDS image".into(),
            )),
        }
    }

    /// Returns what the decoded image will be.
    pub fn describe(&self) -> Result<(ImageInfo, Tags)> {
        self.header.describe()
    }

    pub fn decode(self, max_pixels: u64) -> Result<Image<'static>> {
        let Self { mut header, decode } = self;
        let [width, height] = header.size;
        require_within(width, height, max_pixels)?;
        ImageInfo::new(width, height, Format::R8)?;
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

impl Header {
    fn describe(&self) -> Result<(ImageInfo, Tags)> {
        let Self { size: [width, height], sample, layout, .. } = *self;
        // 8-bit grey becomes RGBA, so that it gives the bytes of the same image saved in colour.
        let channels = match layout {
            Layout::Grey if sample != Sample::U8 => 1,
            Layout::Pair => 2,
            _ => 4,
        };
        let grey = matches!(layout, Layout::Grey | Layout::GreyAlpha);
        let opaque = !matches!(layout, Layout::GreyAlpha | Layout::Rgba);
        let is_srgb = channels == 4 && (sample == Sample::U8 || sample == Sample::U16 && !grey);
        let is_data = layout == Layout::Pair || channels == 1 && sample.is_float();
        let (width, height) =
            if turns(self.orientation).0 { (height, width) } else { (width, height) };
        let info = ImageInfo {
            color: if is_srgb { Color::Srgb } else { Color::Linear },
            alpha: if is_data { Alpha::Independent } else { self.alpha },
            file: Some(Channels { grey, opaque, is_texture: false }),
            ..ImageInfo::new(width, height, Format::stored_as(Storage { sample, channels }))?
        };

        let mut warnings = self.warnings.clone();
        let is_color = is_srgb || sample.is_float() && channels == 4;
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

/// Widens pixels whose samples have `N` bytes, on all threads.
fn to_rgba<const N: usize>(samples: Vec<u8>, layout: Layout, opaque: [u8; N]) -> Result<Vec<u8>> {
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
    match layout.channels() {
        1 => widen(&samples, |[grey]| [grey, grey, grey, opaque]),
        2 => widen(&samples, |[grey, alpha]: [[u8; N]; 2]| [grey, grey, grey, alpha]),
        3 => widen(&samples, |[red, green, blue]| [red, green, blue, opaque]),
        _ => Ok(samples),
    }
}

/// Whether an upright image's x and y are swapped to find a stored pixel, and then whether the
/// stored x and the stored y are reversed.
fn turns(orientation: Orientation) -> (bool, [bool; 2]) {
    let exif = orientation.to_exif();
    (exif >= 5, [matches!(exif, 2 | 3 | 7 | 8), matches!(exif, 3 | 4 | 6 | 7)])
}

/// `info` describes the result.
fn upright(stored: Vec<u8>, info: &ImageInfo, orientation: Orientation) -> Result<Vec<u8>> {
    if orientation == Orientation::NoTransforms {
        return Ok(stored);
    }
    let ((swaps, reverses), bytes) = (turns(orientation), info.format.bytes_per_pixel());
    let swapped = |x: usize, y: usize| if swaps { [y, x] } else { [x, y] };
    let (size, mut pixels) =
        (swapped(info.width as usize, info.height as usize), zeroed(info.bytes())?);
    pixels.par_chunks_mut(info.row_bytes()).enumerate().for_each(|(y, row)| {
        for (x, pixel) in row.chunks_mut(bytes).enumerate() {
            let place = swapped(x, y);
            let [x, y] =
                [0, 1].map(|at| if reverses[at] { size[at] - 1 - place[at] } else { place[at] });
            pixel.copy_from_slice(&stored[(y * size[0] + x) * bytes..][..bytes]);
        }
    });
    Ok(pixels)
}
