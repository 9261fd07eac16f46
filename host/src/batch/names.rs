//! Guesses from a file's name what it holds.

use std::path::Path;

use super::role::Role;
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

/// Words that follow a map's kind: its size, its convention or its file format.
const QUALIFIERS: [&str; 15] = [
    "gl",
    "open",
    "opengl",
    "dx",
    "direct",
    "directx",
    "x",
    "px",
    "map",
    "tex",
    "texture",
    "png",
    "jpg",
    "lod",
    "transparency",
];

/// What the end of a file's name says that the file holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Named {
    Color,
    Normal {
        is_directx: bool,
    },
    /// One channel in that role. The name is not sure if its last word has other meanings too.
    Grey {
        role: Role,
        is_sure: bool,
    },
    /// Several masks.
    Packed {
        is_sure: bool,
    },
}

/// Splits a file's name into words in lower case, at anything but letters and within camel case.
fn words(path: &Path) -> Vec<String> {
    let mut text = String::new();
    let mut after_lower = false;
    for letter in path.file_stem().unwrap_or_default().to_string_lossy().chars() {
        if after_lower && letter.is_uppercase() {
            text.push(' ');
        }
        after_lower = letter.is_lowercase();
        text.extend(letter.to_lowercase());
    }
    // A lone `k` is the remainder of a size such as 4k.
    let words = text.split(|letter: char| !letter.is_alphabetic());
    words.filter(|word| !["", "k"].contains(word)).map(String::from).collect()
}

impl Named {
    /// Reads the endings of Substance, Unreal, Unity, Poly Haven and ambientCG.
    pub fn of(path: &Path) -> Option<Self> {
        let words = words(path);
        let is_directx =
            words.iter().any(|word| ["dx", "direct", "directx", "normaldx"].contains(&&**word));
        let mut last = words.iter().rev().skip_while(|word| QUALIFIERS.contains(&word.as_str()));
        let (last, before) = (last.next()?, last.next());
        let is_mask =
            |word: &String| matches!(Self::of_word(word), Some(Self::Grey { is_sure: true, .. }));
        // One letter is an ending only after a name.
        let ending = Self::of_word(last).filter(|_| last.len() > 1 || before.is_some());
        let elsewhere = non_color_content(path).map(|(_, setting)| match setting {
            Setting::Data => Self::Grey { role: Role::Mask, is_sure: false },
            _ => Self::Normal { is_directx },
        });
        match ending.or(elsewhere)? {
            Self::Normal { .. } => Some(Self::Normal { is_directx }),
            Self::Grey { role: Role::Mask, .. } if is_mask(last) && before.is_some_and(is_mask) => {
                Some(Self::Packed { is_sure: true })
            }
            named => Some(named),
        }
    }

    fn of_word(word: &str) -> Option<Self> {
        let grey = |role, is_sure| Self::Grey { role, is_sure };
        Some(match word {
            _ if COLOR.contains(&word) => Self::Color,
            _ if NORMAL.contains(&word) || NORMAL_SUFFIXES.contains(&word) => {
                Self::Normal { is_directx: false }
            }
            "d" | "bc" | "e" | "col" | "alb" | "emission" => Self::Color,
            "roughness" | "metallic" | "metalness" | "occlusion" | "ambientocclusion" | "ao"
            | "opacity" | "glossiness" | "smoothness" => grey(Role::Mask, true),
            "rough" | "metal" | "gloss" | "spec" | "specular" | "alpha" | "r" => {
                grey(Role::Mask, false)
            }
            "height" | "heightmap" | "displacement" | "disp" => grey(Role::Height, true),
            "bump" | "h" => grey(Role::Height, false),
            "orm" | "rma" | "mra" | "mrao" | "maskmap" | "metallicroughness" => {
                Self::Packed { is_sure: true }
            }
            "arm" | "mr" | "mask" | "m" => Self::Packed { is_sure: false },
            _ => return None,
        })
    }
}

/// If the name suggests that the file is not colour, returns a description of the likely content
/// and the setting to use for it.
pub fn non_color_content(path: &Path) -> Option<(&'static str, Setting)> {
    let words = words(path);
    let words = Vec::from_iter(words.iter().map(String::as_str));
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
