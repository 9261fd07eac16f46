//! A mip chain in the host's memory, and the description that it shares with one on a GPU.

use std::fmt;
use std::sync::Arc;

use oxel_shared::mip::{Pyramid, Rounding};

use crate::image::Channels;
use crate::{Alpha, Color, Format, ImageInfo};

/// A chain's format and the places of its levels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ChainInfo {
    pub(crate) pyramid: Pyramid,
    pub(crate) format: Format,
    pub(crate) color: Color,
    pub(crate) alpha: Alpha,
    /// The channels that the image had in its file, if it came from one.
    pub(crate) file: Option<Channels>,
}

/// A level's size, and its place when all levels are packed in one buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LevelInfo {
    /// Its width, in pixels.
    pub width: u32,
    /// Its height, in pixels.
    pub height: u32,
    /// The bytes from one row to the next. Rows have no padding.
    pub pitch: usize,
    /// Where it starts: a multiple of 16.
    pub offset: usize,
}

impl LevelInfo {
    pub(crate) fn bytes(&self) -> usize {
        self.pitch * self.height as usize
    }
}

impl ChainInfo {
    /// How the pixels are stored.
    pub fn format(&self) -> Format {
        self.format
    }

    /// What their colour stands for.
    pub fn color(&self) -> Color {
        self.color
    }

    /// What their alpha means. It is never [`Alpha::Premultiply`], which makes it premultiplied,
    /// and is [`Alpha::Independent`] for a format that has none.
    pub fn alpha(&self) -> Alpha {
        self.alpha
    }

    /// The levels, largest first.
    pub fn levels(&self) -> impl ExactSizeIterator<Item = LevelInfo> + DoubleEndedIterator + use<> {
        let info = *self;
        (0..self.pyramid.levels).map(move |level| info.level(level))
    }

    /// The size of a buffer with all the levels packed in it.
    pub fn bytes(&self) -> usize {
        self.level(self.pyramid.levels).offset
    }

    pub(crate) fn level(&self, level: u32) -> LevelInfo {
        let (size, texel) = (self.pyramid.size(level), self.format.storage().bytes());
        let (pitch, offset) =
            (size.x as usize * texel as usize, self.pyramid.offset(level, texel) as usize);
        LevelInfo { width: size.x, height: size.y, pitch, offset }
    }

    /// The chain that has `image` alone.
    pub(crate) fn of(image: &ImageInfo) -> Self {
        let ImageInfo { width, height, format, color, alpha, file } = *image;
        let pyramid =
            Pyramid { levels: 1, ..Pyramid::full([width, height].into(), Rounding::Down) };
        let alpha = alpha.within(format);
        Self { pyramid, format, color, alpha, file }
    }

    /// A level, as an image.
    pub(crate) fn image(&self, level: u32) -> ImageInfo {
        let (Self { format, color, alpha, file, .. }, size) = (*self, self.pyramid.size(level));
        ImageInfo { width: size.x, height: size.y, format, color, alpha, file }
    }

    /// The size of the levels after level 0, packed.
    pub(crate) fn lower_bytes(&self) -> usize {
        self.bytes() - self.level(1).offset
    }
}

/// One level of a [`Chain`], with all that an upload to a graphics API needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Level<'a> {
    /// Its width, in pixels.
    pub width: u32,
    /// Its height, in pixels.
    pub height: u32,
    /// The bytes from one row to the next. Rows have no padding.
    pub pitch: usize,
    /// Its `VkFormat`. There is none for a gamma, or for sRGB in a format with no sRGB form.
    pub vulkan_format: Option<u32>,
    /// Its `DXGI_FORMAT`, likewise.
    pub dxgi_format: Option<u32>,
    /// Its pixels, top row first.
    pub bytes: &'a [u8],
}

/// An image and its smaller levels.
#[derive(Clone)]
pub struct Chain {
    pub(crate) info: ChainInfo,
    /// Level 0, shared with the image where it is the same.
    pub(crate) base: Arc<Vec<u8>>,
    /// The other levels, packed.
    pub(crate) lower: Vec<u8>,
    pub(crate) made_on: Option<String>,
}

impl Chain {
    /// Its format and the sizes of its levels.
    pub fn info(&self) -> ChainInfo {
        self.info
    }

    /// The levels, largest first.
    pub fn levels(&self) -> impl ExactSizeIterator<Item = Level<'_>> + DoubleEndedIterator {
        let (ChainInfo { format, color, .. }, lower) = (self.info, self.info.level(1).offset);
        self.info.levels().map(move |level| Level {
            width: level.width,
            height: level.height,
            pitch: level.pitch,
            vulkan_format: format.vulkan(color),
            dxgi_format: format.dxgi(color),
            bytes: match level.offset.checked_sub(lower) {
                Some(offset) => &self.lower[offset..][..level.bytes()],
                None => &self.base,
            },
        })
    }

    /// The back end that made it: `cpu`, `cuda:N` or `emulator`. None if it was read from a container.
    pub fn made_on(&self) -> Option<&str> {
        self.made_on.as_deref()
    }
}

/// Chains are equal when their pixels are, and mean the same.
impl PartialEq for Chain {
    fn eq(&self, other: &Self) -> bool {
        let meaning = |chain: &Self| (chain.info.format, chain.info.color, chain.info.alpha);
        meaning(self) == meaning(other) && self.levels().eq(other.levels())
    }
}

impl Eq for Chain {}

impl fmt::Debug for Chain {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Chain").field("info", &self.info).finish_non_exhaustive()
    }
}
