//! The options of block compression.

use crate::base::format::UNORM;
use crate::base::{Result, require};
use crate::types::Format;

/// The usual strength of [rate-distortion optimisation](CompressOptions::rdo), which a bare `--rdo`
/// selects.
pub const DEFAULT_RDO: f32 = 1.0;

/// How much effort the encoder of a compressed format spends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Quality {
    /// For previews. BC7 tries four candidates per block.
    Fast,
    /// For shipping. BC7 tries 16 candidates per block.
    #[default]
    Normal,
    /// Gains the last few tenths of a decibel. BC7 tries 72 candidates per block, in all eight
    /// modes.
    Best,
}

/// How to compress a finished chain, for [`Device::compress`](crate::Device::compress) and
/// [`Device::convert`](crate::Device::convert).
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct CompressOptions {
    pub(crate) format: Format,
    pub(crate) quality: Quality,
    pub(crate) is_bled: bool,
    pub(crate) alpha_test: Option<f32>,
    pub(crate) clamps: bool,
    pub(crate) is_normal: bool,
    /// The strength of rate-distortion optimisation. 0 is off, or in ETC1S the highest quality.
    pub(crate) rdo: f32,
}

impl CompressOptions {
    /// Compresses to `format`, at [`Quality::Normal`].
    pub fn new(format: Format) -> Self {
        Self {
            format,
            quality: Quality::default(),
            is_bled: false,
            alpha_test: None,
            clamps: false,
            is_normal: false,
            rdo: default_rdo(format),
        }
    }

    /// Sets how hard the encoder searches.
    pub fn quality(self, quality: Quality) -> Self {
        Self { quality, ..self }
    }

    /// Sets the strength of rate-distortion optimisation. See
    /// [`MipOptions::rdo`](crate::MipOptions::rdo).
    pub fn rdo(self, strength: f32) -> Self {
        Self { rdo: strength, ..self }
    }

    /// Declares that the transparent texels hold [bled](crate::MipOptions::bleed) colour, which the
    /// encoder then preserves. Otherwise it spends their bits on the visible texels.
    pub fn bled(self, is_bled: bool) -> Self {
        Self { is_bled, ..self }
    }

    /// Declares that the texture is drawn with an alpha test at `threshold`, so the encoder keeps
    /// each texel's alpha on the same side of the threshold. This implies [`Self::bled`]. BC1 and
    /// `Etc2Rgba1` test at 0.5 by default.
    pub fn alpha_test(self, threshold: f32) -> Self {
        Self { alpha_test: Some(threshold), ..self }
    }

    /// Allows clamping floats to the format's range. Otherwise `Device::compress` rejects a chain
    /// with a value outside it, and a plan, which cannot see the values, rejects any floats. BC6H
    /// always clamps.
    pub fn clamp(self, clamps: bool) -> Self {
        Self { clamps, ..self }
    }

    /// Declares that the chain is a normal map, with x in red and y in green. Its values are then
    /// linear data. ASTC minimises the angular error, and keeps only x and y, which a sampler reads
    /// with the chain's [swizzle](crate::ChainInfo::swizzle). UASTC and ETC1S keep x, y and z.
    pub fn normal(self, is_normal: bool) -> Self {
        Self { is_normal, ..self }
    }

    /// Returns whether the stored values are colour, which has a transfer function and a profile.
    pub(crate) fn holds_color(&self) -> bool {
        !self.is_normal && !self.format.is_mask()
    }

    /// Returns whether floats are refused unless they are known to be from 0 to 1.
    pub(crate) fn checks_range(&self) -> bool {
        self.format.row().range == UNORM && !self.clamps
    }

    /// Checks for options that are invalid for any chain. Compressing also checks them.
    pub fn check(&self) -> Result<()> {
        let format = self.format;
        require!(
            format.is_compressed(),
            "{format} is not a compressed format: use one such as bc7"
        );
        if let Some(threshold) = self.alpha_test {
            let is_valid = threshold > 0.0 && threshold <= 1.0;
            require!(
                is_valid,
                "the alpha-test threshold must be above 0 and at most 1, not {threshold}"
            );
        }
        require_rdo_strength(self.rdo)
    }
}

/// Returns the strength of rate-distortion optimisation in `format`, where none is given.
pub fn default_rdo(format: Format) -> f32 {
    if format.is_etc1s() { DEFAULT_RDO } else { 0.0 }
}

pub fn require_rdo_strength(strength: f32) -> Result<()> {
    let is_valid = strength.is_finite() && strength >= 0.0;
    require!(is_valid, "the RDO strength must be a finite number of 0 or more, not {strength}");
    Ok(())
}
