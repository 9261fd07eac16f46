//! The textures, the rules file and the batch state in `tests/released`.

use std::path::PathBuf;
use std::{env, fs};

use oxel::{Chain, DdsHeader, SaveOptions};
use serde_json::Value;
use walkdir::WalkDir;

use crate::bake::batch::written;
use crate::command::Folder;

const BAKE: &str = "mip art -o baked --rules rules.toml";
const STATE: &str = "baked/.oxel-state.jsonl";

/// A bundle names its own copy of the folder.
pub fn path(name: &str) -> PathBuf {
    let beside = concat!(env!("CARGO_MANIFEST_DIR"), "/released");
    PathBuf::from(env::var_os("OXEL_RELEASED").unwrap_or(beside.into())).join(name)
}

fn copy() -> Folder {
    let folder = Folder::new();
    for entry in WalkDir::new(path("")).into_iter().map(Result::unwrap) {
        let target = folder.path("").join(entry.path().strip_prefix(path("")).unwrap());
        match entry.file_type().is_dir() {
            true => fs::create_dir_all(target).unwrap(),
            false => drop(fs::copy(entry.path(), target).unwrap()),
        }
    }
    folder
}

/// Checks that `oxel info` says what the release said of each texture, and returns their names.
fn check_descriptions(folder: &Folder) -> Vec<String> {
    let check = |line: &str| {
        let released: Value = serde_json::from_str(line).unwrap();
        let name = released["input"].as_str().unwrap();
        let now = folder.succeed(&format!("info {name} --json"));
        let now: Value = serde_json::from_str(&now).unwrap();
        for (key, value) in released.as_object().unwrap() {
            assert_eq!(&now[key], value, "{key} of {name}");
        }
        name.to_owned()
    };
    fs::read_to_string(path("info.jsonl")).unwrap().lines().map(check).collect()
}

#[test]
fn released_textures_open_with_every_tag_and_texel() {
    let folder = copy();
    let names = check_descriptions(&folder);
    assert_eq!(names.len(), 61);
    for name in names.iter().filter(|name| name.starts_with("textures/")) {
        let options = match name {
            _ if name.contains("legacy") => SaveOptions::new().dds_header(DdsHeader::Legacy),
            _ if name.contains("zstd") => SaveOptions::new().zstd(9),
            _ => SaveOptions::new(),
        };
        Chain::open(path(name)).unwrap().save_with(folder.path(name), options).unwrap();
        assert_eq!(folder.read(name), fs::read(path(name)).unwrap(), "{name}");
    }
}

#[test]
fn the_released_rules_file_keeps_its_meaning() {
    let folder = copy();
    fs::remove_dir_all(folder.path("baked")).unwrap();
    assert_eq!(written(&folder, BAKE).len(), 5);
    check_descriptions(&folder);
}

#[test]
fn a_batch_of_the_release_is_baked_again_once_as_outputs_have_changed_since() {
    let folder = copy();
    assert_eq!(written(&folder, BAKE).len(), 5);
    assert_eq!(written(&folder, BAKE).len(), 0);
}

#[test]
fn every_record_of_the_released_state_survives_a_rewrite() {
    let folder = copy();
    let released = String::from_utf8(folder.read(STATE)).unwrap();
    // A state that is mostly old lines is written anew, from the records that were understood.
    fs::write(folder.path(STATE), released.repeat(3)).unwrap();
    folder.succeed("mip in.png -o baked --container dds");
    let state = String::from_utf8(folder.read(STATE)).unwrap();
    for record in released.lines().filter(|line| !line.is_empty()) {
        assert_eq!(state.matches(record).count(), 1, "{record}");
    }
}
