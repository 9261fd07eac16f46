//! The options for making an environment map, and their defaults.

use oxel_shared::env::sphere::SphereGrid;
use oxel_shared::storage::Sample;

use crate::base::error::require_pixel_limit;
use crate::base::{Error, Result, require};
use crate::ops::compress::{CompressOptions, Quality, default_rdo, require_rdo_strength};
use crate::types::{
    ChainInfo, Color, DEFAULT_MAX_PIXELS, EnvLayout, Format, Image, ImageInfo, Layers,
    PixelOptions, Prefilter,
};

/// The side of the last level of a GGX or Charlie cube, as in the glTF sample viewer.
const ROUGHEST_SIDE: u32 = 16;
/// The most pixels in an input or in level 0. The kernels count texels in 32 bits.
const MAX_PIXELS: u64 = (1 << 31) - 1;

/// Options for [`Device::env`](crate::Device::env).
///
/// By default the result is a cube for a skybox: it has all the detail of the input and every mip
/// level. Alpha is ignored, and the result is opaque.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct EnvOptions {
    pub(crate) pixels: PixelOptions,
    pub(crate) size: Option<u32>,
    pub(crate) prefilter: Prefilter,
    pub(crate) levels: Option<u32>,
    pub(crate) quality: Quality,
    pub(crate) rdo: Option<f32>,
    pub(crate) clamps: bool,
    pub(crate) degrees: f32,
    pub(crate) is_panorama: bool,
    pub(crate) max_pixels: u64,
}

impl Default for EnvOptions {
    fn default() -> Self {
        Self {
            pixels: PixelOptions::default(),
            size: None,
            prefilter: Prefilter::None,
            levels: None,
            quality: Quality::default(),
            rdo: None,
            clamps: false,
            degrees: 0.0,
            is_panorama: false,
            max_pixels: DEFAULT_MAX_PIXELS,
        }
    }
}

impl EnvOptions {
    /// Returns the default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the side of a face, or the width of a [panorama](Self::panorama).
    ///
    /// The default side is 256 for GGX and Charlie, and 32 for Lambert. With no prefilter it is the
    /// input's side, or the power of two nearest to a quarter of the input panorama's width.
    pub fn size(self, size: u32) -> Self {
        Self { size: Some(size), ..self }
    }

    /// Sets the lobe that the levels are convolved with.
    pub fn prefilter(self, prefilter: Prefilter) -> Self {
        Self { prefilter, ..self }
    }

    /// Sets the maximum number of levels, including level 0.
    ///
    /// By default GGX and Charlie stop at 16×16, Lambert has one level, and a cube with no
    /// prefilter has every level.
    pub fn levels(self, levels: u32) -> Self {
        Self { levels: Some(levels), ..self }
    }

    /// Sets the output format. It holds sRGB if it has an sRGB form, and linear values otherwise.
    ///
    /// The default is `Rgba16F`, or `Rgba8` for an 8-bit input with no prefilter.
    pub fn format(mut self, format: Format) -> Self {
        self.pixels.format = Some(format);
        self
    }

    /// Sets how hard the encoder of a compressed format searches. Other formats ignore this.
    pub fn quality(self, quality: Quality) -> Self {
        Self { quality, ..self }
    }

    /// Sets the strength of rate-distortion optimisation. See
    /// [`MipOptions::rdo`](crate::MipOptions::rdo).
    pub fn rdo(self, strength: f32) -> Self {
        Self { rdo: Some(strength), ..self }
    }

    /// Allows floats to be clamped to 0..=1 for a compressed format. Otherwise `Device::env`
    /// rejects an input with a colour outside that range, and a plan, which cannot see the values,
    /// rejects any floats.
    ///
    /// BC6H always clamps to its own range. If the input has a negative value, `batch::EnvTask`
    /// chooses [`Format::Bc6hSigned`] instead, unless this option is on.
    pub fn clamp(self, clamps: bool) -> Self {
        Self { clamps, ..self }
    }

    /// Turns the environment about +Y, anticlockwise when seen from above. At 90°, what was at +X
    /// moves to −Z.
    pub fn rotate(self, degrees: f32) -> Self {
        Self { degrees, ..self }
    }

    /// Makes an equirectangular panorama of one level, and not a cube.
    pub fn panorama(self, is_panorama: bool) -> Self {
        Self { is_panorama, ..self }
    }

    /// Sets the transfer function of the input.
    pub fn color(mut self, color: Color) -> Self {
        self.pixels.color = Some(color.simplified());
        self
    }

    /// Rejects an output whose level 0 has more than `max_pixels`, counting all faces.
    pub fn max_pixels(self, max_pixels: u64) -> Self {
        Self { max_pixels, ..self }
    }

    /// Rejects options that are invalid for every input, so that you can find mistakes before
    /// reading one. Operations that take the options also run this check.
    pub fn check(&self) -> Result<()> {
        let Self { prefilter, degrees, .. } = *self;
        require!(degrees.is_finite(), "the rotation must be a finite angle, not {degrees}");
        require!(
            self.levels != Some(0),
            "the number of levels is 0: a chain needs at least one level"
        );
        require!(
            !self.is_panorama || self.levels.is_none_or(|levels| levels == 1),
            "a panorama has only one level: make a cube for more"
        );
        require!(
            !self.has_roughness()
                || !self.is_panorama && self.levels != Some(1) && self.size != Some(1),
            "{prefilter} stores a roughness in each level, so it needs a cube of at least two levels"
        );
        if let Some(size) = self.size {
            let smallest = if self.is_panorama { 2 } else { 1 };
            require!(size >= smallest, "the size must be at least {smallest}, not {size}");
            self.check_size(size, if self.is_panorama { size / 2 } else { size }, self.layers())?;
        }
        self.rdo.map_or(Ok(()), require_rdo_strength)?;
        self.pixels.check_colors()
    }

