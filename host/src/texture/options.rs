//! The options for making a mip chain.

use glam::UVec2;
use oxel_shared::bake::arrange::SwizzleSource;
use oxel_shared::mip::{Pyramid, Rounding};

use crate::base::{Result, require};
use crate::ops::compress::{CompressOptions, Quality};
use crate::types::{Alpha, Color, Filter, Format, Layers, PixelOptions, Swizzle, pixel_setters};

/// How an odd side is halved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Round {
    /// To max(1, floor(n / 2)), as graphics APIs do.
    #[default]
    Down,
    /// To ceil(n / 2). KTX2 and DDS cannot hold such a chain.
    Up,
}

/// Which of a normal's components a map holds. Each is stored as 0 to 1, in floats too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Normal {
    /// All three, unless the image or the chain has two channels, or a swizzle makes blue a
    /// constant.
    Xyz,
    /// x and y. Blue is ignored, and z is taken to be positive.
    Xy,
}

/// What a compressed format does with sides that are not multiples of its block size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Fit {
    /// Resizes to the nearest multiples, by the chain's filter. Texture coordinates stay right.
    Resize,
    /// Repeats the last column and row, as they are stored. Texels stay as they are.
    Pad,
    /// Keeps the size. Vulkan and OpenGL take that, and wgpu and Unity do not.
    Keep,
}

/// How to make a mip chain.
///
/// What is not set follows from the image. Linear pixels from memory keep their format, and the
/// rest get the one that engines sample correctly. Normals, [`Filter::Min`], [`Filter::Max`], and a
/// change of format to `R8`, `Rg8`, `Bc4` or `Bc5` make [data](Self::data) the default.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
#[non_exhaustive]
pub struct MipOptions {
    pub(crate) pixels: PixelOptions,
    pub(crate) filter: Filter,
    pub(crate) levels: Option<u32>,
    pub(crate) round: Round,
    pub(crate) layers: Layers,
    pub(crate) swizzle: Option<Swizzle>,
    pub(crate) flips_green: bool,
    pub(crate) flips_y: bool,
    pub(crate) max_size: Option<u32>,
    pub(crate) normal: Option<Normal>,
    pub(crate) bleeds: bool,
    pub(crate) coverage: Option<f32>,
    pub(crate) tints: bool,
    pub(crate) quality: Quality,
    pub(crate) fit: Option<Fit>,
    pub(crate) clamps: bool,
    /// The format that [`Self::remaking`] keeps, unless another is asked for.
    pub(crate) kept_format: Option<Format>,
}

impl Default for MipOptions {
    fn default() -> Self {
        Self {
            pixels: PixelOptions::default(),
            filter: Filter::Box,
            levels: None,
            round: Round::Down,
            layers: Layers::Single,
            swizzle: None,
            flips_green: false,
            flips_y: false,
            max_size: None,
            normal: None,
            bleeds: false,
            coverage: None,
            tints: false,
            quality: Quality::default(),
            fit: None,
            clamps: false,
            kept_format: None,
        }
    }
}

impl MipOptions {
    /// The defaults: every level down to 1×1, by [`Filter::Box`].
    pub fn new() -> Self {
        Self::default()
    }

    /// Five levels by [`Filter::Auto`]: Lanczos3, or the box for colour in floats.
    pub fn pyramid() -> Self {
        Self::new().filter(Filter::Auto).levels(5)
    }

