//! What the fuzzers share with each other and with the tests.

pub mod parsers;

use std::ffi::OsString;
use std::{env, fs};

use oxel::{Format, Image, ImageInfo};

/// Moves the process into a new temporary folder that holds `in/a.png`, of 12×8, and
/// `in/b_normal.png`, of 5×3.
pub fn enter_folder() {
    env::set_current_dir(tempfile::tempdir().unwrap().keep()).unwrap();
    fs::create_dir("in").unwrap();
    for (name, width, height) in [("in/a.png", 12, 8), ("in/b_normal.png", 5, 3)] {
        let info = ImageInfo::new(width, height, Format::Rgba8).unwrap();
        let bytes = (0..4 * width * height).map(|place| (place * 37) as u8).collect();
        Image::new(info, bytes).unwrap().save(name).unwrap();
    }
}

/// Runs the words of `command`, and then `flags`. A refusal must give a reason.
pub fn run(command: &str, flags: impl Iterator<Item = String>) {
    let line = format!("oxel {command} --device=cpu --max-pixels=4096 --quiet");
    let words = line.split(' ').map(OsString::from).chain(flags.map(OsString::from));
    if let Err(error) = oxel::cli::run(words) {
        assert!(!error.to_string().trim().is_empty());
    }
}
