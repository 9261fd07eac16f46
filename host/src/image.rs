//! An image in the host's memory.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use oxel_shared::mip::MAX_SIDE;

use crate::error::require;
use crate::tags::Tags;
use crate::{Alpha, Color, FileFormat, Format, Result};

/// Little enough that no size in bytes overflows, nor any count of pieces of work on a GPU.
const MAX_PIXELS: u64 = 1 << 36;

/// An image's size and format, and how its pixels are taken unless options say otherwise.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ImageInfo {
    pub(crate) width: u32,
    pub(crate) height: u32,
    pub(crate) format: Format,
    pub(crate) color: Color,
    pub(crate) alpha: Alpha,
    /// The channels that it had in its file, if it comes from one.
    pub(crate) file: Option<Channels>,
}

/// Grey has red, green and blue alike. Opaque has no alpha of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Channels {
    pub grey: bool,
    pub opaque: bool,
    /// Whether the file is a texture, whose depth was chosen for a GPU already.
    pub is_texture: bool,
}

impl ImageInfo {
    /// Describes pixels in memory: sRGB if they are [`Format::Rgba8`], otherwise linear, and with
    /// [`Alpha::Weighted`]. A side is 1 to 2³⁰.
    pub fn new(width: u32, height: u32, format: Format) -> Result<Self> {
        format.require_filterable()?;
        require!(width > 0 && height > 0, "an image of {width}x{height} has no pixels");
        require!(
            width.max(height) <= MAX_SIDE && u64::from(width) * u64::from(height) <= MAX_PIXELS,
            "{width}x{height} is over the limits of 2^30 pixels a side and 2^36 in all"
        );
        let color = if format == Format::Rgba8 { Color::Srgb } else { Color::Linear };
        Ok(Self { width, height, format, color, alpha: Alpha::Weighted, file: None })
    }

    /// The width, in pixels.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// The height, in pixels.
    pub fn height(&self) -> u32 {
        self.height
    }

    /// How the pixels are stored.
    pub fn format(&self) -> Format {
        self.format
    }

    /// What their colour stands for.
    pub fn color(&self) -> Color {
        self.color
    }

    /// What their alpha means.
    pub fn alpha(&self) -> Alpha {
        self.alpha
    }

    /// Whether there is an alpha channel, other than one that was added to a file with none.
    pub fn has_alpha(&self) -> bool {
        self.format.storage().channels == 4 && !self.file.is_some_and(|channels| channels.opaque)
    }

    /// Whether its values are light. One or two channels, or independent alpha, are data.
    pub(crate) fn is_color(&self) -> bool {
        self.format.storage().channels == 4 && self.alpha != Alpha::Independent
    }

    pub(crate) fn is_grey(&self) -> bool {
        self.format.storage().channels == 1 || self.file.is_some_and(|channels| channels.grey)
    }

    /// The same at another size, if that is allowed.
    pub(crate) fn resized(self, width: u32, height: u32) -> Result<Self> {
        Self::new(width, height, self.format).map(|_| Self { width, height, ..self })
    }

    /// The colour that it has in another format, unless one is asked for.
    pub(crate) fn color_in(&self, format: Format) -> Color {
        if format == self.format || format.filtered_as() == Format::Rgba8 {
            self.color
        } else {
            Color::Linear
        }
    }

    pub(crate) fn row_bytes(&self) -> usize {
        self.width as usize * self.format.bytes_per_pixel()
    }

    /// The bytes of its rows, with no gaps.
    pub(crate) fn bytes(&self) -> u64 {
        self.row_bytes() as u64 * u64::from(self.height)
    }

    /// Refuses `given` unless it has this size and format, and that format is one of plain pixels.
    pub(crate) fn require_shape(&self, given: &Self) -> Result<()> {
        given.format.require_filterable()?;
        let shape = |info: &Self| (info.width, info.height, info.format);
        let text = |info: &Self| format!("{}x{} {}", info.width, info.height, info.format);
        require!(
            shape(self) == shape(given),
            "expected an image of {}, not {}",
            text(self),
            text(given)
        );
        Ok(())
    }

    /// Checks that rows `pitch` bytes apart do not overlap, and returns the bytes that they span.
    pub(crate) fn span(&self, pitch: usize) -> Result<usize> {
        self.format.require_filterable()?;
        let row = self.row_bytes();
        require!(pitch >= row, "rows of {row} bytes cannot be {pitch} bytes apart");
        let span =
            pitch.checked_mul(self.height as usize - 1).and_then(|gaps| gaps.checked_add(row));
        span.ok_or_else(|| {
            crate::Error::Invalid(format!("rows {pitch} bytes apart do not fit in memory"))
        })
    }
}

