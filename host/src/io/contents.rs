//! A container's parsed header, and building a chain from it.

use std::borrow::Cow;

use glam::UVec2;
use oxel_shared::bake::arrange::{SwizzlePass, SwizzleSource};
use oxel_shared::mip::{Pyramid, Rounding};
use rayon::prelude::*;

use super::decompress::Flaws;
use super::input::unsupported;
use super::texels::TexelLayout;
use crate::base::{Error, Result, require_pixel_limit};
use crate::types::{
    Alpha, Chain, ChainInfo, Channels, Color, Format, ImageInfo, Layers, Prefilter, Swizzle, Tags,
};

/// A parsed KTX2, DDS or `.astc` header. It can describe a texture that oxel cannot decode.
pub struct ContainerHeader {
    /// The container and its variant, such as `KTX2 with Zstandard`.
    pub kind: &'static str,
    /// Whether the levels are compressed with Zstandard or zlib.
    #[cfg_attr(not(feature = "batch"), expect(dead_code))]
    pub is_deflated: bool,
    /// Whether it is a DDS file without the DX10 header.
    #[cfg_attr(not(feature = "batch"), expect(dead_code))]
    pub has_legacy_header: bool,
    pub size: UVec2,
    /// The depth, if the texture is 3D.
    pub depth: Option<u32>,
    /// The byte size of each level, if known, including all layers and before any supercompression.
    pub levels: Vec<Option<u64>>,
    /// Whether the file is long enough for all levels, and each has the size that the format needs.
    pub is_complete: bool,
    pub layers: Layers,
    /// The container's own name for the format.
    pub format: String,
    /// The texel layout, or the name of the unsupported feature that prevents decoding.
    pub texels: std::result::Result<TexelLayout, String>,
    pub color: Color,
    pub alpha: Alpha,
    pub is_bottom_up: bool,
    pub prefilter: Prefilter,
    /// The `KTXswizzle`, if it moves any channel.
    pub swizzle: Option<[SwizzleSource; 4]>,
    pub tags: Tags,
}

/// Returns the maximum number of mip levels for a texture of this size.
pub fn max_levels(size: UVec2, depth: Option<u32>) -> u32 {
    size.max_element().max(depth.unwrap_or(1)).max(1).ilog2() + 1
}

/// Returns the byte size of `count` images at mip `level`, or `None` on overflow.
pub fn level_bytes(pixels: dds::PixelInfo, size: UVec2, level: u32, count: u64) -> Option<u64> {
    let UVec2 { x, y } = (size >> level).max(UVec2::ONE);
    pixels.surface_bytes(dds::Size::new(x, y))?.checked_mul(count)
}

impl ContainerHeader {
    /// Checks that the size, the layers and the number of levels are valid.
    pub fn check(&self) -> Result<()> {
        let UVec2 { x, y } = self.size;
        let levels = self.levels.len();
        self.layers.check()?;
        self.layers.require_size(x, y)?;
        match levels > max_levels(self.size, self.depth) as usize {
            _ if x == 0 || y == 0 => {
                Err(Error::Invalid(format!("an image of {x}x{y} has no pixels")))
            }
            true => Err(Error::Decode(format!("{x}x{y} cannot have {levels} levels"))),
            false => Ok(()),
        }
    }

    /// Returns the format that the texels are read as, if oxel can read them.
    #[cfg(feature = "batch")]
    pub fn format(&self) -> Option<Format> {
        self.texels.as_ref().ok().map(|texels| texels.format())
    }

    /// Checks that oxel can decode the texture within `max_pixels`, and returns its texel layout.
    pub fn readable(&self, max_pixels: u64) -> Result<TexelLayout> {
        let container = self.kind.split(' ').next().unwrap_or_default();
        let texels = self.texels.as_ref().map_err(|feature| unsupported(container, feature))?;
        if self.depth.is_some() {
            return Err(unsupported(container, "a 3D texture"));
        }
        let rows = self.size.y.saturating_mul(self.layers.count());
        require_pixel_limit(self.size.x, rows, max_pixels)?;
        ImageInfo::new(self.size.x, rows, texels.format().working())?;
        self.is_complete.then_some(*texels).ok_or_else(size_mismatch)
    }

