//! Finds an image's role from its name and its pixels.

use oxel_shared::storage::Sample;

use super::names::Named;
use super::role::Role;
use crate::ops::material::sample::TexelSample;
use crate::types::{Alpha, Color, Image, ImageInfo};

/// What a target needs to know about an image, apart from its role.
#[derive(Clone, Copy)]
pub struct Traits {
    pub has_alpha: bool,
    pub is_premultiplied: bool,
    pub sample: Sample,
}

impl Traits {
    pub const OPAQUE: Self = Self { has_alpha: false, is_premultiplied: false, sample: Sample::U8 };
}

pub struct Evidence<'a> {
    image: &'a Image<'a>,
    sample: TexelSample,
}

impl<'a> Evidence<'a> {
    pub fn of(image: &'a Image) -> Self {
        Self { image, sample: TexelSample::of(image) }
    }

    pub fn traits(&self) -> Traits {
        let sample = self.image.info().format.storage().sample;
        Traits {
            has_alpha: !self.sample.is_opaque(),
            is_premultiplied: self.image.info().alpha == Alpha::Premultiplied,
            sample,
        }
    }

    /// Returns the role of an image that is known to be colour. Floats from 0 to 1 count as plain
    /// colour.
    pub fn color_role(&self) -> Role {
        let is_bright =
            || self.image.any_texel(|texel| texel.rgb.to_array().iter().any(|&value| value > 1.0));
        match self.image.info().format.is_float() && is_bright() {
            true => Role::Hdr,
            false if self.sample.is_cutout() => Role::Cutout,
            false => Role::Color,
        }
    }

    /// Returns the role that the pixels and their format suggest.
    fn seen_role(&self) -> Role {
        let info @ ImageInfo { format, color, .. } = self.image.info();
        let is_linear = color == Color::Linear;
        match () {
            _ if self.sample.holds_normals() => Role::Normal,
            _ if is_linear && info.is_grey() && format.storage().sample != Sample::U8 => {
                Role::Height
            }
            _ if format.is_float() && info.is_color() => Role::Hdr,
            _ if is_linear && !info.is_color() => Role::Mask,
            _ => self.color_role(),
        }
    }

    /// Returns the role of an image with that name. If the name and the pixels disagree, it also
    /// returns how, as the rest of a sentence about the file.
    pub fn role(&self, named: Option<Named>) -> (Role, Option<&'static str>) {
        let sample = &self.sample;
        let seen = self.seen_role();
        let agreed = |role| (role, None);
        match named {
            None => agreed(seen),
            Some(Named::Color) if seen == Role::Normal => {
                (self.color_role(), Some("is named like colour, but its pixels look like normals"))
            }
            Some(Named::Color) => agreed(self.color_role()),
            Some(Named::Normal { .. }) if sample.may_hold_normals() => agreed(Role::Normal),
            Some(Named::Normal { .. }) => {
                (seen, Some("is named like a normal map, but its pixels are not normals"))
            }
            Some(Named::Grey { role, .. }) if sample.is_grey() => agreed(role),
            Some(Named::Grey { is_sure, .. }) => (
                if is_sure { Role::Mask } else { seen },
                Some("is named like a map of one channel, but is not grey"),
            ),
            Some(Named::Packed { is_sure }) if seen == Role::Normal => (
                if is_sure { Role::Mask } else { seen },
                Some("is named like a mask, but its pixels look like normals"),
            ),
            Some(Named::Packed { is_sure: false }) if seen == Role::Cutout && !sample.is_grey() => {
                (seen, Some("is named like a mask, but its pixels look like a cut-out"))
            }
            Some(Named::Packed { .. }) => agreed(Role::Mask),
        }
    }
}
