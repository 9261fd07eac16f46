//! Reads back what a case's command wrote.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use oxel::Image;
use serde_json::Value;
use walkdir::WalkDir;

use super::case::Case;
use crate::gltf::Opened;

fn extension(path: &Path) -> &str {
    path.extension().map_or("", |extension| extension.to_str().unwrap())
}

/// Returns the path and the bytes of every file that was written, except a batch's state.
pub fn read(case: &Case) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = WalkDir::new(case.path("out")).into_iter().flatten();
    let files = entries
        .filter(|entry| entry.file_type().is_file() && entry.file_name() != ".oxel-state.jsonl");
    files.map(|file| (file.path().into(), fs::read(file.path()).unwrap())).collect()
}

/// Returns every texture that was written, including those inside a `.glb` file.
pub fn textures(case: &Case) -> Vec<(PathBuf, Vec<u8>)> {
    let in_file = |(path, bytes): (PathBuf, Vec<u8>)| match extension(&path) {
        "ktx2" | "dds" | "astc" => vec![(path, bytes)],
        "glb" => {
            let images = Opened::new(&path).images.into_iter();
            let textures = images.filter(|image| image.starts_with(b"\xabKTX"));
            textures.map(|bytes| (path.with_extension("ktx2"), bytes)).collect()
        }
        _ => Vec::new(),
    };
    read(case).into_iter().flat_map(in_file).collect()
}

/// Checks that every file opens, and that `info`, `extract` and `compare` take every texture.
pub fn check(case: &Case, command: &str) {
    let files = read(case);
    assert!(!files.is_empty(), "{command} wrote nothing");
    for (path, bytes) in files {
        let text = || str::from_utf8(&bytes).unwrap();
        match extension(&path) {
            "ktx2" => drop(ktx2::Reader::new(&bytes).unwrap()),
            "dds" => drop(ddsfile::Dds::read(&bytes[..]).unwrap()),
            "astc" => {
                assert!(bytes.starts_with(&[0x13, 0xab, 0xa1, 0x5c]) && bytes.len() % 16 == 0)
            }
            "gltf" | "glb" => assert!(!Opened::new(&path).images.is_empty()),
            "json" => {
                // JSON has no NaN and no infinity, and a writer may put `null` for them.
                assert!(serde_json::from_str::<Value>(text()).is_ok() && !text().contains("null"));
            }
            "svg" | "obj" => assert!(!text().contains("NaN") && !text().contains("inf")),
            "rgba" => assert!(!bytes.is_empty() && bytes.len() % 4 == 0),
            // The `image` crate does not read every layout of channels in these two.
            "tif" | "exr" => drop(Image::open(&path).unwrap()),
            _ => drop(image::open(&path).unwrap()),
        }
    }
    for (path, bytes) in textures(case) {
        let name = format!("copy.{}", extension(&path));
        fs::write(case.path(&name), bytes).unwrap();
        for command in
            ["info #", "extract # -o ./levels", "extract # -o ./sheet.png", "compare # #"]
        {
            let command = command.replace('#', &format!("./{name}"));
            assert_eq!(case.run(&command, "cpu"), Ok(()), "{command}");
        }
    }
}