    /// Returns whether the strength of RDO is not the one that the format has anyway.
    #[cfg(feature = "batch")]
    pub(crate) fn has_own_rdo(&self) -> bool {
        self.rdo.is_some_and(|strength| strength != self.pixels.format.map_or(0.0, default_rdo))
    }

    /// Returns the options for compressing radiance, which a filter may take out of any range.
    pub(crate) fn compression(&self, format: Format) -> CompressOptions {
        let strength = self.rdo.unwrap_or(default_rdo(format));
        CompressOptions::new(format).quality(self.quality).rdo(strength).clamp(true)
    }

    /// Returns the format, if it refuses floats like those of `image` outside 0 to 1.
    pub(super) fn limiting_format(&self, image: ImageInfo) -> Option<Format> {
        self.pixels.format.filter(|&format| {
            let checks_range = CompressOptions::new(format).clamp(self.clamps).checks_range();
            image.format.is_float() && format.is_compressed() && checks_range
        })
    }

    /// Refuses an `image` with a colour that the format cannot hold, unless clamping is on.
    pub(crate) fn require_range(&self, image: &Image) -> Result<()> {
        let is_outside = |value: f32| !(0.0..=1.0).contains(&value);
        let is_hdr = || image.any_texel(|texel| texel.rgb.to_array().into_iter().any(is_outside));
        match self.limiting_format(image.info()) {
            Some(format) if is_hdr() => Err(Error::OutOfRange(format)),
            _ => Ok(()),
        }
    }

    /// Checks a level 0 that has layers of `width` by `height`.
    pub(super) fn check_size(&self, width: u32, height: u32, layers: Layers) -> Result<()> {
        let rows = height.saturating_mul(layers.count());
        require_pixel_limit(width, rows, self.max_pixels.min(MAX_PIXELS))?;
        if let Some(format) = self.pixels.format {
            let [across, down] = format.block_size();
            require!(
                width.is_multiple_of(across) && height.is_multiple_of(down),
                "{width}x{height} is not a whole number of {format}'s {across}x{down} blocks: \
                 choose another size"
            );
        }
        Ok(())
    }

    /// Returns the format and layout of the chain that these options make from `image`, which is a
    /// panorama or six faces stacked vertically.
    pub fn chain_info(&self, image: ImageInfo) -> Result<ChainInfo> {
        self.check()?;
        let size = self.size.unwrap_or(self.default_size(input_grid(&image)?));
        let height = if self.is_panorama { size / 2 } else { size };
        self.check_size(size, height, self.layers())?;
        let levels = self.levels.unwrap_or(match self.prefilter {
            Prefilter::None if !self.is_panorama => u32::MAX,
            Prefilter::None | Prefilter::Lambert => 1,
            Prefilter::Ggx | Prefilter::Charlie => (size / ROUGHEST_SIDE).max(2).ilog2() + 1,
        });
        let format = self.pixels.format.unwrap_or(self.default_format(image));
        let color = if format.row().has_srgb { Color::Srgb } else { Color::Linear };
        let chain = super::output::opaque_chain([size, height], self.layers(), levels, format);
        Ok(ChainInfo { color, prefilter: self.prefilter, ..chain })
    }

    pub(crate) fn default_format(&self, image: ImageInfo) -> Format {
        let is_8_bit = image.format.storage().sample == Sample::U8;
        if is_8_bit && self.prefilter == Prefilter::None { Format::Rgba8 } else { Format::Rgba16F }
    }

    fn default_size(&self, input: SphereGrid) -> u32 {
        let compressed = self.pixels.format.filter(|format| format.is_compressed());
        let step = |aspect| compressed.map_or(1, |format| format.width_step(aspect));
        let side = match self.prefilter {
            Prefilter::Ggx | Prefilter::Charlie => 256,
            Prefilter::Lambert => 32,
            Prefilter::None if input.is_cube() => input.width,
            Prefilter::None if self.is_panorama => return input.width.next_multiple_of(step(2)),
            // This is the power of two nearest to a quarter of the width.
            Prefilter::None => 1 << (input.width / 3).max(1).ilog2(),
        };
        side.next_multiple_of(step(1)) * if self.is_panorama { 4 } else { 1 }
    }

    fn layers(&self) -> Layers {
        if self.is_panorama { Layers::Single } else { Layers::Cube }
    }

    fn has_roughness(&self) -> bool {
        matches!(self.prefilter, Prefilter::Ggx | Prefilter::Charlie)
    }

    /// Returns the rotation as a fraction of a turn, from 0 to 1.
    pub(super) fn turns(&self) -> f64 {
        f64::from(self.degrees).rem_euclid(360.0) / 360.0
    }
}

/// Returns the grid of a panorama, or of six faces that are stacked vertically.
pub fn input_grid(image: &ImageInfo) -> Result<SphereGrid> {
    image.format.require_filterable()?;
    let layout = EnvLayout::of(image)?;
    require_pixel_limit(image.width, image.height, MAX_PIXELS)?;
    Ok(match layout {
        EnvLayout::Panorama => SphereGrid::panorama(image.width, image.height),
        EnvLayout::Faces => SphereGrid::cube(image.width),
    })
}
