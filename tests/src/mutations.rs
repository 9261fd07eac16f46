//! Seeded damage to valid files, through the checks of the fuzzers in `tests/fuzz`.
//!
//! `OXEL_MUTATIONS=100000` sets the number of files for each test.

use std::io::Cursor;
use std::panic::catch_unwind;
use std::{env, fs};

use exr::prelude::{Blocks, Compression, Encoding, LineOrder};
use fastrand::Rng;
use image::{DynamicImage, RgbImage};
use oxel::Image;
use oxel_fuzz::parsers;
use serde_json::json;

use crate::files::profiles::{self, DISPLAY_P3};
use crate::files::tiff::{SampleFormat, Tiff};

/// Values at the ends of the ranges of integers and floats, as little-endian words.
const WORDS: [u32; 9] = [0, 1, 3, 0xff, 0xffff, 0x7fff_ffff, 0x8000_0000, !0, 0x7f80_0000];
const TOKENS: &str =
    "0 -1 -0 1e39 1e-46 4294967296 NaN inf 0.5 é \u{212a} : :-r = , ; \" ' \\ { } ( ) / -- null";

fn mutate(file: &mut Vec<u8>, is_text: bool, random: &mut Rng) {
    let at = random.usize(..=file.len());
    let end = (at + random.usize(1..9)).min(file.len());
    let (range, new): (_, Vec<u8>) = match random.u32(..16) {
        0 => (at..file.len(), Vec::new()),
        1 => (at..end, Vec::new()),
        2 => {
            (at..at, file[random.usize(..=at)..].iter().copied().take(random.usize(..40)).collect())
        }
        _ if is_text => {
            // This replaces the next value, and so mostly keeps the syntax around it.
            let is_value = |byte: &&u8| byte.is_ascii_alphanumeric() || b".-".contains(byte);
            let lead = file[at..].iter().position(|byte| b"=:,( ".contains(byte));
            let start = lead.map_or(at, |lead| at + lead + 1);
            let length = file[start..].iter().take_while(is_value).count();
            (
                start..start + length,
                random.choice(Vec::from_iter(TOKENS.split(' '))).unwrap().into(),
            )
        }
        3..8 => {
            let word = random.choice(WORDS).unwrap();
            let bytes = if random.bool() { word.to_le_bytes() } else { word.to_be_bytes() };
            (at..end.min(at + 4), bytes[..(end - at).min(4)].into())
        }
        _ => {
            let limit = if random.bool() { 17 } else { 255 };
            (at..end.min(at + 1), vec![random.u8(..=limit)])
        }
    };
    file.splice(range, new);
}

/// Checks the valid `files`, and then damaged copies of them. It keeps each copy that fails.
fn survives(files: &[Vec<u8>], default_count: u64, check: fn(&[u8]) -> bool) {
    for (index, file) in files.iter().enumerate() {
        assert!(check(file), "valid file {index}");
    }
    let count = env::var("OXEL_MUTATIONS").map_or(default_count, |text| text.parse().unwrap());
    let mut random = Rng::with_seed(1);
    let mut failures = Vec::new();
    let mut accepted = 0;
    for _ in 0..count {
        let mut file = random.choice(files).unwrap().clone();
        let is_text = str::from_utf8(&file).is_ok();
        for _ in 0..random.u32(1..4) {
            mutate(&mut file, is_text, &mut random);
        }
        match catch_unwind(|| check(&file)) {
            Ok(is_accepted) => accepted += u64::from(is_accepted),
            Err(_) => {
                let (_, path) = tempfile::NamedTempFile::new().unwrap().keep().unwrap();
                fs::write(&path, file).unwrap();
                failures.push(path);
            }
        }
    }
    assert!(failures.is_empty(), "{failures:?}");
    assert!(200 * accepted > count, "only {accepted} files got past the parser");
}

/// Also fails if a decoder panics, which the library turns into an error.
fn image_without_panic(bytes: &[u8]) -> bool {
    match Image::read(Cursor::new(bytes), 4096) {
        Ok(_) => parsers::image(bytes),
        Err(error) => {
            assert!(!error.to_string().contains("its decoder gave up"));
            false
        }
    }
}

