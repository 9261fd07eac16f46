//! The defaults that follow from the source texture, its pixels, and the container.

use super::bake::Bake;
use super::options::{MipOptions, Normal, Round};
use crate::base::{Result, require};
use crate::io::container::{Container, DdsHeader, SaveOptions};
use crate::io::{require_astc_contents, require_dds_format};
use crate::ops::compress::{can_have_transparency, has_transparency, signed_if_needed};
use crate::ops::material::sample::TexelSample;
use crate::types::{ChainInfo, Color, Encoding, Format, Image, ImageInfo, PixelOptions, Swizzle};

impl MipOptions {
    /// Adjusts the options to rebuild the chain that `source` describes from its level 0, as
    /// [`Chain::stacked`](crate::Chain::stacked) returns it.
    ///
    /// The layers and the row order are kept. A linear `Rgb9E5`, `R11G11B10` or `Bgra8` format is
    /// kept too, unless these options need another.
    pub fn remaking(self, source: ChainInfo) -> Self {
        let keeps_format = match source.format.row().encoding {
            // These have no alpha to swizzle into, and their rounding would break a min or max.
            Encoding::SharedExponent | Encoding::PackedFloats => {
                let is_swizzled = self.swizzle.unwrap_or_default() != Swizzle::default()
                    || self.output_swizzle.is_some();
                !is_swizzled && !self.is_min_max()
            }
            Encoding::BlueFirst => true,
            Encoding::Plain(_) | Encoding::Blocks(_) => false,
        };
        let colors = [Some(source.color), self.pixels.color, self.pixels.output_color];
        let is_linear = colors.iter().flatten().all(|&color| color == Color::Linear);
        Self {
            kept_format: self.kept_format.or((keeps_format && is_linear).then_some(source.format)),
            layers: source.layers,
            flips_y: self.flips_y || source.is_bottom_up,
            ..self
        }
    }

    /// Rejects options that make a chain which `container` cannot store, so that you can find
    /// mistakes before reading an image.
    pub fn check_for(&self, container: Container, save: SaveOptions) -> Result<()> {
        self.check()?;
        let PixelOptions { output_color, format, .. } = self.pixels;
        if container == Container::Folder {
            return Ok(());
        }
        if container == Container::Astc {
            require_astc_contents(format, self.levels.unwrap_or(1), self.layers)?;
        }
        require!(
            self.round == Round::Down,
            "KTX2 and DDS round sizes down, so write to a folder to round up"
        );
        if let Some(color) = output_color {
            let is_gamma = matches!(color, Color::Gamma(_));
            require!(!is_gamma, "KTX2 and DDS cannot record {color}: write to a folder instead");
            if let Some(format) = format {
                require!(
                    format.is_sampled_as(color),
                    "engines cannot sample {format} as {color}: use another format or output colour"
                );
            }
        }
        if let Some(format) = format.filter(|_| container == Container::Dds) {
            require_dds_format(format, save.dds_header)?;
        }
        Ok(())
    }

    /// Fills in the defaults that depend on `image`'s pixels or on the container. With the result,
    /// [`Device::mip`](crate::Device::mip) makes the same bytes as the `oxel mip` command.
    ///
    /// - A normal map whose blue channel is all zero is treated as [`Normal::Xy`]. For ASTC, which
    ///   stores no z, so is one with any constant blue.
    /// - With a format set, colour is stored as sRGB if the format has an sRGB form, even when the
    ///   image is linear floats. In any other format it is stored as linear.
    /// - With no format set, a folder keeps the image's format. With the legacy DDS header, `Bgra8`
    ///   replaces `Rgba8`, `Rgba32F` replaces `Rgb9E5`, and `Rgba16F` replaces `R11G11B10`.
    /// - A `.astc` file gets only level 0.
    /// - [`Format::Bc6h`] becomes [`Format::Bc6hSigned`] if the image has a negative colour value,
    ///   unless [`Self::clamp`] is set.
    /// - [`Format::Etc1s`] becomes [`Format::Etc1sAlpha`] if any texel is not opaque, or if the
    ///   image has two channels of data.
    /// - A [roughness map](Self::roughness_from) counts as grey if its pixels are, even in a file
    ///   with three channels.
    ///
    /// ```
    /// use oxel::{Color, Container, Format, Image, ImageInfo, MipOptions, SaveOptions};
    ///
    /// let render = Image::new(ImageInfo::new(1, 1, Format::Rgba32F)?, vec![0; 16])?;
    /// let options = MipOptions::new().format(Format::Rgba8);
    /// let options = options.adapted_to(&render, Container::Ktx2, SaveOptions::new())?;
    /// assert_eq!(options.chain_info(render.info())?.color(), Color::Srgb);
    /// # Ok::<(), oxel::Error>(())
    /// ```
    pub fn adapted_to(
        mut self,
        image: &Image,
        container: Container,
        save: SaveOptions,
    ) -> Result<Self> {
        self.check_for(container, save)?;
        let is_astc = self.pixels.format.is_some_and(Format::is_astc);
        if self.normal.is_some() && self.swizzle.is_none() && has_no_blue(image, is_astc) {
            self.normal = Some(Normal::Xy);
        }
        if self.roughness_from.is_some() && self.swizzle.is_none() && !self.flips_green {
            self.has_grey_pixels = TexelSample::of(image).is_grey();
        }
        let signed = |format| signed_if_needed(format, self.clamps, image, self.overall_swizzle());
        self.pixels.format = self.pixels.format.map(signed);
        let source = image.info();
        Ok(self.adapted_to_header(source, container, save)?.with_needed_slices(source, Some(image)))
    }

