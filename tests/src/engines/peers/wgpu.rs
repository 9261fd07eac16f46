//! The example in `host/examples/wgpu` samples every level of every format, on software Vulkan.

use std::process::Command;
use std::{env, fs};

use oxel::Format;

use super::art::{self, TARGETS, bake};
use super::drawing::Outcome::{self, *};
use super::drawing::{self, Case, Drawing};
use crate::command::Folder;

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("set {name}, as .ci/run does"))
}

/// Has the example draw each file on the driver whose manifest the variable `driver` names, and
/// returns the floats or the error for each.
fn draw(folder: &Folder, driver: &str, files: &[String]) -> Vec<Result<Vec<u8>, String>> {
    let output = Command::new(variable("OXEL_WGPU_EXAMPLE"))
        .args(files.iter().flat_map(|file| [file.clone(), format!("{file}.f32")]))
        .env("VK_DRIVER_FILES", variable(driver))
        .current_dir(folder.path(""))
        .output()
        .unwrap();
    print!("{}", String::from_utf8_lossy(&output.stdout));
    let errors = String::from_utf8_lossy(&output.stderr);
    let result = |file: &String| {
        fs::read(folder.path(&format!("{file}.f32"))).map_err(|_| {
            let own = errors.split_once(&format!("{file}: ")).map_or(&*errors, |(_, rest)| rest);
            own.split(".ktx2: ").next().unwrap().into()
        })
    };
    let results = Vec::from_iter(files.iter().map(result));
    assert_eq!(output.status.success(), results.iter().all(Result::is_ok), "{errors}");
    results
}

/// Draws every format, each target's files, layers and partial blocks. `outcome` is by format.
fn check(driver: &str, outcome: fn(Format) -> Outcome) {
    let folder = art::folder();
    let mut files = art::every_format(&folder);
    files.extend(TARGETS.iter().flat_map(|target| art::every_role(&folder, target)));
    for command in [
        "mip albedo.png smoke.png leaves.png --array --format bc7",
        "mip albedo.png smoke.png leaves.png --array --format etc1s",
        "env sky.exr --size 32 --prefilter ggx",
        "env --brdf --size 32",
    ] {
        files.push(bake(&folder, command, "ktx2"));
    }
    folder.succeed("env sky.exr -o dim.png --format rgba8 --quiet");
    for target in TARGETS {
        for input in ["sky.exr", "dim.png"] {
            files.push(bake(&folder, &format!("env {input} --size 32 --target {target}"), "ktx2"));
        }
    }
    let case = |file: &String, outcome| {
        let wanted = Drawing::sheet(&folder.chain(file));
        Case { name: format!("wgpu {driver} {file}"), wanted, outcome }
    };
    let usual = |file: &String| case(file, outcome(folder.chain(file).info().format()));
    let mut cases = Vec::from_iter(files.iter().map(usual));

    for format in [Format::Bc7, Format::Uastc, Format::Astc6x6, Format::Etc2Rgb] {
        let file =
            bake(&folder, &format!("mip odd/albedo.png --format {format} --fit keep"), "ktx2");
        cases.push(case(&file, Fails("is not a multiple of")));
        files.push(file);
    }
    let sound = bake(&folder, "mip albedo.png --format bc7", "ktx2");
    cases.push(case(&sound, Below(45.0)));
    files.push(art::damaged(&folder, &sound));
    drawing::check(cases.into_iter().zip(draw(&folder, driver, &files)));
}

#[test]
#[ignore = "needs the example in `OXEL_WGPU_EXAMPLE`, and lavapipe's manifest in `OXEL_LAVAPIPE`"]
fn wgpu_draws_every_desktop_format_on_lavapipe() {
    check("OXEL_LAVAPIPE", |format| {
        let is_mobile =
            ["astc", "etc2", "eac"].iter().any(|name| format.to_string().starts_with(name));
        if is_mobile { Fails("missing features") } else { Outcome::of(format) }
    });
}

#[test]
#[ignore = "needs the example in `OXEL_WGPU_EXAMPLE`, and SwiftShader's manifest in `OXEL_SWIFTSHADER`"]
fn wgpu_draws_every_format_on_swiftshader() {
    check("OXEL_SWIFTSHADER", Outcome::of);
}
