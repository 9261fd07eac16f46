//! Mip chains: the options, and what they come to for a given image.

pub(crate) mod cpu;
pub(crate) mod cuda;
mod filtered;

use glam::UVec2;
use oxel_shared::codec::{Conversion, Weighting};
use oxel_shared::mip::{Pyramid, Rounding};
use oxel_shared::storage::Sample;

use crate::error::require;
use crate::options::{PixelOptions, pixel_setters};
use crate::{Alpha, ChainInfo, Color, Filter, Format, ImageInfo, Result, Wrap};

/// How an odd side is halved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Round {
    /// To max(1, floor(n / 2)), as graphics APIs do.
    #[default]
    Down,
    /// To ceil(n / 2). KTX2 and DDS cannot hold such a chain.
    Up,
}

/// How to make a mip chain.
///
/// What is not set follows from the image. Linear pixels from memory keep their format, and the
/// rest get the one that engines sample correctly.
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct MipOptions {
    pixels: PixelOptions,
    filter: Option<Filter>,
    levels: Option<u32>,
    round: Round,
}

impl MipOptions {
    /// The defaults: every level down to 1×1, by [`Filter::Box`].
    pub fn new() -> Self {
        Self::default()
    }

    /// Five levels by [`Filter::Lanczos3`].
    pub fn pyramid() -> Self {
        Self::new().filter(Filter::Lanczos3).levels(5)
    }

    /// Sets the filter that makes each level from the one above.
    pub fn filter(self, filter: Filter) -> Self {
        Self { filter: Some(filter), ..self }
    }

    pixel_setters!();

    /// Stops after at most this many levels, level 0 included.
    pub fn levels(self, levels: u32) -> Self {
        Self { levels: Some(levels), ..self }
    }

    /// Sets how odd sides are halved.
    pub fn round(self, round: Round) -> Self {
        Self { round, ..self }
    }

    /// Refuses what is wrong whatever the image, so that none has to be read first. Running the
    /// options checks them too.
    pub fn check(&self) -> Result<()> {
        require!(self.levels != Some(0), "a chain has at least one level");
        self.pixels.check()
    }
}

/// A job with every default filled in. The back ends need nothing else.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Recipe {
    pub source: ImageInfo,
    pub chain: ChainInfo,
    pub conversion: Conversion,
    pub filter: Filter,
    pub wrap: [Wrap; 2],
}

impl Recipe {
    pub fn new(source: ImageInfo, options: &MipOptions) -> Result<Self> {
        options.check()?;
        let rounding = if options.round == Round::Up { Rounding::Up } else { Rounding::Down };
        let mut pyramid = Pyramid::full(UVec2::new(source.width, source.height), rounding);
        pyramid.levels = pyramid.levels.min(options.levels.unwrap_or(u32::MAX));

        let source = options.pixels.source(source);
        let asked = options.pixels.output_color;
        let (format, color) = match options.pixels.format {
            Some(format) => (format, asked.unwrap_or(source.color_in(format))),
            None => texture_format(&source, asked),
        };

        let weighting = match source.alpha {
            _ if source.format.storage().channels < 4 => Weighting::None,
            Alpha::Weighted => Weighting::MultiplyAndDivide,
            Alpha::Premultiply => Weighting::Multiply,
            Alpha::Premultiplied | Alpha::Independent => Weighting::None,
        };
        let alpha = source.alpha.applied().within(format);
        let conversion = Conversion {
            source: source.format.storage(),
            target: format.storage(),
            source_transfer: source.color.transfer(),
            target_transfer: color.transfer(),
            weighting,
        };
        Ok(Self {
            source,
            chain: ChainInfo { pyramid, format, color, alpha, file: source.file },
            conversion,
            filter: options.filter.unwrap_or(Filter::Box),
            wrap: options.pixels.wrap,
        })
    }

    /// The bytes that go to a GPU and come back.
    pub fn transfer_bytes(&self) -> usize {
        let back = if self.conversion.is_identity() {
            self.chain.lower_bytes()
        } else {
            self.chain.bytes()
        };
        self.source.row_bytes() * self.source.height as usize + back
    }
}

/// The format and colour that engines sample correctly, or else the format for the colour that is
/// `asked` for. Only 8-bit RGBA has an sRGB form in every API, and nothing has one for a gamma.
pub(crate) fn texture_format(image: &ImageInfo, asked: Option<Color>) -> (Format, Color) {
    let (sample, curved) = (image.format.storage().sample, image.color != Color::Linear);
    let color =
        asked.unwrap_or(if curved && sample == Sample::U8 { Color::Srgb } else { Color::Linear });
    let format = match (color, sample, image.file) {
        (Color::Srgb, ..) => Format::Rgba8,
        (Color::Gamma(_), ..) => image.format,
        (_, Sample::U8, Some(channels)) if channels.grey && channels.opaque => Format::R8,
        (_, Sample::U8, _) => image.format,
        (_, Sample::F32, Some(_)) => Format::Rgba16F,
        _ if curved => Format::Rgba16F,
        _ => image.format,
    };
    (format, color)
}
