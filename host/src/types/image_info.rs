//! The description of an image: its size, format and colour space.

use oxel_shared::mip::MAX_SIDE;
use oxel_shared::storage::Sample;

use crate::base::{Error, Result, require};
use crate::types::color::{Alpha, Color};
use crate::types::format::Format;

/// The default limit on an image's pixels: 32768².
pub const DEFAULT_MAX_PIXELS: u64 = 1 << 30;

/// Little enough that no size in bytes overflows, nor any count of pieces of work on a GPU.
const MAX_PIXELS: u64 = 1 << 36;

/// An image's size and format, and how its pixels are taken unless options say otherwise.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ImageInfo {
    pub(crate) width: u32,
    pub(crate) height: u32,
    pub(crate) format: Format,
    pub(crate) color: Color,
    pub(crate) alpha: Alpha,
    /// The channels that it had in its file, if it comes from one.
    pub(crate) file: Option<Channels>,
}

/// Grey has red, green and blue alike. Opaque has no alpha of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Channels {
    pub grey: bool,
    pub opaque: bool,
    /// Whether the file is a texture, whose depth was chosen for a GPU already.
    pub is_texture: bool,
}

impl ImageInfo {
    /// Describes pixels in memory: sRGB if they are [`Format::Rgba8`], otherwise linear, and with
    /// [`Alpha::Weighted`]. A side is 1 to 2³⁰.
    pub fn new(width: u32, height: u32, format: Format) -> Result<Self> {
        format.require_filterable()?;
        require!(width > 0 && height > 0, "an image of {width}x{height} has no pixels");
        require!(
            width.max(height) <= MAX_SIDE && u64::from(width) * u64::from(height) <= MAX_PIXELS,
            "{width}x{height} is over the limits of 2^30 pixels a side and 2^36 in all"
        );
        let color = if format == Format::Rgba8 { Color::Srgb } else { Color::Linear };
        Ok(Self { width, height, format, color, alpha: Alpha::Weighted, file: None })
    }

    /// The width, in pixels.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// The height, in pixels.
    pub fn height(&self) -> u32 {
        self.height
    }

    /// How the pixels are stored.
    pub fn format(&self) -> Format {
        self.format
    }

    /// What their colour stands for.
    pub fn color(&self) -> Color {
        self.color
    }

    /// What their alpha means.
    pub fn alpha(&self) -> Alpha {
        self.alpha
    }

    /// Whether there is an alpha channel, other than one that was added to a file with none.
    pub fn has_alpha(&self) -> bool {
        self.format.storage().channels == 4 && !self.file.is_some_and(|channels| channels.opaque)
    }

    /// Whether its values are light. One or two channels, or independent alpha, are data.
    pub(crate) fn is_color(&self) -> bool {
        self.format.storage().channels == 4 && self.alpha != Alpha::Independent
    }

    pub(crate) fn is_grey(&self) -> bool {
        self.format.storage().channels == 1 || self.file.is_some_and(|channels| channels.grey)
    }

    /// The same at another size, if that is allowed.
    pub(crate) fn resized(self, width: u32, height: u32) -> Result<Self> {
        Self::new(width, height, self.format).map(|_| Self { width, height, ..self })
    }

    /// The colour that it has in another format, unless one is asked for.
    pub(crate) fn color_in(&self, format: Format) -> Color {
        if format == self.format || format.row().has_srgb { self.color } else { Color::Linear }
    }

    pub(crate) fn row_bytes(&self) -> usize {
        self.width as usize * self.format.bytes_per_pixel()
    }

    /// The bytes of its rows, with no gaps.
    pub(crate) fn bytes(&self) -> u64 {
        self.row_bytes() as u64 * u64::from(self.height)
    }

    /// Refuses `given` unless it has this size and format, and that format is one of plain pixels.
    pub(crate) fn require_shape(&self, given: &Self) -> Result<()> {
        given.format.require_filterable()?;
        let shape = |info: &Self| (info.width, info.height, info.format);
        let text = |info: &Self| format!("{}x{} {}", info.width, info.height, info.format);
        require!(
            shape(self) == shape(given),
            "expected an image of {}, not {}",
            text(self),
            text(given)
        );
        Ok(())
    }

    /// Checks that rows `pitch` bytes apart do not overlap, and returns the bytes that they span.
    pub(crate) fn span(&self, pitch: usize) -> Result<usize> {
        self.format.require_filterable()?;
        let row = self.row_bytes();
        require!(pitch >= row, "rows of {row} bytes cannot be {pitch} bytes apart");
        let span =
            pitch.checked_mul(self.height as usize - 1).and_then(|gaps| gaps.checked_add(row));
        span.ok_or_else(|| Error::Invalid(format!("rows {pitch} bytes apart do not fit in memory")))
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
