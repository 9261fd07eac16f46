//! Checks that the modules of `host/src` import only from lower layers, and form no cycle.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use walkdir::WalkDir;

/// Lowest first. Modules in one row may not import each other.
const LAYERS: [&[&str]; 9] = [
    &["base"],
    &["types"],
    &["runtime", "io"],
    &["ops"],
    &["texture"],
    &["device"],
    &["batch"],
    &["cli", "python"],
    &["gpu"],
];

type ModulePath = Vec<String>;

/// Expands the path or `use` tree at the start of `text`. Returns the rest of `text`.
fn expand<'a>(text: &'a str, mut path: ModulePath, paths: &mut Vec<ModulePath>) -> &'a str {
    let text = text.trim_start();
    if let Some(mut rest) = text.strip_prefix('{') {
        while !rest.trim_start().starts_with('}') {
            rest = expand(rest, path.clone(), paths);
            rest = rest[rest.find([',', '}']).unwrap()..].trim_start_matches(',');
        }
        return &rest.trim_start()[1..];
    }
    let end = text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len());
    match &text[..end] {
        "crate" => path.clear(),
        "super" => drop(path.pop()),
        "self" | "" => {}
        name => path.push(name.into()),
    }
    match text[end..].strip_prefix("::") {
        Some(rest) => expand(rest, path, paths),
        None => {
            paths.push(path);
            &text[end..]
        }
    }
}

/// Returns the absolute form of every path in `source` that starts with `crate` or `super`.
fn imports(module: &ModulePath, source: &str) -> Vec<ModulePath> {
    let product = source.split("\nmod tests {").next().unwrap();
    // An indented `use super` is in an inline module, and so stays within the file.
    let lines = product.lines().filter(|line| !line.starts_with("    use super::"));
    let code = String::from_iter(lines.map(|line| line.split("//").next().unwrap()));
    let mut paths = Vec::new();
    for (start, _) in code.match_indices("crate::").chain(code.match_indices("super::")) {
        if !code[..start].ends_with("::") {
            expand(&code[start..], module.clone(), &mut paths);
        }
    }
    paths
}

/// Returns a message for each broken rule. `sources` maps a module's path to its text.
fn violations(sources: &BTreeMap<ModulePath, String>) -> Vec<String> {
    let layer = |name: &str| LAYERS.iter().position(|row| row.contains(&name));
    let mut found = Vec::new();
    // Each import counts between the two sibling modules that contain its ends.
    let mut edges = BTreeSet::new();
    for (module, source) in sources {
        let name = module.join("::");
        if layer(&module[0]).is_none() {
            found.push(format!("{name} is in no layer"));
        }
        for target in imports(module, source) {
            let shared = module.iter().zip(&target).take_while(|(a, b)| a == b).count();
            let sibling = target.get(..=shared).filter(|path| sources.contains_key(*path));
            let shown = target.join("::");
            match sibling {
                None if shared == 0 => found.push(format!("{name} imports {shown} from the root")),
                Some(_) if shared == 0 && layer(&target[0]) >= layer(&module[0]) => {
                    found.push(format!("{name} imports {shown}, which is not in a lower layer"));
                }
                // A re-export in a layer's root would hide a cycle among the layer's modules.
                None if shared == 1 && module.len() > 1 && target.len() > 1 => {
                    found.push(format!("{name} imports {shown} through its own layer's root"));
                }
                Some(sibling) if shared < module.len() => {
                    edges.insert((module[..=shared].join("::"), sibling.join("::")));
                }
                Some(_) | None => {}
            }
        }
    }
    // Removing every edge that leads nowhere or comes from nowhere leaves only the cycles.
    loop {
        let before = edges.clone();
        edges.retain(|(from, to)| {
            before.iter().any(|edge| edge.0 == *to) && before.iter().any(|edge| edge.1 == *from)
        });
        if edges.len() == before.len() {
            break;
        }
    }
    found.extend(edges.iter().map(|(from, to)| format!("{from} imports {to} in a cycle")));
    found
}

#[test]
fn the_host_crate_keeps_to_its_layers() {
    // A bundle has no sources, so `gpu-tests.sh` skips this test.
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../host/src");
    let mut sources = BTreeMap::new();
    for entry in WalkDir::new(&root).into_iter().map(Result::unwrap) {
        let path = entry.path().strip_prefix(&root).unwrap().with_extension("");
        let names = path.iter().map(|name| name.to_str().unwrap().to_owned());
        let module = Vec::from_iter(names.filter(|name| name != "mod"));
        if entry.file_type().is_file() && module != ["lib"] && module != ["main"] {
            sources.insert(module, fs::read_to_string(entry.path()).unwrap());
        }
    }
    assert!(sources.len() > 100);
    assert_eq!(violations(&sources), [""; 0]);
}

#[test]
fn each_kind_of_violation_is_found() {
    let check = |module: &str, source: &str| {
        let clean = [
            ("base", ""),
            ("io", ""),
            ("runtime", ""),
            ("ops", ""),
            ("ops::a", "use super::b::B; use crate::{base::Error, io};"),
            ("ops::b", "use crate::ops::{c::{self, C as D}}; // crate::Device"),
            ("ops::c", ""),
        ];
        let entry = |(module, source): (&str, &str)| {
            (module.split("::").map(String::from).collect(), source.into())
        };
        violations(&clean.into_iter().chain([(module, source)]).map(entry).collect()).join("; ")
    };
    assert_eq!(check("ops::c::inner", "use super::C;"), "");
    for (module, source, expected) in [
        ("base", "fn f() { crate::ops::a::g() }", "ops::a::g, which is not in a lower layer"),
        ("io", "use crate::{base, runtime::Gpu};", "runtime::Gpu, which is not in a lower layer"),
        ("io", "use crate::Error;", "io imports Error from the root"),
        ("ops::c", "use super::Reexported;", "through its own layer's root"),
        ("ops::c::inner", "use super::super::a::A;", "ops::c imports ops::a in a cycle"),
        ("extra", "", "extra is in no layer"),
    ] {
        assert!(check(module, source).contains(expected), "{module}: {}", check(module, source));
    }
}
