//! Gives a model's textures their KTX2 images.
//!
//! No existing index changes, because extensions that oxel does not know may hold any of them. A
//! new texture or image takes the place of the one that it replaces, or else goes at the end.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::json::Json;
use super::model::{ImageFile, Model};
use super::slots::{BASISU, TextureUse, WEBP};
use crate::base::Result;

pub const KTX2_TYPE: &str = "image/ktx2";

impl Model {
    /// Makes each of the `baked` uses show the file in `files` with that index. With
    /// `keeps_originals` the old images stay as a fallback, and otherwise only where something else
    /// needs them.
    pub fn replace(
        &mut self,
        baked: &[(TextureUse, usize)],
        files: &[Arc<Vec<u8>>],
        keeps_originals: bool,
    ) -> Result<()> {
        if baked.is_empty() {
            return Ok(());
        }
        let mut free_textures = self.free_textures(baked)?;
        let mut free_images =
            if keeps_originals { BTreeSet::new() } else { self.free_images(&free_textures)? };
        let sources = baked.iter().map(|(usage, _)| self.sources(usage.texture));
        let sources = sources.collect::<Result<Vec<_>>>()?;
        let old_textures = self.json.items("textures").to_vec();
        let mut images = BTreeMap::new();
        let mut textures = BTreeMap::new();
        for (&(usage, file), sources) in baked.iter().zip(sources) {
            // A second image of the texture, in another format, is replaced too if nothing needs
            // it.
            for old in sources {
                let is_free = free_images.remove(&old);
                if is_free || old == usage.image {
                    images
                        .entry((old, file))
                        .or_insert_with(|| self.add_image(old, &files[file], is_free));
                }
            }
            let index = *textures.entry((usage.texture, file)).or_insert_with(|| {
                let old = &old_textures[usage.texture];
                let texture = with_ktx2(old, images[&(usage.image, file)], keeps_originals);
                let place = free_textures.take(&usage.texture);
                put(self.json.items_mut("textures"), place, texture)
            });
            let material = &mut self.json.items_mut("materials")[usage.material];
            usage.slot.in_material(material).set("index", index);
        }
        self.declare_extensions(keeps_originals);
        Ok(())
    }

    /// Returns the textures of which every use is among the `baked` ones.
    fn free_textures(&self, baked: &[(TextureUse, usize)]) -> Result<BTreeSet<usize>> {
        let key = |usage: &TextureUse| (usage.material, usage.slot.name);
        let baked_slots = BTreeSet::from_iter(baked.iter().map(|(usage, _)| key(usage)));
        let skipped = self.uses()?.into_iter().filter(|usage| !baked_slots.contains(&key(usage)));
        let unknown = self.unknown_uses().into_iter().map(|(_, texture)| texture);
        let needed = BTreeSet::from_iter(skipped.map(|usage| usage.texture).chain(unknown));
        Ok(&BTreeSet::from_iter(baked.iter().map(|(usage, _)| usage.texture)) - &needed)
    }

    /// Returns the images that nothing refers to once the `free_textures` have been replaced.
    fn free_images(&self, free_textures: &BTreeSet<usize>) -> Result<BTreeSet<usize>> {
        let (mut replaced, mut needed) = (BTreeSet::new(), BTreeSet::new());
        for (index, texture) in self.json.items("textures").iter().enumerate() {
            let sources = if free_textures.contains(&index) { &mut replaced } else { &mut needed };
            sources.extend(self.sources(index)?);
            let extensions = texture.get("extensions").into_iter().flat_map(Json::members);
            for (name, extension) in extensions.filter(|(name, _)| *name != WEBP) {
                needed.extend(
                    extension.integer("source", &format!("textures[{index}].extensions.{name}"))?,
                );
            }
        }
        Ok(&replaced - &needed)
    }

    /// Adds a KTX2 `file` that was made from the image `old`, and returns its index.
    fn add_image(&mut self, old: usize, file: &Arc<Vec<u8>>, replaces_old: bool) -> usize {
        let place = replaces_old.then_some(old);
        let mut json = self.json.items("images")[old].clone();
        json.set("mimeType", KTX2_TYPE);
        put(self.json.items_mut("images"), place, json);
        let image = ImageFile { bytes: file.clone(), is_new: true, ..self.images[old].clone() };
        put(&mut self.images, place, image)
    }

    fn declare_extensions(&mut self, has_fallback: bool) {
        let mut textures = self.json.items("textures").iter();
        let has_webp = textures.any(|texture| texture.at(&["extensions", WEBP]).is_some());
        for (list, has_basisu) in [("extensionsUsed", true), ("extensionsRequired", !has_fallback)]
        {
            let names = self.json.items_mut(list);
            let is =
                |json: &Json, name: &str| json.value::<String>().is_some_and(|text| text == name);
            names.retain(|name| has_webp || !is(name, WEBP));
            if has_basisu && !names.iter().any(|name| is(name, BASISU)) {
                names.push(Json::of(BASISU));
            }
            // glTF allows no empty array.
            if names.is_empty() {
                self.json.remove(list);
            }
        }
    }
}

/// Returns `texture` with the KTX2 image `image`.
fn with_ktx2(texture: &Json, image: usize, keeps_originals: bool) -> Json {
    let mut texture = texture.clone();
    if !keeps_originals {
        texture.remove("source");
        texture.entry("extensions").remove(WEBP);
    }
    texture.entry("extensions").entry(BASISU).set("source", image);
    texture
}

/// Puts `item` at the index `place`, or else at the end, and returns its index.
pub fn put<T>(items: &mut Vec<T>, place: Option<usize>, item: T) -> usize {
    match place {
        Some(index) => items[index] = item,
        None => items.push(item),
    }
    place.unwrap_or(items.len() - 1)
}
