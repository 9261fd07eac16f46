//! The defaults that follow from the other options and from the image's format.

use super::options::MipOptions;
use crate::types::image_info::texture_format;
use crate::types::{Alpha, Color, Filter, Format, ImageInfo, PixelOptions};

impl MipOptions {
    /// Returns the filter for `image`. The box never reaches a cube's neighbouring face, so a cube
    /// gets the narrowest filter that does, unless the caller asked for the box.
    pub(crate) fn filter_for(&self, image: &ImageInfo) -> Filter {
        match self.filter.unwrap_or(Filter::Box).resolve_auto(image, false) {
            Filter::Box if self.layers.is_cube() && self.filter != Some(Filter::Box) => {
                Filter::Triangle
            }
            filter => filter,
        }
    }

    pub(crate) fn is_min_max(&self) -> bool {
        self.filter.is_some_and(Filter::is_min_max)
    }

    /// Returns whether the options imply that the channels are data, whatever the image.
    pub(crate) fn implies_data(&self) -> bool {
        self.filters_data() || self.pixels.format.is_some_and(Format::is_mask)
    }

    /// Returns whether the levels are made in a way that suits only data.
    fn filters_data(&self) -> bool {
        self.normal.is_some() || self.is_min_max() || self.roughness_from.is_some()
    }

    /// Returns the image's transfer function, if the options state or imply it.
    pub(crate) fn stated_color(&self) -> Option<Color> {
        self.pixels.color.or(self.implies_data().then_some(Color::Linear))
    }

    /// Returns the pixel options for an image in `format`, with the implied defaults filled in.
    pub(crate) fn pixels_for(&self, format: Format) -> PixelOptions {
        let pixels =
            PixelOptions { format: self.pixels.format.or(self.kept_format), ..self.pixels };
        let becomes_mask = pixels.format.is_some_and(|target| target != format && target.is_mask())
            && pixels.output_color != Some(Color::Srgb);
        if !(self.filters_data() || becomes_mask) {
            return pixels;
        }
        PixelOptions {
            color: pixels.color.or(Some(Color::Linear)),
            alpha: pixels.alpha.or(Some(Alpha::Independent)),
            ..pixels
        }
    }
}

/// Returns the format and transfer function of `image`'s chain.
pub fn chain_format(image: &ImageInfo, pixels: &PixelOptions, filter: Filter) -> (Format, Color) {
    match (pixels.format, texture_format(image, pixels.output_color)) {
        (Some(format), _) => (format, pixels.output_color.unwrap_or(image.color_in(format))),
        // Rounding to f16 could raise a minimum or lower a maximum, so that it is no longer a
        // bound.
        (None, (Format::Rgba16F, color)) if filter.is_min_max() => (image.format, color),
        (None, default) => default,
    }
}
