//! three.js draws oxel's files in headless Chromium.

mod models;
mod textures;

use std::fs;
use std::process::Command;

use serde_json::Value;

use crate::command::Folder;

/// Runs a Node.js `script` in `folder`, and returns the JSON array that it prints.
fn node(folder: &Folder, script: &str, arguments: &[String]) -> Vec<Value> {
    fs::write(folder.path("script.mjs"), script).unwrap();
    let mut node = Command::new("node");
    let output =
        node.arg("script.mjs").args(arguments).current_dir(folder.path("")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

/// Has the module `page` draw `jobs` in Chromium, and returns a result for each.
fn draw(folder: &Folder, page: &str, jobs: Vec<Value>) -> Vec<Value> {
    fs::write(folder.path("page.mjs"), page).unwrap();
    fs::write(folder.path("jobs.json"), serde_json::to_vec(&jobs).unwrap()).unwrap();
    let results = node(folder, include_str!("browser.mjs"), &[]);
    assert_eq!(results.len(), jobs.len());
    results
}
