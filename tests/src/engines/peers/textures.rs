//! three.js samples every level of every format, and of what each target gives.

use oxel::{Color, Format};
use serde_json::{Value, json};

use super::art::{self, TARGETS, bake};
use super::check_in_chromium;
use super::drawing::Outcome::{self, *};
use super::drawing::{Case, Drawing};
use crate::command::Folder;

const REJECTED: Outcome = Fails("Unsupported vkFormat");

/// Returns a job that loads `file` with the recipe `load`, which gets `argument`.
fn job(
    folder: &Folder,
    file: &str,
    load: &str,
    argument: Value,
    outcome: Outcome,
) -> (Value, Case) {
    let chain = folder.chain(file);
    let sizes = Vec::from_iter(chain.levels().map(|level| [level.width, level.height]));
    let layers = chain.levels().next().unwrap().layers;
    let name = format!("three {load} {} {file}", argument.as_str().unwrap_or_default());
    let job =
        json!({"file": file, "load": load, "argument": argument, "sizes": sizes, "layers": layers});
    (job, Case { name, wanted: Drawing::sheet(&chain), outcome })
}

/// Returns a job for a KTX2 file, with the outcome that the manual gives for its format.
fn ktx2_job(folder: &Folder, file: &str) -> (Value, Case) {
    use Format::*;
    let info = folder.chain(file).info();
    let outcome = match info.format() {
        Bgra8 | R16 | Rg16 | Bc6h | Bc6hSigned | Etc2Rgba1 => REJECTED,
        Etc2Rgb | Etc2Rgba if info.color() == Color::Linear => REJECTED,
        format if ![[1, 1], [4, 4], [6, 6]].contains(&format.block_size()) => REJECTED,
        // This needs `EXT_texture_norm16`, which Chromium's software renderer lacks.
        Rgba16 => Black,
        format => Outcome::of(format),
    };
    job(folder, file, "loadTexture", Value::Null, outcome)
}

#[test]
#[ignore = "needs Node.js, Chromium, and three and playwright-core in `OXEL_NODE_MODULES`"]
fn three_js_draws_the_formats_that_the_manual_lists() {
    let folder = art::folder();
    let files = art::every_format(&folder);
    let mut jobs = Vec::from_iter(files.iter().map(|file| ktx2_job(&folder, file)));
    let mut add = |flags: &str, extension, load, argument, outcome| {
        let file = bake(&folder, &format!("mip {flags}"), extension);
        jobs.push(job(&folder, &file, load, argument, outcome));
    };

    for format in ["bc1", "bc7"] {
        let flags = format!("smoke.png --format {format} --rdo");
        add(&flags, "ktx2", "loadTexture", Value::Null, Within(1.5));
    }
    add("smoke.png --format bc7 --levels 3", "ktx2", "loadTexture", Value::Null, Within(1.5));
    // WebGL needs whole blocks in BC alone. Here ETC1S and UASTC become BC7.
    for (format, outcome) in [
        ("bc1", Black),
        ("bc7", Black),
        ("uastc", Black),
        ("etc1s", Black),
        ("astc6x6", Within(1.5)),
        ("etc2-rgb", Within(1.5)),
    ] {
        let flags = format!("odd/albedo.png --format {format} --fit keep");
        add(&flags, "ktx2", "loadTexture", Value::Null, outcome);
    }
    for format in [Format::Bc7, Format::Astc4x4, Format::Rgba8, Format::Uastc] {
        let flags = format!("albedo.png smoke.png leaves.png --array --format {format}");
        let unaided = if format == Format::Uastc { Outcome::of(format) } else { Black };
        add(&flags, "ktx2", "loadTexture", Value::Null, unaided);
        add(&flags, "ktx2", "loadArray", 3.into(), Outcome::of(format));
    }
    add("sky.exr --format bc6h", "dds", "loadDds", "".into(), Within(1.5));
    add("signed.exr --format bc6h-signed", "dds", "loadDds", "".into(), Within(1.5));
    add("albedo.png --format bc7", "dds", "loadDds", "srgb".into(), Fails("TypeError"));

    // The legacy header has no sRGB tag, so these files are decoded from a KTX2 twin.
    for (flags, load, outcome) in [
        ("smoke.png --format bgra8", "loadDds", Within(1.5)),
        ("smoke.png --format bc3", "loadDds", Within(1.5)),
        ("albedo.png --format bc1", "loadDds", Within(1.5)),
        ("leaves.png --format bc1", "loadDds", Below(20.0)),
        ("albedo.png --format bc1", "bare", Below(20.0)),
    ] {
        let twin = bake(&folder, &format!("mip {flags}"), "ktx2");
        let (mut job, case) = job(&folder, &twin, load, "srgb".into(), outcome);
        job["file"] = bake(&folder, &format!("mip {flags} --dds-header legacy"), "dds").into();
        jobs.push((job, case));
    }

    let sound = bake(&folder, "mip albedo.png --format bc7", "ktx2");
    let (mut damaged, case) = job(&folder, &sound, "loadTexture", Value::Null, Below(45.0));
    damaged["file"] = art::damaged(&folder, &sound).into();
    jobs.push((damaged, case));
    check_in_chromium(&folder, "textures.mjs", jobs);
}

