//! The archive of a release: the binary, its completions and man pages, and the licences.

use std::collections::BTreeSet;
use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::{cargo, root, run, target_dir};

/// Each shell, and the name that it looks for.
const COMPLETIONS: [(&str, &str); 4] =
    [("bash", "oxel.bash"), ("zsh", "_oxel"), ("fish", "oxel.fish"), ("powershell", "_oxel.ps1")];
const NOTICES: [&str; 5] = ["license", "licence", "copying", "notice", "unlicense"];

pub fn make() -> Result<()> {
    run(&mut cargo(&["build", "--locked", "--release", "--package=oxel"]))?;
    let name = format!("oxel-{}-{ARCH}-{OS}", env!("CARGO_PKG_VERSION"));
    let (dist, program) = (target_dir().join("dist"), format!("oxel{EXE_SUFFIX}"));
    let (folder, oxel) = (dist.join(&name), target_dir().join("release").join(&program));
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
        let script = printed(Command::new(&oxel).args(["completions", shell]))?;
        fs::write(folder.join("completions").join(file), script)?;
    }
    run(Command::new(&oxel).args(["man", "-o"]).arg(folder.join("man")))?;

    let archive = format!("{name}.tar.gz");
    run(Command::new("tar").args(["-czf", &archive, &name]).current_dir(&dist))?;
    println!("{}", dist.join(archive).display());
    Ok(())
}

/// The licence files of the crates that are linked into the binary.
fn notices() -> Result<String> {
    let mut tree = cargo(&["tree", "--package=oxel", "--edges=normal,no-proc-macro"]);
    let tree = printed(tree.args(["--prefix=none", "--no-dedupe", "--format={p}"]))?;
    let linked = BTreeSet::from_iter(tree.lines());
    let mut metadata = cargo(&["metadata", "--format-version=1", "--filter-platform=host-tuple"]);
    let metadata: Value = serde_json::from_str(&printed(&mut metadata)?)?;

    let mut text = String::new();
    for package in metadata["packages"].as_array().context("cargo lists no packages")? {
        let field = |name: &str| package[name].as_str().unwrap_or_default();
        // The workspace's own crates have their paths after that.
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
    NOTICES.iter().any(|start| name.starts_with(start))
}

fn printed(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "{:?} failed", command.get_program());
    Ok(String::from_utf8(output.stdout)?)
}
