//! The making of a chain's levels, with every default filled in.

use oxel_shared::codec::{Conversion, Weighting};
use oxel_shared::storage::Sample;

use crate::options::PixelOptions;
use crate::{Alpha, ChainInfo, Color, Filter, Format, ImageInfo, Wrap};

/// The back ends need nothing else.
#[derive(Clone, Copy, Debug)]
pub struct Recipe {
    pub source: ImageInfo,
    pub chain: ChainInfo,
    pub conversion: Conversion,
    pub filter: Filter,
    pub wrap: [Wrap; 2],
    /// Whether both ends are 8-bit normals, and the filter is the box.
    pub is_normals: bool,
}

impl Recipe {
    pub fn new(
        source: ImageInfo,
        chain: ChainInfo,
        filter: Filter,
        wrap: [Wrap; 2],
        is_normals: bool,
    ) -> Self {
        let weighting = match source.alpha {
            _ if source.format.storage().channels < 4 => Weighting::None,
            Alpha::Weighted => Weighting::MultiplyAndDivide,
            Alpha::Premultiply => Weighting::Multiply,
            Alpha::Premultiplied | Alpha::Independent => Weighting::None,
        };
        let conversion = Conversion {
            source: source.format.storage(),
            target: chain.format.storage(),
            source_transfer: source.color.transfer(),
            target_transfer: chain.color.transfer(),
            weighting,
        };
        Self { source, chain, conversion, filter, wrap, is_normals }
    }

    /// Whether its lower levels come from the resampler.
    pub fn is_filtered(&self) -> bool {
        self.filter != Filter::Box && !self.filter.is_extreme()
    }
}

/// The format and colour of `image`'s chain.
pub fn format_of(image: &ImageInfo, pixels: &PixelOptions, filter: Filter) -> (Format, Color) {
    match (pixels.format, texture_format(image, pixels.output_color)) {
        (Some(format), _) => (format, pixels.output_color.unwrap_or(image.color_in(format))),
        // Rounding would take a bound to the wrong side.
        (None, (Format::Rgba16F, color)) if filter.is_extreme() => (image.format, color),
        (None, default) => default,
    }
}

/// The format and colour that engines sample correctly, or else the format for the colour that is
/// `asked` for. Only 8-bit RGBA has an sRGB form in every API, and nothing has one for a gamma.
pub fn texture_format(image: &ImageInfo, asked: Option<Color>) -> (Format, Color) {
    let (sample, curved) = (image.format.storage().sample, image.color != Color::Linear);
    let color =
        asked.unwrap_or(if curved && sample == Sample::U8 { Color::Srgb } else { Color::Linear });
    let format = match (color, sample, image.file) {
        (Color::Srgb, ..) => Format::Rgba8,
        (Color::Gamma(_), ..) => image.format,
        (_, _, Some(channels)) if channels.is_texture && !curved => image.format,
        (_, Sample::U8, Some(channels)) if channels.grey && channels.opaque => Format::R8,
        (_, Sample::U8, _) => image.format,
        // One or two channels are heights, depths or distances, which need their precision.
        (_, Sample::F32, Some(_)) if image.format.has_alpha() => Format::Rgba16F,
        _ if curved => Format::Rgba16F,
        _ => image.format,
    };
    (format, color)
}
