//! The action that bakes a model's textures.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::mip::MipAction;
use crate::base::{Error, Result, require};
use crate::batch::evidence::Traits;
use crate::batch::role::{Role, Target};
use crate::batch::setting::{Key, Setting, find};
use crate::batch::target::Targeted;
use crate::io::gltf::{Content, TextureUse, Transparency, is_model_name};
use crate::types::{Alpha, Color, Swizzle};

/// The settings of the slots that rules have named. A slot has `None` if a rule skips it.
pub type SlotSettings = BTreeMap<String, Option<Vec<Setting>>>;

#[derive(Clone, Debug, PartialEq)]
pub struct GltfAction {
    /// The settings of every slot that no rule names.
    textures: Targeted,
    pub slots: SlotSettings,
    pub keeps_originals: bool,
    pub allowed_folder: Option<PathBuf>,
}

impl GltfAction {
    pub fn new(settings: &[Setting], output: &Path) -> Result<Self> {
        if !is_model_name(output) {
            let advice = "cannot write a model there: use a .gltf or .glb file";
            return Err(Error::Invalid(advice.into()).in_file(output));
        }
        Ok(Self {
            textures: targeted(settings)?,
            slots: SlotSettings::new(),
            keeps_originals: settings.contains(&Setting::KeepOriginals),
            allowed_folder: find!(settings, AllowFolder),
        })
    }

    /// Returns how to bake the image in `usage`: its role, its action and its settings. Returns
    /// `None` if a rule skips its slot. `has_data_in_alpha` says whether any slot reads data from
    /// that image's alpha.
    pub fn bake(
        &self,
        usage: &TextureUse,
        has_data_in_alpha: bool,
    ) -> Result<Option<(Role, MipAction, Vec<Setting>)>> {
        let targeted = match self.slots.get(usage.slot.name) {
            Some(Some(settings)) => &targeted(settings)?,
            Some(None) => return Ok(None),
            None => &self.textures,
        };
        // Stating the colour also overrides any profile in the file, as glTF requires.
        let srgb = Setting::Color(Color::Srgb);
        let opaque = Setting::Swizzle(Swizzle::OPAQUE);
        let (role, mut from_model) = match (usage.slot.content, usage.transparency) {
            (Content::BaseColor, Transparency::Mask(cutoff)) => {
                (Role::Cutout, vec![srgb, Setting::Coverage(cutoff)])
            }
            (Content::BaseColor, Transparency::Blend) => (Role::Color, vec![srgb, Setting::Bleed]),
            (Content::BaseColor | Content::Color, _) => (Role::Color, vec![srgb, opaque]),
            (Content::ColorAndData, _) => {
                (Role::Color, vec![srgb, Setting::Alpha(Alpha::Independent)])
            }
            (Content::Normals, _) => (Role::Normal, vec![opaque]),
            // Every slot of data then shares one texture.
            (Content::Data | Content::DataInAlpha, _) if has_data_in_alpha => (Role::Mask, vec![]),
            (Content::Data | Content::DataInAlpha, _) => (Role::Mask, vec![opaque]),
        };
        from_model.push(Setting::Wrap(usage.wrap));
        let (action, settings) =
            MipAction::targeting(targeted, role, Traits::OPAQUE, &from_model, KTX2.as_ref())?;
        Ok(Some((role, action, settings)))
    }
}

/// A name that selects the container of a model's textures.
const KTX2: &str = "texture.ktx2";

/// Checks the settings of a model's textures.
fn targeted(settings: &[Setting]) -> Result<Targeted> {
    let is_basis = find!(settings, Format).is_none_or(|format| format.is_basis());
    let is_web = find!(settings, Target).is_none_or(|target| target == Target::Web);
    require!(is_basis && is_web, "glTF holds only etc1s and uastc, so its only target is web");
    for name in find!(settings, Omit).unwrap_or_default() {
        let is_needed = [Key::Format, Key::Fit].map(Key::name).contains(&&*name);
        require!(!is_needed, "glTF needs the `{name}` that oxel chooses, so it cannot be left out");
    }
    let mut own = settings.to_vec();
    own.retain(|setting| !setting.key().is_for_model());
    let targeted = Targeted::new(Target::Web, &own);
    MipAction::targeting(&targeted, Role::Color, Traits::OPAQUE, &[], KTX2.as_ref())?;
    Ok(targeted)
}
