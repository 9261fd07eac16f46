//! The options for making a mip chain.

use glam::UVec2;
use oxel_shared::bake::arrange::SwizzleSource;
use oxel_shared::mip::{Pyramid, Rounding};

use crate::base::{Result, require};
use crate::ops::compress::{CompressOptions, Quality, default_rdo, require_rdo_strength};
use crate::ops::material::roughness::NormalMap;
use crate::types::{
    Alpha, Channel, Color, Filter, Format, Image, Layers, PixelOptions, Swizzle, pixel_setters,
};

/// How to round when halving an odd width or height.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Round {
    /// Halves n to max(1, floor(n / 2)), as graphics APIs do.
    #[default]
    Down,
    /// Halves n to ceil(n / 2). KTX2 and DDS cannot store such a chain.
    Up,
}

/// The components that a normal map stores. Each is mapped to the range 0 to 1, even in float
/// formats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Normal {
    /// x, y and z. This acts as `Xy` if the image or the chain has only two channels, or if a
    /// swizzle makes blue a constant.
    Xyz,
    /// x and y only. Blue is ignored, and z is assumed to be positive.
    Xy,
}

/// What to do when the width or height is not a multiple of a compressed format's block size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Fit {
    /// Resizes to the nearest multiples with the chain's filter. Texture coordinates stay valid.
    Resize,
    /// Pads by repeating the last stored column and row. The existing texels do not change.
    Pad,
    /// Keeps the size. Vulkan, Metal and OpenGL accept such textures, but WebGPU and wgpu reject
    /// them. So does Unity in the BC formats, and glTF in UASTC and ETC1S.
    Keep,
}

/// Options for making a mip chain.
///
/// Options that are not set are derived from the image. Linear pixels supplied from memory keep
/// their format, and other images get a format that engines sample correctly. The channels are
/// treated as [data](Self::data) by default for normal maps, for [roughness](Self::roughness_from),
/// for [`Filter::Min`] and [`Filter::Max`], and when the format changes to `R8`, `Rg8`, `Bc4`,
/// `Bc5`, `EacR` or `EacRg`.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
#[non_exhaustive]
pub struct MipOptions {
    pub(crate) pixels: PixelOptions,
    pub(crate) filter: Option<Filter>,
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
    pub(crate) rdo: Option<f32>,
    pub(crate) fit: Option<Fit>,
    pub(crate) clamps: bool,
    /// It is `None` if it would change nothing.
    pub(crate) output_swizzle: Option<Swizzle>,
    pub(crate) roughness_from: Option<NormalMap>,
    pub(crate) roughness_channel: Option<Channel>,
    /// Whether [`Self::adapted_to`] found a roughness map to be grey, though its file has colour.
    pub(crate) has_grey_pixels: bool,
    /// The source texture's format, if [`Self::remaking`] keeps it. An explicit format overrides
    /// it.
    pub(crate) kept_format: Option<Format>,
}

impl Default for MipOptions {
    fn default() -> Self {
        Self {
            pixels: PixelOptions::default(),
            filter: None,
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
            rdo: None,
            fit: None,
            clamps: false,
            output_swizzle: None,
            roughness_from: None,
            roughness_channel: None,
            has_grey_pixels: false,
            kept_format: None,
        }
    }
}

impl MipOptions {
    /// Returns the default options: every level down to 1×1, filtered with [`Filter::Box`], or
    /// with [`Filter::Triangle`] if the [layers](Self::layers) are the faces of a cube.
    pub fn new() -> Self {
        Self::default()
    }

    /// Returns the options for an image pyramid: five levels filtered with [`Filter::Auto`], which
    /// here means Lanczos3, or the box filter for floating-point colour.
    pub fn pyramid() -> Self {
        Self::new().filter(Filter::Auto).levels(5)
    }

    /// Sets the filter that makes each level from the one above.
    pub fn filter(self, filter: Filter) -> Self {
        Self { filter: Some(filter), ..self }
    }

    pixel_setters!();

    /// Sets the maximum number of levels, including level 0.
    pub fn levels(self, levels: u32) -> Self {
        Self { levels: Some(levels), ..self }
    }

    /// Sets how to round when halving an odd width or height.
    pub fn round(self, round: Round) -> Self {
        Self { round, ..self }
    }

    /// Treats the image as layers that are [stacked vertically](crate::Image::stack). The layers of
    /// an array are filtered separately. A cube is filtered across the edges of its faces, in place
    /// of any wrap mode, unless the filter is one that never passes an edge: `Box`, `Nearest`, `Min`
    /// or `Max`.
    pub fn layers(self, layers: Layers) -> Self {
        Self { layers, ..self }
    }

    /// Rearranges the image's channels before any other step.
    pub fn swizzle(self, swizzle: Swizzle) -> Self {
        Self { swizzle: Some(swizzle), ..self }
    }

