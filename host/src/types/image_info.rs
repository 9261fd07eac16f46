//! The description of an image: its size, format and colour space.

use oxel_shared::mip::MAX_SIDE;
use oxel_shared::storage::Sample;

use crate::base::{Error, Result, require};
use crate::types::color::{Alpha, Color};
use crate::types::format::Format;

/// The default limit on an image's pixels: 32768².
pub const DEFAULT_MAX_PIXELS: u64 = 1 << 30;

/// The hard limit. It is low enough that no byte size overflows, and no count of GPU work items.
const MAX_PIXELS: u64 = 1 << 36;

/// An image's size and format, and the transfer function and alpha mode that apply unless options
/// override them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ImageInfo {
    pub(crate) width: u32,
    pub(crate) height: u32,
    pub(crate) format: Format,
    pub(crate) color: Color,
    pub(crate) alpha: Alpha,
    /// The channels that the source file had, if the image came from a file.
    pub(crate) file: Option<Channels>,
}

/// Which channels a source file had. `grey` means that red, green and blue are equal. `opaque`
/// means that the file had no alpha channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Channels {
    pub grey: bool,
    pub opaque: bool,
    /// Whether the file is a texture, whose bit depth was already chosen for a GPU.
    pub is_texture: bool,
}

impl ImageInfo {
    /// Describes pixels in memory. The colour is sRGB for [`Format::Rgba8`] and linear otherwise,
    /// and the alpha mode is [`Alpha::Weighted`]. Each side must be from 1 to 2³⁰.
    pub fn new(width: u32, height: u32, format: Format) -> Result<Self> {
        format.require_filterable()?;
        require!(width > 0 && height > 0, "an image of {width}x{height} has no pixels");
        require!(
            width.max(height) <= MAX_SIDE && u64::from(width) * u64::from(height) <= MAX_PIXELS,
            "{width}x{height} is over the limits of 2^30 pixels per side and 2^36 in total"
        );
        let color = if format == Format::Rgba8 { Color::Srgb } else { Color::Linear };
        Ok(Self { width, height, format, color, alpha: Alpha::Weighted, file: None })
    }

    /// Returns the width, in pixels.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// Returns the height, in pixels.
    pub fn height(&self) -> u32 {
        self.height
    }

    /// Returns the pixel format.
    pub fn format(&self) -> Format {
        self.format
    }

    /// Returns the transfer function of the colour channels.
    pub fn color(&self) -> Color {
        self.color
    }

    /// Returns the alpha mode.
    pub fn alpha(&self) -> Alpha {
        self.alpha
    }

    /// Returns whether the image has an alpha channel. One that was added when reading a file
    /// without alpha does not count.
    pub fn has_alpha(&self) -> bool {
        self.format.storage().channels == 4 && !self.file.is_some_and(|channels| channels.opaque)
    }

    /// Returns whether the image holds colour. Images with one or two channels, or with independent
    /// alpha, hold data.
    pub(crate) fn is_color(&self) -> bool {
        self.format.storage().channels == 4 && self.alpha != Alpha::Independent
    }

    pub(crate) fn is_grey(&self) -> bool {
        self.format.storage().channels == 1 || self.file.is_some_and(|channels| channels.grey)
    }

    /// Returns this description with another size, or an error if that size is invalid.
    pub(crate) fn resized(self, width: u32, height: u32) -> Result<Self> {
        Self::new(width, height, self.format).map(|_| Self { width, height, ..self })
    }

    /// Returns the default transfer function for this image after conversion to `format`.
    pub(crate) fn color_in(&self, format: Format) -> Color {
        if format == self.format || format.row().has_srgb { self.color } else { Color::Linear }
    }

    pub(crate) fn row_bytes(&self) -> usize {
        self.width as usize * self.format.bytes_per_pixel()
    }

    /// Returns the size in bytes with tightly packed rows.
    pub(crate) fn bytes(&self) -> u64 {
        self.row_bytes() as u64 * u64::from(self.height)
    }

    /// Checks that `given` has this size and format, and that the format is a plain, filterable
    /// one.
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
        require!(
            pitch >= row,
            "rows of {row} bytes cannot be {pitch} bytes apart: use a larger pitch"
        );
        let span =
            pitch.checked_mul(self.height as usize - 1).and_then(|gaps| gaps.checked_add(row));
        span.ok_or_else(|| Error::Invalid(format!("rows {pitch} bytes apart do not fit in memory")))
    }
}

/// Chooses a format and transfer function for `image` that engines sample correctly. If a transfer
/// function is `requested`, chooses the format for that one. Only 8-bit RGBA has an sRGB variant in
/// every API, and no format has a variant for a gamma curve.
pub fn texture_format(image: &ImageInfo, requested: Option<Color>) -> (Format, Color) {
    let sample = image.format.storage().sample;
    let is_nonlinear = image.color != Color::Linear;
    let color = requested.unwrap_or(if is_nonlinear && sample == Sample::U8 {
        Color::Srgb
    } else {
        Color::Linear
    });
    let format = match (color, sample, image.file) {
        (Color::Srgb, ..) => Format::Rgba8,
        (Color::Gamma(_), ..) => image.format,
        (_, _, Some(channels)) if channels.is_texture && !is_nonlinear => image.format,
        (_, Sample::U8, Some(channels)) if channels.grey && channels.opaque => Format::R8,
        (_, Sample::U8, _) => image.format,
        // One or two channels are heights, depths or distances, which need their precision.
        (_, Sample::F32, Some(_)) if image.format.has_alpha() => Format::Rgba16F,
        _ if is_nonlinear => Format::Rgba16F,
        _ => image.format,
    };
    (format, color)
}