#[test]
fn tiff() {
    use SampleFormat::*;
    let palette = Vec::from_iter((0..48).map(|entry| entry << 10));
    let kinds = [
        Tiff::new(0, 1, Unsigned, 2),
        Tiff::new(1, 2, Signed, 16).tag(338, &[1]),
        Tiff::new(2, 3, Float, 32).tag(274, &[6]),
        Tiff::new(2, 5, Unsigned, 8).tag(338, &[0, 2]),
        Tiff::new(3, 1, Unsigned, 4).tag(320, &palette),
        Tiff::new(5, 4, Unsigned, 8),
    ];
    let layouts = kinds.into_iter().flat_map(|tiff| Tiff { size: [5, 3], ..tiff }.layouts());
    let files = layouts.map(|tiff| tiff.file(|x, y, _| f64::from(x + y) / 8.0));
    survives(&Vec::from_iter(files), 1000, image_without_panic);
}

#[test]
fn exr() {
    use Compression::*;
    let channels: [&[&str]; 3] = [&["Y"], &["R", "G", "B", "A"], &["a.R", "a.G", "a.B", "a.Z"]];
    let mut files = Vec::new();
    for (index, compression) in
        [Uncompressed, RLE, ZIP1, ZIP16, PIZ, PXR24, B44].into_iter().enumerate()
    {
        for blocks in [Blocks::ScanLines, Blocks::Tiles((4, 4).into())] {
            let encoding = Encoding { compression, blocks, line_order: LineOrder::Increasing };
            files.push(crate::files::exr::file(channels[index % 3], index % 2 == 0, encoding));
        }
    }
    survives(&files, 500, image_without_panic);
}

#[test]
fn icc_profiles() {
    let files = [
        profiles::rgb(DISPLAY_P3, profiles::srgb_curve()),
        profiles::rgb(DISPLAY_P3, profiles::gamma(1.8)),
        profiles::table(DISPLAY_P3),
    ];
    survives(&files, 100, |profile| {
        let image = DynamicImage::from(RgbImage::from_pixel(2, 2, [9, 99, 200].into()));
        image_without_panic(&profiles::tagged(&image, "png", profile))
    });
}

#[test]
fn svg() {
    let drawing = |padding: usize| {
        format!(
            "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 40 20'><style>{}\
            g > .a, #b + * {{ --c: 'x'; fill: var(--c); transform: rotate(30) !important }}\
            /* }} */ @media print {{ .a {{ display: none }} }} path {{ marker: url(#m) }}</style>\
            <marker id='m'><circle r='2'/></marker><g transform='matrix(1 0 0 2 3 4)'>\
            <path id='b' class='a' d='M1 2Q3 4 5 6c1 2 3 4 5 9A4 5 30 1 0 9 9z'/>\
            <rect width='50%' height='3mm' rx='1' style='stroke: oklch(1 0 0); font: 2px a'/></g>\
            <use href='#b' x='3'/><polygon points='0,0 1,5 7,2'/></svg>",
            " ".repeat(padding)
        )
    };
    // The longer sheet takes another path through the code.
    survives(&[0, 4096].map(|padding| drawing(padding).into_bytes()), 500, parsers::svg);
}

/// Each task's operation, output and settings.
const TASKS: [&str; 8] = [
    "mip a.ktx2 format=bc7 coverage=0.5 rdo=2 wrap=repeat,clamp swizzle=r-gb1 max-size=9 zstd=3",
    "mip a.ktx2 target=web omit=rdo roughness-from=n.png roughness-channel=-g",
    "resize a.png size=3x4 color=gamma=2.2",
    "convolve a.exr kernel=1,2,1 kernel-y=0.5",
    "kuwahara a.png radius=2 levels=3 noise=0.1",
    "normal a.png strength=-2",
    "gltf a.glb format=uastc max-size=64",
    "pack a.png r=a.png:-g g=0.5 b=b.png a=./1",
];

fn task_json(text: &[u8]) -> Vec<u8> {
    let text = String::from_utf8_lossy(text);
    let mut words = text.split(' ');
    let [operation, output] = [words.next(), words.next()];
    let task = json!({
        "version": env!("CARGO_PKG_VERSION"), "operation": operation, "output": output,
        "settings": Vec::from_iter(words), "inputs": ["in"], "array": false, "cube": false,
        "max_pixels": 99, "dump": null,
    });
    task.to_string().into()
}

#[test]
fn tasks() {
    survives(&TASKS.map(|text| task_json(text.as_bytes())), 2000, parsers::task);
}

#[test]
fn settings_and_channel_inputs() {
    survives(&TASKS.map(Vec::from), 2000, |text| parsers::task(&task_json(text)));
}

#[test]
fn batch_state() {
    let released = fs::read(crate::release::stored::path("baked/.oxel-state.jsonl")).unwrap();
    survives(&[released.repeat(3), released], 100, parsers::state);
}
