//! A mip chain in host memory.

use std::fmt;
use std::sync::Arc;

use crate::base::Result;
use crate::base::buffer::zeroed;
use crate::types::image::Image;
use crate::types::layout::ChainInfo;
use crate::types::tags::Tags;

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

    /// As [`Image::warnings`].
    pub fn warnings(&self) -> &[String] {
        &self.tags.warnings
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
