//! Extracting images from a chain of any format.

use std::borrow::Cow;

use glam::Vec3;
use oxel_shared::bake::arrange::RowOrder;
use oxel_shared::bake::{r11g11b10, rgb9e5};
use oxel_shared::texel::Texel;
use rayon::prelude::*;

use super::decompress;
use crate::base::buffer::zeroed;
use crate::base::{Result, require};
use crate::types::{Alpha, Chain, ChainInfo, Encoding, Image, ImageInfo, Level};

impl Chain {
    /// Returns one layer of one level, with its rows in stored order. `Bgra8` is converted to
    /// `Rgba8`, and `Rgb9E5` and `R11G11B10` to `Rgba32F`. Compressed blocks are decoded to `R8`,
    /// `Rg8`, `Rgba8`, `R16`, `Rg16` or `Rgba16F`, and any [swizzle](ChainInfo::swizzle) is
    /// applied.
    pub fn image(&self, level: u32, layer: u32) -> Result<Image<'static>> {
        let pyramid = self.info.pyramid;
        require!(
            level < pyramid.levels && layer < pyramid.layers,
            "it has no layer {layer} of level {level}"
        );
        let height = pyramid.size(level).y;
        if self.info.format.is_compressed() {
            let info = ImageInfo { height, ..self.image_info(level) };
            let mut pixels = zeroed(info.bytes())?;
            decompress::layer(&self.info, self.level(level), layer as usize, &mut pixels);
            return Ok(Image::new(info, pixels)?.with_tags(self.tags.clone()));
        }
        self.rows(level, height, |y| layer * height + y)
    }

    /// Returns the layers of level 0, top row first and stacked vertically. Another chain can be
    /// made from the result.
    pub fn stacked(&self) -> Result<Image<'static>> {
        if let Some(image) = &self.opened_as {
            return Ok(image.clone());
        }
        let pyramid = self.info.pyramid;
        let height = pyramid.base.y;
        let flips = self.info.is_bottom_up.into();
        let order = RowOrder { source_height: height, target_height: height, flips };
        self.decoded()?.rows(0, pyramid.stacked_size(0).y, |y| order.source(y))
    }

    /// Returns every level and layer in one image, with the levels side by side and the layers
    /// stacked vertically. The background is zero.
    pub fn contact_sheet(&self) -> Result<Image<'static>> {
        let pyramid = self.info.pyramid;
        let width = self.levels().map(|level| level.width).sum();
        let info = self.image_info(0).resized(width, pyramid.stacked_size(0).y)?;
        let decoded = self.decoded()?;
        let mut pixels = zeroed::<u8>(info.bytes())?;
        let mut left = 0;
        for level in 0..pyramid.levels {
            let size = pyramid.size(level);
            let bytes = self.image_info(level).row_bytes();
            let rows = pixels
                .chunks_mut(info.row_bytes())
                .zip(0..)
                .filter(|(_, y)| y % pyramid.base.y < size.y);
            for (y, (row, _)) in (0..).zip(rows) {
                decoded.copy_row(level, y, &mut row[left..][..bytes]);
            }
            left += bytes;
        }
        Ok(Image::new(info, pixels)?.with_tags(self.tags.clone()))
    }

    /// Returns a new chain made by applying `change` to each level. `change` receives the level's
    /// stacked layers, in the format that [`Self::image`] returns, and must keep the size.
    pub(crate) fn map_levels(
        &self,
        change: impl Fn(&Image<'static>) -> Result<Image<'static>>,
    ) -> Result<Self> {
        let decoded = self.decoded()?;
        let pyramid = self.info.pyramid;
        let level = |level| change(&decoded.rows(level, pyramid.stacked_size(level).y, |y| y)?);
        let images = (0..pyramid.levels).map(level).collect::<Result<Vec<_>>>()?;
        let ImageInfo { format, alpha, file, .. } = images[0].info();
        Self::filled(
            ChainInfo { format, alpha: alpha.for_format(format), file, ..decoded.info },
            |levels| {
                levels
                    .into_iter()
                    .zip(&images)
                    .for_each(|(level, image)| level.copy_from_slice(&image.packed()));
                Ok(())
            },
        )
    }

    /// Applies [`Image::converted`] to each level. A chain that needs converting is also
    /// decompressed.
    pub(crate) fn converted(&self) -> Result<Cow<'_, Self>> {
        match self.tags.need_converting() {
            true => self.map_levels(Image::converted).map(Cow::Owned),
            false => Ok(Cow::Borrowed(self)),
        }
    }

    /// Returns the chain with its blocks decoded, if it is compressed.
    pub(crate) fn decoded(&self) -> Result<Cow<'_, Self>> {
        Ok(match self.info.format.block_format() {
            Some(_) => Cow::Owned(Self { tags: self.tags.clone(), ..decompress::chain(self)? }),
            None => Cow::Borrowed(self),
        })
    }

    fn level(&self, level: u32) -> Level<'_> {
        self.levels().nth(level as usize).expect("the caller has checked the level")
    }

    pub(crate) fn image_info(&self, level: u32) -> ImageInfo {
        let gains_alpha = self.info.format.row().channels == 3;
        let alpha = if gains_alpha { Alpha::Weighted } else { self.info.alpha };
        ImageInfo { format: self.info.format.working(), alpha, ..self.info.image(level) }
    }

    /// Returns an image whose row `y` is row `row(y)` of `level`.
    fn rows(
        &self,
        level: u32,
        height: u32,
        row: impl Fn(u32) -> u32 + Sync,
    ) -> Result<Image<'static>> {
        let info = ImageInfo { height, ..self.image_info(level) };
        let mut pixels = zeroed(info.bytes())?;
        let rows = pixels.par_chunks_mut(info.row_bytes()).enumerate();
        rows.for_each(|(y, target)| self.copy_row(level, row(y as u32), target));
        Ok(Image::new(info, pixels)?.with_tags(self.tags.clone()))
    }

    pub(crate) fn copy_row(&self, level: u32, y: u32, target: &mut [u8]) {
        let level = self.level(level);
        let stored = &level.bytes[y as usize * level.pitch..][..level.pitch];
        match self.info.format.row().encoding {
            Encoding::BlueFirst => {
                for (texel, &[blue, green, red, alpha]) in
                    target.as_chunks_mut().0.iter_mut().zip(stored.as_chunks().0)
                {
                    *texel = [red, green, blue, alpha];
                }
            }
            Encoding::SharedExponent => unpack_words(stored, target, rgb9e5::unpack),
            Encoding::PackedFloats => unpack_words(stored, target, r11g11b10::unpack),
            Encoding::Plain(_) => target.copy_from_slice(stored),
            Encoding::Blocks(_) => unreachable!("the caller has decoded the chain"),
        }
    }
}

/// Converts a row of 32-bit words to opaque RGBA32F.
fn unpack_words(stored: &[u8], target: &mut [u8], unpack: impl Fn(u32) -> Vec3) {
    for (texel, &word) in target.as_chunks_mut::<16>().0.iter_mut().zip(stored.as_chunks().0) {
        *texel = bytemuck::must_cast(Texel { rgb: unpack(u32::from_le_bytes(word)), alpha: 1.0 });
    }
}