/// Pixels, owned or borrowed, top row first.
#[derive(Clone)]
pub struct Image<'a> {
    info: ImageInfo,
    pixels: Pixels<'a>,
    pitch: usize,
    pub(crate) made_on: Option<String>,
    /// The file whose format, colour and alpha the options have settled already.
    pub(crate) made_for: Option<FileFormat>,
    pub(crate) tags: Tags,
}

#[derive(Clone)]
enum Pixels<'a> {
    /// A chain whose level 0 is this image shares them.
    Owned(Arc<Vec<u8>>),
    Borrowed(&'a [u8]),
}

impl Image<'static> {
    /// Takes rows with no gaps between them.
    pub fn new(info: ImageInfo, pixels: Vec<u8>) -> Result<Self> {
        let (pitch, given) = (info.row_bytes(), pixels.len());
        let needed = info.span(pitch)?;
        require!(given == needed, "the image takes {needed} bytes, and {given} were given");
        Ok(Self {
            info,
            pixels: Pixels::Owned(Arc::new(pixels)),
            pitch,
            made_on: None,
            made_for: None,
            tags: Tags::default(),
        })
    }
}

impl<'a> Image<'a> {
    /// Borrows rows that start `pitch` bytes apart. They need no alignment, and the last no
    /// padding.
    pub fn borrowed(info: ImageInfo, pixels: &'a [u8], pitch: usize) -> Result<Self> {
        let (needed, given) = (info.span(pitch)?, pixels.len());
        require!(given >= needed, "the image takes {needed} bytes, and {given} were given");
        Ok(Self {
            info,
            pixels: Pixels::Borrowed(&pixels[..needed]),
            pitch,
            made_on: None,
            made_for: None,
            tags: Tags::default(),
        })
    }

    /// Its size and format.
    pub fn info(&self) -> ImageInfo {
        self.info
    }

    /// The pixels, with no gaps between rows. They are as the file stored them: see
    /// [`Self::converted`].
    pub fn packed(&self) -> Cow<'_, [u8]> {
        if self.pitch == self.info.row_bytes() {
            return Cow::Borrowed(self.bytes());
        }
        Cow::Owned((0..self.info.height).map(|y| self.row(y)).collect::<Vec<_>>().concat())
    }

    /// The back end that made it: `cpu`, `cuda:N` or `emulator`. None if oxel did not.
    pub fn made_on(&self) -> Option<&str> {
        self.made_on.as_deref()
    }

    pub(crate) fn made_by(self, back_end: impl ToString) -> Self {
        Self { made_on: Some(back_end.to_string()), ..self }
    }

    pub(crate) fn with_tags(self, tags: Tags) -> Self {
        Self { tags, ..self }
    }

    /// The bytes, and how many there are from one row to the next.
    pub(crate) fn rows(&self) -> (&[u8], usize) {
        (self.bytes(), self.pitch)
    }

    pub(crate) fn row(&self, y: u32) -> &[u8] {
        &self.bytes()[y as usize * self.pitch..][..self.info.row_bytes()]
    }

    /// Layer `layer` of those of `height` rows each.
    pub(crate) fn layer(&self, layer: u32, height: u32) -> Image<'_> {
        let rows = &self.bytes()[(layer * height) as usize * self.pitch..];
        Image::borrowed(ImageInfo { height, ..self.info }, rows, self.pitch)
            .expect("it lies in the image")
    }

    /// The packed pixels, copied only if they are borrowed.
    pub(crate) fn share(&self) -> Arc<Vec<u8>> {
        match &self.pixels {
            Pixels::Owned(pixels) => pixels.clone(),
            Pixels::Borrowed(_) => Arc::new(self.packed().into_owned()),
        }
    }

    fn bytes(&self) -> &[u8] {
        match &self.pixels {
            Pixels::Owned(pixels) => pixels,
            Pixels::Borrowed(pixels) => pixels,
        }
    }
}

/// Images are equal when their pixels are, and mean the same.
impl PartialEq for Image<'_> {
    fn eq(&self, other: &Self) -> bool {
        ImageInfo { file: other.info.file, ..self.info } == other.info
            && (0..self.info.height).all(|y| self.row(y) == other.row(y))
    }
}

impl Eq for Image<'_> {}

impl fmt::Debug for Image<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Image").field("info", &self.info).finish_non_exhaustive()
    }
}
