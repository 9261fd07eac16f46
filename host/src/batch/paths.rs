//! Checks on output paths, and the names of the files in a folder of levels.

#[cfg(feature = "cli")]
pub mod wildcards;

use std::path::Path;
use std::{fs, io};

use crate::base::paths::canonical;
use crate::base::{Error, Result};
use crate::io::container::Container;
use crate::types::FileFormat;

/// Rejects an output whose folder cannot be created because a file is in the way, so that no work
/// is wasted. The folder itself is created later, when the output is written.
pub fn require_creatable(output: &Path) -> Result<()> {
    match output.ancestors().skip(1).find(|folder| folder.exists()) {
        Some(file) if !file.is_dir() => {
            let message = format!("{} is not a folder", file.display());
            Err(Error::Io(io::Error::new(io::ErrorKind::NotADirectory, message)).in_file(output))
        }
        _ => Ok(()),
    }
}

/// Rejects an `output` that would overwrite one of `inputs`: either the same file under any name,
/// or a folder in which an input is named like a level.
pub fn protect_inputs(inputs: &[impl AsRef<Path>], output: &Path) -> Result<()> {
    let Ok(output) = canonical(output) else { return Ok(()) };
    let is_level = |input: &Path| {
        input.parent() == Some(&output)
            && input.file_name().and_then(|name| level_of(name.to_str()?)).is_some()
    };
    let is_at_risk = |input: &&Path| {
        canonical(input).is_ok_and(|real| real.is_file() && (real == output || is_level(&real)))
    };
    inputs
        .iter()
        .map(AsRef::as_ref)
        .find(is_at_risk)
        .map_or(Ok(()), |input| Err(overwrite_error(input)))
}

pub fn overwrite_error(input: &Path) -> Error {
    Error::Invalid("it is an input, and would be overwritten".into()).in_file(input)
}

/// Returns the level number N from a file name `level_N…` or `layer_L_level_N…`.
fn level_of(name: &str) -> Option<usize> {
    let rest = name
        .strip_prefix("level_")
        .or_else(|| Some(name.strip_prefix("layer_")?.split_once("_level_")?.1))?;
    rest.split_once(['.', '_'])?.0.parse().ok()
}

/// Returns a warning if an earlier run left files `…level_N…` in `folder` with N ≥ `levels`.
pub fn stale_levels(folder: &Path, levels: usize) -> Option<String> {
    let names = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|entry| entry.file_name().into_string().ok());
    let mut stale: Vec<_> = names.filter(|name| level_of(name) >= Some(levels)).collect();
    stale.sort_by_key(|name| (level_of(name), name.clone()));
    (!stale.is_empty()).then(|| {
        format!(
            "{} still has deeper levels from an earlier run: {}",
            folder.display(),
            stale.join(", ")
        )
    })
}

/// Returns whether `path` has the extension of an image or a texture. `.astc` counts if
/// `takes_astc` is set.
pub fn is_image_name(path: &Path, takes_astc: bool) -> bool {
    FileFormat::of(path).is_ok() || takes_astc && Container::of(path).ok() == Some(Container::Astc)
}

/// Refuses an input that is missing, without opening it.
#[cfg(feature = "cli")]
pub fn require_exists(input: &Path) -> Result<()> {
    if input != crate::base::open::STDIN {
        input.metadata().map_err(|error| Error::Io(error).in_file(input))?;
    }
    Ok(())
}
