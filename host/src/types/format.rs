//! Looking formats up in the [table](crate::base::format), and converting between them.

use oxel_shared::bake::arrange::{Packing, SwizzlePass, SwizzleSource};
use oxel_shared::storage::{Sample, Storage};

pub use crate::base::format::{BlockFormat, Encoding, Format};
use crate::base::{Result, require};
use crate::types::color::Color;

impl Format {
    /// Returns the `VkFormat` for this format with that transfer function, if Vulkan has one.
    pub fn vulkan(self, color: Color) -> Option<u32> {
        number_for(color, self.row().vulkan)
    }

    /// Returns the `DXGI_FORMAT` for this format with that transfer function, if Direct3D has one.
    pub fn dxgi(self, color: Color) -> Option<u32> {
        number_for(color, self.row().dxgi)
    }

    /// Finds the format with an API's `number`. `api` is [`Self::vulkan`] or [`Self::dxgi`].
    pub(crate) fn numbered(
        number: u32,
        api: fn(Self, Color) -> Option<u32>,
    ) -> Option<(Self, Color)> {
        let mut all =
            Self::ALL.iter().flat_map(|&format| [(format, Color::Linear), (format, Color::Srgb)]);
        all.find(|&(format, color)| api(format, color) == Some(number))
    }

    /// Returns the ASTC format whose blocks have that width and height, if there is one.
    pub(crate) fn astc(block_size: [u32; 2]) -> Option<Self> {
        Self::ALL
            .iter()
            .copied()
            .find(|format| format.is_astc() && format.block_size() == block_size)
    }

    /// Returns the width of the smallest image in whole blocks that is `aspect` times as wide as it
    /// is high.
    pub(crate) fn width_step(self, aspect: u32) -> u32 {
        let [width, height] = self.block_size();
        let mut multiples = (1..).map(|count| count * width);
        let step = multiples.find(|multiple| multiple % (aspect * height) == 0);
        step.expect("width × aspect × height is such a multiple")
    }

    /// Returns whether engines can sample this format with that transfer function.
    pub(crate) fn is_sampled_as(self, color: Color) -> bool {
        color == Color::Linear || color == Color::Srgb && self.row().has_srgb
    }

    /// Returns whether asking for this format is satisfied by a texture in the format `stored`.
    pub(crate) fn covers(self, stored: Self) -> bool {
        self == stored || (self, stored) == (Self::Etc1s, Self::Etc1sAlpha)
    }

    /// Returns whether the format has one or two channels, of 8 bits or compressed. They hold data
    /// and not colour.
    pub(crate) fn is_mask(self) -> bool {
        [Self::R8, Self::Rg8].contains(&self) || self.is_compressed() && self.row().channels <= 2
    }

    pub(crate) fn require_filterable(self) -> Result<()> {
        require!(
            self == self.working(),
            "only a mip chain can be {self}: use a plain format such as {}",
            self.working()
        );
        Ok(())
    }

    /// Returns the conversion from texels in the plain format `source` to this uncompressed one.
    pub(crate) fn swizzle_from(self, source: Self) -> SwizzlePass {
        let plain = SwizzlePass::between(source.storage(), self.storage());
        match self.row().encoding {
            Encoding::Plain(_) => plain,
            Encoding::BlueFirst => SwizzlePass { swizzle: SwizzleSource::BGRA, ..plain },
            Encoding::SharedExponent => SwizzlePass { packing: Packing::Rgb9E5, ..plain },
            Encoding::PackedFloats => SwizzlePass { packing: Packing::R11G11B10, ..plain },
            Encoding::Blocks(_) => unreachable!("blocks come from an encoder"),
        }
    }

    pub(crate) fn with_four_channels(self) -> Self {
        Self::stored_as(Storage { channels: 4, ..self.storage() })
    }

    /// Returns the plain format with the same channels and another sample type.
    pub(crate) fn with_sample(self, sample: Sample) -> Self {
        Self::stored_as(Storage { sample, ..self.storage() })
    }

    /// Returns the plain format with that texel layout.
    pub(crate) fn stored_as(storage: Storage) -> Self {
        let found = Self::ALL.iter().find(|format| format.storage() == storage);
        found.expect("every layout has a format").working()
    }
}

/// Picks from a format's `numbers`, which are for linear values and then for sRGB.
fn number_for(color: Color, numbers: &[u32]) -> Option<u32> {
    match color {
        Color::Linear => numbers.first().copied(),
        Color::Srgb => numbers.get(1).copied(),
        Color::Gamma(_) => None,
    }
}
