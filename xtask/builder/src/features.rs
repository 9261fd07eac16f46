//! Finds the cargo features that a build script's package enables on the kernel crate.

use std::collections::BTreeSet;
use std::env;
use std::path::Path;

use serde_json::Value;

use crate::{Error, cargo, io_error_at};

#[derive(Clone, Debug, Hash, PartialEq)]
pub enum Features {
    Default,
    Only(Vec<String>),
}

impl Features {
    /// Returns what the package of the running build script enables on the crate at `manifest`, in
    /// its dependency and through its own enabled features.
    pub fn of_host(manifest: &Path) -> Result<Self, Error> {
        let host =
            Path::new(&env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default()).join("Cargo.toml");
        let mut metadata = cargo();
        metadata
            .args(["metadata", "--no-deps", "--format-version=1", "--manifest-path"])
            .arg(&host);
        let metadata = metadata.output().map_err(io_error_at("cargo"))?.stdout;
        let metadata: Value = serde_json::from_slice(&metadata).unwrap_or_default();
        let name = env::var("CARGO_PKG_NAME").unwrap_or_default();
        let package = list(&metadata["packages"]).find(|package| package["name"] == *name);
        println!("cargo::rerun-if-changed={}", host.display());
        let enabled = env::var("CARGO_CFG_FEATURE").unwrap_or_default();
        let is_kernel_crate = |path: &str| {
            Path::new(path).join("Cargo.toml").canonicalize().is_ok_and(|path| path == manifest)
        };
        Ok(package
            .map_or(Self::Default, |package| Self::enabled_by(package, &enabled, is_kernel_crate)))
    }

    /// `package` is the host's entry in `cargo metadata`, and `enabled` lists its own features.
    fn enabled_by(package: &Value, enabled: &str, is_kernel_crate: impl Fn(&str) -> bool) -> Self {
        let Some(dependency) = list(&package["dependencies"]).find(|dependency| {
            dependency["kind"].is_null()
                && dependency["path"].as_str().is_some_and(&is_kernel_crate)
        }) else {
            return Self::Default;
        };
        let name = dependency["rename"].as_str().or(dependency["name"].as_str());
        let own = enabled.split(',').flat_map(|feature| list(&package["features"][feature]));
        let forwarded = own.filter_map(|entry| {
            let (target, feature) = entry.as_str()?.split_once('/')?;
            (Some(target.trim_end_matches('?')) == name).then_some(feature)
        });
        let listed = list(&dependency["features"]).filter_map(Value::as_str);
        let default = (dependency["uses_default_features"] == true).then_some("default");
        let features = BTreeSet::from_iter(listed.chain(forwarded).chain(default));
        if features.iter().eq(&["default"]) {
            return Self::Default;
        }
        Self::Only(features.into_iter().map(String::from).collect())
    }
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

#[test]
fn the_hosts_features_reach_the_kernel_crate() {
    let package = serde_json::json!({
        "features": { "wide": ["gpu/double", "other/x"], "unused": ["gpu/y"], "weak": ["gpu?/z"] },
        "dependencies": [
            { "name": "other", "path": "/other", "features": ["w"], "uses_default_features": true },
            { "name": "kernels", "rename": "gpu", "path": "/kernels", "features": ["fast"],
              "uses_default_features": false },
        ],
    });
    let features = Features::enabled_by(&package, "wide,weak", |path| path == "/kernels");
    assert_eq!(features, Features::Only(["double", "fast", "z"].map(String::from).into()));
    assert_eq!(Features::enabled_by(&package, "wide", |_| false), Features::Default);
}
