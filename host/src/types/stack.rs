//! Stacking images as the layers of an array or a cube map.

use crate::base::buffer::zeroed;
use crate::base::{Error, Result};
use crate::types::image::Image;
use crate::types::image_info::{Channels, ImageInfo};
use crate::types::layers::Layers;
use crate::types::tags::Tags;

impl Image<'static> {
    /// Stacks `layers` vertically, as [`MipOptions::layers`](crate::MipOptions::layers) expects
    /// them. They must all have the same size, format, colour space and alpha mode.
    pub fn stack(layers: &[Image]) -> Result<Self> {
        Layers::Array(layers.len().try_into().unwrap_or(u32::MAX)).check()?;
        let mut info = layers[0].info();
        let describe = |info: ImageInfo| {
            let ImageInfo { width, height, format, color, alpha, .. } = info;
            format!("{width}x{height} {format} {color} with alpha {alpha}")
        };
        for (index, layer) in layers.iter().map(Image::info).enumerate() {
            if (ImageInfo { file: info.file, ..layer }) != info {
                let reason =
                    format!("it is {}, and the first is {}", describe(layer), describe(info));
                return Err(Error::Layer { index, reason });
            }
            info.file = info.file.zip(layer.file).map(|(all, one)| Channels {
                grey: all.grey && one.grey,
                opaque: all.opaque && one.opaque,
                is_texture: all.is_texture && one.is_texture,
            });
        }
        let stack = info.resized(info.width, info.height.saturating_mul(layers.len() as u32))?;
        let mut pixels = zeroed(stack.bytes())?;
        for (target, layer) in pixels.chunks_mut(info.bytes() as usize).zip(layers) {
            target.copy_from_slice(&layer.packed());
        }
        Ok(Image::new(stack, pixels)?.with_tags(Tags::of_stack(layers)))
    }
}

impl Tags {
    /// Combines the tags of images that are stacked as layers. Each layer keeps its own profile.
    fn of_stack(layers: &[Image]) -> Self {
        // A layer may itself be a stack. In that case the result has one profile entry per row.
        let is_nested = layers.iter().any(|layer| layer.tags.profiles.len() > 1);
        let bands = if is_nested { layers[0].info().height as usize } else { 1 };
        let profile = |layer: &Image, band: usize| {
            let profiles = &layer.tags.profiles;
            profiles.get(band * profiles.len() / bands).cloned().flatten()
        };
        Self {
            profiles: layers
                .iter()
                .flat_map(|layer| (0..bands).map(move |band| profile(layer, band)))
                .collect(),
            is_associated: layers.iter().all(|layer| layer.tags.is_associated),
            ..Self::default()
        }
    }
}
