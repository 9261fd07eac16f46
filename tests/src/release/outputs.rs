//! Compares the bytes that each command writes with the hashes in `host/outputs.txt`.

use std::fs;
use std::process::Command;

use image::{DynamicImage, Rgba32FImage, RgbaImage};
use oxel::{Format, Image};
use oxel_reference::pixels::{assorted, hash, patchy};
use twox_hash::XxHash3_128;

use super::stored;
use crate::command::Folder;
use crate::containers::foreign::{Ktx2, dds};
use crate::files::exr;
use crate::files::profiles::{DISPLAY_P3, gamma, rgb, table, tagged};
use crate::files::tiff::{SampleFormat, Tiff};

const TABLE: &str = include_str!("../../../host/outputs.txt");
/// Replaces the release's hash in a row that was added after the release.
const NOT_RELEASED: &str = "-";

struct PinnedOutput {
    released: &'static str,
    now: &'static str,
    command: &'static str,
    why: &'static str,
}

fn rows() -> impl Iterator<Item = PinnedOutput> {
    TABLE.lines().filter(|line| !line.starts_with('#')).map(|line| {
        let cells = Vec::from_iter(line.split('|').map(str::trim));
        let [released, now, command, why] = cells[..] else { panic!("not four cells: {line}") };
        PinnedOutput { released, now, command, why }
    })
}

/// Creates a folder of inputs that do not depend on the current oxel's writers.
fn inputs() -> Folder {
    let folder = Folder::new();
    let dynamic = |image: Image| {
        let info = image.info();
        let pixels = RgbaImage::from_raw(info.width(), info.height(), image.packed().into());
        DynamicImage::from(pixels.unwrap())
    };
    let floats = |value: &dyn Fn(u32, u32, usize) -> f64| {
        let pixel = |x, y| [0, 1, 2, 3].map(|channel| value(x, y, channel) as f32).into();
        DynamicImage::from(Rgba32FImage::from_fn(48, 32, pixel))
    };
    let cutout = dynamic(assorted(64, 48, 1));
    let opaque = DynamicImage::from(cutout.to_rgb8());
    let deep = floats(&|x, y, channel| hash(2, x, y, channel));
    let sky = floats(&|x, y, channel| match (x, y, channel) {
        (.., 3) => 1.0,
        (30, 9, _) => 9000.0,
        _ => 2.0 * hash(3, x / 3, y / 3, channel),
    });
    let images = [
        ("cutout.png", cutout.clone()),
        ("opaque.png", opaque.clone()),
        ("odd.png", dynamic(patchy(53, 37, Format::Rgba8, 4))),
        ("large.png", dynamic(patchy(1024, 1040, Format::Rgba8, 6))),
        ("face.png", opaque.crop_imm(0, 0, 16, 16)),
        ("grey.png", opaque.crop_imm(0, 0, 61, 47).to_luma8().into()),
        ("grey16.png", deep.to_luma16().into()),
        ("deep.png", deep.to_rgba16().into()),
        ("photo.jpg", opaque.clone()),
        ("photo.tif", opaque),
        ("photo.webp", cutout.clone()),
        ("photo.bmp", cutout.clone()),
        ("photo.tga", cutout),
        ("panorama.hdr", sky.crop_imm(0, 0, 48, 24).to_rgb32f().into()),
        ("sky.hdr", sky.to_rgb32f().into()),
        ("sky.exr", sky),
        ("signed.exr", floats(&|x, y, channel| f64::from(x) / 8.0 - hash(4, x, y, channel))),
    ];
    for (name, image) in images {
        image.save(folder.path(name)).unwrap();
    }
    let shape = r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 40 40">
        <path d="M2 2C30 0 0 30 38 38Q20 40 9 30A6 4 20 0 1 2 20Z" transform="rotate(5)"/></svg>"#;
    fs::write(folder.path("shape.svg"), shape).unwrap();
    // Each of these makes the SVG reader call a trigonometric function.
    let turns = r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 40 40">
        <marker id="m" orient="auto"><path d="M0 0L3 1L0 2Z"/></marker>
        <path d="M0 0H9V7" transform="rotate(90)"/><path d="M0 0V9" transform="skewX(180)"/>
        <path d="M0 9A9 9 0 1 1 9 0L23 31L37 5" marker-mid="url(#m)" stroke="red"/>
        <circle r="7"/><ellipse rx="9" ry="4" transform="rotate(270)"/></svg>"##;
    fs::write(folder.path("turns.svg"), turns).unwrap();
    let model = r#"{"asset": {"version": "2.0"}, "images": [{"uri": "cutout.png"}, {"uri": "face.png"}],
        "textures": [{"source": 0}, {"source": 1}], "materials": [{"alphaMode": "MASK",
        "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}, "normalTexture": {"index": 1},
        "occlusionTexture": {"index": 1}}]}"#;
    fs::write(folder.path("model.gltf"), model).unwrap();
    fs::copy(stored::path("textures/array.dds"), folder.path("blocks.dds")).unwrap();
    for (name, file) in foreign_files() {
        fs::write(folder.path(name), file).unwrap();
    }
    folder
}