    /// Rearranges the channels of the filtered levels, just before they are stored or compressed.
    /// For example, `1g1r` gives a [normal map](Self::normal) the DXT5nm layout. It replaces the
    /// layout that ASTC would give a normal map, and the chain does not record it.
    pub fn output_swizzle(self, swizzle: Swizzle) -> Self {
        Self { output_swizzle: (swizzle != Swizzle::default()).then_some(swizzle), ..self }
    }

    /// Treats the image as perceptual roughness, and raises each texel's value by the variance of
    /// the normals under it in `normal_map`. Highlights then widen with distance, and do not
    /// sparkle.
    ///
    /// The normal map may have any size, and either convention for green. If its blue is all zero,
    /// z is reconstructed. The image must have one layer.
    pub fn roughness_from(self, normal_map: &Image) -> Self {
        Self { roughness_from: Some(NormalMap::new(normal_map)), ..self }
    }

    /// Sets the channel that [`Self::roughness_from`] changes. An inverted channel holds
    /// smoothness. The default is green, or red if the format has one channel. In a grey image,
    /// red, green and blue change together.
    pub fn roughness_channel(self, channel: Channel) -> Self {
        Self { roughness_channel: Some(channel), ..self }
    }

    /// Inverts green after the swizzle. This converts a normal map between the OpenGL and Direct3D
    /// conventions.
    pub fn flip_green(self, flips_green: bool) -> Self {
        Self { flips_green, ..self }
    }

    /// Stores the bottom row first, without changing any channel. KTX2 files record the row order.
    pub fn flip_y(self, flips_y: bool) -> Self {
        Self { flips_y, ..self }
    }

    /// Shrinks the image first if its width or height exceeds `side`, using the chain's filter and
    /// keeping the aspect ratio. For a compressed format, the new size is in whole blocks, except
    /// in ASTC, ETC2 and EAC with [`Fit::Keep`].
    pub fn max_size(self, side: u32) -> Self {
        Self { max_size: Some(side), ..self }
    }

    /// Filters the image as a normal map, and renormalises each filtered vector. Vectors that
    /// cancel out are replaced by one that points up, along +z.
    ///
    /// An ASTC format keeps only x and y, which a sampler reads with the chain's
    /// [swizzle](crate::ChainInfo::swizzle). UASTC and ETC1S keep x, y and z, as glTF requires.
    pub fn normal(self, normal: Normal) -> Self {
        Self { normal: Some(normal), ..self }
    }

    /// Fills the transparent texels of every level with the colour of nearby visible texels.
    pub fn bleed(self, bleeds: bool) -> Self {
        Self { bleeds, ..self }
    }

    /// Preserves alpha-test coverage. The alpha of each lower level is scaled so that the same
    /// fraction of texels is at least `threshold` as in level 0. This implies
    /// [bleeding](Self::bleed).
    pub fn coverage(self, threshold: f32) -> Self {
        Self { coverage: Some(threshold), ..self }
    }

    /// Blends each level 50% with a colour of its own. The colours cycle through red, green, blue,
    /// yellow, purple and cyan.
    pub fn tint_levels(self, tints: bool) -> Self {
        Self { tints, ..self }
    }

    /// Sets how hard the encoder of a compressed format searches. Other formats ignore this.
    pub fn quality(self, quality: Quality) -> Self {
        Self { quality, ..self }
    }

    /// Sets the strength of rate-distortion optimisation, which gives up a little quality for
    /// blocks that Zstandard, Deflate and LZ4 compress better. 0, the default, is off.
    /// [`DEFAULT_RDO`](crate::DEFAULT_RDO) suits most textures, and useful values are from about
    /// 0.25 to 10. Formats that do not [support it](Format::supports_rdo) ignore this.
    ///
    /// The chain's own size does not change, so save it with
    /// [Zstandard](crate::SaveOptions::zstd) or put it in a compressed archive.
    ///
    /// In ETC1S the strength chooses the file's size. There the default is `DEFAULT_RDO`, 0 gives
    /// the largest and best file, and 4 a very small one.
    pub fn rdo(self, strength: f32) -> Self {
        Self { rdo: Some(strength), ..self }
    }

    /// Sets what to do when the format is compressed and the width or height is not a multiple of
    /// its block size. By default that is an error. Other formats ignore this. A cube's faces stay
    /// square, so their side becomes a multiple of both of a block's sides.
    pub fn fit(self, fit: Fit) -> Self {
        Self { fit: Some(fit), ..self }
    }

    /// Allows float values to be clamped to 0..=1 for a compressed format. Without this,
    /// [`Device::mip`](crate::Device::mip) rejects an image with values outside that range. A GPU
    /// plan never sees the values, so it rejects every float image.
    ///
    /// BC6H always clamps to its own range. There, this stops [`Self::adapted_to`] from choosing
    /// the signed format.
    pub fn clamp(self, clamps: bool) -> Self {
        Self { clamps, ..self }
    }

