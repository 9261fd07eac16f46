//! The settings that a target gives each role, and how a caller's own settings override them.

use std::path::Path;

use oxel_shared::storage::Sample;

use super::evidence::{Evidence, Traits};
use super::names::Named;
use super::role::{Role, Target};
use super::setting::{Key, Setting, find, normalized};
use super::value::Value;
use crate::io::container::DEFAULT_ZSTD;
use crate::ops::compress::DEFAULT_RDO;
use crate::texture::options::{Fit, Normal};
use crate::types::{Alpha, Color, Filter, Format, Image};

/// The alpha-test threshold that engines use unless a material sets another.
const CUTOUT_THRESHOLD: f32 = 0.5;

/// Returns the format for a role. A mask keeps red, green and blue even if it is grey, because
/// engines read roughness from green and metalness from blue. The tests in `engines` draw each.
fn format(target: Target, role: Role, traits: Traits) -> Format {
    use {Format::*, Role::*, Target::*};
    match (role, target, traits.sample) {
        (Color | Cutout | Mask, Desktop, _) => Bc7,
        // wgpu needs whole blocks, and 6×6 divides no power of two. three.js lacks 8×8.
        (Color | Cutout | Mask, Mobile, _) => Astc4x4,
        (Color | Cutout, Web, _) => Etc1s,
        (Normal, Desktop, _) => Bc5,
        // ASTC would need a swizzle, which engines ignore.
        (Normal, Mobile, _) => EacRg,
        (Normal | Mask, Web, _) | (Height, Web, Sample::U8) => Uastc,
        (Height, Desktop, Sample::U8) => Bc4,
        (Height, Mobile, Sample::U8) => EacR,
        // Floats hold all 16 bits, and three.js and WebGPU lack `R16`.
        (Height, Desktop, Sample::U16 | Sample::F32) => R32F,
        // Of the deep formats, only this one can be filtered on every phone and in every browser.
        (Height, ..) => R16F,
        (Hdr, Desktop, _) if !traits.has_alpha => Bc6h,
        // three.js draws a background in either packed float format as black.
        (Hdr, ..) => Rgba16F,
    }
}

/// A target, with the settings that override its choices.
#[derive(Clone, Debug, PartialEq)]
pub struct Targeted {
    target: Target,
    role: Option<Role>,
    omitted: Vec<String>,
    /// The caller's other settings.
    own: Vec<Setting>,
}

impl Targeted {
    pub fn new(target: Target, settings: &[Setting]) -> Self {
        let mut own = normalized(settings);
        own.retain(|setting| ![Key::Target, Key::Role, Key::Omit].contains(&setting.key()));
        let omitted = find!(settings, Omit).unwrap_or_default();
        Self { target, role: find!(settings, Role), omitted, own }
    }

    fn has(&self, key: Key) -> bool {
        self.own.iter().any(|setting| setting.key() == key)
    }

    fn omits(&self, key: Key) -> bool {
        self.omitted.iter().any(|name| name == key.name())
    }

    /// Returns the role that the settings state or imply, if they do so for every image.
    pub fn stated_role(&self) -> Option<Role> {
        self.role.or(self.has(Key::Normal).then_some(Role::Normal))
    }