    /// Sets the filter that makes each level from the one above.
    pub fn filter(self, filter: Filter) -> Self {
        Self { filter, ..self }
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

    /// Takes the image as that many layers, [one under the other](crate::Image::stack). None
    /// reaches into the next.
    pub fn layers(self, layers: Layers) -> Self {
        Self { layers, ..self }
    }

    /// Rearranges the image's channels, before anything else.
    pub fn swizzle(self, swizzle: Swizzle) -> Self {
        Self { swizzle: Some(swizzle), ..self }
    }

    /// Inverts green after that, which takes a normal map between OpenGL's convention and
    /// Direct3D's.
    pub fn flip_green(self, flips_green: bool) -> Self {
        Self { flips_green, ..self }
    }

    /// Stores the bottom row first, and changes no channel. KTX2 records that.
    pub fn flip_y(self, flips_y: bool) -> Self {
        Self { flips_y, ..self }
    }

    /// First resizes an image with a longer side than this, by the chain's filter, and keeps its
    /// aspect. For a compressed format, the new sides are multiples of four.
    pub fn max_size(self, side: u32) -> Self {
        Self { max_size: Some(side), ..self }
    }

    /// Filters the image as vectors, and gives each new one a length of 1. Those that cancel out
    /// point up.
    pub fn normal(self, normal: Normal) -> Self {
        Self { normal: Some(normal), ..self }
    }

    /// Gives the transparent texels of every level the colour of visible ones nearby.
    pub fn bleed(self, bleeds: bool) -> Self {
        Self { bleeds, ..self }
    }

    /// Scales the alpha of each lower level, so that as large a share of it is at least `threshold`
    /// as of level 0. It implies [bleeding](Self::bleed).
    pub fn coverage(self, threshold: f32) -> Self {
        Self { coverage: Some(threshold), ..self }
    }

    /// Takes each level halfway to a colour of its own: red, green, blue, yellow, purple, cyan, and
    /// red again.
    pub fn tint_levels(self, tints: bool) -> Self {
        Self { tints, ..self }
    }

    /// Sets how hard a compressed format's encoder tries. Other formats ignore it.
    pub fn quality(self, quality: Quality) -> Self {
        Self { quality, ..self }
    }

    /// Says what a compressed format does with sides that are not multiples of four, which it
    /// otherwise refuses. Other formats ignore it.
    pub fn fit(self, fit: Fit) -> Self {
        Self { fit: Some(fit), ..self }
    }

    /// Lets a compressed format clamp floats to 0..=1. Otherwise
    /// [`Device::mip`](crate::Device::mip) refuses an image with any outside that, and a plan,
    /// which sees no values, refuses any image of floats.
    pub fn clamp(self, clamps: bool) -> Self {
        Self { clamps, ..self }
    }

    /// The format, if it is a compressed one.
    pub(crate) fn compressed_format(&self) -> Option<Format> {
        self.pixels.format.filter(|format| format.is_compressed())
    }

    /// Returns the options for the encoder, if the format is a compressed one.
    pub(crate) fn compression(&self) -> Option<CompressOptions> {
        self.compressed_format().map(|format| CompressOptions {
            format,
            quality: self.quality,
            is_bled: self.bleeds,
            alpha_test: self.coverage,
            clamps: self.clamps,
        })
    }

    /// Refuses what is wrong whatever the image, so that none has to be read first. Running the
    /// options checks them too.
    pub fn check(&self) -> Result<()> {
        require!(self.levels != Some(0), "a chain has at least one level");
        require!(self.max_size != Some(0), "the greatest size is at least 1");
        if let Some((format, side)) = self.compressed_format().zip(self.max_size) {
            let block = format.row().block_size.max_element();
            require!(side >= block, "the greatest size of {format} is at least {block}");
        }
        if let Some(threshold) = self.coverage {
            let is_sound = threshold > 0.0 && threshold <= 1.0;
            require!(is_sound, "a coverage threshold is over 0 and at most 1, not {threshold}");
        }
        let PixelOptions { color, output_color, alpha, format, .. } = self.pixels;
        if self.normal.is_some() {
            let is_linear =
                [color, output_color].iter().flatten().all(|&color| color == Color::Linear);
            let is_straight = !matches!(alpha, Some(Alpha::Premultiply | Alpha::Premultiplied));
            require!(is_linear && is_straight, "normals are linear, and not premultiplied");
            let holds = format.is_none_or(|format| format.storage().channels > 1);
            require!(holds, "normals need two channels or more");
        }
        if self.filter.is_extreme() {
            let is_data = alpha.is_none_or(|alpha| alpha == Alpha::Independent);
            let is_alone = self.normal.is_none()
                && self.max_size.is_none()
                && self.compressed_format().and(self.fit) != Some(Fit::Resize)
                && self.coverage.is_none()
                && !self.bleeds;
            require!(
                is_data && is_alone,
                "min and max take plain data: no normals, cut-outs, weighting or resizing"
            );
        }
        require!(
            !(self.flips_y && self.layers.is_cube()),
            "a cube cannot be flipped: its faces have one orientation"
        );
        self.layers.check()?;
        self.pixels.check_colors()
    }

    /// The swizzle, with green flipped if it is to be.
    pub(crate) fn picks(&self) -> [SwizzleSource; 4] {
        let [red, green, blue, alpha] = self.swizzle.unwrap_or_default().0;
        [red, if self.flips_green { green.inverted() } else { green }, blue, alpha]
    }

    /// The levels, for layers of `size`.
    pub(crate) fn pyramid_of(&self, size: UVec2) -> Pyramid {
        let full = Pyramid::full(
            size,
            if self.round == Round::Up { Rounding::Up } else { Rounding::Down },
        );
        Pyramid {
            levels: full.levels.min(self.levels.unwrap_or(u32::MAX)),
            layers: self.layers.count(),
            ..full
        }
    }
}