#[test]
#[ignore = "needs Node.js, Chromium, and three and playwright-core in `OXEL_NODE_MODULES`"]
fn three_js_draws_what_each_target_gives() {
    let folder = art::folder();
    let mut jobs = Vec::new();
    for file in TARGETS.iter().flat_map(|target| art::every_role(&folder, target)) {
        let format = folder.chain(&file).info().format();
        jobs.push(if format == Format::Bc6h {
            let dds = bake(&folder, &format!("convert {file}"), "dds");
            job(&folder, &dds, "loadDds", "".into(), Outcome::of(format))
        } else {
            job(&folder, &file, "loadTexture", Value::Null, Outcome::of(format))
        });
    }
    check_in_chromium(&folder, "textures.mjs", jobs);
}

/// The outcomes for UASTC and for ETC1S, which never becomes ASTC.
type Outcomes = [Option<Outcome>; 2];

/// Each GPU format that the loader may be limited to, and three.js's name for it without and with
/// alpha.
const TRANSCODED: [(&str, [&str; 2], Outcomes); 5] = [
    ("astc", ["RGBA_ASTC_4x4_Format"; 2], [Some(Within(1.5)), None]),
    ("none", ["RGBAFormat"; 2], [Some(Within(0.5)); 2]),
    ("bptc", ["RGBA_BPTC_Format"; 2], [Some(Decibels(50.0)); 2]),
    (
        "etc2",
        ["RGB_ETC2_Format", "RGBA_ETC2_EAC_Format"],
        [Some(Decibels(34.0)), Some(Decibels(59.0))],
    ),
    (
        "dxt",
        ["RGBA_S3TC_DXT1_Format", "RGBA_S3TC_DXT5_Format"],
        [Some(Decibels(35.0)), Some(Decibels(47.0))],
    ),
];

#[test]
#[ignore = "needs Node.js, Chromium, and three and playwright-core in `OXEL_NODE_MODULES`"]
fn three_js_transcodes_uastc_and_etc1s_for_each_gpu() {
    let folder = art::folder();
    let mut jobs = Vec::new();
    let mut formats = Vec::new();
    for input in ["albedo.png", "smoke.png --bleed", "normal.png --normal", "height.png --data"] {
        for (column, format) in ["uastc", "etc1s"].into_iter().enumerate() {
            for rdo in ["--rdo=0", "--rdo"] {
                let file = bake(&folder, &format!("mip {input} --format {format} {rdo}"), "ktx2");
                for (target, names, outcomes) in TRANSCODED {
                    let Some(outcome) = outcomes[column] else { continue };
                    jobs.push(job(&folder, &file, "transcode", target.into(), outcome));
                    formats.push(names[usize::from(input.starts_with("smoke"))]);
                }
            }
        }
    }
    let results = check_in_chromium(&folder, "textures.mjs", jobs);
    assert_eq!(Vec::from_iter(results.iter().map(|result| result["format"].clone())), formats);
}
