//! Output folders, and the files of levels in them.

use std::path::Path;
use std::{fs, io};

use anyhow::bail;

/// `create_dir_all` alone fails on a new folder whose name ends in `/.`, as scripts write it.
pub fn create_folder(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder.components().as_path())
}

/// Refuses an output whose folder cannot be made because a file is in the way, so that the work is
/// not done for nothing. The folder itself is made when the output is written.
pub fn require_way_to(output: &Path) -> anyhow::Result<()> {
    match output.ancestors().skip(1).find(|folder| folder.exists()) {
        Some(file) if !file.is_dir() => {
            bail!("{}: {} is not a folder", output.display(), file.display())
        }
        _ => Ok(()),
    }
}

/// The N of a file `level_N…` or `layer_L_level_N…`.
pub fn level_of(name: &str) -> Option<usize> {
    let rest = name
        .strip_prefix("level_")
        .or_else(|| Some(name.strip_prefix("layer_")?.split_once("_level_")?.1))?;
    rest.split_once(['.', '_'])?.0.parse().ok()
}

/// A warning of the files `…level_N…` in `folder` that an earlier run left, whose N is `levels` or
/// more.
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
