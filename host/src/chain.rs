//! A mip chain in the host's memory, and the description that it shares with one on a GPU.

use std::fmt;
use std::sync::Arc;

use oxel_shared::compress::plane::Plane;
use oxel_shared::mip::{Pyramid, Rounding};

use crate::buffer::{take, zeroed};
use crate::image::Channels;
use crate::tags::Tags;
use crate::{Alpha, Color, Format, Image, ImageInfo, Layers, Result};

/// A chain's format and the places of its levels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ChainInfo {
    pub(crate) pyramid: Pyramid,
    pub(crate) layers: Layers,
    pub(crate) format: Format,
    pub(crate) color: Color,
    pub(crate) alpha: Alpha,
    pub(crate) is_bottom_up: bool,
    /// The channels that the image had in its file, if it came from one.
    pub(crate) file: Option<Channels>,
}

/// A level's size, and its place when all levels are packed in one buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LevelInfo {
    /// Its width, in pixels.
    pub width: u32,
    /// The height of a layer, in pixels.
    pub height: u32,
    /// How many layers it has, one under the other.
    pub layers: u32,
    /// The rows of a layer. In a compressed format they are rows of blocks.
    pub rows: u32,
    /// The bytes from one row to the next. Rows have no padding.
    pub pitch: usize,
    /// Where it starts: a multiple of 16.
    pub offset: usize,
}

impl LevelInfo {
    pub(crate) fn bytes(&self) -> usize {
        self.pitch * self.rows as usize * self.layers as usize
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

    /// How many pictures each level has, and what they are.
    pub fn layers(&self) -> Layers {
        self.layers
    }

    /// Whether each picture's bottom row comes first.
    pub fn is_bottom_up(&self) -> bool {
        self.is_bottom_up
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
        let (pyramid, bytes) = (self.pyramid, self.format.unit_bytes() as u32);
        let (size, plane) = (pyramid.size(level), |level| Plane::new(pyramid, level));
        let (units, offset) = match self.format.compression() {
            Some(_) => {
                (plane(level).grid(), (0..level).map(|above| plane(above).stride(bytes)).sum())
            }
            None => (size, pyramid.offset(level, bytes)),
        };
        LevelInfo {
            width: size.x,
            height: size.y,
            layers: pyramid.layers,
            rows: units.y,
            pitch: units.x as usize * bytes as usize,
            offset: offset as usize,
        }
    }

    /// The same, but not compressed.
    pub(crate) fn decoded(self) -> Self {
        Self { format: self.format.decoded(), ..self }
    }

    /// The chain that has `image` alone.
    pub(crate) fn of(image: &ImageInfo) -> Self {
        let ImageInfo { width, height, format, color, alpha, file } = *image;
        let pyramid =
            Pyramid { levels: 1, ..Pyramid::full([width, height].into(), Rounding::Down) };
        let alpha = alpha.within(format);
        Self { pyramid, layers: Layers::Single, format, color, alpha, is_bottom_up: false, file }
    }

    /// A level, with all its layers, as an image.
    pub(crate) fn image(&self, level: u32) -> ImageInfo {
        let (Self { format, color, alpha, file, .. }, size) = (*self, self.pyramid.stacked(level));
        ImageInfo { width: size.x, height: size.y, format, color, alpha, file }
    }

    /// The bytes of each level, from those of level 0 and those of the others, packed.
    pub(crate) fn split<'a>(
        &self,
        base: &'a mut [u8],
        mut lower: &'a mut [u8],
    ) -> Vec<&'a mut [u8]> {
        let part = |level| {
            let (place, next) = (self.level(level), self.level(level + 1));
            &mut take(&mut lower, next.offset - place.offset)[..place.bytes()]
        };
        [base].into_iter().chain((1..self.pyramid.levels).map(part)).collect()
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
    /// The height of a layer, in pixels.
    pub height: u32,
    /// How many layers it has, one under the other.
    pub layers: u32,
    /// The rows of a layer. In a compressed format they are rows of blocks.
    pub rows: u32,
    /// The bytes from one row to the next. Rows have no padding.
    pub pitch: usize,
    /// Its `VkFormat`. There is none for a gamma, or for sRGB in a format with no sRGB form.
    pub vulkan_format: Option<u32>,
    /// Its `DXGI_FORMAT`, likewise.
    pub dxgi_format: Option<u32>,
    /// Its pixels, layer after layer.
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
    pub(crate) read_from: Option<&'static str>,
    pub(crate) tags: Tags,
    /// The image that it was opened as, if its file was no container. It shares level 0.
    pub(crate) opened_as: Option<Image<'static>>,
}

impl Chain {
    pub(crate) fn new(info: ChainInfo, base: Arc<Vec<u8>>, lower: Vec<u8>) -> Self {
        Self {
            info,
            base,
            lower,
            made_on: None,
            read_from: None,
            tags: Tags::default(),
            opened_as: None,
        }
    }

    /// A chain whose levels `fill` has written, given the bytes of each.
    pub(crate) fn filled(
        info: ChainInfo,
        fill: impl FnOnce(Vec<&mut [u8]>) -> Result<()>,
    ) -> Result<Self> {
        let (mut base, mut lower) =
            (zeroed(info.level(0).bytes() as u64)?, zeroed(info.lower_bytes() as u64)?);
        fill(info.split(&mut base, &mut lower))?;
        Ok(Self::new(info, Arc::new(base), lower))
    }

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
            layers: level.layers,
            rows: level.rows,
            pitch: level.pitch,
            vulkan_format: format.vulkan(color),
            dxgi_format: format.dxgi(color),
            bytes: match level.offset.checked_sub(lower) {
                Some(offset) => &self.lower[offset..][..level.bytes()],
                None => &self.base,
            },
        })
    }

    /// The back end that made it: `cpu`, `cuda:N` or `emulator`. None if it was read from a
    /// container.
    pub fn made_on(&self) -> Option<&str> {
        self.made_on.as_deref()
    }

    /// The kind of container that it was read from, such as `KTX2 with Zstandard`.
    pub fn read_from(&self) -> Option<&str> {
        self.read_from
    }
}

/// The chain that has the image alone.
impl From<&Image<'_>> for Chain {
    fn from(image: &Image) -> Self {
        let chain = Self::new(ChainInfo::of(&image.info()), image.share(), Vec::new());
        Self { tags: image.tags.clone(), ..chain }
    }
}

/// Chains are equal when their pixels are, and mean the same.
impl PartialEq for Chain {
    fn eq(&self, other: &Self) -> bool {
        let meaning = |Self { info, .. }: &Self| {
            (info.layers, info.format, info.color, info.alpha, info.is_bottom_up)
        };
        meaning(self) == meaning(other) && self.levels().eq(other.levels())
    }
}

impl Eq for Chain {}

impl fmt::Debug for Chain {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Chain").field("info", &self.info).finish_non_exhaustive()
    }
}
