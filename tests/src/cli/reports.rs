//! Every command that writes a file reports it with the same JSON keys.

use std::fs;

use oxel::batch::{Operation, Task};
use oxel::{Device, Format};
use oxel_reference::pixels;
use serde_json::{Value, json};

use super::write_model;
use crate::command::Folder;
use crate::support::texture;

fn report(folder: &Folder, arguments: &str) -> Value {
    let run = folder.run(&format!("{arguments} --json --device cpu"));
    assert_eq!(run.code, 0, "{arguments}: {}", run.stderr);
    serde_json::from_str(&run.stdout).unwrap()
}

fn inputs() -> Folder {
    let folder = Folder::new();
    texture(8, 4, 1).save(folder.path("a.png")).unwrap();
    texture(8, 4, 1).save(folder.path("a.dds")).unwrap();
    fs::write(folder.path("a.rgba"), [9; 16]).unwrap();
    write_model(&folder, "a.gltf", &["a.png"]);
    folder
}

#[test]
fn every_output_has_a_status_an_input_a_size_and_a_device() {
    let folder = inputs();
    for (command, input, output) in [
        ("mip", Some("a.png"), "o.ktx2"),
        ("gltf", Some("a.gltf"), "o.glb"),
        ("pack --r 1 --size 4x4", None, "o.png"),
        ("normal", Some("a.png"), "o.png"),
        ("convert", Some("a.dds"), "o.ktx2"),
        ("env", Some("a.png"), "o.ktx2"),
        ("env --brdf --size 4", None, "o.ktx2"),
        ("resize --width 2", Some("a.png"), "o.png"),
        ("pyramid", Some("a.png"), "o/"),
        ("blur --sigma 1", Some("a.png"), "o.png"),
        ("convolve --kernel 1", Some("a.png"), "o.png"),
        ("kuwahara", Some("a.png"), "o.png"),
        ("kuwahara --raw 2x2", Some("a.rgba"), "o.rgba"),
        ("fractal julia --size 4x4", None, "o.png"),
        ("fractal julia --size 4x4 --frames 2 --zoom 2", None, "o.png"),
        ("tessellate --random 2", None, "o.svg"),
        ("extract", Some("a.dds"), "o.png"),
    ] {
        let words = [Some(command), input, Some("-o"), Some(output)];
        let report = report(&folder, &Vec::from_iter(words.into_iter().flatten()).join(" "));
        let bytes = fs::read(folder.path(output)).ok().map(|file| file.len());
        let expected = json!({
            "status": "written", "input": input, "output": output, "bytes": bytes, "device": "cpu",
        });
        for (key, value) in expected.as_object().unwrap() {
            assert_eq!(report.get(key), Some(value), "{key} of {command}");
        }
    }
}

#[test]
fn every_texture_is_reported_as_info_describes_it() {
    let folder = inputs();
    let only_in_info = ["container", "depth", "input", "level_bytes", "profile", "read_as"];
    for command in [
        "mip a.png --format bc1",
        "pack --g a.png:r",
        "normal a.png --format bc5",
        "convert a.dds --format bc7",
        "env a.png --prefilter lambert --size 4",
    ] {
        let written = report(&folder, &format!("{command} -o o.ktx2"));
        let described = report(&folder, "info o.ktx2");
        assert!(described["bits_per_texel"].as_f64().unwrap() > 0.0);
        for (key, value) in described.as_object().unwrap() {
            if !only_in_info.contains(&&**key) {
                assert_eq!(written.get(key), Some(value), "{key} of {command}");
            }
        }
    }
}

#[test]
fn every_image_is_reported_in_the_format_that_its_file_holds() {
    let folder = Folder::new();
    let depths = [("a.tga", Format::Rgba8), ("a.png", Format::Rgba16), ("a.exr", Format::Rgba32F)];
    let mut commands = vec![String::from("env --brdf --size 4")];
    for (input, format) in depths {
        pixels::image(8, 4, format, |_, _, _| 1.0).save(folder.path(input)).unwrap();
        commands.extend([
            format!("resize {input} --width 2"),
            format!("kuwahara {input}"),
            format!("pack --r {input}:r --g {input}:b"),
            format!("normal {input}"),
            format!("env {input}"),
        ]);
    }
    for command in commands {
        for output in ["o.png", "o.jpg", "o.tga", "o.tif", "o.exr", "o.hdr"] {
            let written = report(&folder, &format!("{command} -o {output}"));
            let described = report(&folder, &format!("info {output}"));
            assert_eq!(written["format"], described["format"], "{command} -o {output}");
        }
    }
    let panorama = report(&folder, "env a.exr -o o.png");
    assert_eq!([&panorama["format"], &panorama["color"]], ["rgba16", "srgb"]);
}

#[test]
fn a_skipped_file_and_a_dry_run_have_a_status_too() {
    let folder = inputs();
    fs::write(folder.path("r.toml"), "[[rule]]\nmatch = '*'\nskip = true").unwrap();
    assert_eq!(
        report(&folder, "mip a.png -o o.ktx2 --rules r.toml"),
        json!({"status": "skipped", "input": "a.png", "output": "o.ktx2"})
    );
    let dry = report(&folder, "pack --r 1 --size 4x4 -o o.png --dry-run");
    assert_eq!([&dry["status"], &dry["input"]], [&json!("to write"), &Value::Null]);
}

#[test]
fn a_task_takes_and_reports_what_the_command_does() {
    let folder = inputs();
    let run = |operation, input, output| {
        let task = Task::new(operation, &[], folder.path(input), folder.path(output));
        task.unwrap().run(&Device::cpu()).unwrap()
    };
    assert_eq!(run(Operation::Gltf, "a.gltf", "o.glb").bits_per_texel(), None);
    let bits = run(Operation::Convert, "a.dds", "o.ktx2").bits_per_texel();
    assert_eq!(bits, Some(8.0 * folder.read("o.ktx2").len() as f64 / 32.0));
    run(Operation::Pyramid, "a.png", "levels");
    assert_eq!(folder.names("levels").len(), 4);
}
