//! Checks the textures, rules file and batch state that the release wrote to `tests/released`.

use std::path::PathBuf;
use std::{env, fs};

use oxel::{Chain, DdsHeader, SaveOptions};
use serde_json::Value;
use walkdir::WalkDir;

use crate::bake::batch::written;
use crate::command::Folder;

const BAKE: &str = "mip art -o baked --rules rules.toml";
const STATE: &str = "baked/.oxel-state.jsonl";

/// Returns the path of a file in `tests/released`. A test bundle sets `OXEL_RELEASED` to its own
/// copy of that folder.
pub fn path(name: &str) -> PathBuf {
    let in_checkout = concat!(env!("CARGO_MANIFEST_DIR"), "/released");
    PathBuf::from(env::var_os("OXEL_RELEASED").unwrap_or(in_checkout.into())).join(name)
}

fn copy_released() -> Folder {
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

/// Checks that `oxel info` reports the same as the release did for each texture, and returns the
/// textures' names.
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
    let folder = copy_released();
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
    let folder = copy_released();
    fs::remove_dir_all(folder.path("baked")).unwrap();
    assert_eq!(written(&folder, BAKE).len(), 5);
    check_descriptions(&folder);
}

#[test]
fn a_released_batch_is_rebuilt_once_because_outputs_have_changed() {
    let folder = copy_released();
    assert_eq!(written(&folder, BAKE).len(), 5);
    assert_eq!(written(&folder, BAKE).len(), 0);
}

#[test]
fn every_record_of_the_released_state_survives_a_rewrite() {
    let folder = copy_released();
    let released = String::from_utf8(folder.read(STATE)).unwrap();
    // A state file that is mostly outdated lines gets rewritten from the records that could be
    // parsed.
    fs::write(folder.path(STATE), released.repeat(3)).unwrap();
    folder.succeed("mip in.png -o baked --container dds");
    let state = String::from_utf8(folder.read(STATE)).unwrap();
    for record in released.lines().filter(|line| !line.is_empty()) {
        assert_eq!(state.matches(record).count(), 1, "{record}");
    }
}
