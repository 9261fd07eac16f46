//! `oxel gltf`. The tests read and write the models with code of their own.

mod batches;
mod layout;
mod refusals;
mod textures;

use std::fs;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use oxel::Format;
use oxel_reference::pixels::{assorted, scenery};
use serde_json::{Value, json};

use crate::command::Folder;
use crate::material::{bumps, save_rgb};

/// Returns a folder that also has `colour.png`, `leaves.png` and `normals.png`, each 16×16.
fn with_images() -> Folder {
    let folder = Folder::new();
    save_rgb(&folder, "colour.png", &scenery(16, 16, 1));
    save_rgb(&folder, "normals.png", &bumps(16, 16, Format::Rgba8, 0.2));
    assorted(16, 16, 1).save(folder.path("leaves.png")).unwrap();
    folder
}

/// Returns a model with those `materials`, and one texture for each of the `images`' URIs.
fn model(images: &[&str], materials: Value) -> Value {
    json!({
        "asset": {"version": "2.0"},
        "images": Value::from_iter(images.iter().map(|uri| json!({"uri": uri}))),
        "textures": Value::from_iter((0..images.len()).map(|source| json!({"source": source}))),
        "materials": materials,
    })
}

/// Returns a model whose only material has `uri` as its base colour.
fn plain_model(uri: &str) -> Value {
    model(&[uri], json!([{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}]))
}

fn write(folder: &Folder, name: &str, model: &Value) {
    fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
    fs::write(folder.path(name), model.to_string()).unwrap();
}

fn data_uri(bytes: &[u8]) -> String {
    format!("data:application/octet-stream;base64,{}", BASE64_STANDARD.encode(bytes))
}

/// Builds a GLB file from its JSON and the chunks after it.
fn glb(json: &Value, chunks: &[(&[u8; 4], &[u8])]) -> Vec<u8> {
    let mut body = Vec::new();
    let text = json.to_string();
    for (kind, bytes) in [(b"JSON", text.as_bytes())].into_iter().chain(chunks.iter().copied()) {
        body.extend((bytes.len().next_multiple_of(4) as u32).to_le_bytes());
        body.extend([kind, bytes].concat());
        body.resize(body.len().next_multiple_of(4), if kind == b"JSON" { b' ' } else { 0 });
    }
    [&b"glTF\x02\0\0\0"[..], &(12 + body.len() as u32).to_le_bytes(), &body].concat()
}

/// A model that has been read, with everything that it refers to.
pub struct Opened {
    pub json: Value,
    buffers: Vec<Vec<u8>>,
    pub images: Vec<Vec<u8>>,
}

fn number(value: &Value) -> usize {
    value.as_u64().unwrap_or(0) as usize
}

impl Opened {
    pub fn new(path: &Path) -> Self {
        let file = fs::read(path).unwrap();
        let word = |at: usize| u32::from_le_bytes(file[at..][..4].try_into().unwrap()) as usize;
        let (text, chunk) = if file.starts_with(b"glTF") {
            assert_eq!((word(8), word(12) % 4), (file.len(), 0));
            let end = 20 + word(12);
            (&file[20..end], if end < file.len() { &file[end + 8..][..word(end)] } else { &[][..] })
        } else {
            (&file[..], &[][..])
        };
        let json: Value = serde_json::from_slice(text).unwrap();
        let fetch = |uri: &str| match uri.split_once(";base64,") {
            Some((_, text)) => BASE64_STANDARD.decode(text).unwrap(),
            None => {
                let name = percent_encoding::percent_decode_str(uri).decode_utf8().unwrap();
                fs::read(path.with_file_name(&*name)).unwrap()
            }
        };
        let items = |key: &str| json[key].as_array().cloned().unwrap_or_default().into_iter();
        let buffer = |(index, buffer): (usize, Value)| {
            let length = number(&buffer["byteLength"]);
            match buffer["uri"].as_str() {
                Some(uri) => fetch(uri)[..length].to_vec(),
                None if index == 0 => chunk[..length].to_vec(),
                None => Vec::new(),
            }
        };
        let buffers = items("buffers").enumerate().map(buffer).collect();
        let mut opened = Self { json: json.clone(), buffers, images: Vec::new() };
        let image = |image: Value| match image["uri"].as_str() {
            Some(uri) => fetch(uri),
            None => opened.bytes(&json["bufferViews"][number(&image["bufferView"])]).to_vec(),
        };
        opened.images = items("images").map(image).collect();
        opened
    }

    /// Returns the bytes of a buffer view, or of its extension.
    fn bytes(&self, view: &Value) -> &[u8] {
        &self.buffers[number(&view["buffer"])][number(&view["byteOffset"])..]
            [..number(&view["byteLength"])]
    }

    /// Returns the texture in the slot at the JSON `pointer`, which starts at the materials.
    fn texture(&self, pointer: &str) -> &Value {
        &self.json["textures"][number(&self.json["materials"].pointer(pointer).unwrap()["index"])]
    }

    /// Returns the KTX2 file in that slot.
    fn ktx2(&self, pointer: &str) -> &[u8] {
        let source = self.texture(pointer)["extensions"]["KHR_texture_basisu"]["source"]
            .as_u64()
            .unwrap() as usize;
        assert_eq!(self.json["images"][source]["mimeType"], "image/ktx2");
        &self.images[source]
    }
}

/// Saves `model` as `in.gltf`, bakes it with `flags`, and returns the result.
fn bake(folder: &Folder, model: &Value, flags: &str) -> Opened {
    write(folder, "in.gltf", model);
    folder.succeed(format!("gltf in.gltf -o out/a.gltf {flags}").trim());
    Opened::new(&folder.path("out/a.gltf"))
}

/// Returns the file that `oxel mip` makes with `arguments`.
fn mip(folder: &Folder, arguments: &str) -> Vec<u8> {
    folder.succeed(&format!("mip {arguments} -o expected.ktx2"));
    folder.read("expected.ktx2")
}
