//! Chooses the size of level 0.

use glam::UVec2;

use crate::base::{Error, Result};
use crate::ops::cube::stage::ResizeCubes;
use crate::ops::resample::stage::ResizeLayers;
use crate::ops::resample::{Recipe, ResampleOptions, Size};
use crate::ops::stage::ImageStage;
use crate::texture::options::{Fit, MipOptions};
use crate::types::{Alpha, Filter, ImageInfo, PixelOptions};

/// How each layer of the source is brought to the size of level 0.
#[derive(Clone, Copy)]
pub enum Sizing {
    Kept,
    Padded(UVec2),
    Resized(Size),
}

impl Sizing {
    pub fn new(layer: UVec2, options: &MipOptions) -> Result<Self> {
        let longer_side = layer.max_element();
        let max_size = options.max_size.unwrap_or(u32::MAX);
        let Some((format, block)) = options.size_step() else {
            return Ok(match layer.x == longer_side {
                _ if longer_side <= max_size => Self::Kept,
                true => Self::Resized(Size::Width(max_size)),
                false => Self::Resized(Size::Height(max_size)),
            });
        };
        let resized_to_blocks = |scale: f64| {
            let blocks = (layer.as_dvec2() * scale / block.as_dvec2()).map(f64::round);
            let size = blocks.as_uvec2().max(UVec2::ONE) * block;
            Self::Resized(Size::Exact(size.x, size.y))
        };
        let limit = UVec2::splat(max_size) / block * block;
        let padded = (layer + block - 1) / block * block;
        Ok(match options.fit {
            _ if layer.cmpgt(limit).any() => {
                resized_to_blocks((limit.as_dvec2() / layer.as_dvec2()).min_element())
            }
            _ if padded == layer => Self::Kept,
            Some(Fit::Keep) => Self::Kept,
            Some(Fit::Pad) => Self::Padded(padded),
            Some(Fit::Resize) => resized_to_blocks(1.0),
            None => return Err(Error::PartialBlocks { width: layer.x, height: layer.y, format }),
        })
    }

    /// Returns `image`, a stack of `layers` layers, with any padding added to each layer.
    pub fn padded(self, image: ImageInfo, layers: u32) -> Result<ImageInfo> {
        match self {
            Self::Padded(size) => image.resized(size.x, size.y.saturating_mul(layers)),
            _ => Ok(image),
        }
    }

    /// Returns the stage that resizes the layers of `image` with `filter`, if they need resizing.
    /// It keeps the image's format, transfer function and alpha convention.
    pub fn resize_stage(
        self,
        image: ImageInfo,
        filter: Filter,
        options: &MipOptions,
    ) -> Result<Option<Box<dyn ImageStage>>> {
        let Self::Resized(size) = self else { return Ok(None) };
        let PixelOptions { wrap: [x, y], .. } = options.pixels;
        let alpha = if image.alpha == Alpha::Premultiply { Alpha::Weighted } else { image.alpha };
        let recipe = |image, size| {
            let resize = ResampleOptions::resize(size, filter).wrap(x, y).alpha(alpha);
            Recipe::new(image, &resize.max_pixels(u64::MAX))
        };
        let layers = options.layers.count();
        let layer = recipe(ImageInfo { height: image.height / layers, ..image }, size)?;
        let target =
            image.resized(layer.target.width, layer.target.height.saturating_mul(layers))?;
        if options.layers.is_cube() && filter.passes_edges() {
            let stack = recipe(image, Size::Exact(target.width, target.height))?;
            return Ok(Some(Box::new(ResizeCubes::new(stack.resampler, filter, target))));
        }
        Ok(Some(Box::new(ResizeLayers { layer, layers, target })))
    }
}
