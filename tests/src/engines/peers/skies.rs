//! three.js draws panoramas, cubes and prefiltered cubes, as seen in every direction.

use oxel::{Chain, Color};
use oxel_reference::reference::env::{Shape, Sky, split_sum};
use serde_json::{Value, json};

use super::art::{self, TARGETS, bake};
use super::check_in_chromium;
use super::drawing::Outcome::{self, *};
use super::drawing::{Case, Drawing};
use crate::command::Folder;

type Triple = [f64; 3];

/// The faces that three.js draws.
const VIEW: Shape = Shape(48, 6 * 48);

/// Interpolates within the face of `cube` that holds a direction, by Vulkan's table of faces.
fn sample_cube(cube: &Sky, [x, y, z]: Triple) -> Triple {
    let faces = [[x, -z, -y], [-x, z, -y], [y, x, z], [-y, x, -z], [z, x, -y], [-z, -x, -y]];
    let (face, [major, s, t]) = (0..).zip(faces).max_by(|a, b| a.1[0].total_cmp(&b.1[0])).unwrap();
    let side = cube.shape.0;
    let last = f64::from(side - 1);
    let [u, v] =
        [s, t].map(|at| (0.5 * ((at / major + 1.0) * (last + 1.0) - 1.0)).clamp(0.0, last));
    let row = |y: f64| {
        let [left, right] =
            [u.floor(), u.ceil()].map(|x| cube.at(x as u32, face * side + y as u32));
        mix(left, right, u.fract())
    };
    mix(row(v.floor()), row(v.ceil()), v.fract())
}

fn mix(a: Triple, b: Triple, fraction: f64) -> Triple {
    [0, 1, 2].map(|channel| a[channel] + fraction * (b[channel] - a[channel]))
}

fn view(radiance: impl Fn(Triple) -> Triple) -> Drawing {
    let pixel = |index| {
        let [red, green, blue] = radiance(VIEW.centre(index % VIEW.0, index / VIEW.0));
        [red, green, blue, 1.0]
    };
    let pixels = (0..VIEW.0 * VIEW.1).map(pixel).collect();
    Drawing { width: VIEW.0, pixels, color: Color::Linear }
}

/// Returns the view of level 0, in which each direction is first multiplied by `signs`.
fn view_of(chain: &Chain, signs: Triple) -> Drawing {
    // Unlike a level, this has its top row first.
    let sky = Sky::new(&chain.stacked().unwrap());
    let is_cube = sky.shape.1 > sky.shape.0;
    view(|direction| {
        let direction = [0, 1, 2].map(|axis| signs[axis] * direction[axis]);
        if is_cube { sample_cube(&sky, direction) } else { sky.interpolate(direction) }
    })
}

const AHEAD: Triple = [1.0; 3];
const MIRRORED: Triple = [-1.0, 1.0, 1.0];
/// What the inside of a sphere reflects to its centre.
const BEHIND: Triple = [-1.0; 3];
const BEHIND_AND_MIRRORED: Triple = [1.0, -1.0, -1.0];

/// Returns a job from the names in `scenes.mjs` of a way to load, a way to show and a scene.
fn job(file: &str, names: &str, wanted: Drawing, outcome: Outcome) -> (Value, Case) {
    let [load, show, scene] = Vec::from_iter(names.split(' ')).try_into().unwrap();
    let job = json!({
        "file": file, "load": load, "argument": "", "show": show, "scene": scene, "side": VIEW.0,
        "roughness": 0,
    });
    (job, Case { name: format!("three {names} {file} {outcome:?}"), wanted, outcome })
}

const SHOWN: Outcome = Decibels(44.0);
const WRONG: Outcome = Below(20.0);

fn panoramas(folder: &Folder) -> Vec<(Value, Case)> {
    let mut jobs = Vec::new();
    let mut add = |flags: &str, extension, names: &str, signs, outcome| {
        let file = bake(folder, &format!("mip {flags}"), extension);
        // DDS does not record the order of its rows.
        let twin = folder.chain(&bake(folder, &format!("mip {flags}"), "ktx2"));
        jobs.push(job(&file, names, view_of(&twin, signs), outcome));
    };
    for target in TARGETS {
        let (extension, load) =
            if target == "desktop" { ("dds", "loadDds") } else { ("ktx2", "loadTexture") };
        for input in ["sky.exr", "odd/sky.exr"] {
            let flags = format!("{input} --flip-y --target {target}");
            add(&flags, extension, &format!("{load} panorama sky"), AHEAD, SHOWN);
        }
    }
    let upright = "sky.exr --flip-y --format rgba16f";
    add(upright, "ktx2", "loadTexture panorama metal", BEHIND, SHOWN);
    add(upright, "ktx2", "loadTexture mappingOnly sky", AHEAD, Black);
    add("sky.exr --format rgba16f", "ktx2", "loadTexture panorama sky", AHEAD, WRONG);
    add("sky.exr --flip-y --format bc6h", "dds", "bare panorama sky", AHEAD, WRONG);
    for format in ["rgb9e5", "r11g11b10"] {
        let flags = format!("sky.exr --flip-y --format {format}");
        add(&flags, "ktx2", "loadTexture panorama sky", AHEAD, Black);
    }
    jobs
}

