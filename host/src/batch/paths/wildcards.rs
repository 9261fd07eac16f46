//! Expands `*` and `?` in paths, which the shells of Windows leave to each program.

use std::ffi::OsStr;
use std::fs;
use std::path::{Component, Path, PathBuf};

use crate::batch::patterns::{Pattern, fold_name};

/// Returns whether `path` has a `*` or a `?`, other than in a prefix such as `\\?\`.
pub fn has_wildcards(path: &Path) -> bool {
    path.components().any(|part| pattern_in(part).is_some())
}

/// Returns the files and folders that `path` matches, ordered by name and ignoring case.
///
/// As in a Unix shell, a wildcard stays within one name, and does not match a leading dot.
pub fn expand(path: &Path) -> Vec<PathBuf> {
    let mut found = vec![PathBuf::new()];
    for part in path.components() {
        found = match pattern_in(part) {
            Some(pattern) => found.iter().flat_map(|folder| matches_in(folder, pattern)).collect(),
            None => found.iter().map(|folder| folder.join(part)).collect(),
        };
    }
    let wants_folders = path.to_string_lossy().ends_with(std::path::is_separator);
    found.retain(|path| if wants_folders { path.is_dir() } else { path.exists() });
    found
}

fn pattern_in(part: Component<'_>) -> Option<&str> {
    let Component::Normal(name) = part else { return None };
    name.to_str().filter(|name| name.contains(['*', '?']))
}

fn matches_in(folder: &Path, pattern: &str) -> Vec<PathBuf> {
    let glob = Pattern::of_wildcards(pattern);
    let folded = |name: &OsStr| fold_name(&name.to_string_lossy());
    let entries = fs::read_dir(folder.join(".")).into_iter().flatten().flatten();
    let mut names = Vec::from_iter(entries.map(|entry| entry.file_name()).map(|n| (folded(&n), n)));
    names.retain(|(name, _)| {
        glob.matches(name) && name.starts_with('.') == pattern.starts_with('.')
    });
    names.sort();
    names.into_iter().map(|(_, name)| folder.join(name)).collect()
}