    /// Returns whether the texture is ASTC or Basis Universal with two channels in luminance and
    /// alpha. A chain can describe that swizzle, so its blocks are kept.
    pub fn has_green_in_alpha(&self) -> bool {
        let has_luminance = |format: Format| format.is_astc() || format.is_basis();
        self.swizzle == Some(Swizzle::GREEN_IN_ALPHA.0)
            && self.texels.as_ref().is_ok_and(|texels| has_luminance(texels.format()))
    }

    /// Builds the chain. `texels` comes from [`Self::readable`], and `stored` returns a level's
    /// data. It also returns the counts of blocks that decode to the error colour.
    pub fn into_chain<'a>(
        mut self,
        texels: TexelLayout,
        stored: impl Fn(usize) -> Result<LevelData<'a>> + Sync,
    ) -> Result<(Chain, Flaws)> {
        let Self { kind, size, layers, color, alpha, is_bottom_up, prefilter, .. } = self;
        let format = texels.format();
        let levels = self.levels.len() as u32;
        let pyramid =
            Pyramid { levels, layers: layers.count(), ..Pyramid::full(size, Rounding::Down) };
        let alpha = alpha.for_format(format);
        let file = texels.channels();
        let has_green_in_alpha = self.has_green_in_alpha();
        let mut info = ChainInfo {
            pyramid,
            layers,
            format,
            color,
            alpha,
            is_bottom_up,
            prefilter,
            has_green_in_alpha,
            file,
        };
        if has_green_in_alpha {
            info = info.with_green_in_alpha();
        }
        let mut chain = Chain::filled(info, |levels| {
            levels.into_par_iter().enumerate().try_for_each(|(level, target)| {
                let LevelData { bytes, length, stride } = stored(level)?;
                let size = pyramid.size(level as u32);
                let targets = target.par_chunks_mut(target.len() / layers.count() as usize);
                targets.enumerate().try_for_each(|(layer, target)| {
                    texels.decode(&bytes[layer * stride..][..length], size, target)
                })
            })
        })?;
        let flaws = Flaws::of(&chain);
        self.tags.warnings.extend(flaws.warning(format));
        if let Some(swizzle) = self.swizzle.filter(|_| !has_green_in_alpha) {
            chain = swizzled(&chain, swizzle, self.alpha)?;
        }
        if texels.is_signed() {
            let warning = format!("{} is read as 0 to 1, instead of -1 to 1", self.format);
            self.tags.warnings.push(warning);
        }
        Ok((Chain { read_from: Some(kind), tags: self.tags, ..chain }, flaws))
    }
}

/// The layers of a level as a file stores them: `length` bytes each, `stride` bytes apart.
pub struct LevelData<'a> {
    pub bytes: Cow<'a, [u8]>,
    pub length: usize,
    pub stride: usize,
}

/// Applies `swizzle` as a sampler would, giving a chain with four channels.
fn swizzled(chain: &Chain, swizzle: [SwizzleSource; 4], alpha: Alpha) -> Result<Chain> {
    chain.map_levels(|image| {
        let info = image.info();
        let opaque = swizzle[3] == SwizzleSource::ONE;
        let format = info.format.with_four_channels();
        let grey = swizzle[0] == swizzle[1] && swizzle[1] == swizzle[2];
        let file = Some(Channels { grey, opaque, is_texture: true });
        let pass = SwizzlePass {
            swizzle,
            ..SwizzlePass::between(info.format.storage(), format.storage())
        };
        image.map_rows(ImageInfo { format, alpha, file, ..info }, |_, texels| pass.apply(texels))
    })
}

/// Returns the error for a file whose levels do not match its header.
pub fn size_mismatch() -> Error {
    Error::Decode("it is cut short, or a level does not have the size that the header gives".into())
}
