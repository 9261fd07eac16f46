//! The swizzle pass: edits and format conversions that treat each texel on its own.
//!
//! They work on the stored values, which stay in their transfer function unless a pass decodes it.

use bytemuck::{NoUninit, Pod, Zeroable};
use glam::Vec3;

use super::{normal, r11g11b10, rgb9e5};
use crate::storage::{Raw, Storage};
use crate::texel::{Texel, Texels};
use crate::transfer::Transfer;

/// The source of one output channel: an input channel or zero, optionally inverted to `1 - value`.
///
/// Bits 0 and 1 hold the channel index, bit 2 selects zero, and bit 3 inverts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct SwizzleSource(u32);

impl SwizzleSource {
    /// The constant 0.
    pub const ZERO: Self = Self(4);
    /// The constant 1.
    pub const ONE: Self = Self::ZERO.inverted();
    /// The identity swizzle.
    pub const RGBA: [Self; 4] = [Self(0), Self(1), Self(2), Self(3)];
    /// The swizzle that swaps red and blue.
    pub const BGRA: [Self; 4] = [Self(2), Self(1), Self(0), Self(3)];

    /// Returns the source that gives 1 minus this one's value.
    pub const fn inverted(self) -> Self {
        Self(self.0 ^ 8)
    }

    /// Composes two swizzles: returns the source that equals applying `first`, and then `self`.
    pub fn after(self, first: [Self; 4]) -> Self {
        first.get(self.0 as usize & 7).map_or(self, |source| Self(source.0 ^ (self.0 & 8)))
    }

    #[inline(always)]
    fn read(self, Texel { rgb, alpha }: Texel) -> f32 {
        let (even, odd) = if self.0 & 2 == 0 { (rgb.x, rgb.y) } else { (rgb.z, alpha) };
        let value = if self.0 & 1 == 0 { even } else { odd };
        let value = if self.0 & 4 == 0 { value } else { 0.0 };
        if self.0 & 8 == 0 { value } else { 1.0 - value }
    }
}

/// How the swizzle pass stores a texel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, NoUninit)]
#[repr(u32)]
pub enum Packing {
    /// One number for each channel, as [`SwizzlePass::target`] describes.
    Plain,
    /// One word of [`rgb9e5`].
    Rgb9E5,
    /// One word of [`r11g11b10`].
    R11G11B10,
}

/// The steps of the swizzle pass, listed in the order that they run. Each flag is 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, NoUninit)]
#[repr(C)]
pub struct SwizzlePass {
    /// The layout of the input texels.
    pub source: Storage,
    /// The transfer function that is decoded.
    pub decodes: Transfer,
    /// Whether RGB holds a normal that is rescaled to unit length.
    pub renormalises: u32,
    /// Whether the colour is blended 50% with `tint`.
    pub tints: u32,
    /// The colour to blend with.
    pub tint: Vec3,
    /// Whether the texels are premultiplied, in which case `tint` is multiplied by alpha too.
    pub is_premultiplied: u32,
    /// The source of each output channel.
    pub swizzle: [SwizzleSource; 4],
    /// Whether blue is replaced by the z of a unit normal, reconstructed from red and green.
    pub reconstructs_z: u32,
    /// How the output is stored.
    pub packing: Packing,
    /// The layout of the output texels, if they are plain.
    pub target: Storage,
}

impl SwizzlePass {
    /// Returns a pass that only converts from `source` to `target`.
    pub fn between(source: Storage, target: Storage) -> Self {
        Self {
            source,
            decodes: Transfer::LINEAR,
            renormalises: 0,
            tints: 0,
            tint: Vec3::ZERO,
            is_premultiplied: 0,
            swizzle: SwizzleSource::RGBA,
            reconstructs_z: 0,
            packing: Packing::Plain,
            target,
        }
    }

    /// Returns the size of an output texel in bytes.
    #[inline(always)]
    pub fn target_bytes(&self) -> u32 {
        if self.packing == Packing::Plain { self.target.bytes() } else { 4 }
    }

    /// Decodes unpacked texels. It is apart from [`Self::apply`], so that a kernel that only stores
    /// texels has no code for it.
    #[inline(always)]
    pub fn decode(&self, texels: &mut (impl Texels + ?Sized)) {
        let transfer = self.decodes;
        if transfer != Transfer::LINEAR {
            texels.update(
                #[inline(always)]
                |texel| transfer.decode(texel),
            );
        }
    }

    /// Applies the other steps to decoded texels.
    #[inline(always)]
    pub fn apply(&self, texels: &mut (impl Texels + ?Sized)) {
        let Self { tint, swizzle, .. } = *self;
        if self.renormalises != 0 {
            texels.update(
                #[inline(always)]
                |texel| Texel { rgb: normal::renormalised(texel.rgb), ..texel },
            );
        }
        if self.tints != 0 {
            let is_premultiplied = self.is_premultiplied != 0;
            texels.update(
                #[inline(always)]
                |Texel { rgb, alpha }| Texel {
                    rgb: (rgb + tint * if is_premultiplied { alpha } else { 1.0 }) * 0.5,
                    alpha,
                },
            );
        }
        texels.update(
            #[inline(always)]
            |texel| {
                Texel::new(
                    swizzle[0].read(texel),
                    swizzle[1].read(texel),
                    swizzle[2].read(texel),
                    swizzle[3].read(texel),
                )
            },
        );
        if self.reconstructs_z != 0 {
            texels.update(
                #[inline(always)]
                |texel| Texel { rgb: normal::reconstruct_z(texel.rgb), ..texel },
            );
        }
    }

    /// Packs a result of [`Self::apply`] in the output format.
    #[inline(always)]
    pub fn pack(&self, texel: Texel) -> Raw {
        match self.packing {
            Packing::Plain => self.target.pack(texel),
            Packing::Rgb9E5 => [rgb9e5::pack(texel.rgb), 0, 0, 0],
            Packing::R11G11B10 => [r11g11b10::pack(texel.rgb), 0, 0, 0],
        }
    }
}

/// Maps output rows to input rows in a stack of layers, for flipping and padding.
///
/// A layer is padded by repeating its last output row.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct RowOrder {
    /// The height of an input layer.
    pub source_height: u32,
    /// The height of an output layer, which is at least `source_height`.
    pub target_height: u32,
    /// 1 if each layer is flipped vertically, and otherwise 0.
    pub flips: u32,
}

impl RowOrder {
    /// The identity mapping.
    pub const SAME: Self = Self { source_height: 1, target_height: 1, flips: 0 };

    /// Returns the input row for output row `y`.
    #[inline(always)]
    pub fn source(self, y: u32) -> u32 {
        let layer = y / self.target_height;
        let row = (y % self.target_height).min(self.source_height - 1);
        layer * self.source_height
            + if self.flips == 0 { row } else { self.source_height - 1 - row }
    }
}
