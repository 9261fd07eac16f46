//! Changes to a texel that need no other texel. They work on stored values, and not on light.

use bytemuck::{NoUninit, Pod, Zeroable};
use glam::Vec3;

use super::{normal, rgb9e5};
use crate::storage::{Raw, Storage};
use crate::texel::{Texel, Texels};

/// What a channel gets: one of the four channels by its number, or zero, and perhaps 1 less that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct Pick(u32);

impl Pick {
    /// Zero.
    pub const ZERO: Self = Self(4);
    /// One.
    pub const ONE: Self = Self::ZERO.inverted();
    /// Each channel itself.
    pub const RGBA: [Self; 4] = [Self(0), Self(1), Self(2), Self(3)];
    /// Red and blue in each other's places.
    pub const BGRA: [Self; 4] = [Self(2), Self(1), Self(0), Self(3)];

    /// 1 less it.
    pub const fn inverted(self) -> Self {
        Self(self.0 ^ 8)
    }

    /// The same, of a texel whose own channels are `picks` of another.
    pub fn after(self, picks: [Self; 4]) -> Self {
        picks.get(self.0 as usize & 7).map_or(self, |pick| Self(pick.0 ^ (self.0 & 8)))
    }

    #[inline(always)]
    fn of(self, Texel { rgb, alpha }: Texel) -> f32 {
        let (even, odd) = if self.0 & 2 == 0 { (rgb.x, rgb.y) } else { (rgb.z, alpha) };
        let value = if self.0 & 1 == 0 { even } else { odd };
        let value = if self.0 & 4 == 0 { value } else { 0.0 };
        if self.0 & 8 == 0 { value } else { 1.0 - value }
    }
}

/// The steps, in their order. Each flag is 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, NoUninit)]
#[repr(C)]
pub struct Arrangement {
    /// The layout that is read.
    pub source: Storage,
    /// Whether the colour is a normal that gets a length of 1.
    pub renormalises: u32,
    /// Whether the colour goes halfway to `tint`.
    pub tints: u32,
    /// That colour.
    pub tint: Vec3,
    /// Whether it is multiplied by alpha first.
    pub is_premultiplied: u32,
    /// What each channel gets.
    pub picks: [Pick; 4],
    /// Whether blue becomes the z of a normal that red and green imply.
    pub completes: u32,
    /// Whether [`rgb9e5`] is written, and not `target`.
    pub shares_exponent: u32,
    /// The layout that is written.
    pub target: Storage,
}

impl Arrangement {
    /// The one with no steps.
    pub fn between(source: Storage, target: Storage) -> Self {
        Self {
            source,
            renormalises: 0,
            tints: 0,
            tint: Vec3::ZERO,
            is_premultiplied: 0,
            picks: Pick::RGBA,
            completes: 0,
            shares_exponent: 0,
            target,
        }
    }

    /// The size of a texel that is written.
    #[inline(always)]
    pub fn target_bytes(&self) -> u32 {
        if self.shares_exponent != 0 { 4 } else { self.target.bytes() }
    }

    /// Takes unpacked texels through the steps.
    #[inline(always)]
    pub fn apply(&self, texels: &mut (impl Texels + ?Sized)) {
        let Self { tint, picks, .. } = *self;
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
                    picks[0].of(texel),
                    picks[1].of(texel),
                    picks[2].of(texel),
                    picks[3].of(texel),
                )
            },
        );
        if self.completes != 0 {
            texels.update(
                #[inline(always)]
                |texel| Texel { rgb: normal::completed(texel.rgb), ..texel },
            );
        }
    }

    /// Stores a texel that has been through them.
    #[inline(always)]
    pub fn pack(&self, texel: Texel) -> Raw {
        if self.shares_exponent != 0 {
            [rgb9e5::pack(texel.rgb), 0, 0, 0]
        } else {
            self.target.pack(texel)
        }
    }
}

/// Where the rows of a stack of layers come from. A layer that grows repeats its last row as
/// stored.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct RowOrder {
    /// The height of a layer that is read.
    pub from: u32,
    /// That of one that is written, which is no less.
    pub to: u32,
    /// 1 if each is turned upside down, and otherwise 0.
    pub flips: u32,
}

impl RowOrder {
    /// Each row stays where it is.
    pub const SAME: Self = Self { from: 1, to: 1, flips: 0 };

    /// The row that row `y` comes from.
    #[inline(always)]
    pub fn source(self, y: u32) -> u32 {
        let (layer, row) = (y / self.to, (y % self.to).min(self.from - 1));
        layer * self.from + if self.flips == 0 { row } else { self.from - 1 - row }
    }
}
