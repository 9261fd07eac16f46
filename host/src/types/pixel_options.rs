//! The options that every operation has: how input pixels are interpreted, and how output pixels
//! are stored.

use std::ops::RangeInclusive;

use crate::base::{Result, require};
use crate::types::color::{Alpha, Color};
use crate::types::file_format::FileFormat;
use crate::types::filter::Wrap;
use crate::types::format::Format;
use crate::types::image_info::ImageInfo;

/// The allowed gammas. Outside this range, a dark 16-bit value times a small alpha would underflow
/// an `f32`.
const GAMMAS: RangeInclusive<f32> = 0.2..=5.0;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PixelOptions {
    pub color: Option<Color>,
    pub output_color: Option<Color>,
    pub alpha: Option<Alpha>,
    pub format: Option<Format>,
    pub wrap: [Wrap; 2],
}

impl PixelOptions {
    /// Validates the options for an operation whose result is an image.
    pub fn check(&self) -> Result<()> {
        self.format.map_or(Ok(()), Format::require_filterable)?;
        self.check_colors()
    }

    pub fn check_colors(&self) -> Result<()> {
        let (low, high) = GAMMAS.into_inner();
        for color in [self.color, self.output_color] {
            if let Some(Color::Gamma(gamma)) = color {
                require!(
                    GAMMAS.contains(&gamma),
                    "gamma must be from {low} to {high}, not {gamma}"
                );
            }
        }
        Ok(())
    }

    /// Returns `image` with these options' colour and alpha overrides applied.
    pub fn source(&self, image: ImageInfo) -> ImageInfo {
        let color = self.color.unwrap_or(image.color);
        let alpha = self.alpha.unwrap_or(image.alpha);
        ImageInfo { color, alpha, ..image }
    }

    /// Describes the output for `source`. If `file` is given, the output suits that file format.
    pub fn target(&self, source: ImageInfo, file: Option<FileFormat>) -> ImageInfo {
        let mut target = ImageInfo { alpha: source.alpha.applied(), ..source };
        if let Some(file) = file {
            target = file.nearest_storable(target, self.output_color, self.alpha.is_some());
        }
        if let Some(format) = self.format {
            (target.format, target.color) = (format, source.color_in(format));
        }
        ImageInfo { color: self.output_color.unwrap_or(target.color), ..target }
    }
}

/// Defines the setters of an options struct that has a [`PixelOptions`] field named `pixels`.
macro_rules! pixel_setters {
    () => {
        /// Sets the transfer function of the input.
        pub fn color(mut self, color: $crate::types::color::Color) -> Self {
            self.pixels.color = Some(color.simplified());
            self
        }

        /// Sets the transfer function of the output.
        pub fn output_color(mut self, color: $crate::types::color::Color) -> Self {
            self.pixels.output_color = Some(color.simplified());
            self
        }

        /// Sets the alpha mode of the input.
        pub fn alpha(mut self, alpha: $crate::types::color::Alpha) -> Self {
            self.pixels.alpha = Some(alpha);
            self
        }

        /// Treats the image as four channels of data: linear, with independent alpha.
        pub fn data(self) -> Self {
            self.color($crate::types::color::Color::Linear)
                .alpha($crate::types::color::Alpha::Independent)
        }

        /// Sets the output format. Unless [`Self::output_color`] is set, the output keeps the
        /// input's transfer function if the format is the input's own or `Rgba8`, and is linear
        /// otherwise.
        pub fn format(mut self, format: $crate::types::format::Format) -> Self {
            self.pixels.format = Some(format);
            self
        }

        /// Sets the wrap modes: `x` for the left and right edges, and `y` for the top and bottom.
        /// The default is to clamp.
        pub fn wrap(
            mut self,
            x: $crate::types::filter::Wrap,
            y: $crate::types::filter::Wrap,
        ) -> Self {
            self.pixels.wrap = [x, y];
            self
        }
    };
}
pub(crate) use pixel_setters;
