//! Reading a model, with its buffers and its images.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::glb::{self, Chunk, Chunks};
use super::json::Json;
use super::uri::{self, Folders, Location};
use crate::base::{Error, Result, open};
use crate::io::input::unsupported;

/// A model of which only the JSON has been read.
pub struct Document {
    json: Json,
    folders: Folders,
    /// The rest of a GLB file.
    chunks: Option<Chunks<BufReader<File>>>,
}

/// Where a model keeps a buffer or an image.
#[derive(Clone, PartialEq)]
pub enum Place {
    File(PathBuf),
    DataUri,
    /// The binary chunk of a GLB file.
    Chunk,
    /// The buffer view with that index.
    View(usize),
}

pub struct Buffer {
    pub bytes: Vec<u8>,
    pub place: Place,
}

#[derive(Clone)]
pub struct ImageFile {
    pub bytes: Arc<Vec<u8>>,
    /// For a new image, this is the place of the image that it was made from.
    pub place: Place,
    pub is_new: bool,
}

pub struct Model {
    pub(super) json: Json,
    /// A buffer has no data if it is only the fallback for compressed geometry.
    pub(super) buffers: Vec<Option<Buffer>>,
    pub(super) images: Vec<ImageFile>,
    /// The chunks of a GLB file that glTF does not define.
    pub(super) other_chunks: Vec<Chunk>,
}

/// Says which part of the model `error` is about.
fn about(owner: &str, error: Error) -> Error {
    match error {
        Error::File { .. } | Error::Decode(_) => Error::Decode(format!("{owner}: {error}")),
        other => other,
    }
}

/// Returns the index at `key` of `object`, which is called `owner`, into the model's array `list`.
pub fn index(
    root: &Json,
    object: &Json,
    owner: &str,
    key: &str,
    list: &str,
) -> Result<Option<usize>> {
    let count = root.items(list).len();
    match object.integer(key, owner)? {
        Some(index) if index >= count => Err(Error::Decode(format!(
            "{owner}.{key} is {index}, but the model has {count} {list}"
        ))),
        index => Ok(index),
    }
}

