//! Guesses from a file's name whether it holds something other than colour.

use std::path::Path;

use super::setting::Setting;
use crate::texture::options::Normal;

const NORMAL: [&str; 9] =
    ["normal", "normals", "normalmap", "normalgl", "normaldx", "nrm", "nor", "norm", "nml"];
const PACKED: [&str; 12] = [
    "orm",
    "rma",
    "mra",
    "mrao",
    "maskmap",
    "roughness",
    "metallic",
    "metalness",
    "occlusion",
    "ao",
    "displacement",
    "heightmap",
];
/// The suffixes have other meanings too, so they count only as the last of several words.
const NORMAL_SUFFIXES: [&str; 2] = ["n", "ddn"];
const PACKED_SUFFIXES: [&str; 5] = ["arm", "mask", "rough", "mr", "height"];
/// Words that mark a file as colour, whatever else its name contains.
const COLOR: [&str; 7] = ["albedo", "basecolor", "color", "colour", "diffuse", "diff", "emissive"];

/// If the name suggests that the file is not colour, returns a description of the likely content
/// and the setting to use for it.
pub fn non_color_content(path: &Path) -> Option<(&'static str, Setting)> {
    let mut text = String::new();
    let mut after_lower = false;
    for letter in path.file_stem()?.to_string_lossy().chars() {
        if after_lower && letter.is_uppercase() {
            text.push(' ');
        }
        after_lower = letter.is_lowercase();
        text.extend(letter.to_lowercase());
    }
    // A lone `k` is the remainder of a size such as 4k.
    let words = Vec::from_iter(
        text.split(|letter: char| !letter.is_alphabetic()).filter(|word| !["", "k"].contains(word)),
    );
    let has = |anywhere: &[&str], suffixes: &[&str]| {
        words.iter().any(|word| anywhere.contains(word))
            || matches!(words[..], [_, .., last] if suffixes.contains(&last))
    };
    match () {
        _ if has(&COLOR, &[]) => None,
        _ if has(&NORMAL, &NORMAL_SUFFIXES) => Some(("a normal map", Setting::Normal(Normal::Xyz))),
        _ if has(&PACKED, &PACKED_SUFFIXES) => Some(("a mask", Setting::Data)),
        _ => None,
    }
}
