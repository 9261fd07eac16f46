//! Lists the input files of a build, so that cargo can rerun it when one changes.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::{Error, io_error_at};

/// Returns the sources and manifests of the crate and its path dependencies, plus its lock file.
/// `messages` is the JSON output of cargo's build of `manifest`.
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
            files.extend(prerequisites(&fs::read_to_string(&rule).map_err(io_error_at(&rule))?));
        }
    }
    Ok(files)
}

/// Returns the prerequisites in a dep-info file. Cargo writes it as a single makefile rule, with a
/// backslash before each space in a path.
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
