//! The layout of a mip chain's levels in memory, on the host or on a GPU.
//!
//! It follows from the format table alone, so it also describes formats that oxel cannot decode.

use glam::UVec2;
use oxel_shared::mip::{LEVEL_ALIGNMENT, Pyramid, Rounding};

use crate::base::buffer::take;
use crate::base::{Error, Result, require};
use crate::types::color::{Alpha, Color};
use crate::types::format::Format;
use crate::types::image_info::{Channels, ImageInfo};
use crate::types::layers::Layers;
use crate::types::prefilter::Prefilter;
use crate::types::swizzle::Swizzle;

/// A mip chain's format and the layout of its levels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ChainInfo {
    pub(crate) pyramid: Pyramid,
    pub(crate) layers: Layers,
    pub(crate) format: Format,
    pub(crate) color: Color,
    pub(crate) alpha: Alpha,
    pub(crate) is_bottom_up: bool,
    pub(crate) prefilter: Prefilter,
    /// Whether ASTC, UASTC or ETC1S blocks hold two channels: red as their luminance, and green as
    /// their alpha.
    pub(crate) has_green_in_alpha: bool,
    /// The channels that the image had in its file, if it came from one.
    pub(crate) file: Option<Channels>,
}

/// A level's size, and its offset when all levels are packed in one buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LevelInfo {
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
    /// The level's byte offset in the buffer. It is a multiple of 16.
    pub offset: usize,
}

impl LevelInfo {
    fn new(pyramid: Pyramid, level: u32, block_size: UVec2, block_bytes: u32) -> Self {
        let at = |level, offset| {
            let size = pyramid.size(level);
            Self {
                width: size.x,
                height: size.y,
                layers: pyramid.layers,
                rows: size.y.div_ceil(block_size.y),
                pitch: size.x.div_ceil(block_size.x) as usize * block_bytes as usize,
                offset,
            }
        };
        let padded_bytes = |level| at(level, 0).bytes().next_multiple_of(LEVEL_ALIGNMENT as usize);
        at(level, (0..level).map(padded_bytes).sum())
    }

    pub(crate) fn bytes(&self) -> usize {
        self.pitch * self.rows as usize * self.layers as usize
    }
}

impl ChainInfo {
    /// Returns the pixel format.
    pub fn format(&self) -> Format {
        self.format
    }

    /// Returns the transfer function of the colour channels.
    pub fn color(&self) -> Color {
        self.color
    }

    /// Returns the alpha mode. It is never [`Alpha::Premultiply`], because that mode produces
    /// [`Alpha::Premultiplied`] output. It is [`Alpha::Independent`] if the format has no alpha.
    pub fn alpha(&self) -> Alpha {
        self.alpha
    }

    /// Returns the number and arrangement of the layers in each level.
    pub fn layers(&self) -> Layers {
        self.layers
    }

    /// Returns whether each layer's bottom row comes first.
    pub fn is_bottom_up(&self) -> bool {
        self.is_bottom_up
    }

    /// Returns the lobe that the levels were convolved with, if the chain is an environment map.
    pub fn prefilter(&self) -> Prefilter {
        self.prefilter
    }

    /// Returns the swizzle that a sampler must apply to the stored channels. It is `ra01` for a
    /// normal map in ASTC, which stores x as luminance and y as alpha, for two channels of data
    /// in ETC1S, and for UASTC that another tool stored in that way. Otherwise it is `rgba`.
    pub fn swizzle(&self) -> Swizzle {
        if self.has_green_in_alpha { Swizzle::GREEN_IN_ALPHA } else { Swizzle::default() }
    }

    /// Returns the levels, largest first.
    pub fn levels(&self) -> impl ExactSizeIterator<Item = LevelInfo> + DoubleEndedIterator + use<> {
        let info = *self;
        (0..self.pyramid.levels).map(move |level| info.level(level))
    }

    /// Returns the size in bytes of a buffer with all the levels packed in it.
    pub fn bytes(&self) -> usize {
        self.level(self.pyramid.levels).offset
    }

    /// Returns the layout of `level`, which may be one past the last.
    pub(crate) fn level(&self, level: u32) -> LevelInfo {
        let row = self.format.row();
        LevelInfo::new(self.pyramid, level, row.block_size, row.block_bytes)
    }

    /// Returns the number of blocks in all levels. An uncompressed format has one per pixel.
    pub(crate) fn blocks(&self) -> u64 {
        let bytes: usize = self.levels().map(|level| level.bytes()).sum();
        bytes as u64 / u64::from(self.format.row().block_bytes)
    }

