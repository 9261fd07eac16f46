//! The slots in which a material holds its textures, and what each says about its image.

use std::collections::BTreeSet;

use super::json::Json;
use super::model::{Model, index};
use crate::base::{Error, Result};
use crate::types::Wrap;

pub const BASISU: &str = "KHR_texture_basisu";
pub const WEBP: &str = "EXT_texture_webp";
/// The alpha-test threshold of a material that states none.
const DEFAULT_CUTOFF: f32 = 0.5;

/// What a shader reads from a slot's texture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Content {
    /// sRGB colour.
    Color,
    /// sRGB colour, with the material's transparency in alpha.
    BaseColor,
    /// sRGB colour, with data in alpha.
    ColorAndData,
    Normals,
    /// Data in red, green or blue.
    Data,
    DataInAlpha,
}

#[derive(Debug, PartialEq)]
pub struct Slot {
    /// The keys from a material to the object that has the slot.
    parent: &'static [&'static str],
    pub name: &'static str,
    pub content: Content,
}

macro_rules! slots {
    ($([$($key:literal),*] $($name:literal $content:ident),*;)*) => {
        &[$({
            const PARENT: &[&str] = &[$($key),*];
            &[$(Slot { parent: PARENT, name: $name, content: Content::$content }),*]
        }),*]
    };
}

/// The slots of glTF and of Khronos's material extensions, grouped by the object that has them.
pub const SLOTS: &[&[Slot]] = slots! {
    ["pbrMetallicRoughness"] "baseColorTexture" BaseColor, "metallicRoughnessTexture" Data;
    [] "normalTexture" Normals, "occlusionTexture" Data, "emissiveTexture" Color;
    ["extensions", "KHR_materials_anisotropy"] "anisotropyTexture" Data;
    ["extensions", "KHR_materials_clearcoat"] "clearcoatTexture" Data,
        "clearcoatRoughnessTexture" Data, "clearcoatNormalTexture" Normals;
    ["extensions", "KHR_materials_diffuse_transmission"] "diffuseTransmissionTexture" DataInAlpha,
        "diffuseTransmissionColorTexture" Color;
    ["extensions", "KHR_materials_iridescence"] "iridescenceTexture" Data,
        "iridescenceThicknessTexture" Data;
    ["extensions", "KHR_materials_pbrSpecularGlossiness"] "diffuseTexture" BaseColor,
        "specularGlossinessTexture" ColorAndData;
    ["extensions", "KHR_materials_sheen"] "sheenColorTexture" Color,
        "sheenRoughnessTexture" DataInAlpha;
    ["extensions", "KHR_materials_specular"] "specularTexture" DataInAlpha,
        "specularColorTexture" Color;
    ["extensions", "KHR_materials_transmission"] "transmissionTexture" Data;
    ["extensions", "KHR_materials_volume"] "thicknessTexture" Data;
};

/// How a material uses the alpha of its base colour.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Transparency {
    Opaque,
    Blend,
    /// An alpha test, which the texels with at least this alpha pass.
    Mask(f32),
}

/// One slot of one material, with the PNG, JPEG or WebP image in it.
#[derive(Clone, Copy)]
pub struct TextureUse {
    pub(super) material: usize,
    pub slot: &'static Slot,
    pub(super) texture: usize,
    pub image: usize,
    pub wrap: [Wrap; 2],
    pub transparency: Transparency,
}

impl Slot {
    fn path(&self, material: usize) -> String {
        let keys = self.parent.iter().chain([&self.name]).map(|key| format!(".{key}"));
        format!("materials[{material}]{}", String::from_iter(keys))
    }

    /// Returns the object in `material` that has the index of the slot's texture.
    pub(super) fn in_material<'a>(&self, material: &'a mut Json) -> &'a mut Json {
        self.parent.iter().fold(material, |json, key| json.entry(key)).entry(self.name)
    }
}

impl Model {
    /// Returns every use of an image in one of the [`SLOTS`]. A texture that already has a KTX2
    /// image is left out.
    pub fn uses(&self) -> Result<Vec<TextureUse>> {
        let root = &self.json;
        let mut uses = Vec::new();
        for (material, json) in root.items("materials").iter().enumerate() {
            for slot in SLOTS.iter().copied().flatten() {
                let Some(info) = json.at(slot.parent).and_then(|parent| parent.get(slot.name))
                else {
                    continue;
                };
                let owner = slot.path(material);
                let texture = index(root, info, &owner, "index", "textures")?
                    .ok_or_else(|| Error::Decode(format!("{owner} has no index")))?;
                let has_ktx2 =
                    root.items("textures")[texture].at(&["extensions", BASISU]).is_some();
                let wrap = self.wrap(texture)?;
                if let Some(&image) = self.sources(texture)?.first().filter(|_| !has_ktx2) {
                    let transparency = transparency(json, slot);
                    uses.push(TextureUse { material, slot, texture, image, wrap, transparency });
                }
            }
        }
        Ok(uses)
    }