    /// Returns the requested format, if it is a compressed one.
    pub(crate) fn compressed_format(&self) -> Option<Format> {
        self.pixels.format.filter(|format| format.is_compressed())
    }

    /// Returns the format and the size that level 0 is rounded to multiples of, if it is rounded.
    pub(crate) fn size_step(&self) -> Option<(Format, UVec2)> {
        let is_kept = |format: &Format| format.is_mobile() && self.fit == Some(Fit::Keep);
        let format = self.compressed_format().filter(|format| !is_kept(format))?;
        let square = UVec2::splat(format.width_step(1));
        Some((format, if self.layers.is_cube() { square } else { format.row().block_size }))
    }

    /// Returns the options for the encoder, if the format is a compressed one.
    pub(crate) fn compression(&self) -> Option<CompressOptions> {
        let keeps_alpha = self.output_swizzle.is_none_or(Swizzle::keeps_alpha);
        self.compressed_format().map(|format| CompressOptions {
            format,
            quality: self.quality,
            is_bled: self.bleeds && keeps_alpha,
            alpha_test: self.coverage.filter(|_| keeps_alpha),
            clamps: self.clamps,
            is_normal: self.normal.is_some() && self.output_swizzle.is_none(),
            rdo: self.rdo.unwrap_or(default_rdo(format)),
        })
    }

    /// Rejects options that are invalid for every image, so that you can find mistakes before
    /// reading one. Operations that take the options also run this check.
    pub fn check(&self) -> Result<()> {
        require!(
            self.levels != Some(0),
            "the number of levels is 0: a chain needs at least one level"
        );
        require!(self.max_size != Some(0), "the maximum size must be at least 1, not 0");
        if let Some(((format, step), side)) = self.size_step().zip(self.max_size) {
            let smallest = step.max_element();
            require!(
                side >= smallest,
                "the maximum size for {format} must be at least {smallest}, not {side}"
            );
        }
        if let Some(threshold) = self.coverage {
            let is_valid = threshold > 0.0 && threshold <= 1.0;
            require!(
                is_valid,
                "a coverage threshold must be above 0 and at most 1, not {threshold}"
            );
        }
        let PixelOptions { color, output_color, alpha, format, .. } = self.pixels;
        if self.normal.is_some() {
            let is_linear =
                [color, output_color].iter().flatten().all(|&color| color == Color::Linear);
            let is_straight = !matches!(alpha, Some(Alpha::Premultiply | Alpha::Premultiplied));
            require!(
                is_linear && is_straight,
                "normals are linear and not premultiplied: remove the colour or alpha option"
            );
            let has_two_channels = format.is_none_or(|format| format.storage().channels > 1);
            require!(has_two_channels, "normals need a format with two or more channels");
        }
        if self.is_min_max() {
            let is_data = alpha.is_none_or(|alpha| alpha == Alpha::Independent);
            let has_no_conflicts = self.normal.is_none()
                && self.max_size.is_none()
                && self.compressed_format().and(self.fit) != Some(Fit::Resize)
                && self.coverage.is_none()
                && !self.bleeds;
            require!(
                is_data && has_no_conflicts,
                "min and max take plain data: they cannot be combined with normals, cut-outs, \
                 alpha weighting or resizing"
            );
        }
        if self.roughness_from.is_some() {
            self.check_for_roughness()?;
        }
        require!(
            !(self.flips_y && self.layers.is_cube()),
            "a cube cannot be flipped: its faces have a fixed orientation"
        );
        self.rdo.map_or(Ok(()), require_rdo_strength)?;
        self.layers.check()?;
        self.pixels.check_colors()
    }

    /// Rejects the options that cannot be combined with [`Self::roughness_from`].
    pub(crate) fn check_for_roughness(&self) -> Result<()> {
        require!(
            self.normal.is_none() && !self.is_min_max(),
            "roughness from a normal map cannot be combined with normals, min or max"
        );
        require!(self.layers == Layers::Single, "roughness from a normal map needs a single layer");
        Ok(())
    }

    /// Returns the source of each stored channel in the image: both swizzles, and any green flip.
    pub(crate) fn overall_swizzle(&self) -> [SwizzleSource; 4] {
        self.output_swizzle
            .unwrap_or_default()
            .0
            .map(|source| source.after(self.effective_swizzle()))
    }

    /// Returns the input's swizzle, including any green flip.
    pub(crate) fn effective_swizzle(&self) -> [SwizzleSource; 4] {
        let [red, green, blue, alpha] = self.swizzle.unwrap_or_default().0;
        [red, if self.flips_green { green.inverted() } else { green }, blue, alpha]
    }

    /// Returns the level layout for layers of `size`.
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
