//! Mip chains: the options, and what they come to for a given image.

pub(crate) mod cpu;
pub(crate) mod cuda;

use glam::UVec2;
use oxel_shared::codec::{Conversion, Transfer, Weighting};
use oxel_shared::mip::{Pyramid, Rounding};
use oxel_shared::storage::Sample;

use crate::error::require;
use crate::{Alpha, ChainInfo, Color, Format, ImageInfo, Result};

/// How an odd side is halved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Round {
    /// To max(1, floor(n / 2)), as graphics APIs do.
    #[default]
    Down,
    /// To ceil(n / 2). KTX2 and DDS cannot hold such a chain.
    Up,
}

/// How to make a mip chain. What is not set follows from the image.
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct MipOptions {
    color: Option<Color>,
    alpha: Option<Alpha>,
    format: Option<Format>,
    levels: Option<u32>,
    round: Round,
}

impl MipOptions {
    /// The defaults: every level down to 1×1.
    pub fn new() -> Self {
        Self::default()
    }

    /// Says what the image's colour values stand for.
    pub fn color(self, color: Color) -> Self {
        Self { color: Some(color), ..self }
    }

    /// Says what the image's alpha means.
    pub fn alpha(self, alpha: Alpha) -> Self {
        Self { alpha: Some(alpha), ..self }
    }

    /// Takes the image as four channels of data: [`Color::Linear`] and [`Alpha::Independent`].
    pub fn data(self) -> Self {
        self.color(Color::Linear).alpha(Alpha::Independent)
    }

    /// Sets the chain's format.
    ///
    /// By default pixels from memory keep theirs, and a file gets the one that engines sample
    /// correctly. sRGB stays sRGB in [`Format::Rgba8`] and in the image's own format, and becomes
    /// linear in any other.
    pub fn format(self, format: Format) -> Self {
        Self { format: Some(format), ..self }
    }

    /// Stops after at most this many levels, level 0 included.
    pub fn levels(self, levels: u32) -> Self {
        Self { levels: Some(levels), ..self }
    }

    /// Sets how odd sides are halved.
    pub fn round(self, round: Round) -> Self {
        Self { round, ..self }
    }
}

/// A job with every default filled in. The back ends need nothing else.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Recipe {
    pub source: ImageInfo,
    pub chain: ChainInfo,
    pub conversion: Conversion,
}

impl Recipe {
    pub fn new(source: ImageInfo, options: &MipOptions) -> Result<Self> {
        require!(options.levels != Some(0), "a chain has at least one level");
        let rounding = if options.round == Round::Up { Rounding::Up } else { Rounding::Down };
        let mut pyramid = Pyramid::full(UVec2::new(source.width, source.height), rounding);
        pyramid.levels = pyramid.levels.min(options.levels.unwrap_or(u32::MAX));

        let source_color = options.color.unwrap_or(source.color);
        let format = options.format.unwrap_or_else(|| texture_format(&source, source_color));
        let keeps_color = format == Format::Rgba8 || format == source.format;
        let color = if keeps_color { source_color } else { Color::Linear };

        let source_alpha = options.alpha.unwrap_or(source.alpha);
        let weighting = match source_alpha {
            _ if source.format.storage().channels < 4 => Weighting::None,
            Alpha::Weighted => Weighting::MultiplyAndDivide,
            Alpha::Premultiply => Weighting::Multiply,
            Alpha::Premultiplied | Alpha::Independent => Weighting::None,
        };
        let alpha = match source_alpha {
            _ if format.storage().channels < 4 => Alpha::Independent,
            Alpha::Premultiply => Alpha::Premultiplied,
            other => other,
        };

        let transfer = |color| if color == Color::Srgb { Transfer::Srgb } else { Transfer::Linear };
        let conversion = Conversion {
            source: source.format.storage(),
            target: format.storage(),
            source_transfer: transfer(source_color),
            target_transfer: transfer(color),
            weighting,
        };
        Ok(Self {
            source,
            chain: ChainInfo { pyramid, format, color, alpha, file: source.file },
            conversion,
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

/// The format that engines sample correctly. Only 8-bit RGBA has an sRGB form in every API.
fn texture_format(image: &ImageInfo, color: Color) -> Format {
    match (image.format.storage().sample, color, image.file) {
        (Sample::U8, Color::Srgb, _) => Format::Rgba8,
        (_, Color::Srgb, _) | (Sample::F32, _, Some(_)) => Format::Rgba16F,
        (Sample::U8, _, Some(channels)) if channels.grey && channels.opaque => Format::R8,
        _ => image.format,
    }
}
