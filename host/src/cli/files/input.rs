//! The parsers of arguments that name inputs. On Windows they expand wildcards.

use std::path::PathBuf;

use clap::builder::{PathBufValueParser, TypedValueParser};

use crate::batch::paths::wildcards::{expand, has_wildcards};

/// The paths that one argument stands for. There is at least one.
pub type Paths = Vec<PathBuf>;

fn paths_of(path: PathBuf) -> Result<Paths, String> {
    // Elsewhere the shell has expanded them, and any that are left are part of a name.
    if !cfg!(windows) || !has_wildcards(&path) {
        return Ok(vec![path]);
    }
    Some(expand(&path)).filter(|paths| !paths.is_empty()).ok_or("no file matches it".into())
}

/// Returns the parser of an argument that can be repeated.
pub fn several() -> impl TypedValueParser<Value = Paths> {
    PathBufValueParser::new().try_map(paths_of)
}

/// Returns the parser of an argument that names one file.
pub fn one() -> impl TypedValueParser<Value = PathBuf> {
    several().try_map(|mut paths| match paths.len() {
        1 => Ok(paths.remove(0)),
        count => Err(format!("it matches {count} files, and must match one")),
    })
}
