//! The options that every operation has: how pixels are taken, and how they are written.

use std::ops::RangeInclusive;

use crate::base::{Result, require};
use crate::types::color::{Alpha, Color};
use crate::types::file_format::FileFormat;
use crate::types::filter::Wrap;
use crate::types::format::Format;
use crate::types::image_info::ImageInfo;

/// Past these, a dark 16-bit code times a faint alpha would underflow an f32.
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
    /// For an operation whose result is an image.
    pub fn check(&self) -> Result<()> {
        self.format.map_or(Ok(()), Format::require_filterable)?;
        self.check_colors()
    }

    pub fn check_colors(&self) -> Result<()> {
        let (low, high) = GAMMAS.into_inner();
        for color in [self.color, self.output_color] {
            if let Some(Color::Gamma(gamma)) = color {
                require!(GAMMAS.contains(&gamma), "a gamma is from {low} to {high}, not {gamma}");
            }
        }
        Ok(())
    }

    /// `image`, with the colour and alpha that these options say it has.
    pub fn source(&self, image: ImageInfo) -> ImageInfo {
        let (color, alpha) = (self.color.unwrap_or(image.color), self.alpha.unwrap_or(image.alpha));
        ImageInfo { color, alpha, ..image }
    }

    /// The image that `source` becomes, for a `file` of that kind if one is given.
    pub fn target(&self, source: ImageInfo, file: Option<FileFormat>) -> ImageInfo {
        let mut target = ImageInfo { alpha: source.alpha.applied(), ..source };
        if let Some(file) = file {
            target = file.holding(target, self.output_color, self.alpha.is_some());
        }
        if let Some(format) = self.format {
            (target.format, target.color) = (format, source.color_in(format));
        }
        ImageInfo { color: self.output_color.unwrap_or(target.color), ..target }
    }
}

/// The setters of an options struct whose field `pixels` is [`PixelOptions`].
macro_rules! pixel_setters {
    () => {
        /// Says what the image's colour values stand for.
        pub fn color(mut self, color: $crate::types::color::Color) -> Self {
            self.pixels.color = Some(color.simplified());
            self
        }

        /// Sets what the result's colour values stand for.
        pub fn output_color(mut self, color: $crate::types::color::Color) -> Self {
            self.pixels.output_color = Some(color.simplified());
            self
        }

        /// Says what the image's alpha means.
        pub fn alpha(mut self, alpha: $crate::types::color::Alpha) -> Self {
            self.pixels.alpha = Some(alpha);
            self
        }

        /// Takes the image as four channels of data: linear, and with independent alpha.
        pub fn data(self) -> Self {
            self.color($crate::types::color::Color::Linear)
                .alpha($crate::types::color::Alpha::Independent)
        }

        /// Sets the result's format. Unless [`Self::output_color`] is set, colour keeps its curve
        /// in the image's own format and in `Rgba8`, and becomes linear in any other.
        pub fn format(mut self, format: $crate::types::format::Format) -> Self {
            self.pixels.format = Some(format);
            self
        }

        /// Sets what lies past the left and right edges, and past the top and bottom. The default
        /// is to clamp.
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
