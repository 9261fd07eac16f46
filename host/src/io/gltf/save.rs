//! Writes a model. A `.glb` file holds everything. In a `.gltf` file, each buffer and image stays
//! embedded or external as it was, and the external ones go in a folder of the model's own.

use std::collections::{HashMap, HashSet};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::json::Json;
use super::layout::ALIGNMENT;
use super::model::{Buffer, ImageFile, Model, Place, range};
use super::replace::{KTX2_TYPE, put};
use super::{glb, uri};
use crate::base::written::{OPEN_FILES, WrittenFile};
use crate::base::{Error, Result};

const BYTES_TYPE: &str = "application/octet-stream";

/// The files of a model, ready to be written.
pub struct ModelFiles {
    /// The external buffers and images.
    resources: Vec<(PathBuf, Arc<Vec<u8>>)>,
    path: PathBuf,
    json: Json,
    /// The chunks after the JSON, if the model is a GLB file.
    chunks: Option<Vec<glb::Chunk>>,
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

pub fn is_model_name(path: &Path) -> bool {
    has_extension(path, "gltf") || has_extension(path, "glb")
}

/// The folder for a model's external files.
struct Folder {
    name: String,
    files: Vec<(String, Arc<Vec<u8>>)>,
    /// The names in lower case, since some file systems ignore case.
    taken: HashSet<String>,
}

impl Folder {
    /// Adds a file called `wanted`, or nearly that if the name is taken, and returns its URI.
    fn add(&mut self, wanted: &Path, bytes: Arc<Vec<u8>>) -> String {
        let stem = wanted.file_stem().unwrap_or_default().to_string_lossy();
        let extension = wanted
            .extension()
            .map(|text| format!(".{}", text.to_string_lossy()))
            .unwrap_or_default();
        let numbered = (2..).map(|number| format!("{stem}_{number}{extension}"));
        let mut names = [format!("{stem}{extension}")].into_iter().chain(numbered);
        let name = names
            .find(|name| self.taken.insert(name.to_lowercase()))
            .expect("there are always more");
        let uri = uri::of_file(&self.name, &name);
        self.files.push((name, bytes));
        uri
    }
}

impl Model {
    /// Lays the model out for the output `path`.
    pub fn into_files(mut self, path: &Path) -> Result<ModelFiles> {
        let is_binary = has_extension(path, "glb");
        let name = format!("{}_files", path.file_stem().unwrap_or_default().to_string_lossy());
        let mut folder = Folder { name, files: Vec::new(), taken: HashSet::new() };
        self.place_images(is_binary, &mut folder)?;

        let mut chunks = Vec::new();
        for (index, buffer) in self.buffers.into_iter().enumerate() {
            let Some(Buffer { bytes, place }) = buffer else { continue };
            let json = &mut self.json.items_mut("buffers")[index];
            json.set("byteLength", bytes.len());
            match place {
                _ if is_binary && index == 0 => {
                    json.remove("uri");
                    chunks.push((glb::BIN, bytes));
                }
                Place::File(old) if !is_binary => json.set("uri", folder.add(&old, bytes.into())),
                Place::Chunk => json.set("uri", folder.add("buffer.bin".as_ref(), bytes.into())),
                // Any other buffer becomes a data URI. Merging buffers would renumber them.
                _ => json.set("uri", uri::of_data(BYTES_TYPE, &bytes)),
            }
        }
        if let Some((kind, _)) = self.other_chunks.first().filter(|_| !is_binary) {
            let kind = kind.escape_ascii();
            return Err(Error::Invalid(format!(
                "a .gltf file cannot hold the chunk \"{kind}\": use .glb"
            )));
        }
        chunks.extend(self.other_chunks);
        let resources = folder.files.into_iter();
        Ok(ModelFiles {
            resources: resources
                .map(|(name, bytes)| (path.with_file_name(&folder.name).join(name), bytes))
                .collect(),
            path: path.into(),
            json: self.json,
            chunks: is_binary.then_some(chunks),
        })
    }