    /// Gives ETC1S a second slice if `source` needs one. If there are no `pixels` to read, any
    /// alpha counts as transparent.
    pub(crate) fn with_needed_slices(self, source: ImageInfo, pixels: Option<&Image>) -> Self {
        if self.pixels.format != Some(Format::Etc1s) {
            return self;
        }
        let two_slices = self.clone().format(Format::Etc1sAlpha);
        // Any error is left for the bake, which names the format that was asked for, and which can
        // see whether floats are in range.
        let Ok(chain) = two_slices.clone().clamp(true).chain_info(source) else {
            return self;
        };
        let swizzle = self.overall_swizzle();
        let is_transparent = || match pixels {
            Some(image) => has_transparency(image, swizzle),
            None => can_have_transparency(source, swizzle),
        };
        if chain.has_green_in_alpha || is_transparent() {
            return two_slices;
        }
        // One slice stores no alpha, so bleeding and coverage have nothing to preserve.
        Self { bleeds: false, coverage: None, ..self }
    }

    /// Fills in the defaults of [`Self::adapted_to`] that need no pixels.
    pub(crate) fn adapted_to_header(
        mut self,
        source: ImageInfo,
        container: Container,
        save: SaveOptions,
    ) -> Result<Self> {
        self.check_for(container, save)?;
        if container == Container::Astc {
            self.levels = Some(1);
        }
        let is_legacy = container == Container::Dds && save.dds_header == DdsHeader::Legacy;
        Ok(match (container == Container::Folder, self.pixels.format) {
            // A swizzle may need more channels than the image has.
            (true, None)
                if self.swizzle.or(self.output_swizzle).is_some() && !source.format.has_alpha() =>
            {
                self
            }
            // Image files can hold formats that engines cannot sample.
            (true, None) => self.format(source.format),
            (false, None) if is_legacy => self.with_legacy_format(source)?,
            (false, Some(format)) if self.pixels.output_color.is_none() => {
                // Unless the caller says otherwise, four channels of floats are HDR colour.
                let is_color = match self.stated_color() {
                    Some(color) => color != Color::Linear,
                    None => {
                        source.color != Color::Linear
                            || source.format.is_float() && source.format.has_alpha()
                    }
                };
                let is_srgb = is_color && format.row().has_srgb;
                self.output_color(if is_srgb { Color::Srgb } else { Color::Linear })
            }
            (true, Some(_)) | (false, _) => self,
        })
    }

    /// Replaces a default format that readers of the legacy DDS header do not know.
    fn with_legacy_format(self, source: ImageInfo) -> Result<Self> {
        let default_chain = Bake::new(source, &self)?.chain;
        Ok(if default_chain.format == Format::Rgba8 {
            self.format(Format::Bgra8).output_color(default_chain.color)
        } else if default_chain.format == Format::Rgb9E5 {
            self.format(Format::Rgba32F)
        } else if default_chain.format == Format::R11G11B10 {
            self.format(Format::Rgba16F)
        } else {
            self
        })
    }
}

/// Returns whether blue is 0 in every texel. With `any_constant`, any one value counts, not only 0.
fn has_no_blue(image: &Image, any_constant: bool) -> bool {
    let ImageInfo { format, height, .. } = image.info();
    let sample = format.storage().sample.bytes() as usize;
    let blue = 2 * sample..3 * sample;
    let is_flat = |y| {
        let wanted = if any_constant { &image.row(0)[blue.clone()] } else { &[0; 4][..sample] };
        image.row(y).chunks(4 * sample).all(|texel| texel[blue.clone()] == *wanted)
    };
    format.has_alpha() && (0..height).all(is_flat)
}
