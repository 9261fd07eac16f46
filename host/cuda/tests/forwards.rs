//! Checks that any use of cust links, even without a CUDA driver or toolkit.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use oxel_cuda::cust::event::{Event, EventFlags};

/// Returns the identifiers in `source`, outside comments, that look like driver function names.
fn driver_functions(source: &str) -> impl Iterator<Item = String> {
    let code = source.lines().filter(|line| !line.trim_start().starts_with("//"));
    let words = code.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_'));
    let is_function = |word: &&str| {
        word.strip_prefix("cu").is_some_and(|rest| rest.starts_with(char::is_uppercase))
    };
    words.filter(is_function).map(str::to_owned)
}

fn sources(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => fs::read_to_string(path).unwrap(),
    }
}

#[test]
fn every_function_that_cust_calls_is_forwarded() {
    let metadata = ["metadata", "--format-version=1", "--filter-platform=host-tuple"];
    let metadata = Command::new(env!("CARGO")).args(metadata).output().unwrap().stdout;
    let metadata: serde_json::Value = serde_json::from_slice(&metadata).unwrap();
    let cust =
        metadata["packages"].as_array().unwrap().iter().find(|package| package["name"] == "cust");
    let folder = Path::new(cust.unwrap()["manifest_path"].as_str().unwrap()).with_file_name("src");

    let called: BTreeSet<_> = driver_functions(&sources(&folder)).collect();
    let forwarded: BTreeSet<_> = driver_functions(include_str!("../src/forwards.rs")).collect();
    assert!(called.contains("cuLaunchKernel") && called.contains("cuMemAlloc_v2"));
    assert_eq!(called.difference(&forwarded).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_call_with_no_context_is_an_error_and_not_a_crash() {
    assert!(Event::new(EventFlags::DEFAULT).is_err());
}
