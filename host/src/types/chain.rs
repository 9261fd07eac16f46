//! A mip chain in host memory.

use std::fmt;
use std::sync::Arc;

use crate::base::Result;
use crate::base::buffer::zeroed;
use crate::types::image::Image;
use crate::types::layout::ChainInfo;
use crate::types::tags::Tags;

/// One level of a [`Chain`], with everything needed to upload it to a graphics API.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Level<'a> {
    /// The width, in pixels.
    pub width: u32,
    /// The height of a layer, in pixels.
    pub height: u32,
    /// The number of layers, which are stacked vertically.
    pub layers: u32,
    /// The number of rows in a layer. In a compressed format these are rows of blocks.
    pub rows: u32,
    /// The distance between rows, in bytes. Rows have no padding.
    pub pitch: usize,
    /// The `VkFormat`. It is `None` for UASTC and ETC1S, for a gamma curve, and for sRGB in a
    /// format with no sRGB variant.
    pub vulkan_format: Option<u32>,
    /// The `DXGI_FORMAT`. It is `None` if Direct3D has none for this format and transfer function.
    pub dxgi_format: Option<u32>,
    /// The pixel data, one layer after another.
    pub bytes: &'a [u8],
}

/// A mip chain: an image and its smaller levels.
#[derive(Clone)]
pub struct Chain {
    pub(crate) info: ChainInfo,
    /// Level 0. It shares the source image's buffer if the bytes are the same.
    pub(crate) base: Arc<Vec<u8>>,
    /// The other levels, packed.
    pub(crate) lower: Vec<u8>,
    pub(crate) made_on: Option<String>,
    pub(crate) read_from: Option<&'static str>,
    pub(crate) tags: Tags,
    /// The decoded image, if the chain was opened from an image file and not from KTX2 or DDS. It
    /// shares its pixels with level 0.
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

    /// Makes the chain of one level that reading an image file gives.
    pub(crate) fn opened_as(image: Image<'static>) -> Self {
        Self { opened_as: Some(image.clone()), ..Self::from(&image) }
    }

    /// Allocates a chain, and calls `fill` with one slice per level to write the pixels.
    pub(crate) fn filled(
        info: ChainInfo,
        fill: impl FnOnce(Vec<&mut [u8]>) -> Result<()>,
    ) -> Result<Self> {
        let mut base = zeroed(info.level(0).bytes() as u64)?;
        let mut lower = zeroed(info.lower_bytes() as u64)?;
        fill(info.split(&mut base, &mut lower))?;
        Ok(Self::new(info, Arc::new(base), lower))
    }

    /// Returns one slice per level, to change the pixels in place.
    pub(crate) fn levels_mut(&mut self) -> Vec<&mut [u8]> {
        self.info.split(Arc::make_mut(&mut self.base).as_mut_slice(), &mut self.lower)
    }

    /// Returns the chain's format and the sizes of its levels.
    pub fn info(&self) -> ChainInfo {
        self.info
    }

    /// Returns the levels, largest first.
    pub fn levels(&self) -> impl ExactSizeIterator<Item = Level<'_>> + DoubleEndedIterator {
        let ChainInfo { format, color, .. } = self.info;
        let lower = self.info.level(1).offset;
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

    /// Borrows level 0 of a chain in a plain format, with its layers stacked vertically.
    pub(crate) fn base_image(&self) -> Result<Image<'_>> {
        let info = self.info.image(0);
        Image::borrowed(info, &self.base, info.row_bytes())
    }

    /// Returns the back end that made the chain: `cpu`, `cuda:N` or `emulator`. Returns `None` if
    /// it was read from a container.
    pub fn made_on(&self) -> Option<&str> {
        self.made_on.as_deref()
    }

    /// Returns the warnings from reading the chain's file, like [`Image::warnings`].
    pub fn warnings(&self) -> &[String] {
        &self.tags.warnings
    }

    /// Returns the type of container that the chain was read from, such as `KTX2 with Zstandard`.
    pub fn read_from(&self) -> Option<&str> {
        self.read_from
    }
}

/// Makes a chain whose only level is the image.
impl From<&Image<'_>> for Chain {
    fn from(image: &Image) -> Self {
        let chain = Self::new(ChainInfo::of(&image.info()), image.shared_pixels(), Vec::new());
        Self { tags: image.tags.clone(), ..chain }
    }
}

/// Two chains are equal if they have the same pixels, layers, format, transfer function, alpha
/// mode, row order, prefilter and swizzle.
impl PartialEq for Chain {
    fn eq(&self, other: &Self) -> bool {
        let meaning = |Self { info, .. }: &Self| {
            let ChainInfo { layers, format, color, alpha, is_bottom_up, prefilter, .. } = *info;
            (layers, format, color, alpha, is_bottom_up, prefilter, info.swizzle())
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