fn cubes(folder: &Folder) -> Vec<(Value, Case)> {
    let mut jobs = Vec::new();
    let mut add = |file: &str, names, signs, outcome| {
        jobs.push(job(file, names, view_of(&folder.chain(file), signs), outcome));
    };
    let floats = bake(folder, "env sky.exr --size 32", "ktx2");
    add(&floats, "loadCube cube sky", AHEAD, SHOWN);
    add(&floats, "loadCube cube metal", BEHIND, SHOWN);
    add(&floats, "loadCube background sky", MIRRORED, SHOWN);
    add(&floats, "loadCube background sky", AHEAD, WRONG);
    add(&floats, "bare background sky", AHEAD, WRONG);

    folder.succeed("mip sky.exr -o dim.ktx2 --format bc7 --clamp --quiet");
    for format in ["rgba8", "uastc"] {
        let file = bake(folder, &format!("env dim.ktx2 --size 32 --format {format}"), "ktx2");
        add(&file, "loadCube cube sky", AHEAD, SHOWN);
    }

    for target in ["mobile", "web"] {
        let file = bake(folder, &format!("env sky.exr --size 32 --target {target}"), "ktx2");
        add(&file, "loadCube cube sky", AHEAD, SHOWN);
    }
    for target in ["desktop", "mobile", "web"] {
        let file = bake(folder, &format!("env dim.ktx2 --size 32 --target {target}"), "ktx2");
        add(&file, "loadCube cube sky", AHEAD, SHOWN);
    }

    let dds = bake(folder, "env sky.exr --size 32 --target desktop", "dds");
    add(&dds, "loadDds cube sky", AHEAD, SHOWN);
    add(&dds, "loadDds cube metal", BEHIND, SHOWN);
    add(&dds, "loadDds envMap mirror", BEHIND_AND_MIRRORED, SHOWN);
    add(&dds, "bare envMap mirror", BEHIND, SHOWN);
    add(&dds, "bare environment metal", BEHIND, Black);
    add(&dds, "bare mappedEnvironment metal", BEHIND_AND_MIRRORED, SHOWN);
    add(&dds, "bare background sky", AHEAD, Fails("TypeError"));
    jobs
}

/// Returns what the inside of a white metal sphere reflects to its centre. three.js takes the light
/// that single scattering loses from the roughest level.
fn reflected(levels: &[Sky], roughness: f64) -> Drawing {
    let [scale, bias, _] = split_sum(1.0, roughness);
    let level = roughness * (levels.len() - 1) as f64;
    view(|direction| {
        let at = |level: usize| sample_cube(&levels[level], direction.map(|part| -part));
        let radiance = mix(at(level.floor() as usize), at(level.ceil() as usize), level.fract());
        mix(at(levels.len() - 1), radiance, scale + bias)
    })
}

fn prefiltered(folder: &Folder) -> Vec<(Value, Case)> {
    let mut jobs = Vec::new();
    for (format, extension, load) in [("rgba16f", "ktx2", "loadCube"), ("bc6h", "dds", "loadDds")] {
        let command = format!("env sky.exr --size 128 --prefilter ggx --format {format}");
        let file = bake(folder, &command, extension);
        let levels = Sky::levels(&folder.chain(&file));
        for (show, roughness, outcome) in [
            ("prefiltered", 0.2, Decibels(42.0)),
            ("prefiltered", 0.5, Decibels(42.0)),
            ("prefiltered", 1.0, Decibels(42.0)),
            ("flagsOnly", 0.5, Below(25.0)),
        ] {
            let wanted = reflected(&levels, roughness);
            let (mut job, mut case) = job(&file, &format!("{load} {show} metal"), wanted, outcome);
            job["roughness"] = roughness.into();
            case.name += &format!(" at {roughness}");
            jobs.push((job, case));
        }
    }
    jobs
}

#[test]
#[ignore = "needs Node.js, Chromium, and three and playwright-core in `OXEL_NODE_MODULES`"]
fn three_js_draws_panoramas_cubes_and_prefiltered_cubes() {
    let folder = art::folder();
    // The job that throws comes last, as it leaves the renderer in the middle of a frame.
    let jobs = [panoramas, prefiltered, cubes].into_iter().flat_map(|jobs| jobs(&folder));
    check_in_chromium(&folder, "scenes.mjs", jobs.collect());
}