impl Document {
    /// Reads the model's JSON. Its URIs may refer to its own folder, and to `allowed`.
    pub fn open(path: &Path, allowed: Option<&Path>) -> Result<Self> {
        let mut reader = BufReader::new(open::input(path)?);
        let (mut text, mut chunks) = (Vec::new(), None);
        if reader.fill_buf()?.starts_with(glb::MAGIC) {
            let (json, rest) = Chunks::open(reader)?;
            (text, chunks) = (json, Some(rest));
        } else {
            reader.read_to_end(&mut text)?;
        }
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&text);
        if is_malformed {
            return Err(Error::Decode("it is not a glTF model: its text is not UTF-8".into()));
        }
        // Some writers pad a JSON chunk with zeros.
        let json = Json::parse(text.trim_end_matches('\0'))?;
        match json.get("asset").and_then(|asset| asset.text("version")) {
            Some(version) if version.starts_with("2.") => {}
            Some(version) => return Err(unsupported("glTF", format!("version {version}"))),
            None => {
                return Err(Error::Decode(
                    "it is not a glTF model: it has no asset.version".into(),
                ));
            }
        }
        Ok(Self { json, folders: Folders::new(path, allowed), chunks })
    }

    /// Returns the files that the buffers and the images are in.
    pub fn files(&self) -> Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        for list in ["buffers", "images"] {
            for (index, item) in self.json.items(list).iter().enumerate() {
                let Some(uri) = item.text("uri") else { continue };
                let location = self.folders.locate(&uri);
                if let Location::File(file) =
                    location.map_err(|error| about(&format!("{list}[{index}]"), error))?
                {
                    files.push(file);
                }
            }
        }
        Ok(files)
    }

    /// Reads what the URI of `item` refers to, if it has one.
    fn fetch(&self, item: &Json, owner: &str) -> Result<Option<(Vec<u8>, Place)>> {
        let read = |uri: String| match self.folders.locate(&uri)? {
            Location::Data(data) => Ok((uri::decode(&data)?, Place::DataUri)),
            Location::File(file) => Ok((
                fs::read(&file).map_err(|error| Error::Io(error).in_file(&file))?,
                Place::File(file),
            )),
        };
        item.text("uri").map(read).transpose().map_err(|error| about(owner, error))
    }

    /// Reads the buffers and the images.
    pub fn load(mut self) -> Result<Model> {
        let mut other_chunks =
            self.chunks.take().into_iter().flatten().collect::<Result<Vec<_>>>()?;
        let has_chunk = other_chunks.first().is_some_and(|(kind, _)| *kind == glb::BIN);
        let mut chunk = has_chunk.then(|| (other_chunks.remove(0).1, Place::Chunk));
        let mut buffers = Vec::new();
        for (index, item) in self.json.items("buffers").iter().enumerate() {
            let owner = format!("buffers[{index}]");
            // Only the first buffer can be the chunk.
            let Some((mut bytes, place)) = self.fetch(item, &owner)?.or(chunk.take()) else {
                buffers.push(None);
                continue;
            };
            let (found, length) =
                (bytes.len(), item.integer("byteLength", &owner)?.unwrap_or(bytes.len()));
            if found < length {
                return Err(Error::Decode(format!(
                    "{owner} has {found} bytes, and not its byteLength of {length}"
                )));
            }
            bytes.truncate(length);
            buffers.push(Some(Buffer { bytes, place }));
        }

        let mut images = Vec::new();
        for (number, item) in self.json.items("images").iter().enumerate() {
            let owner = format!("images[{number}]");
            let (bytes, place) = match index(&self.json, item, &owner, "bufferView", "bufferViews")?
            {
                Some(view) => {
                    let owner = format!("bufferViews[{view}]");
                    let (buffer, range) =
                        range(&self.json, &self.json.items("bufferViews")[view], &owner)?;
                    let bytes = buffers[buffer].as_ref().and_then(|buffer| buffer.bytes.get(range));
                    let beyond = || {
                        Error::Decode(format!(
                            "{owner} reaches beyond the data of buffers[{buffer}]"
                        ))
                    };
                    (bytes.ok_or_else(beyond)?.to_vec(), Place::View(view))
                }
                None => self.fetch(item, &owner)?.ok_or_else(|| {
                    Error::Decode(format!("{owner} has neither a uri nor a bufferView"))
                })?,
            };
            images.push(ImageFile { bytes: Arc::new(bytes), place, is_new: false });
        }
        Ok(Model { json: self.json, buffers, images, other_chunks })
    }
}

/// Returns the buffer and the bytes in it that `object`, which is called `owner`, refers to.
pub fn range(root: &Json, object: &Json, owner: &str) -> Result<(usize, Range<usize>)> {
    let missing = |key| Error::Decode(format!("{owner} has no {key}"));
    let buffer =
        index(root, object, owner, "buffer", "buffers")?.ok_or_else(|| missing("buffer"))?;
    let start = object.integer("byteOffset", owner)?.unwrap_or(0);
    let length = object.integer("byteLength", owner)?.ok_or_else(|| missing("byteLength"))?;
    Ok((buffer, start..start + length))
}

impl Model {
    /// Returns an image's file, such as a PNG.
    pub fn image(&self, index: usize) -> &[u8] {
        &self.images[index].bytes
    }

    /// Returns an image's index, with its file's name or its own, for messages.
    pub fn image_name(&self, index: usize) -> String {
        let name = match &self.images[index].place {
            Place::File(path) => path.file_name().map(|name| name.to_string_lossy().into()),
            _ => self.json.items("images")[index].text("name"),
        };
        format!("images[{index}]{}", name.map(|name| format!(" ({name})")).unwrap_or_default())
    }
}
