//! An image in host memory.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use crate::base::{Result, require};
use crate::types::file_format::FileFormat;
use crate::types::image_info::ImageInfo;
use crate::types::tags::Tags;

/// An image whose pixels are owned or borrowed, with the top row first.
#[derive(Clone)]
pub struct Image<'a> {
    info: ImageInfo,
    pixels: Pixels<'a>,
    pitch: usize,
    pub(crate) made_on: Option<String>,
    /// The file format for which an operation's options already chose the pixel format, colour and
    /// alpha.
    pub(crate) made_for: Option<FileFormat>,
    pub(crate) tags: Tags,
}

#[derive(Clone)]
enum Pixels<'a> {
    /// Shared with any chain whose level 0 is this image.
    Owned(Arc<Vec<u8>>),
    Borrowed(&'a [u8]),
}

impl Image<'static> {
    /// Creates an image that owns `pixels`, whose rows must be tightly packed.
    pub fn new(info: ImageInfo, pixels: Vec<u8>) -> Result<Self> {
        let pitch = info.row_bytes();
        let given = pixels.len();
        let needed = info.span(pitch)?;
        require!(given == needed, "the image needs {needed} bytes, but {given} were given");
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
    /// Creates an image that borrows rows `pitch` bytes apart. The rows need no alignment, and the
    /// last row needs no padding.
    pub fn borrowed(info: ImageInfo, pixels: &'a [u8], pitch: usize) -> Result<Self> {
        let needed = info.span(pitch)?;
        let given = pixels.len();
        require!(given >= needed, "the image needs {needed} bytes, but {given} were given");
        Ok(Self {
            info,
            pixels: Pixels::Borrowed(&pixels[..needed]),
            pitch,
            made_on: None,
            made_for: None,
            tags: Tags::default(),
        })
    }

    /// Returns the image's size and format.
    pub fn info(&self) -> ImageInfo {
        self.info
    }

    /// Returns the pixels as tightly packed rows. No colour profile has been applied to them: see
    /// [`Self::converted`].
    pub fn packed(&self) -> Cow<'_, [u8]> {
        if self.pitch == self.info.row_bytes() {
            return Cow::Borrowed(self.bytes());
        }
        Cow::Owned((0..self.info.height).map(|y| self.row(y)).collect::<Vec<_>>().concat())
    }

    /// Returns the back end that made the image: `cpu`, `cuda:N` or `emulator`. Returns `None` if
    /// the image is not the result of an operation.
    pub fn made_on(&self) -> Option<&str> {
        self.made_on.as_deref()
    }

    pub(crate) fn made_by(self, back_end: impl ToString) -> Self {
        Self { made_on: Some(back_end.to_string()), ..self }
    }

    pub(crate) fn with_tags(self, tags: Tags) -> Self {
        Self { tags, ..self }
    }

    /// Returns the pixel bytes and the row pitch.
    pub(crate) fn rows(&self) -> (&[u8], usize) {
        (self.bytes(), self.pitch)
    }

    pub(crate) fn row(&self, y: u32) -> &[u8] {
        &self.bytes()[y as usize * self.pitch..][..self.info.row_bytes()]
    }

    /// Borrows one layer of a vertical stack whose layers have `height` rows each.
    pub(crate) fn layer(&self, layer: u32, height: u32) -> Image<'_> {
        let rows = &self.bytes()[(layer * height) as usize * self.pitch..];
        Image::borrowed(ImageInfo { height, ..self.info }, rows, self.pitch)
            .expect("the layer lies inside the image")
    }

    /// Returns the packed pixels, copying them only if they are borrowed.
    pub(crate) fn shared_pixels(&self) -> Arc<Vec<u8>> {
        match &self.pixels {
            Pixels::Owned(pixels) => pixels.clone(),
            Pixels::Borrowed(_) => Arc::new(self.packed().into_owned()),
        }
    }

    /// Returns an image that owns its pixels, copying them only if they are borrowed.
    #[cfg(feature = "batch")]
    pub(crate) fn into_owned(self) -> Image<'static> {
        let pixels = Pixels::Owned(self.shared_pixels());
        let Self { info, made_on, made_for, tags, .. } = self;
        Image { info, pixels, pitch: info.row_bytes(), made_on, made_for, tags }
    }

    fn bytes(&self) -> &[u8] {
        match &self.pixels {
            Pixels::Owned(pixels) => pixels,
            Pixels::Borrowed(pixels) => pixels,
        }
    }
}

/// Two images are equal if they have the same pixels, size, format, transfer function and alpha
/// mode.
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
