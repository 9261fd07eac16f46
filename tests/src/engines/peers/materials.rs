//! three.js's own materials draw cut-outs and light normal maps.

use oxel::Color;
use oxel_reference::reference::env::{dot, unit};
use serde_json::{Value, json};

use super::art::{self, SIDE, TARGETS, bake};
use super::check_in_chromium;
use super::drawing::Outcome::{self, *};
use super::drawing::{Case, Drawing};
use crate::command::Folder;

const LIGHT: [f64; 3] = [0.5, 0.8, 0.6];

/// Returns a job that draws a cut-out at the size of its `level`, where the sampler must choose it.
fn cut_out(folder: &Folder, flags: &str, level: u32, outcome: Outcome) -> (Value, Case) {
    let file = bake(folder, &format!("mip leaves.png {flags}"), "ktx2");
    let tested = |[red, green, blue, alpha]: [f64; 4]| match alpha >= 0.5 {
        true => [red, green, blue, 1.0],
        false => [0.0; 4],
    };
    let wanted = Drawing::decoded(&folder.chain(&file), level, 0).map(tested);
    let job =
        json!({"scene": "cutOut", "file": file, "load": "loadTexture", "side": SIDE >> level});
    (job, Case { name: format!("three cut-out {level} {file}"), wanted, outcome })
}

/// Returns a job that lights a white plane with a normal map. The plane should look as the decoded
/// image does with its top row at the top, and with green pointing there.
fn lit(folder: &Folder, flags: &str, outcome: Outcome) -> (Value, Case) {
    let file = bake(folder, &format!("mip normal.png {flags}"), "ktx2");
    let chain = folder.chain(&file);
    let shade = |[red, green, ..]: [f64; 4]| {
        let [x, y] = [red, green].map(|value| 2.0 * value - 1.0);
        let light = dot([x, y, (1.0 - x * x - y * y).sqrt()], unit(LIGHT)).max(0.0);
        [light, light, light, 1.0]
    };
    let mut wanted = Drawing { color: Color::Linear, ..Drawing::decoded(&chain, 0, 0).map(shade) };
    // WebGL returns the bottom row first.
    if !chain.info().is_bottom_up() {
        wanted.pixels = wanted.pixels.rchunks(SIDE as usize).flatten().copied().collect();
    }
    let job =
        json!({"scene": "lit", "file": file, "load": "loadTexture", "side": SIDE, "light": LIGHT});
    (job, Case { name: format!("three lit {file}"), wanted, outcome })
}

#[test]
#[ignore = "needs Node.js, Chromium, and three and playwright-core in `OXEL_NODE_MODULES`"]
fn three_js_draws_cut_outs_and_lights_normal_maps() {
    let folder = art::folder();
    let mut jobs = Vec::new();
    let targets = TARGETS.map(|target| format!("--target {target}"));
    for flags in targets.iter().map(String::as_str).chain(["--coverage 0.5"]) {
        // Transcoding ETC1S moves the alpha of a few texels across the threshold.
        let outcome = if flags.ends_with("web") { Decibels(28.0) } else { Within(1.5) };
        jobs.extend([0, 2].map(|level| cut_out(&folder, flags, level, outcome)));
    }
    // The alpha test has nothing to cut if the loader drops alpha, as it does in BC1 from DDS.
    let (mut opaque, case) = cut_out(&folder, "--coverage 0.5 --format bc1", 0, Below(10.0));
    opaque["file"] = bake(&folder, "mip leaves.png --format bc1 --dds-header legacy", "dds").into();
    opaque["load"] = "loadDds".into();
    opaque["argument"] = "srgb".into();
    jobs.push((opaque, case));

    for flags in targets.iter().map(String::as_str).chain(["--normal", "--normal --format rg8"]) {
        jobs.push(lit(&folder, &format!("{flags} --flip-y"), Decibels(48.0)));
    }
    jobs.push(lit(&folder, "--normal", Below(20.0)));
    jobs.push(lit(&folder, "--normal --flip-y --format astc4x4", Below(20.0)));
    check_in_chromium(&folder, "scenes.mjs", jobs);
}
