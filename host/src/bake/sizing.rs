//! The size of level 0.

use glam::UVec2;
use oxel_shared::compress::SIDE;

use crate::options::PixelOptions;
use crate::resample::Recipe;
use crate::{Alpha, Error, Fit, ImageInfo, MipOptions, ResampleOptions, Result, Size};

/// What becomes of a layer.
#[derive(Clone, Copy)]
pub enum Sizing {
    Kept,
    Padded(UVec2),
    Resized(Size),
}

impl Sizing {
    pub fn new(layer: UVec2, options: &MipOptions) -> Result<Self> {
        let (longer, most) = (layer.max_element(), options.max_size.unwrap_or(u32::MAX));
        let Some(format) = options.compressed_format() else {
            return Ok(match layer.x == longer {
                _ if longer <= most => Self::Kept,
                true => Self::Resized(Size::Width(most)),
                false => Self::Resized(Size::Height(most)),
            });
        };
        let in_blocks = |scale: f64| {
            let side = |side: u32| {
                ((f64::from(side) * scale / f64::from(SIDE)).round() as u32).max(1) * SIDE
            };
            Self::Resized(Size::Exact(side(layer.x), side(layer.y)))
        };
        let (most, padded) = (most / SIDE * SIDE, layer.map(|side| side.next_multiple_of(SIDE)));
        Ok(match options.fit {
            _ if longer > most => in_blocks(f64::from(most) / f64::from(longer)),
            _ if padded == layer => Self::Kept,
            Some(Fit::Keep) => Self::Kept,
            Some(Fit::Pad) => Self::Padded(padded),
            Some(Fit::Resize) => in_blocks(1.0),
            None => return Err(Error::PartialBlocks { width: layer.x, height: layer.y, format }),
        })
    }

    /// `image`, which has that many layers, with any padding.
    pub fn padded(self, image: ImageInfo, layers: u32) -> Result<ImageInfo> {
        match self {
            Self::Padded(size) => image.resized(size.x, size.y.saturating_mul(layers)),
            _ => Ok(image),
        }
    }

    /// The resizing of `layer`, if there is one. It keeps its format and meaning.
    pub fn resizing(self, layer: ImageInfo, options: &MipOptions) -> Result<Option<Recipe>> {
        let Self::Resized(size) = self else { return Ok(None) };
        let PixelOptions { wrap: [x, y], .. } = options.pixels;
        let alpha = if layer.alpha == Alpha::Premultiply { Alpha::Weighted } else { layer.alpha };
        let resize = ResampleOptions::resize(size, options.filter).wrap(x, y).alpha(alpha);
        Recipe::new(layer, &resize.max_pixels(u64::MAX)).map(Some)
    }
}
