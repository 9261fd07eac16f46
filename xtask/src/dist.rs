//! Builds the release archive: the binary, its shell completions and man pages, and the licences.

use std::collections::BTreeSet;
use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::{cargo, root, run, target_dir};

/// Each shell, with the file name under which it looks for completions.
const COMPLETIONS: [(&str, &str); 4] =
    [("bash", "oxel.bash"), ("zsh", "_oxel"), ("fish", "oxel.fish"), ("powershell", "_oxel.ps1")];
/// A crate's file counts as a licence notice if its lower-case name starts with one of these.
const NOTICE_PREFIXES: [&str; 5] = ["license", "licence", "copying", "notice", "unlicense"];

pub fn make() -> Result<()> {
    run(&mut cargo(&["build", "--locked", "--release", "--package=oxel"]))?;
    let name = format!("oxel-{}-{ARCH}-{OS}", env!("CARGO_PKG_VERSION"));
    let dist = target_dir().join("dist");
    let program = format!("oxel{EXE_SUFFIX}");
    let folder = dist.join(&name);
    let oxel = target_dir().join("release").join(&program);
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir_all(folder.join("completions"))?;
    fs::copy(&oxel, folder.join(program))?;
    for licence in ["LICENSE-APACHE", "LICENSE-MIT"] {
        fs::copy(root().join(licence), folder.join(licence))?;
    }
    fs::write(folder.join("LICENSES-OF-DEPENDENCIES"), notices()?)?;
    for (shell, file) in COMPLETIONS {
        let script = stdout_of(Command::new(&oxel).args(["completions", shell]))?;
        fs::write(folder.join("completions").join(file), script)?;
    }
    run(Command::new(&oxel).args(["man", "-o"]).arg(folder.join("man")))?;

    let archive = format!("{name}.tar.gz");
    run(Command::new("tar").args(["-czf", &archive, &name]).current_dir(&dist))?;
    println!("{}", dist.join(archive).display());
    Ok(())
}

/// Concatenates the licence files of the crates that are linked into the binary.
fn notices() -> Result<String> {
    let mut tree = cargo(&["tree", "--package=oxel", "--edges=normal,no-proc-macro"]);
    let tree = stdout_of(tree.args(["--prefix=none", "--no-dedupe", "--format={p}"]))?;
    let linked = BTreeSet::from_iter(tree.lines());
    let mut metadata = cargo(&["metadata", "--format-version=1", "--filter-platform=host-tuple"]);
    let metadata: Value = serde_json::from_str(&stdout_of(&mut metadata)?)?;

    let mut text = String::new();
    for package in metadata["packages"].as_array().context("cargo lists no packages")? {
        let field = |name: &str| package[name].as_str().unwrap_or_default();
        // `cargo tree` appends a path to the workspace's own crates, so they never match this.
        let title = format!("{} v{}", field("name"), field("version"));
        if !linked.contains(&*title) {
            continue;
        }
        text += &format!("==== {title}: {} ({})\n\n", field("license"), field("repository"));
        let files = fs::read_dir(Path::new(field("manifest_path")).with_file_name(""))?;
        let files = files.map(|file| Ok(file?.path())).collect::<Result<BTreeSet<_>>>()?;
        for file in files.iter().filter(|file| file.is_file() && is_notice(file)) {
            text += &format!("{}\n", String::from_utf8_lossy(&fs::read(file)?));
        }
    }
    Ok(text)
}

fn is_notice(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    NOTICE_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

fn stdout_of(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "{:?} failed ({})", command.get_program(), output.status);
    Ok(String::from_utf8(output.stdout)?)
}
