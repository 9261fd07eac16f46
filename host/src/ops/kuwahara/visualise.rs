//! Visualises a level of the filter's pyramid.

use std::f32::consts::PI;

use glam::UVec2;
use oxel_shared::kuwahara::{KuwaharaConversion, Tensor};
use oxel_shared::storage::Storage;
use oxel_shared::texel::Texel;
use rayon::prelude::*;

use super::Recipe;
use crate::base::Result;
use crate::base::buffer::zeroed;
use crate::types::{Alpha, Channels, Format, Image, ImageInfo};

/// One level of the Kuwahara filter's pyramid, visualised as 8-bit images of the level's size.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KuwaharaLevel {
    /// The filtered result at this level, in the encoded colour space that the filter works in.
    pub color: Image<'static>,
    /// The stroke direction as a hue: red is horizontal, green rises at 60°, cyan is vertical, and
    /// blue falls at 60°.
    pub flow: Image<'static>,
    /// How far the strokes are stretched, from black for round to white for the longest.
    pub anisotropy: Image<'static>,
}

impl KuwaharaLevel {
    pub(super) fn new(
        recipe: &Recipe,
        size: UVec2,
        paint: &[Texel],
        flow: &[Texel],
    ) -> Result<Self> {
        let opaque = |grey| {
            let file = Some(Channels { grey, opaque: true, is_texture: false });
            ImageInfo::new(size.x, size.y, Format::Rgba8).map(|info| ImageInfo { file, ..info })
        };
        let is_coverage = recipe.source.has_alpha() && recipe.source.alpha != Alpha::Independent;
        let straight = |paint| {
            if is_coverage { KuwaharaConversion::unpremultiply(paint, Texel::ZERO) } else { paint }
        };
        let tensor = |flow: Texel| Tensor(flow.rgb.into());
        let grey = |value| Texel::new(value, value, value, 1.0);
        Ok(Self {
            color: draw(ImageInfo { file: recipe.source.file, ..opaque(false)? }, paint, straight)?,
            flow: draw(opaque(false)?, flow, |flow| hue(tensor(flow).tangent()))?,
            anisotropy: draw(opaque(true)?, flow, |flow| grey(tensor(flow).anisotropy()))?,
        })
    }
}

fn draw(
    info: ImageInfo,
    texels: &[Texel],
    color: impl Fn(Texel) -> Texel + Sync,
) -> Result<Image<'static>> {
    let mut pixels = zeroed(info.bytes())?;
    pixels.as_chunks_mut().0.par_iter_mut().zip(texels).for_each(|(pixel, &texel)| {
        *pixel = Storage::RGBA8.pack(color(texel))[0].to_le_bytes();
    });
    Image::new(info, pixels)
}

/// Maps a direction to a hue. Opposite directions are equivalent, so 180° covers all the hues.
fn hue([x, y]: [f32; 2]) -> Texel {
    let sixths = 6.0 * libm::atan2f(-y, x) / PI;
    let channel = |peak: f32| ((sixths - peak + 12.0) % 6.0 - 3.0).abs() - 1.0;
    Texel::new(channel(0.0), channel(2.0), channel(4.0), 1.0)
}
