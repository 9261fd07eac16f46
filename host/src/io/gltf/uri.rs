//! The URIs of a model's buffers and images. A model is not trusted, so they reach only into the
//! folders that the user has named.

use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use data_url::DataUrl;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::base::open::STDIN;
use crate::base::paths::absolute;
use crate::base::{Error, Result};

/// What RFC 3986 does not allow unencoded in a name.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// The folders that a model may read from. The first is its own.
pub struct Folders(Vec<PathBuf>);

pub enum Location<'a> {
    Data(DataUrl<'a>),
    File(PathBuf),
}

impl Folders {
    pub fn new(model: &Path, allowed: Option<&Path>) -> Self {
        // A model on stdin or a pipe has no folder of its own, and gets the current one.
        let own =
            model.parent().filter(|_| model.is_file() && model != STDIN).unwrap_or("".as_ref());
        Self([own].into_iter().chain(allowed).map(Path::to_owned).collect())
    }

    /// Returns what `uri` refers to. A file must exist.
    pub fn locate<'a>(&self, uri: &'a str) -> Result<Location<'a>> {
        if let Ok(data) = DataUrl::process(uri) {
            return Ok(Location::Data(data));
        }
        let refuse = |reason: &str| Err(Error::Decode(format!("{uri:?} {reason}")));
        let is_scheme = |start: &str| {
            let is_allowed =
                |letter: char| letter.is_ascii_alphanumeric() || "+-.".contains(letter);
            // One letter is a Windows drive.
            start.len() > 1 && start.chars().all(is_allowed)
        };
        let Ok(path) = percent_decode_str(uri).decode_utf8() else {
            return refuse("is not percent-encoded UTF-8");
        };
        // Some exporters on Windows write backslashes.
        let path = path.replace('\\', "/");
        if path.starts_with("//") || uri.split_once(':').is_some_and(|(start, _)| is_scheme(start))
        {
            return refuse("is a URL, and only files are read: make it a relative path");
        }
        let is_absolute = path.starts_with('/') || path.get(1..3) == Some(":/");
        let file = self.0[0].join(&path);
        let folders =
            self.0[usize::from(is_absolute)..].iter().map(|folder| absolute(&folder.join(".")));
        let refuse_place = || match is_absolute {
            true => refuse("is an absolute path: set `allow-folder` to read it"),
            false => refuse("is outside the model's folder: set `allow-folder` to read it"),
        };
        // Links are resolved, so that none leads out of the folders.
        match file.canonicalize() {
            Ok(real)
                if !folders
                    .clone()
                    .flat_map(|folder| folder.canonicalize())
                    .any(|folder| real.starts_with(folder)) =>
            {
                refuse_place()
            }
            Ok(real) if real.is_file() => Ok(Location::File(file)),
            Ok(_) => refuse("is not a file"),
            Err(_) if !folders.clone().any(|folder| absolute(&file).starts_with(folder)) => {
                refuse_place()
            }
            Err(error) => Err(Error::Io(error).in_file(&file)),
        }
    }
}

pub fn decode(data: &DataUrl) -> Result<Vec<u8>> {
    let decoded = data.decode_to_vec().map(|(bytes, _)| bytes);
    decoded.map_err(|_| Error::Decode("its data URI is not valid base64".into()))
}

pub fn of_data(media_type: &str, bytes: &[u8]) -> String {
    format!("data:{media_type};base64,{}", BASE64_STANDARD.encode(bytes))
}

pub fn of_file(folder: &str, name: &str) -> String {
    [folder, name].map(|part| utf8_percent_encode(part, RESERVED).to_string()).join("/")
}
