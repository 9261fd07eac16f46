//! Checks oxel's files with third-party readers. These tests are ignored by default. `.ci/run`
//! installs the tools that they need.

use std::fs;
use std::path::Path;
use std::process::Command;

use oxel::{Color, DdsHeader, Device, Format, Layers, MipOptions, Normal, Quality, SaveOptions};
use oxel_reference::pixels::{COMPRESSED, assorted};
use oxel_reference::reference::hdr::colors;
use serde_json::Value;

use super::{every_variant, texture};
use crate::command::Folder;

pub fn ktx(arguments: &str, files: &[&Path]) -> bool {
    Command::new("ktx").args(arguments.split(' ')).args(files).status().unwrap().success()
}

#[test]
#[ignore = "needs the `ktx` program of KTX-Software"]
fn ktx_validate_accepts_every_variant_with_no_warning() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.ktx2");
    for chain in every_variant() {
        for options in [SaveOptions::new(), SaveOptions::new().zstd(5)] {
            chain.save_with(&path, options).unwrap();
            assert!(ktx("validate --warnings-as-errors", &[&path]), "{chain:?} with {options:?}");
        }
    }
    fs::write(&path, &fs::read(&path).unwrap()[..100]).unwrap();
    assert!(!ktx("validate", &[&path]), "a file that is cut short");
}

#[test]
#[ignore = "needs the `ktx` program of KTX-Software"]
fn ktx_validate_accepts_environments_with_no_warning() {
    let folder = Folder::new();
    assorted(64, 32, 1).save(folder.path("sky.png")).unwrap();
    let formats =
        "rgba8 rgba16f rgba32f rgb9e5 r11g11b10 bc1 bc7 bc6h bc6h-signed --zstd".split(' ');
    for storage in
        formats.map(|word| if word == "--zstd" { word.into() } else { format!("--format {word}") })
    {
        for work in [
            "sky.png",
            "sky.png --panorama",
            "sky.png --prefilter ggx",
            "sky.png --prefilter charlie",
            "sky.png --prefilter lambert",
            "--brdf",
        ] {
            let command = format!("env {work} -o a.ktx2 --size 8 {storage} -q");
            folder.succeed(&command);
            let mut validate = Command::new("ktx");
            validate.args(["validate", "--format", "json"]).arg(folder.path("a.ktx2"));
            let report: Value = serde_json::from_slice(&validate.output().unwrap().stdout).unwrap();
            let messages = report["messages"].as_array().unwrap();
            assert!(report["valid"] == true && messages.is_empty(), "{command}: {report}");
        }
    }
}

#[test]
#[ignore = "needs the `ktx` program of KTX-Software"]
fn ktx_encodes_colour_and_data_for_gltf() {
    let folder = tempfile::tempdir().unwrap();
    let [ours, encoded] = ["a.ktx2", "b.ktx2"].map(|name| folder.path().join(name));
    let new = MipOptions::new;
    for (options, is_valid) in [
        (new(), true),
        (new().coverage(0.5), true),
        (new().data(), true),
        (new().normal(Normal::Xyz), true),
        (new().flip_y(true), false),
    ] {
        texture(16, 8, Layers::Single, Format::Rgba8, options.clone()).save(&ours).unwrap();
        assert!(ktx("encode --codec uastc", &[&ours, &encoded]));
        assert_eq!(
            ktx("validate --warnings-as-errors --gltf-basisu", &[&encoded]),
            is_valid,
            "{options:?}"
        );
    }
}

/// Decodes the first image of a DDS file with Pillow.
fn pillow(path: &Path) -> Vec<u8> {
    const SCRIPT: &str = "import sys; from PIL import Image; sys.stdout.buffer.write(Image.open(sys.argv[1]).tobytes())";
    let output = Command::new("python3").args(["-c", SCRIPT]).arg(path).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

#[test]
#[ignore = "needs Python with Pillow"]
fn pillow_opens_the_dds_variants_that_it_supports() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.dds");
    for (format, color, header) in [
        (Format::Rgba8, Color::Srgb, DdsHeader::Dx10),
        (Format::Rgba8, Color::Linear, DdsHeader::Dx10),
        (Format::Rgba8, Color::Srgb, DdsHeader::Legacy),
        (Format::Bgra8, Color::Srgb, DdsHeader::Legacy),
        (Format::R8, Color::Linear, DdsHeader::Legacy),
    ] {
        for layers in [Layers::Single, Layers::Cube] {
            let chain = texture(7, 7, layers, format, MipOptions::new().color(color));
            chain.save_with(&path, SaveOptions::new().dds_header(header)).unwrap();
            assert!(pillow(&path) == *chain.image(0, 0).unwrap().packed(), "{chain:?}");
        }
    }
}

#[test]
#[ignore = "needs Python with Pillow"]
fn pillow_decodes_bc7_exactly_and_other_formats_within_one_lsb() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.dds");
    for format in COMPRESSED {
        // Pillow supports no sRGB form of BC1 or BC3, and it adds a blue channel to BC5.
        let options = MipOptions::new().format(format).color(Color::Linear).quality(Quality::Best);
        let chain = Device::cpu().mip(&assorted(256, 128, 1), &options).unwrap();
        let ours = chain.image(0, 0).unwrap();
        let texel_bytes = format.bytes_per_pixel();
        let is_bc7 = format == Format::Bc7;
        let headers = [DdsHeader::Dx10, DdsHeader::Legacy];
        for header in headers.into_iter().take(if is_bc7 { 1 } else { 2 }) {
            chain.save_with(&path, SaveOptions::new().dds_header(header)).unwrap();
            let theirs = pillow(&path);
            let theirs =
                theirs.chunks(theirs.len() / (256 * 128)).flat_map(|each| &each[..texel_bytes]);
            let max_error = ours.packed().iter().zip(theirs).map(|(a, &b)| a.abs_diff(b)).max();
            assert!(max_error.unwrap() <= u8::from(!is_bc7), "{format}, {header:?}: {max_error:?}");
        }
    }
}

#[test]
#[ignore = "needs Python with Pillow"]
fn pillow_decodes_bc6h_within_one_lsb() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.dds");
    for format in [Format::Bc6h, Format::Bc6hSigned] {
        let options = MipOptions::new().format(format);
        let chain = Device::cpu().mip(&assorted(256, 128, 1), &options).unwrap();
        chain.save(&path).unwrap();
        // Pillow converts the values from 0 to 1 to bytes.
        let ours = colors(&chain.image(0, 0).unwrap()).into_flattened();
        let theirs = pillow(&path);
        assert_eq!(ours.len(), theirs.len());
        for (ours, theirs) in ours.into_iter().zip(theirs) {
            let error = 255.0 * ours.clamp(0.0, 1.0) - f32::from(theirs);
            assert!(error.abs() < 1.3, "{format}: {ours} and {theirs}");
        }
    }
}
