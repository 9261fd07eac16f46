//! The files that a build read.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::{Error, at};

/// The sources and manifests of the crate and of its dependencies by path, and its lock file, from
/// the `messages` of cargo's build of `manifest`.
pub fn list(manifest: &Path, messages: &[u8]) -> Result<BTreeSet<PathBuf>, Error> {
    let locks = manifest.ancestors().map(|folder| folder.join("Cargo.lock"));
    let mut files: BTreeSet<_> = locks.filter(|lock| lock.exists()).take(1).collect();
    for message in serde_json::Deserializer::from_slice(messages).into_iter::<Value>().flatten() {
        if message["package_id"].as_str().is_some_and(|id| id.starts_with("path+")) {
            files.extend(message["manifest_path"].as_str().map(PathBuf::from));
        }
        if let Some(library) = message["filenames"][0].as_str().filter(|name| name.ends_with(".a"))
        {
            let rule = Path::new(library).with_extension("d");
            files.extend(prerequisites(&fs::read_to_string(&rule).map_err(at(&rule))?));
        }
    }
    Ok(files)
}

/// Cargo writes one rule of a makefile, with a backslash before each space in a path.
fn prerequisites(rule: &str) -> Vec<PathBuf> {
    let rule = rule.trim_end().replace("\\ ", "\0");
    rule.split(' ').skip(1).map(|file| file.replace('\0', " ").into()).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn paths_keep_their_spaces() {
        let files = super::prerequisites("/my\\ game/k.a: /my\\ game/lib.rs /b.rs\n");
        assert_eq!(files, ["/my game/lib.rs", "/b.rs"].map(std::path::PathBuf::from));
    }
}