    /// Stores each image that is new or that has to move. Images with the same new file share it.
    fn place_images(&mut self, is_binary: bool, folder: &mut Folder) -> Result<()> {
        let mut free_views = self.free_views();
        self.cut(&free_views)?;
        if is_binary && self.buffers.is_empty() && !self.images.is_empty() {
            self.buffers.push(Some(Buffer { bytes: Vec::new(), place: Place::Chunk }));
            self.json.items_mut("buffers").push(Json::default());
        }
        let has_chunk = is_binary && matches!(self.buffers.first(), Some(Some(_)));
        let mut offsets = HashMap::new();
        let mut uris = HashMap::new();
        for (index, ImageFile { bytes, place, is_new }) in
            self.images.clone().into_iter().enumerate()
        {
            let mut json = self.json.items("images")[index].clone();
            let media_type = json.text("mimeType").unwrap_or_else(|| media_type(&bytes).into());
            let buffer = match place {
                Place::View(_) if !is_new => continue,
                Place::View(view) => {
                    Some(range(&self.json, &self.json.items("bufferViews")[view], "")?.0)
                }
                _ => has_chunk.then_some(0),
            };
            match (buffer, place) {
                (Some(buffer), place) => {
                    let offset = *offsets
                        .entry((Arc::as_ptr(&bytes), buffer))
                        .or_insert_with(|| self.append(buffer, &bytes));
                    let free_view =
                        if let Place::View(view) = place { free_views.take(&view) } else { None };
                    let views = self.json.items_mut("bufferViews");
                    let mut view = free_view.map(|view| views[view].clone()).unwrap_or_default();
                    view.set("buffer", buffer);
                    view.set("byteOffset", offset);
                    view.set("byteLength", bytes.len());
                    json.set("bufferView", put(views, free_view, view));
                    json.set("mimeType", media_type);
                    json.remove("uri");
                }
                (None, Place::File(old)) if !is_binary => {
                    let name = if is_new { old.with_extension("ktx2") } else { old };
                    json.set(
                        "uri",
                        uris.entry(Arc::as_ptr(&bytes))
                            .or_insert_with(|| folder.add(&name, bytes.clone())),
                    );
                }
                (None, Place::DataUri) if !is_new => {}
                (None, _) => json.set("uri", uri::of_data(&media_type, &bytes)),
            }
            self.json.items_mut("images")[index] = json;
        }
        Ok(())
    }

    /// Adds `bytes` to a buffer that has data, and returns their offset.
    fn append(&mut self, buffer: usize, bytes: &[u8]) -> usize {
        let data = &mut self.buffers[buffer].as_mut().expect("the caller has checked it").bytes;
        let offset = data.len().next_multiple_of(ALIGNMENT);
        data.resize(offset, 0);
        data.extend_from_slice(bytes);
        offset
    }
}

/// Returns the media type of an image that the model gives none.
fn media_type(file: &[u8]) -> &'static str {
    match image::guess_format(file) {
        Ok(format) => format.to_mime_type(),
        Err(_) if file.starts_with(&ktx2::MAGIC) => KTX2_TYPE,
        Err(_) => BYTES_TYPE,
    }
}

impl ModelFiles {
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.resources.iter().map(|(path, _)| &**path).chain([&*self.path])
    }

    /// Writes the files, and returns their total size. They are written in groups of
    /// [`OPEN_FILES`]. None appears until its whole group is written, and the model appears last.
    pub fn save(self) -> Result<u64> {
        let mut bytes = Vec::new();
        let encode =
            if self.chunks.is_some() { serde_json::to_vec } else { serde_json::to_vec_pretty };
        let json = encode(&self.json).expect("every key is text");
        match self.chunks {
            Some(mut chunks) => {
                chunks.insert(0, (glb::JSON, json));
                glb::write(&chunks, &mut bytes).map_err(|error| error.in_file(&self.path))?;
            }
            None => bytes = json,
        }
        let mut files = self.resources;
        files.push((self.path, bytes.into()));
        for group in files.chunks(OPEN_FILES) {
            let write = |(path, bytes): &(PathBuf, Arc<Vec<u8>>)| {
                WrittenFile::new(path, |file| Ok(file.write_all(bytes)?))
            };
            group
                .iter()
                .map(write)
                .collect::<Result<Vec<_>>>()?
                .into_iter()
                .try_for_each(WrittenFile::commit)?;
        }
        Ok(files.iter().map(|(_, bytes)| bytes.len() as u64).sum())
    }
}
