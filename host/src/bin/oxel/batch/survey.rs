//! Finding a batch's inputs, and making sure that no output overwrites another or an input.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Error, Result, anyhow, bail};
use oxel::FileFormat;
use walkdir::{DirEntry, WalkDir};

use super::work::Entry;
use crate::errors::Usage;
use crate::inputs::overwritten;

pub struct Found {
    pub path: PathBuf,
    /// Its place in the mirrored folder.
    pub name: PathBuf,
    /// The path that rules see.
    pub matched_as: PathBuf,
}

/// What could not be listed, and why.
pub type Unread = (PathBuf, Error);

/// The files that are named, and the pictures in the folders that are.
pub fn find(inputs: &[PathBuf], output: &Path) -> Result<(Vec<Found>, Vec<Unread>)> {
    let (mut found, mut unread, output) = (Vec::new(), Vec::new(), output.canonicalize().ok());
    let is_output = |folder: &Path| output.is_some() && folder.canonicalize().ok() == output;
    for input in inputs {
        if !input.is_dir() {
            let name = input.file_name().unwrap_or(input.as_os_str()).into();
            found.push(Found { path: input.clone(), name, matched_as: input.clone() });
            continue;
        }
        if is_output(input) {
            let input = input.display();
            Err(Usage(format!(
                "{input}: the outputs need a folder of their own, or the next run would read them"
            )))?;
        }
        // Among hidden files are the `._*.png` that macOS leaves, which are no pictures.
        let is_wanted = |entry: &DirEntry| {
            let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
            entry.depth() == 0
                || !(is_hidden || entry.file_type().is_dir() && is_output(entry.path()))
        };
        for entry in WalkDir::new(input)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(is_wanted)
        {
            match entry {
                Ok(entry)
                    if entry.file_type().is_file() && FileFormat::of(entry.path()).is_ok() =>
                {
                    let name: PathBuf = entry.path().strip_prefix(input)?.into();
                    found.push(Found { path: entry.into_path(), matched_as: name.clone(), name });
                }
                Ok(_) => {}
                Err(error) => {
                    let path = error.path().unwrap_or(input).to_owned();
                    let cause = error.io_error().map_or(
                        "it is a link to a folder that holds it".into(),
                        ToString::to_string,
                    );
                    unread.push((path.clone(), anyhow!("{}: {cause}", path.display())));
                }
            }
        }
    }
    if found.is_empty() && unread.is_empty() {
        bail!("{}: there are no pictures in it", inputs[0].display());
    }
    Ok((found, unread))
}

/// Names that differ only in case count as one, since they are on Windows and macOS, where textures
/// end up.
pub fn require_own_outputs(entries: &[Entry], folder: &Path) -> Result<(), Usage> {
    let inputs: HashSet<_> =
        entries.iter().filter_map(|entry| entry.input.canonicalize().ok()).collect();
    let mut taken = HashMap::new();
    for Entry { input, name, .. } in entries {
        let output = folder.join(name);
        let spelling = name.as_os_str().to_ascii_lowercase();
        if let Some(other) = taken.insert(spelling, input) {
            let [other, input, output] = [other, input, &output].map(|path| path.display());
            return Err(Usage(format!("{other} and {input} would both become {output}")));
        }
        if output.canonicalize().is_ok_and(|output| inputs.contains(&output)) {
            return Err(overwritten(output.display()));
        }
    }
    Ok(())
}
