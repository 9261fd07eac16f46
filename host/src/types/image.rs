//! An image in the host's memory.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use crate::base::{Result, require};
use crate::types::file_format::FileFormat;
use crate::types::image_info::ImageInfo;
use crate::types::tags::Tags;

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
