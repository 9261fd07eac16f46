//! From what a container's header says to a chain.

use glam::UVec2;
use oxel_shared::mip::{Pyramid, Rounding};
use rayon::prelude::*;

use crate::buffer::zeroed;
use crate::error::require_within;
use crate::{Alpha, Chain, ChainInfo, Color, Error, Format, ImageInfo, Layers, Result};

/// How a file stores texels.
#[derive(Clone, Copy)]
pub enum Texels {
    Exact(Format),
    /// The colours of an 8-bit format of four channels, in this many bytes.
    Opaque(Format, usize),
}

impl Texels {
    pub fn of_vulkan(number: u32) -> Option<(Self, Color)> {
        Some(match number {
            23 => (Self::Opaque(Format::Rgba8, 3), Color::Linear),
            29 => (Self::Opaque(Format::Rgba8, 3), Color::Srgb),
            30 => (Self::Opaque(Format::Bgra8, 3), Color::Linear),
            36 => (Self::Opaque(Format::Bgra8, 3), Color::Srgb),
            _ => Format::numbered(number, Format::vulkan)
                .map(|(format, color)| (Self::Exact(format), color))?,
        })
    }

    pub fn of_dxgi(number: u32) -> Option<(Self, Color)> {
        Some(match number {
            88 => (Self::Opaque(Format::Bgra8, 4), Color::Linear),
            93 => (Self::Opaque(Format::Bgra8, 4), Color::Srgb),
            _ => Format::numbered(number, Format::dxgi)
                .map(|(format, color)| (Self::Exact(format), color))?,
        })
    }

    pub fn format(self) -> Format {
        let (Self::Exact(format) | Self::Opaque(format, _)) = self;
        format
    }

    /// The size of a texel, or of a block.
    pub fn bytes(self) -> usize {
        match self {
            Self::Exact(format) => format.unit_bytes(),
            Self::Opaque(_, bytes) => bytes,
        }
    }
}

/// What a header says, which may be anything.
pub struct Contents {
    pub kind: &'static str,
    pub size: UVec2,
    pub levels: u32,
    pub layers: Layers,
    pub texels: Texels,
    pub color: Color,
    pub alpha: Alpha,
    pub is_bottom_up: bool,
}

/// The same, once it is known to make sense.
pub struct Layout {
    kind: &'static str,
    info: ChainInfo,
    texels: Texels,
}

impl Contents {
    pub fn layout(self, max_pixels: u64) -> Result<Layout> {
        let Self { kind, size, levels, layers, texels, color, alpha, is_bottom_up } = self;
        let (format, rows) = (texels.format(), size.y.saturating_mul(layers.count()));
        layers.check()?;
        layers.require_size(size.x, size.y)?;
        require_within(size.x, rows, max_pixels)?;
        ImageInfo::new(size.x, rows, format.filtered_as())?;
        let full = Pyramid::full(size, Rounding::Down);
        if levels > full.levels {
            return Err(Error::Decode(format!(
                "{}x{} cannot have {levels} levels",
                size.x, size.y
            )));
        }
        let pyramid = Pyramid { levels: levels.max(1), layers: layers.count(), ..full };
        let info = ChainInfo {
            pyramid,
            layers,
            format,
            color,
            alpha: alpha.within(format),
            is_bottom_up,
            file: None,
        };
        Ok(Layout { kind, info, texels })
    }
}

impl Layout {
    /// The bytes of each level in the file, with all its layers and uncompressed.
    pub fn stored_bytes(&self) -> impl Iterator<Item = usize> + use<> {
        let (unit, bytes) = (self.info.format.unit_bytes(), self.texels.bytes());
        self.info.levels().map(move |level| level.bytes() / unit * bytes)
    }

    /// Allocates the chain, and has `fill` write each level's [stored bytes](Self::stored_bytes).
    /// The caller has found that the file holds them.
    pub fn gather(self, fill: impl Fn(usize, &mut [u8]) -> Result<()> + Sync) -> Result<Chain> {
        let Self { kind, info, texels } = self;
        let chain = Chain::filled(info, |levels| {
            levels.into_par_iter().enumerate().try_for_each(|(level, target)| {
                let Texels::Opaque(_, bytes) = texels else { return fill(level, target) };
                let mut stored = zeroed((target.len() / 4 * bytes) as u64)?;
                fill(level, &mut stored)?;
                for (texel, stored) in target.as_chunks_mut().0.iter_mut().zip(stored.chunks(bytes))
                {
                    *texel = [stored[0], stored[1], stored[2], u8::MAX];
                }
                Ok(())
            })
        })?;
        Ok(Chain { read_from: Some(kind), ..chain })
    }
}

pub fn unlike_header() -> Error {
    Error::Decode("it is cut short, or a level does not have the size that the header gives".into())
}
