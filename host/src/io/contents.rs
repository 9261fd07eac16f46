//! From what a container's header says to a chain.

use std::borrow::Cow;

use glam::UVec2;
use oxel_shared::bake::arrange::{SwizzlePass, SwizzleSource};
use oxel_shared::mip::{Pyramid, Rounding};
use rayon::prelude::*;

use super::input::unsupported;
use super::texels::Texels;
use crate::base::{Error, Result, require_within};
use crate::types::{Alpha, Chain, ChainInfo, Channels, Color, ImageInfo, Layers, Tags};

/// What a header says. It can describe a texture that oxel cannot read.
pub struct Contents {
    /// The container and its variant, such as `KTX2 with Zstandard`.
    pub kind: &'static str,
    pub size: UVec2,
    /// The depth, if the texture is 3D.
    pub depth: Option<u32>,
    /// The bytes of each level with all its layers, before any supercompression, where known.
    pub levels: Vec<Option<u64>>,
    /// Whether the file is long enough for them, and they have the sizes that the format needs.
    pub is_whole: bool,
    pub layers: Layers,
    /// The container's own name for the format.
    pub format: String,
    /// How the texels are read, or else the feature that keeps oxel from reading them.
    pub texels: std::result::Result<Texels, String>,
    pub color: Color,
    pub alpha: Alpha,
    pub is_bottom_up: bool,
    /// The `KTXswizzle`, if it moves any channel.
    pub swizzle: Option<[SwizzleSource; 4]>,
    pub tags: Tags,
}

/// The most levels that a texture of that size has.
pub fn most_levels(size: UVec2, depth: Option<u32>) -> u32 {
    size.max_element().max(depth.unwrap_or(1)).max(1).ilog2() + 1
}

/// The bytes of `count` images of a level's size, or `None` on overflow.
pub fn level_bytes(pixels: dds::PixelInfo, size: UVec2, level: u32, count: u64) -> Option<u64> {
    let UVec2 { x, y } = (size >> level).max(UVec2::ONE);
    pixels.surface_bytes(dds::Size::new(x, y))?.checked_mul(count)
}

impl Contents {
    /// Checks that the size, the layers and the number of levels are possible.
    pub fn check(&self) -> Result<()> {
        let (UVec2 { x, y }, levels) = (self.size, self.levels.len());
        self.layers.check()?;
        self.layers.require_size(x, y)?;
        match levels > most_levels(self.size, self.depth) as usize {
            _ if x == 0 || y == 0 => {
                Err(Error::Invalid(format!("an image of {x}x{y} has no pixels")))
            }
            true => Err(Error::Decode(format!("{x}x{y} cannot have {levels} levels"))),
            false => Ok(()),
        }
    }

    /// Checks that oxel can decode the texture within `max_pixels`, and returns its texel layout.
    pub fn readable(&self, max_pixels: u64) -> Result<Texels> {
        let container = self.kind.split(' ').next().unwrap_or_default();
        let texels = self.texels.as_ref().map_err(|feature| unsupported(container, feature))?;
        if self.depth.is_some() {
            return Err(unsupported(container, "a 3D texture"));
        }
        let rows = self.size.y.saturating_mul(self.layers.count());
        require_within(self.size.x, rows, max_pixels)?;
        ImageInfo::new(self.size.x, rows, texels.format().working())?;
        self.is_whole.then_some(*texels).ok_or_else(unlike_header)
    }

    /// Makes the chain from texels that are [readable](Self::readable). `stored` gives a level.
    pub fn gather<'a>(
        mut self,
        texels: Texels,
        stored: impl Fn(usize) -> Result<Stored<'a>> + Sync,
    ) -> Result<Chain> {
        let Self { kind, size, layers, color, alpha, is_bottom_up, .. } = self;
        let (format, levels) = (texels.format(), self.levels.len() as u32);
        let pyramid =
            Pyramid { levels, layers: layers.count(), ..Pyramid::full(size, Rounding::Down) };
        let (alpha, file) = (alpha.within(format), texels.channels());
        let info = ChainInfo { pyramid, layers, format, color, alpha, is_bottom_up, file };
        let mut chain = Chain::filled(info, |levels| {
            levels.into_par_iter().enumerate().try_for_each(|(level, target)| {
                let (Stored { bytes, length, stride }, size) =
                    (stored(level)?, pyramid.size(level as u32));
                let targets = target.par_chunks_mut(target.len() / layers.count() as usize);
                targets.enumerate().try_for_each(|(layer, target)| {
                    texels.decode(&bytes[layer * stride..][..length], size, target)
                })
            })
        })?;
        if let Some(picks) = self.swizzle {
            chain = swizzled(&chain, picks, self.alpha)?;
        }
        if texels.is_signed() {
            let warning = format!("{} is read as 0 to 1, in place of -1 to 1", self.format);
            self.tags.warnings.push(warning);
        }
        Ok(Chain { read_from: Some(kind), tags: self.tags, ..chain })
    }
}

/// The layers of a level as a file stores them: `length` bytes each, `stride` bytes apart.
pub struct Stored<'a> {
    pub bytes: Cow<'a, [u8]>,
    pub length: usize,
    pub stride: usize,
}

/// Moves the texels as a sampler with this swizzle would, into four channels.
fn swizzled(chain: &Chain, picks: [SwizzleSource; 4], alpha: Alpha) -> Result<Chain> {
    chain.map_levels(|image| {
        let (info, opaque) = (image.info(), picks[3] == SwizzleSource::ONE);
        let format = info.format.with_four_channels();
        let grey = picks[0] == picks[1] && picks[1] == picks[2];
        let file = Some(Channels { grey, opaque, is_texture: true });
        let arrangement = SwizzlePass {
            swizzle: picks,
            ..SwizzlePass::between(info.format.storage(), format.storage())
        };
        image.map_rows(ImageInfo { format, alpha, file, ..info }, |_, texels| {
            arrangement.apply(texels)
        })
    })
}

pub fn unlike_header() -> Error {
    Error::Decode("it is cut short, or a level does not have the size that the header gives".into())
}
