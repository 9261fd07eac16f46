//! A new kernel in this workspace, and a new project outside it.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use walkdir::WalkDir;

use crate::{cargo, ptx, root, run};

/// The files that a new kernel starts with. Each has its folder, and the file that lists its
/// module.
const SKELETON: [(&str, &str, &str); 3] = [
    (include_str!("../skeleton/kernel.rs"), "gpu/src", "lib.rs"),
    (include_str!("../skeleton/launch.rs"), "host/src/ops", "mod.rs"),
    (include_str!("../skeleton/test.rs"), "tests/src", "suite.rs"),
];

const TEMPLATE: [&str; 8] = [
    ".gitignore",
    "Cargo.toml",
    "build.rs",
    "kernels/Cargo.toml",
    "kernels/src/lib.rs",
    "rust-toolchain.toml",
    "rustfmt.toml",
    "src/main.rs",
];

/// Names that the new files use already, and the methods that `Gpu` gets from `Stream` and `Clone`.
const IN_USE: &str = "alloc alloc_pinned atomic block clone copy core default fast free glam grid \
    is_same_queue kernel launch load oxel read read_async record shared std thread time wait_for warp \
    write write_async zero";

/// Adds a kernel with its launch and its test. It writes nothing unless the name is free
/// everywhere.
pub fn kernel(name: &str) -> Result<()> {
    let snake = name.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '_'));
    ensure!(
        snake
            && name.starts_with(char::is_alphabetic)
            && syn::parse_str::<syn::Ident>(name).is_ok()
            && name != "gen",
        "`{name}` is not a valid kernel name: use snake_case, and not a keyword"
    );
    let mut is_method = false;
    for file in WalkDir::new(root().join("host/src")) {
        let text = fs::read_to_string(file?.path()).unwrap_or_default();
        let blocks = text.split("\nimpl Gpu {").skip(1).filter_map(|rest| rest.split("\n}").next());
        is_method |= String::from_iter(blocks).contains(&format!("fn {name}("));
    }
    ensure!(!is_method && !IN_USE.split(' ').any(|word| word == name), "`{name}` is taken");

    let mut files = Vec::new();
    for (text, folder, list) in SKELETON {
        let (file, list) = (format!("{folder}/{name}.rs"), format!("{folder}/{list}"));
        let taken = root().join(&file).exists() || root().join(folder).join(name).exists();
        ensure!(!taken, "`{name}` is taken: {folder} has it already");
        let line = match folder {
            "gpu/src" => format!("#[cfg(feature = \"{name}\")]\npub mod {name};\n"),
            _ => format!("mod {name};\n"),
        };
        let modules = read(&list)?;
        let last = modules.rfind("\nmod ").with_context(|| format!("{list} lists no module"))?;
        let end = last + 1 + modules[last + 1..].find('\n').unwrap_or_default() + 1;
        files.push((list, [&modules[..end], &line, &modules[end..]].concat()));
        files.push((file, text.replace("skeleton", name)));
    }
    let features = format!("{name} = []\ndefault = [\"{name}\", ");
    files.push((
        "gpu/Cargo.toml".into(),
        read("gpu/Cargo.toml")?.replacen("default = [", &features, 1),
    ));
    for (file, text) in files {
        fs::write(root().join(&file), text).context(file)?;
    }
    run(&mut cargo(&["fmt", "--package=oxel-gpu", "--package=oxel", "--package=oxel-tests"]))?;
    ptx::build(&[name.into()])?;
    println!(
        "The kernel is gpu/src/{name}.rs, its launch host/src/ops/{name}.rs and its test tests/src/{name}.rs.\n\
         Test it:       cargo test --test suite {name}::\n\
         Build its PTX: cargo xtask ptx {name}"
    );
    Ok(())
}

/// Copies the template, and replaces its path dependencies with the repository at `git`.
pub fn project(folder: &Path, git: Option<&str>) -> Result<()> {
    let place = folder.display();
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_');
    ensure!(
        plain && name.starts_with(char::is_alphabetic) && name != "kernels",
        "{place}: the folder names the package, so it needs letters, digits, - and _ only, a letter first, and cannot be `kernels`"
    );
    ensure!(!folder.exists(), "{place} exists already");
    let here = format!("file://{}", root().display());
    // A JSON string is a TOML string too.
    let source = format!("git = {} }}", serde_json::Value::from(git.unwrap_or(&here)));
    for file in TEMPLATE {
        let relocate = |line: &str| match line.split_once("path = \"../") {
            Some((dependency, _)) => format!("{dependency}{source}\n"),
            None => line.replace("my-project", &name) + "\n",
        };
        let text: String = read(&format!("template/{file}"))?.lines().map(relocate).collect();
        let path = folder.join(file);
        fs::create_dir_all(path.parent().unwrap_or(folder))
            .and_then(|()| fs::write(&path, text))
            .with_context(|| path.display().to_string())?;
    }
    // The versions that oxel is tested with. Cargo drops those that the project does not need.
    let lock = folder.join("Cargo.lock");
    fs::write(&lock, read("Cargo.lock")?).with_context(|| lock.display().to_string())?;
    println!(
        "In {place}, the kernel is kernels/src/lib.rs. Try `cargo test` and `cargo run` there."
    );
    Ok(())
}

fn read(file: &str) -> Result<String> {
    fs::read_to_string(root().join(file)).with_context(|| file.to_owned())
}