/// Returns files that exercise the readers' less common code paths.
fn foreign_files() -> [(&'static str, Vec<u8>); 11] {
    let value = |x, y, channel| hash(5, x, y, channel);
    let bytes = Vec::from_iter((0..256).map(|at| (256.0 * value(at, 0, 0)) as u8));
    let random_blocks = Vec::from_iter((0..1 << 14).map(|at| (256.0 * value(at, 1, 0)) as u8));
    let colors = RgbaImage::from_raw(8, 8, bytes.clone()).unwrap().into();
    let ktx2 = |vulkan| Ktx2 { size: [8, 8, 0], ..Ktx2::new(vulkan) };
    let associated = Tiff::new(2, 4, SampleFormat::Unsigned, 8).tag(338, &[1]);
    [
        ("p3.png", tagged(&colors, "png", &rgb(DISPLAY_P3, gamma(2.2)))),
        ("table.png", tagged(&colors, "png", &table(DISPLAY_P3))),
        ("height.tif", Tiff::new(1, 1, SampleFormat::Signed, 16).file(value)),
        ("inks.tif", Tiff::new(5, 4, SampleFormat::Unsigned, 8).file(value)),
        (
            "associated.tif",
            associated.file(|x, y, at| if at < 3 { value(x, y, at) / 2.0 } else { 0.6 }),
        ),
        ("depth.exr", exr::file(&["Z"], false, ::exr::prelude::Encoding::UNCOMPRESSED)),
        ("p3.ktx2", Ktx2 { primaries: 10, transfer: 2, ..ktx2(43) }.file(&bytes)),
        ("swizzled.ktx2", Ktx2 { swizzle: Some("bgr1"), ..ktx2(64) }.file(&bytes)),
        // About a tenth of these blocks are legal.
        ("astc.ktx2", Ktx2 { size: [256, 256, 0], ..Ktx2::new(172) }.file(&random_blocks)),
        ("bc6h.dds", dds(16, &[95], &bytes)),
        ("signed.dds", dds(16, &[84], &bytes)),
    ]
}

/// Runs every row on `device`, with the CPU limited to the instruction set `simd`.
fn check(device: &str, simd: &str) {
    let folder = inputs();
    let mut changed = String::new();
    for PinnedOutput { released, now, command, why } in rows() {
        fs::create_dir(folder.path("out")).unwrap();
        let run = Command::new(Folder::program())
            .args(command.split(' ').chain(["--device", device]))
            .env("OXEL_SIMD", simd)
            .current_dir(folder.path(""))
            .output()
            .unwrap();
        let errors = String::from_utf8_lossy(&run.stderr);
        assert!(run.status.success(), "{command} failed ({}): {errors}", run.status);
        let mut hasher = XxHash3_128::new();
        for name in folder.names("out") {
            hasher.write(name.as_bytes());
            hasher.write(&folder.read(&format!("out/{name}")));
        }
        let found = format!("{:016x}", hasher.finish_128() as u64);
        if found != now {
            changed += &format!("{released} | {found} | {command} | {why}\n");
        }
        fs::remove_dir_all(folder.path("out")).unwrap();
    }
    assert!(
        changed.is_empty(),
        "outputs changed; if intended, put these in host/outputs.txt:\n{changed}"
    );
}

#[test]
fn outputs_are_pinned_with_the_widest_simd() {
    check("cpu", "avx512");
}

#[test]
fn outputs_are_pinned_with_avx2() {
    check("cpu", "avx2");
}

#[test]
fn outputs_are_pinned_with_no_simd() {
    check("cpu", "none");
}

#[test]
#[ignore = "needs a GPU"]
fn outputs_are_pinned_on_cuda() {
    check("cuda", "avx512");
}

#[test]
fn a_hash_that_differs_from_the_release_has_a_reason() {
    for PinnedOutput { released, now, command, why } in rows() {
        let differs = released != NOT_RELEASED && released != now;
        assert_eq!(differs, !why.is_empty(), "{command}");
    }
}
