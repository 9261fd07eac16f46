//! What a file's name says that it holds.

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
/// These count only at the end of a name of several words, since they mean other things too.
const NORMAL_ENDS: [&str; 2] = ["n", "ddn"];
const PACKED_ENDS: [&str; 5] = ["arm", "mask", "rough", "mr", "height"];
/// These outweigh the rest.
const COLOR: [&str; 7] = ["albedo", "basecolor", "color", "colour", "diffuse", "diff", "emissive"];

/// What it seems to be, if that is not colour, and the setting for that.
pub fn unlike_color(path: &Path) -> Option<(&'static str, Setting)> {
    let (mut text, mut after_lower) = (String::new(), false);
    for letter in path.file_stem()?.to_string_lossy().chars() {
        if after_lower && letter.is_uppercase() {
            text.push(' ');
        }
        after_lower = letter.is_lowercase();
        text.extend(letter.to_lowercase());
    }
    // A lone `k` is what is left of a size, such as 4k.
    let words = Vec::from_iter(
        text.split(|letter: char| !letter.is_alphabetic()).filter(|word| !["", "k"].contains(word)),
    );
    let has = |anywhere: &[&str], ends: &[&str]| {
        words.iter().any(|word| anywhere.contains(word))
            || matches!(words[..], [_, .., last] if ends.contains(&last))
    };
    match () {
        _ if has(&COLOR, &[]) => None,
        _ if has(&NORMAL, &NORMAL_ENDS) => Some(("a normal map", Setting::Normal(Normal::Xyz))),
        _ if has(&PACKED, &PACKED_ENDS) => Some(("a mask", Setting::Data)),
        _ => None,
    }
}