    /// Returns the role and the traits of `image`, which is called `name`, and any warning.
    pub fn classify(&self, name: &Path, image: &Image) -> (Role, Traits, Option<String>) {
        let own = &self.own;
        let evidence = Evidence::of(image);
        let named = Named::of(name);
        let (guess, doubt) = match (evidence.role(named), named) {
            // The pixels were examined before the swizzle, so trust the file name.
            (_, Some(Named::Normal { .. })) if self.has(Key::Swizzle) => (Role::Normal, None),
            (found, _) => found,
        };
        let is_color = find!(own, Color).is_some_and(|color| color != Color::Linear)
            || guess == Role::Normal && self.omits(Key::Normal)
            || [Role::Mask, Role::Height].contains(&guess) && self.omits(Key::Data);
        let is_data = self.has(Key::Data)
            || self.has(Key::RoughnessFrom)
            || find!(own, Filter).is_some_and(Filter::is_min_max);
        let implied = match guess {
            _ if is_color => Some(evidence.color_role()),
            Role::Height if is_data => Some(Role::Height),
            _ => is_data.then_some(Role::Mask),
        };
        let stated = self.stated_role().or(implied);
        let mut role = stated.unwrap_or(guess);
        let mut traits = evidence.traits();
        // With `--alpha independent` or `--roughness-from`, alpha holds data, not transparency.
        let alpha_is_data =
            own.contains(&Setting::Alpha(Alpha::Independent)) || self.has(Key::RoughnessFrom);
        if alpha_is_data && [Role::Color, Role::Cutout].contains(&role) {
            (role, traits.has_alpha) = (Role::Color, false);
        }

        let is_upside_down = named == Some(Named::Normal { is_directx: true })
            && (role, self.target) == (Role::Normal, Target::Web)
            && !self.has(Key::FlipGreen);
        let warning = match doubt.filter(|_| stated.is_none()) {
            Some(doubt) => Some(format!("{doubt}: its role is {}, unless you set `role`", role.text())),
            None => is_upside_down.then(|| {
                "is named like a DirectX normal map, but glTF and three.js expect OpenGL's: set `flip-green`".into()
            }),
        };
        (role, traits, warning.map(|warning| format!("{} {warning}", name.display())))
    }

    /// Returns all the settings of a texture. The caller's come first, then those that its model
    /// calls for, and then the target's. A later one is left out if it conflicts with an earlier
    /// one, which `is_valid` decides.
    pub fn settings(
        &self,
        role: Role,
        traits: Traits,
        from_model: &[Setting],
        is_valid: impl Fn(&[Setting]) -> bool,
    ) -> Vec<Setting> {
        let mut settings = self.own.clone();
        // A flag for a folder's colour must not spoil its other textures.
        let is_color = [Role::Color, Role::Cutout].contains(&role);
        settings.retain(|setting| match setting {
            Setting::Bleed | Setting::Coverage(_) => {
                is_color || traits.has_alpha && [Role::Mask, Role::Hdr].contains(&role)
            }
            Setting::Alpha(_) => is_color || role == Role::Hdr,
            _ => true,
        });
        let chosen = format(self.target, role, traits);
        let stored = find!(settings, Format).or((!self.omits(Key::Format)).then_some(chosen));
        for choice in from_model.iter().cloned().chain(self.choices(role, traits, stored)) {
            let key = choice.key();
            let is_taken = |setting: &Setting| setting.key() == key || setting.key().excludes(key);
            if !self.omits(key) && !settings.iter().any(is_taken) {
                settings.push(choice);
                // A format that does not fit stays, to be reported.
                if key != Key::Format && !is_valid(&settings) {
                    settings.pop();
                }
            }
        }
        normalized(&settings)
    }

    /// Returns the target's settings for a texture that is stored in `format`.
    fn choices(&self, role: Role, traits: Traits, format: Option<Format>) -> Vec<Setting> {
        let mut choices = Vec::from_iter(format.map(Setting::Format));
        choices.extend(match role {
            // Bleeding and coverage need straight alpha.
            Role::Color | Role::Cutout | Role::Hdr if traits.is_premultiplied => None,
            Role::Color | Role::Hdr => traits.has_alpha.then_some(Setting::Bleed),
            Role::Cutout => Some(Setting::Coverage(CUTOUT_THRESHOLD)),
            Role::Normal => Some(Setting::Normal(Normal::Xyz)),
            Role::Mask | Role::Height => Some(Setting::Data),
        });
        if format.is_some_and(Format::is_compressed) {
            choices.push(Setting::Fit(Fit::Resize));
            choices
                .extend((traits.sample.is_float() && role != Role::Hdr).then_some(Setting::Clamp));
        }
        if self.target != Target::Desktop && !format.is_some_and(Format::is_etc1s) {
            choices.push(Setting::Zstd(DEFAULT_ZSTD));
        }
        if self.target == Target::Web && format == Some(Format::Uastc) && role != Role::Height {
            choices.push(Setting::Rdo(DEFAULT_RDO));
        }
        choices
    }
}
