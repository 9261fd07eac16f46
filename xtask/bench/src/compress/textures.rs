//! The images that the encoders are measured on.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use image::{DynamicImage, RgbaImage};
use oxel::{Format, Image, ImageInfo};
use rayon::prelude::*;

/// An input image, cropped to whole 4×4 blocks. A texel of 4 bytes is RGBA8, and one of 8 is
/// RGBA16F.
#[derive(Clone)]
pub struct Texture<const BYTES: usize = 4> {
    pub name: String,
    pub texels: Vec<[u8; BYTES]>,
    pub width: u32,
    pub height: u32,
    pub has_alpha: bool,
}

impl Texture {
    pub fn open(path: &Path) -> Result<Self> {
        let decoded =
            image::open(path).with_context(|| format!("cannot read {}", path.display()))?;
        let (width, height) = (decoded.width() / 4 * 4, decoded.height() / 4 * 4);
        Ok(Self {
            name: path.file_stem().unwrap_or_default().to_string_lossy().into(),
            texels: decoded.crop_imm(0, 0, width, height).to_rgba8().as_chunks().0.to_vec(),
            width,
            height,
            has_alpha: decoded.color().has_alpha(),
        })
    }

    pub fn open_all(paths: &[PathBuf]) -> Result<Vec<Self>> {
        paths.par_iter().map(|path| Self::open(path)).collect()
    }

    /// Opens each image, and crops it to its central square of at most `side`.
    pub fn crops(paths: &[PathBuf], side: u32) -> Result<Vec<Self>> {
        Ok(Self::open_all(paths)?.into_iter().map(|texture| texture.central(side)).collect())
    }

    /// Returns the [`mosaic`] of `textures` as a texture.
    pub fn mosaic(textures: &[Self], side: u32) -> Result<Self> {
        Ok(Self::of(&mosaic(textures, side)?, textures.iter().any(|texture| texture.has_alpha)))
    }

    /// Copies a mosaic, which is RGBA8.
    pub fn of(image: &Image, has_alpha: bool) -> Self {
        Self {
            name: "mosaic".into(),
            texels: image.packed().as_chunks().0.to_vec(),
            width: image.info().width(),
            height: image.info().height(),
            has_alpha,
        }
    }

    /// Saves the texture for a peer to read. The file has alpha only if the texture has.
    pub fn save_png(&self, path: &Path) -> Result<()> {
        let rgba = RgbaImage::from_raw(self.width, self.height, self.texels.concat());
        let rgba = DynamicImage::from(rgba.context("the texture has too few texels")?);
        Ok(if self.has_alpha { rgba } else { rgba.to_rgb8().into() }.save(path)?)
    }
}

impl<const BYTES: usize> Texture<BYTES> {
    /// Crops the texture to its central square, of at most `side`.
    pub fn central(self, side: u32) -> Self {
        let side = side.min(self.width).min(self.height);
        let [left, top] = [self.width, self.height].map(|whole| (whole - side) as usize / 2);
        let rows = self.texels.chunks(self.width as usize).skip(top).take(side as usize);
        let texels = rows.flat_map(|row| &row[left..][..side as usize]).copied().collect();
        Self { texels, width: side, height: side, ..self }
    }

    pub fn image(&self) -> Result<Image<'static>> {
        image(self.width, self.height, self.texels.clone())
    }
}

fn image<const BYTES: usize>(
    width: u32,
    height: u32,
    texels: Vec<[u8; BYTES]>,
) -> Result<Image<'static>> {
    let format = if BYTES == 4 { Format::Rgba8 } else { Format::Rgba16F };
    Ok(Image::new(ImageInfo::new(width, height, format)?, texels.into_flattened())?)
}

/// Builds a square image from one horizontal band per texture. Each band is taken from the middle
/// rows of its texture, which is repeated if it is too small.
pub fn mosaic<const BYTES: usize>(
    textures: &[Texture<BYTES>],
    side: u32,
) -> Result<Image<'static>> {
    let band = (side / textures.len() as u32).next_multiple_of(4).max(4);
    let row = |y: u32| {
        let Texture { texels, width, height, .. } = &textures[(y / band) as usize % textures.len()];
        let row = (height.saturating_sub(band) / 8 * 4 + y % band) % height;
        (0..side).map(move |x| texels[(row * width + x % width) as usize])
    };
    image(side, side, (0..side).flat_map(row).collect())
}

/// Fills a square with copies of the square `tile`, so that every size has the same content.
pub fn repeated(tile: &Image, side: u32) -> Result<Image<'static>> {
    let copies = (side / tile.info().width()) as usize;
    let texels = tile.packed();
    let rows = texels.chunks(4 * tile.info().width() as usize).map(|row| row.repeat(copies));
    let texels = Vec::from_iter(rows).concat().repeat(copies);
    Ok(Image::new(ImageInfo::new(side, side, Format::Rgba8)?, texels)?)
}
