//! three.js in headless Chromium and wgpu on software Vulkan draw oxel's files, and each drawing is
//! compared with oxel's own decoding. Set `OXEL_SCREENSHOTS` to a folder to keep the drawings.

mod art;
mod drawing;
mod materials;
mod models;
mod skies;
mod textures;
mod wgpu;

use std::fs;
use std::path::Path;
use std::process::Command;

use base64::prelude::*;
use serde_json::Value;

use self::drawing::Case;
use crate::command::Folder;

/// Runs one of the Node.js scripts in `folder`, and returns the JSON array that it prints.
fn node(folder: &Folder, script: &str, arguments: &[String]) -> Vec<Value> {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/engines").join(script);
    let mut node = Command::new("node");
    let output = node.arg(script).args(arguments).current_dir(folder.path("")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

/// Has the module `page` draw `jobs` in Chromium, and returns a result for each.
fn draw(folder: &Folder, page: &str, jobs: &[Value]) -> Vec<Value> {
    fs::write(folder.path("jobs.json"), serde_json::to_vec(jobs).unwrap()).unwrap();
    let results = node(folder, "browser.mjs", &[page.into()]);
    assert_eq!(results.len(), jobs.len());
    results
}

/// Returns the bytes of a result's pixels, or what the page threw.
fn pixels(result: &Value) -> Result<Vec<u8>, String> {
    let text = result["pixels"].as_str().ok_or_else(|| result["error"].to_string())?;
    Ok(BASE64_STANDARD.decode(text).unwrap())
}

/// Has the module `page` draw each job, checks it against its case, and returns the results.
fn check_in_chromium(folder: &Folder, page: &str, jobs: Vec<(Value, Case)>) -> Vec<Value> {
    let (jobs, cases): (Vec<_>, Vec<_>) = jobs.into_iter().unzip();
    let results = draw(folder, page, &jobs);
    drawing::check(cases.into_iter().zip(results.iter().map(pixels)));
    results
}