    /// Returns the texture's own image and then its WebP image, of those that it has.
    pub(super) fn sources(&self, texture: usize) -> Result<Vec<usize>> {
        let json = &self.json.items("textures")[texture];
        let owner = format!("textures[{texture}]");
        let source = |object, owner: &str| index(&self.json, object, owner, "source", "images");
        let webp = json.at(&["extensions", WEBP]);
        let webp =
            webp.map(|webp| source(webp, &format!("{owner}.extensions.{WEBP}"))).transpose()?;
        Ok(source(json, &owner)?.into_iter().chain(webp.flatten()).collect())
    }

    fn wrap(&self, texture: usize) -> Result<[Wrap; 2]> {
        const CLAMP_TO_EDGE: f64 = 33071.0;
        const MIRRORED_REPEAT: f64 = 33648.0;
        let root = &self.json;
        let json = &root.items("textures")[texture];
        let sampler = index(root, json, &format!("textures[{texture}]"), "sampler", "samplers")?;
        let sampler = sampler.map(|sampler| &root.items("samplers")[sampler]);
        Ok(["wrapS", "wrapT"].map(|key| {
            match sampler.and_then(|sampler| sampler.get(key)?.value()) {
                Some(CLAMP_TO_EDGE) => Wrap::Clamp,
                Some(MIRRORED_REPEAT) => Wrap::Mirror,
                _ => Wrap::Repeat,
            }
        }))
    }

    /// Returns the textures in slots that oxel does not know, each with the slot's path. By
    /// convention, the key of a slot ends in `Texture`.
    pub(super) fn unknown_uses(&self) -> Vec<(String, usize)> {
        let materials = 0..self.json.items("materials").len();
        let paths = |material| SLOTS.iter().copied().flatten().map(move |slot| slot.path(material));
        let known = BTreeSet::from_iter(materials.flat_map(paths));
        let mut uses = Vec::new();
        self.json.walk("", &mut |path, json| {
            if (path.ends_with("Texture") || path.ends_with(".texture"))
                && !known.contains(path)
                && let Ok(Some(texture)) = json.integer("index", path)
            {
                uses.push((path.into(), texture));
            }
        });
        uses
    }

    /// Describes the parts of the model that oxel cannot bake or copy.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::from_iter(self.unknown_uses().into_iter().map(|(path, texture)| {
            format!("{path} is a slot that oxel does not know, so textures[{texture}] stays as it is")
        }));
        for (index, texture) in self.json.items("textures").iter().enumerate() {
            if texture.at(&["extensions", BASISU]).is_some() {
                warnings.push(format!(
                    "textures[{index}] already has a KTX2 image, and stays as it is"
                ));
            }
        }
        self.json.walk("", &mut |path, json| {
            if path.ends_with(".uri")
                && path.split('.').any(|key| key == "extensions")
                && let Some(uri) = json.value::<String>().filter(|uri| !uri.starts_with("data:"))
            {
                warnings.push(format!("{path} refers to {uri:?}, which is not copied"));
            }
        });
        warnings
    }
}

/// Returns how `material` uses the alpha of the texture in `slot`.
fn transparency(material: &Json, slot: &Slot) -> Transparency {
    let factor_key = slot.name.replace("Texture", "Factor");
    let factor =
        material.at(slot.parent).and_then(|parent| parent.items(&factor_key).get(3)?.value());
    let cutoff = material.get("alphaCutoff").and_then(Json::value).unwrap_or(DEFAULT_CUTOFF);
    // The shader multiplies the texture's alpha by the factor's, and then tests it.
    let threshold = cutoff / factor.unwrap_or(1.0_f32);
    match material.text("alphaMode").as_deref() {
        _ if slot.content != Content::BaseColor => Transparency::Opaque,
        Some("MASK") if cutoff <= 0.0 => Transparency::Opaque,
        Some("MASK") if threshold > 0.0 && threshold <= 1.0 => Transparency::Mask(threshold),
        // No texel passes such a test until an animation changes the material.
        Some("MASK" | "BLEND") => Transparency::Blend,
        _ => Transparency::Opaque,
    }
}