    /// Returns the format's number in `container`, or an error if that cannot hold the chain. `api`
    /// looks the number up, as [`Format::vulkan`] and [`Format::dxgi`] do.
    pub(crate) fn number_in<T>(
        &self,
        container: &str,
        api: fn(Format, Color) -> Option<T>,
    ) -> Result<T> {
        require!(
            self.pyramid.rounding == Rounding::Down,
            "{container} cannot hold levels that are rounded up"
        );
        let Self { format, color, .. } = *self;
        let missing = || {
            Error::Invalid(format!("{container} has no format for {format} with {color} colour"))
        };
        api(format, color).ok_or_else(missing)
    }

    /// Returns this layout with a compressed format replaced by its working format.
    pub(crate) fn decoded(self) -> Self {
        Self { format: self.format.decoded(), has_green_in_alpha: false, ..self }
    }

    /// Returns how this chain is stored if it is a normal map, or if its source has only red and
    /// green. ASTC keeps only a normal's x and y, and ETC1S gives each of two channels of data a
    /// slice.
    pub(crate) fn for_content(self, is_normal: bool, has_two_channels: bool) -> Self {
        let has_green_in_alpha = match is_normal {
            true => self.format.is_astc(),
            false => {
                has_two_channels && (self.format, self.color) == (Format::Etc1sAlpha, Color::Linear)
            }
        };
        if has_green_in_alpha { self.with_green_in_alpha() } else { self }
    }

    /// Marks a chain of ASTC, UASTC or ETC1S blocks as holding two channels of data.
    pub(crate) fn with_green_in_alpha(self) -> Self {
        let file = Some(Channels { grey: false, opaque: true, is_texture: true });
        Self { has_green_in_alpha: true, alpha: Alpha::Independent, file, ..self }
    }

    /// Returns the number of channels that the chain holds. The fourth, if any, is alpha.
    pub(crate) fn channels(&self) -> u32 {
        if self.has_green_in_alpha { 2 } else { self.format.row().channels }
    }

    /// Describes a chain whose only level is `image`.
    pub(crate) fn of(image: &ImageInfo) -> Self {
        let ImageInfo { width, height, format, color, alpha, file } = *image;
        let pyramid =
            Pyramid { levels: 1, ..Pyramid::full([width, height].into(), Rounding::Down) };
        let alpha = alpha.for_format(format);
        Self {
            pyramid,
            layers: Layers::Single,
            format,
            color,
            alpha,
            is_bottom_up: false,
            prefilter: Prefilter::None,
            has_green_in_alpha: false,
            file,
        }
    }

    /// Describes a level as one image, with its layers stacked vertically.
    pub(crate) fn image(&self, level: u32) -> ImageInfo {
        let Self { format, color, alpha, file, .. } = *self;
        let size = self.pyramid.stacked_size(level);
        ImageInfo { width: size.x, height: size.y, format, color, alpha, file }
    }

    /// Returns one slice per level. `base` holds level 0, and `lower` holds the other levels,
    /// packed.
    pub(crate) fn split<'a>(
        &self,
        base: &'a mut [u8],
        mut lower: &'a mut [u8],
    ) -> Vec<&'a mut [u8]> {
        let part = |level| {
            let (this, next) = (self.level(level), self.level(level + 1));
            &mut take(&mut lower, next.offset - this.offset)[..this.bytes()]
        };
        [base].into_iter().chain((1..self.pyramid.levels).map(part)).collect()
    }

    /// Returns the packed size in bytes of the levels after level 0.
    pub(crate) fn lower_bytes(&self) -> usize {
        self.bytes() - self.level(1).offset
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_layout_suits_blocks_of_any_shape() {
        let pyramid = Pyramid { layers: 3, ..Pyramid::full(UVec2::new(25, 13), Rounding::Down) };
        let layout = |level| {
            let LevelInfo { rows, pitch, offset, .. } =
                LevelInfo::new(pyramid, level, UVec2::new(10, 5), 8);
            (rows, pitch, offset)
        };
        // 3×3, 2×2 and 1×1 blocks in each of three layers: 216, 96 and 24 bytes before padding.
        assert_eq!([0, 1, 2, 3].map(layout), [(3, 24, 0), (2, 16, 224), (1, 8, 320), (1, 8, 352)]);
    }
}
